"""Removing people or photos from everything that a workspace holds, while the audit chain stays whole."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forensic_sketch.cases import audit, register
from forensic_sketch.cases.search import REMOVED
from forensic_sketch.errors import SketchError
from forensic_sketch.gallery import files, removed
from forensic_sketch.gallery.database import Database, Sql, among, column, set_setting, setting

_IN = "IN (SELECT value FROM json_each(?))"
_PENDING = "erasure pending"
# Keys of an entry's details that are the workspace's own business and name no person of the gallery.
_NEVER_REWRITTEN = ("case", "examiner", "incident_date", "model")


@dataclass(frozen=True)
class Receipt:
    """Holds no name. `same_file_as` lists other people who have a copy of a removed file, which stays."""

    people: list[int]
    photos: int
    searches_blanked: int
    texts_rewritten: int
    same_file_as: list[int]
    entry: int
    time: str
    head: str

    @property
    def text(self) -> str:
        who = ", ".join(f"#{person}" for person in self.people) or "none"
        lines = [
            f"Removal receipt, {self.time}",
            f"People erased: {who}",
            f"Photos erased, with their crops, vectors and metadata: {self.photos}",
            f"Saved searches blanked: {self.searches_blanked}",
            f"Log entries and notes rewritten: {self.texts_rewritten}",
            f"Audit entry {self.entry}, head {self.head}",
            "Source files, backups and exported reports were not touched.",
        ]
        if self.same_file_as:
            lines.append(
                f"A copy of a removed file is still held under {', '.join(f'#{p}' for p in self.same_file_as)}."
            )
        return "\n".join(lines)


def erase(sql: Sql, people: list[int], photos: list[int]) -> Receipt:
    """Delete the rows. Their bytes last until `sweep` has run."""
    photos = sorted({*photos, *column(sql, f"SELECT id FROM photos WHERE person {_IN}", among(people))})
    query = f"SELECT DISTINCT person FROM photos WHERE id {_IN}"
    spared = f"SELECT 1 FROM photos WHERE person = ? AND file IS NOT NULL AND id NOT {_IN}"
    emptied = [p for p in column(sql, query, among(photos)) if not column(sql, spared, p, among(photos))]
    people = sorted({*people, *emptied})
    photos = sorted({*photos, *column(sql, f"SELECT id FROM photos WHERE person {_IN}", among(people))})

    places = sql.execute(f"SELECT search, rank FROM candidates WHERE photo {_IN}", (among(photos),)).fetchall()
    held = [register.of_search(sql, search) for search, _ in places]
    scrub = _scrubber(_names(sql, people, photos))
    rewritten = _rewrite_log(sql, set(places), scrub, held)
    if numbers := sorted({case.number for case in held if case and case.hold}):
        raise SketchError(f"Nothing was removed: case {', '.join(numbers)} is on legal hold and records that person.")
    for case in register.find(sql):
        sql.execute("UPDATE cases SET reason = ? WHERE id = ?", (scrub(case.reason), case.id))
    blank = f"UPDATE candidates SET photo = NULL, salt = NULL, label = NULL, shown = NULL WHERE photo {_IN}"
    sql.execute(blank, (among(photos),))
    copies = _delete(sql, people, photos, scrub)

    set_setting(sql, _PENDING, audit.new_salt())
    number = audit.append(
        sql, "removal", {"people": people, "photos": photos, "blanked": places, "rewritten": rewritten}
    )
    (entry,) = audit.entries(sql, "number = ?", number)
    searches = len({search for search, _ in places})
    return Receipt(people, len(photos), searches, len(rewritten), copies, number, entry.time, entry.hash)


def sweep(database: Database) -> None:
    """Clear deleted bytes out of the database file, if a removal has left any. Safe to run again after a crash."""
    with database.reading() as sql:
        pending = setting(sql, _PENDING)
    if pending:
        database.compact()
        with database.writing() as sql:
            if setting(sql, _PENDING) == pending:
                set_setting(sql, _PENDING, None)


def _names(sql: Sql, people: list[int], photos: list[int]) -> set[str]:
    """Texts that single these people out: labels, file names and metadata that nobody who stays shares."""
    theirs = among(column(sql, f"SELECT id FROM photos WHERE person {_IN}", among(people)))
    labels = column(sql, f"SELECT label FROM people WHERE id {_IN}", among(people))
    labels += column(sql, f"SELECT label FROM candidates WHERE photo {_IN}", theirs)
    labels += [
        key[7:]
        for key in column(sql, f"SELECT key FROM person_keys WHERE person {_IN} AND key LIKE 'person:%'", among(people))
    ]
    shared = f"SELECT 1 FROM people WHERE label = ? COLLATE NOCASE AND id NOT {_IN} LIMIT 1"
    names = {
        label
        for label in set(labels)
        if len(label) >= (4 if label.isascii() else 2) and not column(sql, shared, label, among(people))
    }
    unique = f"""SELECT value FROM facts AS own WHERE photo {_IN} AND length(value) >= 6 AND NOT EXISTS
        (SELECT 1 FROM facts WHERE field = own.field AND folded = own.folded AND photo NOT {_IN})"""
    # A single word, such as a rare hair colour, is too likely to be in a note for another reason.
    names |= {value for value in column(sql, unique, theirs, theirs) if not value.isalpha()}
    paths = column(sql, f"SELECT path FROM files WHERE id IN (SELECT file FROM photos WHERE id {_IN})", among(photos))
    return names | set(map(os.fsdecode, paths))


def _scrubber(names: set[str]) -> Callable[[str], str]:
    """Replaces whole names, in any letter case and with any separator between their words."""
    words = [
        r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", name))) for name in sorted(names, key=len, reverse=True)
    ]
    pattern = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(words) or '(?!)'})(?![a-z0-9])", re.IGNORECASE)
    return lambda text: pattern.sub(REMOVED, text)


def _rewrite_log(
    sql: Sql, places: set[tuple[int, int]], scrub: Callable[[str], str], touched: list[register.Case | None]
) -> dict[str, str]:
    """Drop the notes on these candidates and scrub all other details. Adds the cases concerned to `touched`."""

    def scrubbed(value: Any) -> Any:
        return (
            scrub(value) if isinstance(value, str) else list(map(scrubbed, value)) if isinstance(value, list) else value
        )

    rewritten = {}
    for entry in list(audit.entries(sql, "details != '{}'")):
        details = {key: value if key in _NEVER_REWRITTEN else scrubbed(value) for key, value in entry.details.items()}
        if entry.action == "decision" and (entry.search, entry.facts["rank"]) in places:
            details = {}
        if details != entry.details:
            rewritten[str(entry.number)] = audit.rewrite(sql, entry.number, details)
            if entry.search or entry.action == "case":
                touched.append(
                    register.of_search(sql, entry.search) if entry.search else register.get(sql, details["case"])
                )
    return rewritten


def _delete(sql: Sql, people: list[int], photos: list[int], scrub: Callable[[str], str]) -> list[int]:
    """Returns the other people who hold a copy of one of the files."""
    keys = column(sql, f"SELECT key FROM person_keys WHERE person {_IN}", among(people))
    own = sql.execute(
        f"SELECT id, sha256 FROM files WHERE id IN (SELECT file FROM photos WHERE id {_IN})", (among(photos),)
    ).fetchall()
    for file, path, sha256, key in sql.execute(
        "SELECT id, path, sha256, key FROM files WHERE problem IS NOT NULL"
    ).fetchall():
        if key in keys or scrub(os.fsdecode(path)) != os.fsdecode(path):
            own.append((file, sha256))
            removed.remember(sql, [removed.path_mark(Path(os.fsdecode(path)))])
    hashes = [sha256 for _, sha256 in own]
    removed.remember(sql, [*keys, *hashes])
    sql.execute(f"DELETE FROM photos WHERE id {_IN}", (among(photos),))
    sql.execute(f"DELETE FROM people WHERE id {_IN}", (among(people),))
    sql.execute(f"UPDATE files SET key = NULL WHERE key {_IN}", (among(keys),))
    for file, _ in own:
        files.forget_unused(sql, file)
    query = f"SELECT DISTINCT person FROM photos JOIN files ON files.id = file WHERE sha256 {_IN} ORDER BY 1"
    return column(sql, query, among(hashes))
