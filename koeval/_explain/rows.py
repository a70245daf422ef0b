"""The table with a row for each prediction."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from koeval._corpus import Row
from koeval._record import NOTES_SUFFIX, TEXT_COLUMNS, as_frame
from koeval._run.measured import Measured
from koeval._text.jamo import readable
from koeval.metrics._base import Note


def input_columns(rows: Sequence[Row], taken: Sequence[str] = ()) -> dict[str, list[Any]]:
    """The rows by column. A column of the user's whose name is taken becomes "input.<name>"."""
    columns: dict[str, list[Any]] = {
        "system": [row.system for row in rows],
        "id": [row.id for row in rows],
        "prediction": [row.prediction for row in rows],
        "references": [list(row.references) or None for row in rows],
        "source": [row.source for row in rows],
        "group": [row.group for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if cells.count(None) < len(rows)}
    for name in dict.fromkeys(name for row in rows for name in row.extras):
        free = f"input.{name}" if name in (*TEXT_COLUMNS, *taken) else name
        columns[free] = [row.extras.get(name) for row in rows]
    return columns


def row_table(measured: Measured) -> pd.DataFrame:
    scored: dict[str, Any] = {}
    for key, values in measured.row_values.items():
        scored[key] = values
        if key in measured.notes:
            notes = measured.notes[key]
            scored[key + NOTES_SUFFIX] = [_worded(notes.get(row, ())) for row in range(len(values))]
    return as_frame(input_columns(measured.rows or [], list(scored)) | scored)


def finding_table(measured: Measured) -> pd.DataFrame:
    systems = {row: name for name, rows in measured.systems.items() for row in rows.tolist()}
    found = [
        (systems[row], measured.ids[row], key, *note)
        for key, notes in measured.notes.items()
        for row in sorted(notes)
        for note in notes[row]
    ]
    names = ("system", "id", "metric", *Note._fields)
    return as_frame({name: [each[place] for each in found] for place, name in enumerate(names)})


def _worded(notes: Sequence[Note]) -> str:
    sides = (" ≠ ".join(filter(None, (note.text, note.reference))) or note.kind for note in notes)
    return readable("; ".join(dict.fromkeys(sides)))
