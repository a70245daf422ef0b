"""Predictions beside their references, with each count made once for all metrics."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from koeval._kernels.ngrams import clipped_matches
from koeval._kernels.sequences import Sequences
from koeval._util.arrays import Floats, Ints


class Pairs:
    """One pair for each reference: `predictions[i]` stands against `references[i]`."""

    def __init__(self, row_predictions: Sequences, references: Sequences, owner: Ints) -> None:
        self._row_predictions = row_predictions
        self._owner = owner
        self._one_each = len(references) == len(row_predictions)
        self._matches = np.zeros((len(references), 0))
        self.predictions = row_predictions if self._one_each else row_predictions.take(owner)
        self.references = references

    def matches(self, order: int) -> Floats:
        """Clipped matches of each pair, one column for each order up to `order`."""
        if self._matches.shape[1] < order:
            itself = np.arange(len(self.references))
            self._matches = clipped_matches(self.predictions, self.references, itself, order)
        return self._matches[:, :order]

    def row_matches(self, order: int) -> Floats:
        """Matches of each row, clipped over all of its references together."""
        if self._one_each:
            return self.matches(order)
        return clipped_matches(self._row_predictions, self.references, self._owner, order)

    @cached_property
    def common_subsequence(self) -> Floats:
        from rapidfuzz.distance import LCSseq  # not at the top, as BLEU starts faster without it

        return self._each(LCSseq.similarity)

    @cached_property
    def edit_distance(self) -> Floats:
        from rapidfuzz.distance import Levenshtein

        return self._each(Levenshtein.distance)

    def _each(self, scorer: Callable[..., int]) -> Floats:
        from rapidfuzz.process import cpdist

        values = cpdist(self.predictions.strings, self.references.strings, scorer=scorer)
        return np.asarray(values, dtype=float)
