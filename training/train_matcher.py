"""Train one stage of the shipped matcher into `WORK/models`, and print its validation figures.

The first stage needs the `resnet18` pack. Each later one starts from the stage before. The first two leave the
validation people out, and group FS2K by person for those that follow. The last replaces the matcher in `resources/`.
"""

import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from grouping import grouped
from research import arguments, matcher_crops, validation_people
from runs import train

from forensic_sketch.models import architectures
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train import fitting, recipes, tasks, validation
from forensic_sketch.train.crops import Crop

STAGES = ("first", "second", "third", "fourth")
VALIDATED = 2


def report(network: MatcherNetwork, crops: list[Crop]) -> None:
    """First-stage rank-1: FS2K without a sketch's own photo, CUHK as an unseen artist, and LFW photo to photo."""
    for source in ("fs2k", "cuhk", "lfw"):
        photos = [crop for crop in crops if crop.name.startswith(source) and not crop.is_sketch]
        queries = [crop for crop in crops if crop.name.startswith(source) and crop.is_sketch] or photos
        barred = np.array([[source != "cuhk" and query.name == photo.name for photo in photos] for query in queries])
        same = np.array([[query.person == photo.person for photo in photos] for query in queries])
        scores = np.where(barred, -np.inf, validation.vectors(network, queries) @ validation.vectors(network, photos).T)
        places = validation.places(scores, queries, photos)[(same & ~barred).any(1)]
        print(f"{source}: {(places == 1).mean():.1%}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("stage", choices=STAGES)
    args = parser.parse_args()
    number = STAGES.index(args.stage)
    recipe = recipes.load("matcher", Path(__file__).parent / "recipes" / f"matcher-{args.stage}.toml")
    crops = matcher_crops(args.work)
    unseen = validation_people(crops)
    crops = [crop for crop in crops if number >= VALIDATED or crop not in unseen]
    paths = [*(args.work / "models" / f"matcher-{stage}" for stage in STAGES[:-1]), ModelFolder.shipped("matcher").path]
    start = ModelFolder(paths[number - 1]) if number else None
    if start:
        judge = architectures.load(ModelFolder(paths[min(number, VALIDATED) - 1]))
        crops = grouped(judge, crops, [crop for crop in unseen if crop.name.startswith("lfw")])
    # A person is drawn as often as they have sketches. CUHK has few people, so its artist would hardly count.
    repeated = [crop for crop in crops if crop.is_sketch and crop.name.startswith("cuhk")] * 3
    task = tasks.build(recipe, start, crops + repeated, number, torch.device("cpu"))
    train(task, args.work / "runs" / f"matcher-{args.stage}", recipe.steps, recipe.cooling, seed=number)

    network = task.result
    record = {
        "architecture": start.record["architecture"] if start else recipe.architecture,
        "recipe": asdict(recipe),
        "steps": recipe.steps + (start.record["steps"] if start else 0),
        "seed": number,
        "spread": fitting.fit(network, crops + repeated),
    }
    shutil.rmtree(paths[number], ignore_errors=True)
    architectures.save_matcher(paths[number], network, validation.some_photos(network, crops), record)
    if number < VALIDATED:
        report(network, [replace(crop, person=person) for crop, person in unseen.items()])


if __name__ == "__main__":
    main()
