"""Import, start-up and search at scale, each beside its peer from the same run on the same cores."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import opencv_peer
import peers
import scale
from PIL import Image

from forensic_sketch import Workspace
from forensic_sketch.models.library import BUILT_IN

SIZES = {"250 px": (None, 1500), "512x768": ((512, 768), 1000), "2 megapixels": ((1200, 1600), 600)}
_USABLE_WINDOW = """
import os
from PySide6.QtWidgets import QApplication
from forensic_sketch.cli import main
from forensic_sketch.gui import window
show = window.Window._show
window.Window._show = lambda *given: (show(*given), QApplication.processEvents(), os._exit(0))
main.main([])
"""


def photos(data: Path, folder: Path, size: tuple[int, int] | None, count: int) -> list[Path]:
    """LFW's test photos: as they are, or with the middle enlarged to a mugshot's framing and given sensor noise."""
    folder.mkdir()
    noise = size and np.random.default_rng(0).integers(-4, 5, (size[1], size[0], 3), np.int16)
    for number, path in enumerate(sorted((data / "lfw" / "test").glob("*/*"))[:count]):
        if size is None:
            (folder / f"{number}.jpg").write_bytes(path.read_bytes())
        else:
            half = 125 * size[0] / size[1]
            large = np.asarray(
                Image.open(path).resize(size, Image.Resampling.BILINEAR, (125 - half, 0, 125 + half, 250))
            )
            Image.fromarray((large + noise).clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=90)
    return sorted(folder.iterdir())


def import_rates(folder: Path, workspace: Path, recogniser: str) -> tuple[float, float]:
    """Photos a second, the first time and unchanged. Like the peer's, the models are loaded beforehand."""
    with Workspace(workspace) as opened:
        opened.models.use(recogniser, "recogniser")
        opened.warm_up()
        first, again = (
            len(list(folder.iterdir())) / scale.seconds(lambda: opened.import_photos(folder)) for _ in range(2)
        )
    return first, again


def process_seconds(code: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
        return time.perf_counter() - started

    return float(np.median([once() for _ in range(5)]))


def main() -> None:
    parser = peers.arguments(__doc__)
    parser.add_argument("--photos", type=int, nargs="*", default=[10_000, 100_000], help="gallery sizes, ascending")
    parser.add_argument("--skip-import", action="store_true")
    args = parser.parse_args()
    with peers.home_with_sface(args.peers) as home:
        print("| Import, photos a second | OpenCV | Built in | With `sface` | Unchanged |\n|---|---|---|---|---|")
        for name, (size, count) in () if args.skip_import else SIZES.items():
            peer = opencv_peer.rate(args.peers, home, photos(args.data, home / name, size, count))
            (own, again), (fused, _) = (import_rates(home / name, home / f"{name} {r}", r) for r in (BUILT_IN, "sface"))
            ratios = " | ".join(f"{rate:.0f} ({rate / peer:.2f}x)" for rate in (own, fused))
            print(f"| {name} | {peer:.0f} | {ratios} | {again / own:.0f}x the first |", flush=True)
        ours, theirs = process_seconds(_USABLE_WINDOW), process_seconds("import torch")
        print(f"\nA usable window: {ours:.2f} s. `import torch`: {theirs:.2f} s.\n", flush=True)
        if args.photos:
            scale.report(args.data, args.peers, home, args.photos)


if __name__ == "__main__":
    main()
