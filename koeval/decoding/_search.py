"""Hypotheses, and the greedy, beam and exhaustive searches for the best one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from koeval._util.arrays import Bools, Floats, Ints
from koeval._util.errors import InputError
from koeval._util.messages import _
from koeval.decoding._model import (
    CheckedModel,
    Model,
    TokenIds,
    check_length_penalty,
    check_whole_number,
)


@dataclass(frozen=True)
class Hypothesis:
    """Generated tokens and their summed log-probability under the model.

    If `finished`, the last token is an end token. Otherwise the length limit cut the sequence.
    """

    tokens: tuple[int, ...]
    log_probability: float
    finished: bool

    def score(self, length_penalty: float = 1.0) -> float:
        """What the searches rank by: `log_probability / len(tokens) ** length_penalty`."""
        check_length_penalty(length_penalty)
        return normalised(self.log_probability, len(self.tokens), length_penalty)


def normalised(log_probability: float, length: int, length_penalty: float) -> float:
    return float(log_probability / float(length) ** float(length_penalty))


def best_first(hypotheses: Iterable[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    """Ties go to the lower token ids, so that every search gives one order."""
    return sorted(hypotheses, key=lambda each: (-each.score(length_penalty), each.tokens))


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


def greedy(model: Model, *, end_token: TokenIds | None, max_length: int) -> Hypothesis:
    """Take the likeliest token until it is an end token or there are `max_length` tokens."""
    check_whole_number("max_length", max_length)
    checked = CheckedModel(model, end_token)
    tokens: list[int] = []
    log_probability, finished = 0.0, False
    while not finished and len(tokens) < max_length:
        row = checked(np.array([tokens], dtype=np.int64))[0]
        tokens.append(int(row.argmax()))
        log_probability += float(row.max())
        finished = tokens[-1] in checked.end_tokens
    return Hypothesis(tuple(tokens), log_probability, finished)


def beam_search(
    model: Model,
    *,
    end_token: TokenIds | None,
    max_length: int,
    width: int = 5,
    length_penalty: float = 1.0,
    stop_after: int | None = None,
) -> list[Hypothesis]:
    """At most `width` hypotheses, the best `score(length_penalty)` first.

    Each step keeps the `width` likeliest extensions and sets aside those that end. The search
    stops once `stop_after` have ended, when going on cannot change the result, or at
    `max_length`, where the unfinished hypotheses are ranked with the finished.
    """
    check_whole_number("max_length", max_length)
    check_whole_number("width", width)
    check_length_penalty(length_penalty)
    if stop_after is not None:
        check_whole_number("stop_after", stop_after)
    checked = CheckedModel(model, end_token)

    beam, finished_count = Prefixes.empty(), 0
    best: list[Hypothesis] = []
    for _step in range(max_length):
        table = checked(beam.tokens)
        rows, tokens = _highest(beam.log_probabilities[:, None] + table, width)
        beam = beam.extended(rows, tokens, table)
        ended = beam.ending_in(checked.end_tokens)
        best = best_first(best + beam[ended].hypotheses(finished=True), length_penalty)[:width]
        beam = beam[~ended]
        finished_count += int(ended.sum())
        if not beam or (stop_after is not None and finished_count >= stop_after):
            return best
        # No prefix can do better than to reach the length limit with no further loss.
        ceiling = normalised(beam.log_probabilities.max(), max_length, length_penalty)
        if len(best) == width and ceiling < best[-1].score(length_penalty):
            return best
    return best_first(best + beam.hypotheses(finished=False), length_penalty)[:width]


def _highest(totals: Floats, count: int) -> tuple[Ints, Ints]:
    """Rows and columns of the `count` highest finite cells. Ties go to the earlier cell."""
    cells = totals.ravel()
    count = min(int(count), len(cells))
    threshold = np.partition(cells, -count)[-count]  # spares sorting the whole vocabulary
    candidates = np.flatnonzero((cells >= threshold) & np.isfinite(cells))
    chosen = candidates[np.argsort(-cells[candidates], kind="stable")[:count]]
    return np.divmod(chosen, totals.shape[1])


def exhaustive_search(
    model: Model,
    *,
    end_token: TokenIds | None,
    max_length: int,
    length_penalty: float = 1.0,
    max_sequences: int = 100_000,
) -> list[Hypothesis]:
    """Every sequence with a probability above 0, the best `score(length_penalty)` first.

    Refused, after one call of the model, if its vocabulary and `max_length` allow more than
    `max_sequences` sequences.
    """
    check_whole_number("max_length", max_length)
    check_whole_number("max_sequences", max_sequences)
    check_length_penalty(length_penalty)
    checked = CheckedModel(model, end_token)

    prefixes = Prefixes.empty()
    found: list[Hypothesis] = []
    for step in range(max_length):
        table = checked(prefixes.tokens)
        if step == 0:
            _check_size(table.shape[1], len(checked.end_tokens), max_length, max_sequences)
        rows, tokens = np.nonzero(np.isfinite(table))
        prefixes = prefixes.extended(rows, tokens, table)
        ended = prefixes.ending_in(checked.end_tokens)
        found += prefixes[ended].hypotheses(finished=True)
        prefixes = prefixes[~ended]
        if not prefixes:
            break
    return best_first(found + prefixes.hypotheses(finished=False), length_penalty)


def _check_size(vocabulary_size: int, end_count: int, max_length: int, max_sequences: int) -> None:
    finished, unfinished = 0, 1
    for length in range(1, max_length + 1):
        finished += unfinished * end_count
        unfinished *= vocabulary_size - end_count
        if finished + unfinished > max_sequences:
            raise InputError(
                _(
                    "Exhaustive search is refused: {vocabulary_size:,} tokens make {count:,} "
                    "sequences by length {length}, and max_sequences is {max_sequences:,}. "
                    "Use beam_search, lower max_length or raise max_sequences.",
                    vocabulary_size=vocabulary_size,
                    count=finished + unfinished,
                    length=length,
                    max_sequences=max_sequences,
                )
            )
        if not unfinished:
            return
