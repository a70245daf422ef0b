"""METEOR, with Korean stems."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from koeval._kernels.meteor import Matching, align, links
from koeval._text.synonyms import Synonyms, dictionary_forms, read_synonyms, stems
from koeval._text.tokenizer import MORPHEME_MODES
from koeval._util.arrays import Floats, divide
from koeval._util.errors import InputError
from koeval._util.messages import _
from koeval.metrics._base import Card, Note, PairMean, best_pairs
from koeval.metrics._batch import Batch, Texts
from koeval.metrics._options import File
from koeval.metrics._registry import register


class _Keys(NamedTuple):
    """A text's tokens as each matching stage compares them."""

    forms: Sequence[str]
    stems: Sequence[str]
    entries: Sequence[frozenset[str]]


@register
@dataclass(frozen=True, kw_only=True)
class Meteor(PairMean):
    card = Card(
        name="meteor",
        summary="Recall-heavy F of tokens matched by form, stem or synonym, less for scattering.",
        use="Translation and captions. Name a file with synonyms=FILE.",
        limits="An exact match is a little below 1. Synonyms ignore the sense of a word.",
        chance_floor=True,
    )
    part_names = ("precision", "recall", "penalty")

    stem: bool = True
    synonyms: File | None = None
    alpha: float = 0.9
    beta: float = 3
    gamma: float = 0.5

    def check(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.gamma <= 1 and self.beta >= 0):
            raise InputError(_("alpha and gamma must be from 0 to 1, and beta 0 or more."))

    def describe(self) -> Card:
        return replace(self.card, analysed=self.mode == "word" and bool(self.stem or self.synonyms))

    def prepare(self, corpus: Callable[[], Batch]) -> Synonyms | None:
        return None if self.synonyms is None else read_synonyms(self.synonyms)

    def identity(self) -> dict[str, object]:
        return {"synonyms": self.state.digest} if self.state else {}

    def pair_values(self, batch: Batch) -> Floats:
        matchings = [stages[-1] for stages in batch.shared(self._alignments)]
        matches = np.array(list(map(len, matchings)), dtype=float)
        chunks = matches - list(map(links, matchings))
        precision = divide(matches, batch.pairs.predictions.lengths, 0)
        recall = divide(matches, batch.pairs.references.lengths, 0)
        f = divide(precision * recall, self.alpha * precision + (1 - self.alpha) * recall, 0)
        penalty = self.gamma * divide(chunks, matches, 0) ** self.beta
        return np.column_stack([f * (1 - penalty), precision, recall, penalty])

    def notes(self, batch: Batch) -> list[list[Note]]:
        found = []
        for row, pair in enumerate(best_pairs(batch, self.pair_values(batch)[:, 0])):
            exact, stemmed, every = batch.shared(self._alignments)[pair]
            reference = batch.references.forms[pair]
            notes = []
            for i, form in enumerate(batch.predictions.forms[row]):
                kind = "match" if i in exact else "stem" if i in stemmed else "synonym"
                matched = i in every
                notes.append(
                    Note(kind, form, reference[every[i]]) if matched else Note("extra", form)
                )
            missed = sorted(set(range(len(reference))) - set(every.values()))
            found.append(notes + [Note("missed", "", reference[j]) for j in missed])
        return found

    def _alignments(self, batch: Batch) -> list[tuple[Matching, Matching, Matching]]:
        """Each pair's matching after each stage."""
        predictions = self._keys(batch.predictions, batch.mode)
        found = []
        for row, reference in zip(
            batch.owner, self._keys(batch.references, batch.mode), strict=True
        ):
            prediction = predictions[row]
            exact = align(prediction.forms, reference.forms)
            stemmed = _with_stems(exact, prediction.stems, reference.stems)
            every = _with_synonyms(stemmed, prediction.entries, reference.entries, self.state)
            found.append((exact, stemmed, every))
        return found

    def _keys(self, texts: Texts, mode: str) -> list[_Keys]:
        of_stems: Sequence[Sequence[str]] = [()] * len(texts.forms)
        entries: Sequence[Sequence[frozenset[str]]] = [()] * len(texts.forms)
        if self.stem and mode == "word":  # a morpheme is a stem already
            of_stems = list(map(stems, texts.analyses, texts.tokens))
        if self.state and mode in ("word", *MORPHEME_MODES):
            entries = list(map(dictionary_forms, texts.analyses, texts.tokens))
        elif self.state:
            entries = [[frozenset([form]) for form in forms] for forms in texts.forms]
        return list(map(_Keys, texts.forms, of_stems, entries))


def _with_stems(exact: Matching, prediction: Sequence[str], reference: Sequence[str]) -> Matching:
    if not prediction or not reference:
        return exact
    # A matched pair gets a key of its own, so that it stays and can still join a chunk.
    taken = set(exact.values())
    left: list[Hashable] = [exact.get(i, stem) for i, stem in enumerate(prediction)]
    right: list[Hashable] = [j if j in taken else stem for j, stem in enumerate(reference)]
    return align(left, right)


def _with_synonyms(
    matching: Matching,
    prediction: Sequence[frozenset[str]],
    reference: Sequence[frozenset[str]],
    synonyms: Synonyms | None,
) -> Matching:
    if synonyms is None:
        return matching
    matching = dict(matching)
    free: dict[str, set[int]] = {}
    for j in set(range(len(reference))) - set(matching.values()):
        for entry in reference[j]:
            free.setdefault(entry, set()).add(j)
    for i, entries in enumerate(prediction):
        if i in matching:
            continue
        offers = [free[word] for word in synonyms.of(entries) if free.get(word)]
        if offers:
            joining = (matching.get(i - 1, -2) + 1, matching.get(i + 1, -1) - 1)
            joined = [j for j in joining if any(j in offer for offer in offers)]
            matching[i] = joined[0] if joined else min(map(min, offers))
            for entry in reference[matching[i]]:
                free[entry].discard(matching[i])
    return matching
