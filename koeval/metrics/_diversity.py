"""Distinct-N, Unique-N, entropy, MSTTR and Self-BLEU."""

import math
from abc import abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from koeval._kernels.ngrams import counts_by_sequence, ngram_totals, ngrams
from koeval._kernels.sequences import EncodedChunk, Sequences, join_chunks
from koeval._util.arrays import Bools, Floats, Ints, divide
from koeval._util.errors import InputError, require_whole_number
from koeval._util.limits import MAX_ORDER
from koeval._util.messages import _
from koeval.metrics._base import Card, Measurement, Scorer, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register

_NO_NGRAMS = _("no text is long enough to hold an n-gram of that order")


@dataclass(frozen=True, kw_only=True)
class Diversity(SetMetric):
    """A set metric of the predictions' tokens."""

    def features(self, batch: Batch) -> EncodedChunk:
        return batch.predictions.encoded()

    @abstractmethod
    def _scorer_of(self, tokens: Sequences) -> Scorer: ...

    def scorer(self, chunks: list[EncodedChunk]) -> Scorer:
        """Counts each system's n-grams apart, so that its interval reads no other system's rows."""
        tokens = join_chunks(chunks)
        scorers: list[Scorer] = []
        owner, place = np.full((2, len(tokens)), -1)  # each row's scorer, and its number there

        def score(rows: Ints) -> Measurement:
            if not len(rows) or owner[rows[0]] < 0 or (owner[rows] != owner[rows[0]]).any():
                owner[rows], place[rows] = len(scorers), np.arange(len(rows))
                scorers.append(self._scorer_of(tokens.take(rows)))
            return scorers[owner[rows[0]] if len(rows) else -1](place[rows])

        return score


@dataclass(frozen=True, kw_only=True)
class _OfNgramCounts(Diversity):
    order: int = 1

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)

    @abstractmethod
    def measure(self, counts: Ints, tokens: int) -> tuple[float, dict[str, Any]]:
        """The value and any further parts, from the count of each n-gram that occurs."""

    def _scorer_of(self, tokens: Sequences) -> Scorer:
        lengths = tokens.lengths
        grams = deque(ngrams(tokens, self.order), maxlen=1).pop()

        def score(rows: Ints) -> Measurement:
            chosen = np.zeros(len(grams), dtype=bool)
            chosen[rows] = True
            counts = np.bincount(grams.ids[np.repeat(chosen, grams.lengths)])
            counts = counts[counts > 0]
            parts = {"types": len(counts), "ngrams": int(counts.sum())}
            if not len(counts):
                return Measurement(math.nan, parts)
            value, further = self.measure(counts, int(lengths[rows].sum()))
            return Measurement(value, parts | further)

        return score


@register
@dataclass(frozen=True, kw_only=True)
class Distinct(_OfNgramCounts):
    card = Card(
        name="distinctN",
        summary="Variety: the share of a system's n-grams that are different.",
        use="Finding a chatbot that gives the same few replies.",
        limits="Falls as the sample grows: compare sets of one size. Noise scores high.",
        family="diversity",
        needs=(),
        numbered=True,
        undefined_when=_NO_NGRAMS,
    )

    denominator: Literal["ngrams", "tokens"] = "ngrams"

    def measure(self, counts: Ints, tokens: int) -> tuple[float, dict[str, Any]]:
        return len(counts) / (tokens if self.denominator == "tokens" else int(counts.sum())), {}


@register
@dataclass(frozen=True, kw_only=True)
class Unique(_OfNgramCounts):
    card = Card(
        name="uniqueN",
        summary="How many n-grams occur exactly once.",
        use="The size of a system's rare vocabulary.",
        limits="A count: it grows with the amount of text.",
        family="diversity",
        needs=(),
        range=(0, math.inf),
        percent=False,
        numbered=True,
        undefined_when=_NO_NGRAMS,
    )

    def measure(self, counts: Ints, tokens: int) -> tuple[float, dict[str, Any]]:
        once = int((counts == 1).sum())
        return once, {"share": once / int(counts.sum()), "share_of_types": once / len(counts)}


@register
@dataclass(frozen=True, kw_only=True)
class Entropy(_OfNgramCounts):
    card = Card(
        name="entropyN",
        summary="Variety: the Shannon entropy of a system's n-grams.",
        use="Diversity that also sees how evenly the n-grams are used.",
        limits="Rises as the sample grows: compare sets of one size.",
        family="diversity",
        needs=(),
        range=(0, math.inf),
        percent=False,
        numbered=True,
        undefined_when=_NO_NGRAMS,
    )

    base: float | Literal["e"] = 2

    def check(self) -> None:
        super().check()
        if self.base != "e" and float(self.base) <= 1:
            raise InputError(_("base must be above 1."))

    def measure(self, counts: Ints, tokens: int) -> tuple[float, dict[str, Any]]:
        shares = counts / counts.sum()
        nats = abs(float(shares @ np.log(shares)))
        return nats / (1 if isinstance(self.base, str) else math.log(self.base)), {}


@register
@dataclass(frozen=True, kw_only=True)
class Msttr(Diversity):
    card = Card(
        name="msttr",
        summary="Mean share of different tokens in consecutive windows of the system's output.",
        use="Diversity of sets that differ in size.",
        limits="Takes rows in order of id. Tokens after the last full window are not counted.",
        family="diversity",
        needs=(),
        moves_with_size=False,
        undefined_when=_("there are fewer tokens than one window"),
    )

    window: int = 100

    def check(self) -> None:
        require_whole_number("window", self.window, 1, 10**9)

    def _scorer_of(self, tokens: Sequences) -> Scorer:
        def score(rows: Ints) -> Measurement:
            ids = tokens.take(rows).ids
            windows, left_over = divmod(len(ids), self.window)
            ordered = np.sort(ids[: len(ids) - left_over].reshape(windows, self.window))
            types = 1 + np.count_nonzero(np.diff(ordered), axis=1)
            parts = {"windows": windows, "tokens_left_over": left_over}
            value = float(divide(types.sum(), ordered.size))
            return Measurement(value, parts, pieces=types / self.window)

        return score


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
        undefined_when=_("there are fewer than two texts, or none has a token"),
    )

    order: int = 4

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)

    def _scorer_of(self, tokens: Sequences) -> Scorer:
        shared = list(map(_shared, ngrams(tokens, self.order)))

        def score(rows: Ints) -> Measurement:
            lengths = tokens.lengths[rows]
            if len(rows) < 2 or not lengths.any():
                return Measurement(math.nan, row_values=np.full(len(rows), math.nan))
            chosen = np.zeros(len(tokens), dtype=bool)
            chosen[rows] = True
            matches = np.column_stack([_matches(*each, chosen)[rows] for each in shared])
            totals = ngram_totals(lengths, self.order)
            precisions = divide(np.where(matches > 0, matches, _COUNT_FOR_NO_MATCH), totals, 1)
            mean = divide(np.log(precisions).sum(axis=1), (totals > 0).sum(axis=1), 0)
            brevity = np.minimum(0, 1 - divide(_closest_other(lengths), lengths, 1))
            values = np.where(matches[:, 0] > 0, np.exp(mean + brevity), 0)
            return Measurement(float(values.mean()), row_values=values)

        return score


def _shared(grams: Sequences) -> tuple[Ints, Ints, Ints]:
    """Each n-gram that several rows hold, with one of those rows and its count there."""
    again = (np.bincount(grams.ids) > 1)[grams.ids]
    gram, row, count = counts_by_sequence(grams.ids[again], grams.owners()[again])
    is_shared = np.bincount(gram) > 1
    kept = is_shared[gram]
    return (np.cumsum(is_shared) - 1)[gram[kept]], row[kept], count[kept]


def _matches(gram: Ints, row: Ints, count: Ints, chosen: Bools) -> Floats:
    """Clips each count at the highest among the other rows, which is the second highest of all."""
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
