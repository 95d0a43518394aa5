"""Train the artist on the real pairs, and have it draw every training photo three times, beside its crop.

It needs the `resnet18` pack. FS2K's validation people stay out of its training.
"""

import csv
from pathlib import Path

import cv2
import numpy as np
import torch
from artist import ARTISTS, SIDE, WHOLE, manner
from artist_task import CPU, ArtistTask
from research import arguments, matcher_crops, validation_people
from runs import train

from forensic_sketch.faces.alignment import CROP_SIZE, View
from forensic_sketch.faces.warping import warped
from forensic_sketch.train import distortion, drawing
from forensic_sketch.train.crops import Crop
from forensic_sketch.train.optimiser import mixed_precision

STEPS = 3500
HEAD = View(SIDE, 16, 0, SIDE - 32, SIDE)


def artists(data: Path, crops: list[Crop]) -> dict[str, int]:
    with (data / "fs2k/train/metadata.csv").open() as table:
        styles = {f"fs2k/{Path(row['file']).stem}": int(row["style"]) for row in csv.DictReader(table)}
    return styles | {crop.name: ARTISTS - 1 for crop in crops if crop.name.startswith("cuhk")}


def misseen(photo: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Blurred and shaken, because the network draws more faithfully than an artist does."""
    field = distortion.wobble(random, 0.8) + distortion.wobble(random, 0.9, cells=20)
    return warped(drawing.blur(photo, random.uniform(0.3, 1.6)), field, HEAD)


@torch.no_grad()
def imitate(task: ArtistTask, photo: Crop, random: np.random.Generator) -> None:
    chosen, pixels = (0, random.choice([1, 1, 2]), 3), WHOLE.resized(photo.colour())
    seen = torch.from_numpy(np.stack([misseen(pixels, random) for _ in chosen])).permute(0, 3, 1, 2) / 255
    manners = np.stack([manner(artist, task.usual_inks[artist] + random.normal(0, 0.45)) for artist in chosen])
    with mixed_precision(CPU):
        sketches = (255 * task.result(seen, torch.from_numpy(manners))[:, 0]).byte().numpy()
    for number, sketch in enumerate(sketches):
        page = np.pad(sketch, ((0, 0), (HEAD.left, HEAD.left)), constant_values=255)
        page = cv2.resize(page, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_CUBIC)
        cv2.imwrite(str(photo.imitation_path(number)), page)


def main() -> None:
    args = arguments(__doc__).parse_args()
    crops = matcher_crops(args.work)
    unseen, drawn_by = validation_people(crops), artists(args.data, crops)
    torch.manual_seed(0)
    paired = [c for c in crops if c.name in drawn_by and (c not in unseen or c.name.startswith("cuhk"))]
    task = ArtistTask(paired, drawn_by)
    train(task, args.work / "runs" / "artist", STEPS, cooling=0.5)
    for number, crop in enumerate(crops):
        if not crop.is_sketch:
            imitate(task, crop, np.random.default_rng(number))


if __name__ == "__main__":
    main()
