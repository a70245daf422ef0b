"""KoScore: agreement in meaning with a reference, from morphemes alone."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from koeval._arrays import Floats
from koeval._korean import overlap
from koeval._korean.faults import CHECKS
from koeval._korean.reading import Fault, Reading
from koeval._korean.similarity import Features, contradicted_share, features, koscore
from koeval.metrics._base import Card, Note
from koeval.metrics._batch import Batch
from koeval.metrics._meaning_checks import faults, readings
from koeval.metrics._means import PairMean, best_pairs
from koeval.metrics._registry import register

_MODEL = "1"  # new weights, word lists or checks make a new model
_MATCHED = 0.5  # of a morpheme's syllables, for a note to call it a match


@register
@dataclass(frozen=True, kw_only=True)
class KoScore(PairMean):
    card = Card(
        name="koscore",
        summary="Content shared with the reference, rare words first; capped if a fact is broken.",
        use="Summaries, translations and replies, as the first measure of meaning.",
        limits="Knows no synonyms that share no syllable. With MeCab it cannot judge fluency.",
        family="meaning",
        mode=None,
        unit="morpheme",
        analysed=True,
    )
    part_names = Features._fields

    def identity(self) -> dict[str, object]:
        return {"model": _MODEL}

    def pair_values(self, batch: Batch) -> Floats:
        found = batch.shared(pair_features)
        return np.column_stack([koscore(found), found])

    def notes(self, batch: Batch) -> list[list[Note]]:
        references = readings(batch, batch.references)
        return [
            _explain(prediction, references[pair], broken)
            for prediction, pair, broken in zip(
                readings(batch, batch.predictions),
                best_pairs(batch, self.pair_values(batch)[:, 0]),
                batch.shared(_contradictions),
                strict=True,
            )
        ]


def pair_features(batch: Batch) -> Floats:
    predictions = readings(batch, batch.predictions)
    contradicted = list(map(contradicted_share, predictions, batch.shared(_contradictions)))
    pairs = zip(batch.owner.tolist(), readings(batch, batch.references), strict=True)
    found = [features(predictions[row], reference, contradicted[row]) for row, reference in pairs]
    return np.array(found, dtype=float).reshape(-1, len(Features._fields))


def _contradictions(batch: Batch) -> list[list[Fault]]:
    """Against all references at once, or a broken fact would hide behind the least similar.

    What is merely invented has already lowered the precision.
    """
    by_check = [batch.shared(faults, check, "references") for check in CHECKS]
    return [
        sorted(fault for found in row for fault in found if fault.expected)
        for row in zip(*by_check, strict=True)
    ]


def _explain(prediction: Reading, reference: Reading, broken: list[Fault]) -> list[Note]:
    """The prediction's morphemes and contradictions in order, then what it missed."""
    own, other = prediction.once(overlap.terms), reference.once(overlap.terms)
    own_credit, other_credit = overlap.credits(own, other)
    notes = [
        Note("contradicted", prediction.text[start:end], expected, start, end)
        for start, end, expected in broken
    ]
    starts = [fault.start for fault in broken]
    reaches = [0, *accumulate((fault.end for fault in broken), max)]
    for place, credit in zip(own.places, own_credit, strict=True):
        word, start, end = overlap.shown(prediction, place)
        if reaches[bisect_left(starts, end)] <= start:
            notes.append(Note("match" if credit >= _MATCHED else "extra", word, "", start, end))
    notes.sort(key=lambda note: note.start)
    return notes + [
        Note("missed", "", overlap.shown(reference, place)[0])
        for place, credit in zip(other.places, other_credit, strict=True)
        if credit < _MATCHED
    ]
