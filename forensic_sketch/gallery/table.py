"""A metadata table from CSV or XLSX: its header row, its columns, and a row for each file."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

from forensic_sketch.errors import SketchError
from forensic_sketch.gallery.values import DateOrder, field_name, is_unknown, iso_dates, tidy, without_unit
from forensic_sketch.imaging.walking import refuse_database

_FILE_HEADINGS = ("file", "filename", "file_name", "path", "photo", "image")
_DATA = re.compile(r"^[\d_]+$|_(jpe?g|png|tiff?)$")
_Grid: TypeAlias = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    """`values` has every other column, with an unknown value as ''."""

    line: int
    file: str
    person: str
    values: dict[str, str]


@dataclass(frozen=True)
class Table:
    path: Path
    fields: tuple[str, ...]
    has_person: bool
    rows: tuple[Row, ...]


def read_table(path: str | Path, dates: DateOrder | None = None) -> Table:
    refuse_database(path := Path(path).absolute())
    try:
        grids = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _splittings(path)
        # The right separator, or the right sheet, is the one that gives the widest header.
        headed = [found for grid in grids if (found := _from_header(grid))]
        if not headed:
            raise SketchError("No header row with a 'file' column was found.")
        return _table(path, max(headed, key=lambda grid: len(_filled(grid[0][1]))), dates)
    except SketchError as error:
        raise SketchError(f"{path.name}: {error}") from error
    except OSError as error:
        raise SketchError(f"{path.name} could not be read: {(error.strerror or str(error)).lower()}.") from error


def _splittings(path: Path) -> Iterator[_Grid]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SketchError("The file is not UTF-8 text. Save it as 'CSV UTF-8' or as XLSX.") from error
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            # ="007" is how exports keep a spreadsheet from dropping leading zeros.
            yield [(reader.line_num, [re.sub(r'^="(.*)"$', r"\1", cell) for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise SketchError(f"Line {reader.line_num} cannot be read ({error}). Is a quote left open?") from error


def _sheets(path: Path) -> list[_Grid]:
    import openpyxl

    data = io.BytesIO(path.read_bytes())
    try:
        sheets = openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs record too small a size.
        return [[(line, list(map(_shown, cells))) for line, cells in enumerate(sheet.rows, 1)] for sheet in sheets]
    except Exception as error:
        raise SketchError("The file is not an XLSX workbook, or it is damaged or protected by a password.") from error


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it, so that a number formatted as 00042 keeps its zeros."""
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()[:10]
    if type(value) in (int, float) and value == int(value):
        layout = re.sub(r'[\\"]', "", cell.number_format.split(";")[0])
        layout = layout if re.fullmatch(r"0[0 /-]*", layout) else "0"
        digits = str(int(value)).zfill(layout.count("0"))
        extra = len(digits) - layout.count("0")
        return digits[:extra] + layout.replace("0", "{}").format(*digits[extra:])
    return "" if value is None else str(value)


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _from_header(grid: _Grid) -> _Grid | None:
    """The rows with something in them, from the header on."""
    rows = [(line, cells) for line, cells in grid if _filled(cells)]
    headings = [list(map(field_name, _filled(cells))) for _, cells in rows[:50]]
    starts = [i for i, names in enumerate(headings) if set(_FILE_HEADINGS) & set(names)]
    # A title block may hold the word too, as in "File: export.csv", but the header is at least as wide. A row of data
    # may hold "photo", but also holds numbers or a file's name.
    start = max(
        starts,
        key=lambda i: ("person" in headings[i], sum(not _DATA.search(name) for name in headings[i])),
        default=None,
    )
    return None if start is None else rows[start:]


def _table(path: Path, grid: _Grid, dates: DateOrder | None) -> Table:
    names = list(map(field_name, grid[0][1]))
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise SketchError(f"Two columns are both named '{twice[0]}'. Rename one.")
    file = next(name for name in _FILE_HEADINGS if name in names)
    records: dict[int, dict[str, str]] = {}
    for line, cells in grid[1:]:
        if _filled(cells[len(names) :]):
            raise SketchError(f"Line {line} has more cells than the header. Put values with a separator in quotes.")
        if any(cell.count("\n") > 1 and re.search(r"\.(jpe?g|png|tiff?)\b", cell, re.IGNORECASE) for cell in cells):
            raise SketchError(f"A cell that ends on line {line} runs over other rows. Is a quote left open?")
        if list(map(field_name, cells)) != names:
            records[line] = dict(zip(names, cells, strict=False))
    fields = tuple(name for name in names if name not in ("", file, "person"))
    columns = {field: iso_dates(field, without_unit(_known(records, field)), dates) for field in fields}
    # "Unknown" under `person` is nobody's name: as a key, it would merge strangers.
    people = _known(records, "person")
    rows = (
        Row(line, record.get(file, "").strip(), people.get(line, ""), {f: columns[f].get(line, "") for f in fields})
        for line, record in records.items()
    )
    return Table(path, fields, "person" in names, tuple(rows))


def _known(records: dict[int, dict[str, str]], field: str) -> dict[int, str]:
    return {line: tidy(record[field]) for line, record in records.items() if not is_unknown(record.get(field, ""))}
