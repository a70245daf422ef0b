"""Removes what is not part of an answer: reasoning, framing, Markdown and transcript marks."""

import functools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from enum import Flag
from itertools import accumulate
from typing import Any

from koeval._text.transcripts import unspoken_spans

Span = tuple[int, int]

_TAG = re.compile(r"<(/?)(?:think|thinking|thought)>")  # EXAONE Deep writes <thought>
_EXTRA_SPACE = re.compile(r"^\s+|(?<=\s)\s+|\s+$")


class Wrapping(Flag):
    NONE = 0
    REASONING = 1
    MARKUP = 2
    FRAMING = 4  # a sentence that announces the answer, or offers more help
    TRANSCRIPT = 8  # punctuation and noise marks

    def names(self) -> str:
        return "+".join(str(kind.name).lower() for kind in KINDS if kind in self) or "none"


KINDS = (Wrapping.REASONING, Wrapping.MARKUP, Wrapping.FRAMING, Wrapping.TRANSCRIPT)
EVERYTHING = Wrapping.REASONING | Wrapping.MARKUP | Wrapping.FRAMING  # all but TRANSCRIPT


class Unwrapped:
    """A text with some spans cut out. `removed` has the kinds of those spans."""

    def __init__(self, given: str, cuts: list[Span], removed: Wrapping = Wrapping.NONE) -> None:
        self.given = given
        self.cuts = cuts
        self.removed = removed
        self._kept: list[Span] = []
        reached = 0
        for start, end in [*sorted(cuts), (len(given), len(given))]:
            if start > reached:
                self._kept.append((reached, start))
            reached = max(reached, end)
        self._starts = [0, *accumulate(end - start for start, end in self._kept)]
        self.text = self.cut(given)

    def cut(self, like_given: str) -> str:
        """Makes the same cuts in another text, which is as long as `given`."""
        return "".join(like_given[start:end] for start, end in self._kept)

    def in_given(self, start: int, end: int) -> Span:
        """Maps a span of `text` back to `given`."""
        if not 0 <= start < end <= len(self.text):
            return start, end
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        return (
            self._kept[first][0] + start - self._starts[first],
            self._kept[last][0] + end - self._starts[last],
        )

    def quote(self, start: int, end: int) -> str:
        return self.given[slice(*self.in_given(start, end))]


def quick_test(kinds: Wrapping) -> Callable[[str], bool]:
    """A fast test of whether a text may have something to remove."""
    if kinds & (Wrapping.FRAMING | Wrapping.TRANSCRIPT):
        return bool
    if Wrapping.MARKUP in kinds:
        return lambda text: _has_tag(text) or may_have_markup(text)
    return _has_tag


def _has_tag(text: str) -> bool:
    return "<" in text and bool(_TAG.search(text))


def unwrapped(text: str, kinds: Wrapping) -> Unwrapped:
    cuts = _reasoning_spans(text) if Wrapping.REASONING in kinds else []
    removed = Wrapping.REASONING if cuts else Wrapping.NONE
    start = cuts[0][1] if cuts and not cuts[0][0] else 0
    if Wrapping.FRAMING in kinds and (framing := framing_spans(text, start)):
        cuts, removed = cuts + framing, removed | Wrapping.FRAMING
    if Wrapping.MARKUP in kinds and may_have_markup((answer := Unwrapped(text, cuts)).text):
        marks = [answer.in_given(*span) for span in markup_spans(answer.text) if span[0] < span[1]]
        cuts, removed = cuts + marks, removed | Wrapping.MARKUP if marks else removed
    if Wrapping.TRANSCRIPT in kinds and (marks := unspoken_spans(text)):
        answer = Unwrapped(text, cuts + marks)
        spaces = [answer.in_given(*space.span()) for space in _EXTRA_SPACE.finditer(answer.text)]
        cuts, removed = cuts + marks + spaces, removed | Wrapping.TRANSCRIPT
    return Unwrapped(text, cuts, removed)


def reasoning_is_unclosed(text: str) -> bool:
    return "<" in text and _TAG.findall(text)[-1:] == [""]


def _reasoning_spans(text: str) -> list[Span]:
    """A lone closing tag ends a block that the prompt opened. An unclosed block takes all."""
    if reasoning_is_unclosed(text):
        return [(0, len(text))]
    spans: list[Span] = []
    opened = None
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened = tag.start() if opened is None else opened
            continue
        leads = len(spans) == 1 and spans[0] == (0, opened)
        if opened is None or leads or (not spans and not text[:opened].strip()):
            spans, opened = [], 0
        end = tag.end()
        while not opened and text[end : end + 1].isspace():
            end += 1
        spans.append((opened, end))
        opened = None
    return spans


_FIRST_SENTENCE = re.compile(r"\s*[#* \[]{0,9}([^.!?:\n]{1,90}?)[*\]]{0,3}([.!:]\**\s|\n)(\s*)")
_AGREES = re.compile(
    r"(?:(?:네|예|물론|그럼요|알겠|좋습|Sure|Certainly)(?:입?니다|습니다|이죠)?,? ?)+"
)
_SUMS_UP = r"(?:요약|정리|종합|간추|추려|줄여|설명|답변|전해|알려)"
_ANNOUNCES = re.compile(
    r"(?:(?:다음|아래)[과와] 같\w+|이렇습니다|이래요|이런 내용\w+|요약할 수 있\w+"
    rf"|{_SUMS_UP}\w? ?(?:드리겠|드립|드릴|드렸|봤|보았|보겠|볼게)\w+"
    r"|(?:요약|답변|요점|(?:내용|핵심) ?정리|(?:주요|핵심) 내용)"
    r"(?:본|문| ?(?:내용|결과|정리))?(?:입니다|이에요)?"
    rf"|{_SUMS_UP}(?:하면|하자면|한 (?:내용|것|결과)\w+)|(?i:summary(?: of .*)?))$"
)
# These are announcements only when set apart: 재고를 정리했습니다 may be the answer itself.
_MAY_ANNOUNCE = re.compile(r"(?:요약|정리|간추)(?:했|렸|하였|하겠)(?:습니다|어요)$")
_ADDRESSES_USER = re.compile(r"(?:네, )?(?:다음은|아래는|요청하신|말씀하신|주어진|제공[해된하])")
# A sentence with a subject is a statement, not an announcement.
_SUBJECT = re.compile(
    r"(?<!내용|핵심|요약|요지|요점|결과|답변|사항|거리)(?<!같)[이가은는](?<=\w\w) "
)
# A figure, an address or a second clause is content. "3줄로" only describes the answer.
_CONTENT = re.compile(
    r"\d(?![\d,]* ?(?:줄|문장|자|글자|단어|가지|문단))|https?:|www\.|@"
    r"|(?:며|지만|는데|므로|니까|[으되하이]니),? |고, |[됨함음임]을 |다는 (?:점|것|사실)"
)
# Offers of more help. A promise of a refund or a delivery is content, so it is not listed.
_HELPS = (
    r"(?:도와|도움을?|알려|찾아|옮겨|줄여|바꿔|고쳐|다듬어|보여|풀어|써|만들어|들어|말씀"
    r"|(?:설명|안내|답변|요약|정리|작성|번역|수정|보완|추가|추천|조정|제공)해?) ?(?:봐 ?)?"
)
_OFFER = re.compile(
    r"(?:^|(?<=[.!?] ))[^.!?\n]{0,60}(?:"
    r"(?:필요하|있으|원하|싶으|궁금하)(?:시면|시다면|면|실 경우)[^.!?\n]{0,30}"
    r"(?:(?:말씀해|말해|알려|물어봐|요청해|질문해) ?주(?:세요|십시오)|말씀하세요|물어보세요"
    rf"|{_HELPS}드(?:리겠습니다|릴게요|릴 수 있\w+))|{_HELPS}드릴까요"
    r"|(?:궁금|알고 싶|필요)[^.!?\n]{0,15}(?:있나요|으신가요|하신가요|있으세요)"
    r"|도움이 (?:되었|되셨|됐|되)(?:기를|길|으면)[^.!?\n]{0,10}"
    r")[^\w\n]{0,8}\Z",
    re.MULTILINE,
)
_LONGEST_OFFER = 200
_MOST_SENTENCES = 3  # at either end


def framing_spans(text: str, start: int) -> list[Span]:
    """The opening and the closing of the answer that begins at `start`, but never all of it."""
    first = reached = start
    end = len(text.rstrip())
    for _ in range(_MOST_SENTENCES):
        sentence = _FIRST_SENTENCE.match(text, reached, end)
        if not sentence or sentence.end() == end:
            break
        reached = sentence.end()
        if _announces(sentence):
            first = reached
        elif not _AGREES.fullmatch(sentence[1]):  # a "yes" is removed only before an announcement
            break
    for _ in range(_MOST_SENTENCES):
        offer = _OFFER.search(text, max(first, end - _LONGEST_OFFER), end)
        if not offer or offer.start() <= first or _CONTENT.search(offer[0]):
            break
        end = len(text[: offer.start()].rstrip())
    closing = [(end, len(text))] if text[end:].strip() else []
    return ([(start, first)] if first > start else []) + closing


def _states_something(words: str) -> bool:
    """Whether a sentence such as 30일 안에 환불됨을 알려 드립니다 has content of its own."""
    return "드" in words[-6:] and bool(_CONTENT.search(words))


def _announces(sentence: re.Match[str]) -> bool:
    words, closing = sentence[1], sentence[2] + sentence[3]
    addressed = bool(_ADDRESSES_USER.match(words))
    if not addressed and (_SUBJECT.search(words) or _states_something(words)):
        return False
    apart = addressed or closing.count("\n") > 1 or ":" in closing or "내용" in words
    return bool(_ANNOUNCES.search(words) or (apart and _MAY_ANNOUNCE.search(words)))


_MAY_HAVE_BLOCKS = re.compile(r"^ *(?:[-+*•>|=_`~]|#{1,6} |\d{1,2}[.)] )", re.MULTILINE)
_MAY_HAVE_INLINE = re.compile(r"[*`\[【]|__")
# CommonMark reads the date 3. 14. as a list. A lone "3." is an answer.
_LINE_MARKS = re.compile(
    r" *(?:(?:> |[-+*] |#{1,6} |\d{1,2}[.)] (?!\d{1,2}\.(?!\d))|\[[ xX]\] ) *(?=\S)){1,4}"
)
# Outside a numbered list, 4. 19 혁명 starts with a date, and 3. 5% with a decimal.
_SPACED_NUMBER = re.compile(r"(?<!\d)(?:1\. (?=\d\d?(?!\S))|(?!1\.)\d\d?\. (?=\d))")
_BULLET = re.compile(r"^ *[•·▪◦] +(?=\S)", re.MULTILINE)
_TABLE_RULE = re.compile(r"[-|: ]+")
_PROSE_FENCES = ("", "markdown", "md", "text")

# CommonMark does not close **"배송"**은, and takes 2*3*4 and 김*수와 이*희 for emphasis.
# So marks inside a line are found by these patterns. Each one's group is the text to keep.
_CODE = r"`[^`\n가-힣]{1,200}`"
_INLINE = re.compile(
    rf"({_CODE})"
    r"|(?<![\w*])\*{2,3}(?=[^\s*])([^\n]{0,300}?[^\s*])\*{2,3}(?!\*)"
    r"|(?<![^\s(\"'“‘])\*([^\s*](?:[^*\n]{0,300}[^\s*])?)\*(?![*\da-zA-Z])"
    r"|(?<!\w)__(?=[^_\n]{0,300}[가-힣])([^_\n]{1,300})__"
    r"|`([^`\n]{1,200})`"
    r"|!?\[([^\[\]\n]{1,200})\]\((?:https?:|www\.|[#/])[^()\s]{0,500}\)"
)
# a[1] is an index, and 정답은 [3] is an answer.
_CITATION = re.compile(
    r"(?:(?<=[가-힣.!?%)*”\"])|(?<=[다요음함됨임.!?]) )"
    r"(?:\[(?:\^|doc ?|출처 ?|문서 ?)?\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\] ?(?=\[)){0,9}"
    r"\[(?:\^|doc ?|출처 ?|문서 ?)?\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\]"
    r"|【\d{1,3}(?::\d{1,3})?(?:†[^【】\n]{0,80})?】"
)


def may_have_markup(text: str) -> bool:
    return bool(_MAY_HAVE_INLINE.search(text) or _MAY_HAVE_BLOCKS.search(text) or "· " in text)


def markup_spans(text: str) -> list[Span]:
    """Code keeps its marks, so that the checks can recognise and skip it."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    marked: set[int] = set()
    dropped: set[int] = set()
    code: set[int] = set()
    for block in _parser().parse(text) if _MAY_HAVE_BLOCKS.search(text) else ():
        first, end = block.map or (0, 0)
        if block.type == "fence" and _wraps_prose(block, text):
            inner = starts[first + 1]
            marks = markup_spans(text[inner : starts[end - 1]])
            shifted = [(inner + start, inner + stop) for start, stop in marks]
            return [(0, inner), *shifted, (starts[end - 1] - 1, len(text))]
        if block.type == "fence":
            code.update(range(first, end))
        elif block.type == "hr" or (block.type == "heading_open" and block.markup in "-="):
            dropped.add(end - 1)
        elif block.type == "table_open" and _TABLE_RULE.fullmatch(lines[first + 1]):
            dropped.add(first + 1)
        elif block.type in ("list_item_open", "heading_open", "blockquote_open"):
            marked.update(range(first, end))  # a list may go on under a number that is not 1
    spans = []
    is_numbered = {"1.", "2."} <= {line.lstrip("#>* ")[:2] for line in lines}
    for number, (line, start) in enumerate(zip(lines, starts, strict=False)):
        if number in dropped:
            spans.append((start, start + len(line)))
        elif number not in code:
            marks = [*_inline_marks(line), *(each.span() for each in _CITATION.finditer(line))]
            if opening := (number in marked and _LINE_MARKS.match(line)) or _BULLET.match(line):
                date = None if is_numbered else _SPACED_NUMBER.search(line, 0, opening.end() + 3)
                marks.append((0, date.start() if date else opening.end()))
            spans += [(start + low, start + high) for low, high in marks]
    return spans


@functools.cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "code"])


def _wraps_prose(fence: Any, text: str) -> bool:
    """Some models put their whole answer in a fence."""
    whole = text.strip() == f"{fence.markup}{fence.info}\n{fence.content}{fence.markup}"
    hangul = sum("가" <= sign <= "힣" for sign in fence.content)
    return whole and fence.info.strip() in _PROSE_FENCES and 3 * hangul > len(fence.content)


def _inline_marks(line: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    for match in _INLINE.finditer(line, start, len(line) if end is None else end):
        if (group := match.lastindex or 1) > 1:
            yield match.start(), match.start(group)
            yield from _inline_marks(line, *match.span(group))
            yield match.end(group), match.end()
