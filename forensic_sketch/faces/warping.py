"""Smooth warps of an aligned face, and the one that turns it to the front and calms its expression.

A warp is a `field` (GRID, GRID, 2) over the crop: how far from each place its content is fetched, in crop pixels.
"""

import cv2
import numpy as np

from forensic_sketch.faces.alignment import CROP_SIZE, TEMPLATE, View
from forensic_sketch.faces.geometry import MIRROR_ORDER

GRID = 32
AXIS = (np.arange(GRID, dtype=np.float32) + 0.5) * CROP_SIZE / GRID - 0.5


def between(source: np.ndarray, target: np.ndarray, reach: float = 9.0) -> np.ndarray:
    """The warp that brings landmarks at `source` to `target`, and fades away from the face."""
    across, down = (np.exp(-((AXIS[:, None] - target[:, axis]) ** 2) / (2 * reach**2)) for axis in (0, 1))
    weighted = (down * np.vstack([(source - target).T, np.ones(len(target))])[:, None]) @ across.T
    return np.dstack(weighted[:2] / (weighted[2] + 0.03))


def frontal(points: np.ndarray, keep: float = 0.6) -> np.ndarray:
    """Landmarks made symmetric, and with only `keep` of their distance from the average face.

    What is taken away is mostly pose, expression and an artist's errors of proportion.
    """
    symmetric = (points + points[MIRROR_ORDER] * (-1, 1) + (CROP_SIZE - 1, 0)) / 2
    return TEMPLATE + keep * (symmetric - TEMPLATE)


def warped(image: np.ndarray, field: np.ndarray, view: View) -> np.ndarray:
    """Cut the view out of a crop that is already resized to `view.side`, through the warp."""
    fine = cv2.resize((field * (view.side / CROP_SIZE)).astype(np.float32), (view.side, view.side))
    fine = fine[view.top : view.top + view.height, view.left : view.left + view.width]
    across = fine[..., 0] + np.arange(view.left, view.left + view.width, dtype=np.float32)
    down = fine[..., 1] + np.arange(view.top, view.top + view.height, dtype=np.float32)[:, None]
    return cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
