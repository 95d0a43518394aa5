"""RGB arrays as file bytes."""

import io
from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image, PngImagePlugin


def jpeg(pixels: np.ndarray, quality: int = 90) -> bytes:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return data.tobytes()


def png(pixels: np.ndarray, notes: Mapping[str, str] | None = None) -> bytes:
    stream, info = io.BytesIO(), PngImagePlugin.PngInfo()
    for key, text in (notes or {}).items():
        info.add_itxt(key, text)
    Image.fromarray(pixels).save(stream, "PNG", pnginfo=info, compress_level=3)
    return stream.getvalue()
