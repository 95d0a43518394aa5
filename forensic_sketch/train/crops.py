"""Aligned training faces, cached as a folder that needs neither the source files nor a face finder."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

_INDEX = "crops.jsonl"


@dataclass(frozen=True, eq=False)
class Crop:
    """One aligned face. A sketch and the photo that it was drawn from have the same `name`."""

    path: Path
    name: str
    person: str
    is_sketch: bool
    points: np.ndarray

    @property
    def mask_path(self) -> Path:
        """Where a photo may have a mask that is white on the person and black on the background."""
        return self.path.with_suffix(".mask.png")

    def grey(self) -> np.ndarray:
        return np.asarray(Image.open(self.path).convert("L"))

    def colour(self) -> np.ndarray:
        return np.asarray(Image.open(self.path).convert("RGB"))


def write_index(folder: Path, crops: Iterable[Crop]) -> None:
    rows = (
        {**vars(crop), "path": crop.path.relative_to(folder).as_posix(), "points": crop.points.round(2).tolist()}
        for crop in crops
    )
    (folder / _INDEX).write_text("\n".join(map(json.dumps, rows)))


def read_index(folder: Path) -> list[Crop]:
    rows = map(json.loads, (folder / _INDEX).read_text().splitlines())
    return [Crop(**{**row, "path": folder / row["path"], "points": np.array(row["points"])}) for row in rows]
