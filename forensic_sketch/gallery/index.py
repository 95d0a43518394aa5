"""The FAISS index of one model's vectors, in shards of consecutive photo ids that follow the store.

A small shard is exact and is read straight from the store. A large one holds 4-bit codes for FAISS's fast scan,
and is kept in the database once built. A change of one photo touches one shard.
"""

import threading
import zlib
from dataclasses import dataclass

import faiss
import numpy as np

from forensic_sketch.gallery import photos
from forensic_sketch.gallery.database import Database, Sql
from forensic_sketch.matching.matcher import stacked
from forensic_sketch.progress import Job, Stopwatch

SHARD_BITS = 15  # as in the schema's triggers
CODED_FROM = 16_384


@dataclass(frozen=True)
class _Shard:
    revision: int
    index: faiss.Index


class Index:
    def __init__(self, database: Database, model: str) -> None:
        self._database, self.model = database, model
        self._shards: dict[int, _Shard] = {}
        self._lock = threading.Lock()

    def load(self) -> Job[None]:
        """Load every shard ahead of a search, and keep the coded ones that had to be built."""
        with self._database.reading() as sql:
            revisions = self._revisions(sql)
        held = {number: shard.revision for number, shard in list(self._shards.items())}
        numbers = [number for number, revision in revisions.items() if held.get(number) != revision]
        watch = Stopwatch("Loading the index", len(numbers))
        for done, number in enumerate(numbers, 1):
            with self._database.reading() as sql:
                if (revision := self._revisions(sql).get(number)) is None:
                    continue
                shard, was_built = self._shard(sql, number, revision)
            if was_built and _is_coded(shard.index):
                packed = faiss.serialize_index(shard.index).tobytes()
                with self._database.writing() as sql:
                    query = "UPDATE shards SET checksum = ?, packed = ? WHERE model = ? AND number = ? AND revision = ?"
                    sql.execute(query, (zlib.crc32(packed), packed, self.model, number, revision))
            yield watch.at(done)

    def nearest(self, sql: Sql, vector: np.ndarray, count: int, excluded: np.ndarray) -> np.ndarray:
        """Ids of the `count` best photos outside `excluded`, best first. Coded shards give their order roughly."""
        if not (revisions := self._revisions(sql)):
            return np.empty(0, int)
        parameters = None
        if len(excluded):
            allowed = np.ones(max((max(revisions) + 1) << SHARD_BITS, excluded.max() + 1), bool)
            allowed[excluded] = False
            bitmap = np.packbits(allowed, bitorder="little")  # FAISS does not own it, so it must outlive the search.
            selector = faiss.IDSelectorBitmap(bitmap)  # type: ignore[call-arg, arg-type]
            parameters = faiss.SearchParameters(sel=selector)  # type: ignore[call-arg]

        def best(number: int, wanted: int) -> tuple[np.ndarray, np.ndarray]:
            index = self._shard(sql, number, revisions[number])[0].index
            (scores,), (ids,) = index.search(vector[None], min(wanted, index.ntotal), params=parameters)
            return scores[ids >= 0], ids[ids >= 0]

        # Each shard gives twice its share. Only one whose last result still makes the cut can hold more.
        share = min(count, 2 * count // len(revisions) + 32)
        found = {number: best(number, share) for number in revisions}
        first = np.sort(np.concatenate([scores for scores, _ in found.values()]))
        cut = first[-count] if len(first) >= count else -np.inf
        for number, (scores, _) in found.items():
            if len(scores) == share < count and scores.min() >= cut:
                found[number] = best(number, count)
        scores, ids = map(np.concatenate, zip(*found.values(), strict=True))
        return ids[np.lexsort((ids, -scores))[:count]]

    @property
    def is_exact(self) -> bool:
        return not any(_is_coded(shard.index) for shard in list(self._shards.values()))

    def _revisions(self, sql: Sql) -> dict[int, int]:
        return dict(
            sql.execute("SELECT number, revision FROM shards WHERE model = ? AND size > 0", (self.model,)).fetchall()
        )

    def _shard(self, sql: Sql, number: int, revision: int) -> tuple[_Shard, bool]:
        """One shard as this transaction sees it, and whether it had to be built from the vectors."""
        with self._lock:
            if number in self._shards and self._shards[number].revision == revision:
                return self._shards[number], False
            query = "SELECT checksum, packed FROM shards WHERE model = ? AND number = ?"
            checksum, packed = sql.execute(query, (self.model, number)).fetchone()
            if isinstance(packed, bytes) and zlib.crc32(packed) == checksum:
                self._shards[number] = _Shard(revision, faiss.deserialize_index(np.frombuffer(packed, np.uint8)))
                return self._shards[number], False
            query = """SELECT photo, checksum, vector, attention FROM vectors
                WHERE photo >= ? AND photo < ? AND model = ? ORDER BY photo"""
            rows = sql.execute(query, (number << SHARD_BITS, (number + 1) << SHARD_BITS, self.model)).fetchall()
            vectors = stacked([photos.checked(*row[1:]).vector for row in rows])
            self._shards[number] = _Shard(revision, _built(np.array([row[0] for row in rows]), vectors))
            return self._shards[number], True


def _built(ids: np.ndarray, vectors: np.ndarray) -> faiss.Index:
    dimensions = vectors.shape[1]
    kind = f"PQ{dimensions // 2}x4fs" if len(ids) >= CODED_FROM and dimensions % 2 == 0 else "Flat"
    index = faiss.index_factory(dimensions, f"IDMap,{kind}", faiss.METRIC_INNER_PRODUCT)
    index.train(vectors[:: max(1, len(ids) // 1024)])
    index.add_with_ids(vectors, ids)
    return index


def _is_coded(index: faiss.Index) -> bool:
    return not isinstance(faiss.downcast_index(index.index), faiss.IndexFlat)  # type: ignore[attr-defined]
