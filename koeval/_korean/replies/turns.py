"""A turn as the checks see it, and a reply among the turns before it."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import add
from typing import Any, NamedTuple, TypeVar

from koeval._korean.findings import Finding
from koeval._korean.matcher import Match, Pattern
from koeval._korean.reading.text import Reading
from koeval._text.unwrapping import Unwrapped, Wrapping, unwrapped

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|https?://\S+", re.DOTALL)
_QUOTED = re.compile(
    r'"[^"\n]{1,500}"|“[^“”\n]{1,500}”|‘[^‘’\n]{1,500}’|[「『][^「『」』\n]{1,500}[」』]'
    r"|(?<!\w)'[^'\n]{1,200}'|\([^()\n]{1,200}\)"
)
HIDDEN = "\0"  # stands for each hidden character, so that positions do not move


def without_code(text: str) -> str:
    return _CODE.sub(_hide, text)


def without_quotes(text: str) -> str:
    """Hides quotations and parentheses, unless there is nothing else."""
    rest = _QUOTED.sub(_hide, text)
    return rest if any(map(str.isalpha, rest)) else text


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


T = TypeVar("T")
Span = tuple[int, int]

NEAR_TURNS = 3  # of each speaker: the earlier turns that are always analysed

_SUFFIX_BY_TAG = {"NNG": "", "NNP": "", "XR": "", "SL": "", "VV": "다", "VA": "다"}
_NOT_LETTERS = re.compile(r"[\W_ㄱ-ㅣ]+")  # ㅋㅋ says nothing
_SENTENCE = re.compile(r"[^\s.!?](?:[^.!?\n]|[.!?](?=\w))*[.!?]*")
OPEN_QUESTION = Pattern(
    "(뭐|무엇|무슨|어디|언제|누구|왜|어떻게|어떻|어떡|어떤|어느|얼마|얼마나|몇|며칠)"
    " (?!이? (든|든지|ᆫ가/EC|냐면|나/JX))",
    "추천|방법|(알리|가르치) 어 주 (?!시? (어서|ᆫ))",
)
_QUESTION = re.compile(
    r"(?<!그래|진짜|정말)(?<!그래요|진짜요|정말요)\?|궁금"
    r"|(?:나요|(?<!니)까요?|[합습됩입]니까|가요|는지요?|[냐니]|[돼되있없]\w?요|줘요?|주세요"
    r"|줄래요?)[\s.!~]{0,9}$"
)
_ASKS_FOR_WRITING = Pattern(
    "작성|번역|예문|대본|대사|가사|문구|초안|역할|역할극|척 하|척하|말투|문체",
    "(쓰|짓|읊) 어 (주|보)|(문장|글|표현|이야기) .{0,10} (만들|고치|바꾸)",
)


def word_start(text: str, position: int) -> int:
    return position - len(re.split(r"\W", text[max(0, position - 20) : position])[-1])


def dictionary_form(form: str, tag: str) -> str:
    """Of a noun, a verb or an adjective. Other morphemes have none."""
    return form + _SUFFIX_BY_TAG[tag] if tag in _SUFFIX_BY_TAG else ""


class Utterance:
    """One turn. Each view of it is made once, however many replies follow it."""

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

    def find(self, pattern: Pattern) -> list[Match]:
        """The matches among its own words, each from the start of a written word."""
        return [
            match._replace(start=word_start(self.text, match.start))
            for match in pattern.finditer(self.reading)
            if self.own_words[match.start] != HIDDEN
        ]

    def derived(self, given: str) -> "Utterance":
        """Another text, such as a part of this one, that the same analyser reads."""
        return Utterance(unwrapped(given, Wrapping.MARKUP), self._read)

    @cached_property
    def markdown(self) -> str:
        """The text as the user's app gets it: with its Markdown, but with no reasoning block."""
        return unwrapped(self.unwrapped.given, self.unwrapped.removed & Wrapping.REASONING).text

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
        """Whether it asks for more than a yes or a no."""
        return OPEN_QUESTION.is_in(self.reading)

    @cached_property
    def asks_for_writing(self) -> bool:
        """A letter, a story or a translation may have another speech level than the bot."""
        return _ASKS_FOR_WRITING.is_in(self.reading)

    def whole(self) -> list[Finding]:
        """A finding for a fault that lies in no one word."""
        return [Finding(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))]


class Exchange(NamedTuple):
    """A reply and what came before it, nearest first. With no user turn, `prompt` is empty."""

    reply: Utterance
    prompt: Utterance
    earlier_prompts: Sequence[Utterance]
    earlier_replies: Sequence[Utterance]
