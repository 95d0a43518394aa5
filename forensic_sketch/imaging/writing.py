"""RGB arrays as file bytes."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, PngImagePlugin


def jpeg(pixels: np.ndarray, quality: int = 90) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=quality)
    return stream.getvalue()


def png(pixels: np.ndarray, notes: Mapping[str, str] | None = None) -> bytes:
    stream, info = io.BytesIO(), PngImagePlugin.PngInfo()
    for key, text in (notes or {}).items():
        info.add_itxt(key, text)
    Image.fromarray(pixels).save(stream, "PNG", pnginfo=info, compress_level=3)
    return stream.getvalue()
