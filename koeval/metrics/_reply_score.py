"""What sums up a bot's replies: `reply_error`, `reply_score` and `commonest_reply`."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from koeval._korean.replies import quality
from koeval._korean.replies.repetition import was_asked_for
from koeval._korean.replies.turns import NEAR_TURNS
from koeval._util.arrays import Floats, Ints
from koeval.metrics._base import Card, Measurement, Need, Note, Scorer, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._claim_checking import ChecksClaims
from koeval.metrics._registry import register
from koeval.metrics._replies import (
    ANALYSED_CHECK,
    CHECK,
    MayEncode,
    OfReplies,
    exchanges,
    flags_of,
    should_refuse,
    system_messages,
    with_unwrapped,
)
from koeval.metrics._reply_checks import (
    Echo,
    Evasive,
    ForeignScript,
    HonorificError,
    MixedSpeech,
    ParticleError,
    Refusal,
    RepeatedTurn,
    Repetition,
    SpeechShift,
    TemplateResidue,
    Translationese,
    debris,
)
from koeval.metrics._service_checks import (
    broken_instructions,
    contradictions,
    leaks,
    unmet_expectations,
)

# off_topic is left out: among good replies its false alarms would outnumber all real faults.
_CHECKS = (
    ParticleError(), TemplateResidue(), HonorificError(), Translationese(), Refusal(), Evasive(),
    RepeatedTurn(), SpeechShift(), MixedSpeech(), Repetition(), ForeignScript(), Echo(),
)  # fmt: skip
_OF_THE_JOB = ("personal_data", "expectation_error", "instruction_error", "contradiction")


@register
@dataclass(frozen=True, kw_only=True)
class ReplyError(ChecksClaims, OfReplies):
    card = replace(
        ANALYSED_CHECK,
        name="reply_error",
        summary="Share of replies that any check of replies flags, off_topic aside.",
        limits="A flag rate, not an error rate. A refusal counts only where an answer is due.",
        revision=2,
    )
    part_names = (*(check.card.name for check in _CHECKS), "leftover", *_OF_THE_JOB)

    def identity(self) -> dict[str, object]:
        return {**super().identity(), "vectors": OfReplies.identity(self)["weights"]}

    def values(self, batch: Batch) -> Floats:
        flags = list(map(flags_of, self._by_check(batch)))
        return np.column_stack([np.max(flags, axis=0), *np.nan_to_num(flags)])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        found = []
        for of_row in zip(*self._by_check(batch), strict=True):
            # Two checks of speech levels may mark the same word.
            once = {n[1:4]: n for notes in reversed(of_row) for n in notes or ()}
            found.append(sorted(once.values(), key=lambda note: note.start))
        return found

    def _by_check(self, batch: Batch) -> list[Sequence[Sequence[Note] | None]]:
        """In the order of the parts. A row is None where the claim checker gave no answer."""
        return [*batch.shared(_by_rules), batch.shared(contradictions, self.checker())]


def _by_rules(batch: Batch) -> list[Sequence[Sequence[Note]]]:
    replies = [each.reply for each in exchanges(batch, with_context=True)]
    by_name = {check.card.name: list(check.notes(batch)) for check in _CHECKS}
    for row, required in enumerate(batch.shared(should_refuse)):
        if required is not False:
            by_name["refusal"][row] = ()
        if not batch.has_prompt[row]:
            by_name["evasive"][row] = ()
    leftovers = [with_unwrapped("leftover", reply, debris) for reply in replies]
    unmet, broken = batch.shared(unmet_expectations), batch.shared(broken_instructions)
    return [
        *by_name.values(),
        leftovers,
        batch.shared(leaks),
        [own or () for own in unmet],
        [own or () for own in broken],
    ]


# These make a whole reply useless. A slip in one word is left to reply_error.
_FAILURES = (
    Echo(),
    Repetition(),
    ForeignScript(),
    Refusal(),
    Evasive(),
    RepeatedTurn(),
    SpeechShift(),
)
_PARTS = len(quality.Features._fields) - len(quality.Features._field_defaults)


@register
@dataclass(frozen=True, kw_only=True)
class ReplyScore(MayEncode):
    card = Card(
        name="reply_score",
        summary="How sensible and specific a reply is in its context.",
        use="Chatbots, to compare systems on the same conversations with no reference.",
        limits="Fitted to small talk, and a weak guide to one reply. Checks no facts or grammar.",
        family="meaning",
        needs=(Need.PROMPTS,),
        mode=None,
        unit="morpheme",
        analysed=True,
        undefined_when=CHECK.undefined_when,
        revision=2,
    )
    part_names = (*quality.Features._fields[:_PARTS], "flagged", "small_talk")

    def weights(self) -> tuple[object, ...]:
        return (self._weights(),)

    def values(self, batch: Batch) -> Floats:
        features, flagged = self.features(batch), self.flagged(batch)
        scores = quality.reply_score(features, flagged, self._weights())
        scores[[not each.reply.text.strip() for each in exchanges(batch)]] = 0
        scores = np.where(batch.has_prompt, scores, np.nan)
        # A system message or a tool shows that the bot has a job.
        small_talk = [
            not system and not batch.recent(row, "tool") and quality.is_small_talk(exchange)
            for row, (exchange, system) in enumerate(
                zip(exchanges(batch), batch.shared(system_messages), strict=True)
            )
        ]
        return np.column_stack([scores, features[:, :_PARTS], flagged, small_talk])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        by_check = [check.notes(batch) for check in _FAILURES]
        return [
            [note for notes in of_row for note in notes] for of_row in zip(*by_check, strict=True)
        ]

    def flagged(self, batch: Batch) -> Floats:
        found = {type(check): list(map(bool, check.found(batch))) for check in _FAILURES}
        required = np.array(batch.shared(should_refuse), dtype=bool)
        return np.asarray(np.any([found.pop(Refusal) & ~required, *found.values()], axis=0), float)

    def features(self, batch: Batch) -> Floats:
        every = exchanges(batch, with_context=True)
        found = np.array(list(map(quality.features, every)), dtype=float)
        if self.model is not None:
            asked = [(row, each.reply, each.prompt) for row, each in enumerate(every)]
            has_own_words = [not quality.only_parrots(each) for each in every]
            found[:, -2] = self.closeness(batch, asked).clip(0, 1) * has_own_words
            before = [
                (row, each.reply, turn)
                for row, each in enumerate(every)
                if not was_asked_for(each)
                for turn in each.earlier_replies[:NEAR_TURNS]
            ]
            rows = np.array([row for row, *_turns in before], dtype=int)
            np.maximum.at(found[:, -1], rows, self.closeness(batch, before))
        return found

    def _weights(self) -> quality.Weights:
        return quality.WEIGHTS if self.model is None else quality.WEIGHTS_WITH_MODEL


@register
@dataclass(frozen=True, kw_only=True)
class CommonestReply(SetMetric):
    card = Card(
        name="commonest_reply",
        summary="Share of rows that get a system's most frequent reply.",
        use="Dialog and answers, to notice a bot that always says the same.",
        limits="Replies must be equal, spaces and punctuation aside.",
        family="diversity",
        needs=(),
        higher_is_better=None,
        mode=None,
        has_interval=False,
        moves_with_size=False,
    )

    def features(self, batch: Batch) -> list[int]:
        texts = ("".join(filter(str.isalnum, text)) for text in batch.predictions.cleaned)
        return [zlib.crc32(text.encode()) for text in texts]

    def scorer(self, chunks: list[list[int]]) -> Scorer:
        replies = np.concatenate(chunks)

        def score(rows: Ints) -> Measurement:
            return Measurement(np.unique(replies[rows], return_counts=True)[1].max() / len(rows))

        return score
