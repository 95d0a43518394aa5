"""Random warps of an aligned face: a finder's jitter, another pose, and an artist's errors of proportion."""

import cv2
import numpy as np

from forensic_sketch.faces.alignment import TEMPLATE
from forensic_sketch.faces.geometry import JAW, LEFT_BROW, LEFT_EYE, MOUTH, NOSE, RIGHT_BROW, RIGHT_EYE
from forensic_sketch.faces.warping import AXIS, GRID

_PLACES = np.stack(np.meshgrid(AXIS, AXIS), -1)
_CENTRE = TEMPLATE[29]


def _bump(centre: np.ndarray, radii: tuple[float, float]) -> np.ndarray:
    return np.exp(-(((_PLACES - centre) / radii) ** 2).sum(-1))


# A head in relief, with its nose standing out. Eyes and mouth lie near zero, since alignment holds them still.
_DEPTH = (70 * _bump(_CENTRE, (70, 130)) + 22 * _bump(TEMPLATE[30], (14, 22)) - 60)[..., None]


def jitter(random: np.random.Generator, amount: float = 1.0) -> np.ndarray:
    scale, tilt, aspect = random.normal(0, (0.035, 0.04, 0.015)) * amount
    linear = np.array([[scale + aspect, -tilt], [tilt, scale - aspect]])
    return (_PLACES - _CENTRE) @ linear.T + random.normal(0, 2.2 * amount, 2)


def turn(random: np.random.Generator) -> np.ndarray:
    """The head turned and nodded a little."""
    return _DEPTH * random.normal(0, (0.15, 0.09))


def misdrawn(points: np.ndarray, random: np.random.Generator, amount: float = 1.0) -> np.ndarray:
    """Landmarks as an artist might place them: exaggerated or averaged, and each feature a little off."""
    drawn = points + (points - TEMPLATE) * random.uniform(-0.5, 0.4) * amount
    for parts in ((LEFT_EYE, RIGHT_EYE), (LEFT_BROW, RIGHT_BROW), (NOSE,), (MOUTH,), (JAW,)):
        stretch = random.normal(0, 0.03 if parts == (JAW,) else 0.08, 2) * amount
        shift = random.normal(0, (1.0, 1.6)) * amount
        for part, side in zip(parts, (1, -1), strict=False):
            drawn[part] += (drawn[part] - drawn[part].mean(0)) * stretch + shift * (side, 1)
    return drawn


def wobble(random: np.random.Generator, amount: float, cells: int = 9) -> np.ndarray:
    coarse = random.standard_normal((cells, cells, 2), np.float32) * amount
    return cv2.resize(coarse, (GRID, GRID), interpolation=cv2.INTER_CUBIC)
