"""A training step of the artist, on real pairs."""

from collections.abc import Mapping, Sequence
from copy import deepcopy

import numpy as np
import torch
from artist import ARTISTS, SIDE, WHOLE, Artist, Critic, manner
from torch import nn
from torch.nn import functional

from forensic_sketch.faces.alignment import View
from forensic_sketch.faces.warping import between, warped
from forensic_sketch.train import distortion, drawing
from forensic_sketch.train.crops import Crop, drawn_pairs
from forensic_sketch.train.losses import l1
from forensic_sketch.train.optimiser import Optimiser, follow, mixed_precision, prepared
from forensic_sketch.train.tasks import imagenet_trunk

CPU = torch.device("cpu")
_BATCH, _WINDOW = 6, 128
_WEIGHTS = {"pixel": 4.0, "perceptual": 4.0, "adversarial": 0.3}


def _on_white(sketch: Crop) -> np.ndarray:
    grey = WHOLE.resized(sketch.grey()).astype(np.float32)
    return (grey / np.quantile(grey, 0.8)).clip(0, 1)


def _ink(sketch: np.ndarray) -> float:
    return 2 * np.log(1.01 - sketch[85:165, 70:138].mean()) + 4


class ArtistTask:
    def __init__(self, crops: Sequence[Crop], artists: Mapping[str, int]) -> None:
        """`artists` is by a pair's name."""
        self.network, self._critic = Artist(), Critic()
        self.result = deepcopy(self.network).eval()
        self.state = nn.ModuleDict({"network": self.network, "average": self.result, "critic": self._critic})
        self._judge = dict(imagenet_trunk("resnet18").eval().requires_grad_(False).named_children())
        for module in (self.state, *self._judge.values()):
            prepared(module, CPU)
        self.optimisers = [
            Optimiser(self.network, 1e-3, muon=True, decay=0.05, beta=0.8),
            Optimiser(self._critic, 1e-3, muon=False, beta=0.5),
        ]
        pairs = drawn_pairs(crops)
        self._sketches = [_on_white(sketch) for sketch, _ in pairs]
        self._photos = [(WHOLE.resized(p.colour()), between(p.points, s.points, reach=13)) for s, p in pairs]
        self._artists = np.array([artists[sketch.name] for sketch, _ in pairs])
        self._inks = np.array(list(map(_ink, self._sketches)))
        self.usual_inks = [self._inks[self._artists == artist].mean() for artist in range(ARTISTS)]
        weights = np.bincount(self._artists)[self._artists] ** -0.5
        self._chances = weights / weights.sum()

    def batch(self, random: np.random.Generator) -> list[np.ndarray]:
        chosen = random.choice(len(self._chances), _BATCH, p=self._chances)
        return list(map(np.stack, zip(*(self._example(number, random) for number in chosen), strict=True)))

    def step(self, number: int, batch: list[np.ndarray]) -> dict[str, float]:
        real, photos, manners = map(torch.from_numpy, batch)
        with mixed_precision(CPU):
            fake = self.network(photos, manners)
            of_real, of_fake = self._seen(real), self._seen(fake)
            both = [torch.cat([r, f.detach()]) for r, f in zip(of_real, of_fake, strict=True)]
            verdicts = self._critic.requires_grad_(True)(both, manners.repeat(2, 1))
        critic = torch.stack([(1 - v[:_BATCH]).relu().mean() + (1 + v[_BATCH:]).relu().mean() for v in verdicts]).mean()
        self.optimisers[1].descend(critic)
        with mixed_precision(CPU):
            verdicts = self._critic.requires_grad_(False)(of_fake, manners)
        # Pooled first, because a stroke need not lie exactly where the artist put it.
        perceptual = [
            l1(*(functional.avg_pool2d(side, 3, 1).float() for side in (f, r))) / r.float().mean()
            for f, r in zip(of_fake[1:], of_real[1:], strict=True)
        ]
        losses = {
            "pixel": l1(functional.avg_pool2d(fake, 4), functional.avg_pool2d(real, 4)),
            "perceptual": torch.stack(perceptual).mean(),
            "adversarial": -torch.stack([each.mean() for each in verdicts]).mean() * min(1, number / 600),
        }
        self.optimisers[0].descend(torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum())
        follow(self.result, self.network, number, 0.99)
        return {name: loss.item() for name, loss in (losses | {"critic": critic}).items()}

    def _seen(self, sketches: torch.Tensor) -> list[torch.Tensor]:
        pixels, judge = (sketches - 0.7) * 4, self._judge
        first = judge["layer1"](judge["maxpool"](judge["bn1"](judge["conv1"](pixels.expand(-1, 3, -1, -1))).relu()))
        return [pixels, first, judge["layer2"](first)]

    def _example(self, number: int, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        (photo, onto_sketch), field, side = self._photos[number], distortion.jitter(random), random.choice([-1, 1])
        view = View(SIDE, int(random.integers(24, 57)), int(random.integers(16, 73)), _WINDOW, _WINDOW)
        # Blurred and tinted, since the photos to be drawn are worse than these.
        photo = drawing.blur(warped(photo, onto_sketch + field, view) / np.float32(255), random.uniform(0.1, 1.2))
        photo = (photo ** np.exp(random.normal(0, 0.2)) * random.uniform(0.9, 1.1, 3)).astype(np.float32)
        sketch = warped(self._sketches[number], field, view)[None, :, ::side]
        return sketch, photo[:, ::side].transpose(2, 0, 1), manner(self._artists[number], self._inks[number])
