"""Reading the judge's answer. Other wordings are understood, but nothing is guessed."""

import json
import re
from typing import Any, NamedTuple

from koeval._judge.server import Answer

UNREADABLE = "got an answer in which no single verdict could be read"

_FIELDS = {False: ("score", "점수"), True: ("winner", "승자")}
_REASONS = ("reason", "근거", "이유")
_SCORE = re.compile(r"([1-5])(?:\.0+)?\s*점?(?:\s*(?:/|out of)\s*5\s*점?)?")
_WINNER = re.compile(r"(?:답변|answer)?\s*(a|b)|(tie|draw|무승부|동점)")
_DECORATION = " \t\r\n*`\"'[]"
# Models put line breaks in strings, and may give a field twice.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=list)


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
    fields, prose = _split(text)
    given = [value for name, value in fields if name in names] + _labelled(prose, names)
    # Two that differ may be the judge's own and one that it quotes from the judged text.
    choices = {_choice(value, pairwise) for value in given or [text]}
    if len(choices) > 1 or None in choices:
        return Verdict(None, text, UNREADABLE)
    reasons = [str(value) for name, value in fields if name in _REASONS and value]
    return Verdict(choices.pop(), (reasons[-1] if reasons else prose).strip())


def _split(text: str) -> tuple[list[tuple[str, Any]], str]:
    """The fields of the JSON objects in a text, and the text around them."""
    fields, prose, end = [], "", 0
    while (start := text.find("{", end)) >= 0:
        prose += text[end:start]
        try:
            pairs, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            prose, end = prose + "{", start + 1
        else:
            fields += [(name.lower(), value) for name, value in pairs]
    return fields, prose + text[end:]


def _labelled(text: str, names: tuple[str, ...]) -> list[str]:
    """As in "**Score:** 4" at the start of a line or a sentence, or in JSON that is broken."""
    label = rf"(?:^|[,.{{])[ \t*#\"'-]{{0,20}}(?:{'|'.join(names)})[ *\"']{{0,5}}[:：=]"
    return re.findall(rf"{label}((?:[^\n,}}]|,\d)*)", text, re.IGNORECASE | re.MULTILINE)


def _choice(value: object, pairwise: bool) -> str | None:
    written = str(value).lower().strip(_DECORATION).removesuffix(".").strip(_DECORATION)
    if not (match := (_WINNER if pairwise else _SCORE).fullmatch(written)):
        return None
    return match[1].upper() if match[1] else "tie"
