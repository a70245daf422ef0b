"""N-gram counts, with no Python loop over n-grams."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from koeval._kernels.sequences import Sequences
from koeval._util.arrays import Floats, Ints, has_pandas, pd

_BLOCK_TOKENS = 1 << 15  # keeps the hash table in the processor's cache


def ngram_totals(lengths: Ints, order: int) -> Floats:
    """How many 1- to `order`-grams each length holds, one column an order."""
    totals: Floats = np.maximum(lengths[:, None] - np.arange(order), 0).astype(float)
    return totals


def ngrams(tokens: Sequences, order: int) -> Iterator[Sequences]:
    """The 1- to `order`-grams of each sequence, as ids that count from 0 in each order."""
    grams = tokens
    yield grams
    for _ in range(1, order):
        has_next = np.ones(len(grams.ids), dtype=bool)
        has_next[grams.offsets[1:][grams.lengths > 0] - 1] = False
        keys = grams.ids[has_next].astype(np.int64)
        keys *= int(grams.ids.max(initial=0)) + 1
        keys += grams.ids[1:][has_next[:-1]]
        ids = numbered(keys)[0].astype(np.int32)
        del keys
        grams = Sequences.of_lengths(ids, np.maximum(grams.lengths - 1, 0))
        yield grams


def clipped_matches(
    predictions: Sequences, references: Sequences, owner: Ints, order: int
) -> Floats:
    """Matched 1- to `order`-grams of each prediction, clipped at any one reference's count.

    `owner` gives each reference's prediction, and does not decrease.
    """
    first_reference = np.searchsorted(owner, np.arange(len(predictions) + 1))
    tokens_before = predictions.offsets + references.offsets[first_reference]
    cuts = np.flatnonzero(np.diff(tokens_before[:-1] // _BLOCK_TOKENS)) + 1
    matches = np.zeros((len(predictions), order))
    for first, stop in pairwise([0, *cuts.tolist(), len(predictions)]):
        low, high = first_reference[first], first_reference[stop]
        _count_block(
            predictions.between(first, stop),
            references.between(low, high),
            owner[low:high] - first,
            matches[first:stop],
        )
    return matches


def _count_block(predictions: Sequences, references: Sequences, owner: Ints, out: Floats) -> None:
    rows = len(predictions)
    ids = np.concatenate([predictions.ids, references.ids])
    sequence = np.concatenate([predictions.owners(), references.owners() + rows])
    places = np.arange(len(ids)) + sequence  # a gap after each sequence, so no n-gram crosses it
    row_of_key: Ints = np.arange(rows)
    base = int(ids.max(initial=0)) + 1
    keys = np.concatenate([row_of_key, owner])[sequence] * base + ids
    for column in out.T:
        if not len(keys):
            break
        keys, packed = numbered(keys)
        row_of_key = row_of_key[packed // base]
        base = len(packed)
        split = np.searchsorted(sequence, rows)
        if len(references) == rows:
            allowed: Ints = np.bincount(keys[split:], minlength=base)
        else:
            allowed = _highest_counts(keys[split:], sequence[split:], base)
        shared = np.minimum(np.bincount(keys[:split], minlength=base), allowed)
        column[:] = np.bincount(row_of_key, shared, minlength=rows)
        # A longer n-gram can match only if both of the shorter ones inside it did.
        matched = (shared > 0)[keys]
        kept = np.flatnonzero(matched[:-1] & matched[1:] & (np.diff(places) == 1))
        keys, places, sequence = keys[kept] * base + keys[kept + 1], places[kept], sequence[kept]


def counts_by_sequence(keys: Ints, sequence: Ints) -> tuple[Ints, Ints, Ints]:
    """The key, the sequence and the count of each pair of them that occurs."""
    base = int(keys.max(initial=0)) + 1
    packed, counts = np.unique(sequence.astype(np.int64) * base + keys, return_counts=True)
    return packed % base, packed // base, counts


def _highest_counts(keys: Ints, sequence: Ints, size: int) -> Ints:
    keys, _, counts = counts_by_sequence(keys, sequence)
    highest = np.zeros(size, dtype=np.int64)
    np.maximum.at(highest, keys, counts)
    return highest


_keys_left_to_sort = 2_000_000  # sorting so many costs much less than importing pandas


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's number, and the key of each number. The numbers are in no fixed order."""
    global _keys_left_to_sort
    _keys_left_to_sort -= len(keys)
    if _keys_left_to_sort < 0 or has_pandas():
        return pd.factorize(keys)
    distinct, numbers = np.unique(keys, return_inverse=True)
    return numbers, distinct
