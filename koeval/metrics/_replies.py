"""What the metrics of replies share: a batch's turns, and their base classes."""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._corpus import History
from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading
from koeval._korean.replies.context import readable
from koeval._korean.replies.expectations import Expectation, is_blank, read_expectations
from koeval._korean.replies.topics import vectors_digest
from koeval._korean.replies.turns import NEAR_TURNS, Exchange, Utterance
from koeval._models import sentences
from koeval._models.encoder import unit_length
from koeval._models.stored import digest
from koeval._text.unwrapping import EVERYTHING, Wrapping
from koeval._util.arrays import Floats
from koeval._util.errors import InputError, shortened
from koeval._util.messages import _
from koeval.metrics._base import Card, Note, RowMean
from koeval.metrics._batch import RECENT_TURNS, Batch, readings
from koeval.metrics._encoding import encode_sentences, encoder_name, warn_of_truncation
from koeval.metrics._options import File

_REMEMBERED_TURNS = 40
_YES_OR_NO: dict[str, bool | None] = {
    "": None,
    **dict.fromkeys(("true", "1", "1.0", "yes", "y", "o", "예", "네"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "n", "x", "아니오", "아니요"), False),
}


def exchanges(batch: Batch, *, with_context: bool = False) -> list[Exchange]:
    """`with_context` analyses the nearest turns all at once, which is faster than one by one."""
    if with_context:
        batch.shared(_read_context)
    return batch.shared(_exchanges)


class _Utterances(dict[str, Utterance]):
    """By their text as given, so that a turn is made once for all rows that follow it."""

    def __init__(self, batch: Batch, only: Wrapping) -> None:
        self._batch = batch
        self._only = only

    def __missing__(self, raw: str) -> Utterance:
        self[raw] = Utterance(self._batch.texts([raw], self._only).unwrapped(0), self._read)
        return self[raw]

    def _read(self, text: str) -> Reading:
        known = self._batch.shared(_read_replies)
        if text not in known:
            _read(self._batch, known, [text])
        return known[text]


def _exchanges(batch: Batch) -> list[Exchange]:
    replies, prompts = (batch.shared(_Utterances, only) for only in (EVERYTHING, Wrapping.MARKUP))
    found = []
    for row, reply in enumerate(batch.predictions.raw):
        prompt, *earlier_prompts = map(prompts.__getitem__, batch.recent(row, "user") or [""])
        earlier_replies = list(map(replies.__getitem__, batch.recent(row, "assistant")))
        found.append(Exchange(replies[reply], prompt, earlier_prompts, earlier_replies))
    return found


def system_messages(batch: Batch) -> list[list[Utterance]]:
    """For each row, oldest first, however long ago they came."""
    made = batch.shared(_Utterances, Wrapping.MARKUP)
    places: dict[int, list[int]] = {}  # in each conversation, which its rows share
    found = []
    for row in batch.rows:
        turns = row.history.turns if isinstance(row.history, History) else row.history
        if id(turns) not in places:
            places[id(turns)] = [n for n, turn in enumerate(turns) if turn.role == "system"]
        own = places[id(turns)][: bisect_left(places[id(turns)], len(row.history))]
        found.append([made[turns[n].text] for n in own[-RECENT_TURNS:]])
    return found


def earlier_turns(batch: Batch, row: int) -> Iterator[tuple[str, Utterance]]:
    """The system messages and the latest turns, with their roles, oldest first."""
    replies, others = (batch.shared(_Utterances, only) for only in (EVERYTHING, Wrapping.MARKUP))
    yield from (("system", message) for message in batch.shared(system_messages)[row])
    for role, text in batch.rows[row].history[-_REMEMBERED_TURNS:]:
        if role == "assistant":
            yield role, replies[text]
        elif role in ("user", "tool"):
            yield role, others[readable(text) if role == "tool" else text]


def _read_replies(batch: Batch) -> dict[str, Reading]:
    return {reading.text: reading for reading in readings(batch, batch.predictions)}


def _read_context(batch: Batch) -> None:
    known = batch.shared(_read_replies)
    near = dict.fromkeys(
        turn.text
        for _reply, prompt, prompts, replies in batch.shared(_exchanges)
        for turn in (prompt, *prompts[: NEAR_TURNS - 1], *replies[:NEAR_TURNS])
    )
    _read(batch, known, [text for text in near if text not in known])


def _read(batch: Batch, known: dict[str, Reading], texts: list[str]) -> None:
    known.update(zip(texts, readings(batch, batch.texts(texts, Wrapping.NONE)), strict=True))


def expectations(batch: Batch) -> list[list[Expectation]]:
    """Those of each row's `expect` column."""
    found = []
    for row in batch.rows:
        try:
            found.append(read_expectations(row.extras.get("expect")))
        except InputError as error:
            raise InputError(row.name() + ": " + error.args[0]) from None
    return found


def answerable(batch: Batch) -> list[bool | None]:
    """Whether each row should get an answer, by its column `answerable`. None if it is empty."""
    found = []
    for row in batch.rows:
        cell = row.extras.get("answerable")
        word = "" if is_blank(cell) else str(cell).strip().lower()
        if word not in _YES_OR_NO:
            problem = _("has answerable {value}, and not true or false", value=shortened(cell))
            raise InputError(row.name() + " " + problem + ".")
        found.append(_YES_OR_NO[word])
    return found


def should_refuse(batch: Batch) -> list[bool | None]:
    """What each row says of a refusal, by `refuses` or `answerable`. None if it says nothing."""
    rows = zip(batch.shared(expectations), batch.shared(answerable), strict=True)
    return [dict(own).get("refuses", None if can is None else not can) for own, can in rows]


def flags_of(notes: Sequence[Sequence[Note] | None]) -> Floats:
    """1 for a row with notes, 0 for one without, and NaN for None."""
    return np.array([np.nan if own is None else bool(own) for own in notes], dtype=float)


def with_unwrapped(kind: str, reply: Utterance, find: Callable[[str], list[Finding]]) -> list[Note]:
    """What `find` finds in the reply as given. What unwrapping took away has no position."""
    text, given = reply.text, reply.unwrapped.given
    notes = [
        Note(kind, text[each.start : each.end], "", each.start, each.end) for each in find(text)
    ]
    if given != text:
        placed = {note.text for note in notes}
        every = dict.fromkeys(given[each.start : each.end] for each in find(given))
        notes += [Note(kind, words) for words in every if words not in placed]
    return notes


CHECK = Card(
    name="",
    summary="",
    use="Dialog and language-model output, to find rows to read.",
    family="check",
    needs=(),
    higher_is_better=False,
    mode=None,
    unit="character",
    undefined_when=_("there is no user turn to reply to"),
)
ANALYSED_CHECK = replace(CHECK, unit="morpheme", analysed=True)

_LONGEST_NOTE = 200


@dataclass(frozen=True, kw_only=True)
class OfReplies(RowMean):
    def weights(self) -> tuple[object, ...]:
        return ()

    def identity(self) -> Mapping[str, object]:
        return {"weights": digest([vectors_digest(), *self.weights()])}


@dataclass(frozen=True, kw_only=True)
class Flag(OfReplies):
    """A row is 1 if anything is found in it."""

    @abstractmethod
    def findings(self, batch: Batch) -> list[list[Finding]]: ...

    def found(self, batch: Batch) -> list[list[Finding]]:
        return batch.shared(_findings, self)

    def spans(self, batch: Batch) -> list[list[tuple[int, int]]]:
        """For each row, the start and end of each finding in the cleaned prediction."""
        return [[(each.start, each.end) for each in found] for found in self.found(batch)]

    def values(self, batch: Batch) -> Floats:
        flags = np.array(list(map(bool, self.found(batch))), dtype=float)
        return np.where(batch.has_prompt, flags, np.nan) if self.card.reads_prompts else flags

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        name = self.card.name
        return [
            [
                Note(name, text[start:end][:_LONGEST_NOTE], better, start, end)
                for start, end, better, *_rest in found
            ]
            if found
            else ()
            for text, found in zip(batch.predictions.cleaned, self.found(batch), strict=True)
        ]


def _findings(batch: Batch, check: Flag) -> list[list[Finding]]:
    """Equal checks share this, so one runs once for itself and for `reply_error`."""
    return check.findings(batch)


# Encoders differ in the cosine that they give to unrelated texts: near 0 for some, .8 for others.
_UNRELATED = (
    "비밀번호를 잊어버렸는데 어떻게 찾나요?",
    "된장찌개에는 애호박과 두부를 넣어 보세요.",
    "어제 축구 경기 정말 재미있었어.",
    "대출 금리는 신용 등급에 따라 정해집니다.",
    "고양이가 자꾸 소파를 긁어요.",
    "부산행 열차는 3번 승강장에서 출발합니다.",
    "삼각형의 넓이는 어떻게 구해?",
    "기침이 오래가면 병원에서 진료를 받으세요.",
)


@dataclass(frozen=True, kw_only=True)
class MayEncode(OfReplies):
    model: File | None = None

    def prepare(self, corpus: Callable[[], Batch]) -> Any:
        return None if self.model is None else encoder_name(self.model)

    def identity(self) -> Mapping[str, object]:
        return {**super().identity(), "model": self.state}

    def closeness(self, batch: Batch, pairs: Sequence[tuple[int, Utterance, Utterance]]) -> Floats:
        """For each row and two of its turns: about 0 if they are unrelated, and at most 1."""
        if not pairs:
            return np.zeros(0)
        encoder = sentences.load(str(self.model), "auto")
        texts = [turn.text for _row, *turns in pairs for turn in turns]
        vectors, cut = encode_sentences(batch, texts, encoder)
        cut_rows = [pairs[place // 2][0] for place in np.flatnonzero(cut).tolist()]
        mask = np.isin(np.arange(len(batch)), cut_rows)
        warn_of_truncation(batch, "turn", mask.tolist(), encoder.transformer.positions)
        vectors = unit_length(vectors)
        unrelated = unit_length(encode_sentences(batch, _UNRELATED, encoder)[0])
        chance = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()
        cosines = (vectors[::2] * vectors[1::2]).sum(axis=1, dtype=float)
        return np.asarray((cosines - chance) / (1 - chance))
