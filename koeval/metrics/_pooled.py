"""Additive metrics that add counts over the corpus before they divide."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from koeval._arrays import Floats, divide
from koeval.metrics._base import Additive
from koeval.metrics._batch import Batch
from koeval.metrics._means import best_pairs, first_pairs


@dataclass(frozen=True, kw_only=True)
class Pooled(Additive):
    """With `references=mean`, the corpus is scored against all first references, then against all
    second ones, and so on; each of those scores weighs as much as the rows give it.

    With `level=sentence`, the score is the mean of the rows' own values.
    """

    references: Literal["standard", "mean"] = "standard"
    level: Literal["corpus", "sentence"] = "corpus"

    @property
    @abstractmethod
    def width(self) -> int:
        """How many counts a pair has."""

    @abstractmethod
    def pair_counts(self, batch: Batch) -> Floats: ...

    @abstractmethod
    def score(self, counts: Floats) -> Floats:
        """From (B, width) summed counts to B scores."""

    @abstractmethod
    def count_parts(self, counts: Floats) -> dict[str, Any]: ...

    def row_counts(self, batch: Batch) -> Floats:
        """The standard rule for several references: here, to take the best."""
        counts = self.pair_counts(batch)
        return counts[best_pairs(batch, self.merit(counts))]

    def merit(self, counts: Floats) -> Floats:
        return self.score(counts) * (1 if self.card.higher_is_better else -1)

    def statistics(self, batch: Batch) -> Floats:
        by_mean = self.references == "mean"
        counts = self._slots(batch) if by_mean else self.row_counts(batch)
        if self.level == "corpus":
            return counts
        values = self._corpus_score(counts)
        return np.column_stack([np.nan_to_num(values), ~np.isnan(values)])

    def formula(self, totals: Floats) -> Floats:
        if self.level == "sentence":
            return divide(totals[:, 0], totals[:, 1])
        return self._corpus_score(totals)

    def parts(self, totals: Floats) -> dict[str, Any]:
        if self.level == "sentence":
            return {}
        if self.references == "mean":
            totals = totals.reshape(-1, self.width + 1)[:, :-1].sum(axis=0)
        return self.count_parts(totals)

    def _slots(self, batch: Batch) -> Floats:
        """For each row, the counts and the weight of its first reference, its second, ..."""
        counts = batch.reference_counts
        slots = np.zeros((len(batch), counts.max(), self.width + 1))
        slot = np.arange(len(batch.owner)) - first_pairs(batch)[batch.owner]
        weights = 1 / counts[batch.owner]
        slots[batch.owner, slot] = np.column_stack([self.pair_counts(batch), weights])
        return slots.reshape(len(batch), -1)

    def _corpus_score(self, totals: Floats) -> Floats:
        if self.references != "mean":
            return self.score(totals)
        slots = totals.reshape(-1, self.width + 1)
        scores = self.score(slots[:, :-1]).reshape(len(totals), -1)
        weights = slots[:, -1].reshape(len(totals), -1)
        weighted = np.where(weights > 1e-9, scores * weights, 0)
        return divide(weighted.sum(axis=1), weights.sum(axis=1))
