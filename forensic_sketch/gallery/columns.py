"""One field of the metadata as arrays, and which of its values meet a condition."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np

from forensic_sketch.errors import SketchError
from forensic_sketch.gallery.database import Sql
from forensic_sketch.gallery.filters import AGE
from forensic_sketch.gallery.values import as_number, folded

# A verdict on a value, in the order in which several combine. One that cannot be compared is unknown.
UNKNOWN, FAILS, PASSES = 0, 1, 2


@dataclass(frozen=True)
class Field:
    """`kind` is 'date', 'number' or 'text'. `values` holds its distinct values, or the first 200."""

    name: str
    kind: str
    values: tuple[str, ...]


def ids(joined: str | None) -> np.ndarray:
    """From SQLite's `group_concat`, which is many times quicker than a row each."""
    return np.fromstring(joined or "", np.int32, sep=",")


class Column:
    """Each of `photos` has the value that `codes` gives the place of."""

    def __init__(self, sql: Sql, name: str) -> None:
        query = """SELECT folded, number, count(*), group_concat(photo), min(photo)
            FROM facts WHERE field = ? GROUP BY folded"""
        texts, numbers, counts, photos, firsts = zip(*sql.execute(query, (name,)), strict=True)
        self.photos, self.codes = ids(",".join(photos)), np.repeat(np.arange(len(texts), dtype=np.int32), counts)
        self._texts, self._numbers = np.array(texts, "T"), np.array(numbers, float)
        self._is_date, self._is_year = (
            np.array([bool(pattern.fullmatch(text)) for text in texts])
            for pattern in (re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"\d{4}"))
        )
        kind = "date" if self._is_date.any() else "number" if np.isfinite(self._numbers).mean() > 0.5 else "text"
        spelled = "SELECT value FROM facts WHERE photo = ? AND field = ?"
        self.field = Field(
            name, kind, tuple(sql.execute(spelled, (photo, name)).fetchone()[0] for photo in firsts[:200])
        )

    def verdicts(self, condition: str) -> np.ndarray:
        """On each distinct value, of `VALUE` or `LOW..HIGH`."""
        name = self.field.name
        if self.field.kind == "date":
            return self._between(*_dates(name, *_ends(condition)))
        if ".." in condition:
            if np.isnan(self._numbers).all():
                raise SketchError(f"'{name}' holds no plain numbers or dates, so it cannot be filtered by a range.")
            least, most = _numbers(name, *_ends(condition))
            return np.isfinite(self._numbers) * (FAILS + ((self._numbers >= least) & (self._numbers <= most)))
        equal = self._texts == folded(condition)
        # 007 and 7 may be different codes, but 180 and 180.0 are one height.
        for code in np.flatnonzero(self._numbers == as_number(condition)):
            equal[code] |= not any(re.match(r"0\d", text) for text in (condition, self._texts[code]))
        return FAILS + equal

    def age_verdicts(self, condition: str, on: date) -> np.ndarray:
        """On each distinct birth date."""
        youngest, oldest = (int(min(max(age, 0), 200)) for age in _numbers(AGE, *_ends(condition)))
        # As text, 29 February can bound any year, and "+" sorts just after its day.
        return self._between(f"{on.year - oldest - 1:04}-{on:%m-%d}+", f"{on.year - youngest:04}-{on:%m-%d}")

    def _between(self, first: str, last: str) -> np.ndarray:
        """A recorded bare year matches if any day of it would."""
        days, years = (FAILS + ((self._texts >= first[:n]) & (self._texts <= last[:n])) for n in (None, 4))
        return self._is_date * days + self._is_year * years


def _ends(condition: str) -> tuple[str, str]:
    low, dots, high = condition.partition("..")
    return low.strip(), (high if dots else low).strip()


def _numbers(name: str, low: str, high: str) -> tuple[float, float]:
    least, most = as_number(low) if low else -np.inf, as_number(high) if high else np.inf
    if least is None or most is None or least > most:
        raise SketchError(f"'{low}..{high}' is not a range of '{name}'. Give two numbers, the lower first.")
    return least, most


def _dates(name: str, low: str, high: str) -> tuple[str, str]:
    """Either end may be a bare year."""
    try:
        first = date.fromisoformat(f"{low}-01-01" if len(low) == 4 else low) if low else date.min
        last = date.fromisoformat(f"{high}-12-31" if len(high) == 4 else high) if high else date.max
        if first > last:
            raise ValueError(low)
    except ValueError as error:
        raise SketchError(f"'{name}' holds dates. Give them as YYYY-MM-DD, the earlier first.") from error
    return first.isoformat(), last.isoformat()
