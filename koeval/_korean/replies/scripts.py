"""Other scripts that leak into Korean text."""

import re

import regex

from koeval._korean.replies.prose import without_code, without_quotes

# Greek is left out, as it serves in formulas. Latin words are ordinary in Korean.
_FOREIGN = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Hangul}\p{Latin}\p{Greek}\p{Common}\p{Inherited}]]+", regex.VERSION1
)
# Headlines shorten these to one Hanja.
_HEADLINE_HANJA = frozenset("美中日北南韓英獨佛露與野靑檢軍故前現新全對反親脫非女男外發弗株賞")
_GLOSS = re.compile(r"(?<=[가-힣]) ?\([^()\n]{1,60}\)|(?<![\w])[一-鿿]{1,8}\([가-힣 ]{1,20}\)")
_ENGLISH = re.compile(r"\b[A-Za-z][A-Za-z'’]{0,30}(?:[,.!?]? [A-Za-z][A-Za-z'’]{0,30}){5,}")
_FUNCTION_WORDS = re.compile(r"\b(?:the|is|are|was|to|you|I|we|We|that|it|It|have|will|can|not)\b")
_ASKS_FOR_ENGLISH = re.compile(r"영어|영문|영작|[Ee]nglish")
_ASKS_FOR_OTHERS = re.compile(r"한자|한문|중국어|일본어|일어로|러시아어|아랍어|태국어|힌디어")


def foreign_spans(text: str, source: str, references: str) -> list[tuple[int, int]]:
    """Foreign letters that neither the source nor a reference has, and English sentences."""
    prose = without_code(text)
    found = []
    if not _ASKS_FOR_OTHERS.search(source):
        expected = _HEADLINE_HANJA.union(references, source if _is_korean(source) else "")
        unglossed = _GLOSS.sub(lambda gloss: " " * len(gloss[0]), prose)
        found += [
            run.span()
            for run in _FOREIGN.finditer(unglossed)
            if not expected.issuperset(run[0])
            or (len(run[0]) > 2 and _HEADLINE_HANJA.issuperset(run[0]))
        ]
    if not _ASKS_FOR_ENGLISH.search(source) and not _ENGLISH.search(references):
        found += [
            run.span()
            for run in _ENGLISH.finditer(without_quotes(prose))
            if _FUNCTION_WORDS.search(run[0])
        ]
    return sorted(found)


def _is_korean(text: str) -> bool:
    """A Korean prompt may be quoted back. A foreign one that is left untranslated has leaked."""
    return re.search("[가-힣]", text) is not None
