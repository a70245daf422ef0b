"""Reads sheets of labels, and checks them against the rows of a run."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from koeval._corpus import Row
from koeval._explain.correction import corrected
from koeval._input import as_name, names, read_table
from koeval._input.table import INDEX, Place, Table, Unreadable, parse_list
from koeval._labels.questions import is_yes_or_no, name_of, not_a_mean, subject_of
from koeval._record import Record, Score, as_frame
from koeval._run.settings import Settings
from koeval._saved.rescoring import metric_of, saved_rows
from koeval._stats.ppi import are_flags
from koeval._text.validation import is_missing
from koeval._util.arrays import pd
from koeval._util.errors import InputError, first_few, shortened
from koeval._util.messages import _
from koeval.metrics._base import Metric

GUIDE = "guide"  # the column that says what each column of labels asks
TEXTS = ("conversation", "source", "references", "prediction")

_WORDS = {
    **dict.fromkeys(["true", "o", "○", "◯", "y", "yes", "예", "네"], 1.0),
    **dict.fromkeys(["false", "x", "×", "✕", "n", "no", "아니오", "아니요"], 0.0),
}

Line = Mapping[str, Any]


class Sheet(NamedTuple):
    table: Table
    lines: list[tuple[Place, Line]]
    warnings: list[str]

    def other_columns(self) -> list[str]:
        """Those of labels, and any that the labeller added."""
        return [c for c in self.table.columns if c not in ("id", "system", GUIDE, *TEXTS, INDEX)]

    def is_filled(self, column: str) -> bool:
        return any(not _is_empty(line.get(column)) for place, line in self.lines)


def read_sheets(labels: Any) -> list[Sheet]:
    """From None, a path, a data frame, a dict of columns, or a list of these."""
    if labels is None:
        return []
    return list(map(_read_sheet, labels if isinstance(labels, list | tuple) else [labels]))


def with_labels(record: Record, sheets: Sequence[Sheet], settings: Settings) -> Record:
    """The record, corrected by the labels of the sheets and by any that it holds already."""
    found: dict[tuple[str, str, str], float] = {}
    if "labels" in record.table_names:
        held = record.table("labels")[["system", "id", "metric", "label"]].itertuples(index=False)
        found = {(system, id, key): label for system, id, key, label in held}
    elif not sheets:
        return record
    record, rows = replace(record, warnings=list(record.warnings)), saved_rows(record)
    for sheet in sheets:
        record.warnings += sheet.warnings
        for place, row, key, label in _labels(sheet, record, rows, settings):
            if (earlier := found.setdefault((row.system, row.id, key), label)) != label:
                problem = _(
                    "{row} has two labels for {key} that disagree: {one:g} and {other:g}.",
                    row=row.name(),
                    key=key,
                    one=earlier,
                    other=label,
                )
                raise sheet.table.error(place, problem)
    columns = {
        name: [each[n] for each in found] for n, name in enumerate(["system", "id", "metric"])
    }
    return corrected(record, as_frame({**columns, "label": list(found.values())}))


def texts_of(row: Row) -> dict[str, str]:
    """A row's texts as a sheet shows them."""
    numbered = [f"[{n}] {passage}" for n, passage in enumerate(row.source_items, 1)]
    conversation = "\n".join(f"{turn.role}: {turn.text}" for turn in row.history)
    texts = conversation, "\n".join(numbered) or row.source or "", "\n".join(row.references)
    return dict(zip(TEXTS, (*texts, row.prediction), strict=True))


def matched(sheet: Sheet, rows: Sequence[Row]) -> Iterator[tuple[Place, Line, Row]]:
    """Each line with its row, which must exist and still have the line's texts."""
    by_name = {(row.system, row.id): row for row in rows}
    systems = list(dict.fromkeys(row.system for row in rows))
    if "system" not in sheet.table.columns and len(systems) > 1:
        message = _(
            "{table} needs a system column, as the run has several.", table=sheet.table.name
        )
        raise InputError(message)
    named = {_name(line.get("system")) for place, line in sheet.lines}
    # An only system is named after its file, which may be renamed. Its texts identify it.
    is_renamed = len(systems) == len(named) == 1 and "prediction" in sheet.table.columns
    for place, line in sheet.lines:
        id, system = _name(line.get("id")), _name(line.get("system"))
        if is_renamed or (len(systems) == 1 and not system):
            system = systems[0]
        if system not in systems:
            problem = _(
                "Row {id} is of the system {system}, and the run has only {names}.",
                id=shortened(id),
                system=shortened(system),
                names=first_few(systems),
            )
            raise sheet.table.error(place, problem)
        # A CSV file puts an apostrophe before what a spreadsheet would take for a formula.
        if (
            row := by_name.get((system, id)) or by_name.get((system, id.removeprefix("'")))
        ) is None:
            problem = _("{row} is not in the run.", row=Row(system, id, "").name())
            raise sheet.table.error(place, problem)
        if column := _changed_text(line, row):
            problem = _(
                "{row} has another {column} in the run than in the sheet, so its labels no longer "
                "apply. Draw a new sheet, or delete this line.",
                row=row.name(),
                column=column,
            )
            raise sheet.table.error(place, problem)
        yield place, line, row


def _read_sheet(origin: Any) -> Sheet:
    """The columns of ids, systems and texts get their usual names."""
    warnings: list[str] = []
    origin = pd.DataFrame(origin) if isinstance(origin, Mapping) else origin
    table = read_table(origin, warnings=warnings)
    usual = {c: names.plain(c) for c in table.columns if names.plain(c) in (GUIDE, *TEXTS)}
    usual |= {c: kind for kind in ("id", "system") for c in names.find(table.columns, kind)[:1]}
    if "id" not in usual.values():
        message = _("{table} has no id column, so its labels name no rows.", table=table.name)
        raise InputError(message)
    lines: list[tuple[Place, Line]] = [
        (place, {usual.get(name, name): cell for name, cell in line.items()})
        for place, line in table.records
    ]
    return Sheet(table.with_records(iter(lines)), lines, warnings)


def _labels(
    sheet: Sheet, record: Record, rows: Sequence[Row], settings: Settings
) -> Iterator[tuple[Place, Row, str, float]]:
    """Each label with its place, its row and its metric's key. Adds to the record's warnings."""
    table = record.table("rows")
    for column, score, metric in _label_columns(sheet, record, settings):
        key, values = score.key, _row_values(record, score.key)
        if metric and score.family != "custom":
            is_flag = is_yes_or_no(metric)
        else:  # only its values show what kind it is
            is_flag = are_flags(np.asarray(values.dropna(), dtype=float))
        ends = metric.describe().range if metric else (-math.inf, math.inf)
        no_value = set(zip(table["system"][values.isna()], table["id"][values.isna()], strict=True))
        filled = [(place, line) for place, line in sheet.lines if not _is_empty(line.get(column))]
        left_out, labels = [], set()
        for place, line, row in matched(sheet._replace(lines=filled), rows):
            label = _number(line[column])
            if not (label in (0, 1) if is_flag else ends[0] <= label <= ends[1]):
                raise sheet.table.error(place, _no_label(row, column, line[column], is_flag, ends))
            if (row.system, row.id) in no_value:
                left_out.append(row.id)
            else:
                labels.add(label)
                yield place, row, key, label
        if left_out:
            text = _(
                "{key} has no value in rows {ids}, so their labels are left out.",
                key=key,
                ids=first_few(left_out),
            )
            record.warnings.append(text)
        if labels == {1} and filled != sheet.lines[: len(filled)]:
            text = _(
                "{key}: every label is yes, and cells between them are empty. An empty cell is no "
                "label. If it means no, the estimate does not hold: write X in it.",
                key=key,
            )
            record.warnings.append(text)


def _label_columns(
    sheet: Sheet, record: Record, settings: Settings
) -> list[tuple[str, Score, Metric | None]]:
    """Each column that holds labels, with each metric that it is for."""
    scores = [own[0] for own in record.by_key().values()]
    found: list[tuple[str, Score, Metric | None]] = []
    ignored = []
    for column in filter(sheet.is_filled, sheet.other_columns()):
        heading = names.plain(column)
        own = [s for s in scores if heading in map(names.plain, (s.key, name_of(s.key), s.metric))]
        metrics = [_metric(score, settings) for score in own]
        if len({subject_of(metric) for metric in metrics if metric}) > 1:
            message = _(
                "The column {column} could be for any of {keys}. Head it with one of them.",
                column=shortened(column),
                keys=first_few([score.key for score in own]),
            )
            raise InputError(message)
        found += [(column, *each) for each in zip(own, metrics, strict=True)]
        ignored += [] if own or column in record.table("rows") else [column]
    if not found:
        message = _(
            "{table} has no labels for the metrics of this run: {names}.",
            table=sheet.table.name,
            names=first_few([name_of(score.key) for score in scores]),
        )
        raise InputError(message)
    if ignored:
        text = _(
            "{table}: these columns name no metric of this run: {names}.",
            table=sheet.table.name,
            names=first_few(ignored),
        )
        record.warnings.append(text)
    return found


def _metric(score: Score, settings: Settings) -> Metric | None:
    with suppress(InputError):  # a saved result may name a metric that is not at hand
        return metric_of(score, settings)
    return None


def _row_values(record: Record, key: str) -> pd.Series[float]:
    """Raises InputError unless each system's score is the mean of them."""
    rows, scores = record.table("rows"), record.by_key()[key]
    if key not in rows:
        raise not_a_mean(key)
    means = rows.groupby("system")[key].mean()[[score.system for score in scores]]
    if not np.allclose(means, [score.value for score in scores], equal_nan=True):
        raise not_a_mean(key)
    return rows[key]


def _number(cell: object) -> float:
    """NaN if the cell is no label."""
    word = unicodedata.normalize("NFKC", str(cell)).strip().casefold()
    with suppress(ValueError):
        number = _WORDS[word] if word in _WORDS else float(word)
        return number if math.isfinite(number) else math.nan
    return math.nan


def _no_label(row: Row, column: str, cell: object, is_flag: bool, ends: tuple[float, float]) -> str:
    shown = cell.reason if isinstance(cell, Unreadable) else shortened(cell)
    problem = _(
        "{row} has {cell} under {column}, which is no label.",
        row=row.name(),
        cell=shown,
        column=column,
    )
    if is_flag:
        return problem + " " + _("Write O/X, 1/0, true/false, Y/N or 예/아니오, or nothing.")
    return (
        problem
        + " "
        + _("Write a number from {low:g} to {high:g}, or nothing.", low=ends[0], high=ends[1])
    )


def _is_empty(cell: object) -> bool:
    return is_missing(cell) or (isinstance(cell, str) and not cell.strip())


def _name(cell: object) -> str:
    return "" if _is_empty(cell) else as_name(cell)


def _changed_text(line: Line, row: Row) -> str:
    """The first column whose text is not the row's. A line may leave all its texts out."""
    cells = {name: line[name] for name in TEXTS if name in line}
    if all(map(_is_empty, cells.values())):
        return ""
    texts = texts_of(row)
    # A list is a copy of the input's own column, not a text that a sheet showed.
    shown = (name for name, cell in cells.items() if not isinstance(parse_list(cell), list))
    return next((name for name in shown if not _is_same(_name(cells[name]), texts[name])), "")


def _is_same(cell: str, text: str) -> bool:
    """Apart from what a spreadsheet changes: spaces, a leading apostrophe and how numbers look.

    Korean Excel also saves CSV in CP949, with question marks for the characters that it lacks.
    With --mask, either text may have stars in place of personal data.
    """

    def plain(text: str) -> str:
        return "".join(text.split()).lstrip("'")

    cell, text = plain(cell), plain(as_name(text))
    in_cp949 = text.encode("cp949", "replace").decode("cp949")
    is_lossy_copy = re.sub(r"\?+", "?", cell) == re.sub(r"\?+", "?", in_cp949)
    is_masked_copy = len(cell) == len(text) and all(
        a == b or "*" in (a, b) for a, b in zip(cell, text, strict=True)
    )
    return is_masked_copy or is_lossy_copy or _number(cell) == _number(text)
