"""KoScore: agreement in meaning with a reference, from morphemes alone."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import numpy as np

from koeval._korean.comparing.koscore import (
    VERSIONS,
    Features,
    blended,
    contradicted_share,
    contradictions,
    credits,
    features,
    koscore,
    shown,
    terms,
)
from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading
from koeval._models.encoder import unit_length
from koeval._models.stored import digest
from koeval._util.arrays import Floats
from koeval.metrics._base import Card, Need, Note, PairMean, best_pairs
from koeval.metrics._batch import Batch, readings
from koeval.metrics._encoding import encoder_name, sentence_vectors
from koeval.metrics._options import File, setting
from koeval.metrics._registry import register

_NEAR_COPY = 0.8  # in phrasing
_MATCHED = 0.5  # of a morpheme's syllables, for a note to call it a match


@register
@dataclass(frozen=True, kw_only=True)
class KoScore(PairMean):
    card = Card(
        name="koscore",
        summary="Content shared with the reference, rare words first; capped if a fact is broken.",
        use="Summaries, translations and replies, as the first measure of meaning.",
        limits="Knows few synonyms without model=ENCODER. It prefers the reference's wording.",
        family="meaning",
        revision=2,
        mode=None,
        unit="morpheme",
        analysed=True,
        chance_floor=True,
    )
    part_names = Features._fields

    version: Literal[1] = 1
    model: File | None = None  # a sentence encoder to blend in
    device: str | None = setting(None)

    def describe(self) -> Card:
        if self.model is None:
            return self.card
        return replace(self.card, needs=(*self.card.needs, Need.MODEL), chance_floor=None)

    def prepare(self, corpus: Callable[[], Batch]) -> str | None:
        return None if self.model is None else encoder_name(self.model, device=self.device)

    def identity(self) -> dict[str, object]:
        return {"model": self.state, "weights": digest(VERSIONS[self.version])}

    def pair_values(self, batch: Batch) -> Floats:
        return np.column_stack([self._scores(batch), pair_features(batch)])

    def notes(self, batch: Batch) -> list[list[Note]]:
        predictions = readings(batch, batch.predictions)
        references = readings(batch, batch.references)
        _, broken = batch.shared(_compare)
        return [
            _explain(predictions[row], references[pair], broken[pair])
            for row, pair in enumerate(best_pairs(batch, self._scores(batch)))
        ]

    def _scores(self, batch: Batch) -> Floats:
        weights = VERSIONS[self.version]
        scores = koscore(pair_features(batch), weights)
        if self.model is None:
            return scores
        return blended(scores, batch.shared(pair_cosines, self.model, self.device), weights.encoder)


def pair_cosines(batch: Batch, model: File, device: str | None) -> Floats:
    predictions, references = (
        unit_length(sentence_vectors(batch, texts, side, model, device=device))
        for side, texts in (("prediction", batch.predictions), ("reference", batch.references))
    )
    return np.asarray((predictions[batch.owner] * references).sum(axis=1, dtype=float))


def pair_features(batch: Batch) -> Floats:
    return batch.shared(_compare)[0]


def _compare(batch: Batch) -> tuple[Floats, list[list[Finding]]]:
    """Each pair's features, and the facts that it breaks."""
    by_row, references = readings(batch, batch.predictions), readings(batch, batch.references)
    predictions = [by_row[row] for row in batch.owner]
    found = np.array(list(map(features, predictions, references)), dtype=float)
    broken = list(map(contradictions, predictions, references))
    # If a near copy of one reference contradicts it, the contradiction counts for all references.
    likeness = found[:, Features._fields.index("phrasing")]
    for pair, closest in enumerate(best_pairs(batch, likeness)[batch.owner]):
        if likeness[closest] >= _NEAR_COPY and broken[closest]:
            broken[pair] = broken[closest]
    found[:, -1] = list(map(contradicted_share, predictions, broken))
    return found, broken


def _explain(prediction: Reading, reference: Reading, broken: list[Finding]) -> list[Note]:
    """The prediction's morphemes and contradictions in order, then what it missed."""
    own, other = prediction.once(terms), reference.once(terms)
    own_credit, other_credit = credits(own, other)
    notes = [
        Note("contradicted", prediction.text[start:end], expected, start, end)
        for start, end, expected, *_ in broken
    ]
    starts = [fault.start for fault in broken]
    reaches = [0, *accumulate((fault.end for fault in broken), max)]
    for place, credit in zip(own.places, own_credit, strict=True):
        word, start, end = shown(prediction, place)
        if reaches[bisect_left(starts, end)] <= start:
            notes.append(Note("match" if credit >= _MATCHED else "extra", word, "", start, end))
    notes.sort(key=lambda note: note.start)
    return notes + [
        Note("missed", "", shown(reference, place)[0])
        for place, credit in zip(other.places, other_credit, strict=True)
        if credit < _MATCHED
    ]
