"""Whether a summary is faithful to its source, tells what matters, and is short."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._arrays import Floats
from koeval._korean.summaries import score
from koeval._korean.summaries.verdicts import faithfulness
from koeval._messages import _
from koeval.metrics._base import Card, Note, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._card import Need
from koeval.metrics._inference import MayInfer
from koeval.metrics._readings import readings
from koeval.metrics._registry import register
from koeval.metrics._summary_checking import coverages, missing_notes, verdict_notes, verdicts

_CARD = Card(
    name="",
    summary="",
    family="summary",
    needs=(Need.SOURCES,),
    mode=None,
    unit="claim",
    analysed=True,
    unwraps="everything",
    undefined_when="the source is empty",
)


@dataclass(frozen=True, kw_only=True)
class _OfSummary(MayInfer, RowMean):
    pass


@register
@dataclass(frozen=True, kw_only=True)
class SummaryScore(_OfSummary):
    card = replace(
        _CARD,
        name="summary_score",
        summary="Faithfulness × √coverage × conciseness: one number for how good a summary is.",
        use="Ranking summarizers, with or without references. model=nli finds more errors.",
        limits="It misses the errors that faithfulness misses, and does not judge style.",
    )
    part_names = ("faithfulness", "coverage", "conciseness")

    def values(self, batch: Batch) -> Floats:
        found = []
        for summary, source, own, covered in zip(
            readings(batch, batch.predictions),
            readings(batch, batch.sources),
            batch.shared(verdicts, self.model, self.device),
            batch.shared(coverages, self.model, self.device),
            strict=True,
        ):
            concise = score.conciseness(summary, source, [each.claim for each in own or ()])
            parts = (faithfulness(own) if own else 0, covered.value, concise)
            found.append([math.nan if own is None else score.summary_score(*parts), *parts])
        return np.array(found)

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        claims = verdict_notes(batch, self.model, self.device, only_wrong=False)
        missing = missing_notes(batch, self.model, self.device)
        return [one + other for one, other in zip(claims, missing, strict=True)]


@register
@dataclass(frozen=True, kw_only=True)
class Faithfulness(_OfSummary):
    card = replace(
        _CARD,
        name="faithfulness",
        summary="How well the source supports the claims. The worst claim counts for half.",
        use="Summaries, and answers with their contexts. model=nli finds more errors.",
        limits="A high value means that no error was found, and not that there is none.",
        undefined_when="the summary or its source is empty",
    )

    def values(self, batch: Batch) -> Floats:
        found = batch.shared(verdicts, self.model, self.device)
        return np.array([faithfulness(own or ()) for own in found])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return verdict_notes(batch, self.model, self.device, only_wrong=False)


@register
@dataclass(frozen=True, kw_only=True)
class Unsupported(_OfSummary):
    card = replace(
        _CARD,
        name="unsupported",
        summary="Share of rows with a claim that is probably wrong or invented.",
        use="Finding summaries to read: each finding quotes the sentence that shows it wrong.",
        limits="A flag rate, not an error rate: it misses about half of wrong summaries.",
        higher_is_better=False,
        findings=True,
    )

    def values(self, batch: Batch) -> Floats:
        found = batch.shared(verdicts, self.model, self.device)
        return np.array(
            [math.nan if own is None else any(v.wrong for v in own) for own in found], dtype=float
        )

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return verdict_notes(batch, self.model, self.device, only_wrong=True)

    def remark(self, parts: Mapping[str, Any]) -> str:
        return _(
            "A flag rate, not an error rate. On model-written tests it missed {missed} of the "
            "wrong summaries, and flagged one in seven of the right ones.",
            missed=_("about half") if self.model is None else _("a third"),
        )


@register
@dataclass(frozen=True, kw_only=True)
class Coverage(_OfSummary):
    card = replace(
        _CARD,
        name="coverage",
        summary="How much of what matters is there: by the references if any, else by the source.",
        use="Summaries. Its notes quote what is missing.",
        limits="Without references it guesses what matters, from position and recurring words.",
        needs=(Need.EITHER,),
        findings=True,
        undefined_when="there is no reference or source with words in it",
    )

    def values(self, batch: Batch) -> Floats:
        return np.array([each.value for each in batch.shared(coverages, self.model, self.device)])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return missing_notes(batch, self.model, self.device)
