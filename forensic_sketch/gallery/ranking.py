"""The two stages of a search: a shortlist of people from the index, then the re-ranking of all their photos."""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from forensic_sketch.gallery.database import Sql, among
from forensic_sketch.gallery.photos import checked
from forensic_sketch.matching.matcher import Matcher, Query, stacked

if TYPE_CHECKING:
    from forensic_sketch.gallery.index import Index

SHORTLIST = 300
_CODED_MARGIN = 4  # how many times more photos to fetch when the index knows their order only roughly


@dataclass(frozen=True)
class Match:
    """A person, with their best photo and its score."""

    person: int
    photo: int
    score: float


def shortlist(sql: Sql, index: "Index", vector: np.ndarray, size: int, excluded: np.ndarray) -> list[int]:
    """The `size` people with the best first-stage scores. The net widens until it holds enough of them."""
    count = size * 3 // 2
    while True:
        wanted = count * (1 if index.is_exact else _CODED_MARGIN)
        ids = index.nearest(sql, vector, wanted, excluded)
        query = """SELECT person, checksum, vector, attention FROM json_each(?) AS found
            CROSS JOIN photos ON photos.id = found.value
            CROSS JOIN vectors ON photo = photos.id AND model = ? ORDER BY photo"""
        rows = sql.execute(query, (among(ids.tolist()), index.model)).fetchall()
        if not rows:
            return []
        order = np.argsort(-(stacked([checked(*row[1:]).vector for row in rows]) * vector).sum(1), kind="stable")
        is_all = len(ids) < wanted
        people = list(dict.fromkeys(rows[i][0] for i in (order if is_all else order[:count])))
        if len(people) >= size or is_all:
            return people[:size]
        count *= 3


def rank(sql: Sql, index: "Index", matcher: Matcher, query: Query, top: int, excluded: np.ndarray) -> list[Match]:
    """The best `top` people, leaving out the photos in `excluded`. Equal scores go by order of import."""
    people = shortlist(sql, index, query.vector, max(SHORTLIST, top * 3 // 2), excluded)
    photos = """SELECT person, photo, checksum, vector, attention FROM photos JOIN vectors ON photo = id AND model = ?
        WHERE person IN (SELECT value FROM json_each(?)) ORDER BY photo"""
    rows = sql.execute(photos, (index.model, among(people))).fetchall()
    rows = list(compress(rows, ~np.isin([row[1] for row in rows], excluded)))
    if not rows:
        return []
    scores = matcher.scores(query, [checked(*row[2:]) for row in rows]).round(5)
    best: dict[int, Match] = {}
    for i in np.argsort(-scores, kind="stable"):
        best.setdefault(rows[i][0], Match(rows[i][0], rows[i][1], float(scores[i])))
    return list(best.values())[:top]
