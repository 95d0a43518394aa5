"""Accuracy on solved cases, and the fidelity of synthesis."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from forensic_sketch.errors import SketchError
from forensic_sketch.faces.alignment import AlignedFace, align
from forensic_sketch.faces.sketch import Sketch
from forensic_sketch.gallery.pairing import Item, unpaired
from forensic_sketch.gallery.values import field_name
from forensic_sketch.matching.accuracy import MISSED, Accuracy
from forensic_sketch.parallel import ordered_map
from forensic_sketch.progress import Watch, collected, finish
from forensic_sketch.synthesis.export import in_sketch_frame
from forensic_sketch.toolkit import Toolkit
from forensic_sketch.trial import trial

if TYPE_CHECKING:
    from forensic_sketch.synthesis.fidelity import Fidelity


@dataclass(frozen=True)
class Protocol:
    """`by` names metadata columns to break the result down by. `tone` is for `synthesis`."""

    mirror: bool = False
    without_own_photo: bool = False
    distractors: Path | None = None
    by: tuple[str, ...] = ()
    synthesis: bool = False
    tone: str | None = None


@dataclass(frozen=True)
class SynthesisFigures:
    """`floor` is what the mean of the other photos scores. `accuracy` is of searching with the synthesized photos."""

    tone: str
    fidelity: "Fidelity"
    floor: "Fidelity"
    accuracy: Accuracy


@dataclass(frozen=True)
class Evaluation:
    """`no_face` sketches count as misses. `left_out` ones had no photo to find, and do not count."""

    accuracy: Accuracy
    people: int
    photos: int
    no_face: int
    left_out: int
    skipped_photos: int
    breakdown: dict[str, Accuracy] = field(default_factory=dict)
    synthesis: SynthesisFigures | None = None

    @property
    def summary(self) -> str:
        text = (
            f"{self.accuracy.sketches:,} sketches against {self.people:,} people in {self.photos:,} photos. "
            f"No face was found in {self.no_face} sketches, which count as misses, and in {self.skipped_photos} "
            f"photos. {self.left_out} sketches with no photo to find were left out."
        )
        if made := self.synthesis:
            text += f"\nSynthesis in the tone '{made.tone}': {made.fidelity}. The mean photo alone scores {made.floor}."
        return text

    @property
    def rows(self) -> dict[str, Accuracy]:
        return {"All": self.accuracy, **self.breakdown} | (
            {"From synthesized photos": self.synthesis.accuracy} if self.synthesis else {}
        )


def evaluate(toolkit: Toolkit, items: list[Item], protocol: Protocol, watch: Watch | None = None) -> Evaluation:
    columns, known = [field_name(name) for name in protocol.by], {name for item in items for name in item.facts}
    if missing := set(columns) - known:
        raise SketchError(
            f"The metadata has no column '{missing.pop()}'. It has: {', '.join(sorted(known)) or 'none'}."
        )
    with trial(toolkit, items) as gallery:
        if not (chosen := gallery.searchable(protocol.without_own_photo)):
            cause = (
                "a second photo of its person"
                if len(unpaired(items)) < len(items)
                else "a photo with its name, folder or person"
            )
            raise SketchError(f"There is nothing to evaluate: no sketch has {cause}.")
        gallery.add_photos(protocol.mirror, watch)
        if protocol.distractors:
            gallery.add_distractors(protocol.distractors, watch)

        def ranks(face_of: Callable[[Sketch], AlignedFace], task: str) -> list[int | None]:
            def one(item: Item) -> int | None:
                sketch = opened(toolkit, item)
                return gallery.rank(item, face_of(sketch), protocol.without_own_photo) if sketch else None

            return finish(collected(task, one, chosen), watch)

        found = ranks(lambda sketch: sketch.aligned, "Searching")
        groups = defaultdict(list)
        for item, rank in zip(chosen, found, strict=True):
            for column in columns:
                groups[f"{column} = {item.facts.get(column) or 'unknown'}"].append((item, rank))
        totals, left_out = gallery.totals(), sum(item.is_sketch for item in items) - len(chosen)
        breakdown = {name: _accuracy(*zip(*group, strict=True)) for name, group in sorted(groups.items())}
        result = Evaluation(
            _accuracy(chosen, found),
            totals.people,
            totals.photos,
            found.count(None),
            left_out,
            gallery.skipped,
            breakdown,
        )
        if not protocol.synthesis:
            return result
        tone = protocol.tone or toolkit.generator.usual_tone
        found = ranks(
            lambda sketch: align(synthesized(toolkit, sketch, tone), sketch.face), "Searching with synthesized photos"
        )
    return replace(
        result, synthesis=SynthesisFigures(tone, *_fidelity(toolkit, items, tone, watch), _accuracy(chosen, found))
    )


def opened(toolkit: Toolkit, item: Item) -> Sketch | None:
    try:
        return toolkit.open_sketch(item.path)
    except SketchError:
        return None


def synthesized(toolkit: Toolkit, sketch: Sketch, tone: str) -> np.ndarray:
    return in_sketch_frame(toolkit.generator.synthesize(sketch.aligned, tone), sketch.page.size)


def _accuracy(items: Sequence[Item], ranks: Sequence[int | None]) -> Accuracy:
    return Accuracy.of([rank or MISSED for rank in ranks], [item.person for item in items])


def _fidelity(toolkit: Toolkit, items: list[Item], tone: str, watch: Watch | None) -> tuple["Fidelity", "Fidelity"]:
    """A pair of one size is compared as it lies, as the papers do. Any other is first aligned by its landmarks."""
    from forensic_sketch.synthesis.fidelity import Fidelity

    real = {item.name: item for item in items if not item.is_sketch}

    def compare(item: Item) -> tuple[Fidelity, np.ndarray] | None:
        sketch, photo = opened(toolkit, item), opened(toolkit, real[item.name])
        if not sketch or not photo:
            return None
        made, truth = toolkit.generator.synthesize(sketch.aligned, tone), photo.page.picture.pixels
        if truth.shape == sketch.page.picture.pixels.shape and max(truth.shape) <= 512:
            return Fidelity.of(in_sketch_frame(made, sketch.page.size), truth), truth
        truth = made.view.cut(photo.aligned.image)
        return Fidelity.of(made.photo, truth), truth

    drawn = [item for item in items if item.is_sketch and item.name in real]
    if len(compared := list(filter(None, finish(collected("Comparing photos", compare, drawn), watch)))) < 2:
        raise SketchError("Measuring synthesis needs at least two sketches that are named as their photos are.")
    size = compared[0][1].shape[1::-1]
    total = sum(cv2.resize(truth, size).astype(float) for _, truth in compared)

    def floor(truth: np.ndarray) -> Fidelity:
        return Fidelity.of(
            cv2.resize((total - cv2.resize(truth, size)) / (len(compared) - 1), truth.shape[1::-1]), truth
        )

    return Fidelity.mean([own for own, _ in compared]), Fidelity.mean(
        list(ordered_map(floor, [t for _, t in compared]))
    )
