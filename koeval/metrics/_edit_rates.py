"""WER, CER, TER and PER: edits over the length of the reference."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from rapidfuzz.distance import Levenshtein

from koeval._kernels.ter import shift_greedily
from koeval._text.transcripts import KSPON_MARK
from koeval._util.arrays import Floats, divide
from koeval._util.messages import _
from koeval.metrics._base import Card, Note, Pooled, best_pairs, sum_by_row
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register

_EDIT_KINDS = {"equal": "match", "replace": "substitute", "insert": "insert", "delete": "delete"}


def _card(name: str, **fields: Any) -> Card:
    usual: dict[str, Any] = {"mode": "word", "undefined_when": _("the references hold no tokens")}
    return Card(
        name=name, family="edit", range=(0, math.inf), higher_is_better=False, **usual | fields
    )


@dataclass(frozen=True, kw_only=True)
class _EditRate(Pooled):
    """A pair's counts are its edits of each kind, and then the reference's length."""

    edit_names: ClassVar[tuple[str, ...]]

    @property
    def width(self) -> int:
        return len(self.edit_names) + 1

    def score(self, counts: Floats) -> Floats:
        return divide(counts[:, :-1].sum(axis=1), counts[:, -1])

    def count_parts(self, counts: Floats) -> dict[str, Any]:
        edits = dict(zip(self.edit_names, map(round, counts[:-1].tolist()), strict=True))
        return {**edits, "reference_length": float(counts[-1])}

    def notes(self, batch: Batch) -> list[list[Note]]:
        best = best_pairs(batch, self.merit(self.pair_counts(batch)))
        predictions, references = self.units(batch)
        return [self.edits(predictions[row], references[pair]) for row, pair in enumerate(best)]

    def units(self, batch: Batch) -> tuple[Sequence[Sequence[str]], Sequence[Sequence[str]]]:
        return batch.predictions.forms, batch.references.forms

    def edits(self, prediction: Sequence[str], reference: Sequence[str]) -> list[Note]:
        notes = []
        for tag, first, stop, start, end in Levenshtein.opcodes(reference, prediction).as_list():
            wanted = reference[first:stop] or [""] * (end - start)
            written = prediction[start:end] or [""] * (stop - first)
            notes += [Note(_EDIT_KINDS[tag], *pair) for pair in zip(written, wanted, strict=True)]
        return notes


@register
@dataclass(frozen=True, kw_only=True)
class Wer(_EditRate):
    card = _card(
        "wer",
        summary="Substitutions, deletions and insertions, over the reference's length.",
        use="Speech recognition and correction.",
        limits="By words, one spacing slip costs two edits. Can pass 100%.",
    )
    edit_names = ("substitutions", "deletions", "insertions")

    def pair_counts(self, batch: Batch) -> Floats:
        _warn_of_marks(batch)
        return _edit_counts(batch.pairs.predictions.strings, batch.pairs.references.strings)


@register
@dataclass(frozen=True, kw_only=True)
class Cer(Wer):
    card = _card(
        "cer",
        summary="WER over characters.",
        use="Korean speech recognition, usually with ignore_spaces=true.",
        limits="Counts punctuation and letter case, as jiwer does; wer@syllable does not.",
        mode=None,
        unit="character",
        undefined_when=_("the references hold no characters"),
    )

    ignore_spaces: bool = False

    def pair_counts(self, batch: Batch) -> Floats:
        _warn_of_marks(batch)
        predictions, references = self.units(batch)
        return _edit_counts([predictions[row] for row in batch.owner], references)

    def units(self, batch: Batch) -> tuple[list[str], list[str]]:
        predictions, references = (
            ["".join(text.split()) if self.ignore_spaces else text.strip() for text in side.cleaned]
            for side in (batch.predictions, batch.references)
        )
        return predictions, references


def _warn_of_marks(batch: Batch) -> None:
    batch.warn_of_pairs(
        ["/" in text and bool(KSPON_MARK.search(text)) for text in batch.references.cleaned],
        _("have KsponSpeech's marks in a reference, which only the asr task removes"),
    )


def _edit_counts(predictions: list[str], references: list[str]) -> Floats:
    edits = list(map(Levenshtein.editops, references, predictions))
    distance, predicted, wanted = (
        np.fromiter(map(len, side), float, len(side)) for side in (edits, predictions, references)
    )
    # It is faster to count runs of matches, and derive the edits, than to count each edit.
    matches = np.array([sum([run.size for run in each.as_matching_blocks()]) for each in edits])
    insertions = distance - (wanted - matches)
    deletions = distance - (predicted - matches)
    return np.column_stack([distance - deletions - insertions, deletions, insertions, wanted])


@register
@dataclass(frozen=True, kw_only=True)
class Ter(_EditRate):
    card = _card(
        "ter",
        summary="As WER, but moving a block of tokens costs one edit.",
        use="Translation, as the effort of post-editing.",
        limits="The search for shifts is greedy and bounded, so long texts can score too high.",
    )
    edit_names = ("shifts", "other_edits")

    def pair_counts(self, batch: Batch) -> Floats:
        pairs = batch.pairs
        counts = np.column_stack(
            [np.zeros(len(batch.owner)), pairs.edit_distance, pairs.references.lengths]
        )
        stopped = np.zeros(len(counts), dtype=bool)
        # A shift costs one edit, and no order of the tokens needs fewer edits than PER counts.
        for pair in np.flatnonzero(pairs.edit_distance > _unordered_errors(batch) + 1).tolist():
            found = shift_greedily(pairs.predictions.strings[pair], pairs.references.strings[pair])
            counts[pair, :2] = len(found.blocks), found.distance
            stopped[pair] = not found.complete
        batch.warn_of_pairs(
            stopped, _("met the bound on the search for shifts, and may score high")
        )
        return counts

    def merit(self, counts: Floats) -> Floats:
        return np.asarray(-counts[:, :-1].sum(axis=1))

    def row_counts(self, batch: Batch) -> Floats:
        counts = super().row_counts(batch)
        lengths = batch.references.ids.lengths.astype(float)
        counts[:, -1] = sum_by_row(batch, lengths) / batch.reference_counts
        return counts

    def edits(self, prediction: Sequence[str], reference: Sequence[str]) -> list[Note]:
        forms = list(dict.fromkeys([*prediction, *reference]))
        code = {form: chr(place) for place, form in enumerate(forms)}
        found = shift_greedily(
            *("".join(map(code.__getitem__, s)) for s in (prediction, reference))
        )
        *blocks, shifted = (
            [forms[ord(token)] for token in text] for text in (*found.blocks, found.prediction)
        )
        shifts = [Note("shift", " ".join(block)) for block in blocks]
        return shifts + super().edits(shifted, reference)


@register
@dataclass(frozen=True, kw_only=True)
class Per(_EditRate):
    card = _card(
        "per",
        summary="WER with no regard to order. Never above WER.",
        use="Beside WER, to tell wrong words from wrong order.",
        limits="Scores any shuffle of the reference as perfect.",
    )
    edit_names = ("errors",)

    def pair_counts(self, batch: Batch) -> Floats:
        return np.column_stack([_unordered_errors(batch), batch.references.ids.lengths])

    def edits(self, prediction: Sequence[str], reference: Sequence[str]) -> list[Note]:
        written, wanted = Counter(prediction), Counter(reference)
        matches = [Note("match", token, token) for token in (written & wanted).elements()]
        extra, missing = (written - wanted).elements(), (wanted - written).elements()
        return matches + super().edits(list(extra), list(missing))


def _unordered_errors(batch: Batch) -> Floats:
    pairs = batch.pairs
    longer = np.maximum(pairs.predictions.lengths, pairs.references.lengths)
    errors: Floats = longer - pairs.matches(1)[:, 0]
    return errors
