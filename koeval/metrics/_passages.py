"""Answers from passages: whether they abstain, what they cite, and what was retrieved."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from koeval._claims import coverage
from koeval._claims.checkers import UNCLEAR, Checker, is_error
from koeval._claims.claims import Claim
from koeval._claims.evidence import Case, Source
from koeval._korean.findings import Finding
from koeval._korean.reading.words import found_share
from koeval._korean.replies import answers
from koeval._korean.replies.passages import Citation, abstention, citations
from koeval._korean.replies.turns import Span
from koeval._text.unwrapping import Unwrapped, Wrapping
from koeval._util.arrays import Floats
from koeval._util.messages import _
from koeval.metrics._base import Card, Need, Note, PairMean, RowMean
from koeval.metrics._batch import Batch, readings
from koeval.metrics._claim_checking import ChecksClaims, cases_of
from koeval.metrics._registry import register
from koeval.metrics._replies import ANALYSED_CHECK, answerable, exchanges, flags_of

_ENOUGH_WORDS = 0.3  # the share of a claim's words that tells which passage it comes from
_SENTENCE_ON_LINE = re.compile(r".*[다요][.!]")  # not a title in a list of sources
_NAMES_A_SOURCE = re.compile("출처|근거|참고|참조|문서|자료")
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
    """The passages that each claim cites, by its number.

    A mark stands in the claim, just after it, or before it at the start of its line.
    """
    spans = [answer.in_given(claim.start, claim.end) for claim in claims]
    found: dict[int, set[int]] = {}
    reached = 0
    for mark in marks:
        line = answer.given.rfind("\n", 0, mark.start) + 1
        number = bisect_right(spans, (mark.start, math.inf)) - 1
        if mark.start == line and _SENTENCE_ON_LINE.match(answer.given, mark.end):
            number = bisect_right(spans, (mark.end + 1, math.inf)) - 1
        if number < 0:
            continue
        gap = _NAMES_A_SOURCE.sub("", answer.given[max(reached, spans[number][1]) : mark.start])
        if not any(map(str.isalnum, gap)):
            found.setdefault(number, set()).update(mark.numbers)
            reached = mark.end
    return found


class _Citing(NamedTuple):
    """The claims of a row that cite the same passages."""

    row: int
    case: Case  # its source is those passages
    every_passage: Source


def _citing(batch: Batch, marks: list[list[Citation]]) -> Iterator[_Citing]:
    rows = [row for row, own in enumerate(marks) if own]
    predictions = batch.texts([batch.predictions.raw[row] for row in rows])
    sources = batch.texts([batch.sources.raw[row] for row in rows], Wrapping.MARKUP)
    for row, whole in zip(rows, cases_of(batch, predictions, sources), strict=True):
        if whole is None:
            continue
        passages = dict(enumerate(batch.rows[row].passages, 1))
        by_text: dict[str, list[Claim]] = {}
        for n, numbers in _cited(
            batch.predictions.unwrapped(row), whole.claims, marks[row]
        ).items():
            text = "\n".join(passages[number] for number in sorted(numbers & passages.keys()))
            # A claim may be a copy of a passage that it does not cite.
            by_text.setdefault(text, []).append(whole.claims[n]._replace(copied=False))
        texts = batch.texts(list(by_text), Wrapping.MARKUP)
        for (raw, claims), reading in zip(by_text.items(), readings(batch, texts), strict=True):
            if (source := Source(reading, raw)).snippets:
                yield _Citing(row, Case(whole.prediction, claims, source), whole.source)


def _citation_errors(batch: Batch, checker: Checker) -> list[list[Note] | None]:
    """None for a row that cites nothing, or that the checker could not tell."""
    marks = [_marks(batch, row) if batch.rows[row].passages else [] for row in range(len(batch))]
    found = [_dangling(batch, row, own) for row, own in enumerate(marks)]
    cases = list(_citing(batch, marks))
    unchecked, warnings = set(), [""] * len(batch)
    for citing, checked in zip(cases, checker.check([each.case for each in cases]), strict=True):
        warnings[citing.row] = warnings[citing.row] or checked.warning
        if checked.findings is None:
            unchecked.add(citing.row)
        else:
            found[citing.row] += _unsupported(citing, checked.findings)
    batch.warn_each(warnings)
    return [
        notes if notes or (marks[row] and row not in unchecked) else None
        for row, notes in enumerate(found)
    ]


def _unsupported(citing: _Citing, findings: list[Finding]) -> Iterator[Note]:
    prediction, claims, cited = citing.case
    for claim, finding in zip(claims, findings, strict=True):
        # Where the checker cannot tell, words that stand in other passages show a wrong number.
        here, anywhere = (found_share(claim.roots, *s.bags) for s in (cited, citing.every_passage))
        stands_elsewhere = anywhere >= _ENOUGH_WORDS and here < anywhere / 2
        if is_error(finding) or (finding.kind == UNCLEAR and stands_elsewhere):
            words = prediction.text[claim.start : claim.end]
            quote = cited.reading.text[slice(*finding.evidence or (0, 0))]
            yield Note("citation_error", words, quote, claim.start, claim.end)


def _dangling(batch: Batch, row: int, marks: list[Citation]) -> list[Note]:
    """The marks that name no passage."""
    passages, given = batch.rows[row].passages, batch.predictions.unwrapped(row).given
    expected = _("a passage from 1 to {last}", last=len(passages))
    return [
        Note("citation_error", given[mark.start : mark.end], expected)
        for mark in marks
        if not all(
            0 < n <= len(passages) and re.search(r"\w", passages[n - 1]) for n in mark.numbers
        )
    ]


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
