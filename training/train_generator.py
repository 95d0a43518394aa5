"""Train the shipped generator. Needs the `resnet18` pack, and the shipped matcher for its identity loss."""

from dataclasses import asdict
from pathlib import Path

import torch
from research import arguments
from runs import ship, train

from forensic_sketch.faces.views import GENERATOR_VIEW
from forensic_sketch.train import recipes, tasks
from forensic_sketch.train.crops import read_index


def main() -> None:
    args = arguments(__doc__).parse_args()
    recipe = recipes.load("generator", Path(__file__).parent / "recipes" / "generator.toml")
    # LFW's photos are too blurred to be targets.
    crops = [crop for crop in read_index(args.work / "crops") if not crop.name.startswith("lfw")]
    task = tasks.build(recipe, None, crops, 0, torch.device("cpu"))
    train(task, args.work / "runs" / "generator", recipe.steps, recipe.cooling)
    record = {"architecture": recipe.architecture, "recipe": asdict(recipe), "steps": recipe.steps, "seed": 0}
    ship(task.result, (GENERATOR_VIEW.height, GENERATOR_VIEW.width), record)


if __name__ == "__main__":
    main()
