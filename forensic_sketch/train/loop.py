"""The one training loop: seeded steps, a learning-rate schedule, and checkpoints that resume exactly."""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import nn

from forensic_sketch.errors import SketchError
from forensic_sketch.train.optimiser import Optimiser

CHECKPOINT = "checkpoint.pt"
_SECONDS_BETWEEN_CHECKPOINTS = 60


class Task(Protocol):
    """What is trained. All that it learns or remembers between steps is in `state` and `optimisers`."""

    state: nn.ModuleDict
    optimisers: list[Optimiser]

    def step(self, number: int, random: np.random.Generator) -> dict[str, float]:
        """Update the weights once, and return the named losses."""


@dataclass(frozen=True)
class Step:
    number: int
    total: int
    losses: dict[str, float]


def restore(task: Task, folder: Path) -> int:
    """Load the folder's checkpoint, if it has one, and return the number of steps already taken."""
    if not (folder / CHECKPOINT).exists():
        return 0
    saved = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
    task.state.load_state_dict(saved["state"])
    for optimiser, state in zip(task.optimisers, saved["optimisers"], strict=True):
        optimiser.load_state_dict(state)
    return int(saved["steps"])


def run(task: Task, folder: Path, steps: int, seed: int, cooling: float = 0.5) -> Generator[Step, None, None]:
    """Train up to `steps` in all. The rate warms up, holds, and falls to zero over the last `cooling` share.

    Closing the generator stops the run and saves it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    saved_at = time.monotonic()
    for number in range(restore(task, folder) + 1, steps + 1):
        # Seeding each step by its number makes a resumed run equal an unbroken one.
        random = np.random.default_rng([seed, number])
        torch.manual_seed(int(random.integers(2**62)))
        for optimiser in task.optimisers:
            optimiser.scale_rate(min(number / min(40, steps / 10), 1, (steps + 1 - number) / (cooling * steps)))
        losses = task.step(number, random)
        if not all(map(math.isfinite, losses.values())):
            raise SketchError(f"Training went unstable at step {number}. Lower the learning rate and resume.")
        if number == steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            _save(task, folder, number)
            saved_at = time.monotonic()
        try:
            yield Step(number, steps, losses)
        except GeneratorExit:
            _save(task, folder, number)
            raise


def _save(task: Task, folder: Path, steps: int) -> None:
    optimisers = [optimiser.state_dict() for optimiser in task.optimisers]
    partial = folder / f"{CHECKPOINT}.partial"
    torch.save({"steps": steps, "state": task.state.state_dict(), "optimisers": optimisers}, partial)
    partial.replace(folder / CHECKPOINT)
