"""Glasses, beards, hats and hoods, drawn onto one side of a pair so that a matcher learns to look past them.

Each function paints on a float32 grey image from 0 to 1, in place. `points` are its 68 landmarks.
"""

import cv2
import numpy as np

from forensic_sketch.faces.geometry import JAW, MOUTH, Face, eyes_and_mouth
from forensic_sketch.train.drawing import blur, hatching


def _pixels(points: np.ndarray) -> np.ndarray:
    return points.round().astype(np.int32)


def _paint(image: np.ndarray, cover: np.ndarray, colour: np.ndarray | float, softness: float) -> None:
    image += blur(cover.astype(np.float32) / 255, softness) * (colour - image)


def glasses(image: np.ndarray, points: np.ndarray, random: np.random.Generator) -> None:
    unit = Face(points).eye_distance
    radii = unit * random.uniform((0.34, 0.2), (0.44, 0.36))
    angles = np.linspace(0, 2 * np.pi, 24)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    rim = np.sign(circle) * abs(circle) ** random.uniform(0.4, 1) * radii + (0, 0.05 * unit)
    left, right, _ = eyes_and_mouth(points)
    reach = np.array([radii[0], 0])
    bars = [(left + reach, right - reach), (points[0], left - reach), (points[16], right + reach)]
    strokes = [_pixels(np.array(stroke)) for stroke in (left + rim, right + rim, *bars)]
    cover = np.zeros(image.shape, np.uint8)
    cv2.polylines(cover, strokes, False, 255, max(1, round(unit * random.uniform(0.02, 0.07))), cv2.LINE_AA)
    _paint(image, cover, random.uniform(0, 0.4), 0.4)


def beard(image: np.ndarray, points: np.ndarray, random: np.random.Generator) -> None:
    unit = Face(points).eye_distance
    start = int(random.choice([2, 3, 6]))
    outline = np.vstack(
        [points[JAW][start : 17 - start] + (0, unit * random.uniform(0, 0.15)), points[[54, 35, 31, 48]]]
    )
    cover = np.zeros(image.shape, np.uint8)
    cv2.fillPoly(cover, [_pixels(outline)], int(random.uniform(110, 240)))
    cv2.fillPoly(cover, [_pixels(points[MOUTH][:12])], 0)
    _paint(
        image, cover, np.clip(random.uniform(0.1, 0.45) + 0.2 * hatching(random, image.shape, unit), 0, 1), unit / 25
    )


def headwear(image: np.ndarray, points: np.ndarray, random: np.random.Generator) -> None:
    """A cap down to the brow, or a hood around the face."""
    unit = Face(points).eye_distance
    brow = points[17:27].mean(0)
    cover = np.zeros(image.shape, np.uint8)
    if random.random() < 0.6:
        centre = brow - (0, unit * random.uniform(0.1, 0.6))
        cv2.ellipse(cover, _pixels(centre).tolist(), (round(1.35 * unit), round(1.5 * unit)), 0, 180, 360, 255, -1)
    else:
        opening = np.vstack([points[JAW], points[[26, 24, 19, 17]] - (0, unit * random.uniform(0.3, 0.7))])
        cover[:] = 255
        cv2.fillPoly(cover, [_pixels(opening)], 0)
    _paint(image, cover, np.clip(random.uniform(0.1, 0.9) + 0.06 * hatching(random, image.shape, unit), 0, 1), 0.8)


def disguise(image: np.ndarray, points: np.ndarray, random: np.random.Generator, chance: float) -> None:
    """Add each accessory with this chance."""
    for accessory in (glasses, beard, headwear):
        if random.random() < chance:
            accessory(image, points, random)
