"""Self-BLEU, in time that grows with the number of tokens and not with its square."""

import math
from dataclasses import dataclass

import numpy as np

from koeval._arrays import Bools, Floats, Ints, divide
from koeval._errors import require_whole_number
from koeval._kernels.ngrams import counts_by_sequence, ngram_totals, ngrams
from koeval._kernels.sequences import EncodedChunk, Sequences, join_chunks
from koeval._limits import MAX_ORDER
from koeval.metrics._base import Card, Measurement, Scorer
from koeval.metrics._diversity import Diversity
from koeval.metrics._registry import register

_COUNT_FOR_NO_MATCH = 0.1


@register
@dataclass(frozen=True, kw_only=True)
class SelfBleu(Diversity):
    card = Card(
        name="self_bleu",
        summary="Mean BLEU of each text against all the system's other texts.",
        use="Finding a system that repeats itself from row to row.",
        limits="Rises as the sample grows: compare sets of one size.",
        family="diversity",
        needs=(),
        higher_is_better=False,
        undefined_when="there are fewer than two texts, or none has a token",
    )

    order: int = 4

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)

    def scorer(self, chunks: list[EncodedChunk]) -> Scorer:
        tokens = join_chunks(chunks)
        repeated = list(map(_repeated, ngrams(tokens, self.order)))

        def score(rows: Ints) -> Measurement:
            lengths = tokens.lengths[rows]
            if len(rows) < 2 or not lengths.any():
                return Measurement(math.nan, row_values=np.full(len(rows), math.nan))
            chosen = np.zeros(len(tokens), dtype=bool)
            chosen[rows] = True
            matches = np.column_stack([_matches(*each, chosen)[rows] for each in repeated])
            totals = ngram_totals(lengths, self.order)
            precisions = divide(np.where(matches > 0, matches, _COUNT_FOR_NO_MATCH), totals, 1)
            mean = divide(np.log(precisions).sum(axis=1), (totals > 0).sum(axis=1), 0)
            brevity = np.minimum(0, 1 - divide(_closest_other(lengths), lengths, 1))
            values = np.where(matches[:, 0] > 0, np.exp(mean + brevity), 0)
            return Measurement(float(values.mean()), row_values=values)

        return score


def _repeated(grams: Sequences) -> tuple[Ints, Ints, Ints]:
    """Each n-gram that occurs more than once, with a row that holds it and its count there."""
    again = (np.bincount(grams.ids) > 1)[grams.ids]
    return counts_by_sequence(grams.ids[again], grams.owners()[again])


def _matches(gram: Ints, row: Ints, count: Ints, chosen: Bools) -> Floats:
    """A count is clipped at the highest of the other rows: at most the second highest of all."""
    count = count * chosen[row]
    highest = np.zeros(int(gram.max(initial=0)) + 1, dtype=count.dtype)
    np.maximum.at(highest, gram, count)
    leads = count == highest[gram]
    second = np.where(np.bincount(gram, leads, len(highest)) > 1, highest, 0)
    np.maximum.at(second, gram[~leads], count[~leads])
    return np.bincount(row, np.minimum(count, second[gram]), len(chosen)).astype(float)


def _closest_other(lengths: Ints) -> Floats:
    """For each length, the nearest among the others; of two, the shorter."""
    counts = np.bincount(lengths)
    seen = np.flatnonzero(counts)
    below, above = np.append(-np.inf, seen[:-1]), np.append(seen[1:], np.inf)
    closest = np.zeros(len(counts))
    neighbour = np.where(seen - below <= above - seen, below, above)
    closest[seen] = np.where(counts[seen] > 1, seen, neighbour)
    return closest[lengths]
