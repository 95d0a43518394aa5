"""Pictures with no face in them: Debian's wallpapers and clip art, and generated pages.

Needs `apt-get install mate-backgrounds plasma-workspace-wallpapers openclipart-png`. A third of the pictures,
chosen by name, is never trained on and serves `benchmarks/faces.py`.
"""

import re
import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from forensic_sketch.train.drawing import smooth_noise

_CLIP_ART = Path("/usr/share/openclipart/png")
_MAY_SHOW_A_FACE = re.compile(
    r"people|animals|smil|face|head|man|boy|girl|cartoon|unsorted|special|cards|holiday|toys|icons|logos|flags"
    r"|baby|santa|king|queen|portrait|religio|sports|money|clown|mask|Konqui|Elephants"
)


def _held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 3 == 0


def wallpapers(held_out: bool) -> list[Path]:
    named = {path.stem[:6]: path for path in sorted(Path("/usr/share/backgrounds/mate").glob("*/*"))}
    named |= {path.parts[4]: path for path in sorted(Path("/usr/share/wallpapers").glob("*/contents/images/*"))}
    return [path for name, path in named.items() if _held_out(name) == held_out and "Konqui" not in name]


def clip_art(held_out: bool) -> list[Path]:
    return [
        path
        for path in sorted(_CLIP_ART.rglob("*.png"))
        if not path.is_symlink()
        and 4_000 < path.stat().st_size < 150_000
        and not _MAY_SHOW_A_FACE.search(path.relative_to(_CLIP_ART).as_posix())
        and _held_out(path.stem[:6]) == held_out
    ]


def grey(path: Path, side: int) -> np.ndarray:
    """The picture on white, at most `side` pixels long."""
    image = Image.open(path)
    image.draft("RGB", (side, side))
    image = image.convert("RGBA")
    image.thumbnail((side, side))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("L"))


def generated(random: np.random.Generator, side: int) -> np.ndarray:
    """A page of text, scribbles, shapes, clouds or nothing."""
    page = np.full((side, side), random.integers(170, 256) if random.random() < 0.8 else random.integers(256), np.uint8)
    kind, ink = random.integers(5), int(random.integers(130))
    if kind == 0:
        size = random.uniform(0.2, 1.2)
        for y in range(int(random.integers(side // 2)), side, int(34 * size)):
            text = "".join(random.choice(list("etaoinOO0o8@ rs -_.,EHTVW  "), 70))
            cv2.putText(page, text, (int(random.integers(20)), y), cv2.FONT_HERSHEY_SIMPLEX, size, ink, 1, cv2.LINE_AA)
    elif kind == 1:
        for _ in range(random.integers(2, 25)):
            steps = random.normal(0, side / 90, (25, 2)).cumsum(0).cumsum(0) / 3 + random.uniform(0, side, 2)
            cv2.polylines(page, [steps.astype(np.int32)], False, ink, int(random.integers(1, 3)), cv2.LINE_AA)
    elif kind == 2:
        for _ in range(random.integers(2, 25)):
            box = (random.uniform(0, side, 2).tolist(), random.uniform(4, side / 2, 2).tolist(), random.uniform(0, 180))
            cv2.ellipse(page, box, int(random.integers(256)), int(random.choice([-1, 1, 2])), cv2.LINE_AA)
    elif kind == 3:
        clouds = sum(smooth_noise(random, page.shape, cells) * random.uniform(0, 30) for cells in (4, 12, 40, side))
        page = np.clip(128 + clouds, 0, 255).astype(np.uint8)
    return page
