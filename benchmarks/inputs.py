"""The files that the timings are of, made from the research sets."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from forensic_sketch.parallel import ordered_map

MEGAPIXELS_2 = (1200, 1600)


def photos(data: Path, folder: Path, size: tuple[int, int] | None, count: int) -> Path:
    """LFW's test photos: as they are, or with the middle enlarged to a mugshot's framing and given sensor noise."""
    noise = size and np.random.default_rng(0).integers(-4, 5, (size[1], size[0], 3), np.int16)

    def write(numbered: tuple[int, Path]) -> None:
        number, path = numbered
        if size is None:
            (folder / f"{number}.jpg").write_bytes(path.read_bytes())
        else:
            half = 125 * size[0] / size[1]
            large = np.asarray(
                Image.open(path).resize(size, Image.Resampling.BILINEAR, (125 - half, 0, 125 + half, 250))
            )
            Image.fromarray((large + noise).clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=90)

    folder.mkdir(parents=True)
    list(ordered_map(write, enumerate(sorted((data / "lfw" / "test").glob("*/*"))[:count])))
    return folder


def sketches(data: Path) -> list[Path]:
    return sorted((data / "fs2k" / "test" / "sketch").iterdir())[5::16]


def scan(sketch: Path, path: Path) -> Path:
    """The sketch as a scan of 12 megapixels."""
    Image.open(sketch).resize((3100, 3875), Image.Resampling.BICUBIC).save(path, quality=90)
    return path


def table(path: Path, files: Iterable[str]) -> Path:
    """Two new fields for these files."""
    with path.open("w", newline="", encoding="utf-8") as stream:
        rows = ((file, f"Unit {number % 40}", 50 + number % 70) for number, file in enumerate(files))
        csv.writer(stream).writerows([("file", "unit", "weight"), *rows])
    return path
