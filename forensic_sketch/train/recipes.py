"""Recipes: small TOML files that say what to train, from what, and how. Reading one does not load torch."""

import tomllib
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from forensic_sketch.errors import SketchError
from forensic_sketch.folders import RESOURCES
from forensic_sketch.models import library, packs

T = TypeVar("T")
DEFAULT = "fine-tune"


@dataclass(frozen=True)
class MatcherSettings:
    """`batch` is in people. `real_share` of them have real sketches, and the rest are drawn by filters.

    Where a person has several photos, `own_photo_share` of their sketches are paired with the one drawn from.
    `swap_share` of the people get a band of someone else's face. `band_weight` is for matching on one band alone.
    `tight_share` of the pictures are cropped to the face, and `one_bit_share` of the sketches are faxed.
    `patch_weight` is for matching each patch of the details' maps alone.
    """

    rate: float = 1e-3
    decay: float = 0.1
    muon: bool = True
    batch: int = 64
    real_share: float = 0.35
    lookalike_share: float = 0.4
    own_photo_share: float = 0.15
    swap_share: float = 0.0
    tight_share: float = 0.0
    one_bit_share: float = 0.0
    distort: bool = True
    freeze_statistics: bool = False
    triplet_margin: float = 0.1
    triplet_weight: float = 2.0
    contrastive_weight: float = 1.0
    band_weight: float = 0.0
    patch_weight: float = 0.0


@dataclass(frozen=True)
class PairedSettings:
    """`perceptual` is a ResNet pack, or 'matcher' for the shipped matcher's trunk."""

    rate: float = 1.5e-3
    muon: bool = True
    batch: int = 4
    made_share: float = 0.25
    correct_photos: bool = True
    perceptual: str = "matcher"
    pixel_weight: float = 6.0
    colour_weight: float = 0.0
    ssim_weight: float = 0.0
    perceptual_weight: float = 3.0
    identity_weight: float = 0.0
    adversarial_weight: float = 0.3
    finish_from: int = 0


@dataclass(frozen=True)
class CycleSettings:
    """Ren's equation 14. A weight of 0 switches its term off. `perceptual` is 'vgg19' or a ResNet pack."""

    rate: float = 2e-4
    batch: int = 1
    perceptual: str = "vgg19"
    parts: str = "resnet50"
    pixel_weight: float = 10.0
    perceptual_weight: float = 10.0
    parts_weight: float = 0.1
    identity_weight: float = 5.0


_METHODS: dict[str, tuple[str, type]] = {
    "triplet": ("matcher", MatcherSettings),
    "paired": ("generator", PairedSettings),
    "cycle": ("generator", CycleSettings),
}


@dataclass(frozen=True)
class Recipe:
    """`start` is 'current' for the model in use, 'random', or the pack with the matcher's ImageNet trunk.

    The length is `steps`, or else `epochs` over the sketches. The rate falls to zero over its last `cooling`
    share. The saved weights lie `blend` of the way from the starting ones to the trained ones.
    """

    title: str
    about: str
    method: str
    start: str
    steps: int = 0
    epochs: int = 0
    cooling: float = 0.0
    blend: float = 1.0
    architecture: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return _METHODS[self.method][0]

    @property
    def typed_settings(self) -> Any:
        return _typed(_METHODS[self.method][1], self.settings)

    @property
    def missing_packs(self) -> list[str]:
        settings = vars(self.typed_settings)
        named = [self.start, *(settings[loss] for loss in ("perceptual", "parts") if settings.get(f"{loss}_weight"))]
        return [name for name in dict.fromkeys(named) if name in packs.PACKS and not library.is_installed(name)]

    def check_packs(self) -> None:
        if missing := self.missing_packs:
            raise SketchError(f"The recipe '{self.title}' needs these packs installed first: {', '.join(missing)}.")

    def adjusted(self, **settings: float | None) -> "Recipe":
        """With those of these settings that are given."""
        return replace(self, settings=self.settings | {name: value for name, value in settings.items() if value})

    def length(self, sketches: int) -> int:
        return self.steps or max(1, self.epochs * sketches // int(self.typed_settings.batch))


def shipped(kind: str) -> dict[str, Recipe]:
    names = sorted(path.stem.removeprefix(f"{kind}-") for path in (RESOURCES / "recipes").glob(f"{kind}-*.toml"))
    return {name: load(kind, name) for name in names}


def load(kind: str, name: str | Path) -> Recipe:
    """A shipped recipe by name, or a TOML file."""
    path = Path(name) if str(name).endswith(".toml") else RESOURCES / "recipes" / f"{kind}-{name}.toml"
    if not path.is_file():
        raise SketchError(
            f"There is no {kind} recipe '{name}'. Give a .toml file, or one of: {', '.join(shipped(kind))}."
        )
    try:
        recipe = _typed(Recipe, tomllib.loads(path.read_text(encoding="utf-8-sig")))
        if recipe.method not in _METHODS or recipe.kind != kind:
            raise ValueError(f"the method '{recipe.method}' does not train a {kind}")
        if not (recipe.steps or recipe.epochs) or recipe.typed_settings.batch < 1:
            raise ValueError("it needs 'steps' or 'epochs', and a batch of at least 1")
    except ValueError as error:
        raise SketchError(f"The recipe {path.name} cannot be used: {error}.") from error
    return recipe


def _typed(shape: type[T], values: dict[str, Any]) -> T:
    known = {entry.name: entry for entry in fields(shape)}  # type: ignore[arg-type]
    for name, entry in known.items():
        if name not in values and entry.default is MISSING and entry.default_factory is MISSING:
            raise ValueError(f"'{name}' is missing")
    for name, value in values.items():
        if name not in known:
            raise ValueError(f"'{name}' is not one of {', '.join(known)}")
        wanted = getattr(known[name].type, "__origin__", known[name].type)
        if type(value) not in ((int, float) if wanted is float else (wanted,)) or (
            wanted in (int, float) and value < 0
        ):
            raise ValueError(f"'{name}' cannot be {value!r}")
    return shape(**values)
