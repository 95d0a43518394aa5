"""Arithmetic on embeddings."""

from dataclasses import dataclass

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def impostor_spread(scores: np.ndarray, is_own: np.ndarray) -> float:
    """How much a sketch's row of scores varies over other people's photos."""
    return float(scores.std(axis=1, where=~is_own).mean())


@dataclass(frozen=True, eq=False)
class Whitening:
    """Centre photos (row 0 of `centres`) and sketches (row 1), then shrink the directions in which they differ."""

    centres: np.ndarray
    matrix: np.ndarray

    def __call__(self, vectors: np.ndarray, is_sketch: bool) -> np.ndarray:
        return unit((vectors - self.centres[int(is_sketch)]) @ self.matrix)
