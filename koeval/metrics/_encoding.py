"""What the metrics that use a pretrained model share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from koeval._models import pretrained
from koeval._models.encoder import Encoded, Vectors, encode
from koeval._models.pretrained import MULTILINGUAL_MINILM
from koeval.metrics._base import Card, Metric
from koeval.metrics._batch import Batch, Texts
from koeval.metrics._options import File

ENCODER = "an encoder"


def model_card(name: str, **fields: Any) -> Card:
    usual = {"family": "model", "mode": None, "unit": "model", "needs": ("references", "a model")}
    return Card(name=name, **{**usual, "range": (-1, 1), **fields})


def warn_of_truncation(batch: Batch, side: str, cut: Iterable[bool], positions: int) -> None:
    warn = batch.warn_of_pairs if side in ("reference", "pair") else batch.warn
    warn(list(cut), f"have a {side} over the model's {positions:,} tokens, which was truncated")


def token_vectors(
    batch: Batch, model: File, layers: int | None
) -> tuple[list[Encoded], list[Encoded]]:
    """Of the predictions, and of the references."""
    encoder = pretrained.load(model, ENCODER, layers)
    found = dict(encode(encoder, batch.predictions.cleaned + batch.references.cleaned))
    sides = {"prediction": batch.predictions, "reference": batch.references}
    for side, texts in sides.items():
        cut = (found[text].truncated for text in texts.cleaned)
        warn_of_truncation(batch, side, cut, encoder.positions)
    predictions, references = ([found[text] for text in each.cleaned] for each in sides.values())
    return predictions, references


@dataclass(frozen=True, kw_only=True)
class OfSentenceVectors(Metric):
    model: File = MULTILINGUAL_MINILM
    pooling: Literal["mean", "cls"] = "mean"

    def prepare(self, corpus: Callable[[], Batch]) -> Any:
        return {"model": pretrained.load(self.model, ENCODER).name}

    def identity(self) -> dict[str, object]:
        return {"model": self.state["model"]}

    def vectors(self, batch: Batch, texts: Texts, side: str) -> Vectors:
        vectors, cut = self.encode(batch, texts)
        warn_of_truncation(batch, side, cut, pretrained.load(self.model, ENCODER).positions)
        return vectors

    def encode(self, batch: Batch, texts: Texts) -> tuple[Vectors, list[bool]]:
        """The vectors, 0 for a blank text, and which texts were cut. A run's metrics share them."""
        known = batch.shared(_known_vectors, str(self.model), self.pooling)
        if new := [text for text in texts.cleaned if text not in known]:
            for text, (_, vectors, truncated) in encode(pretrained.load(self.model, ENCODER), new):
                pooled = vectors.mean(axis=0) if self.pooling == "mean" else vectors[0]
                known[text] = pooled * bool(text.strip()), truncated
        found = [known[text] for text in texts.cleaned]
        return np.array([vector for vector, _ in found]), [cut for _, cut in found]


def _known_vectors(batch: Batch, model: str, pooling: str) -> dict[str, tuple[Vectors, bool]]:
    return {}
