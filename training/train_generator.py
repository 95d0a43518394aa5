"""Train one stage of the shipped generator, and put it in `resources/`.

It needs the `resnet18` pack. The shipped matcher judges identity, and each stage starts from the one before.
"""

from dataclasses import asdict
from pathlib import Path

import torch
from research import arguments
from runs import ship, train

from forensic_sketch.faces.views import GENERATOR_VIEW
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.train import recipes, tasks
from forensic_sketch.train.crops import read_index

STAGES = ("first", "second", "third")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("stage", choices=STAGES)
    args = parser.parse_args()
    seed = STAGES.index(args.stage)
    recipe = recipes.load("generator", Path(__file__).parent / "recipes" / f"generator-{args.stage}.toml")
    start = ModelFolder.shipped("generator") if seed else None
    before = start.record if start else {"architecture": recipe.architecture, "steps": 0}
    # LFW's photos are too blurred to be targets.
    crops = [crop for crop in read_index(args.work / "crops") if not crop.name.startswith("lfw")]
    task = tasks.build(recipe, start, crops, seed, torch.device("cpu"))
    train(task, args.work / "runs" / f"generator-{args.stage}", recipe.steps, recipe.cooling, seed)
    record = {"architecture": before["architecture"], "recipe": asdict(recipe), "seed": seed}
    ship(task.result, (GENERATOR_VIEW.height, GENERATOR_VIEW.width), record | {"steps": before["steps"] + recipe.steps})


if __name__ == "__main__":
    main()
