"""A gallery grown to any size, and what each job costs in it.

LFW's 10,000 photos are imported for real. Every further vector is a mix of three of theirs with random weights, plus
noise with their covariance. It is stored with a real crop, a file's row, a person and three fields of metadata.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import opencv_peer

from forensic_sketch import Filters, Workspace
from forensic_sketch.gallery import files, people, photos, ranking
from forensic_sketch.matching.matcher import Embedding, stacked
from forensic_sketch.matching.vectors import unit
from forensic_sketch.models.library import BUILT_IN

FILTERS = {"": Filters(), ", filtered": Filters(("district=3", "district=4", "age=25..50"))}
_PEAK_MEMORY = """
import sys
from forensic_sketch import Filters, Workspace
Workspace(sys.argv[1]).search(sys.argv[2], filters=Filters(("age=25..50", "district=3")))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def milliseconds(call: Callable[..., object], inputs: list) -> float:
    return 1000 * float(np.median([seconds(partial(call, each)) for each in inputs]))


def grow(workspace: Workspace, real: list[photos.NewPhoto], size: int) -> None:
    vectors, random = stacked([photo.embedding.vector for photo in real]), np.random.default_rng(size)
    spread = np.linalg.cholesky(np.cov(vectors.T) + 1e-9 * np.eye(vectors.shape[1])).astype(np.float32)
    while (count := min(5000, size - (start := workspace.gallery.totals().photos))) > 0:
        parents = random.integers(len(real), size=(count, 3))
        mixed = unit((vectors[parents] * random.dirichlet((1, 1, 1), count)[..., None]).sum(1))
        made = unit(mixed + 0.5 * random.standard_normal(mixed.shape, np.float32) @ spread.T).astype("<f2")
        with workspace._database.writing() as sql:
            for number, parent, vector in zip(range(start, size), parents[:, 0], made, strict=False):
                file = files.save(sql, files.KnownFile(None, f"/made/{number}.jpg".encode(), "", f"{number:064x}"))
                new = replace(real[parent], embedding=Embedding(vector.tobytes(), real[parent].embedding.attention))
                photo = photos.add(sql, people.create(sql, f"Made {number}"), file, new)
                born = np.datetime64("1950-01-01") + int(random.integers(20_000))
                photos.set_metadata(
                    sql,
                    photo,
                    {"district": str(number % 10), "height": str(150 + number % 47), "birth_date": str(born)},
                )


def searching(workspace: Workspace, sketches: list[Path], peer: Callable[[Path], object]) -> dict[str, str]:
    toolkit, index = workspace.prepare()
    queries = [toolkit.matcher.query([toolkit.open_sketch(path).aligned]).vector for path in sketches]
    flat, rows = faiss.IndexFlatIP(len(queries[0])), {}
    with workspace._database.reading() as sql:
        owners, cursor = [], sql.execute("SELECT person, vector FROM vectors JOIN photos ON id = photo ORDER BY photo")
        while chunk := cursor.fetchmany(50_000):
            flat.add(stacked([vector for _, vector in chunk]))
            owners += [person for person, _ in chunk]
        exact = milliseconds(lambda query: flat.search(query[None], 50), queries)
        rows["`IndexFlatIP`"] = f"{exact:.1f} ms"
        for name, filters in FILTERS.items():
            excluded = workspace._selector.select(sql, filters).excluded_photos
            shortlist = partial(ranking.shortlist, sql, index, size=ranking.SHORTLIST, excluded=excluded)
            # Photo ids count from 1, and the flat index's from 0.
            kept = faiss.IDSelectorBatch(np.setdiff1d(np.arange(flat.ntotal), excluded - 1))
            best = flat.search(np.stack(queries), 50, params=faiss.SearchParameters(sel=kept))[1]
            recall = np.mean(
                [np.isin([owners[i] for i in row], shortlist(q)).mean() for q, row in zip(queries, best, strict=True)]
            )
            rows[f"Shortlist{name}"] = f"{milliseconds(shortlist, queries):.1f} ms, keeping {recall:.1%}"
    rows["The peer's embedding and the flat search"] = f"{milliseconds(peer, sketches) + exact:.0f} ms"
    for name, filters in FILTERS.items():
        rows[f"A file to its saved search{name}"] = (
            f"{milliseconds(partial(workspace.search, filters=filters), sketches):.0f} ms"
        )
    return rows


def upkeep(workspace: Workspace, sketch: Path) -> dict[str, str]:
    cold = [sys.executable, "-c", _PEAK_MEMORY, str(workspace.folder), str(sketch)]
    started, peak = time.perf_counter(), int(subprocess.run(cold, check=True, capture_output=True).stdout)
    rows = {"A new process's filtered search": f"{time.perf_counter() - started:.1f} s, {peak / 1000:.0f} MB"}
    backup = workspace.folder.with_name("backup.zip")
    jobs = {
        "Opening": lambda: Workspace(workspace.folder).close(),
        "A page of people": lambda: workspace.gallery.people(offset=1000),
        "Finding a person": lambda: workspace.gallery.people("made 12345"),
        "`verify`": workspace.verify,
        "Backup": lambda: (workspace.back_up(backup), backup.unlink()),
    }
    size = workspace._database.path.stat().st_size / workspace.gallery.totals().photos
    return (
        rows | {name: f"{seconds(job):.3g} s" for name, job in jobs.items()} | {"Disk a photo": f"{size / 1000:.1f} kB"}
    )


def report(data: Path, peers: Path, home: Path, sizes: list[int]) -> None:
    sketches, columns = sorted((data / "fs2k" / "test" / "sketch").iterdir())[::16], {}
    with Workspace(home / "large") as workspace:
        workspace.models.use(BUILT_IN, "recogniser")
        workspace.import_photos([data / "lfw" / "train", data / "lfw" / "test"], person_per_folder=True)
        with workspace._database.reading() as sql:
            stored = sql.execute("SELECT photo, model, vector, attention FROM vectors").fetchall()
            real = [
                photos.NewPhoto(0, 1, photos.stored_face(sql, row[0]), row[1], Embedding(*row[2:])) for row in stored
            ]
        for size in sizes:
            grow(workspace, real, max(size, len(real) + 100))
            built = {"Building the index": f"{seconds(workspace.prepare):.3g} s"}
            columns[size] = (
                built
                | searching(workspace, sketches, partial(opencv_peer.embed, peers, home))
                | upkeep(workspace, sketches[0])
            )
            print(size, columns[size], file=sys.stderr, flush=True)
        removal = seconds(lambda: workspace.remove(1))
    print(f"| Photos | {' | '.join(f'{size:,}' for size in sizes)} |\n|{'---|' * (1 + len(sizes))}")
    for name in columns[sizes[0]]:
        print(f"| {name} | {' | '.join(column[name] for column in columns.values())} |")
    print(f"\nRemoving one person from {sizes[-1]:,} photos: {removal:.1f} s")
