"""A matcher network's vectors of aligned crops, for validating it and for fitting what is fixed after training."""

from collections.abc import Sequence

import numpy as np
import torch

from forensic_sketch.faces.views import MATCHER_VIEW
from forensic_sketch.matching.vectors import Whitening, impostor_spread, unit
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train.crops import Crop, drawn_pairs
from forensic_sketch.train.optimiser import mixed_precision


@torch.no_grad()
def vectors(network: MatcherNetwork, crops: Sequence[Crop], mirrored: bool = False) -> np.ndarray:
    """First-stage vectors (n, d). As in a search, a sketch's is the sum of its own and its mirror's."""
    rows = torch.zeros(len(crops), network.project.out_features)
    for is_sketch in (True, False):
        side = [i for i, crop in enumerate(crops) if crop.is_sketch == is_sketch]
        for start in range(0, len(side), 32):
            chunk = side[start : start + 32]
            pixels = np.stack([MATCHER_VIEW.cut(crops[i].grey()) for i in chunk])[:, None]
            images = torch.from_numpy(pixels).to(network.project.weight)
            with mixed_precision(images.device):
                features = network.features(
                    torch.cat([images, images.flip(3)]) if is_sketch else images.flip([3] * mirrored)
                )
            features = features.float()
            if is_sketch:
                both, _ = network.sketch_head(features, torch.ones_like(features[:, :1]))
                rows[chunk] = both.unflatten(0, (2, -1)).sum(0).cpu()
            else:
                rows[chunk] = network.photo_head(features)[0].cpu()
    return unit(rows.numpy())


def pairs(crops: Sequence[Crop]) -> list[tuple[int, int]]:
    """Indices of each sketch with each photo of its person."""
    photos: dict[str, list[int]] = {}
    for i, crop in enumerate(crops):
        if not crop.is_sketch:
            photos.setdefault(crop.person, []).append(i)
    return [(i, j) for i, crop in enumerate(crops) if crop.is_sketch for j in photos.get(crop.person, [])]


def places(scores: np.ndarray, sketches: Sequence[Crop], photos: Sequence[Crop]) -> np.ndarray:
    """Each sketch's rank by person, from its row of scores. Its person must have one of the photos."""
    names = np.array([photo.person for photo in photos])
    rows = zip(sketches, scores, strict=True)
    return np.array([len(set(names[row >= row[names == sketch.person].max()])) for sketch, row in rows])


def ranks(network: MatcherNetwork, crops: Sequence[Crop]) -> np.ndarray:
    """First-stage ranks of the sketches whose person has a photo among the crops."""
    sketches, photos = [sketch for sketch, _ in drawn_pairs(crops)], [crop for crop in crops if not crop.is_sketch]
    return places(vectors(network, sketches) @ vectors(network, photos).T, sketches, photos)


def fit_whitening(sketches: np.ndarray, photos: np.ndarray) -> tuple[Whitening, float]:
    """From the vectors of pairs: the whitening, and the spread of impostors' scores after it."""
    whitening = Whitening.fit(sketches, photos)
    some = slice(None, None, max(1, len(photos) // 1000))
    return whitening, impostor_spread(whitening(sketches[some], True) @ whitening(photos[some], False).T)


def whiten(network: MatcherNetwork, crops: Sequence[Crop]) -> float:
    """Fit the network's whitening to these crops' pairs, and return the spread of impostors' scores."""
    drawn = {crop.person for crop in crops if crop.is_sketch}
    crops = [crop for crop in crops if crop.person in drawn]
    network.whitening.centres.zero_()
    torch.nn.init.eye_(network.whitening.matrix)
    found = vectors(network, crops, mirrored=True)
    whitening, spread = fit_whitening(*found[np.array(pairs(crops)).T])
    network.whitening.load_state_dict({name: torch.from_numpy(array) for name, array in vars(whitening).items()})
    return spread
