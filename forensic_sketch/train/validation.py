"""A matcher network's vectors of aligned crops, for validating it and for fitting what is fixed after training."""

from collections.abc import Sequence

import numpy as np
import torch

from forensic_sketch.faces.views import MATCHER_VIEW
from forensic_sketch.matching.vectors import Whitening, impostor_spread, unit
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train.crops import Crop


@torch.no_grad()
def vectors(network: MatcherNetwork, crops: Sequence[Crop], mirrored: bool = False) -> np.ndarray:
    """First-stage vectors (n, d). As in a search, a sketch's is the sum of its own and its mirror's."""
    rows = []
    for crop in crops:
        image = torch.tensor(MATCHER_VIEW.cut(crop.grey())).to(network.project.weight)[None, None]
        image = image.flip(3) if mirrored else image
        rows.append(network.query(torch.cat([image, image.flip(3)]))[1] if crop.is_sketch else network(image)[0][0])
    return torch.stack(rows).cpu().numpy()


def pairs(crops: Sequence[Crop]) -> list[tuple[int, int]]:
    """Indices of each sketch with each photo of its person."""
    photos: dict[str, list[int]] = {}
    for i, crop in enumerate(crops):
        if not crop.is_sketch:
            photos.setdefault(crop.person, []).append(i)
    return [(i, j) for i, crop in enumerate(crops) if crop.is_sketch for j in photos.get(crop.person, [])]


def fit_whitening(sketches: np.ndarray, photos: np.ndarray) -> tuple[Whitening, float]:
    """From the vectors of pairs: the whitening, and the spread of impostors' scores after it."""
    whitening = Whitening.fit(sketches, photos)
    some = slice(None, None, max(1, len(photos) // 1000))
    return whitening, impostor_spread(unit(whitening(sketches[some], True)) @ whitening(photos[some], False).T)
