"""ROUGE-N, ROUGE-L and ROUGE-Lsum."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from koeval._kernels.ngrams import ngram_totals
from koeval._kernels.rouge_lsum import union_hits
from koeval._util.arrays import Floats, divide, f_measure
from koeval._util.errors import require_whole_number
from koeval._util.limits import MAX_ORDER
from koeval._util.messages import _
from koeval.metrics._base import Card, RowMean, over_references, sum_by_row
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register


@dataclass(frozen=True, kw_only=True)
class _Rouge(RowMean):
    part_names = ("precision", "recall", "f")

    references: Literal["best", "mean", "pooled"] = "best"
    measure: Literal["f", "precision", "recall"] = "f"

    @abstractmethod
    def overlap(self, batch: Batch) -> Floats:
        """For each pair: the hits, the prediction's size and the reference's."""

    def values(self, batch: Batch) -> Floats:
        counts = self.overlap(batch)
        if self.references == "pooled":
            return self._rates(sum_by_row(batch, counts))
        return over_references(batch, self._rates(counts), self.references)

    def _rates(self, counts: Floats) -> Floats:
        precision, recall = divide(counts[:, :1], counts[:, 1:], 0).T
        rates = [precision, recall, f_measure(precision, recall)]
        return np.column_stack([rates[self.part_names.index(self.measure)], *rates])


@register
@dataclass(frozen=True, kw_only=True)
class RougeN(_Rouge):
    card = Card(
        name="rougeN",
        summary="How much the output and the reference overlap, as an F-measure of n-grams.",
        use="Summaries: rouge1 for content, rouge2 for phrasing.",
        limits="Rewards a near copy with a wrong fact, and misses synonyms.",
        numbered=True,
        chance_floor=True,
    )

    order: int = 1

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)

    def overlap(self, batch: Batch) -> Floats:
        pairs = batch.pairs
        sides = (pairs.predictions, pairs.references)
        sizes = [ngram_totals(side.lengths, self.order)[:, -1] for side in sides]
        batch.warn_of_pairs(
            (sizes[1] == 0) & (pairs.references.lengths > 0),
            _(
                "have a reference too short for a {order}-gram, against which any text scores 0",
                order=self.order,
            ),
        )
        return np.column_stack([pairs.matches(self.order)[:, -1], *sizes])


@register
@dataclass(frozen=True, kw_only=True)
class RougeL(_Rouge):
    card = Card(
        name="rougeL",
        summary="Overlap with the reference, counting only tokens that come in the same order.",
        use="Short summaries and answers, where order matters.",
        limits="Punishes reordering, which Korean allows freely.",
        chance_floor=True,
    )

    def identity(self) -> dict[str, object]:
        return {"by": "lines"} if self.mode == "dacon" else {}

    def overlap(self, batch: Batch) -> Floats:
        if batch.mode == "dacon":  # what that contest calls ROUGE-L is the summary-level one
            return _overlap_by_lines(batch)
        pairs = batch.pairs
        lengths = (pairs.predictions.lengths, pairs.references.lengths)
        return np.column_stack([pairs.common_subsequence, *lengths])


@register
@dataclass(frozen=True, kw_only=True)
class RougeLsum(_Rouge):
    card = Card(
        name="rougeLsum",
        summary="ROUGE-L from sentence to sentence, so that their order is free.",
        use="Summaries of several sentences.",
        limits="Depends on sentence splitting. In pretokenized mode a sentence is a line.",
        analysed=True,
        chance_floor=True,
    )

    def overlap(self, batch: Batch) -> Floats:
        pairs = batch.pairs
        predictions = [batch.predictions.sentences[row] for row in batch.owner]
        hits = [
            union_hits(prediction, reference) if len(prediction) + len(reference) > 2 else whole
            for prediction, reference, whole in zip(
                predictions, batch.references.sentences, pairs.common_subsequence, strict=True
            )
        ]
        return np.column_stack([hits, pairs.predictions.lengths, pairs.references.lengths])


def _overlap_by_lines(batch: Batch) -> Floats:
    """Each line is analysed alone, which can cut it differently than inside the whole text."""
    predictions, references = (
        [batch.texts(text.split("\n")).forms for text in side.cleaned]
        for side in (batch.predictions, batch.references)
    )
    pairs = zip((predictions[row] for row in batch.owner), references, strict=True)
    return np.array([(union_hits(p, r), sum(map(len, p)), sum(map(len, r))) for p, r in pairs])
