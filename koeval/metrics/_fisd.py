"""FISD: the Fréchet distance between two sets of sentence vectors."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._arrays import Floats, Ints
from koeval._input import read_texts
from koeval._kernels.sequences import Sequences
from koeval._models import stored
from koeval._models.encoder import Vectors
from koeval.metrics._base import Card, Measurement, Scorer, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import OfSentenceVectors, model_card
from koeval.metrics._options import File
from koeval.metrics._registry import register

_Chunk = tuple[Vectors, Vectors, Ints]


@register
@dataclass(frozen=True, kw_only=True)
class Fisd(OfSentenceVectors, SetMetric):
    card = model_card(
        "fisd",
        summary="Fréchet distance between the sentence vectors of predictions and of real texts.",
        use="Whether a system's output as a whole is like the references, or like real=FILE.",
        limits="Far too high on small sets, so it has a floor and no interval. Compare at one n.",
        range=(0, math.inf),
        higher_is_better=False,
        percent=False,
        has_interval=False,
        undefined_when="a set has fewer than two texts",
    )

    real: File | None = None

    def describe(self) -> Card:
        return self.card if self.real is None else replace(self.card, needs=("a model",))

    def prepare(self, corpus: Callable[[], Batch]) -> dict[str, Any]:
        state: dict[str, Any] = super().prepare(corpus)
        if self.real is not None:
            batch = corpus()
            texts = batch.texts(read_texts(self.real))
            vectors, cut = self.encode(batch, texts)
            state |= {
                "real": vectors,
                "cut": sum(cut),
                "digest": stored.digest(sorted(texts.cleaned)),
            }
        return state

    def identity(self) -> dict[str, object]:
        return {**super().identity(), "real": self.state.get("digest")}

    def features(self, batch: Batch) -> _Chunk:
        predictions = self.vectors(batch, batch.predictions, "prediction")
        if self.real is not None:
            return predictions, predictions[:0], np.zeros(len(batch), dtype=int)
        return (
            predictions,
            self.vectors(batch, batch.references, "reference"),
            batch.reference_counts,
        )

    def scorer(self, chunks: list[_Chunk]) -> Scorer:
        predictions, references, counts = map(np.concatenate, zip(*chunks, strict=True))
        of_row = Sequences.of_lengths(np.arange(len(references)), counts)
        cut = self.state.get("cut")
        warnings = [f"{cut:,} of the real texts were truncated."] if cut else []

        def score(rows: Ints) -> Measurement:
            ours = _shuffled(predictions[rows])
            real = _shuffled(self.state.get("real", references[of_row.take(rows).ids]))
            half = min(len(real) // 2, len(ours))
            parts = {
                "real_texts": len(real),
                "floor_size": half,
                "floor": frechet(real[half : 2 * half], real[:half]),
                "at_floor_size": frechet(ours[:half], real[:half]),
            }
            return Measurement(frechet(ours, real), parts, None, warnings)

        return score

    def remark(self, parts: Mapping[str, Any]) -> str:
        if math.isnan(parts["floor"]):
            return "too few texts for a real-against-real floor."
        return (
            f"with {parts['floor_size']:,} texts a side, real against real gives "
            f"{parts['floor']:.3g} and the system against real {parts['at_floor_size']:.3g}."
        )


def frechet(one: Floats, other: Floats) -> float:
    """With covariances AᵀA and BᵀB, the trace of the root of their product is that of |ABᵀ|."""
    if min(len(one), len(other)) < 2:
        return math.nan
    a, b = _covariance_root(one), _covariance_root(other)
    spread = (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(0.0, float(((one.mean(axis=0) - other.mean(axis=0)) ** 2).sum() + spread))


def _covariance_root(vectors: Floats) -> Floats:
    centred = (vectors - vectors.mean(axis=0)) / math.sqrt(len(vectors) - 1)
    return np.asarray(np.linalg.qr(centred, mode="r"))


def _shuffled(vectors: Vectors) -> Floats:
    """In an order that is random, but does not depend on that of the rows."""
    ordered = vectors[np.argsort(vectors[:, 0])].astype(float)
    return ordered[np.random.default_rng(0).permutation(len(ordered))]
