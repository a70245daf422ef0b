"""Modes that copy another tool's tokenization step for step, and so clean nothing."""

import re
from collections.abc import Callable

from koeval._text import mecab
from koeval._text.surface import SurfaceMode, Token

_FILTERED_OUT = re.compile(r"[^A-Za-z0-9가-힣]")
_UNPARSABLE = re.compile(r"[\x00\ud800-\udfff]")  # MeCab would stop at these, or fail
MALPYEONG_WORDS = 1000


def _unfiltered(text: str) -> list[str]:
    return mecab.surfaces(_UNPARSABLE.sub(" ", text).strip())


def _with_wide_spaces(text: str) -> list[str]:
    return mecab.konlpy_surfaces(_UNPARSABLE.sub(" ", text))


def _filtered(text: str) -> list[str]:
    return mecab.surfaces(_FILTERED_OUT.sub(" ", text.lower()).strip())


def _cut_and_filtered(text: str) -> list[str]:
    return _filtered(" ".join(text.split()[:MALPYEONG_WORDS]))


def _mode(forms: Callable[[str], list[str]]) -> SurfaceMode:
    def locate(text: str) -> list[Token]:
        tokens = []
        folded, end = text.lower(), 0
        for form in forms(text):
            start = min(max(end, folded.find(form.lower(), end)), len(text))
            end = min(start + len(form), len(text))
            tokens.append(Token(form, start, end))
        return tokens

    return SurfaceMode(forms, locate)


CONTEST_MODES = {
    "ko-mecab": _mode(_unfiltered),
    "konlpy": _mode(_with_wide_spaces),
    "dacon": _mode(_filtered),
    "malpyeong": _mode(_cut_and_filtered),
}
