"""Running a task from a script, with a line of mean losses now and then, and shipping its result."""

import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from forensic_sketch.models import architectures
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.train import loop


def train(task: loop.Task, folder: Path, steps: int, cooling: float = 0.6, seed: int = 0, stop: int = 0) -> None:
    started, recent = time.monotonic(), []
    for step in loop.run(task, folder, stop or steps, seed, loop.Schedule(steps, cooling)):
        recent.append(step.losses)
        if step.number % 100 == 0:
            means = "  ".join(f"{name} {np.mean([r.get(name, 0) for r in recent]):.4f}" for name in step.losses)
            print(f"step {step.number}/{steps}  {time.monotonic() - started:.0f} s  {means}", flush=True)
            recent.clear()


def ship(network: nn.Module, size: tuple[int, int], record: dict[str, Any]) -> None:
    """Replace the model of this kind in `resources/`."""
    path = ModelFolder.shipped(architectures.kind_of(network)).path
    shutil.rmtree(path, ignore_errors=True)
    architectures.save(path, network, size, record)
