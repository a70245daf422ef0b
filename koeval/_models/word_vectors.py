"""Word vectors from a word2vec text file."""

import hashlib
from collections.abc import Set
from dataclasses import dataclass
from os import PathLike

import numpy as np

from koeval._errors import InputError
from koeval._files import open_text
from koeval._models.encoder import Vectors
from koeval._text.clean import clean, fold_case
from koeval._text.jamo import readable


@dataclass(frozen=True)
class WordVectors:
    by_word: dict[str, Vectors]
    digest: str

    def of(self, forms: list[str]) -> Vectors:
        """The vectors of the forms that have one."""
        return np.array([self.by_word[key] for key in map(readable, forms) if key in self.by_word])


def read_word_vectors(path: str | PathLike[str], forms: Set[str]) -> WordVectors:
    """Only the vectors of `forms` are kept, since such files run to gigabytes."""
    wanted = set(map(readable, forms))
    by_word: dict[str, Vectors] = {}
    digest = hashlib.sha256()
    width = 0
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            word, *rest = line.rstrip().replace("\t", " ").split(" ", 1)
            digest.update(line.strip().encode() + b"\n")
            if not word or (number == 1 and (word + "".join(rest)).isdigit()):
                continue  # a blank line, or the header of two counts
            key = readable(fold_case(clean(word)))
            if width and (key not in wanted or key in by_word):
                continue
            vector = _vector("".join(rest), width, f"{path}, line {number}")
            width = len(vector)
            if key in wanted:
                by_word[key] = vector
    if wanted and not by_word:
        raise InputError(f"{path} has a vector for none of the tokens. Is it for another mode?")
    return WordVectors(by_word, digest.hexdigest()[:12])


def _vector(text: str, width: int, where: str) -> Vectors:
    try:
        vector = np.array(text.split(), dtype=np.float32)
    except ValueError:
        vector = np.array([], dtype=np.float32)
    if not len(vector) or not np.isfinite(vector).all() or width not in (0, len(vector)):
        raise InputError(f"{where} is not a word and then {width or 'its'} numbers.")
    return vector
