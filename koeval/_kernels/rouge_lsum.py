"""The union of longest common subsequences, which ROUGE-Lsum counts.

Many reference sentences lie side by side in one integer, with a free bit between them that takes
the carry. One pass over a prediction's sentence then aligns it with all of them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from koeval._kernels.ter import places_as_bits

Sentence = tuple[str, ...]

_BLOCK_TOKENS = 2048
_FIRST_TRIES = 32  # sentences tried for each token at first; they find most matches


def union_hits(prediction: Sequence[Sequence[str]], reference: Sequence[Sequence[str]]) -> int:
    """The reference's tokens that lie on an alignment, clipped at the prediction's counts."""
    counts = Counter(chain.from_iterable(prediction))
    if len(prediction) <= _FIRST_TRIES and sum(map(len, reference)) <= _BLOCK_TOKENS:
        return _Block(list(map(tuple, reference))).hits(prediction, counts)
    return (_searched_hits(prediction, reference) & counts).total()


def _searched_hits(
    prediction: Sequence[Sequence[str]], reference: Sequence[Sequence[str]]
) -> Counter[str]:
    holders: defaultdict[str, list[Sentence]] = defaultdict(list)
    for sentence in dict.fromkeys(map(tuple, prediction)):
        for token in set(sentence):
            holders[token].append(sentence)
    copies = Counter(map(tuple, filter(None, reference)))
    found = dict.fromkeys(copies, 0)
    # Unfinished sentences are packed into fewer blocks before all sentences are tried.
    unsettled = list(copies)
    for tries in (slice(_FIRST_TRIES), slice(_FIRST_TRIES, None)):
        for block in _blocks(unsettled):
            block.search(holders, tries, found)
        many = {token for token, each in holders.items() if len(each) > _FIRST_TRIES}
        unsettled = [
            sentence
            for sentence in (unsettled if many else ())
            if any(t in many and not found[sentence] >> n & 1 for n, t in enumerate(sentence))
        ]
    hits: Counter[str] = Counter()
    for sentence, places in found.items():
        for token, bit in zip(sentence, reversed(f"{places:b}"), strict=False):
            if bit == "1":
                hits[token] += copies[sentence]
    return hits


class _Block:
    def __init__(self, sentences: list[Sentence]) -> None:
        self._sentences = sentences
        tokens = [token for sentence in sentences for token in (*sentence, None)]
        self._bits = places_as_bits(tokens)
        self._everything = (1 << len(tokens)) - 1 - self._bits.pop(None, 0)
        # For 1, 2, 4...: the places that have so many more after them in their own sentence.
        self._steps = []
        shift, room = 1, self._everything & self._everything >> 1
        while room:
            self._steps.append((shift, room))
            shift, room = 2 * shift, room & room >> shift

    def hits(self, prediction: Sequence[Sequence[str]], counts: Mapping[str, int]) -> int:
        union = 0
        for other in prediction:
            union |= self._aligned(other)
        bits = self._bits
        return sum(min(n, (union & bits[t]).bit_count()) for t, n in counts.items() if t in bits)

    def search(
        self, holders: Mapping[str, list[Sentence]], tries: slice, found: dict[Sentence, int]
    ) -> None:
        """Add to `found`. Only a sentence that holds the token of a missing place can add to it."""
        known = 0
        for sentence in reversed(self._sentences):
            known = known << len(sentence) + 1 | found[sentence]
        tried = set()
        for token, places in self._bits.items():
            if known & places == places:
                continue
            for other in holders.get(str(token), [])[tries]:
                if id(other) not in tried:
                    tried.add(id(other))
                    known |= self._aligned(other)
                    if known & places == places:
                        break
        for sentence in self._sentences:
            found[sentence] = known & (1 << len(sentence)) - 1
            known >>= len(sentence) + 1

    def _aligned(self, other: Sequence[str]) -> int:
        """In each sentence, the places of one longest common subsequence with `other`."""
        everything = flat = self._everything
        columns = []
        for token in other:
            equal = self._bits.get(token, 0)
            if usable := flat & equal:
                flat = ((flat + usable) | (flat ^ usable)) & everything
            columns.append((equal, flat))
        aligned, open_places = 0, everything
        for equal, flat in reversed(columns):
            if not (stops := (equal | everything ^ flat) & open_places):
                break
            up_to_last = self._up_to_last(stops)
            matched = equal & (up_to_last ^ up_to_last >> 1)
            aligned |= matched
            open_places = up_to_last ^ matched
        return aligned

    def _up_to_last(self, places: int) -> int:
        """In each sentence, all places up to the last of these."""
        if len(self._sentences) == 1:
            return (1 << places.bit_length()) - 1
        for shift, room in self._steps:
            places |= places >> shift & room
        return places


def _blocks(sentences: Iterable[Sentence]) -> Iterator[_Block]:
    """Packs sentences of similar length together, because the longest decides the cost."""
    block: list[Sentence] = []
    tokens = 0
    for sentence in sorted(sentences, key=len):
        if block and tokens + len(sentence) > _BLOCK_TOKENS:
            yield _Block(block)
            block, tokens = [], 0
        block.append(sentence)
        tokens += len(sentence)
    if block:
        yield _Block(block)
