"""Accuracy, precision, recall and F1 of labels."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from koeval._kernels.sequences import Vocabulary
from koeval._util.arrays import Floats, Ints, divide
from koeval._util.errors import InputError, first_few, unknown
from koeval._util.messages import _
from koeval.metrics._base import Card, Measurement, Scorer, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._registry import register

MAX_MATRIX_LABELS = 200
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)\.0+")  # pandas writes 1 as 1.0 when a column has a gap

_Chunk = tuple[list[str], list[str]]


def _card(name: str, summary: str, limits: str) -> Card:
    use = "Classification: predictions and references are labels."
    return Card(
        name=name, summary=summary, use=use, limits=limits, family="label", mode=None, unit="label"
    )


def _label(text: str) -> str:
    whole = _WHOLE_FLOAT.fullmatch(text := text.strip())
    return whole[1] if whole else {"true": "1", "false": "0"}.get(text.lower(), text)


@register
@dataclass(frozen=True, kw_only=True)
class Accuracy(SetMetric):
    card = _card(
        "accuracy", "Share of right labels.", "Flatters a system when one label dominates."
    )

    def features(self, batch: Batch) -> _Chunk:
        if (batch.reference_counts > 1).any():
            raise batch.error(
                int(batch.reference_counts.argmax()), _("has more than one true label")
            )
        sides = (batch.predictions, batch.references)
        predicted, true = (list(map(_label, side.cleaned)) for side in sides)
        return predicted, true

    def scorer(self, chunks: list[_Chunk]) -> Scorer:
        names = sorted({label for chunk in chunks for side in chunk for label in side})
        vocabulary = Vocabulary()
        vocabulary.ids(names)
        predicted, true = (
            vocabulary.ids(label for chunk in chunks for label in chunk[side]) for side in (0, 1)
        )
        true_names = [names[label] for label in np.unique(true)]

        def score(rows: Ints) -> Measurement:
            guess, truth = predicted[rows], true[rows]
            sides = (truth[guess == truth], guess, truth)
            counts = np.array([np.bincount(side, minlength=len(names)) for side in sides], float)
            value, parts, warnings = self.measure(counts, names, true_names)
            seen = np.flatnonzero(counts.any(axis=0))
            if strays := [names[label] for label in seen if not counts[2, label]]:
                warnings.append(
                    _("No row truly has the predicted label {strays}.", strays=first_few(strays))
                )
            if len(seen) <= MAX_MATRIX_LABELS:
                matrix = np.zeros((len(seen), len(seen)), dtype=int)
                np.add.at(matrix, (np.searchsorted(seen, truth), np.searchsorted(seen, guess)), 1)
                parts |= {"labels": [names[n] for n in seen], "confusion_matrix": matrix.tolist()}
            else:
                warnings.append(
                    _("{seen:,} labels are too many for a confusion matrix.", seen=len(seen))
                )
            right = (guess == truth).astype(float) if type(self) is Accuracy else None
            return Measurement(value, parts, right, warnings)

        return score

    def measure(
        self, counts: Floats, names: list[str], true_names: list[str]
    ) -> tuple[float, dict[str, Any], list[str]]:
        """`counts` has the right, the predicted and the true rows of each label."""
        return float(counts[0].sum() / counts[2].sum()), {}, []


@dataclass(frozen=True, kw_only=True)
class _ByLabel(Accuracy):
    """`average=auto` is binary if `positive` is given or the labels are 0 and 1, else macro."""

    denominators: ClassVar[list[int]]

    average: Literal["auto", "binary", "micro", "macro", "weighted"] = "auto"
    positive: str | int | None = None

    def check(self) -> None:
        if self.positive is not None and self.average not in ("auto", "binary"):
            raise InputError(
                _("positive has no meaning with average={average}.", average=self.average)
            )

    def measure(
        self, counts: Floats, names: list[str], true_names: list[str]
    ) -> tuple[float, dict[str, Any], list[str]]:
        average: str = self.average
        if average == "auto":
            binary = self.positive is not None or set(true_names) <= {"0", "1"}
            average = "binary" if binary else "macro"
        right, base = counts[0], counts[self.denominators].mean(axis=0)
        if average == "micro":
            return float(right.sum() / base.sum()), {"average": average}, []
        if average == "binary":
            positive = np.array(names, dtype=object) == self._positive(names, true_names)
            value = float(divide(right[positive].sum(), base[positive].sum()))
            return value, {"average": average}, []
        weights = counts[2] if average == "weighted" else counts.any(axis=0)
        undefined = [names[label] for label in np.flatnonzero((base == 0) & (weights > 0))]
        warning = _(
            "It is undefined for label {undefined}, which counts as 0.",
            undefined=first_few(undefined),
        )
        value = float(np.average(divide(right, base, 0), weights=weights))
        return value, {"average": average}, [warning] if undefined else []

    def _positive(self, names: list[str], true_names: list[str]) -> str:
        if self.positive is None:
            if not set(true_names) <= {"0", "1"}:
                raise InputError(
                    _("Say which label counts, with positive=: {names}.", names=first_few(names))
                )
            return "1"
        if (positive := _label(str(self.positive))) not in names:
            raise unknown(_("positive label"), positive, names[:20])
        return positive


@register
@dataclass(frozen=True, kw_only=True)
class Precision(_ByLabel):
    card = _card("precision", "Share of a label's predictions that are right.", "Ignores misses.")
    denominators: ClassVar[list[int]] = [1]


@register
@dataclass(frozen=True, kw_only=True)
class Recall(_ByLabel):
    card = _card("recall", "Share of a label's rows that are found.", "Ignores false alarms.")
    denominators: ClassVar[list[int]] = [2]


@register
@dataclass(frozen=True, kw_only=True)
class F1(_ByLabel):
    card = _card("f1", "Harmonic mean of precision and recall.", "Depends much on `average`.")
    denominators: ClassVar[list[int]] = [1, 2]
