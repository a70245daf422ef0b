"""Stems and dictionary forms of tokens, read from the morphemes under them."""

from bisect import bisect_left

from koeval._text.analysis import Analysis
from koeval._text.selection import carries_meaning
from koeval._text.surface import Token

_PREDICATES = ("VV", "VA", "VX", "VCN", "XSV", "XSA")


def stems(analysis: Analysis, words: list[Token]) -> list[str]:
    """The morphemes that carry each word's meaning: 먹 for both 먹었다 and 먹습니다."""
    found = []
    for word in words:
        inside = _inside(analysis, word)
        forms = [form for form, tag in inside if carries_meaning(form, tag) or tag == "VX"]
        found.append("".join(forms) or word.form)
    return found


def dictionary_forms(analysis: Analysis, tokens: list[Token]) -> list[frozenset[str]]:
    """The entries under which a dictionary could list each word or morpheme."""
    return [
        _of_morpheme(analysis, token)
        if token.tag
        else _entries(_inside(analysis, token), token.form)
        for token in tokens
    ]


def _of_morpheme(analysis: Analysis, token: Token) -> frozenset[str]:
    if not carries_meaning(token.form, token.tag):
        return frozenset()
    after = bisect_left(analysis.starts, token.end)
    morphemes = [(token.form, token.tag)]
    if after < len(analysis.tags) and analysis.tags[after] in ("XSV", "XSA"):
        morphemes.append((analysis.forms[after], analysis.tags[after]))  # 신속 + 하 is 신속하다
    return _entries(morphemes, None if token.tag in _PREDICATES else token.form)


def _entries(morphemes: list[tuple[str, str]], as_written: str | None) -> frozenset[str]:
    head = ""
    for form, tag in morphemes:
        if tag.startswith(("J", "E", "VCP")) or (form, tag) == ("들", "XSN"):
            break
        head += form
        if tag in _PREDICATES:
            head += "다"
            break
    return frozenset(filter(None, (head, as_written)))


def _inside(analysis: Analysis, word: Token) -> list[tuple[str, str]]:
    places = slice(bisect_left(analysis.starts, word.start), bisect_left(analysis.starts, word.end))
    return list(zip(analysis.forms[places], analysis.tags[places], strict=True))
