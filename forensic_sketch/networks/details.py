"""Local descriptors from a trunk's early stages, which the pyramid's vector would otherwise lose.

A deep vector trained on a few thousand people learns those people and their artists. A descriptor that sees one
patch of a face cannot, so it carries over to other artists. Maps are (n, 32, 14, 6): the face folded down its middle.
"""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from forensic_sketch.networks.layers import Whitening

_VIEWS, _CHANNELS, _ROWS, _COLUMNS = 2, 32, 14, 6
_MAP_OUTPUTS, _SHAPE_INPUTS, _SHAPE_OUTPUTS = 256, 2 * 68, 32
_COHORT, _NEAREST, _PENALTY = 512, 10, 0.5


def _folded(features: torch.Tensor) -> torch.Tensor:
    """Each cell beside its mirror image's. A witness's left and right are unsure."""
    return torch.cat([features[..., :_COLUMNS], features[..., _COLUMNS:].flip(3)], 1)


class Details(nn.Module):
    """Adds `dimensions` numbers to the pyramid's vector. Only `heads` is trained, and the rest is fitted afterwards."""

    mix: torch.Tensor
    share: torch.Tensor
    cohort: torch.Tensor
    usual_likeness: torch.Tensor

    def __init__(self, widths: Sequence[int], pyramid: int, dimensions: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Conv2d(2 * width, _CHANNELS, 1, bias=False), nn.BatchNorm2d(_CHANNELS, affine=False))
            for width in widths
        )
        sizes = [(_CHANNELS * _ROWS * _COLUMNS, _MAP_OUTPUTS)] * _VIEWS * len(widths)
        sizes.append((_SHAPE_INPUTS, _SHAPE_OUTPUTS))
        self.whitenings = nn.ModuleList(Whitening(*size) for size in sizes)
        self.register_buffer("mix", torch.eye(sum(outputs for _, outputs in sizes), dimensions - 1))
        self.register_buffer("share", torch.tensor([0.5]))
        self.register_buffer("cohort", torch.zeros(pyramid + dimensions - 1, _COHORT))
        self.register_buffer("usual_likeness", torch.zeros(1))

    def forward(self, fine: torch.Tensor, coarse: torch.Tensor) -> list[torch.Tensor]:
        """The maps, from the trunk's stages at strides 4 and 8 of 96x112 images."""
        pooled = functional.avg_pool2d(fine, 4, 2, 1)
        return [head(_folded(stage)) for head, stage in zip(self.heads, (pooled, coarse), strict=True)]

    def joined(self, pyramid: torch.Tensor, parts: Sequence[torch.Tensor], is_sketch: bool) -> torch.Tensor:
        """Unit vectors from the pyramid's and from `parts`, which are the maps of both views and then the shapes."""
        fitted = zip(self.whitenings, parts, strict=True)
        mixed = torch.cat([whitening(part.flatten(1).float(), is_sketch) for whitening, part in fitted], 1) @ self.mix
        return torch.cat([pyramid * (1 - self.share).sqrt(), functional.normalize(mixed) * self.share.sqrt()], 1)

    def likeness(self, photos: torch.Tensor) -> torch.Tensor:
        """How near (n, 1) each joined vector lies to the nearest of a fixed set of strangers' sketches."""
        return (photos @ self.cohort).topk(_NEAREST).values.mean(1, keepdim=True)

    def penalised(self, vectors: torch.Tensor, is_sketch: bool) -> torch.Tensor:
        """A last number, which lowers every score of a photo that would otherwise come up for anybody's sketch."""
        last = (
            torch.ones_like(vectors[:, :1]) if is_sketch else _PENALTY * (self.usual_likeness - self.likeness(vectors))
        )
        return torch.cat([vectors, last], 1)
