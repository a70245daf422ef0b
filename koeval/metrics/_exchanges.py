"""A batch's replies among their earlier turns, which all metrics of replies share."""

from koeval._korean.reading.text import Reading
from koeval._korean.replies.utterance import NEAR_TURNS, Exchange, Utterance
from koeval._text.unwrapping import EVERYTHING, Wrapping
from koeval.metrics._batch import Batch
from koeval.metrics._readings import readings


def exchanges(batch: Batch, *, with_context: bool = False) -> list[Exchange]:
    """`with_context` analyses the nearest turns all at once, which is faster than one by one."""
    if with_context:
        batch.shared(_read_context)
    return batch.shared(_exchanges)


class _Utterances(dict[str, Utterance]):
    """One speaker's, by their text as given. A turn is made once for all rows that it precedes."""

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
    replies, prompts = _Utterances(batch, EVERYTHING), _Utterances(batch, Wrapping.MARKUP)
    found = []
    for row, reply in enumerate(batch.predictions.raw):
        prompt, *earlier_prompts = map(prompts.__getitem__, batch.recent(row, "user") or [""])
        earlier_replies = list(map(replies.__getitem__, batch.recent(row, "assistant")))
        found.append(Exchange(replies[reply], prompt, earlier_prompts, earlier_replies))
    return found


def _read_replies(batch: Batch) -> dict[str, Reading]:
    return {reading.text: reading for reading in readings(batch, batch.predictions)}


def _read_context(batch: Batch) -> None:
    known = batch.shared(_read_replies)
    near = dict.fromkeys(
        turn.text
        for _, prompt, prompts, replies in batch.shared(_exchanges)
        for turn in (prompt, *prompts[: NEAR_TURNS - 1], *replies[:NEAR_TURNS])
    )
    _read(batch, known, [text for text in near if text not in known])


def _read(batch: Batch, known: dict[str, Reading], texts: list[str]) -> None:
    known.update(zip(texts, readings(batch, batch.texts(texts, Wrapping.NONE)), strict=True))
