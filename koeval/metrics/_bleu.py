"""BLEU."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from koeval._kernels.ngrams import ngram_totals
from koeval._util.arrays import Floats, divide
from koeval._util.errors import InputError, require_whole_number
from koeval._util.limits import MAX_ORDER
from koeval._util.messages import _
from koeval.metrics._base import Card, Pooled, first_pairs
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register

_USUAL_SMOOTHING_VALUE = {"floor": 0.1, "add-k": 1}


@register
@dataclass(frozen=True, kw_only=True)
class Bleu(Pooled):
    """A row's counts are its matches by order, its n-grams by order and the reference length."""

    card = Card(
        name="bleu",
        summary="Geometric mean of clipped n-gram precisions, times a penalty for brevity.",
        use="Translation, over a whole test set. Row values are sentence BLEU.",
        limits="Noisy on single sentences. Values in different modes do not compare.",
        numbered=True,
        chance_floor=True,
    )

    order: int = 4
    smoothing: Literal["exp", "none", "add-k", "floor"] = "exp"
    smoothing_value: float | None = None
    effective_order: bool = True
    brevity: Literal["exp", "linear"] = "exp"

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)
        if self.smoothing_value is not None:
            if self.smoothing not in _USUAL_SMOOTHING_VALUE:
                raise InputError(_("smoothing_value needs smoothing=add-k or smoothing=floor."))
            if self.smoothing_value <= 0 or (
                self.smoothing == "floor" and self.smoothing_value > 1
            ):
                raise InputError(_("smoothing_value must be above 0, and at most 1 for a floor."))

    @property
    def width(self) -> int:
        return 2 * self.order + 1

    def pair_counts(self, batch: Batch) -> Floats:
        pairs = batch.pairs
        totals = ngram_totals(pairs.predictions.lengths, self.order)
        return np.column_stack([pairs.matches(self.order), totals, pairs.references.lengths])

    def row_counts(self, batch: Batch) -> Floats:
        pairs = batch.pairs
        lengths = pairs.references.lengths
        gap = np.abs(lengths - pairs.predictions.lengths)
        closest = np.lexsort((lengths, gap, batch.owner))[first_pairs(batch)]
        totals = ngram_totals(batch.predictions.ids.lengths, self.order)
        return np.column_stack([pairs.row_matches(self.order), totals, lengths[closest]])

    def score(self, counts: Floats) -> Floats:
        precisions = self._precisions(counts)
        counted = ~np.isnan(precisions)
        with np.errstate(divide="ignore"):
            logs = np.log(np.where(counted, precisions, float(self.effective_order)))
        orders = counted.sum(axis=1) if self.effective_order else self.order
        mean = np.exp(divide(logs.sum(axis=1), orders, 0))
        return np.where(counts[:, 0] > 0, mean * self._brevity_penalty(counts), 0)

    def count_parts(self, counts: Floats) -> dict[str, Any]:
        return {
            "precisions": divide(counts[: self.order], counts[self.order : -1]).tolist(),
            "brevity_penalty": float(self._brevity_penalty(counts[None])[0]),
            "prediction_length": int(counts[self.order]),
            "reference_length": int(counts[-1]),
        }

    def _precisions(self, counts: Floats) -> Floats:
        """Smoothed, and NaN for an order that the text is too short for."""
        matches, totals = counts[:, : self.order], counts[:, self.order : -1]
        value = self.smoothing_value or _USUAL_SMOOTHING_VALUE.get(self.smoothing, 0)
        if self.smoothing == "add-k":
            added = value * (np.arange(self.order) > 0)
            matches, totals = matches + added, totals + added
        elif self.smoothing == "floor":
            matches = np.where(matches > 0, matches, value)
        elif self.smoothing == "exp":
            matches = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=1))
        return divide(matches, totals)

    def _brevity_penalty(self, counts: Floats) -> Floats:
        length, wanted = counts[:, self.order], counts[:, -1]
        if self.brevity == "linear":
            return np.minimum(1, divide(length, wanted, 1))
        return np.exp(np.minimum(0, 1 - divide(wanted, length, np.inf)))
