"""Conversations as rows, for the benchmarks of replies."""

from collections.abc import Iterable

from koeval._corpus import History, Row, Turn
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval.metrics import Batch

CACHE = AnalysisCache()


def every_reply(conversations: Iterable[dict]) -> list[Row]:
    """A row's extras are the fields of its conversation and of its message."""
    rows = []
    for each in conversations:
        turns = tuple(Turn(message["role"], message["content"]) for message in each["messages"])
        rows += [
            Row(
                each.get("system", ""),
                f"{each['id']}#{place}",
                message["content"],
                group=each["id"],
                extras=each | message,
                history=History(turns, place),
            )
            for place, message in enumerate(each["messages"])
            if message["role"] == "assistant"
        ]
    return rows


def last_replies(conversations: Iterable[dict]) -> list[Row]:
    return [every_reply([each])[-1] for each in conversations]


def batch_of(rows: list[Row]) -> Batch:
    return Batch(rows, TextView(Tokenizer("morpheme"), CACHE))
