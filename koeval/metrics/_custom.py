"""A user's function, or a column of the input, as a metric."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._corpus import Row
from koeval._record import TEXT_COLUMNS
from koeval._text.validation import is_missing
from koeval._util.arrays import Floats
from koeval._util.errors import InputError, shortened, unknown
from koeval._util.messages import _
from koeval.metrics._base import Card, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._options import setting
from koeval.metrics._registry import register

_WORDS = {"true": 1, "false": 0, "": math.nan}  # CSV and Excel cells are text


@register
@dataclass(frozen=True, kw_only=True)
class Column(RowMean):
    card = Card(
        name="column",
        summary=_("The mean of one of the input's columns."),
        use=_("Testing and gating what you measured elsewhere, such as latency or cost."),
        limits=_("The cells must be numbers, true or false. An empty cell has no value."),
        family="custom",
        needs=(),
        range=(-math.inf, math.inf),
        percent=False,
        mode=None,
        unit="row",
        unwraps="nothing",
        undefined_when=_("the cell is empty"),
    )

    name: str = ""
    higher_is_better: bool | None = True

    def check(self) -> None:
        if not self.name:
            raise InputError(_("Name the column, as in column:name=latency_ms."))

    def describe(self) -> Card:
        return replace(self.card, higher_is_better=self.higher_is_better)

    def prepare(self, corpus: Callable[[], Batch]) -> None:
        names = dict.fromkeys(name for row in corpus().rows for name in row.extras)
        if self.name not in names:
            raise unknown(_("column"), self.name, names)

    def values(self, batch: Batch) -> Floats:
        return np.array([_number(row.extras.get(self.name), row, self.name) for row in batch.rows])


@dataclass(frozen=True, kw_only=True)
class Function(RowMean):
    """The mean of a function of one row. `request` makes it, so it is not registered."""

    card = replace(
        Column.card,
        name="function",
        summary=_("The mean of your function's values."),
        undefined_when=_("the function returned None"),
    )

    name: str
    higher_is_better: bool | None = True
    function: Any = setting(None)  # noqa: RUF009

    @classmethod
    def of(cls, function: Callable[..., object]) -> "Function":
        named = getattr(function, "func", function)  # a partial has no name of its own
        name = getattr(named, "__name__", type(named).__name__)
        direction = getattr(function, "higher_is_better", True)
        return cls(name=name, higher_is_better=direction, function=function)

    def check(self) -> None:
        if self.name in TEXT_COLUMNS:
            raise InputError(
                _("{name} names a column of the rows. Rename the function.", name=self.name)
            )

    def describe(self) -> Card:
        return replace(self.card, higher_is_better=self.higher_is_better)

    def values(self, batch: Batch) -> Floats:
        return np.array([_number(self._call(row), row, self.name) for row in batch.rows])

    def _call(self, row: Row) -> object:
        try:
            return self.function(_as_mapping(row))
        except Exception as error:
            message = _(
                "{row}: {name} raised {error}.", row=row.name(), name=self.name, error=repr(error)
            )
            raise InputError(message) from error


def _as_mapping(row: Row) -> Mapping[str, object]:
    """The input's other columns win over the convenient names that koeval adds."""
    added = {
        "reference": next(iter(row.references), None),
        "question": row.question,
        "passages": list(row.passages),
        "messages": [{"role": turn.role, "content": turn.text} for turn in row.history],
    }
    texts = {name: getattr(row, name) for name in TEXT_COLUMNS}
    return {**added, **row.extras, **texts, "references": list(row.references)}


def _number(value: Any, row: Row, name: str) -> float:
    if is_missing(value):
        return math.nan
    if isinstance(value, str) and (word := value.strip().lower()) in _WORDS:
        return _WORDS[word]
    try:
        if not math.isinf(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        _(
            "{row}: {name} must be a finite number, true or false, not {value}.",
            row=row.name(),
            name=name,
            value=shortened(value),
        )
    )
