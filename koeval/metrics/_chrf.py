"""chrF and chrF++."""

import string
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._kernels.ngrams import ngram_totals
from koeval._kernels.pairs import Pairs
from koeval._kernels.sequences import Sequences, Vocabulary
from koeval._util.arrays import Floats, divide, f_measure
from koeval._util.errors import InputError, require_whole_number
from koeval._util.limits import MAX_ORDER
from koeval._util.messages import _
from koeval.metrics._base import Card, Pooled
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register


@register
@dataclass(frozen=True, kw_only=True)
class Chrf(Pooled):
    """A pair's counts are its matches, its prediction's n-grams and its reference's, by order."""

    card = Card(
        name="chrf",
        summary="Overlap with the reference in runs of characters. chrf++ counts tokens too.",
        use="Translation. It ignores spacing. Only chrf++ needs the analyser.",
        limits="Counts punctuation and letter case, as sacrebleu does.",
        mode=None,
        unit="character",
        aliases={"chrf++": {"word_order": 2}},
        chance_floor=True,
    )

    order: int = 6
    word_order: int = 0
    beta: float = 2

    def check(self) -> None:
        require_whole_number("order", self.order, 1, MAX_ORDER)
        require_whole_number("word_order", self.word_order, 0, MAX_ORDER)
        if not 0 < self.beta <= 1000:
            raise InputError(_("beta must be above 0 and at most 1,000."))

    def describe(self) -> Card:
        return replace(self.card, mode="capped") if self.word_order else self.card

    @property
    def width(self) -> int:
        return 3 * (self.order + self.word_order)

    def pair_counts(self, batch: Batch) -> Floats:
        counts = [_counts(batch.shared(_character_pairs), self.order)]
        if self.word_order:
            words = _sacrebleu_words(batch) if batch.mode == "pretokenized" else batch.pairs
            counts.append(_counts(words, self.word_order))
        return np.concatenate(counts, axis=2).reshape(-1, self.width)

    def score(self, counts: Floats) -> Floats:
        return f_measure(*_precision_and_recall(counts), self.beta)

    def count_parts(self, counts: Floats) -> dict[str, Any]:
        precision, recall = _precision_and_recall(counts[None])
        return {"precision": float(precision[0]), "recall": float(recall[0])}


def _precision_and_recall(counts: Floats) -> tuple[Floats, Floats]:
    matches, predicted, wanted = np.split(counts, 3, axis=1)
    orders = ((predicted > 0) & (wanted > 0)).sum(axis=1)
    return (
        divide(divide(matches, predicted, 0).sum(axis=1), orders, 0),
        divide(divide(matches, wanted, 0).sum(axis=1), orders, 0),
    )


def _counts(pairs: Pairs, order: int) -> Floats:
    wanted = ngram_totals(pairs.references.lengths, order)
    # If the reference is too short for an order, that order does not count.
    predicted = ngram_totals(pairs.predictions.lengths, order) * (wanted > 0)
    return np.stack([pairs.matches(order), predicted, wanted], axis=1)


def _character_pairs(batch: Batch) -> Pairs:
    predictions, references = (
        Sequences.of_characters(["".join(text.split()) for text in side.cleaned])
        for side in (batch.predictions, batch.references)
    )
    return Pairs(predictions, references, batch.owner)


def _sacrebleu_words(batch: Batch) -> Pairs:
    """chrF++ as published splits one punctuation mark from the edge of a word."""
    vocabulary = Vocabulary()
    predictions, references = (
        vocabulary.encode([[part for word in text for part in _split(word)] for text in side.forms])
        for side in (batch.predictions, batch.references)
    )
    return Pairs(predictions, references, batch.owner)


def _split(word: str) -> tuple[str, ...]:
    if len(word) > 1 and word[-1] in string.punctuation:
        return word[:-1], word[-1]
    if len(word) > 1 and word[0] in string.punctuation:
        return word[0], word[1:]
    return (word,)
