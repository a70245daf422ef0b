"""Whether a summary is faithful to its source, tells what matters, and is short."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._claims import coverage
from koeval._claims.checkers import Checker, ModelChecker, faithfulness, is_error
from koeval._claims.weights import measured
from koeval._judge.claims import JudgeChecker
from koeval._util.arrays import Floats
from koeval._util.messages import _
from koeval.metrics._base import Card, Need, Note, RowMean
from koeval.metrics._batch import Batch, readings
from koeval.metrics._claim_checking import (
    ChecksClaims,
    against_sources,
    by_key_points,
    note_of,
    source_cases,
)
from koeval.metrics._registry import register

_CARD = Card(
    name="",
    summary="",
    family="summary",
    needs=(Need.SOURCES,),
    mode=None,
    revision=2,
    unit="claim",
    analysed=True,
    unwraps="everything",
    undefined_when="the source is empty",
)


@dataclass(frozen=True, kw_only=True)
class _OfSummary(ChecksClaims, RowMean):
    def claim_notes(self, batch: Batch) -> list[list[Note]]:
        """One for each claim, with its evidence."""
        return [
            [note_of(batch, row, each, batch.sources) for each in own or ()]
            for row, own in enumerate(self.claim_findings(batch))
        ]

    def coverages(self, batch: Batch) -> list[tuple[coverage.Covered, int | None]]:
        """Each with the number of the reference that it was measured on. None is the source."""
        return batch.shared(_coverages, self.checker())

    def missing_notes(self, batch: Batch) -> list[list[Note]]:
        notes = []
        for row, (covered, pair) in enumerate(self.coverages(batch)):
            text = (
                batch.sources.unwrapped(row) if pair is None else batch.references.unwrapped(pair)
            )
            missing = (each for each in covered.points if each.told < coverage.MISSING)
            notes.append([Note("missing", p.text, text.quote(p.start, p.end)) for p in missing])
        return notes


def _coverages(batch: Batch, checker: Checker) -> list[tuple[coverage.Covered, int | None]]:
    """By a row's best reference, or by its source if it has none."""
    if isinstance(checker, JudgeChecker):
        return by_key_points(batch, checker)
    summaries, references = readings(batch, batch.predictions), readings(batch, batch.references)
    best: dict[int, tuple[coverage.Covered, int | None]] = {}
    for pair, row in enumerate(batch.owner.tolist()):
        covered = coverage.of_reference(summaries[row], references[pair])
        if covered.value > (best[row][0].value if row in best else -1):
            best[row] = covered, pair
    if len(best) < len(batch):
        best |= {row: (each, None) for row, each in _by_source(batch, checker, best).items()}
    return [best.get(row, (coverage.Covered(math.nan, []), None)) for row in range(len(batch))]


def _by_source(batch: Batch, checker: Checker, done: Container[int]) -> dict[int, coverage.Covered]:
    findings = batch.shared(against_sources, checker)
    cases = {
        row: case
        for row, case in enumerate(batch.shared(source_cases))
        if case and row not in done and findings[row] is not None
    }
    if not isinstance(checker, ModelChecker):
        return {row: coverage.of_source(case, findings[row] or ()) for row, case in cases.items()}
    found = {}
    # Shared words cannot tell a main point from a detail.
    centralities = checker.centralities(list(cases.values()))
    for (row, case), centrality in zip(cases.items(), centralities, strict=True):
        # A model doubts every freely worded claim a little, and it must not cover less for that.
        own = [e if is_error(e) else e._replace(confidence=0) for e in findings[row] or ()]
        covered = coverage.of_source(case, own)
        found[row] = covered._replace(value=math.sqrt(covered.value * centrality))
    return found


@register
@dataclass(frozen=True, kw_only=True)
class SummaryScore(_OfSummary):
    card = replace(
        _CARD,
        name="summary_score",
        summary="Faithfulness × √coverage × conciseness: one number for how good a summary is.",
        use="Ranking summarizers, with model=nli or a judge.",
        limits="By rules alone it sees few errors. It does not judge style.",
    )
    part_names = ("faithfulness", "coverage", "conciseness")

    def values(self, batch: Batch) -> Floats:
        """A product, so that no part makes up for another. An error weighs more than a gap."""
        found = []
        for case, findings, (covered, _pair) in zip(
            batch.shared(source_cases),
            self.claim_findings(batch),
            self.coverages(batch),
            strict=True,
        ):
            if case is None or findings is None:
                found.append([math.nan] * 4)
                continue
            faithful = faithfulness(findings) if findings else 0
            concise = coverage.conciseness(case)
            score = faithful * math.sqrt(covered.value) * concise if concise else 0
            found.append([score, faithful, covered.value, concise])
        return np.array(found)

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        claims, missing = self.claim_notes(batch), self.missing_notes(batch)
        return [one + other for one, other in zip(claims, missing, strict=True)]


@register
@dataclass(frozen=True, kw_only=True)
class Faithfulness(_OfSummary):
    card = replace(
        _CARD,
        name="faithfulness",
        summary="How well the source supports the claims. The worst claim counts for half.",
        use="Summaries, and answers with passages. Reworded errors need model=nli or a judge.",
        limits="A high value means that no error was found, and not that there is none.",
        undefined_when="there is no claim or no source",
    )

    def values(self, batch: Batch) -> Floats:
        return np.array([faithfulness(own or ()) for own in self.claim_findings(batch)])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return self.claim_notes(batch)


@register
@dataclass(frozen=True, kw_only=True)
class Unsupported(_OfSummary):
    card = replace(
        _CARD,
        name="unsupported",
        summary="Share of rows with a claim that is probably wrong or invented.",
        use="Finding summaries to read: each finding quotes the sentence that shows it wrong.",
        limits="A flag rate, not an error rate. By rules alone it misses most wrong summaries.",
        higher_is_better=False,
        findings=True,
    )
    part_names = ("confidence",)

    def values(self, batch: Batch) -> Floats:
        found = self.claim_findings(batch)
        flags = [math.nan if own is None else any(map(is_error, own)) for own in found]
        return np.column_stack([flags, [1 - faithfulness(own) if own else 0 for own in found]])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [
            [note_of(batch, row, each, batch.sources) for each in own or () if is_error(each)]
            for row, own in enumerate(self.claim_findings(batch))
        ]

    def remark(self, parts: Mapping[str, Any]) -> str:
        if not (rates := measured().get(self.checker_name())):
            return _(
                "A flag rate, not an error rate. How much this checker misses was not measured."
            )
        return _(
            "A flag rate, not an error rate. On long model-written texts it missed {missed:.0%} of "
            "the wrong summaries, and flagged {false_alarms:.0%} of the right ones.",
            missed=1 - rates["unfaithful_flagged"],
            false_alarms=rates["faithful_flagged"],
        )


@register
@dataclass(frozen=True, kw_only=True)
class Coverage(_OfSummary):
    card = replace(
        _CARD,
        name="coverage",
        summary="How much of what matters is there: by the references if any, else by the source.",
        use="Summaries. Its notes quote what is missing.",
        limits="Without references it guesses what matters, from recurring words.",
        needs=(Need.EITHER,),
        findings=True,
        undefined_when="there is no reference or source with words in it",
    )

    def values(self, batch: Batch) -> Floats:
        return np.array([covered.value for covered, _pair in self.coverages(batch)])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return self.missing_notes(batch)
