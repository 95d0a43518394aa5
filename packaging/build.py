"""Build the installer for the system that this runs on. Needs micromamba and uv, and on Windows Inno Setup."""

import argparse
import subprocess
import tomllib
from pathlib import Path

import deb
import environment
from targets import FLAVOURS, PACKAGING, PROJECT, SYSTEM, Target


def freeze(target: Target, work: Path) -> Path:
    """Returns the application's folder."""
    prefix = work / "environment"
    environment.prepare(target, prefix)
    folders: list[str | Path] = ["--workpath", work / "pyinstaller", "--distpath", work / "frozen"]
    environment.run_in(prefix, "pyinstaller", "--noconfirm", *folders, PACKAGING / "forensic-sketch.spec")
    return work / "frozen" / "forensic-sketch"


def windows_installer(application: Path, flavour: str, version: str, out: Path) -> Path:
    name = f"forensic-sketch-{version}-{flavour}-setup"
    values = [f"/DApplication={application}", f"/DVersion={version}", f"/DFlavour={flavour}"]
    subprocess.check_call(["iscc", "/Qp", *values, f"/O{out}", f"/F{name}", PACKAGING / "windows" / "setup.iss"])
    return out / f"{name}.exe"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flavour", choices=FLAVOURS, default="cpu")
    parser.add_argument("--out", type=Path, default=PROJECT / "dist", help="where the installer is written")
    parser.add_argument("--work", type=Path, default=PROJECT / "build", help="kept, so that a rebuild is quicker")
    parser.add_argument("--level", type=int, default=12, help="the Debian package's zstd level, from 1 to 22")
    options = parser.parse_args()
    target, out = Target(SYSTEM, options.flavour), options.out.resolve()
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    out.mkdir(parents=True, exist_ok=True)
    application = freeze(target, options.work.resolve() / target.name)
    if SYSTEM == "windows":
        installer = windows_installer(application, target.flavour, version, out)
    else:
        installer = deb.package(application, target.flavour, version, out, options.level)
    print(f"{installer}: {installer.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
