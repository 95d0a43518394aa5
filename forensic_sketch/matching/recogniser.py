"""An ArcFace-style ONNX face recogniser, such as SFace, whose score is fused with the matcher's."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from forensic_sketch.errors import SketchError
from forensic_sketch.faces.alignment import AlignedFace, warp
from forensic_sketch.faces.geometry import eyes_and_mouth, fit_similarity, moved
from forensic_sketch.matching.vectors import impostor_spread, unit
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.models.packs import RECOGNISER
from forensic_sketch.models.runtime import Graph
from forensic_sketch.synthesis.generator import Generator

# ArcFace's places for the eyes, the tip of the nose and the corners of the mouth, in 112 by 112 pixels.
_FIVE_POINTS = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])
# Some recognisers scale pixels inside their graph, and some expect them from -1 to 1.
_PIXEL_RANGES = ((0, 255), (-1, 1))


class Recogniser:
    def __init__(self, model: ModelFolder, pixel_range: Sequence[int] | None = None) -> None:
        self._low, self._high = map(int, pixel_range or model.record["pixel_range"])
        self._graph = Graph(model.read(RECOGNISER))

    def embed(self, face: AlignedFace, mirrored: bool = False) -> np.ndarray:
        five = np.vstack([eyes_and_mouth(face.points)[:2], face.points[[30, 48, 54]]])
        pixels = warp(face.image, fit_similarity(five, _FIVE_POINTS), (112, 112))[:, :: -1 if mirrored else 1]
        scaled = pixels.transpose(2, 0, 1)[None] * np.float32((self._high - self._low) / 255) + self._low
        return unit(self._graph(scaled)[0].ravel())

    def query(self, sketches: Sequence[AlignedFace]) -> np.ndarray:
        """Each sketch, and the mirror image of the photo synthesized from it, which is grey so that no tone counts."""
        vectors = [self.embed(sketch) + self.embed(_as_photo(sketch), mirrored=True) for sketch in sketches]
        return unit(np.sum(vectors, axis=0))


@cache
def _generator() -> Generator:
    """Always the shipped one on the CPU, so that a score depends on neither a workspace's choice nor a GPU."""
    return Generator(ModelFolder.shipped("generator"), use_gpu=False)


def _as_photo(sketch: AlignedFace) -> AlignedFace:
    made = _generator().synthesize(sketch)
    return AlignedFace(made.photo, moved(sketch.points, made.view.transform), made.transform)


def calibrate(model: ModelFolder, sketches: Sequence[AlignedFace], photos: Sequence[AlignedFace]) -> dict[str, Any]:
    """Find a new recogniser's pixel range and the spread of its scores. `photos` start with those of `sketches`."""
    from forensic_sketch.models.rewriting import with_one_input, without_colour, without_prelu

    try:
        (model.path / RECOGNISER).write_bytes(plain := with_one_input(model.read(RECOGNISER)))
        origin = ModelFolder.seal(model.path, model.kind, model.record).digest
        (model.path / RECOGNISER).write_bytes(without_prelu(without_colour(plain)))
        model = ModelFolder.seal(model.path, model.kind, model.record)
        trials = []
        for pixel_range in _PIXEL_RANGES:
            recogniser = Recogniser(model, pixel_range)
            scores = (
                np.stack([recogniser.query([s]) for s in sketches]) @ np.stack(list(map(recogniser.embed, photos))).T
            )
            spread = impostor_spread(scores, np.eye(len(sketches), len(photos), dtype=bool))
            trials.append(((scores.diagonal().mean() - scores.mean()) / (spread + 1e-6), spread, pixel_range))
    except Exception as error:
        raise SketchError("That ONNX file is not a recogniser that turns a 112x112 RGB face into a vector.") from error
    separation, spread, pixel_range = max(trials)
    if not separation > 0.5:
        raise SketchError("That recogniser cannot tell the demo faces apart, so it would only make searches worse.")
    return {"pixel_range": pixel_range, "spread": spread, "origin": origin}
