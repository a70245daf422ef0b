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

from koeval._korean.replies.expectations import MARKS, Expectation
from koeval._korean.replies.turns import HIDDEN

EVERY_SUBJECT = "*"


class Order(NamedTuple):
    subject: str  # a later order on the same subject replaces this one
    expectation: Expectation | None  # None lifts the orders on the subject
    sentence: str  # as it was written
    condition: str = ""  # such as 환불을 물으면


class _Clause(NamedTuple):
    text: str  # with its quotations hidden
    shown: str
    forbids: bool

    @property
    def quotes(self) -> list[str]:
        return [each[each.lastindex or 0] for each in _QUOTE.finditer(self.shown)]


_Found = Iterator[tuple[str, Expectation | None]]  # each with its subject


@functools.cache
def wording(name: str) -> re.Pattern[str]:
    """An entry of orders.toml."""
    return _compiled("|".join(_entries()[name]))


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # An entry keeps its spaces inside a verbose pattern.
    return re.compile(re.sub(r"@([a-z_]+)", lambda at: f"(?-x:{wording(at[1]).pattern})", pattern))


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
    r"|`([^`\n]{1,120})`|(\[[^\[\]\n]{1,20}\])(?=[을를로으이]| (?:표시|태그|문구|말머리))"
)
_SENTENCE = re.compile(r"[^\s.!?](?:[^.!?\n;]|[.!?](?=[^\s.!?])){0,400}[.!?]*")
_LIST_MARK = re.compile(r"^ *(?:[-*•·]|\d{1,2}[.)]) +")
_HEADING = re.compile(r"#+ .*|\[[^\]]*\]|<[^>]*>|\*\*[^*]*\*\*:?|[^.]{1,30}:")


def read_orders(text: str, *, of_user: bool) -> list[Order]:
    """A user's sentence must be a request. In a system message, any sentence may be an order."""
    found: list[Order] = []
    sentence = ""
    for line, heading in _lines(text) if wording("may_order").search(_hidden(text)) else ():
        forbids = bool(wording("forbidding_heading").search(heading or ""))
        for each in _SENTENCE.finditer(_hidden(line)):
            last, sentence = sentence, line[slice(*each.span())]
            may_order = wording("may_order").search(each[0])
            orders = list(_of_sentence(sentence, forbids)) if may_order else []
            found += _requested(orders, sentence, text) if of_user and heading is None else orders
            if wording("exception").search(each[0]):  # so it is unclear when the order holds
                found = [
                    o for o in found if o.sentence not in (last, sentence) or not o.expectation
                ]
    if found and wording("without_spaces").search(text):  # it may be a sentence of its own
        return [each._replace(expectation=_without_spaces(each.expectation)) for each in found]
    return found


def _requested(orders: list[Order], sentence: str, turn: str) -> list[Order]:
    if not orders or wording("ends_as_request").search(_hidden(sentence)):
        return orders
    # Beside a request for a text, a length may be given as a plain fact.
    is_for_text = "?" not in sentence and wording("wants_text").search(turn)
    return [o for o in orders if not o.expectation or (is_for_text and o.subject == "length")]


def _without_spaces(limit: Expectation | None) -> Expectation | None:
    return limit and limit._replace(key=limit.key.replace("characters", "nonspaces"))


def _reworded(sentence: str) -> str:
    """Quotations stay as they are."""
    hidden = _hidden(sentence)
    for pattern, replacement in (each.split(" => ") for each in _entries()["rewordings"]):
        for match in reversed(list(_compiled(pattern).finditer(hidden))):
            sentence = (
                sentence[: match.start()] + match.expand(replacement) + sentence[match.end() :]
            )
            hidden = _hidden(sentence)
    return sentence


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


def _of_sentence(written: str, forbids: bool) -> Iterator[Order]:
    sentence = _reworded(written)
    hidden, start, condition = _hidden(sentence), 0, ""
    for end in [*(each.end() for each in wording("clause_end").finditer(hidden)), len(hidden)]:
        if lead := wording("condition").match(hidden[start:end]):
            if not lead["concedes"] and not wording("always_true").fullmatch(lead[0]):
                condition = sentence[start : start + lead.end()]
            start += lead.end()
        text = hidden[start:end]
        is_negative = wording("negation").search(wording("false_negation").sub("", text))
        clause = _Clause(text, sentence[start:end], forbids or bool(is_negative))
        for subject, expectation in _of_clause(clause):
            # 절차는 표로 holds only where a procedure is asked for.
            adds = expectation and expectation.key in ("has", "fenced_json", "contains")
            topic = adds and subject not in MARKS and wording("other_place").search(text)
            yield Order(subject, expectation, written, condition or (topic[0] if topic else ""))
        start = end


def _of_clause(clause: _Clause) -> _Found:
    if not wording("lifts").search(clause.text):
        for read in (_counts, _speech_level, _language, _formats, _json_keys, _words):
            yield from read(clause)
    elif named := [*subjects_in(clause.text), *clause.quotes]:
        yield from ((subject, None) for subject in named)
    elif wording("earlier_orders").search(clause.text):
        yield EVERY_SUBJECT, None


def subjects_in(text: str) -> list[str]:
    formats = map(_group, wording("format").finditer(text))
    return [*map(_group, wording("subject").finditer(text)), *map(_subject_of_format, formats)]


def _is_about_reply(clause: _Clause, mention: re.Match[str]) -> bool:
    """Whether the clause has no other topic, and tells how to speak."""
    has_topic = wording("other_topic").search(clause.text, 0, mention.start())
    return not has_topic and _is_ordered(clause, mention)


def _is_ordered(clause: _Clause, mention: re.Match[str]) -> bool:
    """Whether the reply is the topic, or a verb of speaking follows, or nothing does."""
    before, rest = clause.text[: mention.start()], clause.text[mention.end() :]
    if wording("reply_as_topic").search(before):
        return True
    is_limit = clause.forbids or mention[0].endswith(("넘", "초과", "제한"))
    is_told = is_limit or wording("tells_how_to_speak").search(rest)
    return bool(is_told) and not wording("describes").match(rest)


# Length and number of items

_NUMBERS = {
    "한": 1, "두": 2, "세": 3, "네": 4, "다섯": 5, "여섯": 6, "일곱": 7, "여덟": 8, "아홉": 9,
    "하나": 1, "둘": 2, "셋": 3, "넷": 4, "열": 10, "열다섯": 15, "스무": 20, "서른": 30,
    "오십": 50, "백": 100, "이백": 200, "삼백": 300, "오백": 500, "천": 1000,
}  # fmt: skip
_FEW = {"한두": (1, 2), "두세": (2, 3), "서너": (3, 4), "네다섯": (4, 5), "대여섯": (5, 6)}
_SMALLEST_LIMIT = {"items": 2, "characters": 10}
_ROUGHLY = 0.3  # the share by which 100자 내외 may be off


def _counts(clause: _Clause) -> _Found:
    text = clause.text
    # 상품은 세 개만 추천 and 이모지는 하나만 have another topic, and yet are about the reply.
    is_order = _is_ordered if wording("recommends").search(text) else _is_about_reply
    units = {count: _unit(count) for count in wording("count").finditer(text)}
    counts = [
        (count, unit)
        for count, unit in units.items()
        if (_is_ordered(clause, count) if unit in MARKS else is_order(clause, count))
    ]
    has_items = any(unit == "items" and count["high"] != "하나" for count, unit in counts)
    for count, unit in counts:
        if wording("of_each_part").search(text, 0, count.start()) or wording("goods").match(text):
            continue
        if unit == "items" and not _counts_one_list(count):
            continue
        subject = unit if unit in ("items", *MARKS) else "length"
        if subject == "length" and (has_items or count["after"] == "씩"):
            continue  # 세 가지를 한 문장으로 may limit each of the three
        low, high = _bounds(count, unit, forbids=clause.forbids)
        # A list under the one thing gives its details, and 두 글자 is the length of a name.
        if high and high < _SMALLEST_LIMIT.get(unit, 0):
            low = high = None
        limits = [Expectation(f"{end}_{unit}", n) for end, n in (("min", low), ("max", high)) if n]
        yield from ((subject, each) for each in limits) if limits else [(subject, None)]
    top = wording("top").search(text)
    if top and not counts and wording("lists").search(text, top.end()):
        for key in ("min_items", "max_items"):
            yield "items", Expectation(key, int(top["count"]))


def _unit(count: re.Match[str]) -> str:
    """개 counts the mark that is named nearest to it, or else items."""
    if measure := wording("measure").fullmatch(count["named"] or count["unit"]):
        return _group(measure)
    marks = wording("mark").finditer(count.string)
    nearest = min(marks, key=lambda mark: abs(mark.end() - count.start()), default=None)
    return _group(nearest) if nearest else "items"


def _counts_one_list(count: re.Match[str]) -> bool:
    """사과 3개 주문해 줘 asks for no list, and 장점 2개와 단점 3개 for two."""
    text, rest = count.string, count.string[count.end() :]
    if len(wording("count_of_items").findall(text)) > 1:
        return False
    if count["after"] == "씩" and re.search("[와과랑] ", text):
        return False
    is_limit = re.search("넘|초과|이내|이하|까지", count["after"]) or count["before"] in (
        "최대 ",
        "많아야 ",
    )
    is_bare = not rest.strip(" .!") and not count[0].endswith("다")
    is_asked = count["unit"] in ("가지", "군데") and wording("please").match(rest)
    return bool(is_limit or is_bare or is_asked or wording("lists").search(rest))


def _bounds(count: re.Match[str], unit: str, *, forbids: bool) -> tuple[int | None, int | None]:
    numbers = count["low"] or count["high"], count["high"]
    low, high = _FEW.get(count["few"]) or (
        _NUMBERS.get(n) or int(n.replace(",", "")) for n in numbers
    )
    words = (count["before"] or "") + count["after"]
    if re.search("넘|초과", words):
        must_exceed = count.string.startswith(("게", "어야"), count.end()) and "안" not in words
        return (high + 1, None) if must_exceed and not forbids else (None, high)
    if forbids and "이상" in words:  # of a length, people often mean 초과
        return None, max(1, high - (unit in MARKS))
    if forbids:
        return low if "미만" in words else None, None
    if wording("at_least").search(words):
        return low, None
    if wording("at_most").search(words):
        return None, high - ("미만" in words)
    slack = max(1, round(high * _ROUGHLY))
    if wording("roughly").search(words):
        return max(0, low - slack), high + slack
    if unit == "characters" and low == high and "정확히" not in words:  # no one means exactly 100자
        return None, high + slack
    # 세 줄로 often means briefly, so fewer lines will do. 질문은 하나만 allows none.
    is_cap = unit in ("lines", "question") or (unit in MARKS and count["after"] in ("만", "씩"))
    return (None if is_cap else low), high


# Speech level and language

_LEVELS_BY_ENDING = {
    **dict.fromkeys(("요", "해요", "세요", "어요", "예요", "에요"), "haeyo"),
    **dict.fromkeys(("니다", "습니다", "합니다", "입니다", "습니까"), "hapsyo"),
    **dict.fromkeys(("다", "한다", "이다"), "plain"),
    **dict.fromkeys(("함", "임", "음", "됨"), "nominal"),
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
        if (clause.forbids or name in MARKS) and wording("limited").search(rest):
            continue  # 이모지를 세 개 넘게 쓰지 마 bans none
        if clause.forbids:
            is_ban = wording("forbids_use").search(rest) and _is_ordered(clause, mention)
            if name != "json" and is_ban:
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
    if name in ("emoji", "hashtag", "code"):
        return bool(wording("adds").search(rest) or wording("as_format").match(rest))
    is_whole_order = name.startswith(("only", "numbers", "last"))
    return is_whole_order or (name in _LAYOUTS and bool(wording("as_format").match(rest)))


def _json_keys(clause: _Clause) -> _Found:
    is_clear = not clause.forbids and not wording("not_own_json").search(clause.text)
    for each in wording("json_keys").finditer(clause.shown) if is_clear else ():
        names = re.sub(
            r"\(.*?\)|: ?(\".*?\"|\[.*?\]|[^,]*)| and |(?i:json)", " ", each[_group(each)]
        )
        for name in re.findall(r"[A-Za-z_]\w+", names, re.ASCII):
            yield "keys", Expectation("key", name)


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
