"""One template for sketches and photos, and the loose crop from which every model cuts its input."""

import json
from dataclasses import dataclass

import cv2
import numpy as np

from forensic_sketch.faces.geometry import Face, chained, eyes_and_mouth, fit_similarity, moved, scaling
from forensic_sketch.folders import RESOURCES

CROP_SIZE = 256
TEMPLATE = np.array(json.loads((RESOURCES / "template.json").read_text()))

# Eyes and mouth hold the alignment. Artists place the jaw and brows least surely, and pose moves them most.
_WEIGHTS = np.repeat([0.05, 0.1, 0.4, 1.0, 0.5], [17, 10, 9, 12, 20])


@dataclass(frozen=True, eq=False)
class AlignedFace:
    """A whole head in the template's frame. `transform` takes the source image's pixels to `image`'s."""

    image: np.ndarray
    points: np.ndarray
    transform: np.ndarray


def to_template(points: np.ndarray) -> np.ndarray:
    return fit_similarity(points, TEMPLATE, _WEIGHTS)


def align(image: np.ndarray, face: Face) -> AlignedFace:
    transform = to_template(face.points)
    return AlignedFace(warp(image, transform, (CROP_SIZE, CROP_SIZE)), moved(face.points, transform), transform)


def face_through(anchors: np.ndarray) -> Face:
    """The template's face, stretched to pass through a left eye, a right eye and a mouth."""
    transform = np.linalg.solve(np.c_[eyes_and_mouth(TEMPLATE), np.ones(3)], anchors).T
    return Face(moved(TEMPLATE, transform))


def warp(image: np.ndarray, transform: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample `image` to (width, height). What lies outside it takes the colour of its border."""
    step = max(1, max(image.shape[:2]) // 16)
    border = np.concatenate([image[0, ::step], image[-1, ::step], image[::step, 0], image[::step, -1]])
    fill = np.sort(border, axis=0)[len(border) // 2].tolist()
    # Interpolation alone would skip thin pencil lines, so halve the image until it need not skip.
    while np.hypot(*transform[0, :2]) < 0.6 and min(image.shape[:2]) > 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        transform = chained(scaling(2, 2), transform)
    return cv2.warpAffine(image, transform, size, borderMode=cv2.BORDER_CONSTANT, borderValue=fill)


@dataclass(frozen=True)
class View:
    """A network's window on the crop: the crop resized to `side` pixels, then this rectangle of it."""

    side: int
    left: int
    top: int
    width: int
    height: int

    @property
    def transform(self) -> np.ndarray:
        """From the crop's pixels to the view's."""
        factor = self.side / CROP_SIZE
        return scaling(factor, factor) - [[0, 0, self.left], [0, 0, self.top]]

    def resized(self, crop: np.ndarray) -> np.ndarray:
        return cv2.resize(crop, (self.side, self.side), interpolation=cv2.INTER_AREA)

    def cut(self, crop: np.ndarray) -> np.ndarray:
        return self.resized(crop)[self.top : self.top + self.height, self.left : self.left + self.width]
