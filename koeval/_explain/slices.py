"""Scores on parts of the corpus: by length, or by any column."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from koeval._record import frame_of_lines
from koeval._run.measured import MeasuredCorpus
from koeval._text.validation import is_missing
from koeval._util.arrays import pd
from koeval._util.errors import unknown

LENGTH = "length"
# A column with more values is cut into quartiles if numeric, and else sliced only on request.
MAX_VALUES = 30

NO_VALUE = "(none)"


def usual_slices(measured: MeasuredCorpus, named: Sequence[str]) -> pd.DataFrame:
    """By the named columns, by length, and by each column that has a few repeated values."""
    return slice_table(measured, list(dict.fromkeys([*named, LENGTH, *_categories(measured)])))


def slice_table(measured: MeasuredCorpus, columns: Sequence[str]) -> pd.DataFrame:
    found = []
    for column in columns:
        labels, codes = _slices(measured, column)
        for system, rows in measured.systems.items():
            for code in np.unique(codes[rows]):
                chosen = rows[codes[rows] == code]
                for job in measured.jobs:
                    value = measured.score(job, chosen).value
                    n = len(measured.counted(job, chosen))
                    found.append((column, labels[code], system, job.key, n, value))
    return frame_of_lines(("column", "slice", "system", "metric", "n", "value"), found)


def _extra_names(measured: MeasuredCorpus) -> list[str]:
    return list(dict.fromkeys(name for row in measured.rows or [] for name in row.extras))


def _categories(measured: MeasuredCorpus) -> list[str]:
    rows = measured.rows or []
    most = min(MAX_VALUES, len(set(measured.ids)) // 2)
    return [
        name
        for name in _extra_names(measured)
        if name != LENGTH and 1 < len({label_of(row.extras.get(name)) for row in rows}) <= most
        if not any(isinstance(row.extras.get(name), dict) for row in rows)
    ]


def label_of(value: object) -> str:
    return NO_VALUE if is_missing(value) or value == "" else str(value)


def length_of(references: Sequence[str], source: str | None, prediction: str) -> int:
    """Prefers a text that all systems share, so that their slices hold the same ids."""
    return len(references[0] if references else source or prediction)


def _slices(measured: MeasuredCorpus, column: str) -> tuple[list[str], np.ndarray]:
    rows = measured.rows or []
    if column == LENGTH and column not in _extra_names(measured):
        lengths = [length_of(row.references, row.source, row.prediction) for row in rows]
        return _quartiles(np.array(lengths, dtype=float))
    if column == "group" and column not in _extra_names(measured):
        labels = [label_of(row.group) for row in rows]
    elif column in _extra_names(measured):
        labels = [label_of(row.extras.get(column)) for row in rows]
    else:
        raise unknown("column", column, [LENGTH, "group", *_extra_names(measured)])
    names = sorted(set(labels))
    try:
        number = {name: math.inf if name == NO_VALUE else float(name) for name in names}
    except ValueError:
        pass
    else:
        if len(names) > MAX_VALUES and column != "group":
            values = np.array([number[label] for label in labels])
            known = np.isfinite(values)
            names, of_known = _quartiles(values[known])
            codes = np.full(len(values), len(names))
            codes[known] = of_known
            return [*names, NO_VALUE], codes
        names.sort(key=number.__getitem__)
    code = {name: place for place, name in enumerate(names)}
    return names, np.array([code[label] for label in labels])


def _quartiles(values: np.ndarray) -> tuple[list[str], np.ndarray]:
    edges = np.quantile(values, [0.25, 0.5, 0.75], method="lower")
    used, codes = np.unique(np.searchsorted(edges, values), return_inverse=True)
    bounds = [(values[codes == n].min(), values[codes == n].max()) for n in range(len(used))]
    return [f"{low:g}" if low == high else f"{low:g}–{high:g}" for low, high in bounds], codes
