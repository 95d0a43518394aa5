"""Which network each kind of model is, and which calls of it are exported."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.models.torch_models import Export, load_weights, save_model
from forensic_sketch.networks.finder import FinderNetwork
from forensic_sketch.networks.generator import GeneratorNetwork
from forensic_sketch.networks.landmarks import LandmarkNetwork
from forensic_sketch.networks.matcher import MatcherNetwork

NETWORKS: dict[str, type[nn.Module]] = {
    "finder": FinderNetwork,
    "landmarks": LandmarkNetwork,
    "matcher": MatcherNetwork,
    "generator": GeneratorNetwork,
}


def kind_of(network: nn.Module) -> str:
    return next(kind for kind, network_type in NETWORKS.items() if isinstance(network, network_type))


def load(model: ModelFolder) -> Any:
    network = NETWORKS[model.kind](**model.record.get("architecture", {}))
    load_weights(network, model)
    return network


def save(path: Path, network: nn.Module, size: tuple[int, int], record: dict[str, Any]) -> ModelFolder:
    """Write a new model folder for inputs of this (height, width)."""
    kind = kind_of(network)
    images, forward = torch.zeros(2, 1, *size), type(network).forward
    if isinstance(network, MatcherNetwork):
        features = torch.zeros(2, network.channels, size[0] // 16, size[1] // 16)
        shortlist = (torch.zeros(3, 1, *features.shape[2:]), torch.zeros(3, network.project.out_features))
        graphs = {
            "photo": Export(forward, (images,)),
            "query": Export(MatcherNetwork.query, (images,)),
            "rerank": Export(MatcherNetwork.rerank, (features, *shortlist)),
        }
    else:
        inputs: tuple[torch.Tensor, ...] = (images,)
        if isinstance(network, GeneratorNetwork):
            inputs = (images.repeat(1, 3 if network.colour_input else 1, 1, 1), torch.zeros(2, 3))
        graphs = {kind: Export(forward, inputs, any_size=kind == "finder")}
    save_model(path, kind, network, graphs, record)
    return ModelFolder(path)


def on_device(model: ModelFolder, device: str) -> Callable[..., list[np.ndarray]]:
    """The model's forward pass through torch, called as its graph is."""
    network = load(model).to(device)

    @torch.inference_mode()
    def call(*inputs: np.ndarray) -> list[np.ndarray]:
        outputs = network(*(torch.tensor(array, dtype=torch.float32, device=device) for array in inputs))
        return [output.cpu().numpy() for output in outputs]

    return call
