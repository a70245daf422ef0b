"""A turn as the checks see it, and a reply among the turns before it."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import add
from typing import Any, NamedTuple, TypeVar

from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading
from koeval._text.unwrapping import Unwrapped

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|https?://\S+", re.DOTALL)
_QUOTED = re.compile(
    r'"[^"\n]{1,500}"|“[^“”\n]{1,500}”|‘[^‘’\n]{1,500}’|[「『][^「『」』\n]{1,500}[」』]'
    r"|(?<!\w)'[^'\n]{1,200}'|\([^()\n]{1,200}\)"
)
HIDDEN = "\0"


def without_code(text: str) -> str:
    return _CODE.sub(_hide, text)


def without_quotes(text: str) -> str:
    """Quotations and parentheses go, unless they are all that there is."""
    rest = _QUOTED.sub(_hide, text)
    return rest if any(map(str.isalpha, rest)) else text


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


T = TypeVar("T")
Span = tuple[int, int]

NEAR_TURNS = 3  # of each speaker: the only earlier turns whose morphemes a check may read

_SUFFIX_BY_TAG = {"NNG": "", "NNP": "", "XR": "", "SL": "", "VV": "다", "VA": "다"}
_NOT_LETTERS = re.compile(r"[\W_ㄱ-ㅣ]+")  # ㅋㅋ says nothing
_SENTENCE = re.compile(r"[^\s.!?](?:[^.!?\n]|[.!?](?=\w))*[.!?]*")
_OPEN_QUESTION = re.compile(
    r"(?<![가-힣])(?:뭐[가-힣]|뭘|뭔|무엇|무슨|어디|언제|누[구가]|왜|어떻게|어떡|어[떤느때]|얼마"
    r"|몇|며칠|뭐 ?[가-힣]{0,9}$)"
    r"(?![가든] |[가-힣]?든|냐면)|얼마나 |추천|방법|(?:알려|가르쳐) ?[줘주](?!서|셔서|신)"
)
_QUESTION = re.compile(
    r"(?<!그래|진짜|정말)(?<!그래요|진짜요|정말요)\?|궁금"
    r"|(?:나요|(?<!니)까요?|[합습됩입]니까|가요|는지요?|[냐니]|[돼되있없]\w?요|줘요?|주세요"
    r"|줄래요?)[\s.!~]{0,9}$"
)
_ASKS_FOR_WRITING = re.compile(
    r"작성|번역|예문|대본|대사|가사|문구|초안|역할|[가-힣] ?척 ?(?:해|하)|말투|문체"
    r"|(?:써|지어|읊어) ?(?:줘|주|줄|봐|보)|(?:문장|글|표현|이야기)[^.]{0,20}(?:만들어|고쳐|바꿔)"
)


def dictionary_form(form: str, tag: str) -> str:
    """Of a noun, a verb or an adjective. Other morphemes have none."""
    return form + _SUFFIX_BY_TAG[tag] if tag in _SUFFIX_BY_TAG else ""


class Utterance:
    """Each view is made once, on demand, however many replies have this turn in their history."""

    def __init__(self, unwrapped: Unwrapped, read: Callable[[str], Reading]) -> None:
        self.unwrapped = unwrapped
        self.text = unwrapped.text
        self._read = read
        self._found: dict[object, Any] = {}

    def once(self, find: Callable[["Utterance"], T]) -> T:
        if find not in self._found:
            self._found[find] = find(self)
        found: T = self._found[find]
        return found

    @cached_property
    def reading(self) -> Reading:
        return self._read(self.text)

    @cached_property
    def prose(self) -> str:
        """The text with its code hidden. Unwrapping takes some of the marks that show code."""
        hidden = without_code(self.unwrapped.given)
        return self.text if hidden == self.unwrapped.given else self.unwrapped.cut(hidden)

    @cached_property
    def own_words(self) -> str:
        """The prose with its quotations hidden too."""
        return without_quotes(self.prose)

    @cached_property
    def sentences(self) -> list[Span]:
        return [sentence.span() for sentence in _SENTENCE.finditer(self.text)]

    @cached_property
    def words(self) -> dict[str, int]:
        """Nouns and predicates in dictionary form, each with the start of its last use."""
        reading = self.reading
        return {
            form + _SUFFIX_BY_TAG[tag]: start
            for form, tag, start in zip(reading.forms, reading.tags, reading.starts, strict=True)
            if tag in _SUFFIX_BY_TAG
        }

    @cached_property
    def letters(self) -> str:
        return _NOT_LETTERS.sub("", self.text.lower())

    @cached_property
    def letter_pairs(self) -> frozenset[str]:
        return frozenset(map(add, self.letters, self.letters[1:]))

    @cached_property
    def asks(self) -> bool:
        """Whether it has a question or a request. People leave the question mark out."""
        return self.asks_openly or bool(_QUESTION.search(self.text))

    @cached_property
    def asks_openly(self) -> bool:
        """For more than a yes or a no."""
        return bool(_OPEN_QUESTION.search(self.text))

    @cached_property
    def asks_for_writing(self) -> bool:
        """A text that is written to order has a voice of its own."""
        return bool(_ASKS_FOR_WRITING.search(self.text))

    def whole(self) -> list[Finding]:
        """For a fault that lies in no one word."""
        return [Finding(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))]


class Exchange(NamedTuple):
    """A reply and what came before it, nearest first. With no user turn, `prompt` is empty."""

    reply: Utterance
    prompt: Utterance
    earlier_prompts: Sequence[Utterance]
    earlier_replies: Sequence[Utterance]
