"""How much shorter a summary is than its source, and how much of it is copied."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from koeval._korean.replies.repetition import copied_runs
from koeval._util.arrays import Floats, divide
from koeval._util.errors import require_whole_number
from koeval._util.limits import MAX_ORDER
from koeval._util.messages import _
from koeval.metrics._base import Card, Note, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register


@register
@dataclass(frozen=True, kw_only=True)
class Compression(RowMean):
    card = Card(
        name="compression",
        summary="How many times longer the source is than the summary, in characters but spaces.",
        use="Summaries, beside any score that length can raise.",
        limits="A mean of ratios, so that a few very short summaries move it far.",
        family="meaning",
        needs=("sources",),
        range=(0, math.inf),
        higher_is_better=None,
        percent=False,
        mode=None,
        unit="character",
        undefined_when=_("the summary or its source is empty"),
    )

    def values(self, batch: Batch) -> Floats:
        sources, summaries = (
            np.array([sum(map(len, text.split())) for text in texts.cleaned], dtype=float)
            for texts in (batch.sources, batch.predictions)
        )
        return np.where(sources > 0, divide(sources, summaries), np.nan)


@register
@dataclass(frozen=True, kw_only=True)
class Copied(RowMean):
    card = Card(
        name="copied",
        summary="Share of a summary's morphemes that lie in runs copied from the source.",
        use="Summaries, to tell extracts from abstracts.",
        limits="Says nothing of whether the right parts were copied.",
        family="meaning",
        needs=("sources",),
        higher_is_better=None,
        mode=None,
        unit="morpheme",
        analysed=True,
        undefined_when=_("the summary or its source is empty"),
    )

    run: int = 4  # about two written words

    def check(self) -> None:
        require_whole_number("run", self.run, 1, MAX_ORDER)

    def values(self, batch: Batch) -> Floats:
        copied = [sum(map(len, runs)) for runs in batch.shared(_runs, self.run)]
        shares = divide(copied, batch.predictions.ids.lengths)
        return np.where(list(map(bool, batch.sources.forms)), shares, np.nan)

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        texts, found = batch.predictions, []
        rows = zip(texts.cleaned, texts.tokens, batch.shared(_runs, self.run), strict=True)
        for text, tokens, runs in rows:
            spans = [(tokens[run[0]].start, tokens[run[-1]].end) for run in runs]
            found.append([Note("copied", text[start:end], "", start, end) for start, end in spans])
        return found


def _runs(batch: Batch, least: int) -> list[list[range]]:
    # A summary shorter than a run is copied if the source has all of it.
    return [
        copied_runs(summary, source, min(least, len(summary)))
        for summary, source in zip(batch.predictions.forms, batch.sources.forms, strict=True)
    ]
