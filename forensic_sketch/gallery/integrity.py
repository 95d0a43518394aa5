"""Checking the store, and mending what can be made again from it."""

import zlib

from forensic_sketch.gallery import photos
from forensic_sketch.gallery.database import Database, Sql, column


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


def mend(database: Database) -> bool:
    """Drop damaged vectors and recount the index, so that both are made again. Returns whether anything was wrong."""
    with database.reading() as sql:
        vectors, shards = _damaged_vectors(sql), _stale_shards(sql)
    with database.writing() as sql:
        sql.executemany("DELETE FROM vectors WHERE photo = ? AND model = ?", vectors)
        recount = """INSERT OR REPLACE INTO shards (model, number, size, revision)
            SELECT ?1, ?2, count(*), random() FROM vectors
            WHERE model = ?1 AND photo BETWEEN ?2 << 15 AND (?2 << 15) + 32767"""
        sql.executemany(recount, shards)
        sql.execute(
            "UPDATE totals SET people = (SELECT count(*) FROM people), photos = (SELECT count(file) FROM photos)"
        )
    return bool(vectors or shards)


def _damaged_vectors(sql: Sql) -> list[tuple[int, str]]:
    sql.create_function("checksum", 2, _checksum, deterministic=True)
    query = """SELECT photo, model FROM vectors LEFT JOIN photos ON id = photo
        WHERE checksum IS NOT checksum(vector, attention) OR file IS NULL"""
    return sql.execute(query).fetchall()


def _stale_shards(sql: Sql) -> list[tuple[str, int]]:
    sql.create_function("crc", 1, lambda packed: zlib.crc32(packed) if isinstance(packed, bytes) else None)
    listed = set(sql.execute("SELECT model, number, size FROM shards WHERE size != 0 AND checksum IS crc(packed)"))
    counted = set(sql.execute("SELECT model, photo >> 15, count(*) FROM vectors GROUP BY 1, 2"))
    return sorted({shard[:2] for shard in listed ^ counted})


def _checksum(first: object, second: object) -> int:
    return photos.checksum(first, second) if isinstance(first, bytes) and isinstance(second, bytes) else -1
