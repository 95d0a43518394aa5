"""Timing, and printing figures as Markdown."""

import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def median_seconds(call: Callable[..., object], inputs: Iterable[object]) -> float:
    return float(np.median([seconds(partial(call, each)) for each in inputs]))


def duration(taken: float) -> str:
    number, unit = (taken, "s") if taken >= 0.9995 else (1000 * taken, "ms")
    return f"{number:.{0 if number >= 10 else 1}f} {unit}"


def print_table(title: str, corner: str, columns: dict[str, dict[str, str]]) -> None:
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    lines = [[corner, *columns], *([row, *(column.get(row, "") for column in columns.values())] for row in rows)]
    header, *body = (f"| {' | '.join(line)} |" for line in lines)
    print(f"## {title}\n", header, "|---" * len(lines[0]) + "|", *body, "", sep="\n", flush=True)
