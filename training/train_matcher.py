"""Train one stage of the shipped matcher into `WORK/models`, and print its validation figures.

The first stage needs the `resnet18` pack. Each later one starts from the stage before, which also groups FS2K by
person for it. The last stage adds CUHK, until then the unseen artist, and replaces the matcher in `resources/`.
"""

import shutil
from dataclasses import asdict
from pathlib import Path

import torch
from grouping import grouped
from research import arguments, held_out
from runs import ship, train

from forensic_sketch.faces.views import MATCHER_VIEW
from forensic_sketch.models import architectures
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train import recipes, tasks, validation
from forensic_sketch.train.crops import Crop, read_index

STAGES = ("first", "second", "third")


def report(network: MatcherNetwork, crops: list[Crop]) -> None:
    for source in ("cuhk", "fs2k"):
        if chosen := [crop for crop in crops if crop.name.startswith(source)]:
            print(f"{source}: rank-1 {(validation.ranks(network, chosen) == 1).mean():.1%}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("stage", choices=STAGES)
    args = parser.parse_args()
    number = STAGES.index(args.stage)
    recipe = recipes.load("matcher", Path(__file__).parent / "recipes" / f"matcher-{args.stage}.toml")
    # SFHQ stays out, because the demo gallery is made from it.
    crops = [crop for crop in read_index(args.work / "crops") if not crop.name.startswith("sfhq")]
    is_last = args.stage == STAGES[-1]
    unseen = [crop for crop in crops if held_out(crop.person) and not (is_last and crop.name.startswith("cuhk"))]
    crops = sorted(set(crops) - set(unseen), key=lambda crop: int(crop.path.stem))
    start = ModelFolder(args.work / "models" / f"matcher-{STAGES[number - 1]}") if number else None
    if start:
        crops = grouped(architectures.load(start), crops, [crop for crop in unseen if crop.name.startswith("lfw")])
    # A person is drawn as often as they have sketches. CUHK has few people, so its artist would hardly count.
    crops += [crop for crop in crops if crop.is_sketch and crop.name.startswith("cuhk")] * 3
    task = tasks.build(recipe, start, crops, number, torch.device("cpu"))
    train(task, args.work / "runs" / f"matcher-{args.stage}", recipe.steps, recipe.cooling, seed=number)

    network = task.result
    record = {
        "architecture": start.record["architecture"] if start else recipe.architecture,
        "recipe": asdict(recipe),
        "steps": recipe.steps + (start.record["steps"] if start else 0),
        "seed": number,
        "spread": validation.whiten(network, crops),
    }
    report(network, unseen)
    size, path = (MATCHER_VIEW.height, MATCHER_VIEW.width), args.work / "models" / f"matcher-{args.stage}"
    shutil.rmtree(path, ignore_errors=True)
    architectures.save(path, network, size, record)
    if is_last:
        ship(network, size, record)


if __name__ == "__main__":
    main()
