"""PatchGAN: images (n, 3, h, w) from 0 to 1 become each layer's features, the last a verdict a patch."""

import torch
from torch import nn
from torch.nn import functional


class PatchDiscriminator(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        shapes = ((3, width, 2), (width, 2 * width, 2), (2 * width, 4 * width, 2), (4 * width, 4 * width, 1))
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, outputs, 4, stride, 1), nn.GroupNorm(8, outputs) if inputs > 3 else nn.Identity())
            for inputs, outputs, stride in shapes
        )
        self.verdict = nn.Conv2d(4 * width, 1, 4, padding=1)

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        features = [4 * images - 2]
        for layer in self.layers:
            features.append(functional.leaky_relu(layer(features[-1]), 0.2))
        return [*features[1:], self.verdict(features[-1]).float()]
