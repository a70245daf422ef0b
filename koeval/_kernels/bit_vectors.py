"""Alignments by bit vectors: one Python integer holds a whole column of the usual table.

rapidfuzz gives the same distances, but breaks ties between alignments in another way, and TER
depends on those ties.
"""

from collections.abc import Hashable, Iterator, Sequence


def places_as_bits(tokens: Sequence[Hashable]) -> dict[Hashable, int]:
    bits: dict[Hashable, int] = {}
    for place, token in enumerate(tokens):
        bits[token] = bits.get(token, 0) | 1 << place
    return bits


def edit_path(
    prediction: Sequence[Hashable], reference_bits: dict[Hashable, int], length: int
) -> Iterator[tuple[int, int, bool, bool]]:
    """A cheapest alignment, last step first: both places, and which of the two the step uses.

    A tie goes to a match or substitution, then to an extra prediction token, as in tercom.
    """
    everything = rises = (1 << length) - 1
    falls = 0
    columns = []
    for token in prediction:
        equal = reference_bits.get(token, 0)
        level = (((equal & rises) + rises) ^ rises) | equal | falls
        grew = falls | ~(level | rises)
        shrank = (level & rises) << 1
        columns.append((equal | ~level, grew))
        grew = grew << 1 | 1
        rises, falls = (shrank | ~(level | grew)) & everything, level & grew & everything
    i, j = len(prediction) - 1, length - 1
    while i >= 0 or j >= 0:
        both_left = i >= 0 and j >= 0
        diagonal = both_left and columns[i][0] >> j & 1 == 1
        extra = not diagonal and (j < 0 or (both_left and columns[i][1] >> j & 1 == 1))
        yield i, j, diagonal or extra, not extra
        i, j = i - (diagonal or extra), j - (not extra)
