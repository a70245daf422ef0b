"""KoScore: agreement in meaning with a reference, from morphemes alone."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from koeval._arrays import Floats
from koeval._korean.comparing import overlap
from koeval._korean.comparing.fault import Fault
from koeval._korean.comparing.similarity import (
    Features,
    contradicted_share,
    contradictions,
    features,
    koscore,
)
from koeval._korean.reading.text import Reading
from koeval.metrics._base import Card, Note
from koeval.metrics._batch import Batch
from koeval.metrics._means import PairMean, best_pairs
from koeval.metrics._readings import readings
from koeval.metrics._registry import register

_MODEL = "1"  # new weights, word lists or checks make a new model
_NEAR_COPY = 0.8  # in phrasing
_MATCHED = 0.5  # of a morpheme's syllables, for a note to call it a match


@register
@dataclass(frozen=True, kw_only=True)
class KoScore(PairMean):
    card = Card(
        name="koscore",
        summary="Content shared with the reference, rare words first; capped if a fact is broken.",
        use="Summaries, translations and replies, as the first measure of meaning.",
        limits="Knows few synonyms that share no syllable. With MeCab it cannot judge fluency.",
        family="meaning",
        mode=None,
        unit="morpheme",
        analysed=True,
        chance_floor=True,
    )
    part_names = Features._fields

    def identity(self) -> dict[str, object]:
        return {"model": _MODEL}

    def pair_values(self, batch: Batch) -> Floats:
        found = pair_features(batch)
        return np.column_stack([koscore(found), found])

    def notes(self, batch: Batch) -> list[list[Note]]:
        predictions = readings(batch, batch.predictions)
        references = readings(batch, batch.references)
        found, broken = batch.shared(_compare)
        return [
            _explain(predictions[row], references[pair], broken[pair])
            for row, pair in enumerate(best_pairs(batch, koscore(found)))
        ]


def pair_features(batch: Batch) -> Floats:
    return batch.shared(_compare)[0]


def _compare(batch: Batch) -> tuple[Floats, list[list[Fault]]]:
    """Each pair's features, and the facts that it breaks."""
    by_row, references = readings(batch, batch.predictions), readings(batch, batch.references)
    predictions = [by_row[row] for row in batch.owner]
    found = np.array(list(map(features, predictions, references)), dtype=float)
    broken = list(map(contradictions, predictions, references))
    # A near copy of one reference must not hide its broken fact behind another's wording.
    likeness = found[:, Features._fields.index("phrasing")]
    for pair, closest in enumerate(best_pairs(batch, likeness)[batch.owner]):
        if likeness[closest] >= _NEAR_COPY and broken[closest]:
            broken[pair] = broken[closest]
    found[:, -1] = list(map(contradicted_share, predictions, broken))
    return found, broken


def _explain(prediction: Reading, reference: Reading, broken: list[Fault]) -> list[Note]:
    """The prediction's morphemes and contradictions in order, then what it missed."""
    own, other = prediction.once(overlap.terms), reference.once(overlap.terms)
    own_credit, other_credit = overlap.credits(own, other)
    notes = [
        Note("contradicted", prediction.text[start:end], expected, start, end)
        for start, end, expected, *_ in broken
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
