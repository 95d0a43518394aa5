"""Filters that turn a grey photo into a sketch, and that make any image look scanned or photographed.

Images are float32 arrays (h, w) from 0 to 1. `unit` is the distance between the eyes, in pixels.
"""

import cv2
import numpy as np


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * int(2.5 * sigma + 0.5) + 1
    return cv2.GaussianBlur(image, (side, side), sigma)


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    coarse = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def hatching(random: np.random.Generator, shape: tuple[int, ...], unit: float) -> np.ndarray:
    """Noise smeared along one direction, as a pencil's strokes are."""
    reach = max(2, round(unit * random.uniform(0.06, 0.16)))
    angle = random.uniform(0, np.pi)
    dx, dy = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    stroke = cv2.line(np.zeros((2 * reach + 1,) * 2, np.float32), (reach - dx, reach - dy), (reach + dx, reach + dy), 1)
    return cv2.filter2D(random.standard_normal(shape, np.float32), -1, stroke / np.sqrt(stroke.sum()))


def _lines(photo: np.ndarray, sigma: float, spread: float) -> np.ndarray:
    """How much darker each pixel is than its surroundings, scaled so that the main lines reach 1."""
    around = blur(photo, sigma * spread)
    ink = np.maximum(around - blur(photo, sigma), 0) / (around + 0.2)
    sample = np.sort(ink[::3, ::3], axis=None)
    return ink / (sample[int(0.96 * len(sample))] + 1e-3)


def _shadows(photo: np.ndarray, unit: float) -> np.ndarray:
    """Darkness against the skin, which an artist leaves as bare paper."""
    height, width = photo.shape
    skin = photo[height * 2 // 5 : height * 2 // 3, width * 2 // 5 : width * 3 // 5].mean()
    return np.clip(1 - blur(photo, unit / 45) / (skin + 0.02), 0, 1)


def pencil(photo: np.ndarray, unit: float, random: np.random.Generator) -> np.ndarray:
    lines = _lines(photo, unit * random.uniform(0.012, 0.028), random.uniform(1.6, 4))
    shade = _shadows(photo, unit) ** random.uniform(0.8, 2) * random.uniform(0.1, 1.1)
    grain = hatching(random, photo.shape, unit) * random.uniform(0.05, 0.35)
    ink = np.maximum(lines - random.uniform(0, 0.25), 0) * random.uniform(0.5, 1.3) * (1 + grain / 2)
    return np.exp(-np.maximum(ink + shade * (1 + grain), 0))


def line_art(photo: np.ndarray, unit: float, random: np.random.Generator) -> np.ndarray:
    """Pen lines, some of them left out, with no shading but perhaps solid hair."""
    sigma = unit * random.uniform(0.016, 0.032)
    lines = _lines(photo, sigma, 1.6)
    if random.random() < 0.5:
        low = int(random.uniform(25, 60))
        edges = cv2.Canny((blur(photo, sigma * 1.3) * 255).astype(np.uint8), low, 2 * low)
        lines = np.maximum(0.8 * lines, blur(edges.astype(np.float32), sigma * 0.7) / 150)
    threshold = random.uniform(0.25, 0.55) + 0.1 * smooth_noise(random, photo.shape, 7)
    ink = np.clip((lines - threshold) * random.uniform(2, 5), 0, 1)
    if random.random() < 0.5:
        solid = np.clip((_shadows(photo, unit) - random.uniform(0.5, 0.75)) * 6, 0, 1)
        ink = np.maximum(ink, solid * np.clip(0.7 + 0.3 * hatching(random, photo.shape, unit), 0, 1))
    return 1 - ink * random.uniform(0.6, 1)


def composite(photo: np.ndarray, unit: float, random: np.random.Generator) -> np.ndarray:
    """Flat, even skin under crisp parts, as composite software draws."""
    flat = 1 - _shadows(cv2.bilateralFilter(photo, 5, 0.15, 3), unit) ** random.uniform(1.2, 2.5)
    lines = np.maximum(_lines(photo, unit * 0.018, 2.5) - 0.25, 0)
    return flat * np.exp(-lines * random.uniform(0.2, 1)) * random.uniform(0.75, 1)


def drawn(photo: np.ndarray, unit: float, random: np.random.Generator) -> np.ndarray:
    """A sketch of the photo, in one of the styles."""
    style = (pencil, pencil, line_art, line_art, composite)[random.integers(5)]
    return style(photo, unit, random).astype(np.float32)


def reweighted(sketch: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same drawing with bolder, finer or smudged lines."""
    choice = random.random()
    if choice < 0.35:
        change = cv2.erode if choice < 0.22 else cv2.dilate
        amount = random.uniform(0.2, 0.7)
        sketch = cv2.addWeighted(sketch, 1 - amount, change(sketch, np.ones((3, 3), np.uint8)), amount, 0)
    elif choice < 0.55:
        sketch = sketch * blur(sketch, random.uniform(1, 3)) ** random.uniform(0.5, 2)
    return sketch


def one_bit(sketch: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The drawing as a fax leaves it: black and white at twice the size, by a threshold or by dithering."""
    large = cv2.resize(sketch, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    threshold = np.quantile(large[::4, ::4], random.uniform(0.12, 0.35))
    white = large > (threshold if random.random() < 0.7 else random.random(large.shape, np.float32))
    return cv2.resize(white.astype(np.float32), sketch.shape[::-1], interpolation=cv2.INTER_AREA)


def captured(image: np.ndarray, random: np.random.Generator, strength: float = 1.0) -> np.ndarray:
    """The image after an imperfect scanner or camera: tone curve, uneven light, blur and noise."""
    image = cv2.pow(np.maximum(image, 1e-3), float(np.exp(random.normal(0, 0.3 * strength))))
    if random.random() < 0.5:
        image = image * (1 + smooth_noise(random, image.shape, 3) * random.uniform(0, 0.18 * strength))
    if random.random() < 0.25:
        image = blur(image, random.uniform(0.4, 0.4 + 0.8 * strength))
    if random.random() < 0.3:
        image = image + random.standard_normal(image.shape, np.float32) * random.uniform(0, 0.035 * strength)
    return np.clip(image * random.uniform(1 - 0.4 * strength, 1.05), 0, 1)
