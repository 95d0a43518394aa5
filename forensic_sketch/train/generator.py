"""A training step of the generator on pairs: pixel and perceptual losses, then an adversarial finish."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from forensic_sketch.faces.alignment import View
from forensic_sketch.networks.discriminator import PatchDiscriminator
from forensic_sketch.networks.generator import GeneratorNetwork
from forensic_sketch.train.crops import Crop
from forensic_sketch.train.generator_data import GeneratorData
from forensic_sketch.train.optimiser import Optimiser, follow, mixed_precision, prepared

VIEW = View(side=192, left=16, top=0, width=160, height=192)


@dataclass(frozen=True)
class GeneratorSettings:
    rate: float = 1.5e-3
    batch: int = 4
    made_share: float = 0.25
    pixel_weight: float = 6.0
    perceptual_weight: float = 3.0
    adversarial_weight: float = 0.3
    adversarial_from: int = 4000


class Perceptual(nn.Module):
    """The distance between a ResNet's early features of two batches of photos, each channel in its own spread."""

    def __init__(self, resnet: nn.Module) -> None:
        super().__init__()
        parts = dict(resnet.eval().requires_grad_(False).named_children())
        stem = nn.Sequential(parts["conv1"], parts["bn1"], nn.ReLU())
        # Average pooling, where the trunk has max pooling, keeps a grid pattern out of the gradient.
        self.stages = nn.ModuleList([stem, nn.Sequential(nn.AvgPool2d(3, 2, 1), parts["layer1"]), parts["layer2"]])

    def forward(self, fake: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        fake, real, distances = (fake - 0.45) / 0.225, (real - 0.45) / 0.225, []
        for stage in self.stages:
            fake, real = stage(fake), stage(real)
            distances.append(functional.l1_loss(fake, real) / real.mean())
        return torch.stack(distances).mean()


class GeneratorTask:
    def __init__(
        self,
        network: GeneratorNetwork,
        resnet: nn.Module,
        crops: Sequence[Crop],
        settings: GeneratorSettings,
        device: torch.device,
    ) -> None:
        self.network, self.result = network.train(), deepcopy(network).eval()
        self._settings, self._device = settings, device
        self._data = GeneratorData(crops, VIEW, settings.made_share)
        self._critic, self._perceptual = PatchDiscriminator(), Perceptual(resnet)
        self.state = nn.ModuleDict({"network": network, "average": self.result, "critic": self._critic})
        prepared(self.state, device)
        prepared(self._perceptual, device)
        self.optimisers = [
            Optimiser(network, settings.rate, muon=True, decay=0.03),
            Optimiser(self._critic, 4e-4, muon=False, beta=0.5),
        ]

    def step(self, number: int, random: np.random.Generator) -> dict[str, float]:
        settings = self._settings
        sketches, real, tones = (torch.from_numpy(a).to(self._device) for a in self._data.batch(settings.batch, random))
        # The face counts twice: the whole picture, then a window on it that shifts against the ResNet's strides.
        top, left = random.integers((52, 20), (61, 29))
        face = (..., slice(top, top + 112), slice(left, left + 112))
        with mixed_precision(self._device):
            fake = self.network(sketches, tones)[0]
            losses = {
                "pixel": (functional.l1_loss(fake, real) + functional.l1_loss(fake[face], real[face])) / 2,
                "perceptual": self._perceptual(fake[face], real[face]),
            }
        total = settings.pixel_weight * losses["pixel"] + settings.perceptual_weight * losses["perceptual"]
        if number > settings.adversarial_from:
            losses |= self._contest(fake, real)
            ramp = min(1, (number - settings.adversarial_from) / 300)
            total = total + ramp * settings.adversarial_weight * (losses["adversarial"] + 5 * losses["features"])
        self.optimisers[0].descend(total)
        follow(self.result, self.network, min(0.997, number / (number + 9)))
        return {name: loss.item() for name, loss in losses.items()}

    def _contest(self, fake: torch.Tensor, real: torch.Tensor) -> dict[str, torch.Tensor]:
        """Update the discriminator by LSGAN, and return its loss and what it holds against the generator."""
        with mixed_precision(self._device):
            *of_real, real_verdict = self._critic.requires_grad_(True)(real)
            critic = ((real_verdict - 1) ** 2).mean() + (self._critic(fake.detach())[-1] ** 2).mean()
        self.optimisers[1].descend(critic)
        with mixed_precision(self._device):
            *of_fake, verdict = self._critic.requires_grad_(False)(fake)
            matched = [functional.l1_loss(f, r.detach()) for f, r in zip(of_fake, of_real, strict=True)]
        return {"critic": critic, "adversarial": ((verdict - 1) ** 2).mean(), "features": torch.stack(matched).mean()}
