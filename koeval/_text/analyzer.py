"""Runs a morphological analyser, and caches its results in memory and on disk."""

import functools
import hashlib
import json
import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import starmap

import regex

from koeval._text import kiwi, mecab
from koeval._text.analysis import Analysis, assemble
from koeval._text.unwrapping import Unwrapped, Wrapping, unwrapped
from koeval._util.cache import Store
from koeval._util.errors import InputError, unknown
from koeval._util.messages import _
from koeval._util.progress import track

_BACKENDS = {"kiwi": kiwi, "mecab": mecab}

# These modules decide what an analysis holds. Their digest is part of the cache's key, because an
# install from git can change them without a new version number.
_ANALYSIS_MODULES = ("analysis", "analyzer", "clean", "kiwi", "mecab")

CACHE_CHARACTERS = 12_000_000  # about 350 MB of analyses
DISK_CHARACTERS = 12_000_000  # for each run, so that a long file does not evict its own entries
_CHARACTERS_WORTH_STORING = 200  # a shorter text is parsed faster than it is looked up
_CHARACTERS_PER_ENTRY = 20  # an entry's memory overhead


@dataclass(frozen=True)
class Analyzer:
    name: str = "kiwi"
    dictionary: str = field(default="", repr=False)  # the file's text, so a pickle needs no file

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in _BACKENDS:
            raise unknown(_("analyzer"), self.name, _BACKENDS)
        if self.dictionary and self.name != "kiwi":
            raise InputError(_("A user dictionary works with the kiwi analyzer only."))

    def analyse(self, texts: Sequence[str]) -> Iterator[Analysis]:
        """Analyse cleaned texts, in order."""
        cuts = [list(pieces(text)) for text in texts]
        analyse = _BACKENDS[self.name].analyse
        results = analyse((piece for cut in cuts for _, piece in cut), self.dictionary)
        for text, cut in zip(texts, cuts, strict=True):
            yield assemble(text, [(offset, next(results)) for offset, _ in cut])

    def identity(self) -> dict[str, str]:
        digest = hashlib.sha256(self.dictionary.encode()).hexdigest()[:12]
        return {
            **_BACKENDS[self.name].identity(),
            "dictionary": digest if self.dictionary else "none",
        }


class AnalysisCache:
    """An LRU cache of analyses, by analyser and text.

    With `on_disk`, it also uses the disk cache, which keeps the analyses of earlier runs.
    """

    def __init__(self, *, on_disk: bool = False) -> None:
        self._entries: OrderedDict[tuple[Analyzer, str], Analysis] = OrderedDict()
        self._characters = 0
        self.on_disk = on_disk
        self._disk_characters_left = DISK_CHARACTERS if on_disk else 0

    def get(self, analyzer: Analyzer, texts: Sequence[str]) -> list[Analysis]:
        found: dict[str, Analysis | None] = dict.fromkeys(texts)
        for text in found:
            if known := self._entries.get((analyzer, text)):
                self._entries.move_to_end((analyzer, text))
                found[text] = known
        new = [text for text, known in found.items() if known is None]
        for analysis in self._load_or_analyse(analyzer, new) if new else ():
            found[analysis.text] = self._entries[analyzer, analysis.text] = analysis
            self._characters += len(analysis.text) + _CHARACTERS_PER_ENTRY
        while self._characters > CACHE_CHARACTERS:
            (_, text), _ = self._entries.popitem(last=False)
            self._characters -= len(text) + _CHARACTERS_PER_ENTRY
        return [known for text in texts if (known := found[text])]

    def _load_or_analyse(self, analyzer: Analyzer, texts: list[str]) -> list[Analysis]:
        if self._disk_characters_left <= 0:
            return _analysed(analyzer, texts)
        self._disk_characters_left -= sum(map(len, texts)) + _CHARACTERS_PER_ENTRY * len(texts)
        code = _code_digest(*_ANALYSIS_MODULES)
        store = Store("analyses", analyzer.identity(), code, regex.__version__)
        stored = store.get(texts)
        made = _analysed(analyzer, [text for text in texts if text not in stored])
        store.put({each.text: _encoded(each) for each in made})
        return [*starmap(_decoded, stored.items()), *made]

    def __reduce__(self) -> tuple[type["AnalysisCache"], tuple[()]]:
        return AnalysisCache, ()


def _analysed(analyzer: Analyzer, texts: list[str]) -> list[Analysis]:
    return list(track(analyzer.analyse(texts), _("Analysing"), len(texts)))


PIECE_CHARACTERS = 2000

_LAST_BOUNDARY = [re.compile(rf".*{end}", re.DOTALL) for end in (r"\n", r"[.!?] ", " ")]


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """Cuts a long text, because Kiwi's time grows with the square of the length.

    Gives each piece with its offset. A piece ends at a line end, a sentence end or a space.
    """
    start = 0
    while len(text) - start > PIECE_CHARACTERS:
        limit = start + PIECE_CHARACTERS
        found = (boundary.match(text, start, limit) for boundary in _LAST_BOUNDARY)
        end = next((match.end() for match in found if match), limit)
        yield start, text[start:end]
        start = end
    yield start, text[start:]


class Unwrapper:
    """Unwraps each text once. With `on_disk`, later runs need not parse its Markdown again."""

    def __init__(self, *, on_disk: bool = False) -> None:
        self._known: dict[Wrapping, dict[str, Unwrapped]] = {}
        self._on_disk = on_disk

    def __call__(self, texts: Sequence[str], kinds: Wrapping) -> list[Unwrapped]:
        known = self._known.setdefault(kinds, {})
        new = [text for text in dict.fromkeys(texts) if text not in known]
        long = [text for text in new if len(text) >= _CHARACTERS_WORTH_STORING]
        if long and self._on_disk and Wrapping.MARKUP in kinds:
            from importlib.metadata import version  # slow to import

            code = _code_digest("unwrapping", "transcripts")
            store = Store("markup", kinds.value, code, version("markdown-it-py"))
            for text, value in store.get(long).items():
                cuts, removed = json.loads(value)
                known[text] = Unwrapped(text, list(map(tuple, cuts)), Wrapping(removed))
            made = {text: unwrapped(text, kinds) for text in long if text not in known}
            store.put({t: json.dumps([u.cuts, u.removed.value]).encode() for t, u in made.items()})
            known |= made
        known |= {text: unwrapped(text, kinds) for text in new if text not in known}
        return [known[text] for text in texts]


@functools.cache
def _code_digest(*modules: str) -> str:
    folder = files("koeval._text")
    code = b"".join(folder.joinpath(f"{name}.py").read_bytes() for name in modules)
    return hashlib.sha256(code).hexdigest()


def _encoded(each: Analysis) -> bytes:
    places = list(each.starts), list(each.ends), each.sentence_starts
    fields = each.forms, each.tags, *places, each.score
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")


def _decoded(text: str, value: bytes) -> Analysis:
    *columns, score = json.loads(value)
    return Analysis.compact(text, columns, score)
