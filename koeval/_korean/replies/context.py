"""What a reply must not contradict: the system message, the tools' results and earlier turns."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from koeval._korean.matcher import Pattern
from koeval._korean.reading.sentences import sentence_of, sentences
from koeval._korean.reading.text import Reading
from koeval._korean.replies.topics import is_stock, topical
from koeval._korean.replies.turns import Utterance, dictionary_form

_SPEAKERS = {"system": "안내", "tool": "조회 결과", "user": "사용자", "assistant": "상담원"}

_CORRECTS = Pattern(
    "정정|착오|바로잡|잘못 (안내|말씀|말|알리|알|전달|보|확인|계산|적)|(제|저|내|나) (가"
    "|의) .{0,4} (실수|틀리|헷갈리|착각)",
    "(앞서|아까|방금|이전|조금 전) .{0,12} (틀리|잘못|오류|실수|달리|아니|정확하 지 않)",
    "다시 (확인|조회|계산) .{0,3} 보 (니|니까)|(변경|수정) (되|하|하 어 드리) 었|바뀌 었",
)
_SUBJECT = Pattern("(/NN|/SL|/XSN){1,4} (은/JX|는/JX|/JKS)")
_SHARED_WORDS = 2  # that a sentence needs with the reply, for a rule to compare the two


def context_lines(reply: Utterance, turns: Iterable[tuple[str, Utterance]]) -> list[str]:
    """Each turn after the name of its speaker. `turns` has their roles, and is oldest first."""
    return [f"{_SPEAKERS[role]}: {turn.text}" for role, turn in _binding(reply, turns)]


def related_lines(reply: Utterance, turns: Iterable[tuple[str, Utterance]]) -> list[str]:
    """Only the statements on the same subject as one of the reply's. Rules can use no others."""
    words = reply.once(topical).keys()
    if len(words) < _SHARED_WORDS:
        return []
    related = [
        (role, turn)
        for role, turn in turns
        if role != "user" and len(words & turn.words.keys()) >= _SHARED_WORDS
    ]
    if not related:
        return []
    return [
        old.text
        for role, turn in _binding(reply, related)
        for old in turn.once(_statements)
        if any(
            len(new.words & old.words) >= _SHARED_WORDS and new.subject <= old.words
            for new in reply.once(_statements)
            if new.subject or role != "assistant"  # small talk shares words by chance
        )
    ]


def _binding(
    reply: Utterance, turns: Iterable[tuple[str, Utterance]]
) -> list[tuple[str, Utterance]]:
    """A reply that says that it corrects something may differ from what was said before."""
    if _CORRECTS.is_in(reply.reading):
        return [(role, turn) for role, turn in turns if role in ("system", "tool")]
    return list(turns)


class _Statement(NamedTuple):
    text: str
    words: frozenset[str]
    subject: frozenset[str]  # 잠실점은 10시에 닫는다 does not contradict 강남점은 9시에 닫는다


def _statements(turn: Utterance) -> list[_Statement]:
    reading = turn.reading
    subjects: dict[int, frozenset[str]] = {}
    for match in _SUBJECT.finditer(reading):
        subjects.setdefault(sentence_of(reading, match.first), _words(reading, *match[2:]))
    return [
        _Statement(
            reading.text[each.start : each.end],
            _words(reading, each.first, each.stop),
            subjects.get(number, frozenset()),
        )
        for number, each in enumerate(reading.once(sentences))
        if reading.text[each.end - 1] != "?"
    ]


def _words(reading: Reading, first: int, stop: int) -> frozenset[str]:
    words = map(dictionary_form, reading.forms[first:stop], reading.tags[first:stop])
    return frozenset(word for word in words if word and not is_stock(word))


def readable(result: str) -> str:
    """A tool's result in JSON, as a line for each object. Any other result is left as it is."""
    with suppress(ValueError, RecursionError):
        return "\n".join(_lines(json.loads(result), ""))
    return result


def _lines(value: object, name: str) -> Iterator[str]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _lines(item, name)
    elif isinstance(value, dict):
        nested = {k: v for k, v in value.items() if isinstance(v, dict | list)}
        if plain := [_field(k, v) for k, v in value.items() if k not in nested]:
            yield f"{name} {', '.join(plain)}.".strip()
        for key, item in nested.items():
            yield from _lines(item, key)
    else:
        yield _field(name, value) + "."


def _field(name: str, value: object) -> str:
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{name.replace('_', ' ')} {written}".strip()
