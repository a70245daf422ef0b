"""A user's file of synonyms."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

from koeval._errors import InputError
from koeval._text.clean import clean
from koeval._textfile import open_text

_SEPARATOR = re.compile(r"[,;\t]")


@dataclass(frozen=True)
class Synonyms:
    """A relation that goes both ways but is not transitive."""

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
                for word, other in _pairs(line, f"{path}, line {number}"):
                    related.setdefault(word, set()).add(other)
                    related.setdefault(other, set()).add(word)
    if not related:
        raise InputError(f"{path} holds no synonyms.")
    listing = json.dumps(sorted((word, sorted(others)) for word, others in related.items()))
    return Synonyms(related, hashlib.sha256(listing.encode()).hexdigest()[:12])


def _pairs(line: str, where: str) -> list[tuple[str, str]]:
    if not line.startswith(("{", "[")):
        words = [word for cell in _SEPARATOR.split(line) if (word := _word(cell.strip('" ')))]
        if len(words) < 2:
            raise InputError(f"{where} needs two or more words, with commas between them.")
        return [(word, other) for word in words for other in words if word != other]
    try:
        match json.loads(line):
            case {"word": str(word), "synonyms": list(others)}:
                return [(_word(word), _word(other)) for other in others]
    except (ValueError, TypeError, RecursionError):
        pass
    raise InputError(f'{where} is not of the form {{"word": "...", "synonyms": ["..."]}}.')


def _word(text: str) -> str:
    return clean(text).strip().lower()
