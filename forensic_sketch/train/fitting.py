"""What a matcher fixes after training, in closed form: each part's whitening, and its share of the score."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
import torch

from forensic_sketch.matching.vectors import Whitening, impostor_spread
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train import validation
from forensic_sketch.train.crops import Crop, drawn_pairs

# For the pyramid's vector, the four maps of details, and the landmarks, which artists place least surely.
_WEIGHTS = (1.0, 1.0, 1.0, 1.0, 1.0, 0.7)
_SHRINKAGES = (0.25, 0.0, 0.0, 0.0, 0.0, 0.0)


def discriminant(vectors: np.ndarray, crops: Sequence[Crop], outputs: int, shrinkage: float) -> Whitening:
    """Linear discriminant analysis, where a sketch of a person differs as their photos do, and as artists err.

    The fewer the faces, the nearer the result stays to doing nothing.
    """
    is_sketch, place = np.array([crop.is_sketch for crop in crops]), {crop: n for n, crop in enumerate(crops)}
    centres = np.stack([vectors[is_sketch == side].mean(0) for side in (False, True)])
    centred = vectors - centres[is_sketch.astype(int)]
    photos = centred[~is_sketch]
    _, people, counts = np.unique(np.array([c.person for c in crops])[~is_sketch], False, True, True)
    means = np.zeros((len(counts), vectors.shape[1]), vectors.dtype)
    np.add.at(means, people, photos / counts[people, None].astype(vectors.dtype))
    changes = (photos - means[people])[counts[people] > 1]
    errors = np.stack([centred[place[sketch]] - centred[place[photo]] for sketch, photo in drawn_pairs(crops)])
    within = changes.T @ changes / max(1, len(photos) - len(counts)) + errors.T @ errors / (3 * len(errors))
    shrinkage += 2 * len(within) / (len(errors) + len(photos) - len(counts))
    within[np.diag_indices_from(within)] += shrinkage * within.diagonal().mean() + 1e-9
    chosen = (len(within) - outputs, len(within) - 1)
    axes = scipy.linalg.eigh(means.T @ means, within, subset_by_index=chosen)[1]
    return Whitening(centres * len(errors) / (len(errors) + 20), axes / abs(axes).max())


def spread(sketches: np.ndarray, photos: np.ndarray) -> float:
    """Of impostors' scores, from the vectors of pairs."""
    some = slice(None, None, max(1, len(photos) // 1000))
    return impostor_spread(sketches[some] @ photos[some].T)


def fit(network: MatcherNetwork, crops: Sequence[Crop]) -> float:
    """Fit the network to these crops, and return the spread of impostors' scores."""
    network.whitening.centres.zero_()
    torch.nn.init.eye_(network.whitening.matrix)
    layers = [network.whitening, *(network.details.whitenings if network.details else [])]
    sides, parts = np.array(validation.pairs(crops)).T, []
    for layer, vectors, shrinkage in zip(layers, validation.unfitted(network, crops), _SHRINKAGES, strict=False):
        fitted = discriminant(vectors, crops, layer.state_dict()["matrix"].shape[1], shrinkage)
        layer.load_state_dict({name: torch.from_numpy(array.copy()) for name, array in vars(fitted).items()})
        parts.append((fitted(vectors[sides[0]], True), fitted(vectors[sides[1]], False)))
    shares = np.array([weight / spread(*part) for weight, part in zip(_WEIGHTS, parts, strict=False)])
    shares /= shares.sum()
    if network.details:
        network.shares.copy_(torch.from_numpy(shares))
    return spread(*np.concatenate([np.sqrt(share) * np.stack(p) for share, p in zip(shares, parts, strict=True)], 2))
