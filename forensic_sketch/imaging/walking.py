"""The files under a folder, in a fixed order, without system litter."""

import heapq
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from forensic_sketch.errors import SketchError
from forensic_sketch.folders import DATABASE

_LITTER = {
    "thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", ".picasa.ini", ".directory", "__macosx", "@eadir",
    "$recycle.bin", "system volume information", ".trashes", ".spotlight-v100", ".fseventsd", ".thumbnails", ".git",
}  # fmt: skip
_SORTED_AT_ONCE = 10_000


def printable(name: str | Path) -> str:
    """A file name as text that can be stored and shown, even if its bytes are in some other encoding."""
    return str(name).encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def refuse_database(path: Path) -> None:
    """Merely opening and closing a database's file drops this process's locks on it, and data can then be lost."""
    if (Path(os.path.realpath(path)) if os.path.islink(path) else path).name.startswith(DATABASE):
        raise SketchError(f"{path.name} is part of a workspace's database, and cannot be used as any other file.")


def walk(root: Path, seen: set[str] | None = None) -> Iterator[Path]:
    """Links are followed, and each real folder is visited once.

    A folder that cannot be listed is yielded as if it were a file, so that its reader reports it.
    """
    seen = set() if seen is None else seen
    if (real := os.path.realpath(root)) in seen:
        return
    seen.add(real)
    try:
        with os.scandir(root) as listing:
            # One sort of a huge folder would hold the interpreter's lock for seconds.
            runs = list(iter(lambda: sorted(islice(listing, _SORTED_AT_ONCE), key=_order), []))
    except OSError:
        yield root
        return
    for entry in heapq.merge(*runs, key=_order):
        if entry.name.lower() in _LITTER or entry.name.startswith(("._", "~$", ".Trash-")):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from walk(root / entry.name, seen)
        else:
            yield root / entry.name


def _order(entry: os.DirEntry[str]) -> tuple[bool, str]:
    return entry.is_symlink(), entry.name
