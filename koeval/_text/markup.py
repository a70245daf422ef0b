"""Where a text has Markdown marks, list numbers and citation marks."""

import functools
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

Span = tuple[int, int]

_MAY_HAVE_BLOCKS = re.compile(r"^ *(?:[-+*•>|=_`~]|#{1,6} |\d{1,2}[.)] )", re.MULTILINE)
_MAY_HAVE_INLINE = re.compile(r"[*`\[【]|__")
# 2026. 3. 14. is a date to a Korean, and a list to CommonMark. A lone "3." is an answer.
_LINE_MARKS = re.compile(
    r" *(?:(?:> |[-+*] |#{1,6} |\d{1,2}[.)] (?!\d{1,2}\.(?!\d))|\[[ xX]\] ) *(?=\S)){1,4}"
)
_BULLET = re.compile(r"^ *[•·▪◦] +(?=\S)", re.MULTILINE)
_TABLE_RULE = re.compile(r"[-|: ]+")
_PROSE_FENCES = ("", "markdown", "md", "text")

# CommonMark does not close **"배송"**은, and takes 2*3*4 and 김*수와 이*희 for emphasis.
# So marks inside a line are found here: each pattern's group is what stays.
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
    """Code keeps its marks, by which the checks know to pass over it."""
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
    for number, (line, start) in enumerate(zip(lines, starts, strict=False)):
        if number in dropped:
            spans.append((start, start + len(line)))
        elif number not in code:
            marks = [*_inline_marks(line), *(each.span() for each in _CITATION.finditer(line))]
            if opening := (number in marked and _LINE_MARKS.match(line)) or _BULLET.match(line):
                marks.append(opening.span())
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
