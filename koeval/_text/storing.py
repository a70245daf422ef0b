"""Analyses in the cache on disk, as JSON."""

import hashlib
import json
import sys
from array import array
from collections.abc import Iterable, Mapping
from importlib.resources import files

import regex

from koeval._cache import Store
from koeval._text.analysis import Analysis

# The analysers' options and the mending of their output are in these. An install from git can
# change them under one version number.
_DECIDING_CODE = ("analysis", "analyzer", "kiwi", "mecab", "patterns", "pieces", "storing")


class StoredAnalyses:
    def __init__(self, analyzer_identity: Mapping[str, str]) -> None:
        self._store = Store("analyses", analyzer_identity, _code_digest(), regex.__version__)

    def get(self, texts: Iterable[str]) -> list[Analysis]:
        """Of those texts that have one."""
        return [_decoded(text, value) for text, value in self._store.get(texts).items()]

    def put(self, analyses: Iterable[Analysis]) -> None:
        self._store.put({each.text: _encoded(each) for each in analyses})


def _code_digest() -> str:
    folder = files("koeval._text")
    code = b"".join(folder.joinpath(f"{name}.py").read_bytes() for name in _DECIDING_CODE)
    return hashlib.sha256(code).hexdigest()


def _encoded(each: Analysis) -> bytes:
    places = list(each.starts), list(each.ends), each.sentence_starts
    fields = each.forms, each.tags, *places, each.score
    text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")


def _decoded(text: str, value: bytes) -> Analysis:
    forms, tags, starts, ends, sentence_starts, score = json.loads(value)
    return Analysis(
        text,
        tuple(map(sys.intern, forms)),
        tuple(map(sys.intern, tags)),
        array("i", starts),
        array("i", ends),
        tuple(sentence_starts),
        score,
    )
