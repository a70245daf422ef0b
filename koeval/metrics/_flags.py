"""What the checks of replies share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from koeval._arrays import Floats
from koeval._korean.findings import Finding
from koeval._korean.replies import lexicon
from koeval._models.stored import digest
from koeval.metrics._base import Card, Note, RowMean
from koeval.metrics._batch import Batch

CHECK = Card(
    name="",
    summary="",
    use="Dialog and language-model output, to find rows to read.",
    family="check",
    needs=(),
    higher_is_better=False,
    mode=None,
    unit="character",
    undefined_when="there is no user turn to reply to",
)
ANALYSED_CHECK = replace(CHECK, unit="morpheme", analysed=True)

_LONGEST_NOTE = 200


@dataclass(frozen=True, kw_only=True)
class OfReplies(RowMean):
    def weights(self) -> tuple[object, ...]:
        return ()

    def identity(self) -> Mapping[str, object]:
        return {"weights": digest([lexicon.digest(), *self.weights()])}


@dataclass(frozen=True, kw_only=True)
class Flag(OfReplies):
    """A row is 1 if anything is found in it."""

    @abstractmethod
    def findings(self, batch: Batch) -> list[list[Finding]]: ...

    def found(self, batch: Batch) -> list[list[Finding]]:
        return batch.shared(_findings, self)

    def spans(self, batch: Batch) -> list[list[tuple[int, int]]]:
        """For each row, the start and end of each finding in the cleaned prediction."""
        return [[(each.start, each.end) for each in found] for found in self.found(batch)]

    def values(self, batch: Batch) -> Floats:
        flags = np.array(list(map(bool, self.found(batch))), dtype=float)
        return np.where(batch.has_prompt, flags, np.nan) if self.card.reads_prompts else flags

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        name = self.card.name
        return [
            [
                Note(name, text[start:end][:_LONGEST_NOTE], better, start, end)
                for start, end, better, *_ in found
            ]
            if found
            else ()
            for text, found in zip(batch.predictions.cleaned, self.found(batch), strict=True)
        ]


def _findings(batch: Batch, check: Flag) -> list[list[Finding]]:
    """By the check's value, so that `reply_error` and a run's own copy share the work."""
    return check.findings(batch)
