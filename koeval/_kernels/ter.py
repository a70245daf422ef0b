"""TER's greedy search for block shifts, with the bounds of tercom. A character is a token."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

MAX_BLOCK = 10
MAX_DISTANCE = 50
MAX_CANDIDATES = 1000
MAX_CELLS = 100_000_000  # prediction length times reference length, summed over the rounds


class Shifted(NamedTuple):
    prediction: str  # after the shifts
    blocks: list[str]
    distance: int  # the edits that remain
    complete: bool  # False if a bound ended the search


def shift_greedily(prediction: str, reference: str) -> Shifted:
    """Apply the shift that saves most edits, again and again, while one saves any."""
    distance = Levenshtein.distance(prediction, reference)
    blocks: list[str] = []
    rounds = MAX_CELLS // max(1, len(prediction) * len(reference))
    if not rounds:
        return Shifted(prediction, blocks, distance, False)
    bits = places_as_bits(reference)
    places: dict[str, list[int]] = {}
    for place, token in enumerate(reference):
        places.setdefault(token, []).append(place)
    budget = MAX_CANDIDATES
    for _ in range(rounds):
        candidates = list(islice(_candidates(prediction, reference, bits, places), budget))
        budget -= len(candidates)
        if not budget:
            break
        best, best_distance = None, distance
        # The longest block wins a tie, then the earliest block, then the earliest target.
        for negative_length, start, target in sorted(set(candidates)):
            moved = _moved(prediction, start, start - negative_length, target)
            after = Levenshtein.distance(moved, reference, score_cutoff=best_distance)
            if after < best_distance:
                best, best_distance = (moved, prediction[start : start - negative_length]), after
        if best is None:
            return Shifted(prediction, blocks, distance, True)
        prediction, distance = best[0], best_distance
        blocks.append(best[1])
    return Shifted(prediction, blocks, distance, False)


def _candidates(
    prediction: str, reference: str, bits: dict[Hashable, int], places: dict[str, list[int]]
) -> Iterator[tuple[int, int, int]]:
    """The candidate shifts, each as its negated length, its start and its target."""
    beside, to_error, to_reference_error = _errors(prediction, reference, bits)
    for start, token in enumerate(prediction):
        if to_error[start] >= MAX_BLOCK or token not in places:
            continue
        near = places[token]
        first = bisect_left(near, start - MAX_DISTANCE)
        for home in near[first : bisect_left(near, start + MAX_DISTANCE + 1, first)]:
            longest = min(MAX_BLOCK, len(prediction) - start, len(reference) - home)
            if beside[home + 1] > start:  # a block must not hold its own target
                longest = min(longest, beside[home + 1] - 1 - start)
            shortest = max(to_error[start], to_reference_error[home]) + 1
            for length in range(shortest, longest + 1):
                if not reference.startswith(prediction[start : start + length], home):
                    break
                for target in dict.fromkeys(beside[home : home + length + 1]):
                    yield -length, start, target


def _errors(
    prediction: str, reference: str, bits: dict[Hashable, int]
) -> tuple[list[int], list[int], list[int]]:
    """The prediction's length aligned to each reference prefix, and distances to the next error."""
    beside = [0] * (len(reference) + 1)
    to_error = [MAX_BLOCK] * (len(prediction) + 1)
    to_reference_error = [MAX_BLOCK] * (len(reference) + 1)
    for i, j, uses_prediction, uses_reference in edit_path(prediction, bits, len(reference)):
        right = uses_prediction and uses_reference and prediction[i] == reference[j]
        if uses_prediction:
            to_error[i] = to_error[i + 1] + 1 if right else 0
        if uses_reference:
            beside[j + 1] = i + 1
            to_reference_error[j] = to_reference_error[j + 1] + 1 if right else 0
    return beside, to_error, to_reference_error


def _moved(text: str, start: int, end: int, target: int) -> str:
    rest = text[:start] + text[end:]
    place = target if target <= end else target - (end - start)
    return rest[:place] + text[start:end] + rest[place:]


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
