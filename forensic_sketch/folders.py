"""The per-user folders. `FORENSIC_SKETCH_HOME` moves them all."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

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
    scratch = target.parent / f".partial-{secrets.token_hex(4)}"
    # On Windows a file made in a private folder stays private when moved, where it should take its new folder's rights.
    scratch.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        yield (partial := scratch / target.name)
        if partial.is_file():
            # Otherwise a power cut or a pulled drive could lose the old file and the new one.
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
        move_over(partial, target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def move_over(source: Path, target: Path) -> None:
    """Windows refuses this while a reader or a virus scanner has either file open, which is seldom for long."""
    for _ in range(40 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.05)
    os.replace(source, target)
