"""A network that draws a photo as one of the training artists would. It makes training sketches, and never ships."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from forensic_sketch.faces.alignment import View
from forensic_sketch.train.tasks import imagenet_trunk

SIDE = 208
WHOLE = View(SIDE, 0, 0, SIDE, SIDE)
ARTISTS = 4  # FS2K's three, then CUHK's


def manner(artist: int, ink: float) -> np.ndarray:
    """What the network is told: who draws, and how darkly."""
    return np.r_[np.eye(ARTISTS)[artist], ink].astype(np.float32)


class _Upsample(nn.Module):
    def __init__(self, inputs: int, skipped: int, outputs: int) -> None:
        super().__init__()
        self.coarse, self.skip, self.noise = (nn.Conv2d(width, outputs, 1) for width in (inputs, skipped, 2))
        self.first, self.norm = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.manner, self.second = nn.Linear(ARTISTS + 1, 2 * outputs), nn.Conv2d(outputs, outputs, 3, 1, 1)

    def forward(self, coarse: torch.Tensor, skip: torch.Tensor, manners: torch.Tensor) -> torch.Tensor:
        features = functional.interpolate(self.coarse(coarse), scale_factor=2) + self.skip(skip)
        features = features + 0.2 * self.noise(torch.randn_like(skip[:, :2]))
        scale, shift = self.manner(manners)[..., None, None].chunk(2, 1)
        return features + self.second((self.norm(self.first(features.relu())) * (1 + scale) + shift).relu())


class Artist(nn.Module):
    """A U-Net on ImageNet's ResNet-18, from photos (n, 3, h, w) to sketches (n, 1, h, w), both from 0 to 1."""

    def __init__(self) -> None:
        super().__init__()
        parts = dict(imagenet_trunk("resnet18").named_children())
        self.encoder = nn.ModuleList(
            [
                nn.Sequential(parts["conv1"], parts["bn1"], nn.ReLU()),
                nn.Sequential(parts["maxpool"], parts["layer1"]),
                parts["layer2"],
                parts["layer3"].get_submodule("0"),
            ]
        )
        self.decoder = nn.ModuleList([_Upsample(256, 128, 96), _Upsample(96, 64, 64), _Upsample(64, 64, 32)])
        self.to_ink = nn.Conv2d(32, 4, 3, 1, 1)

    def forward(self, photos: torch.Tensor, manners: torch.Tensor) -> torch.Tensor:
        centred = photos - photos.mean((1, 2, 3), keepdim=True)
        maps = [centred / (centred.std((1, 2, 3), keepdim=True) + 0.03)]
        for stage in self.encoder:
            maps.append(stage(maps[-1]))
        features = maps.pop()
        for layer in self.decoder:
            features = layer(features, maps.pop(), manners)
        return (functional.pixel_shuffle(self.to_ink(functional.leaky_relu(features, 0.2)), 2).float() + 1.5).sigmoid()


class Critic(nn.Module):
    """Judges patches of the pixels and of a frozen trunk's first two stages, which learns faster than pixels alone."""

    def __init__(self) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(width, 64, kernel, stride)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(64, 64, 3, 2)),
                nn.LeakyReLU(0.2),
                nn.Conv2d(64, ARTISTS, 1),
            )
            for width, kernel, stride in ((1, 8, 4), (64, 2, 2), (128, 1, 1))
        )

    def forward(self, maps: list[torch.Tensor], manners: torch.Tensor) -> list[torch.Tensor]:
        artists = manners[:, :ARTISTS, None, None]
        return [(head(each).float() * artists).sum(1) for head, each in zip(self.heads, maps, strict=True)]
