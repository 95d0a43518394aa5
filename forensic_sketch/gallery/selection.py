"""Who passes the filters. A person does if any of their photos has a matching value."""

import threading
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from forensic_sketch.errors import SketchError
from forensic_sketch.gallery import people
from forensic_sketch.gallery.columns import FAILS, PASSES, UNKNOWN, Column, Field, ids
from forensic_sketch.gallery.database import Sql, column
from forensic_sketch.gallery.filters import AGE, Filters
from forensic_sketch.gallery.values import BIRTH_DATE


@dataclass(frozen=True, eq=False)
class Selection:
    """Which photos the filters rule out, how many people remain, and each field's verdict by person id."""

    excluded_photos: np.ndarray
    remaining: int
    verdicts: dict[str, np.ndarray] = field(default_factory=dict)

    def unknown_for(self, person: int) -> tuple[str, ...]:
        return tuple(name for name, verdicts in self.verdicts.items() if verdicts[person] == UNKNOWN)


class Selector:
    """Keeps the metadata in memory, a field at a time, until the gallery changes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._columns: dict[str, Column | None] = {}
        self._owners = np.zeros(1, np.int32)  # by photo id, with 0 for none

    def fields(self, sql: Sql) -> list[Field]:
        with self._lock:
            self._follow(sql)
            return [self._column(sql, name).field for name in self._columns]

    def select(self, sql: Sql, filters: Filters) -> Selection:
        if not (conditions := filters.by_field()):
            return Selection(np.empty(0, int), people.totals(sql).people)
        with self._lock:
            self._follow(sql)
            on = filters.incident_date or date.today()
            verdicts = {name: self._verdicts(sql, name, values, on) for name, values in conditions.items()}
            passing = np.zeros(self._owners.max() + 1, bool)
            passing[self._owners] = True
            for verdict in verdicts.values():
                passing &= verdict != FAILS if filters.keep_unknown else verdict == PASSES
            passing[0] = False
            return Selection(np.flatnonzero(~passing[self._owners]), int(np.count_nonzero(passing)), verdicts)

    def _follow(self, sql: Sql) -> None:
        if (revision := column(sql, "SELECT revision FROM totals")[0]) == self._revision:
            return
        query = "SELECT group_concat(id), group_concat(person) FROM photos WHERE file IS NOT NULL"
        photos, persons = map(ids, sql.execute(query).fetchone())
        self._owners = np.zeros(photos.max(initial=0) + 1, np.int32)
        self._owners[photos] = persons
        self._columns, name = {}, ""
        while name := column(sql, "SELECT min(field) FROM facts WHERE field > ?", name)[0]:
            self._columns[name] = None
        self._revision = revision

    def _column(self, sql: Sql, name: str) -> Column:
        self._columns[name] = loaded = self._columns[name] or Column(sql, name)
        return loaded

    def _verdicts(self, sql: Sql, name: str, conditions: list[str], on: date) -> np.ndarray:
        """An age from a birth date goes before a recorded one, which may be years old."""
        found = None
        if name in self._columns:
            recorded = self._column(sql, name)
            found = self._by_person(recorded, list(map(recorded.verdicts, conditions)))
        if name == AGE and BIRTH_DATE in self._columns:
            born = self._column(sql, BIRTH_DATE)
            ages = self._by_person(born, [born.age_verdicts(condition, on) for condition in conditions])
            found = ages if found is None else np.where(ages == UNKNOWN, found, ages)
        if found is None:
            raise SketchError(
                f"The gallery records no '{name}'. It records: {', '.join(self._columns) or 'no metadata'}."
            )
        return found

    def _by_person(self, recorded: Column, verdicts: list[np.ndarray]) -> np.ndarray:
        best = np.zeros(self._owners.max() + 1, np.int8)
        np.maximum.at(best, self._owners[recorded.photos], np.max(verdicts, 0).astype(np.int8)[recorded.codes])
        return best
