"""The table with a row for each prediction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from koeval._input.frames import input_columns
from koeval._pandas import pd
from koeval._record import NOTES_SUFFIX, as_frame
from koeval._run.measured import MeasuredCorpus
from koeval._text.jamo import readable
from koeval.metrics._base import Note


def row_table(measured: MeasuredCorpus) -> pd.DataFrame:
    rows = measured.rows or []
    scored: dict[str, Any] = {}
    if any(row.history for row in rows):  # whole histories would grow with the square of the turns
        scored["previous_turn"] = [row.history[-1].text if row.history else None for row in rows]
    for key, values in measured.row_values.items():
        scored[key] = values
        if key in measured.notes:
            notes = measured.notes[key]
            scored[key + NOTES_SUFFIX] = [_worded(notes.get(row, ())) for row in range(len(values))]
    return as_frame(input_columns(rows, list(scored)) | scored)


def finding_table(measured: MeasuredCorpus) -> pd.DataFrame:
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
