"""Additive metrics whose score is a mean over rows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from koeval._arrays import Floats, Ints, divide
from koeval.metrics._base import Additive
from koeval.metrics._batch import Batch


@dataclass(frozen=True, kw_only=True)
class RowMean(Additive):
    """The mean of a value that each row has. Rows where it is NaN are left out, with a warning."""

    part_names: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def values(self, batch: Batch) -> Floats:
        """One value a row; or N rows of the value and then each of `part_names`."""

    def statistics(self, batch: Batch) -> Floats:
        values = np.asarray(self.values(batch), dtype=float).reshape(len(batch), -1)
        defined = ~np.isnan(values[:, 0])
        return np.column_stack([np.where(defined[:, None], values, 0), defined])

    def formula(self, totals: Floats) -> Floats:
        return divide(totals[:, 0], totals[:, -1])

    def parts(self, totals: Floats) -> dict[str, Any]:
        return dict(zip(self.part_names, divide(totals[1:-1], totals[-1]).tolist(), strict=True))


@dataclass(frozen=True, kw_only=True)
class PairMean(RowMean):
    """A row's value is that against its best reference, or the mean over its references."""

    references: Literal["best", "mean"] = "best"

    @abstractmethod
    def pair_values(self, batch: Batch) -> Floats:
        """As `values`, with one row for each reference. Higher is better."""

    def values(self, batch: Batch) -> Floats:
        return over_references(batch, self.pair_values(batch), self.references)


def over_references(batch: Batch, pair_values: Floats, rule: str) -> Floats:
    values = np.asarray(pair_values, dtype=float).reshape(len(batch.owner), -1)
    if rule == "mean":
        return sum_by_row(batch, values) / batch.reference_counts[:, None]
    return values[best_pairs(batch, values[:, 0])]


def best_pairs(batch: Batch, merit: Floats) -> Ints:
    """Each row's pair of highest merit. NaN comes last.

    A tie goes to the shortest reference and then to the first by code point, and so not to
    whichever the input happens to list first.
    """
    if (batch.reference_counts == 1).all():
        return first_pairs(batch)
    return np.lexsort((batch.shared(_reference_ranks), -merit, batch.owner))[first_pairs(batch)]


def _reference_ranks(batch: Batch) -> Ints:
    keys = [(len(text), text) for text in batch.references.cleaned]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))


def first_pairs(batch: Batch) -> Ints:
    return np.cumsum(batch.reference_counts) - batch.reference_counts


def sum_by_row(batch: Batch, pair_values: Floats) -> Floats:
    return np.add.reduceat(pair_values, first_pairs(batch), axis=0)
