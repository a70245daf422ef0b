"""Take off what a chat model puts around its answer, and remember where the rest stood."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from enum import Flag
from itertools import accumulate

from koeval._text.framing import framing_spans
from koeval._text.markup import Span, markup_spans, may_have_markup

_TAG = re.compile(r"<(/?)think(?:ing)?>")


class Wrapping(Flag):
    NONE = 0
    REASONING = 1
    MARKUP = 2
    FRAMING = 4

    def names(self) -> str:
        return "+".join(str(kind.name).lower() for kind in KINDS if kind in self) or "none"


KINDS = (Wrapping.REASONING, Wrapping.MARKUP, Wrapping.FRAMING)
EVERYTHING = Wrapping.REASONING | Wrapping.MARKUP | Wrapping.FRAMING


class Unwrapped:
    """A text with some stretches cut out. `removed` says of what kinds they were."""

    def __init__(self, given: str, cuts: list[Span], removed: Wrapping = Wrapping.NONE) -> None:
        self.given = given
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
        """The same cuts in another text of the given one's length."""
        return "".join(like_given[start:end] for start, end in self._kept)

    def in_given(self, start: int, end: int) -> Span:
        """Where a stretch of `text` stands in `given`."""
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
    """One that most texts with nothing to take off fail."""
    if Wrapping.FRAMING in kinds:
        return bool
    if Wrapping.MARKUP in kinds:
        return lambda text: "think" in text or may_have_markup(text)
    return lambda text: "think" in text


def unwrapped(text: str, kinds: Wrapping) -> Unwrapped:
    cuts = _reasoning_spans(text) if Wrapping.REASONING in kinds else []
    removed = Wrapping.REASONING if cuts else Wrapping.NONE
    start = cuts[0][1] if cuts and not cuts[0][0] else 0
    if Wrapping.FRAMING in kinds and (framing := framing_spans(text, start)):
        cuts, removed = cuts + framing, removed | Wrapping.FRAMING
    if Wrapping.MARKUP in kinds and may_have_markup((answer := Unwrapped(text, cuts)).text):
        marks = [answer.in_given(*span) for span in markup_spans(answer.text) if span[0] < span[1]]
        cuts, removed = cuts + marks, removed | Wrapping.MARKUP if marks else removed
    return Unwrapped(text, cuts, removed)


def reasoning_is_unclosed(text: str) -> bool:
    return "think" in text and _TAG.findall(text)[-1:] == [""]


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
