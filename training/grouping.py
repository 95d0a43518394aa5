"""Group FS2K's pairs by person with our own matcher. The groups are model-labelled, and have errors."""

from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from forensic_sketch.matching.vectors import unit
from forensic_sketch.networks.matcher import MatcherNetwork
from forensic_sketch.train import validation
from forensic_sketch.train.crops import Crop

# Of the pairs of held-out LFW photos that the chosen threshold joins, this share is of one person.
PRECISION = 0.85


def _tree(network: MatcherNetwork, photos: list[Crop]) -> np.ndarray:
    vectors = validation.vectors(network, photos)
    return linkage(unit(vectors - vectors.mean(0)), "average", "cosine")


def _threshold(network: MatcherNetwork, named: list[Crop]) -> float:
    tree, people = _tree(network, named), np.array([crop.person for crop in named])
    for threshold in np.arange(0.7, 0.1, -0.01):
        groups = fcluster(tree, threshold, "distance")
        if (people[:, None] == people)[np.triu(groups[:, None] == groups, 1)].mean() >= PRECISION:
            break
    return float(threshold)


def grouped(network: MatcherNetwork, crops: list[Crop], named: list[Crop]) -> list[Crop]:
    """`named` are photos of known people that the network has not seen. Only FS2K's first source repeats people."""
    photos = [crop for crop in crops if crop.name.startswith("fs2k/1-") and not crop.is_sketch]
    threshold = _threshold(network, named)
    groups = fcluster(_tree(network, photos), threshold, "distance")
    print(f"{len(photos)} photos make {groups.max()} people at a cosine distance of {threshold:.2f}", flush=True)
    people = {photo.name: f"fs2k/person-{group}" for photo, group in zip(photos, groups, strict=True)}
    return [replace(crop, person=people.get(crop.name, crop.person)) for crop in crops]
