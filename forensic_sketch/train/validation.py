"""A matcher network's vectors of aligned crops, for validating it and for fitting what is fixed after training."""

from collections.abc import Sequence

import numpy as np
import torch

from forensic_sketch.matching.inputs import batched, matcher_inputs, with_mirrors
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train.crops import Crop, drawn_pairs
from forensic_sketch.train.optimiser import mixed_precision


def inputs(network: MatcherNetwork, crops: Sequence[Crop], mirrors: bool = False) -> list[torch.Tensor]:
    """One batch for the network. With `mirrors`, its second half is the mirror image of its first."""
    each = [matcher_inputs(crop.grey(), crop.points, bool(network.details)) for crop in crops]
    batch = with_mirrors(each) if mirrors else batched(each)
    return [torch.from_numpy(array).to(network.project.weight) for array in batch]


def some_photos(network: MatcherNetwork, crops: Sequence[Crop]) -> list[torch.Tensor]:
    photos = [crop for crop in crops if not crop.is_sketch]
    return inputs(network, photos[:: -(-len(photos) // 64)])


def _in_batches(crops: Sequence[Crop]) -> list[Sequence[Crop]]:
    return [crops[start : start + 32] for start in range(0, len(crops), 32)]


@torch.no_grad()
def vectors(network: MatcherNetwork, crops: Sequence[Crop]) -> np.ndarray:
    """First-stage vectors (n, d) as a search makes them, of crops that are all sketches or all photos."""
    with mixed_precision(network.project.weight.device):
        if crops[0].is_sketch:
            rows = [network.query(*inputs(network, [crop], mirrors=True))[1][None] for crop in crops]
        else:
            rows = [network(*inputs(network, batch))[0] for batch in _in_batches(crops)]
    return torch.cat(rows).float().cpu().numpy()


@torch.no_grad()
def unfitted(network: MatcherNetwork, crops: Sequence[Crop]) -> list[np.ndarray]:
    """For each part of a vector, what goes into its whitening (n, d)."""
    rows = []
    for batch in _in_batches(crops):
        pixels, *shapes = inputs(network, batch)
        with mixed_precision(pixels.device):
            features, maps = network.stages(pixels)
        features, is_sketch = features.float(), pixels.new_tensor([[crop.is_sketch] for crop in batch]).bool()
        sides = network.sketch_head(features, torch.ones_like(features[:, :1]))[0], network.photo_head(features)[0]
        rows.append([part.flatten(1).float().cpu() for part in (torch.where(is_sketch, *sides), *maps, *shapes)])
    return [torch.cat(part).numpy() for part in zip(*rows, strict=True)]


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
