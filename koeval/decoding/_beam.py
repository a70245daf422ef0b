"""Beam search."""

import numpy as np

from koeval._arrays import Floats, Ints
from koeval.decoding._arguments import TokenIds, check_length_penalty, check_whole_number
from koeval.decoding._hypothesis import Hypothesis, best_first, normalised
from koeval.decoding._model import CheckedModel, Model
from koeval.decoding._prefixes import Prefixes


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
    for _ in range(max_length):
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
