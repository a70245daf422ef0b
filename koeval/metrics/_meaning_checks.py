"""Flags for broken facts: numbers, negation, names, roles and opposites."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from koeval._korean.comparing.checks import CHECKS, sure_faults
from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading
from koeval._util.arrays import Floats
from koeval.metrics._base import Card, Note, RowMean
from koeval.metrics._batch import Batch, readings
from koeval.metrics._registry import register


def _evidence(batch: Batch, against: str) -> list[list[Reading]]:
    found: list[list[Reading]] = [[] for _ in range(len(batch))]
    if against != "source":
        for row, reference in zip(batch.owner, readings(batch, batch.references), strict=True):
            found[row].append(reference)
    if against != "references":
        for texts, source in zip(found, readings(batch, batch.sources), strict=True):
            texts.append(source)
    return [[text for text in texts if text.forms] for texts in found]


def _faults(batch: Batch, check: str, against: str) -> list[list[Finding]]:
    """What one check finds in each row."""
    predictions = readings(batch, batch.predictions)
    return [
        sure_faults(check, prediction, evidence)
        for prediction, evidence in zip(predictions, batch.shared(_evidence, against), strict=True)
    ]


def _card(name: str, summary: str, limits: str) -> Card:
    return Card(
        name=name,
        summary=summary,
        use="Summaries and translations, to find rows to read. against=references or source.",
        limits=f"A heuristic. {limits}",
        family="check",
        needs=("references or sources",),
        higher_is_better=False,
        revision=2,
        mode=None,
        unit="morpheme",
        analysed=True,
        undefined_when="there is no text to check against",
    )


@dataclass(frozen=True, kw_only=True)
class _MeaningCheck(RowMean):
    """With `against="auto"`, a claim may rest on any reference or on the source."""

    checks: ClassVar[tuple[str, ...]]

    against: Literal["auto", "references", "source"] = "auto"

    def values(self, batch: Batch) -> Floats:
        found = [batch.shared(_faults, check, self.against) for check in self.checks]
        flags = np.array([list(map(bool, rows)) for rows in found], dtype=float).T
        values = np.column_stack([flags.max(axis=1), flags[:, : len(self.part_names)]])
        values[[not texts for texts in batch.shared(_evidence, self.against)]] = np.nan
        return values

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [
            [
                Note(check, text[start:end], expected, start, end)
                for check in self.checks
                for start, end, expected, *_ in batch.shared(_faults, check, self.against)[row]
            ]
            for row, text in enumerate(batch.predictions.cleaned)
        ]


@register
@dataclass(frozen=True, kw_only=True)
class MeaningError(_MeaningCheck):
    card = _card(
        "meaning_error",
        "Share of rows with a wrong number, negation, name, role or opposite.",
        "It finds facts broken in similar wording, and misses most other errors.",
    )
    checks = part_names = tuple(CHECKS)


@register
@dataclass(frozen=True, kw_only=True)
class NumberError(_MeaningCheck):
    card = _card(
        "number_error",
        "Share of rows with a changed or invented number. 세 명 is 3명, and 1만 5천 is 15,000.",
        "Rounding and simple sums pass. A figure that took more working out is flagged too.",
    )
    checks = ("number_error",)


@register
@dataclass(frozen=True, kw_only=True)
class NegationFlip(_MeaningCheck):
    card = _card(
        "negation_flip",
        "Share of rows that deny what is affirmed, or the reverse. 안 갔다 is 가지 않았다.",
        "Both texts must use the same verb. Yes-or-no questions are passed over.",
    )
    checks = ("negation_flip",)


@register
@dataclass(frozen=True, kw_only=True)
class NameFault(_MeaningCheck):
    card = _card(
        "name_error",
        "Share of rows with a changed or invented name, or mask such as #Person1#.",
        "The analyser takes some loanwords for names, and some names for common nouns.",
    )
    checks = ("name_error",)


@register
@dataclass(frozen=True, kw_only=True)
class RoleSwap(_MeaningCheck):
    card = _card(
        "role_swap",
        "Share of rows where two nouns trade case particles: 도둑이 경찰을 for 경찰이 도둑을.",
        "Both nouns must carry a particle in both texts.",
    )
    checks = ("role_swap",)


@register
@dataclass(frozen=True, kw_only=True)
class Antonym(_MeaningCheck):
    card = _card(
        "antonym",
        "Share of rows where a common word became its opposite: 올랐다 for 내렸다.",
        "It knows a fixed list of opposites, and not the senses of a word.",
    )
    checks = ("antonym",)
