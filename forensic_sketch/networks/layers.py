"""Pieces that several networks share."""

import torch
from torch import nn


def standardised(images: torch.Tensor) -> torch.Tensor:
    """Take each image's own brightness and contrast out of (n, 1, h, w) pixels from 0 to 255."""
    centred = images - images.mean((2, 3), keepdim=True)
    return centred / ((centred * centred).mean((2, 3), keepdim=True) + 16).sqrt()


def conv_block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        self.block = conv_block(channels, channels, dilation=dilation)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.block(features)
