"""Reads the verdicts in a judge's answer. Other wordings are understood, but nothing is guessed."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from koeval._judge.server import Answer
from koeval._util.messages import _

UNREADABLE = _("got an answer in which no single verdict could be read")

Fields = dict[str, Any]

_REASONS = ("reason", "근거", "이유")
_DECORATION = " \t\r\n*`\"'[]"
_REASONING = re.compile(r"\A(?:.*</(?:think|thought)>|\s*<(?:think|thought)>.*)", re.DOTALL)
_OBJECT = re.compile(r'\{\s*"')


class Scale(NamedTuple):
    """The names of a verdict's field, and a pattern for each value that it can have."""

    names: tuple[str, ...]
    patterns: dict[str, str]

    def read(self, value: object) -> str | None:
        written = str(value).lower().strip(_DECORATION).removesuffix(".").strip(_DECORATION)
        found = (name for name, pattern in self.patterns.items() if re.fullmatch(pattern, written))
        return next(found, None)


SCORE = Scale(
    ("score", "점수"),
    {n: rf"{n}(\.0+)?\s*점?(\s*(/|out of)\s*5\s*점?)?" for n in ("1", "2", "3", "4", "5")},
)
WINNER = Scale(
    ("winner", "승자"),
    {"A": r"(답변|answer)?\s*a", "B": r"(답변|answer)?\s*b", "tie": "tie|draw|무승부|동점"},
)
PASS = Scale(
    ("verdict", "판정"), {"pass": "pass(ed)?|통과|합격", "fail": "fail(ed)?|실패|불합격|위반"}
)


class Verdict(NamedTuple):
    choice: str | None  # None if the answer holds no single verdict
    reason: str = ""
    words: str = ""  # those of the prediction that the judge objects to


def read_verdict(answer: Answer, scale: Scale) -> Verdict:
    if answer.problem:
        return Verdict(None)
    text = _REASONING.sub("", answer.text).strip()
    objects, prose = _split(text)
    fields = [pair for each in objects for pair in each.pairs]
    given = [value for name, value in fields if name in scale.names] + _labelled(prose, scale)
    # Two that differ may be the judge's own, and one that it quotes from the judged text.
    choices = set(map(scale.read, given or [text]))
    if len(choices) > 1 or None in choices:
        return Verdict(None)
    reasons = [str(value) for name, value in fields if name in _REASONS and value]
    words = str(dict(fields).get("words") or "")
    return Verdict(choices.pop(), (reasons[-1] if reasons else prose).strip(), words)


def read_numbered(answer: Answer, count: int, scale: Scale) -> list[Fields] | None:
    """The fields of items 1 to `count`. None unless each has one verdict, and no other item has."""
    items: dict[str, Fields] = {}
    for number, item in _numbered_items(answer):
        choices = {scale.read(value) for name, value in item.pairs if name in scale.names}
        choices |= {items[number]["verdict"]} if number in items else set()
        if len(choices) != 1 or None in choices:
            return None
        items[number] = item | {"verdict": choices.pop()}
    numbers = [str(number + 1) for number in range(count)]
    return [items[number] for number in numbers] if items.keys() == set(numbers) else None


def read_list(answer: Answer, name: str) -> list[Fields] | None:
    """The objects in the one field of this name."""
    found = [each[name] for each in _objects(answer) if name in each]
    is_list = len(found) == 1 and isinstance(found[0], list)
    return found[0] if is_list and all(isinstance(each, dict) for each in found[0]) else None


def numbers_in(value: object, shown: Collection[int]) -> list[int]:
    """Those numbers in a field that name a line of the prompt, however they are written."""
    return [number for number in map(int, re.findall(r"\d{1,9}", str(value))) if number in shown]


def span_in(text: str, words: object) -> tuple[int, int] | None:
    """Where the judge's quotation stands in the text, if it stands there just once."""
    letters = "".join(words.split()) if isinstance(words, str) else ""
    found = list(re.finditer(r"\s*".join(map(re.escape, letters)), text)) if letters else []
    return found[0].span() if len(found) == 1 else None


class _Object(dict[str, Any]):
    """A JSON object that keeps both values if a field is given twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.pairs = [(name.lower(), value) for name, value in pairs]
        super().__init__(self.pairs)


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_Object)  # allows line breaks in text


def _objects(answer: Answer) -> list[_Object]:
    return [] if answer.problem else _split(_REASONING.sub("", answer.text))[0]


def _numbered_items(answer: Answer) -> list[tuple[str, _Object]]:
    """From {"1": {...}}, also if the model has put that inside another object or a list."""
    found = []
    waiting: list[object] = [*_objects(answer)]
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, _Object):
            for name, item in value.pairs:
                if (number := name.strip("[] ")).isdigit() and isinstance(item, _Object):
                    found.append((number, item))
                else:
                    waiting.append(item)
    return found


def _split(text: str) -> tuple[list[_Object], str]:
    """The JSON objects in a text, and the text around them."""
    objects, prose, end = [], [], 0
    while opening := _OBJECT.search(text, end):
        prose.append(text[end : opening.start()])
        try:
            found, end = _DECODER.raw_decode(text, opening.start())
            objects.append(found)
        except (ValueError, RecursionError):
            prose.append("{")
            end = opening.start() + 1
    return objects, "".join(prose) + text[end:]


def _labelled(text: str, scale: Scale) -> list[str]:
    """Finds "**Score:** 4" at the start of a line or a sentence, and fields of broken JSON."""
    label = rf"(?:^|[,.{{])[ \t*#\"'-]{{0,20}}(?:{'|'.join(scale.names)})[ *\"']{{0,5}}[:：=]"
    return re.findall(rf"{label}((?:[^\n,}}]|,\d)*)", text, re.IGNORECASE | re.MULTILINE)
