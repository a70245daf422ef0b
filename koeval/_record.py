"""A result as plain data: what is stored, and what every table, plot and page is made from."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from koeval._util.arrays import Bools, Floats, pd
from koeval._util.errors import InputError
from koeval._util.messages import _

TEXT_COLUMNS = ("system", "id", "prediction", "references", "source", "group")
NOTES_SUFFIX = ".notes"
CONFIDENCE_SUFFIX = ".confidence"
METRIC_SUFFIXES = ("", NOTES_SUFFIX, CONFIDENCE_SUFFIX)  # of a metric's columns in the rows
COMPARISON_FIELDS = ("delta", "delta_low", "delta_high", "p_value", "wins", "ties", "losses")
SIGNIFICANT = 0.05


@dataclass(frozen=True, kw_only=True)
class Score:
    """One metric on one system. `low` and `high` bound its 95% interval.

    `n` counts the rows that have a value, and `missing` those that should have one and do not.

    In a comparison, `delta` is the value less the baseline's, `p_value` is Holm-corrected across
    systems, and `wins`, `ties` and `losses` count rows against the baseline.

    `p_best` is from the test against the best system, Holm-corrected over all pairs of systems.

    If `labelled` is above 0, the value, its interval and its tests are corrected by that many
    labels, and `measured` is the metric's own value.
    """

    system: str
    metric: str
    mode: str
    n: int
    value: float
    low: float = math.nan
    high: float = math.nan
    signature: str = field(repr=False)
    parts: dict[str, Any] = field(default_factory=dict, repr=False)
    delta: float = field(default=math.nan, repr=False)
    delta_low: float = field(default=math.nan, repr=False)
    delta_high: float = field(default=math.nan, repr=False)
    p_value: float = field(default=math.nan, repr=False)
    wins: int | None = field(default=None, repr=False)
    ties: int | None = field(default=None, repr=False)
    losses: int | None = field(default=None, repr=False)
    p_best: float = field(default=math.nan, repr=False)
    missing: int = field(default=0, repr=False)
    labelled: int = field(default=0, repr=False)
    measured: float = field(default=math.nan, repr=False)
    key: str = field(repr=False)  # its column in the rows: `metric`, plus the mode if needed
    remark: str = field(default="", repr=False)  # a sentence that tables print beside the value
    summary: str = field(default="", repr=False)  # what the metric is, in one line
    family: str = field(repr=False)
    percent: bool = field(repr=False)
    higher_is_better: bool | None = field(repr=False)

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class FailingRow:
    id: str
    note: str  # what the check found


@dataclass(frozen=True, kw_only=True)
class GateResult:
    """One gate on one metric of one system. Against a saved result, on the shared cases."""

    gate: str  # "fail_under", "fail_over" or "fail_if_worse"
    system: str
    metric: str  # empty if the gate fails for the cases that were removed
    failure: str = ""  # the reason, if it failed
    n: int
    value: float = math.nan
    limit: float = math.nan
    baseline: float = math.nan
    delta: float = math.nan
    p_value: float = math.nan
    newly_failing: list[FailingRow] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failure


@dataclass(frozen=True)
class Cases:
    """How a system's test cases differ from those of a saved result, by id."""

    system: str
    shared: int
    added: list[str]
    removed: list[str]
    changed: list[str]  # shared, but with another source, reference, question or expectation


@dataclass(eq=False)
class Record:
    """`makers` build the tables on first use. A result that was loaded may have no tables."""

    scores: list[Score]
    warnings: list[str]
    baseline: str | None
    resampling: dict[str, int]
    makers: Mapping[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    layout: str = ""  # how the input was read
    found_nothing: bool = False  # known without making the table of findings
    lang: str = "en"  # the language of the output. It is not stored
    masked: bool = False  # personal data was hidden, so the texts are not those that were scored
    gates: list[GateResult] = field(default_factory=list)
    cases: list[Cases] = field(default_factory=list)

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(score.system for score in self.scores))

    @property
    def table_names(self) -> list[str]:
        return list({**self.makers, **self.tables})

    def by_key(self) -> dict[str, list[Score]]:
        """Each metric's scores, in the order of the systems."""
        found: dict[str, list[Score]] = {}
        for score in self.scores:
            found.setdefault(score.key, []).append(score)
        return found

    def complete(self) -> Record:
        """A copy with every table made."""
        tables = {name: self.table(name) for name in self.table_names}
        return replace(self, makers={}, tables=tables)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            if name not in self.makers:
                held = _("no {table}", table=name) if self.tables else _("the scores alone")
                raise InputError(_("This result holds {what}. Save one with --save.", what=held))
            self.tables[name] = self.makers[name]()
        return self.tables[name]

    def frame(self) -> pd.DataFrame:
        names = ["system", "metric", "mode", "n", "value", "low", "high"]
        if self.baseline is not None:
            names += COMPARISON_FIELDS
        if any(score.labelled for score in self.scores):
            names += ["labelled", "measured"]
        columns = {name: [getattr(s, name) for s in self.scores] for name in [*names, "signature"]}
        counts = {name: "Int64" for name in ("wins", "ties", "losses") if name in names}
        return as_frame(columns).astype(counts)


def failing(score: Score, values: Floats) -> Bools:
    """Which of a metric's row values are failures. Only a metric of zeros and ones has any."""
    is_pass_or_fail = (np.isnan(values) | (values == 0) | (values == 1)).all()
    if score.higher_is_better is None or not is_pass_or_fail:
        return np.zeros(values.shape, dtype=bool)
    return np.asarray(values == (0 if score.higher_is_better else 1))


def signature_fields(signature: str) -> dict[str, str]:
    name, *listed = signature.split("|")
    return {"metric": name, **dict(each.partition(":")[::2] for each in listed)}


def as_frame(columns: dict[str, Any]) -> pd.DataFrame:
    """Text stays in Python strings: Arrow's cannot hold a lone surrogate."""
    series = (pd.Series(c, dtype=object if _holds_text(c) else None) for c in columns.values())
    names = pd.Index(list(columns), dtype=object)
    return pd.DataFrame(dict(enumerate(series))).set_axis(names, axis="columns")


def frame_of_lines(names: Sequence[str], lines: Sequence[Sequence[Any]]) -> pd.DataFrame:
    return as_frame({name: [line[place] for line in lines] for place, name in enumerate(names)})


def own_copy(table: pd.DataFrame) -> pd.DataFrame:
    """A deep copy. `DataFrame.copy` would still share the lists in the cells."""
    copy = table.copy()
    for name, cells in table.items():
        if cells.dtype == object and not {list, dict}.isdisjoint(map(type, cells.to_numpy())):
            copy[name] = pd.Series(list(map(_copied, cells.to_numpy())), table.index, object)
    return copy


def _copied(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(map(_copied, cell))
    return {key: _copied(item) for key, item in cell.items()} if isinstance(cell, dict) else cell


def _holds_text(cells: Any) -> bool:
    return isinstance(cells, list) and any(isinstance(cell, str) for cell in cells)
