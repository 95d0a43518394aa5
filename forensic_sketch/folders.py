"""The per-user folders. `FORENSIC_SKETCH_HOME` moves them all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_data_path

RESOURCES = Path(str(files("forensic_sketch.resources")))
DATABASE = "workspace.sqlite"
DEMO = RESOURCES / "demo"


def home() -> Path:
    return Path(os.environ.get("FORENSIC_SKETCH_HOME") or user_data_path("forensic-sketch", appauthor=False))


def default_workspace() -> Path:
    return home() / "workspace"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write a file or a new folder to, which becomes `target` only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        yield (partial := Path(scratch) / target.name)
        if partial.is_file():
            # Otherwise a power cut or a pulled drive could lose the old file and the new one.
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
        partial.replace(target)
