"""Checks of dialog and language-model output that need no reference."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from koeval._arrays import Floats
from koeval._korean.findings import Finding
from koeval._korean.replies import shifts, speech
from koeval._korean.replies.copying import echo_span
from koeval._korean.replies.loops import loops
from koeval._korean.replies.prose import without_code
from koeval._korean.replies.scripts import foreign_spans
from koeval._text.clean import LEFTOVER
from koeval.metrics._base import Note
from koeval.metrics._batch import Batch
from koeval.metrics._card import Need
from koeval.metrics._exchanges import exchanges
from koeval.metrics._flags import ANALYSED_CHECK, CHECK, Flag, OfReplies
from koeval.metrics._registry import register

# Besides special tokens: broken bytes, byte tokens and SentencePiece's mark for a space.
_DEBRIS = re.compile(rf"{LEFTOVER.pattern}|\ufffd+|<0x[0-9A-F]{{2}}>|(?<![▁-█])▁(?=\w)")


def _endings(batch: Batch) -> list[list[speech.Ending]]:
    return [speech.endings(exchange.reply) for exchange in exchanges(batch)]


def debris(text: str) -> list[Finding]:
    return [Finding(*match.span()) for match in _DEBRIS.finditer(without_code(text))]


@register
@dataclass(frozen=True, kw_only=True)
class Polite(OfReplies):
    card = replace(
        ANALYSED_CHECK,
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


@register
@dataclass(frozen=True, kw_only=True)
class MixedSpeech(Flag):
    card = replace(
        ANALYSED_CHECK,
        name="mixed_speech",
        summary="Share of replies that mix polite and plain sentences.",
        limits="합쇼체 with 해요체 passes, as do lists, quotations and paragraphs in 해라체.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(shifts.mixed, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class Repetition(Flag):
    card = replace(
        CHECK,
        name="repetition",
        summary="Share of replies that loop, saying the same thing three times or more.",
        limits="A refrain is flagged too. A point that is repeated in other words is not.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return [[Finding(*span) for span in loops(text)] for text in batch.predictions.cleaned]


@register
@dataclass(frozen=True, kw_only=True)
class ForeignScript(Flag):
    card = replace(
        CHECK,
        name="foreign_script",
        summary="Share of replies where Chinese, Japanese, another script or English leaks in.",
        limits="Latin words, code, Hanja glosses and what the prompt asks for all pass.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        references = map("\n".join, batch.by_row(batch.references.cleaned))
        given = (
            prompt if source in ("", prompt) else f"{source}\n{prompt}"
            for source, prompt in zip(batch.sources.cleaned, batch.prompts.cleaned, strict=True)
        )
        found = map(foreign_spans, batch.predictions.cleaned, given, references)
        return [[Finding(*span) for span in spans] for spans in found]


@register
@dataclass(frozen=True, kw_only=True)
class Leftover(Flag):
    card = replace(
        CHECK,
        name="leftover",
        summary="Share of replies with what a decoder left behind, such as </s> or broken bytes.",
        limits="Knows the special tokens of common models only.",
        unwraps="nothing",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(debris, batch.predictions.cleaned))


@register
@dataclass(frozen=True, kw_only=True)
class Echo(Flag):
    card = replace(
        CHECK,
        name="echo",
        summary="Share of replies that say the prompt back.",
        limits="A task that asks for a light edit of the prompt is flagged too.",
        needs=(Need.PROMPTS,),
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        found = map(echo_span, batch.predictions.cleaned, batch.prompts.cleaned)
        return [[Finding(*span)] if span else [] for span in found]
