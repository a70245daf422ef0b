"""Checks of dialog and language-model output that need no reference."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from koeval._arrays import Floats
from koeval._korean.replies import speech
from koeval._korean.replies.copying import echo_span
from koeval._korean.replies.loops import loops
from koeval._korean.replies.prose import without_code
from koeval._korean.replies.scripts import foreign_spans
from koeval._text.patterns import LEFTOVER
from koeval.metrics._base import Card, Note
from koeval.metrics._batch import Batch
from koeval.metrics._means import RowMean
from koeval.metrics._readings import readings
from koeval.metrics._registry import register

_Spans = list[tuple[int, int]]

_CHECK = Card(
    name="",
    summary="",
    use="Dialog and language-model output, to find rows to read.",
    family="check",
    needs=(),
    higher_is_better=False,
    mode=None,
    unit="character",
)
_SPEECH_CHECK = replace(_CHECK, unit="morpheme", analysed=True)
# Besides special tokens: broken bytes, byte tokens and SentencePiece's mark for a space.
_DEBRIS = re.compile(rf"{LEFTOVER.pattern}|\ufffd+|<0x[0-9A-F]{{2}}>|(?<![▁-█])▁(?=\w)")
_LONGEST_NOTE = 200


def _endings(batch: Batch) -> list[list[speech.Ending]]:
    texts = batch.predictions
    return [
        speech.endings(reading, texts.unwrapped(row))
        for row, reading in enumerate(readings(batch, texts))
    ]


@register
@dataclass(frozen=True, kw_only=True)
class Polite(RowMean):
    card = replace(
        _SPEECH_CHECK,
        name="polite",
        summary="Share of replies in polite speech. The parts are the shares of the four levels.",
        use="Dialog, to see whether a system keeps the register that it was given.",
        limits="Reads sentence endings, not honorifics or tone.",
        higher_is_better=None,
        undefined_when="no sentence has an ending that shows its speech level",
    )
    part_names = tuple(speech.LEVELS)

    def values(self, batch: Batch) -> Floats:
        values = np.full((len(batch), 1 + len(self.part_names)), np.nan)
        for row, endings in enumerate(batch.shared(_endings)):
            if endings:
                level = speech.main_level(endings)
                values[row] = [level in speech.POLITE_LEVELS, *map(level.__eq__, self.part_names)]
        return values

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [
            [Note("speech_level", speech.LEVELS[speech.main_level(endings)])] if endings else []
            for endings in batch.shared(_endings)
        ]


@dataclass(frozen=True, kw_only=True)
class _Flag(RowMean):
    """A row is 1 if it has any offending span."""

    @abstractmethod
    def spans(self, batch: Batch) -> list[_Spans]: ...

    def values(self, batch: Batch) -> Floats:
        return np.array(list(map(bool, batch.shared(self.spans))), dtype=float)

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        name = self.card.name
        return [
            [Note(name, text[start:end][:_LONGEST_NOTE], "", start, end) for start, end in spans]
            for text, spans in zip(batch.predictions.cleaned, batch.shared(self.spans), strict=True)
        ]


@register
@dataclass(frozen=True, kw_only=True)
class MixedSpeech(_Flag):
    card = replace(
        _SPEECH_CHECK,
        name="mixed_speech",
        summary="Share of replies that mix polite and plain sentences.",
        limits="합쇼체 with 해요체 is natural, and passes. A poem in a polite reply does not.",
    )

    def spans(self, batch: Batch) -> list[_Spans]:
        found = []
        rows = zip(
            batch.shared(_endings), batch.predictions.cleaned, batch.sources.cleaned, strict=True
        )
        for endings, reply, prompt in rows:
            found.append([(each.start, each.end) for each in speech.slips(endings, reply, prompt)])
        return found


@register
@dataclass(frozen=True, kw_only=True)
class Repetition(_Flag):
    card = replace(
        _CHECK,
        name="repetition",
        summary="Share of replies that loop, saying the same thing three times or more.",
        limits="A refrain is flagged too. A point that is repeated in other words is not.",
    )

    def spans(self, batch: Batch) -> list[_Spans]:
        return list(map(loops, batch.predictions.cleaned))


@register
@dataclass(frozen=True, kw_only=True)
class ForeignScript(_Flag):
    card = replace(
        _CHECK,
        name="foreign_script",
        summary="Share of replies where Chinese, Japanese, another script or English leaks in.",
        limits="Latin words, code, Hanja glosses and what the prompt asks for all pass.",
    )

    def spans(self, batch: Batch) -> list[_Spans]:
        references = map("\n".join, batch.by_row(batch.references.cleaned))
        return list(
            map(foreign_spans, batch.predictions.cleaned, batch.sources.cleaned, references)
        )


@register
@dataclass(frozen=True, kw_only=True)
class Leftover(_Flag):
    card = replace(
        _CHECK,
        name="leftover",
        summary="Share of replies with what a decoder left behind, such as </s> or broken bytes.",
        limits="Knows the special tokens of common models only.",
        unwraps="nothing",
    )

    def spans(self, batch: Batch) -> list[_Spans]:
        return [
            [match.span() for match in _DEBRIS.finditer(without_code(text))]
            for text in batch.predictions.cleaned
        ]


@register
@dataclass(frozen=True, kw_only=True)
class Echo(_Flag):
    card = replace(
        _CHECK,
        name="echo",
        summary="Share of replies that say the prompt back.",
        limits="A task that asks for a light edit of the prompt is flagged too.",
        needs=("sources",),
    )

    def spans(self, batch: Batch) -> list[_Spans]:
        found = map(echo_span, batch.predictions.cleaned, batch.sources.cleaned)
        return [[span] if span else [] for span in found]
