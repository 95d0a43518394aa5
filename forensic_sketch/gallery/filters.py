"""Filters on recorded metadata. A person passes if any of their photos has a matching value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from forensic_sketch.errors import SketchError
from forensic_sketch.gallery import people
from forensic_sketch.gallery.database import Sql, among, column
from forensic_sketch.gallery.values import BIRTH_DATE, as_number, field_name, folded

AGE = "age"
_IS_DATE = "folded GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]'"


@dataclass(frozen=True)
class Filters:
    """Each of `where` is `KEY=VALUE` or `KEY=LOW..HIGH`, with both ends included and either optional.

    Conditions on one key are alternatives. `age` is in whole years on `incident_date`, or today, from a birth date.
    """

    where: tuple[str, ...] = ()
    incident_date: date | None = None
    keep_unknown: bool = True

    def by_field(self) -> dict[str, list[str]]:
        conditions: dict[str, list[str]] = {}
        for condition in self.where:
            key, _, value = condition.partition("=")
            if not key.strip() or not value.strip():
                raise SketchError(f"The filter '{condition}' should read KEY=VALUE or KEY=LOW..HIGH.")
            conditions.setdefault(field_name(key), []).append(value.strip())
        return conditions

    @property
    def counts_age(self) -> bool:
        return AGE in self.by_field()

    @property
    def words(self) -> str:
        if not self.where:
            return "None"
        on = f" Age is as on {self.incident_date}." if self.counts_age and self.incident_date else ""
        unknown = "kept" if self.keep_unknown else "left out"
        return f"{'; '.join(self.where)}.{on} People whose value is unknown are {unknown}."


NO_FILTERS = Filters()


@dataclass(frozen=True)
class Selection:
    """Whom the filters rule out, how many people remain, and for each field who has a known value."""

    excluded_photos: list[int]
    remaining: int
    known: dict[str, set[int]] = field(default_factory=dict)

    def unknown_for(self, person: int) -> tuple[str, ...]:
        return tuple(name for name, known in self.known.items() if person not in known)


@dataclass(frozen=True)
class Field:
    """`kind` is 'date', 'number' or 'text'. `values` holds its distinct values, or the first 200."""

    name: str
    kind: str
    values: tuple[str, ...]


def fields(sql: Sql) -> list[Field]:
    found: list[Field] = []
    while name := column(sql, "SELECT min(field) FROM facts WHERE field > ?", found[-1].name if found else "")[0]:
        query = (
            f"SELECT min(value), number IS NOT NULL, {_IS_DATE} FROM facts WHERE field = ? GROUP BY folded LIMIT 200"
        )
        values, numbers, dates = zip(*sql.execute(query, (name,)), strict=True)
        kind = "date" if any(dates) else "number" if 2 * sum(numbers) > len(numbers) else "text"
        found.append(Field(name, kind, values))
    return found


def select(sql: Sql, filters: Filters) -> Selection:
    conditions = filters.by_field()
    if not conditions:
        return Selection([], people.totals(sql).people)
    kinds = {entry.name: entry.kind for entry in fields(sql)}
    everyone = set(column(sql, "SELECT id FROM people"))
    remaining, known = set(everyone), {}
    for name, values in conditions.items():
        if name == AGE and BIRTH_DATE in kinds:
            verdicts = _verdicts(
                sql, BIRTH_DATE, [_born(value, filters.incident_date or date.today()) for value in values]
            )
            if AGE in kinds:
                verdicts = _verdicts(sql, AGE, [_test(AGE, "number", value) for value in values]) | verdicts
        elif name in kinds:
            verdicts = _verdicts(sql, name, [_test(name, kinds[name], value) for value in values])
        else:
            raise SketchError(f"The gallery records no '{name}'. It records: {', '.join(kinds) or 'no metadata'}.")
        known[name] = set(verdicts)
        remaining = {person for person in remaining if verdicts.get(person, filters.keep_unknown)}
    query = "SELECT id FROM photos WHERE person IN (SELECT value FROM json_each(?))"
    return Selection(column(sql, query, among(everyone - remaining)), len(remaining), known)


@dataclass(frozen=True)
class _Test:
    """SQL that is true, false, or null where a value cannot be compared and so counts as unknown."""

    sql: str
    values: tuple[object, ...]


def _verdicts(sql: Sql, name: str, tests: Iterable[_Test]) -> dict[int, bool]:
    tests = list(tests)
    query = f"""SELECT person, max({" OR ".join(f"({test.sql})" for test in tests)}) AS verdict
        FROM facts JOIN photos ON id = photo WHERE field = ? GROUP BY person HAVING verdict IS NOT NULL"""
    return dict(sql.execute(query, (*(value for test in tests for value in test.values), name)).fetchall())


def _test(name: str, kind: str, value: str) -> _Test:
    if ".." not in value:
        if kind == "date":
            return _dates(name, value, value)
        # 007 and 7 may be different codes, but 180 and 180.0 are one height.
        number = None if re.match(r"0\d", value) else as_number(value)
        return _Test("folded = ? OR ifnull(number = ? AND folded NOT GLOB '0[0-9]*', 0)", (folded(value), number))
    low, high = (end.strip() for end in value.split("..", 1))
    if kind == "date":
        return _dates(name, low, high)
    return _Test("number BETWEEN ? AND ?", _numbers(name, low, high))


def _numbers(name: str, low: str, high: str) -> tuple[float, float]:
    least, most = as_number(low) if low else -1e300, as_number(high) if high else 1e300
    if least is None or most is None or least > most:
        raise SketchError(f"'{low}..{high}' is not a range of '{name}'. Give two numbers, the lower first.")
    return least, most


def _dates(name: str, low: str, high: str) -> _Test:
    """Either end may be a bare year."""
    try:
        first = date.fromisoformat(f"{low}-01-01" if len(low) == 4 else low) if low else date.min
        last = date.fromisoformat(f"{high}-12-31" if len(high) == 4 else high) if high else date.max
        if first > last:
            raise ValueError(low)
    except ValueError as error:
        raise SketchError(f"'{name}' holds dates. Give them as YYYY-MM-DD, the earlier first.") from error
    return _between(first.isoformat(), last.isoformat())


def _between(first: str, last: str) -> _Test:
    """A recorded bare year matches if any day of it would."""
    year = "folded GLOB '[0-9][0-9][0-9][0-9]'"
    test = f"CASE WHEN {_IS_DATE} THEN folded BETWEEN ? AND ? WHEN {year} THEN folded BETWEEN ? AND ? END"
    return _Test(test, (first, last, first[:4], last[:4]))


def _born(ages: str, on: date) -> _Test:
    low, high = (end.strip() for end in ages.split("..", 1)) if ".." in ages else (ages, ages)
    youngest, oldest = (int(min(max(age, 0), 200)) for age in _numbers(AGE, low, high))
    # As text, 29 February can bound any year, and "+" sorts just after its day.
    return _between(f"{on.year - oldest - 1:04}-{on:%m-%d}+", f"{on.year - youngest:04}-{on:%m-%d}")
