"""The generator of Ren, Yang and Wei (2022), figures 2 to 5, with a tone input.

Grey sketches (n, 1, h, w) from 0 to 255, with sides that are multiples of 4, and skin tones (n, 3) in RGB from
0 to 1 become photos (n, 3, h, w) from 0 to 1. The nine blocks' CBAM maps are returned with them: spatial
(n, 9, h/4, w/4) and channel (n, 9, c).
"""

import torch
from torch import nn
from torch.nn import functional

from forensic_sketch.networks.layers import standardised

BLOCKS = 9


def _instance_norm(channels: int) -> nn.GroupNorm:
    # A group a channel is instance normalisation, and has the faster kernel.
    return nn.GroupNorm(channels, channels)


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), _instance_norm(outputs))


class MultiScaleFeatures(nn.Module):
    """MFEM, figure 3: receptive fields of 1, 3, 5, 7 and 9, and two poolings, fused and added to the input."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        width = outputs // 4
        self.branches = nn.ModuleList(
            nn.Conv2d(1, width, kernel, padding=dilation * (kernel // 2), dilation=dilation, bias=False)
            for kernel, dilation in ((1, 1), (3, 1), (5, 1), (3, 3), (3, 4))
        )
        self.norm = _instance_norm(5 * width)
        self.fuse = _conv(5 * width + 2, outputs, 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        convolved = self.norm(torch.cat([branch(images) for branch in self.branches], 1)).relu()
        pooled = [pool(images, 3, 1, 1).to(convolved) for pool in (functional.avg_pool2d, functional.max_pool2d)]
        fused = self.fuse(torch.cat([convolved, *pooled], 1)).relu()
        return fused + images.to(fused)


class Cbam(nn.Module):
    """Equations 3 to 6. Returns the attended features, the spatial map and the channel map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.perceptron = nn.Sequential(nn.Linear(channels, channels // 8), nn.ReLU(), nn.Linear(channels // 8, channels))
        self.conv = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        peaks = functional.max_pool2d(features, features.shape[2:]).flatten(1)
        channel = (self.perceptron(features.mean((2, 3))) + self.perceptron(peaks)).sigmoid()
        features = features * channel[:, :, None, None]
        spatial = self.conv(torch.cat([features.mean(1, keepdim=True), features.max(1, keepdim=True)[0]], 1)).sigmoid()
        return features * spatial, spatial, channel


class AttentionBlock(nn.Module):
    """Figure 5: two convolutions and CBAM, added to the input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convs = nn.Sequential(_conv(channels, channels), nn.ReLU(), _conv(channels, channels))
        self.cbam = Cbam(channels)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        change, spatial, channel = self.cbam(self.convs(features))
        return features + change, spatial, channel


class TonedUpsample(nn.Module):
    """Upsample, then convolve. The tone scales and shifts after the normalisation, which would erase it."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = _conv(inputs, outputs)
        self.tone = nn.Sequential(nn.Linear(3, 32), nn.SiLU(), nn.Linear(32, 2 * outputs))

    def forward(self, features: torch.Tensor, tones: torch.Tensor) -> torch.Tensor:
        scale, shift = self.tone(4 * tones - 2)[:, :, None, None].chunk(2, 1)
        return (self.conv(functional.interpolate(features, scale_factor=2)) * (1 + scale) + shift).relu()


class GeneratorNetwork(nn.Module):
    def __init__(self, widths: tuple[int, int, int] = (16, 32, 80)) -> None:
        super().__init__()
        full, half, quarter = widths
        self.mfem = MultiScaleFeatures(full // 2)
        self.encoder = nn.ModuleList([_conv(full // 2, full, 7), _conv(full, half, 3, 2), _conv(half, quarter, 3, 2)])
        self.blocks = nn.ModuleList(AttentionBlock(quarter) for _ in range(BLOCKS))
        self.decoder = nn.ModuleList([TonedUpsample(quarter, half), TonedUpsample(half, full)])
        # Each skip starts faint: at full strength it copies pencil strokes into the photo.
        self.skip_gains = nn.ParameterList(torch.full((width, 1, 1), 0.1) for width in (half, full))
        self.to_colour = nn.Conv2d(full, 3, 3, padding=1, padding_mode="replicate")

    def forward(self, sketches: torch.Tensor, tones: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        features, skips = self.mfem(standardised(sketches)), []
        for layer in self.encoder:
            features = layer(features).relu()
            skips.append(features)
        spatial_maps, channel_maps = [], []
        for block in self.blocks:
            features, spatial, channel = block(features)
            spatial_maps.append(spatial)
            channel_maps.append(channel)
        for layer, gain, skip in zip(self.decoder, self.skip_gains, skips[1::-1], strict=True):
            features = layer(features, tones) + skip * gain.to(skip)
        return self.to_colour(features).float().sigmoid(), torch.cat(spatial_maps, 1), torch.stack(channel_maps, 1)
