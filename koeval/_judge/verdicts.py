"""Reading the judge's answer. Other wordings are understood, but nothing is guessed."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from koeval._judge.server import Answer

UNREADABLE = "got an answer in which no single verdict could be read"

_FIELDS = {False: ("score", "점수"), True: ("winner", "승자")}
_REASONS = ("reason", "근거", "이유")
_SCORE = re.compile(r"([1-5])(?:\.0+)?\s*점?(?:\s*(?:/|out of)\s*5\s*점?)?")
_WINNER = re.compile(r"(?:답변|answer)?\s*(a|b)|(tie|draw|무승부|동점)")
_DECORATION = " \t\r\n*`\"'[]"
_DECODER = json.JSONDecoder(strict=False)  # models put line breaks in strings


class Verdict(NamedTuple):
    """`choice` is a score or a winner. Without one, `problem` completes "3 of 120 rows ..."."""

    choice: str | None
    reason: str
    problem: str = ""


def read_verdict(answer: Answer, pairwise: bool) -> Verdict:
    if answer.problem:
        return Verdict(None, answer.text, answer.problem)
    text = answer.text.rpartition("</think>")[2].strip()
    if text.startswith("<think>"):
        return Verdict(None, text, UNREADABLE)
    names = _FIELDS[pairwise]
    found = [
        (each[name], next((str(each[key]) for key in _REASONS if each.get(key)), ""))
        for each in _objects(text)
        for name in names
        if name in each
    ]
    found = found or [(value, text) for value in _labelled(text, names)] or [(text, "")]
    # Two that differ may be the judge's own and one that it quotes from the judged text.
    choices = {_choice(value, pairwise) for value, _ in found}
    if len(choices) > 1 or None in choices:
        return Verdict(None, text, UNREADABLE)
    return Verdict(choices.pop(), found[-1][1].strip())


def _objects(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    while (start := text.find("{", end)) >= 0:
        try:
            found, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield {key.lower(): value for key, value in found.items()}


def _labelled(text: str, names: tuple[str, ...]) -> list[str]:
    """As in "**Score:** 4" at the start of a line or a sentence, or in JSON that is broken."""
    label = rf"(?:^|[,.{{])[ \t*#\"'-]{{0,20}}(?:{'|'.join(names)})[ *\"']{{0,5}}[:：=]"
    return re.findall(rf"{label}([^\n,}}]*)", text, re.IGNORECASE | re.MULTILINE)


def _choice(value: object, pairwise: bool) -> str | None:
    written = str(value).lower().strip(_DECORATION).removesuffix(".").strip(_DECORATION)
    if not (match := (_WINNER if pairwise else _SCORE).fullmatch(written)):
        return None
    return match[1].upper() if match[1] else "tie"
