"""Running a task from a script, with a line of mean losses now and then."""

import time
from pathlib import Path

import numpy as np

from forensic_sketch.train import loop


def train(task: loop.Task, folder: Path, steps: int, cooling: float = 0.6, seed: int = 0) -> None:
    started, recent = time.monotonic(), []
    for step in loop.run(task, folder, steps, seed, cooling):
        recent.append(step.losses)
        if step.number % 100 == 0:
            means = "  ".join(f"{name} {np.mean([r.get(name, 0) for r in recent]):.4f}" for name in step.losses)
            print(f"step {step.number}/{steps}  {time.monotonic() - started:.0f} s  {means}", flush=True)
            recent.clear()
