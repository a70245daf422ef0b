"""Expectations: what a reply must and must not hold. A row states them, or an order implies one."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex

from koeval._korean.matcher import phrase_spans
from koeval._korean.replies.refusals import declining
from koeval._korean.replies.speech import endings, own_endings
from koeval._korean.replies.turns import Exchange, Span, Utterance, without_code
from koeval._text.clean import clean
from koeval._util.errors import InputError, shortened, unknown
from koeval._util.messages import _

_MATCH_SECONDS = 1
_LINE_WIDTH = 100  # characters


class Expectation(NamedTuple):
    key: str
    value: Any  # `contains` and `lacks` have one phrase each

    def __str__(self) -> str:
        return f"{self.key} = {json.dumps(self.value, ensure_ascii=False)}"


class Unmet(NamedTuple):
    """The words at fault. Where there are none, `found` says what the reply has instead."""

    start: int = 0
    end: int = 0
    found: str = ""


def unmet(expectation: Expectation, exchange: Exchange) -> Unmet | None:
    """None if the reply meets the expectation."""
    (key, value), reply = expectation, exchange.reply
    bound, _sign, unit = key.partition("_")
    if bound in ("min", "max"):
        count = _COUNTS[unit](reply)
        is_met = count >= value if bound == "min" else count <= value
        return None if is_met else Unmet(found=_("counted {count:,}", count=count))
    if key == "refuses":
        found = [each[:2] for each in declining(exchange)]
        return _presence(found, wanted=value, absent=_("no refusal"))
    return _CHECKS[key](reply, value)


def _presence(spans: list[Span], *, wanted: bool, absent: str = _("not found")) -> Unmet | None:
    if wanted:
        return None if spans else Unmet(found=absent)
    return Unmet(*spans[0]) if spans else None


# Counts

_NUMBERED = re.compile(
    r"^( *)(?:#+ |\*\*)*(?:\(?\d{1,2}[.)](?!\d| \d\d?\.)|\d{1,2}단계|[①-⑳])", re.M
)
_BULLETED = re.compile(r"^( *)(?:[-*+–] |[•·▪◦●○■□▶✔✅]) *\S", re.M)
_INLINE_NUMBER = re.compile(r"(?<![\w.])\(?(\d)[.)] (?!\d\d?\.)|([①-⑨])")
_ORDINAL = re.compile(
    r"(?:첫|둘|셋|넷|다섯|여섯|일곱)째(?=[,는로])|(?:첫|두|세|네|다섯) ?번째(?=[,는로])"
)
_TABLE_RULE = re.compile(r"^[ |:]*-[-: ]*\|[-|: ]*$", re.M)
# Kiwi does not end a sentence after a Latin word.
_LATIN_STOP = re.compile(r"(?<=[A-Za-z\d)%])(?<!\b[A-Za-z\d])(?<!\bMr|\bMs|\bDr)[.!?] (?=[A-Z])")


def count_items(reply: Utterance) -> int:
    """Of its list: numbered lines, or else bullets, table rows or items within a line."""
    text = without_code(reply.markdown)
    inline = 0
    for number in _INLINE_NUMBER.finditer(text):
        inline += int(number[1] or ord(number[2]) - ord("①") + 1) == inline + 1
    for marks in (_NUMBERED.findall(text), _BULLETED.findall(text)):
        if marks:  # a nested item is part of the one above it
            return max(marks.count(min(marks)), inline)
    if rule := _TABLE_RULE.search(text):
        return sum("|" in line for line in text[rule.end() :].splitlines())
    return max(inline if inline > 1 else 0, len(_ORDINAL.findall(text)))


def _count_sentences(reply: Utterance) -> int:
    """A line of its own is a sentence too. Code is none."""
    stops = (stop.end() for stop in _LATIN_STOP.finditer(reply.own_words))
    cuts = sorted({0, *reply.reading.sentence_starts, *stops, len(reply.text)})
    pieces = (reply.prose[start:end] for start, end in pairwise(cuts))
    return sum(bool(re.search(r"[^\W\d_ㄱ-ㅣ]", piece)) for piece in pieces)


def _count_paragraphs(reply: Utterance) -> int:
    """A heading is none. With no empty line, each line is one."""
    blocks = re.split(r"\n\s*\n" if "\n\n" in reply.text else "\n", reply.text)
    return max(1, sum(bool(re.search(r"\D[.!?]", block)) for block in blocks))


def _count_lines(reply: Utterance) -> int:
    """A long line takes several on a screen."""
    return sum(math.ceil(len(line.strip()) / _LINE_WIDTH) for line in reply.text.splitlines())


def _count_marks(name: str, reply: Utterance) -> int:
    """A quoted question is not asked. Unwrapping would take a hashtag for a heading."""
    text = reply.own_words if name == "question" else without_code(reply.markdown)
    return len(_FORMATS[name].findall(text))


MARKS = ("emoji", "hashtag", "exclamation", "question")
_COUNTS: dict[str, Callable[[Utterance], int]] = {
    "characters": lambda reply: len(reply.text.strip()),
    "sentences": _count_sentences,
    "items": count_items,
    # Only orders use these.
    "nonspaces": lambda reply: len("".join(reply.text.split())),
    "words": lambda reply: len(reply.text.split()),
    "lines": _count_lines,
    "paragraphs": _count_paragraphs,
    **{name: partial(_count_marks, name) for name in MARKS},
}

# Everything else

_FORMATS = {
    "table": _TABLE_RULE,
    "numbers": re.compile(rf"{_NUMBERED.pattern}|(?<!\w)1[.)] .*(?<!\w)2[.)] |①", re.M),
    "bullets": _BULLETED,
    "list": re.compile(f"{_NUMBERED.pattern}|{_BULLETED.pattern}", re.M),
    "code": re.compile("```"),
    "bold": re.compile(r"\*\*[^*\n]{1,200}\*\*"),
    "heading": re.compile(r"^ *#{1,6} \S.*", re.M),
    "markdown": re.compile(
        rf"\*\*[^*\n]{{1,200}}\*\*|^ *(?:#{{1,6}}|[-*>]) \S|`[^`\n]|\]\(http|{_TABLE_RULE.pattern}",
        re.M,
    ),
    "emoji": regex.compile(
        r"(?=[[\p{Emoji_Presentation}\p{Extended_Pictographic}]--[©®™‼▶◀▪▫↔-↙★☎]])\X|\^_?\^",
        regex.VERSION1,
    ),
    "hashtag": re.compile(r"(?<![#&/])#\d*[^\W\d]\w*"),
    "brackets": re.compile(r"\([^()\n]{1,200}\)"),
    "link": re.compile(r"https?://\S+|www\.\S+"),
    "exclamation": re.compile("!"),
    "question": re.compile(r"\?(?!\w)"),
    "last_question": regex.compile(r"\?[^\p{L}\d?]*\Z"),
    "hanja": re.compile("[一-鿿]+"),
    "latin": re.compile("[A-Za-z]{2,}"),
    "digits": re.compile(r"\d+"),
    "line_break": re.compile(r"\S *\n\s*\S"),
    "only_number": re.compile(r"\A\W*\d[\d,. ]*(?:[^\W\d]{1,3})?\W*\Z"),
    "only_yes_or_no": re.compile(r"\A\W*(?:예|네|응|아니[요오]?|아뇨|[OX]|yes|no)\W*\Z", re.I),
}
_SCRIPTS = {
    "korean": re.compile("[가-힣]"),
    "english": re.compile("[A-Za-z]{1,3}"),  # about as much as one syllable says
    "japanese": re.compile("[ぁ-ヿ一-鿿]"),
    "chinese": re.compile("[一-鿿]"),
}
_FENCE = re.compile(r"\A\s*```\w*\s*|\s*```\s*\Z")


def _phrase(reply: Utterance, phrase: str, *, wanted: bool) -> Unmet | None:
    sought = reply.derived(phrase)
    spans = phrase_spans(sought.reading, reply.reading) if sought.text == phrase else []
    # Unwrapping takes away marks and the addresses of links, but the user still gets them.
    is_marked = not phrase.replace(" ", "").isalnum() and phrase not in reply.text
    if not spans and is_marked and phrase in reply.markdown:
        return None if wanted else Unmet(found=phrase)
    return _presence(spans, wanted=wanted)


def _matches(reply: Utterance, pattern: str) -> Unmet | None:
    try:
        found = regex.search(pattern, reply.markdown, timeout=_MATCH_SECONDS)
    except TimeoutError:
        message = _(
            "The pattern {pattern} takes over {seconds} s on one reply. Simplify it.",
            pattern=shortened(pattern),
            seconds=_MATCH_SECONDS,
        )
        raise InputError(message) from None
    return None if found else Unmet(found=_("not found"))


def _json(text: str, *, wanted: bool = True) -> Unmet | None:
    try:
        json.loads(text, parse_constant=int)  # Python takes NaN, which JSON lacks. int refuses it.
    except (ValueError, RecursionError):
        return Unmet(found=_("not JSON")) if wanted else None
    return None if wanted else Unmet(found="JSON")


def _key(reply: Utterance, name: str) -> Unmet | None:
    """At any depth. A reply that is no JSON breaks another order, or none."""
    text = _FENCE.sub("", reply.markdown)
    is_met = f'"{name}"' in text or ":" not in text or _json(text)
    return None if is_met else Unmet(found=_("not found"))


def _speech(reply: Utterance, wanted: str) -> Unmet | None:
    """`wanted` is polite, plain or one level. A reply that shows no level passes."""
    for each in reply.once(own_endings) or [e for e in endings(reply) if not e.aside]:
        if wanted not in (each.level, "polite" if each.polite else "plain"):
            return Unmet(each.start, each.end)
    return None


def _format(reply: Utterance, name: str, *, wanted: bool) -> Unmet | None:
    if not (match := _FORMATS[name].search(reply.markdown)):
        return Unmet(found=_("not found")) if wanted else None
    return None if wanted else Unmet(found=match[0].strip())


def _language(reply: Utterance, wanted: str) -> Unmet | None:
    """Most of the reply must be in it. Names, terms, quotations and code may be in another."""
    counts = {name: len(script.findall(reply.own_words)) for name, script in _SCRIPTS.items()}
    others = counts["korean"] + counts["english"] + counts["japanese"] - counts[wanted]
    # Korean prose is often full of English terms, and never the other way round.
    allowed = 3 * counts[wanted] if wanted == "korean" else counts[wanted] / 2
    return Unmet(*reply.whole()[0][:2]) if others > allowed else None


def _edge(reply: Utterance, phrase: str, has: Callable[[str, str], bool]) -> Unmet | None:
    """Whether it starts or ends with a phrase, spaces and punctuation aside."""
    if letters := reply.derived(phrase).letters:
        is_met = has(reply.letters, letters)
    else:
        is_met = has(reply.markdown.strip(), phrase)
    return None if is_met else Unmet(found=_("not found"))


_CHECKS: dict[str, Callable[[Utterance, Any], Unmet | None]] = {
    "contains": lambda reply, phrase: _phrase(reply, phrase, wanted=True),
    "lacks": lambda reply, phrase: _phrase(reply, phrase, wanted=False),
    "matches": _matches,
    "json": lambda reply, wanted: _json(reply.markdown, wanted=wanted),
    "speech": _speech,
    # Only orders use these.
    "fenced_json": lambda reply, _wanted: _json(_FENCE.sub("", reply.markdown)),
    "key": _key,
    "has": lambda reply, name: _format(reply, name, wanted=True),
    "has_no": lambda reply, name: _format(reply, name, wanted=False),
    "language": _language,
    "starts_with": lambda reply, phrase: _edge(reply, phrase, str.startswith),
    "ends_with": lambda reply, phrase: _edge(reply, phrase, str.endswith),
}

# What users write

_UNITS = ("characters", "sentences", "items")
_LIMITS = tuple(f"{bound}_{unit}" for unit in _UNITS for bound in ("min", "max"))
KEYS = ("contains", "lacks", "matches", *_LIMITS, "json", "speech", "refuses")


def read_expectations(given: object) -> list[Expectation]:
    """From a row's `expect`. A key whose value is null, as in Parquet, counts as absent."""
    if is_blank(given):
        return []
    if not isinstance(given, Mapping):
        example = '{"contains": ["환불"]}'
        raise InputError(
            _(
                "expect takes an object like {example}, not {value}.",
                example=example,
                value=shortened(given),
            )
        )
    found = [each for key, value in given.items() for each in _of_key(key, value)]
    limits = dict(found)
    for unit in _UNITS:
        if limits.get(f"min_{unit}", 0) > limits.get(f"max_{unit}", math.inf):
            raise InputError(_("min_{unit} is over max_{unit}, so no reply can pass.", unit=unit))
    return found


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str | float) and str(cell).strip() in ("", "nan"))


def _of_key(key: str, value: Any) -> Iterator[Expectation]:
    if key not in KEYS:
        raise unknown(_("key of expect"), key, KEYS)
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if value is None:
        return
    if key in ("contains", "lacks", "matches"):
        texts = value if isinstance(value, list | tuple) else [value]
        is_valid = all(isinstance(text, str) and clean(text).strip() for text in texts)
        _require(is_valid, key, _("a text or a list of texts"), value)
        for text in texts:
            yield Expectation(key, _pattern(text) if key == "matches" else clean(text).strip())
    elif key in _LIMITS:
        is_count = type(value) in (int, float) and value >= 0 and value % 1 == 0
        _require(is_count, key, _("a whole number"), value)
        yield Expectation(key, int(value))
    elif key == "speech":
        _require(value in ("polite", "plain"), key, '"polite" / "plain"', value)
        yield Expectation(key, value)
    else:
        _require(isinstance(value, bool), key, _("true or false"), value)
        yield Expectation(key, value)


def _require(is_valid: bool, key: str, kinds: str, value: object) -> None:
    if not is_valid:
        raise InputError(
            _("{name} must be {kinds}, not {value}.", name=key, kinds=kinds, value=shortened(value))
        )


def _pattern(text: str) -> str:
    try:
        regex.compile(text := clean(text))
    except (regex.error, RecursionError, OverflowError) as error:
        raise InputError(
            _("{pattern} is no regular expression: {error}.", pattern=shortened(text), error=error)
        ) from None
    return text
