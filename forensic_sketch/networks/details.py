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
_SHAPE_INPUTS, _SHAPE_OUTPUTS = 2 * 68, 32


def _folded(features: torch.Tensor) -> torch.Tensor:
    """Each cell beside its mirror image's. A witness's left and right are unsure."""
    return torch.cat([features[..., :_COLUMNS], features[..., _COLUMNS:].flip(3)], 1)


class Details(nn.Module):
    """Takes the stages at strides 4 and 8 of 96x112 images. Two views' maps and a shape make `dimensions` numbers."""

    def __init__(self, widths: Sequence[int], dimensions: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Conv2d(2 * width, _CHANNELS, 1, bias=False), nn.BatchNorm2d(_CHANNELS, affine=False))
            for width in widths
        )
        maps = _VIEWS * len(widths)
        each = (_CHANNELS * _ROWS * _COLUMNS, (dimensions - _SHAPE_OUTPUTS) // maps)
        sizes = [*[each] * maps, (_SHAPE_INPUTS, _SHAPE_OUTPUTS)]
        self.whitenings = nn.ModuleList(Whitening(*size) for size in sizes)

    def forward(self, fine: torch.Tensor, coarse: torch.Tensor) -> list[torch.Tensor]:
        pooled = functional.avg_pool2d(fine, 4, 2, 1)
        return [head(_folded(stage)) for head, stage in zip(self.heads, (pooled, coarse), strict=True)]
