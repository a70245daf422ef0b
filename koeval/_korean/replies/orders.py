"""Reads the countable orders of one turn into expectations: 세 문장 이내로 is max_sentences = 3.

A sentence is cut into a condition and clauses. Each clause orders, forbids or lifts something.
What is unclear gives no order. The wordings are in orders.toml. They match the text as it is
written, because figures and quotation marks carry much of an order's meaning.
"""

import functools
import re
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

import msgspec

from koeval._korean.replies.expectations import Expectation
from koeval._korean.replies.turns import HIDDEN

EVERY_SUBJECT = "*"


class Order(NamedTuple):
    subject: str  # a later order on the same subject replaces this one
    expectation: Expectation | None  # None lifts the orders on the subject
    sentence: str  # as it was written
    condition: str = ""  # such as 환불을 물으면


class _Clause(NamedTuple):
    text: str  # with its quotations hidden
    quotes: list[str]
    forbids: bool


_Found = Iterator[tuple[str, Expectation | None]]  # each with its subject


@functools.cache
def wording(name: str) -> re.Pattern[str]:
    """An entry of orders.toml."""
    return re.compile(_expanded(name))


def _expanded(name: str) -> str:
    # An entry keeps its spaces inside a verbose pattern.
    return re.sub(r"@([a-z_]+)", lambda at: f"(?-x:{_expanded(at[1])})", "|".join(_entries()[name]))


@functools.cache
def _entries() -> dict[str, list[str]]:
    file = resources.files(__package__).joinpath("orders.toml")
    return msgspec.toml.decode(file.read_bytes(), type=dict[str, list[str]])


def _group(match: re.Match[str]) -> str:
    """The name of the outermost group that matched."""
    return next(name for name, text in match.groupdict().items() if text is not None)


# Sentences and clauses

_QUOTE = re.compile(
    r"""(?<![A-Za-z])'([^'\n]{1,120})'|"([^"\n]{1,120})"|[‘“「『]([^’”」』\n]{1,120})[’”」』]"""
    r"|`([^`\n]{1,120})`|(\[[^\[\]\n]{1,20}\])(?=[을를로으이])"
)
_SENTENCE = re.compile(r"[^\s.!?](?:[^.!?\n;]|[.!?](?=[^\s.!?])){0,400}[.!?]*")
_LIST_MARK = re.compile(r"^ *(?:[-*•·]|\d{1,2}[.)]) +")
_HEADING = re.compile(r"#+ .*|\[[^\]]*\]|<[^>]*>|\*\*[^*]*\*\*:?|[^.]{1,30}:")


def read_orders(text: str, *, of_user: bool) -> list[Order]:
    """A user's sentence must be a request. In a system message, any sentence may be an order."""
    found: list[Order] = []
    for line, heading in _lines(text) if wording("may_order").search(_hidden(text)) else ():
        forbids = bool(wording("forbidding_heading").search(heading or ""))
        for each in _SENTENCE.finditer(_hidden(line)):
            if wording("may_order").search(each[0]):
                orders = _of_sentence(line[slice(*each.span())], each[0], forbids)
                is_order = not of_user or heading is not None
                is_order = is_order or bool(wording("ends_as_request").search(each[0]))
                found += [order for order in orders if is_order or order.expectation is None]
    return found


def _hidden(text: str) -> str:
    return _QUOTE.sub(lambda quote: HIDDEN * len(quote[0]), text)


def _lines(text: str) -> Iterator[tuple[str, str | None]]:
    """Without code and marks. An item of a list comes with its heading, and others with None."""
    heading = ""
    for line in filter(str.strip, re.sub(r"(?s)```.*?```", "", text).splitlines()):
        plain = _LIST_MARK.sub("", line).replace("**", "")
        if not _LIST_MARK.match(line):
            heading = line if _HEADING.fullmatch(line.strip()) else ""
            yield plain, None
        elif wording("heading_of_words").search(heading):
            yield f"금지어: {plain}", heading
        elif not wording("heading_of_no_orders").search(heading):
            yield plain, heading


def _of_sentence(sentence: str, hidden: str, forbids: bool) -> Iterator[Order]:
    start, condition = 0, ""
    for end in [*(each.end() for each in wording("clause_end").finditer(hidden)), len(hidden)]:
        if lead := wording("condition").match(hidden[start:end]):
            if not lead["concedes"] and not wording("always_true").fullmatch(lead[0]):
                condition = sentence[start : start + lead.end()]
            start += lead.end()
        text = hidden[start:end]
        quotes = [each[each.lastindex or 0] for each in _QUOTE.finditer(sentence, start, end)]
        is_negative = wording("negation").search(wording("false_negation").sub("", text))
        clause = _Clause(text, quotes, forbids or bool(is_negative))
        for subject, expectation in _of_clause(clause):
            # 절차는 표로 holds only where a procedure is asked for.
            topic = (
                subject == "layout" and not clause.forbids and wording("other_topic").search(text)
            )
            yield Order(subject, expectation, sentence, condition or (topic[0] if topic else ""))
        start = end


def _of_clause(clause: _Clause) -> _Found:
    if not wording("lifts").search(clause.text):
        for read in (_counts, _speech_level, _language, _formats, _words):
            yield from read(clause)
    elif named := [*_subjects_in(clause.text), *clause.quotes]:
        yield from ((subject, None) for subject in named)
    elif wording("earlier_orders").search(clause.text):
        yield EVERY_SUBJECT, None


def _subjects_in(text: str) -> list[str]:
    formats = map(_group, wording("format").finditer(text))
    return [*map(_group, wording("subject").finditer(text)), *map(_subject_of_format, formats)]


def _is_about_reply(clause: _Clause, mention: re.Match[str]) -> bool:
    """Whether the clause has no other topic, and tells how to speak."""
    has_topic = wording("other_topic").search(clause.text, 0, mention.start())
    return not has_topic and _is_ordered(clause, mention)


def _is_ordered(clause: _Clause, mention: re.Match[str]) -> bool:
    """Whether a verb of speaking follows, or nothing does."""
    if clause.forbids or mention[0].endswith(("넘", "초과", "제한")):
        return True
    return bool(wording("tells_how_to_speak").search(clause.text[mention.end() :]))


# Length and number of items

_NUMBERS = {
    "한": 1, "두": 2, "세": 3, "네": 4, "다섯": 5, "여섯": 6, "일곱": 7, "여덟": 8, "아홉": 9,
    "열": 10, "열다섯": 15, "스무": 20, "서른": 30, "오십": 50,
    "백": 100, "이백": 200, "삼백": 300, "오백": 500, "천": 1000,
}  # fmt: skip
_FEW = {"한두": (1, 2), "두세": (2, 3), "서너": (3, 4), "네다섯": (4, 5), "대여섯": (5, 6)}
# Any other unit counts items.
_UNITS = {
    "글자": "characters", "자": "characters", "문장": "sentences", "줄": "lines",
    "단어": "words", "어절": "words", "문단": "paragraphs", "단락": "paragraphs",
}  # fmt: skip
_ROUGHLY = 0.3  # the share by which 100자 내외 may be off


def _counts(clause: _Clause) -> _Found:
    text = clause.text
    # 상품은 세 개만 추천 has another topic, and yet is about the reply.
    is_order = _is_ordered if wording("recommends").search(text) else _is_about_reply
    counts = [each for each in wording("count").finditer(text) if is_order(clause, each)]
    units = [_UNITS.get(each["named"] or each["unit"], "items") for each in counts]
    for count, unit in zip(counts, units, strict=True):
        if wording("of_each_part").search(text, 0, count.start()):
            continue
        if unit == "items" and not _counts_one_list(count):
            continue
        if unit != "items" and ("items" in units or count["after"] == "씩"):
            continue  # 세 가지를 한 문장으로 may limit each of the three
        subject = "items" if unit == "items" else "length"
        low, high = _bounds(count, unit, forbids=clause.forbids)
        if unit == "characters" and wording("without_spaces").search(text):
            unit = "nonspaces"
        limits = [Expectation(f"{end}_{unit}", n) for end, n in (("min", low), ("max", high)) if n]
        yield from ((subject, each) for each in limits) if limits else [(subject, None)]
    top = wording("top").search(text)
    if top and not counts and wording("lists").search(text, top.end()):
        for key in ("min_items", "max_items"):
            yield "items", Expectation(key, int(top["count"]))


def _counts_one_list(count: re.Match[str]) -> bool:
    """사과 3개 주문해 줘 asks for no list, and 장점 2개와 단점 3개 for two."""
    text, rest = count.string, count.string[count.end() :]
    if len(wording("count_of_items").findall(text)) > 1:
        return False
    if count["after"] == "씩" and re.search("[와과랑] ", text):
        return False
    is_limit = re.search("넘|이내|이하", count["after"])
    return bool(is_limit or wording("lists").search(rest) or not rest.strip(" .!"))


def _bounds(count: re.Match[str], unit: str, *, forbids: bool) -> tuple[int | None, int | None]:
    numbers = count["low"] or count["high"], count["high"]
    low, high = _FEW.get(count["few"]) or (
        _NUMBERS.get(n) or int(n.replace(",", "")) for n in numbers
    )
    words = (count["before"] or "") + count["after"]
    if re.search("넘|초과", words):
        must_exceed = count.string.startswith(("게", "어"), count.end()) and "안" not in words
        return (high + 1, None) if must_exceed and not forbids else (None, high)
    if forbids:
        return None, high if "이상" in words else None
    if wording("at_least").search(words):
        return low, None
    if wording("at_most").search(words):
        return None, high - ("미만" in words)
    slack = max(1, round(high * _ROUGHLY))
    if wording("roughly").search(words):
        return max(0, low - slack), high + slack
    if unit == "characters" and low == high and "정확히" not in words:  # no one means exactly 100자
        return None, high + slack
    # 세 줄로 often means briefly, so fewer lines will do.
    return (None if unit == "lines" else low), high


# Speech level and language

_LEVELS_BY_ENDING = {
    **dict.fromkeys(("요", "해요"), "haeyo"),
    **dict.fromkeys(("니다", "습니다", "합니다", "입니다"), "hapsyo"),
}
_OPPOSITE = {"polite": "plain", "plain": "polite"}


def _speech_level(clause: _Clause) -> _Found:
    mentions = wording("level").finditer(clause.text)
    levels = {_group(each) for each in mentions if _is_about_reply(clause, each)}
    levels |= {_LEVELS_BY_ENDING.get(quote.strip("~-. "), "") for quote in clause.quotes} - {""}
    if kinds := levels & {"hapsyo", "haeyo"}:  # these say more than 존댓말, unless both are named
        levels = levels - {"polite", *kinds} | ({"polite"} if len(kinds) > 1 else kinds)
    if len(levels) == 1:
        level = _OPPOSITE.get(levels.pop()) if clause.forbids else levels.pop()
        is_clear = clause.forbids or not wording("about_wording").search(clause.text)
        yield "speech", Expectation("speech", level) if level and is_clear else None


def _language(clause: _Clause) -> _Found:
    for mention in wording("language").finditer(clause.text):
        if _is_about_reply(clause, mention) and not clause.forbids:
            is_clear = not wording("about_wording").search(clause.text)
            yield "language", Expectation("language", _group(mention)) if is_clear else None


# Formats

_LAYOUTS = ("json", "table", "numbers", "bullets", "list", "only_number", "only_yes_or_no")


def _subject_of_format(name: str) -> str:
    """A reply has one layout, so an order for a table replaces one for JSON."""
    return "layout" if name in (*_LAYOUTS, "markdown") else {"latin": "language"}.get(name, name)


def _formats(clause: _Clause) -> _Found:
    text = clause.text
    mentions = {_group(each): each for each in wording("format").finditer(text)}
    if mentions.keys() & {"numbers", "bullets"}:
        mentions.pop("list", None)
    for name, mention in {} if wording("in_part").search(text) else mentions.items():
        subject, rest = _subject_of_format(name), text[mention.end() :]
        if clause.forbids:
            if name != "json" and wording("forbids_use").search(rest):
                yield subject, Expectation("has_no", name)
        elif _is_ordered(clause, mention) and _is_required(name, rest):
            wanted = (
                Expectation("fenced_json", True) if name == "json" else Expectation("has", name)
            )
            is_choice = len(mentions) > 1 and wording("choice").search(text)  # 표나 목록으로
            yield subject, None if is_choice else wanted
    if not clause.forbids and (prose := wording("prose").search(text)):
        yield "layout", Expectation("has_no", _group(prose))
    if "만 " in text and {quote[:2] for quote in clause.quotes} in ({"예", "아니"}, {"네", "아니"}):
        yield "layout", Expectation("has", "only_yes_or_no")


def _is_required(name: str, rest: str) -> bool:
    """`rest` is what follows the format's name in its clause."""
    if name in ("emoji", "code"):
        return bool(wording("adds").search(rest) or wording("as_format").match(rest))
    is_whole_order = name.startswith(("only", "numbers"))
    return is_whole_order or (name in _LAYOUTS and bool(wording("as_format").match(rest)))


# Words that are required or forbidden


def _words(clause: _Clause) -> _Found:
    """Each phrase is a subject of its own."""
    lists = (each[_group(each)] for each in wording("unquoted").finditer(clause.text))
    phrases = [
        phrase.strip("~- ")
        for phrase in (*clause.quotes, *(each for own in lists for each in re.split("[,/·]", own)))
        if phrase.strip("~-. ") not in ("", *_LEVELS_BY_ENDING)
        and not wording("slot").search(phrase)
    ]
    if phrases and (key := _key_of_words(clause, len(phrases))):
        yield from ((each, Expectation(key, each.rstrip(".!?") or each)) for each in phrases)


def _key_of_words(clause: _Clause, phrases: int) -> str:
    text = clause.text
    if clause.forbids:
        is_clear = wording("forbids_words").search(text) and not wording("in_part").search(text)
        return "lacks" if is_clear else ""
    if wording("only_an_example").search(text):
        return ""
    for key in ("starts_with", "ends_with"):
        if wording(key).search(text):
            # 편지는 '안녕'으로 시작해 is about a part of the reply.
            return key if phrases == 1 and not wording("other_topic").search(text) else "contains"
    return "contains" if wording("requires_words").search(text) else ""
