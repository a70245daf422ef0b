"""Adversarial evaluation: can a classifier tell the predictions from real text?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._arrays import Floats, divide
from koeval._errors import InputError
from koeval._input import read_texts
from koeval._models import discriminator, stored
from koeval._models.discriminator import Discriminator
from koeval.metrics._base import Additive, Card
from koeval.metrics._batch import Batch
from koeval.metrics._options import File
from koeval.metrics._registry import register


@register
@dataclass(frozen=True, kw_only=True)
class Adversarial(Additive):
    card = Card(
        name="adversarial",
        summary="Share of predictions that a real-or-fake classifier judges real.",
        use="Grammar, with no download. It trains on the references or real=FILE, against "
        "corruptions or fakes=FILE; or give model=FILE from koeval fit. A row has its probability.",
        limits="Means nothing without its controls. Sees only the faults that its fakes have.",
        family="fluency",
        mode=None,
        unit="morpheme",
        analysed=True,
    )

    real: File | None = None
    fakes: File | None = None
    model: File | None = None
    seed: int = 0

    def check(self) -> None:
        if self.model is not None and (self.real is not None or self.fakes is not None):
            raise InputError("A fitted model takes neither real nor fakes.")

    def describe(self) -> Card:
        return (
            self.card if self.real is None and self.model is None else replace(self.card, needs=())
        )

    def prepare(self, corpus: Callable[[], Batch]) -> Discriminator:
        if self.model is not None:
            return Discriminator.read(self.model)
        batch = corpus()
        return discriminator.fit(
            batch.references.raw if self.real is None else read_texts(self.real),
            None if self.fakes is None else read_texts(self.fakes, holds="predictions"),
            lambda texts: batch.texts(texts).analyses,
            batch.tokenization(),
            self.seed,
        )

    def identity(self) -> dict[str, object]:
        given = {name: getattr(self, name) and "file" for name in ("real", "fakes")}
        return {**given, "model": stored.digest(self.state.weights)}

    def statistics(self, batch: Batch) -> Floats:
        stored.require_same_tokens(self.state.tokenization, batch.tokenization())
        real = np.array(list(map(self.state.probability, batch.predictions.analyses)))
        return np.column_stack([real > 0.5, real, np.ones(len(real))])

    def formula(self, totals: Floats) -> Floats:
        return divide(totals[:, 0], totals[:, 2])

    def row_values(self, statistics: Floats) -> Floats:
        return statistics[:, 1]

    def parts(self, totals: Floats) -> dict[str, Any]:
        return {"mean_probability": float(totals[1] / totals[2]), **self.state.controls}

    def remark(self, parts: Mapping[str, Any]) -> str:
        return (
            f"on held-out texts the classifier is {parts['held_out_accuracy']:.1%} right "
            f"(by length alone, {parts['length_only_accuracy']:.1%}) and judges "
            f"{parts['held_out_real']:.1%} of real ones real."
        )
