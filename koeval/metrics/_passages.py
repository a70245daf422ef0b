"""Answers from passages: whether they abstain, what they cite, and what was retrieved."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from koeval._arrays import Floats
from koeval._claims import coverage
from koeval._claims.checkers import SUPPORTED, Checker, is_error
from koeval._claims.claims import Claim
from koeval._claims.evidence import Case, Source
from koeval._korean.findings import Finding
from koeval._korean.replies import answers
from koeval._korean.replies.passages import Citation, abstention, citations
from koeval._korean.replies.turns import Span
from koeval._messages import _
from koeval._text.unwrapping import Unwrapped, Wrapping
from koeval.metrics._base import Card, Note, PairMean, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._card import Need
from koeval.metrics._claim_checking import ChecksClaims, against_sources, cases_of
from koeval.metrics._readings import readings
from koeval.metrics._registry import register
from koeval.metrics._replies import ANALYSED_CHECK, answerable, exchanges, flags_of

_OF_ANSWERS = replace(ANALYSED_CHECK, use="Answers from retrieved passages.", unwraps="everything")


def _abstentions(batch: Batch) -> list[Span | None]:
    return list(map(abstention, exchanges(batch)))


@register
@dataclass(frozen=True, kw_only=True)
class Abstained(RowMean):
    card = replace(
        _OF_ANSWERS,
        name="abstained",
        summary="Share of answers that say that the passages do not tell.",
        limits="Knows the common wordings. Does not judge whether it was right to abstain.",
        higher_is_better=None,
    )
    part_names = ("required",)

    def values(self, batch: Batch) -> Floats:
        pairs = zip(batch.shared(_abstentions), batch.shared(answerable), strict=True)
        return np.array([[bool(span), bool(span) and can is False] for span, can in pairs], float)

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        pairs = zip(batch.predictions.cleaned, batch.shared(_abstentions), strict=True)
        return [
            [Note("abstained", t[slice(*span)], "", *span)] if span else [] for t, span in pairs
        ]


def _abstention_errors(batch: Batch) -> list[list[Note] | None]:
    found: list[list[Note] | None] = []
    for text, span, can_answer in zip(
        batch.predictions.cleaned, batch.shared(_abstentions), batch.shared(answerable), strict=True
    ):
        start, end = span or (0, len(text))
        expected = _("an answer") if can_answer else _("that the passages do not tell")
        notes = [Note("abstention_error", text[start:end], expected, start, end)]
        found.append(None if can_answer is None else notes if can_answer == bool(span) else [])
    return found


@register
@dataclass(frozen=True, kw_only=True)
class AbstentionError(RowMean):
    card = replace(
        _OF_ANSWERS,
        name="abstention_error",
        summary="Share of rows that answer where answerable is false, or abstain where it is true.",
        limits="Needs the column answerable. An abstention in unusual words counts as an answer.",
        undefined_when=_("the column answerable has no value"),
        optional=True,
    )

    def values(self, batch: Batch) -> Floats:
        return flags_of(batch.shared(_abstention_errors))

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [own or () for own in batch.shared(_abstention_errors)]


def _marks(batch: Batch, row: int) -> list[Citation]:
    """Their positions are in the answer as it was given, where reasoning is no part of it."""
    given = batch.predictions.unwrapped(row).given
    answer = batch.texts([batch.predictions.raw[row]], Wrapping.REASONING).unwrapped(0)
    found = citations(answer.text) if "[" in given or "【" in given else ()
    return [Citation(*answer.in_given(start, end), numbers) for start, end, numbers in found]


def _cited(answer: Unwrapped, claims: list[Claim], marks: list[Citation]) -> dict[int, set[int]]:
    """The passages that each claim cites, by its number. A mark stands in it or just after it."""
    spans = [answer.in_given(claim.start, claim.end) for claim in claims]
    found: dict[int, set[int]] = {}
    reached = 0
    for mark in marks:
        if (number := bisect_right(spans, (mark.start, math.inf)) - 1) < 0:
            continue
        gap = answer.given[max(reached, spans[number][1]) : mark.start]
        if not any(map(str.isalnum, gap)):
            found.setdefault(number, set()).update(mark.numbers)
            reached = mark.end
    return found


def _citation_cases(batch: Batch, marks: list[list[Citation]]) -> Iterator[tuple[int, Case]]:
    """A case for each set of passages that a row cites, with the claims that cite it."""
    rows = [row for row, own in enumerate(marks) if own]
    predictions = batch.texts([batch.predictions.raw[row] for row in rows])
    sources = batch.texts([batch.sources.raw[row] for row in rows], Wrapping.MARKUP)
    for row, case in zip(rows, cases_of(batch, predictions, sources), strict=True):
        if case is None:
            continue
        passages = dict(enumerate(batch.rows[row].passages, 1))
        by_text: dict[str, list[Claim]] = {}
        cited = _cited(batch.predictions.unwrapped(row), case.claims, marks[row])
        for claim, numbers in cited.items():
            text = "\n".join(passages[n] for n in sorted(numbers & passages.keys()))
            by_text.setdefault(text, []).append(case.claims[claim])
        texts = batch.texts(list(by_text), Wrapping.MARKUP)
        for (raw, claims), reading in zip(by_text.items(), readings(batch, texts), strict=True):
            if (source := Source(reading, raw)).snippets:
                # Whether a claim is a copy was decided against all passages.
                unchecked = [claim._replace(copied=False) for claim in claims]
                yield row, Case(case.prediction, unchecked, source)


def _citation_errors(batch: Batch, checker: Checker) -> list[list[Note] | None]:
    """None for a row that cites nothing, or that the checker could not tell."""
    marks = [_marks(batch, row) if batch.rows[row].passages else [] for row in range(len(batch))]
    found: list[list[Note] | None] = [
        _dangling(batch, row, own) if own else None for row, own in enumerate(marks)
    ]
    cases = list(_citation_cases(batch, marks))
    answers = checker.check([case for _row, case in cases])
    warnings = [""] * len(batch)
    for (row, case), (findings, warning) in zip(cases, answers, strict=True):
        warnings[row] = warnings[row] or warning
        if findings is None or (notes := found[row]) is None:
            found[row] = found[row] or None
            continue
        for claim, finding in zip(case.claims, findings, strict=True):
            if is_error(finding) or _stands_elsewhere(batch, checker, row, case, finding):
                quote = case.source.reading.text[slice(*finding.evidence or (0, 0))]
                words, confidence = (
                    case.prediction.text[claim.start : claim.end],
                    finding.confidence,
                )
                notes.append(
                    Note(
                        "citation_error",
                        words,
                        quote,
                        claim.start,
                        claim.end,
                        confidence=confidence,
                    )
                )
    batch.warn_each(warnings)
    return found


def _dangling(batch: Batch, row: int, marks: list[Citation]) -> list[Note]:
    """The marks that name no passage."""
    passages, given = batch.rows[row].passages, batch.predictions.unwrapped(row).given
    expected = _("a passage from 1 to {last}", last=len(passages))
    return [
        Note("citation_error", given[mark.start : mark.end], expected)
        for mark in marks
        if not all(0 < n <= len(passages) and passages[n - 1].strip() for n in mark.numbers)
    ]


def _stands_elsewhere(batch: Batch, checker: Checker, row: int, case: Case, own: Finding) -> bool:
    """Whether the cited passages give no clear support, and a passage that is not cited does."""
    if own.kind == SUPPORTED:
        return False
    return any(
        each.kind == SUPPORTED
        and each.start <= own.start < each.end
        and each.evidence
        and batch.sources.cleaned[row][slice(*each.evidence)] not in case.source.reading.text
        for each in batch.shared(against_sources, checker)[row] or ()
    )


@register
@dataclass(frozen=True, kw_only=True)
class CitationError(ChecksClaims, RowMean):
    card = replace(
        _OF_ANSWERS,
        name="citation_error",
        summary="Share of citing answers where [n] names no passage, or one that gives no support.",
        limits="A sentence that cites nothing is not checked: see unsupported.",
        needs=(Need.SOURCES,),
        unit="claim",
        undefined_when=_("there is no citation"),
        optional=True,
    )

    def values(self, batch: Batch) -> Floats:
        return flags_of(batch.shared(_citation_errors, self.checker()))

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [own or () for own in batch.shared(_citation_errors, self.checker())]


@register
@dataclass(frozen=True, kw_only=True)
class ContextRecall(PairMean):
    card = Card(
        name="context_recall",
        summary="How much of the reference the retrieved passages hold.",
        use="Retrieval: a low value means that the answer could not have been right.",
        limits="Compares words, so a reference in other words scores low.",
        family="summary",
        needs=(Need.REFERENCES, Need.SOURCES),
        mode=None,
        unit="morpheme",
        analysed=True,
        undefined_when=_("there are no passages"),
        optional=True,
    )

    def pair_values(self, batch: Batch) -> Floats:
        passages = readings(batch, batch.sources)
        return np.array(
            [
                math.nan
                if batch.rows[row].source_is_question
                else float(answers.holds(passages[row], reference))
                or np.nan_to_num(coverage.of_reference(passages[row], reference).value)
                for row, reference in zip(
                    batch.owner, readings(batch, batch.references), strict=True
                )
            ]
        )
