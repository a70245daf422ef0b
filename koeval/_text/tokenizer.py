"""The tokenizer: a mode, its options, and an analyser for the modes that need one."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import groupby
from os import PathLike

from koeval._text import mecab, modes
from koeval._text.analysis import Analysis, Token, line_starts
from koeval._text.analyzer import AnalysisCache, Analyzer, Unwrapper
from koeval._text.clean import clean
from koeval._text.modes import CONTEST_MODES, SURFACE_MODES
from koeval._text.unwrapping import EVERYTHING, Unwrapped, Wrapping, quick_test
from koeval._text.validation import checked_text, checked_texts
from koeval._util.errors import InputError, require_whole_number, shortened, unknown
from koeval._util.files import open_text
from koeval._util.messages import _

MORPHEME_MODES = ("morpheme", "capped", "content")
MODES = ("word", *MORPHEME_MODES, "syllable", "jamo", "pretokenized")
_UNANALYSED = SURFACE_MODES | CONTEST_MODES
UNCLEANED_MODES = ("pretokenized", *CONTEST_MODES)
CAP_OPTIONS = ("particle_cap", "ending_cap", "cap_by")
_CHOSEN = (*CAP_OPTIONS, "dictionary")
_FREQUENCY_TABLE = "1"


@dataclass(frozen=True)
class Tokenizer:
    """Turns Korean text into tokens.

    Args:
        mode: "word", "morpheme", "capped", "content", "syllable", "jamo" or "pretokenized".
        particle_cap: In capped mode, how many particles a text keeps, the rarest first. 0 drops
            all, and None keeps all.
        ending_cap: The same for endings.
        cap_by: With "form", each form counts at most that many times instead.
        analyzer: "kiwi" or "mecab".
        user_dictionary: A file of words in Kiwi's format.
        unwrap: False keeps a chat model's reasoning block, and lets the analyser read Markdown.

    Example:
        >>> koeval.Tokenizer("content")("나는 오늘 학교에 간다")
        ['나', '오늘', '학교', '가']
    """

    mode: str = "capped"
    _keywords: KW_ONLY
    particle_cap: int | None = 1
    ending_cap: int | None = 1
    cap_by: str = "class"
    analyzer: str = "kiwi"
    user_dictionary: str | PathLike[str] | None = None
    unwrap: bool = True
    _analyzer: Analyzer = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.mode not in (*MODES, *CONTEST_MODES):
            raise unknown(_("mode"), self.mode, (*MODES, *CONTEST_MODES))
        if self.cap_by not in ("class", "form"):
            raise unknown("cap_by", self.cap_by, ("class", "form"))
        for name, cap in (("particle_cap", self.particle_cap), ("ending_cap", self.ending_cap)):
            if cap is not None:
                require_whole_number(name, cap, 0)
        if self.unwrap not in (True, False):
            raise InputError(
                _("unwrap must be True or False, not {value}.", value=shortened(self.unwrap))
            )
        analyzer = Analyzer(self.analyzer, _read_dictionary(self.user_dictionary))
        object.__setattr__(self, "_analyzer", analyzer)

    def __call__(self, text: str) -> list[str]:
        return self.batch([checked_text(text, _("The text"))])[0]

    def tokenize(self, text: str) -> list[str]:
        """The same as calling the tokenizer. rouge-score looks for this name."""
        return self(text)

    def batch(self, texts: Iterable[str]) -> list[list[str]]:
        """Tokenize many texts at once, on all cores."""
        view = TextView(self, AnalysisCache())
        return view.forms(view.clean(checked_texts(texts, "texts")))


def _read_dictionary(path: str | PathLike[str] | None) -> str:
    if path is None:
        return ""
    entries = []
    with open_text(path) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line and not line.startswith("#"):
                if "\t" not in line:
                    where = _("{table}, line {number}", table=path, number=number)
                    raise InputError(_("{where} needs a word, a tab and a tag.", where=where))
                entries.append("\t".join(clean(cell).strip() for cell in line.split("\t")) + "\n")
    return "".join(entries)


class TextView:
    """A tokenizer with a run's cache of analyses. Call `clean` first, then the other methods."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        cache: AnalysisCache,
        wrapping: Wrapping | None = None,
        unwrap: Unwrapper | None = None,
    ) -> None:
        """`wrapping` is what to remove. Views of the same texts can share one `unwrap`."""
        self.tokenizer = tokenizer
        self.mode = tokenizer.mode
        self.cleans = self.mode not in UNCLEANED_MODES
        if wrapping is None:
            wrapping = EVERYTHING & ~Wrapping.FRAMING
            wrapping = wrapping if self.mode in MORPHEME_MODES else Wrapping.REASONING
        self.wrapping = wrapping if self.cleans and tokenizer.unwrap else Wrapping.NONE
        self._cache = cache
        self._unwrap = unwrap or Unwrapper()

    def clean(self, texts: Iterable[str], only: Wrapping = EVERYTHING) -> list[str]:
        """The texts, normalized and unwrapped. `only` limits what is removed."""
        if not self.cleans:
            return list(texts)
        kinds = self.wrapping & (only | Wrapping.TRANSCRIPT)
        cleaned = list(map(clean, texts))
        found = self._unwrap(list(filter(quick_test(kinds), cleaned)), kinds)
        answers = {each.given: each.text for each in found}
        return [answers.get(text, text) for text in cleaned] if answers else cleaned

    def unwrapped(self, text: str, only: Wrapping = EVERYTHING) -> Unwrapped:
        return self.all_unwrapped([text], only)[0]

    def all_unwrapped(self, texts: Sequence[str], only: Wrapping = EVERYTHING) -> list[Unwrapped]:
        kinds = self.wrapping & (only | Wrapping.TRANSCRIPT)
        return self._unwrap(list(map(clean, texts)) if self.cleans else texts, kinds)

    def analyses(self, texts: Sequence[str]) -> list[Analysis]:
        return self._cache.get(self.tokenizer._analyzer, texts)

    def forms(self, texts: Sequence[str]) -> list[list[str]]:
        if self.mode in _UNANALYSED:
            return list(map(_UNANALYSED[self.mode].forms, texts))
        return [[each.forms[place] for place in self._kept(each)] for each in self.analyses(texts)]

    def tokens(self, texts: Sequence[str], *, dropped: bool = False) -> list[list[Token]]:
        """Tokens with their positions. `dropped` adds the morphemes that the mode leaves out."""
        if self.mode in _UNANALYSED:
            return list(map(_UNANALYSED[self.mode].locate, texts))
        located = []
        for analysis in self.analyses(texts):
            morphemes, kept = analysis.morphemes(), set(self._kept(analysis))
            located.append(
                [
                    morphemes[place] if place in kept else morphemes[place]._replace(kept=False)
                    for place in modes.every_morpheme(analysis)
                    if dropped or place in kept
                ]
            )
        return located

    def sentences(self, texts: Sequence[str]) -> list[list[list[str]]]:
        """Each text's tokens, by sentence. In modes that clean nothing, a sentence is a line."""
        starts: Iterable[Sequence[int]] = map(line_starts, texts)
        if self.cleans:
            starts = [analysis.sentence_starts for analysis in self.analyses(texts)]
        return list(map(_by_sentence, self.tokens(texts), starts))

    def identity(self, *, analysed: bool = False) -> dict[str, object]:
        """The signature's fields for tokens. `analysed` is for a metric that always uses Kiwi."""
        settings: dict[str, object] = {}
        if self.mode == "capped":
            settings = {name: getattr(self.tokenizer, name) for name in CAP_OPTIONS}
            settings["cap_table"] = _FREQUENCY_TABLE
        if self.mode in CONTEST_MODES:
            settings |= mecab.identity()
        if self.mode in MORPHEME_MODES or (analysed and self.cleans):
            settings |= self.tokenizer._analyzer.identity()
        return settings

    def settings(self) -> dict[str, object]:
        """The part of the identity that the user chooses, which leaves out versions."""
        chosen = {name: value for name, value in self.identity().items() if name in _CHOSEN}
        analyzer = {"analyzer": self.tokenizer.analyzer} if self.mode in MORPHEME_MODES else {}
        return {"mode": self.mode, **analyzer, **chosen}

    def _kept(self, analysis: Analysis) -> list[int]:
        if self.mode == "morpheme":
            return modes.every_morpheme(analysis)
        if self.mode == "content":
            return modes.content_morphemes(analysis)
        caps = self.tokenizer
        return modes.capped_morphemes(analysis, caps.particle_cap, caps.ending_cap, caps.cap_by)


def _by_sentence(tokens: list[Token], starts: Sequence[int]) -> list[list[str]]:
    groups = groupby(tokens, lambda token: bisect_right(starts, token.start))
    return [[token.form for token in sentence] for _, sentence in groups]
