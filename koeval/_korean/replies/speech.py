"""Speech levels: the level of each sentence, and shifts between 존댓말 and 반말."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from koeval._korean.findings import Finding
from koeval._korean.matcher import Pattern
from koeval._korean.reading.text import Reading
from koeval._korean.replies.turns import (
    HIDDEN,
    NEAR_TURNS,
    Exchange,
    Utterance,
    without_code,
    without_quotes,
    word_start,
)

# The names of the parts, and what Korean grammar calls them.
LEVELS = {"hapsyo": "합쇼체", "haeyo": "해요체", "banmal": "반말", "written": "해라체"}
POLITE_LEVELS = ("hapsyo", "haeyo")

_HAPSYO = re.compile(r"(?:[ᆸㅂ\u1107습읍답랍납]니[다까]|[ᆸㅂ\u1107읍]시[다오])$")
_HAEYO = ("요", "죠", "죵", "용", "욥", "쇼")
_WRITTEN = re.compile(r"(?:다|[ᆫㄴ은는인]가|[으어아]?라)$")
_NOUN_ENDINGS = ("ᆷ", "음", "기")  # the style of notes and lists, which has no level
_POLITE_WORDS = frozenset({"네", "예", "넵", "넹", "아뇨", "아니요", "아니오", "저", "저희", "제"})
_CASUAL_WORDS = frozenset(
    {"응", "웅", "어", "그래", "아니", "야", "안녕", "나", "너", "내", "너희"}
)
# List items, headings, tables, and the example after a colon.
_DISPLAYED = re.compile(
    r"^ {0,12}(?:(?:[-*•>#]{1,6}|\d{1,2}[.)]) |\*\*|\|).*|:\s{1,4}.*", re.MULTILINE
)
_TRAILING_OFF = ("데", "는지", "ᆫ지", "은지", "니까")  # polite speech has these too
# Exclamations, wondering, and chat's playful spellings: 그러시구나, 있을까, 있오, 거든여.
_ASIDES = ("구나", "군", "구만", "구먼", "ᆯ까", "을까", "오", "여")
_LAUGHS = re.compile("[ㅋㅎㅠㅜ](?![가-힣])")
_GOES_ON = re.compile(" [가-힣]")
_CLOSES_QUOTE = re.compile(r"[.!?]{0,3} ?[\"”'’](?!\w+[\"”'’])")


class Ending(NamedTuple):
    level: str
    start: int
    end: int
    aside: bool = False  # said to oneself or quoted, so it fits any speech level

    @property
    def polite(self) -> bool:
        return self.level in POLITE_LEVELS


def endings(turn: Utterance) -> list[Ending]:
    """The endings of a turn's own sentences; or else of its lists; or else of a fragment."""
    return (
        turn.once(_unlisted_endings)
        or list(_endings(turn.reading, turn.own_words))
        or _from_fragment(turn.reading, turn.own_words)
    )


def own_endings(turn: Utterance) -> list[Ending]:
    """The endings with which the speaker addresses the listener."""
    return [each for each in turn.once(_unlisted_endings) if not each.aside]


def _unlisted_endings(turn: Utterance) -> list[Ending]:
    """The last word of each sentence that has a level. Quotations and code do not count."""
    given = turn.unwrapped.given
    marked_up = turn.own_words if given == turn.text else without_quotes(without_code(given))
    # A polite answer often gives its points and examples in the plain style.
    unlisted = _DISPLAYED.sub(lambda item: HIDDEN * len(item[0]), marked_up)
    return list(_endings(turn.reading, turn.unwrapped.cut(unlisted)))


def main_level(found: Sequence[Ending]) -> str:
    """The commonest level on the commoner side, polite or plain. A tie goes to polite."""
    polite = 2 * sum(each.polite for each in found) >= len(found)
    return Counter(each.level for each in found if each.polite == polite).most_common(1)[0][0]


def _endings(reading: Reading, prose: str) -> Iterator[Ending]:
    for place, tag in enumerate(reading.tags):
        if tag not in ("EF", "EC", "JX", "IC") or prose[reading.ends[place] - 1] == HIDDEN:
            continue
        if level := _level(reading, place):
            start = word_start(reading.text, reading.starts[place])
            end = reading.span(place, place)[1]
            yield Ending(level, start, end, _is_aside(reading, place, end))


def _is_aside(reading: Reading, place: int, end: int) -> bool:
    form = reading.forms[place]
    if form == "어라":  # 아이고 아까워라
        return reading.tags[place - 1] == "VA"
    if form == "지":  # 처음만 어렵지 곧 익숙해져요
        return bool(_GOES_ON.match(reading.text, end))
    return (form.endswith(_ASIDES) and form != "시오") or bool(
        _CLOSES_QUOTE.match(reading.text, end)
    )


def _level(reading: Reading, place: int) -> str | None:
    form, tag = reading.forms[place], reading.tags[place]
    following = reading.tags[place + 1] if place + 1 < len(reading.tags) else "SF"
    end = reading.ends[place]
    if following[0] in "JE" or (
        following != "Z_CODA" and "가" <= reading.text[end : end + 1] <= "힣"
    ):
        return None  # inside a word, as in 갔다고 or 갈까요
    if _HAPSYO.search(form):
        return "hapsyo"
    if form.endswith(_HAEYO):
        return "haeyo"
    # Plain endings also close clauses within polite sentences: 갈까 해요, 좋다 싶어요.
    if tag in ("JX", "IC") or form in _NOUN_ENDINGS or not _ends_sentence(reading, place):
        return None
    if form.endswith(_TRAILING_OFF) or (tag == "EC" and form[-1] not in "다어아야지까네자"):
        return None
    if form in ("오", "소", "시오"):  # 하오체 lives on in notices and exam questions
        return "hapsyo"
    return "written" if _WRITTEN.search(form) and not form.endswith(("더라", "어라")) else "banmal"


def _ends_sentence(reading: Reading, place: int) -> bool:
    after = place + 1 + (reading.tags[place + 1 : place + 2] == ("Z_CODA",))
    if after == len(reading.tags) or reading.tags[after] in ("SF", "SO", "W_EMOJI"):
        return True
    if reading.tags[place] != "EF":
        return bool(_LAUGHS.match(reading.text, reading.starts[after]))
    return reading.tags[after] in ("SW", "SSC") or reading.sentence(after) != reading.sentence(
        place
    )


def _from_fragment(reading: Reading, prose: str) -> list[Ending]:
    """With no sentence ending, answers and pronouns tell; and so does a verb that lacks 요."""
    visible = [
        place for place, start in enumerate(reading.starts) if prose[start : start + 1] != HIDDEN
    ]
    for words, level in ((_POLITE_WORDS, "haeyo"), (_CASUAL_WORDS, "banmal")):
        for place in visible:
            if reading.forms[place] in words and reading.tags[place] in ("IC", "NP"):
                return [Ending(level, *reading.span(place, place))]
    last = [place for place in visible if reading.tags[place][0] != "S"][-1:]
    return [
        Ending("banmal", *reading.span(place, place))
        for place in last
        if reading.tags[place] in ("EF", "EC") and reading.forms[place] not in _NOUN_ENDINGS
    ]


_ABOUT_SPEECH = Pattern(
    "반말|존댓말|존대|존대말|높임|높임말|높이 ᆷ|경어|경어체|말투|친구 처럼|정중|정중히|공손|예의"
    "|격식",
    "(말|말씀) /J? 좀? (놓|낮추|높이|편하 게|편히|까|트)|편하 게 (말|얘기|이야기|대하|하)",
)
_NEW_PARAGRAPH = re.compile(r"\n *\n")
_QUOTE = 8  # characters
_CUT_OFF = 300  # characters: a text this long that stops with no mark has run out of tokens


def mixed_levels(exchange: Exchange) -> list[Finding]:
    """The endings on the rarer side, polite or plain."""
    reply, prompt = exchange.reply, exchange.prompt
    own = reply.once(own_endings)
    if len({each.polite for each in own}) < 2 or prompt.once(_is_about_speech):
        return []
    own = _in_own_voice(own, reply, prompt)
    polite = _is_polite(own)
    return [Finding(each.start, each.end) for each in own if each.polite != polite]


def shifted_level(exchange: Exchange) -> list[Finding]:
    """The endings that leave the level of the bot's earlier replies, or else `mixed_levels`."""
    reply, prompt = exchange.reply, exchange.prompt
    sides = [side for turn in exchange.earlier_replies[:NEAR_TURNS] for side in turn.once(_side)]
    own = reply.once(own_endings)
    strays = [each for each in own if each.polite != sides[0]] if sides else []
    if not strays or prompt.once(_is_about_speech) or prompt.asks_for_writing:
        return mixed_levels(exchange)
    agreed = any(turn.once(_is_about_speech) for turn in exchange.earlier_prompts[:NEAR_TURNS])
    # Coming back after a slip is no second fault.
    is_return = not agreed and len(sides) > 1 and sides.count(sides[0]) == 1
    if is_return or _is_polite(own) == sides[0]:
        return mixed_levels(exchange)
    own = _in_own_voice(own, reply, prompt)
    return [Finding(each.start, each.end) for each in own if each.polite != sides[0]]


def _is_about_speech(turn: Utterance) -> bool:
    return _ABOUT_SPEECH.is_in(turn.reading)


def _side(turn: Utterance) -> list[bool]:
    """Whether it is polite; or nothing, if no ending tells."""
    own = turn.once(own_endings)
    return [_is_polite(own)] if own else []


def _is_polite(endings: Sequence[Ending]) -> bool:
    return 2 * sum(each.polite for each in endings) >= len(endings)


def _in_own_voice(endings: list[Ending], reply: Utterance, prompt: Utterance) -> list[Ending]:
    """Leaves out what the reply quotes from the prompt, or sets apart as another text."""
    text, quotable = reply.text, prompt.once(_stretches)
    endings = [
        each
        for each in endings
        if text[max(0, each.end - _QUOTE) : each.end] not in quotable
        and not (each.end == len(text) > _CUT_OFF and not each.polite)
    ]
    breaks = [gap.end() for gap in _NEW_PARAGRAPH.finditer(text)]
    paragraphs: dict[int, list[Ending]] = {}
    for each in endings:
        paragraphs.setdefault(bisect_right(breaks, each.start), []).append(each)
    if len(paragraphs) < 2:
        return endings
    # An example, an exercise or a story stands in paragraphs of its own, in the style of books.
    return [
        each
        for paragraph in paragraphs.values()
        if any(each.polite for each in paragraph)
        or not (prompt.asks_for_writing or any(each.level == "written" for each in paragraph))
        for each in paragraph
    ]


def _stretches(turn: Utterance) -> set[str]:
    """What a reply may quote. It may also open with a few words that the turn puts in quotes."""
    text = turn.text
    cited = (text[quote.end() : quote.end() + _QUOTE] for quote in re.finditer("['\"“‘]", text))
    openings = {part[:size] for part in cited for size in range(3, _QUOTE)}
    return openings | {text[start : start + _QUOTE] for start in range(len(text) - _QUOTE + 1)}
