"""Exhaustive search: the exact answer, for problems small enough to have one."""

import numpy as np

from koeval._errors import InputError
from koeval.decoding._arguments import TokenIds, check_length_penalty, check_whole_number
from koeval.decoding._hypothesis import Hypothesis, best_first
from koeval.decoding._model import CheckedModel, Model
from koeval.decoding._prefixes import Prefixes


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
                f"Exhaustive search is refused: {vocabulary_size:,} tokens make "
                f"{finished + unfinished:,} sequences by length {length}, and max_sequences is "
                f"{max_sequences:,}. Use beam_search, lower max_length or raise max_sequences."
            )
        if not unfinished:
            return
