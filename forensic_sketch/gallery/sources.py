"""What an import will read: the files under its paths, each with its person and its row of metadata."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from forensic_sketch.errors import SketchError
from forensic_sketch.gallery.table import Row, Table
from forensic_sketch.imaging.walking import printable, walk
from forensic_sketch.progress import Job, Progress


@dataclass(slots=True)
class Source:
    """Files with the same `key` are one person. With no key, a file is a person of its own."""

    path: Path
    label: str
    key: str | None = None
    row: Row | None = None


@dataclass(frozen=True)
class UnmatchedRow:
    line: int
    file: str
    reason: str


@dataclass(frozen=True)
class ImportPlan:
    roots: tuple[Path, ...]
    sources: list[Source]
    table: Table | None = None
    unmatched_rows: list[UnmatchedRow] = field(default_factory=list)

    @property
    def files_without_row(self) -> list[Path]:
        return [source.path for source in self.sources if source.row is None] if self.table else []

    @property
    def summary(self) -> str:
        if not self.table:
            return f"{len(self.sources):,} files."
        columns = ", ".join(["person"] * self.table.has_person + list(self.table.fields)) or "none besides the file"
        return (
            f"{len(self.sources):,} files, {len(self.files_without_row):,} of them with no row. "
            f"{len(self.table.rows):,} rows, {len(self.unmatched_rows):,} of them with no file. Columns: {columns}."
        )


def plan(paths: Sequence[str | Path], table: Table | None, person_per_folder: bool, ignore: Path) -> Job[ImportPlan]:
    """List the files, leaving out the table itself and all under `ignore`."""
    if "" in paths:
        raise SketchError("An empty path names no file or folder.")
    roots = tuple(Path(os.path.abspath(path)) for path in paths)
    for root in roots:
        if not os.path.exists(root) or (root.is_dir() and not os.access(root, os.R_OK | os.X_OK)):
            raise SketchError(
                f"{printable(root)} cannot be reached: it does not exist, is offline, or may not be read."
            )
        if root.resolve() == ignore:
            raise SketchError(f"{printable(root)} is the workspace itself. Keep the photos in a folder of their own.")
    sources: dict[Path, Source] = {}
    visited = {str(ignore)}
    for root in roots:
        files = []
        for path in walk(root, visited) if root.is_dir() else [root]:
            files.append(path)
            if len(files) % 1000 == 0:
                yield Progress("Listing files", len(sources) + len(files))
        # Loose files beside people's folders are not one person.
        nested = person_per_folder and any(path.parent != root for path in files)
        for path in files:
            if person_per_folder and not (nested and path.parent == root):
                sources[path] = Source(path, printable(path.parent.name), f"folder:{printable(path.parent)}")
            else:
                sources[path] = Source(path, printable(path.stem))
    if table:
        sources.pop(Path(os.path.abspath(table.path)), None)
    listed = list(sources.values())
    return ImportPlan(roots, listed, table, attach_rows(listed, table, roots) if table else [])


def attach_rows(sources: Sequence[Source], table: Table, roots: Sequence[Path]) -> list[UnmatchedRow]:
    """Give each source its row. A row that could mean two files is given to neither."""
    by_name = defaultdict(list)
    for source in sources:
        by_name[_parts(source.path.name)[-1]].append(source)
        if source.path.suffix:
            by_name[_parts(source.path.stem)[-1]].append(source)
    bases = {_parts(str(base)) for base in (*roots, table.path.parent)}
    unmatched = []
    for row in table.rows:
        parts = _parts(row.file)
        found = [
            s
            for s in by_name.get(parts[-1], [])
            if len(parts) == 1 or _parts(str(s.path))[-len(parts) : -1] == parts[:-1]
        ]
        if len(found) > 1:
            found = [s for s in found if _parts(str(s.path))[: -len(parts)] in bases] or found
            found = [s for s in found if s.path.as_posix().endswith(row.file.replace("\\", "/"))] or found
        if len(found) != 1:
            reason = f"{len(found)} files have this name; give its folder too" if found else "no such file"
            unmatched.append(UnmatchedRow(row.line, row.file, reason))
            continue
        (source,) = found
        if source.row and (source.row.person, source.row.values) != (row.person, row.values):
            raise SketchError(f"{table.path.name}: lines {source.row.line} and {row.line} disagree about {row.file}.")
        source.row = row
        if row.person:
            source.label, source.key = row.person, f"person:{row.person}"
    return unmatched


def _parts(path: str) -> tuple[str, ...]:
    """A path as Windows, macOS and Linux would all agree on it."""
    names = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return tuple(name for name in names if name not in ("", ".", "..")) or ("",)
