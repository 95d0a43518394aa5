"""The frames in which the finder and the landmark network see a face, shared with their training."""

import numpy as np

from forensic_sketch.faces.alignment import TEMPLATE
from forensic_sketch.faces.geometry import moved, similarity

# The finder predicts where this point of the template lies, with the template's scale and tilt there.
CENTRE = 127.5 + 150j
CELL = 8

PATCH_SIZE = 80
TEMPLATE_TO_PATCH = similarity(0.46, CENTRE, (PATCH_SIZE - 1) / 2 * (1 + 1j))
PATCH_TEMPLATE: np.ndarray = moved(TEMPLATE, TEMPLATE_TO_PATCH)


def proposal(maps: np.ndarray, row: int, column: int) -> np.ndarray:
    """The transform to the template that one cell of the finder's maps (5, h, w) stands for."""
    x, y, size, tilt = maps[1:, row, column].tolist()
    centre = complex(column + x, row + y) * CELL + (CELL - 1) / 2 * (1 + 1j)
    return similarity(np.exp(-size - 1j * tilt), centre, CENTRE)
