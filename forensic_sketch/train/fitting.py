"""What a matcher fixes after training, in closed form: whitenings, shares of the score, and the cohort."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
import torch

from forensic_sketch.matching.vectors import Whitening, impostor_spread, unit
from forensic_sketch.networks.details import Details
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train import validation
from forensic_sketch.train.crops import Crop, drawn_pairs

# Of the four maps of details, and of the landmarks, which artists place least surely.
_WEIGHTS = (1.0, 1.0, 1.0, 1.0, 0.7)
_DETAILS_WEIGHT = 3.5  # of all those together, against the pyramid's 1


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


def spread(vectors: np.ndarray, crops: Sequence[Crop]) -> float:
    """Of impostors' scores, from the crops' finished vectors."""
    sides = np.array(validation.pairs(crops))
    sketches, photos = sides[:: max(1, len(sides) // 1000)].T
    people = np.array([crops[photo].person for photo in photos])
    return impostor_spread(vectors[sketches] @ vectors[photos].T, people[:, None] == people)


def whitened(whitening: Whitening, vectors: np.ndarray, crops: Sequence[Crop]) -> np.ndarray:
    is_sketch = np.array([[crop.is_sketch] for crop in crops])
    return np.where(is_sketch, whitening(vectors, True), whitening(vectors, False))


@torch.no_grad()
def fit(network: MatcherNetwork, crops: Sequence[Crop]) -> float:
    """Fit the network to these crops, and return the spread of impostors' scores."""
    network.whitening.centres.zero_()
    torch.nn.init.eye_(network.whitening.matrix)
    pyramid, *parts = validation.unfitted(network, crops)
    vectors = _fit_layer(network.whitening, pyramid, crops, shrinkage=0.25)
    if network.details:
        vectors = _fit_details(network.details, vectors, parts, crops)
    return spread(vectors, crops)


def _fit_layer(layer: torch.nn.Module, vectors: np.ndarray, crops: Sequence[Crop], shrinkage: float) -> np.ndarray:
    fitted = discriminant(vectors, crops, layer.state_dict()["matrix"].shape[1], shrinkage)
    layer.load_state_dict({name: torch.from_numpy(array.copy()) for name, array in vars(fitted).items()})
    return whitened(fitted, vectors, crops)


def _fit_details(details: Details, pyramid: np.ndarray, parts: list[np.ndarray], crops: Sequence[Crop]) -> np.ndarray:
    """Parts count by their weight over their spread, as if z-normalised scores were added."""
    parts = [_fit_layer(layer, part, crops, 0) for layer, part in zip(details.whitenings, parts, strict=True)]
    gains = np.concatenate(
        [
            np.full(part.shape[1], weight / spread(part, crops)) ** 0.5
            for weight, part in zip(_WEIGHTS, parts, strict=True)
        ]
    )
    # The views and stages repeat each other, so their principal components hold as much in half the numbers.
    every = np.hstack(parts) * gains
    mix = gains[:, None] * np.linalg.eigh(every.T @ every)[1][:, -details.mix.shape[1] :]
    mixed = unit(np.hstack(parts) @ mix)
    share = 1 / (1 + spread(mixed, crops) / (_DETAILS_WEIGHT * spread(pyramid, crops)))
    vectors = np.hstack([pyramid * np.sqrt(1 - share), mixed * np.sqrt(share)])
    joined = details.cohort.new_tensor(vectors)
    sketches = list({crop: n for n, crop in enumerate(crops) if crop.is_sketch}.values())
    details.mix.copy_(torch.from_numpy(mix))
    details.share.fill_(share)
    details.cohort.copy_(joined[np.resize(np.random.default_rng(0).permuted(sketches), details.cohort.shape[1])].T)
    details.usual_likeness.copy_(details.likeness(joined[[not crop.is_sketch for crop in crops]]).median())
    return vectors
