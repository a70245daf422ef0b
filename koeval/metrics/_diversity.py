"""Distinct-N, Unique-N, entropy and MSTTR."""

import math
from abc import abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from koeval._arrays import Ints, divide
from koeval._errors import InputError, require_whole_number
from koeval._kernels.ngrams import ngrams
from koeval._kernels.sequences import EncodedChunk, join_chunks
from koeval._limits import MAX_ORDER
from koeval.metrics._base import Card, Measurement, Scorer, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register

_NO_NGRAMS = "no text is long enough to hold an n-gram of that order"


@dataclass(frozen=True, kw_only=True)
class Diversity(SetMetric):
    """A set metric of the predictions' tokens."""

    def features(self, batch: Batch) -> EncodedChunk:
        return batch.predictions.encoded()


@dataclass(frozen=True, kw_only=True)
class _OfNgramCounts(Diversity):
    order: int = 1

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)

    @abstractmethod
    def measure(self, counts: Ints, tokens: int) -> tuple[float, dict[str, Any]]:
        """The value and any further parts, from the count of each n-gram that occurs."""

    def scorer(self, chunks: list[EncodedChunk]) -> Scorer:
        tokens = join_chunks(chunks)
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
        summary="Different n-grams over all n-grams of the system: distinct1, distinct2 and so on.",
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
        summary="How many n-grams occur exactly once: unique1, unique2 and so on.",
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
        summary="Shannon entropy of the system's n-grams: entropy1, entropy2 and so on.",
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
            raise InputError("base must be above 1.")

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
        undefined_when="there are fewer tokens than one window",
    )

    window: int = 100

    def check(self) -> None:
        require_whole_number("window", self.window, 1, 10**9)

    def scorer(self, chunks: list[EncodedChunk]) -> Scorer:
        tokens = join_chunks(chunks)

        def score(rows: Ints) -> Measurement:
            ids = tokens.take(rows).ids
            windows, left_over = divmod(len(ids), self.window)
            ordered = np.sort(ids[: len(ids) - left_over].reshape(windows, self.window))
            types = 1 + np.count_nonzero(np.diff(ordered), axis=1)
            parts = {"windows": windows, "tokens_left_over": left_over}
            value = float(divide(types.sum(), ordered.size))
            return Measurement(value, parts, pieces=types / self.window)

        return score
