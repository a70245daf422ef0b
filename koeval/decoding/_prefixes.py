"""The sequences that a decoder is still extending."""

from dataclasses import dataclass

import numpy as np

from koeval._arrays import Bools, Floats, Ints
from koeval.decoding._hypothesis import Hypothesis


@dataclass(frozen=True)
class Prefixes:
    """Sequences of one length, a row each, with their log-probabilities."""

    tokens: Ints
    log_probabilities: Floats

    @staticmethod
    def empty(count: int = 1) -> "Prefixes":
        return Prefixes(np.zeros((count, 0), dtype=np.int64), np.zeros(count))

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, chosen: Bools) -> "Prefixes":
        return Prefixes(self.tokens[chosen], self.log_probabilities[chosen])

    def extended(self, rows: Ints, next_tokens: Ints, table: Floats) -> "Prefixes":
        """Each of `rows` with its next token. `table` is the model's answer for all prefixes."""
        return Prefixes(
            np.column_stack([self.tokens[rows], next_tokens]),
            self.log_probabilities[rows] + table[rows, next_tokens],
        )

    def ending_in(self, end_tokens: Ints) -> Bools:
        return np.isin(self.tokens[:, -1], end_tokens)

    def hypotheses(self, *, finished: bool) -> list[Hypothesis]:
        rows = zip(self.tokens.tolist(), self.log_probabilities.tolist(), strict=True)
        return [Hypothesis(tuple(tokens), total, finished) for tokens, total in rows]
