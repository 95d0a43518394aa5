"""Finding the texts that single out people who are being removed, and taking them out of other text."""

import os
import re
from dataclasses import dataclass
from typing import Any

from forensic_sketch.cases.search import REMOVED
from forensic_sketch.gallery.database import Sql, among, column
from forensic_sketch.gallery.values import folded

_IN = "IN (SELECT value FROM json_each(?))"
_NAME_FIELD = re.compile(r"name|alias|aka\b")
# A letter or digit of a script that puts spaces between its words.
_SPACED = r"[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
# These are the workspace's own business, and name no person of the gallery.
_NEVER_REWRITTEN = ("case", "examiner", "incident_date", "model")


@dataclass(frozen=True)
class Redactor:
    """Matches whole names, in any letter case and with any separator between their words."""

    _pattern: re.Pattern[str]

    @classmethod
    def of(cls, sql: Sql, people: list[int], photos: list[int]) -> "Redactor":
        names = sorted(_names(sql, people, photos), key=len, reverse=True)
        return cls(re.compile("|".join(map(_whole, names)) or "(?!)", re.IGNORECASE))

    def text(self, text: str) -> str:
        return self._pattern.sub(REMOVED, text)

    def details(self, details: dict[str, Any]) -> dict[str, Any]:
        """An audit entry's. A filter is blanked only if the name is its whole value."""
        result = dict(details)
        for key, value in details.items():
            if key == "where":
                parts = (condition.partition("=") for condition in value)
                result[key] = [f"{k}={REMOVED if self._pattern.fullmatch(v.strip()) else v}" for k, _, v in parts]
            elif key not in _NEVER_REWRITTEN:
                result[key] = self.text(value) if isinstance(value, str) else list(map(self.text, value))
        return result


def _whole(name: str) -> str:
    words = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", name)))
    start, end = (bool(re.match(_SPACED, letter)) for letter in (name[0], name[-1]))
    return f"(?<!{_SPACED})" * start + words + f"(?!{_SPACED})" * end


def _names(sql: Sql, people: list[int], photos: list[int]) -> set[str]:
    """Labels, paths and telling metadata, but nothing that someone who stays has as a label or a value."""
    theirs = among(column(sql, f"SELECT id FROM photos WHERE person {_IN}", among(people)))
    keys = column(sql, f"SELECT key FROM person_keys WHERE person {_IN} AND key LIKE 'person:%'", among(people))
    names = {key.removeprefix("person:") for key in keys}
    names.update(column(sql, f"SELECT label FROM people WHERE id {_IN}", among(people)))
    names.update(column(sql, f"SELECT label FROM candidates WHERE photo {_IN}", theirs))
    for field, value in sql.execute(f"SELECT field, value FROM facts WHERE photo {_IN}", (theirs,)):
        # Another single word, such as a rare hair colour, is too likely to be in a note for its own reasons.
        if _NAME_FIELD.search(field) or (len(value) >= 6 and not value.isalpha()):
            names.add(value)
    query = f"SELECT folded FROM facts WHERE folded {_IN} AND photo NOT {_IN}"
    shared = set(column(sql, query, among(map(folded, names)), theirs))
    query = f"SELECT label FROM people WHERE label COLLATE NOCASE {_IN} AND id NOT {_IN}"
    shared.update(map(folded, column(sql, query, among(names), among(people))))
    paths = column(sql, f"SELECT path FROM files WHERE id IN (SELECT file FROM photos WHERE id {_IN})", among(photos))
    telling = {name for name in names if len(name) >= (4 if name.isascii() else 2) and folded(name) not in shared}
    return telling | set(map(os.fsdecode, paths))
