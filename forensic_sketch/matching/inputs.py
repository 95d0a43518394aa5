"""What a matcher's network gets of a face."""

import cv2
import numpy as np

from forensic_sketch.faces.alignment import CROP_SIZE, TEMPLATE
from forensic_sketch.faces.views import CLOSE_VIEW, MATCHER_VIEW
from forensic_sketch.faces.warping import between, frontal, warped


def matcher_inputs(grey: np.ndarray, points: np.ndarray, has_details: bool) -> list[np.ndarray]:
    """From a crop: pixels (1, views, h, w). A network with details gets two frontal views, and the shape (1, 136)."""
    if not has_details:
        return [MATCHER_VIEW.cut(grey)[None, None]]
    target = frontal(points)
    field = between(points, target)
    whole, close = (warped(view.resized(grey), field, view) for view in (MATCHER_VIEW, CLOSE_VIEW))
    # Mirrored, the second view's errors are less like the first's.
    return [np.stack([whole, close[:, ::-1]])[None], (target - TEMPLATE).reshape(1, -1)]


def unwarped(cells: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A coarse map over the frontal `MATCHER_VIEW`, moved back onto the face that has these landmarks."""
    view, step = MATCHER_VIEW, MATCHER_VIEW.height // len(cells)
    shifts = view.cut(between(frontal(points), points))[step // 2 :: step, step // 2 :: step]
    places = np.indices(cells.shape)[::-1].transpose(1, 2, 0) + shifts * view.side / CROP_SIZE / step
    return cv2.remap(cells, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def batched(faces: list[list[np.ndarray]]) -> list[np.ndarray]:
    return list(map(np.concatenate, zip(*faces, strict=True)))


def with_mirrors(sketches: list[list[np.ndarray]]) -> list[np.ndarray]:
    """One batch of the sketches' inputs, then their mirror images'. A witness's left and right are unsure."""
    pixels, *shapes = batched(sketches)
    return [np.concatenate([pixels, pixels[..., ::-1]]), *(np.concatenate([shape, shape]) for shape in shapes)]
