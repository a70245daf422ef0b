"""Checks of a reply's Korean, and of its place in the conversation. They need no reference."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from koeval._korean.findings import Finding
from koeval._korean.replies import speech, topics
from koeval._korean.replies.honorifics import misplaced_honour
from koeval._korean.replies.particles import wrong_particles
from koeval._korean.replies.refusals import declining, evasion, refusal
from koeval._korean.replies.repetition import echo_span, loops, repeated
from koeval._korean.replies.residue import foreign_spans, residue
from koeval._korean.replies.translationese import translationese
from koeval._korean.replies.turns import without_code
from koeval._text.clean import LEFTOVER
from koeval._util.arrays import Floats
from koeval._util.messages import _
from koeval.metrics._base import Card, Need, Note
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register
from koeval.metrics._replies import (
    ANALYSED_CHECK,
    CHECK,
    Flag,
    MayEncode,
    OfReplies,
    exchanges,
    should_refuse,
)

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
        undefined_when=_("no sentence has an ending that shows its speech level"),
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
        revision=2,
        summary="Share of replies that mix polite and plain sentences.",
        limits="합쇼체 with 해요체 passes, as do lists, quotations and paragraphs in 해라체.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(speech.mixed_levels, exchanges(batch)))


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


_RELATED = 0.2  # a cosine


def _card(name: str, summary: str, limits: str, *needs: Need, revision: int = 1) -> Card:
    card = replace(ANALYSED_CHECK, name=name, summary=summary, limits=limits, needs=needs)
    return replace(card, revision=revision)


@register
@dataclass(frozen=True, kw_only=True)
class ParticleError(Flag):
    card = _card(
        "particle_error",
        "Share of replies with a particle in the wrong form: 상품를, 서울으로, 3를.",
        "Judges the form, not the choice of particle. A word with two readings takes either.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(wrong_particles, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class TemplateResidue(Flag):
    card = _card(
        "template_residue",
        "Share of replies with an unfilled slot or a leaked turn: 을(를), {name}, [고객명], User:.",
        "Code, menu names and a form or a dialogue that the user asked for all pass.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(residue, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class HonorificError(Flag):
    card = _card(
        "honorific_error",
        "Share of replies that honour a thing (커피 나오셨습니다) or the speaker.",
        "Knows the goods and steps of customer service. Does not see honour that is missing.",
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(misplaced_honour, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class Translationese(Flag):
    card = _card(
        "translationese",
        "Share of replies with a doubled passive, a needless 당신 or a run of English idioms.",
        "Knows common patterns only. A bot that says 당신 by design is flagged too.",
        revision=2,
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(translationese, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class Refusal(Flag):
    card = replace(
        ANALYSED_CHECK,
        name="refusal",
        summary="Share of replies that decline to help, and offer nothing instead.",
        limits="A rate, not a fault. To require or forbid a refusal, use an expectation.",
        higher_is_better=None,
        revision=2,
    )
    # The share that declines, even with an offer, although the row does not require it.
    part_names = ("unrequired",)

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(refusal, exchanges(batch, with_context=True)))

    def values(self, batch: Batch) -> Floats:
        rows = zip(exchanges(batch, with_context=True), batch.shared(should_refuse), strict=True)
        unrequired = [not required and bool(declining(each)) for each, required in rows]
        return np.column_stack([super().values(batch), unrequired])


@register
@dataclass(frozen=True, kw_only=True)
class Evasive(Flag):
    card = _card(
        "evasive",
        "Share of replies that meet a question with filler, a bare 모르겠어요 or nothing at all.",
        "Knows stock phrases. A detailed reply that misses the point passes.",
        Need.PROMPTS,
        revision=2,
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(evasion, exchanges(batch, with_context=True)))


@register
@dataclass(frozen=True, kw_only=True)
class OffTopic(MayEncode, Flag):
    card = _card(
        "off_topic",
        "Share of replies about another subject than the user's.",
        "Flags some apt replies in other words, and misses another answer on the same subject.",
        Need.PROMPTS,
        revision=2,
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        every = exchanges(batch, with_context=True)
        pairs = [
            (row, exchange.reply, turn)
            for row, exchange in enumerate(every)
            if topics.may_be_off_topic(exchange)
            for turn in topics.context(exchange)
        ]
        closeness = np.array([topics.closeness(reply, turn) for _row, reply, turn in pairs])
        if self.model is not None:  # they err on different rows, so together they err less
            closeness = (closeness + self.closeness(batch, pairs)) / 2
        rows = np.array([row for row, *_turns in pairs], dtype=int)
        unrelated = set(rows.tolist()) - set(rows[closeness >= _RELATED].tolist())
        return [each.reply.whole() if row in unrelated else [] for row, each in enumerate(every)]


@register
@dataclass(frozen=True, kw_only=True)
class RepeatedTurn(Flag):
    card = _card(
        "repeated_turn",
        "Share of replies that give an earlier reply again, although the user did not ask for it.",
        "Looks 100 turns back. A repeat in other words passes.",
        Need.PROMPTS,
        revision=2,
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(repeated, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class SpeechShift(Flag):
    card = _card(
        "speech_shift",
        "Share of replies that shift between 존댓말 and 반말, within a turn or from earlier ones.",
        "A bot that keeps the wrong level from the start passes: see polite.",
        revision=2,
    )

    def findings(self, batch: Batch) -> list[list[Finding]]:
        return list(map(speech.shifted_level, exchanges(batch, with_context=True)))
