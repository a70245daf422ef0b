"""`Reading`: an analysed text, with helpers for the rules."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from koeval._text.analysis import Analysis
from koeval._text.modes import content_morphemes

T = TypeVar("T")

NEGATORS = frozenset({"안", "못", "않", "못하", "말", "아니하", "아니", "없", "없이"})
_IN_PHRASE = ("NNG", "NNP", "NNB", "SL", "XSN")
_LONGEST_PHRASE = 8
_LONG = 4  # sentence breaks
_REST_OF_WORD = re.compile(r"[가-힣]{0,12}")


class Reading:
    """A text's morphemes, and a cache of what the rules compute from them.

    In `_korean`, a `place` is a morpheme's index, and a `position` is a character offset.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.text = analysis.text
        self.forms = analysis.forms
        self.tags = analysis.tags
        self.starts = analysis.starts
        self.ends = analysis.ends
        self.score = analysis.score
        self.sentence_starts = analysis.sentence_starts
        self.vocabulary = frozenset(analysis.forms)
        self.content = content_morphemes(analysis)
        self._found: dict[object, Any] = {}

    def once(self, find: Callable[["Reading"], T]) -> T:
        """`find(self)`, cached, because one text may be compared with many others."""
        if find not in self._found:
            self._found[find] = find(self)
        found: T = self._found[find]
        return found

    def place(self, position: int) -> int:
        """The index of the morpheme at a character offset."""
        return max(0, bisect_right(self.starts, position) - 1)

    @cached_property
    def is_long(self) -> bool:
        """Whether it is a document. Words repeat in one, so a match is weaker evidence."""
        places = {bisect_left(self.starts, position) for position in self.sentence_starts}
        return len(places - {0, len(self.starts)}) >= _LONG  # an empty line is no sentence

    def sentence(self, place: int) -> int:
        """The index of the sentence that holds a morpheme."""
        return bisect_right(self.sentence_starts, self.starts[place])

    def content_in(self, first: int, stop: int) -> list[int]:
        return self.content[bisect_left(self.content, first) : bisect_left(self.content, stop)]

    def word_before(self, place: int) -> str:
        """The nearest content morpheme before a place, if its sentence has one."""
        at = bisect_left(self.content, place)
        before = self.content[at - 1] if at else place
        return self.forms[before] if at and self.sentence(before) == self.sentence(place) else ""

    def marks_topic(self, place: int) -> bool:
        """Whether it is 은 or 는 after a noun. In 어제까지는 it marks contrast, not a topic."""
        is_topic = self.tags[place] == "JX" and self.forms[place] in ("은", "는")
        return is_topic and self.tags[place - 1][0] in "NSX"

    def marks_subject(self, place: int) -> bool:
        return self.tags[place] == "JKS" or self.marks_topic(place)

    def in_subject(self, place: int) -> bool:
        """Whether a noun, with any titles after it, is the subject, or the label of a line."""
        for after in range(place + 1, min(place + _LONGEST_PHRASE, len(self.tags))):
            if self.tags[after] not in _IN_PHRASE:
                return self.marks_subject(after) or self.forms[after] == ":"
        return False

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The offsets from the start of `first` to the end of the word (어절) of `last`."""
        rest = _REST_OF_WORD.match(self.text, self.ends[last])
        assert rest
        if first and self.tags[first - 1] == "XPN":  # 재활용, not 활용
            first -= 1
        return self.starts[first], rest.end()

    def words(self, first: int, last: int) -> str:
        return self.text[slice(*self.span(first, last))]


def letters(reading: Reading) -> str:
    """The text in lower case, without spaces and punctuation."""
    return "".join(filter(str.isalnum, reading.text.lower()))
