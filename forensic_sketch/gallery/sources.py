"""What an import will read: the files under its paths, each with its person and its row of metadata."""

import os
import unicodedata
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from forensic_sketch.errors import SketchError
from forensic_sketch.gallery.mapped import Mapped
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

    def describe(self, row: Row) -> None:
        self.row = row
        if row.person:
            self.label, self.key = row.person, f"person:{row.person}"


@dataclass(frozen=True)
class UnmatchedRow:
    line: int
    file: str
    reason: str


@dataclass(frozen=True)
class ImportPlan:
    """`described` are the sources that have a row."""

    roots: tuple[Path, ...]
    sources: Sequence[Source]
    table: Table | None = None
    described: Sequence[Source] = ()
    unmatched_rows: Sequence[UnmatchedRow] = ()
    files_without_row: Sequence[Path] = ()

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
    goes_by_folder: dict[str, bool] = {}
    visited = {str(ignore)}
    for root in roots:
        files = []
        for path in walk(root, visited) if root.is_dir() else [root]:
            files.append(str(path))
            if len(files) % 1000 == 0:
                yield Progress("Listing files", len(goes_by_folder) + len(files))
        # Loose files beside people's folders are not one person.
        nested = person_per_folder and any(os.path.dirname(file) != str(root) for file in files)
        for file in files:
            goes_by_folder[file] = person_per_folder and not (nested and os.path.dirname(file) == str(root))
    if table:
        goes_by_folder.pop(os.path.abspath(table.path), None)

    def source(file: str) -> Source:
        path = Path(file)
        if goes_by_folder[file]:
            return Source(path, printable(path.parent.name), f"folder:{printable(path.parent)}")
        return Source(path, printable(path.stem))

    return matched(roots, list(goes_by_folder), source, table)


def matched(
    roots: tuple[Path, ...], files: Sequence[str], source: Callable[[str], Source], table: Table | None
) -> ImportPlan:
    """A plan for these files, in which `source` says what each is without its row."""
    if table is None:
        return ImportPlan(roots, Mapped(source, files))
    rows, unmatched = _rows(files, table, roots)

    def with_row(place: int) -> Source:
        made = source(files[place])
        if rows[place] >= 0:
            made.describe(table.rows[rows[place]])
        return made

    described = array("q", (place for place, row in enumerate(rows) if row >= 0))
    others = Mapped(Path, [file for file, row in zip(files, rows, strict=True) if row < 0])
    return ImportPlan(roots, Mapped(with_row, range(len(files))), table, Mapped(with_row, described), unmatched, others)


def attach_rows(sources: Sequence[Source], table: Table, roots: Sequence[Path]) -> None:
    """Give each source its row."""
    for source, row in zip(sources, _rows([str(source.path) for source in sources], table, roots)[0], strict=True):
        if row >= 0:
            source.describe(table.rows[row])


def _rows(files: Sequence[str], table: Table, roots: Sequence[Path]) -> tuple[Sequence[int], Sequence[UnmatchedRow]]:
    """The place of each file's row, or -1, and the rows that got no file. One that could mean two gets neither."""
    names, bases = _Names(files, table), {_parts(str(base)) for base in (*roots, table.path.parent)}
    rows, unmatched, counts = array("q", [-1]) * len(files), array("q"), array("q")
    for number, given in enumerate(table.files):
        parts = _parts(given)
        found = list(names.ending_with(parts))
        if len(found) > 1:
            found = [n for n in found if _parts(files[n])[: -len(parts)] in bases] or found
            found = [n for n in found if files[n].replace(os.sep, "/").endswith(given.replace("\\", "/"))] or found
        counts.append(len(found))
        if len(found) != 1:
            unmatched.append(number)
            continue
        if rows[found[0]] >= 0:
            earlier, row = table.rows[rows[found[0]]], table.rows[number]
            if (earlier.person, earlier.values) != (row.person, row.values):
                raise SketchError(f"{table.path.name}: lines {earlier.line} and {row.line} disagree about {given}.")
        rows[found[0]] = number

    def explained(number: int) -> UnmatchedRow:
        reason = f"{counts[number]} files have this name; give its folder too" if counts[number] else "no such file"
        return UnmatchedRow(table.rows[number].line, table.files[number], reason)

    return rows, Mapped(explained, unmatched)


class _Names:
    """The files that a table's rows could mean, by how their paths end, with or without the extension.

    Each ending leads to a chain through arrays, since a million lists would keep the garbage collector busy.
    """

    def __init__(self, files: Sequence[str], table: Table) -> None:
        self._heads, depths = dict[str, int](), set()
        for parts in map(_parts, table.files):
            self._heads["/".join(parts)] = -1
            depths.add(len(parts))
        self._files, self._next = array("q"), array("q")
        for place, file in enumerate(files):
            parts = _parts(file)
            stem, _, extension = parts[-1].rpartition(".")
            for depth in depths:
                ending = "/".join(parts[-depth:])
                for name in (ending, ending[: -len(extension) - 1]) if stem and extension else (ending,):
                    if depth <= len(parts) and name in self._heads:
                        self._next.append(self._heads[name])
                        self._heads[name] = len(self._files)
                        self._files.append(place)

    def ending_with(self, parts: tuple[str, ...]) -> Iterator[int]:
        link = self._heads["/".join(parts)]
        while link >= 0:
            yield self._files[link]
            link = self._next[link]


def _parts(path: str) -> tuple[str, ...]:
    """A path as Windows, macOS and Linux would all agree on it."""
    names = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return tuple([name for name in names if name not in ("", ".", "..")]) or ("",)
