"""The matcher in use: a vector a photo for the index, and photo-guided re-ranking of a shortlist."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import safetensors.numpy

from forensic_sketch.faces.alignment import AlignedFace
from forensic_sketch.faces.views import MATCHER_VIEW
from forensic_sketch.matching.recogniser import Recogniser
from forensic_sketch.matching.vectors import Whitening
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.models.runtime import Graph
from forensic_sketch.parallel import ordered_map

_MAP_SHAPE = (MATCHER_VIEW.height // 16, MATCHER_VIEW.width // 16)
# The chi-square distance between unrelated vectors. Dividing by it gives the re-ranking a cosine's scale.
_UNRELATED = 0.63
_GUIDED_SHARE = 0.5


@dataclass(frozen=True)
class Embedding:
    """A photo as stored: its vector in float16, and its spatial attention in a byte a cell."""

    vector: bytes
    attention: bytes


@dataclass(frozen=True, eq=False)
class Query:
    """`vector` carries the fusion weights, so its product with a photo's vector is their first-stage score."""

    vector: np.ndarray
    features: np.ndarray


def stacked(vectors: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(vectors), "<f2").reshape(len(vectors), -1).astype(np.float32)


def matcher_input(crop: np.ndarray) -> np.ndarray:
    return MATCHER_VIEW.cut(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))


def whitening_file(recogniser: ModelFolder) -> str:
    """Where a trained matcher keeps the whitening that was fitted for this recogniser."""
    return f"whitening-{recogniser.digest[:16]}.safetensors"


class Matcher:
    """Graphs load on first use, so a matcher's tag can be read at no cost."""

    def __init__(self, model: ModelFolder, recogniser: ModelFolder | None = None) -> None:
        self.model, self.recogniser_model = model.of_kind("matcher"), recogniser
        digests = model.digest + (recogniser.digest if recogniser else "")
        self.tag = hashlib.sha256(digests.encode()).hexdigest()[:16]
        self._own = slice(model.record["architecture"]["dimensions"])
        # Adding z-normalised scores, with both spreads fixed beforehand.
        spreads = (model.record["spread"], recogniser.record["spread"] if recogniser else np.inf)
        self._whitening = None
        if recogniser and whitening_file(recogniser) in model.record["files"]:
            fitted = safetensors.numpy.load(model.read(whitening_file(recogniser)))
            self._whitening = Whitening(fitted["centres"], fitted["matrix"])
            spreads = (spreads[0], float(fitted["spread"][0]))
        self._own_share = 1 / (1 + spreads[0] / spreads[1])

    @cached_property
    def _photo(self) -> Graph:
        return Graph.of(self.model, "photo")

    @cached_property
    def _query(self) -> Graph:
        return Graph.of(self.model, "query")

    @cached_property
    def _rerank(self) -> Graph:
        return Graph.of(self.model, "rerank")

    @cached_property
    def _recogniser(self) -> Recogniser | None:
        return Recogniser(self.recogniser_model) if self.recogniser_model else None

    def embed(self, photo: AlignedFace) -> Embedding:
        (vector,), attention = self._photo(matcher_input(photo.image)[None, None])
        if self._recogniser:
            vector = np.r_[vector, self._whitened(self._recogniser.embed(photo), is_sketch=False)]
        return Embedding(vector.astype("<f2").tobytes(), (attention * 255).round().astype(np.uint8).tobytes())

    def query(self, sketches: Sequence[AlignedFace]) -> Query:
        """One query from one or more sketches of a person. A witness's left and right are unsure, so mirrors count."""
        inputs = [matcher_input(sketch.image) for sketch in sketches]
        features, vector = self._query(np.stack([*inputs, *map(np.fliplr, inputs)])[:, None])
        if self._recogniser:
            other = self._whitened(self._recogniser.query(sketches), is_sketch=True)
            vector = np.r_[self._own_share * vector, (1 - self._own_share) * other]
        return Query(vector.astype(np.float32), features)

    def scores(self, query: Query, photos: Sequence[Embedding]) -> np.ndarray:
        """Final scores. Each depends on the query and that photo alone."""
        vectors = stacked([photo.vector for photo in photos])
        products = vectors.astype(float) * query.vector
        starts = range(0, len(photos), 32)
        chunks = list(ordered_map(lambda start: self._guided(query, photos[start : start + 32])[0], starts))
        guided = self._own_share * (1 - np.concatenate(chunks) / _UNRELATED)
        return products.sum(1) + _GUIDED_SHARE * (guided - products[:, self._own].sum(1))

    def attention(self, query: Query, photo: Embedding) -> tuple[np.ndarray, np.ndarray]:
        """The first sketch's attention under this photo's guidance, and the photo's own, over `MATCHER_VIEW`."""
        return self._guided(query, [photo])[1][0, 0], _maps([photo])[0, 0]

    def _guided(self, query: Query, photos: Sequence[Embedding]) -> list[np.ndarray]:
        return self._rerank(query.features, _maps(photos), stacked([photo.vector for photo in photos])[:, self._own])

    def _whitened(self, vector: np.ndarray, is_sketch: bool) -> np.ndarray:
        return self._whitening(vector, is_sketch) if self._whitening else vector


def _maps(photos: Sequence[Embedding]) -> np.ndarray:
    return np.frombuffer(b"".join(photo.attention for photo in photos), np.uint8).reshape(-1, 1, *_MAP_SHAPE) / 255
