"""Checking the store, and mending what can be made again from it."""

import zlib

from forensic_sketch.gallery import photos
from forensic_sketch.gallery.database import Sql, column


def problems(sql: Sql) -> list[str]:
    """Damage to what cannot be rebuilt."""
    if (report := column(sql, "PRAGMA integrity_check(3)")) != ["ok"]:
        return [f"The database is damaged: {' '.join(report[0].split())}. Restore a backup."]
    tables = sorted(set(column(sql, "PRAGMA foreign_key_check")))
    found = [f"Rows of '{table}' refer to records that are missing." for table in tables]
    sql.create_function("checksum", 2, _checksum, deterministic=True)
    query = (
        "SELECT id FROM photos LEFT JOIN crops ON photo = id WHERE checksum IS NOT checksum(jpeg, geometry) LIMIT 20"
    )
    return found + [f"The stored crop of photo #{photo} is missing or damaged." for photo in column(sql, query)]


def damaged_vectors(sql: Sql) -> list[int]:
    sql.create_function("checksum", 2, _checksum, deterministic=True)
    return column(sql, "SELECT rowid FROM vectors WHERE checksum IS NOT checksum(vector, attention)")


def stale_shards(sql: Sql) -> list[tuple[str, int]]:
    sql.create_function("crc", 1, lambda packed: zlib.crc32(packed) if isinstance(packed, bytes) else None)
    listed = set(sql.execute("SELECT model, number, size FROM shards WHERE size != 0 AND checksum IS crc(packed)"))
    counted = set(sql.execute("SELECT model, photo >> 15, count(*) FROM vectors GROUP BY 1, 2"))
    return sorted({shard[:2] for shard in listed ^ counted})


def mend(sql: Sql, vectors: list[int], shards: list[tuple[str, int]]) -> None:
    """Drop these, so that the next search makes them again from the crops and the vectors."""
    sql.executemany("DELETE FROM vectors WHERE rowid = ?", [(row,) for row in vectors])
    recount = """INSERT OR REPLACE INTO shards (model, number, size, revision)
        SELECT ?1, ?2, count(*), random() FROM vectors
        WHERE model = ?1 AND photo BETWEEN ?2 << 15 AND (?2 << 15) + 32767"""
    sql.executemany(recount, shards)
    sql.execute("UPDATE totals SET people = (SELECT count(*) FROM people), photos = (SELECT count(file) FROM photos)")


def _checksum(first: object, second: object) -> int:
    return photos.checksum(first, second) if isinstance(first, bytes) and isinstance(second, bytes) else -1
