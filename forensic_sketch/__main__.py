"""`python -m forensic_sketch`, which is also how `torchrun` and the installer start the program."""

from forensic_sketch.cli.main import main

if __name__ == "__main__":
    main()
