"""Many token sequences in one array."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise

import numpy as np

from koeval._util.arrays import Ints

_FIRST_SURROGATE = 0xD800
_SURROGATES = 0x800


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ints
    offsets: Ints

    @classmethod
    def of_lengths(cls, ids: Ints, lengths: Ints) -> "Sequences":
        return cls(ids, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def of_characters(cls, texts: Sequence[str]) -> "Sequences":
        ids = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype="<i4")
        return cls.of_lengths(ids, _lengths(texts))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def owners(self) -> Ints:
        """The sequence that each token belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, chosen: Ints) -> "Sequences":
        lengths = self.lengths[chosen]
        shift = self.offsets[chosen] - (np.cumsum(lengths) - lengths)
        places = np.repeat(shift, lengths)
        places += np.arange(len(places))
        return Sequences.of_lengths(self.ids[places], lengths)

    def between(self, first: int, stop: int) -> "Sequences":
        offsets = self.offsets[first : stop + 1]
        return Sequences(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    @cached_property
    def strings(self) -> list[str]:
        """Each sequence with one character a token, the form that rapidfuzz reads fastest."""
        codes = self.ids + _SURROGATES * (self.ids >= _FIRST_SURROGATE)
        text = codes.astype("<u4").tobytes().decode("utf-32-le")
        return [text[start:end] for start, end in pairwise(self.offsets.tolist())]


class Vocabulary:
    """Gives each new form the next id."""

    def __init__(self) -> None:
        self._ids: defaultdict[Hashable, int] = defaultdict(count().__next__)

    def encode(self, sequences: Sequence[Sequence[Hashable]]) -> Sequences:
        return Sequences.of_lengths(self.ids(chain.from_iterable(sequences)), _lengths(sequences))

    def ids(self, forms: Iterable[Hashable]) -> Ints:
        return np.fromiter(map(self._ids.__getitem__, forms), dtype=np.int32)

    def forms(self) -> list[str]:
        return list(map(str, self._ids))


@dataclass(frozen=True)
class EncodedChunk:
    """A chunk's sequences with the forms of their ids, so that chunks can be joined exactly."""

    sequences: Sequences
    forms: str  # one a line: a list of them would take several times the memory


def join_chunks(chunks: Sequence[EncodedChunk]) -> Sequences:
    vocabulary = Vocabulary()
    ids = [vocabulary.ids(chunk.forms.split("\n"))[chunk.sequences.ids] for chunk in chunks]
    lengths = [np.diff(chunk.sequences.offsets) for chunk in chunks]
    return Sequences.of_lengths(np.concatenate(ids), np.concatenate(lengths))


def _lengths(sequences: Sequence[Sequence[Hashable]]) -> Ints:
    return np.fromiter(map(len, sequences), dtype=np.int64, count=len(sequences))
