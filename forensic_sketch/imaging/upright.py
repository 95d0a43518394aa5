"""An opened image as it is meant to be seen: turned by its tag, and with square pixels."""

from contextlib import suppress

import cv2
import numpy as np
from PIL import ExifTags, Image

from forensic_sketch.imaging.colour import to_rgb

# For each EXIF orientation: whether rows and columns swap, then the direction of the rows and of the columns.
_TURNS = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}


def upright(image: Image.Image) -> np.ndarray:
    across, down = np.round(np.array(image.info.get("dpi", (0, 0)) if image.format == "TIFF" else (0, 0), float))
    # Only a fax's densities are believed. Other unequal ones are usually mistakes, which viewers ignore.
    is_fax = across in (200, 203, 204) and down in (98, 100, 391, 392, 400)
    if is_fax and _turn(image)[0]:
        across, down = down, across
    image.load()  # Pillow turns a TIFF here, and drops its tag.
    pixels, (swapped, rows, columns) = to_rgb(image), _turn(image)
    pixels = np.ascontiguousarray((pixels.swapaxes(0, 1) if swapped else pixels)[::rows, ::columns])
    if is_fax:
        pixels = cv2.resize(pixels, None, fx=max(1, down / across), fy=max(1, across / down))
    return pixels


def _turn(image: Image.Image) -> tuple[int, int, int]:
    """A viewer shows a picture whose tags cannot be read, and so do we."""
    with suppress(Exception):
        return _TURNS[image.getexif()[ExifTags.Base.Orientation]]
    return 0, 1, 1
