"""Short answers against their references, by koeval's rule or by KorQuAD's."""

import string
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from koeval._korean.reading.text import Reading
from koeval._korean.replies import answers
from koeval._util.arrays import Floats
from koeval.metrics._base import Card, PairMean
from koeval.metrics._batch import Batch, readings
from koeval.metrics._registry import register

_KORQUAD_MARKS = str.maketrans(
    dict.fromkeys(string.punctuation) | dict.fromkeys("'\"《》<>\u3008\u3009()‘’", " ")
)
_ANSWER = Card(
    name="",
    summary="",
    use="Question answering. Particles, spacing and the spelling of numbers do not count.",
    mode=None,
    unit="morpheme",
    analysed=True,
)


def _of_pairs(batch: Batch, compare: Callable[[Reading, Reading], float]) -> Floats:
    predictions, references = readings(batch, batch.predictions), readings(batch, batch.references)
    return np.array(
        list(map(compare, (predictions[row] for row in batch.owner), references)), float
    )


def _korquad_pairs(batch: Batch) -> list[tuple[str, str]]:
    """The official rule sees the text as it was given."""
    predictions, references = (
        [" ".join(text.translate(_KORQUAD_MARKS).lower().split()) for text in texts.raw]
        for texts in (batch.predictions, batch.references)
    )
    return list(zip((predictions[row] for row in batch.owner), references, strict=True))


@dataclass(frozen=True, kw_only=True)
class _WithOfficialRule(PairMean):
    rule: Literal["koeval", "korquad"] = "koeval"

    def describe(self) -> Card:
        if self.rule == "korquad":
            return replace(self.card, unit="character", analysed=False, unwraps="nothing")
        return self.card

    def identity(self) -> Mapping[str, object]:
        return {"cleaned": False} if self.rule == "korquad" else {}


@register
@dataclass(frozen=True, kw_only=True)
class ExactMatch(_WithOfficialRule):
    card = replace(
        _ANSWER,
        name="exact_match",
        summary="Share of answers that equal a reference.",
        limits="A right answer in a full sentence fails: see contains. Knows no synonyms.",
    )

    def pair_values(self, batch: Batch) -> Floats:
        if self.rule == "korquad":
            return np.array([own == other for own, other in batch.shared(_korquad_pairs)], float)
        return _of_pairs(batch, answers.same)


@register
@dataclass(frozen=True, kw_only=True)
class AnswerF1(_WithOfficialRule):
    card = replace(
        _ANSWER,
        name="answer_f1",
        summary="F1 over the syllables of an answer.",
        limits="A wrong answer gets credit for syllables that it shares, such as a unit.",
    )

    def pair_values(self, batch: Batch) -> Floats:
        if self.rule == "korquad":
            pairs = batch.shared(_korquad_pairs)
            counts = ([Counter(text.replace(" ", "")) for text in pair] for pair in pairs)
            return np.array([answers.f1(*pair) for pair in counts])
        return _of_pairs(batch, answers.overlap)


@register
@dataclass(frozen=True, kw_only=True)
class Contains(PairMean):
    card = replace(
        _ANSWER,
        name="contains",
        summary="Share of answers in which a reference stands, for models that write sentences.",
        limits="An answer that denies the reference, or lists many guesses, passes too.",
    )

    # By these the verdict chooses the metric that fits the answers.
    part_names = ("sentence_answers", "sentence_references")

    def pair_values(self, batch: Batch) -> Floats:
        own, given = (
            np.array(list(map(answers.is_sentence, readings(batch, texts))))
            for texts in (batch.predictions, batch.references)
        )
        return np.column_stack([_of_pairs(batch, answers.holds), own[batch.owner], given])
