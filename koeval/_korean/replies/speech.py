"""The speech level of each sentence, read from how it ends."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from koeval._korean.reading.text import Reading
from koeval._korean.replies.prose import HIDDEN, without_code, without_quotes
from koeval._text.unwrapping import Unwrapped

# The names of the parts, and what Korean grammar calls them.
LEVELS = {"hapsyo": "합쇼체", "haeyo": "해요체", "banmal": "반말", "written": "해라체"}
POLITE_LEVELS = ("hapsyo", "haeyo")

_HAPSYO = re.compile(r"(?:[ᆸㅂ습읍]니[다까]|[ᆸㅂ읍]시[다오])$")
_HAEYO = ("요", "죠", "죵", "용", "욥", "쇼")
_WRITTEN = re.compile(r"(?:다|[ᆫㄴ은는인]가|[으어아]?라)$")
_NOUN_ENDINGS = ("ᆷ", "음", "기")  # the style of notes and lists, which has no level
_POLITE_WORDS = frozenset({"네", "예", "넵", "넹", "아뇨", "아니요", "아니오", "저", "저희", "제"})
_CASUAL_WORDS = frozenset(
    {"응", "웅", "어", "그래", "아니", "야", "안녕", "나", "너", "내", "너희"}
)
# List items, headings, and the example after a colon.
_DISPLAYED = re.compile(
    r"^ {0,12}(?:(?:[-*•>#]{1,6}|\d{1,2}[.)]) |\*\*).*|:\s{1,4}.*", re.MULTILINE
)
_QUOTE = 10  # characters
_TRAILING_OFF = ("데", "는지", "ᆫ지", "은지", "니까")  # at home in polite speech too


class Ending(NamedTuple):
    level: str
    start: int
    end: int

    @property
    def polite(self) -> bool:
        return self.level in POLITE_LEVELS


def endings(reading: Reading, reply: Unwrapped) -> list[Ending]:
    """The last word of each sentence that has a level. Quotations and code do not count."""
    marked_up = without_quotes(without_code(reply.given))
    # A polite answer often gives its points and examples in the plain style.
    unlisted = reply.cut(_DISPLAYED.sub(lambda item: HIDDEN * len(item[0]), marked_up))
    prose = reply.cut(marked_up)
    return (
        list(_endings(reading, unlisted))
        or (unlisted != prose and list(_endings(reading, prose)))
        or _from_fragment(reading, prose)
    )


def main_level(found: Sequence[Ending]) -> str:
    """The commonest level on the commoner side, polite or plain. A tie goes to polite."""
    polite = 2 * sum(each.polite for each in found) >= len(found)
    return Counter(each.level for each in found if each.polite == polite).most_common(1)[0][0]


def slips(found: Sequence[Ending], reply: str, prompt: str) -> list[Ending]:
    """The endings on the rarer side, polite or plain. A sentence of the prompt is only quoted."""
    if len({each.polite for each in found}) < 2:
        return []
    quotable = {prompt[start : start + _QUOTE] for start in range(len(prompt) - _QUOTE + 1)}
    own = [each for each in found if reply[max(0, each.end - _QUOTE) : each.end] not in quotable]
    polite = bool(own) and main_level(own) in POLITE_LEVELS
    return [each for each in own if each.polite != polite]


def _endings(reading: Reading, prose: str) -> Iterator[Ending]:
    for place, tag in enumerate(reading.tags):
        if tag not in ("EF", "EC", "JX", "IC") or prose[reading.ends[place] - 1] == HIDDEN:
            continue
        if level := _level(reading, place):
            start = reading.starts[place]
            word_start = start - len(re.split(r"\W", reading.text[max(0, start - 20) : start])[-1])
            yield Ending(level, word_start, reading.span(place, place)[1])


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
    if after == len(reading.tags) or reading.tags[after] in ("SF", "SO", "SSC", "W_EMOJI"):
        return True
    if reading.tags[place] != "EF":
        return reading.forms[after][0] in "ㅋㅎㅠㅜ"
    return reading.tags[after] == "SW" or reading.sentence(after) != reading.sentence(place)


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
