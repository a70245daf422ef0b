"""The cosine of sentence vectors, and RDASS."""

from dataclasses import dataclass

import numpy as np

from koeval._arrays import Floats
from koeval._models.encoder import Vectors, unit_length
from koeval.metrics._base import PairMean
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import OfSentenceVectors, model_card
from koeval.metrics._registry import register


def _cosines(one: Vectors, other: Vectors) -> Floats:
    products = unit_length(one) * unit_length(other)
    return np.asarray(products.sum(axis=1, dtype=float).clip(-1, 1))


@register
@dataclass(frozen=True, kw_only=True)
class Cosine(OfSentenceVectors, PairMean):
    card = model_card(
        "cosine",
        summary="Cosine of the sentence vectors of prediction and reference.",
        use="Whether two sentences are about the same thing.",
        limits="Hardly sees grammar, numbers or negation. Long texts are truncated.",
        aliases={"sentence_cosine": {}},
    )

    def pair_values(self, batch: Batch) -> Floats:
        predictions = self.vectors(batch, batch.predictions, "prediction")
        return _cosines(
            predictions[batch.owner], self.vectors(batch, batch.references, "reference")
        )


@register
@dataclass(frozen=True, kw_only=True)
class Rdass(Cosine):
    card = model_card(
        "rdass",
        summary="Mean of a summary's cosine to its reference and to its source.",
        use="Summaries that may be good in ways that the reference is not.",
        limits="Favours copying the source, of which only the start is read if it is long.",
        needs=("references", "sources", "a model"),
    )
    part_names = ("reference", "source")

    def pair_values(self, batch: Batch) -> Floats:
        to_reference = super().pair_values(batch)
        predictions = self.vectors(batch, batch.predictions, "prediction")
        to_source = _cosines(predictions, self.vectors(batch, batch.sources, "source"))[batch.owner]
        return np.column_stack([(to_reference + to_source) / 2, to_reference, to_source])
