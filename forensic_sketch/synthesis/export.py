"""A synthesized photo as a file, always marked as synthetic."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from forensic_sketch.folders import replacing
from forensic_sketch.imaging.writing import png
from forensic_sketch.synthesis.generator import Synthesis
from forensic_sketch.synthesis.heatmap import colours, overlaid

NOTICE = "Synthetic image made from a sketch. Not a photograph."
_ENLARGEMENT = 2.5
_LINE = 22
# IPTC's term for media made by a model, which photo software shows as such.
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"/>'
    "</rdf:RDF></x:xmpmeta>"
)


def enlarged(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=_ENLARGEMENT, fy=_ENLARGEMENT, interpolation=cv2.INTER_CUBIC)


def captioned(synthesis: Synthesis) -> np.ndarray:
    return _above(enlarged(synthesis.photo), NOTICE, "Skin tone, eye colour and texture are invented.")


def captioned_heatmap(synthesis: Synthesis) -> np.ndarray:
    """The mean of the nine blocks over the sketch and over the photo, with its legend."""
    attention = synthesis.spatial.mean(0)
    pair = np.hstack([overlaid(enlarged(image), attention) for image in (synthesis.sketch, synthesis.photo)])
    legend = colours(np.tile(np.linspace(0, 1, pair.shape[1]), (12, 1)))
    scale = f"Mean CBAM attention, from {attention.min():.2f} (left) to {attention.max():.2f} (right). Not evidence."
    return _above(np.vstack([pair, legend]), scale, NOTICE)


def in_sketch_frame(synthesis: Synthesis, size: tuple[int, int]) -> np.ndarray:
    """The photo where the face lies in a sketch of this (width, height). Away from the head it fades to plain."""
    photo, margin = synthesis.photo, 48
    backdrop = np.median(photo[:8, np.r_[:8, -8:0]], axis=(0, 1))
    height, width = photo.shape[:2]
    down, across = (
        np.interp(np.arange(-margin, n + margin), (-margin, -16, n + 16, n + margin - 1), (0, 1, 1, 0))
        for n in (height, width)
    )
    extended = cv2.copyMakeBorder(photo, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    faded = (backdrop + (extended - backdrop) * np.outer(down, across)[..., None]).round().astype(np.uint8)
    transform = synthesis.transform + np.array([[0, 0, margin]] * 2)
    return cv2.warpAffine(faded, transform, size, None, cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)


def save(pixels: np.ndarray, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(
            png(pixels, {"Description": NOTICE, "Software": "Forensic Sketch", "XML:com.adobe.xmp": _XMP})
        )


def is_export(path: Path) -> bool:
    """Whether the file is one of these exports, and so may be replaced by another."""
    with path.open("rb") as stream:
        return NOTICE.encode() in stream.read(4096)


def _above(pixels: np.ndarray, *lines: str) -> np.ndarray:
    strip = Image.new("RGB", (pixels.shape[1], _LINE * len(lines) + 10), "black")
    for number, line in enumerate(lines):
        spot = (strip.width / 2, 5 + _LINE * (number + 0.5))
        ImageDraw.Draw(strip).text(spot, line, "white", ImageFont.load_default(15), anchor="mm")
    return np.vstack([pixels, np.asarray(strip)])
