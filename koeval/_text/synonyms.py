"""What METEOR matches besides equal tokens: stems, dictionary forms and a user's synonyms."""

import hashlib
import json
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

from koeval._text.analysis import Analysis, Token
from koeval._text.clean import clean
from koeval._text.modes import carries_meaning
from koeval._util.errors import InputError
from koeval._util.files import open_text
from koeval._util.messages import _

_SEPARATOR = re.compile(r"[,;\t]")


@dataclass(frozen=True)
class Synonyms:
    """If A is a synonym of B, then B is one of A. A synonym of a synonym does not count."""

    related: dict[str, set[str]]
    digest: str

    def of(self, words: Iterable[str]) -> set[str]:
        return {other for word in words for other in self.related.get(word, ())}


def read_synonyms(path: str | PathLike[str]) -> Synonyms:
    """A line is `{"word": ..., "synonyms": [...]}`, or words that are all synonyms, with commas."""
    related: dict[str, set[str]] = {}
    with open_text(path) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line.strip(",;\t") and not line.startswith("#"):
                where = _("{table}, line {number}", table=path, number=number)
                for word, other in _pairs(line, where):
                    related.setdefault(word, set()).add(other)
                    related.setdefault(other, set()).add(word)
    if not related:
        raise InputError(_("{path} holds no synonyms.", path=path))
    listing = json.dumps(sorted((word, sorted(others)) for word, others in related.items()))
    return Synonyms(related, hashlib.sha256(listing.encode()).hexdigest()[:12])


def _pairs(line: str, where: str) -> list[tuple[str, str]]:
    if not line.startswith(("{", "[")):
        words = [word for cell in _SEPARATOR.split(line) if (word := _word(cell.strip('" ')))]
        if len(words) < 2:
            raise InputError(
                _("{where} needs two or more words, with commas between them.", where=where)
            )
        return [(word, other) for word in words for other in words if word != other]
    try:
        match json.loads(line):
            case {"word": str(word), "synonyms": list(others)}:
                return [(_word(word), _word(other)) for other in others]
    except (ValueError, TypeError, RecursionError):
        pass
    form = '{"word": "...", "synonyms": ["..."]}'
    raise InputError(_("{where} is not of the form {form}.", where=where, form=form))


def _word(text: str) -> str:
    return clean(text).strip().lower()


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
