"""A sketch that is ready to search with: its page, and the face on it that is meant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forensic_sketch.errors import SketchError
from forensic_sketch.faces.alignment import AlignedFace
from forensic_sketch.faces.geometry import Face
from forensic_sketch.faces.locating import Page


@dataclass(frozen=True, eq=False)
class Sketch:
    page: Page
    face: Face
    corrected: bool = False

    @cached_property
    def aligned(self) -> AlignedFace:
        return self.page.aligned(self.face)

    def with_landmarks(self, points: np.ndarray) -> "Sketch":
        """The same sketch with 68 landmarks of the analyst's own."""
        points = np.asarray(points, float)
        if points.shape != (68, 2) or not np.isfinite(points).all() or Face(points).eye_distance < 4:
            raise SketchError("Landmarks must be 68 points, with the eyes apart.")
        return Sketch(self.page, Face(points), corrected=True)
