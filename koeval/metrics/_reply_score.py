"""reply_score: how sensible and specific a reply is in its conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from koeval._arrays import Floats
from koeval._korean.replies import quality
from koeval._korean.replies.repetition import was_asked_for
from koeval._korean.replies.turns import NEAR_TURNS
from koeval.metrics._base import Card, Note
from koeval.metrics._batch import Batch
from koeval.metrics._card import Need
from koeval.metrics._registry import register
from koeval.metrics._replies import CHECK, MayEncode, exchanges
from koeval.metrics._reply_checks import (
    Echo,
    Evasive,
    ForeignScript,
    Refusal,
    RepeatedTurn,
    Repetition,
    SpeechShift,
)

# By these a reply fails its turn. A slip in one word is left to reply_error.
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
    )
    part_names = (*quality.Features._fields[:_PARTS], "flagged")

    def weights(self) -> tuple[object, ...]:
        return (self._weights(),)

    def values(self, batch: Batch) -> Floats:
        features, flagged = self.features(batch), self.flagged(batch)
        scores = quality.reply_score(features, flagged, self._weights())
        scores[[not each.reply.text.strip() for each in exchanges(batch)]] = 0
        scores = np.where(batch.has_prompt, scores, np.nan)
        return np.column_stack([scores, features[:, :_PARTS], flagged])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        by_check = [check.notes(batch) for check in _FAILURES]
        return [
            [note for notes in of_row for note in notes] for of_row in zip(*by_check, strict=True)
        ]

    def flagged(self, batch: Batch) -> Floats:
        found = zip(*(check.found(batch) for check in _FAILURES), strict=True)
        return np.array(list(map(any, found)), dtype=float)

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
            rows = np.array([row for row, *_ in before], dtype=int)
            np.maximum.at(found[:, -1], rows, self.closeness(batch, before))
        return found

    def _weights(self) -> quality.Weights:
        return quality.WEIGHTS if self.model is None else quality.WEIGHTS_WITH_MODEL
