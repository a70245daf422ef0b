"""The tables of rows, of findings and of conversation turns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from koeval._input import input_columns
from koeval._record import CONFIDENCE_SUFFIX, NOTES_SUFFIX, as_frame, frame_of_lines
from koeval._run.measured import MeasuredCorpus
from koeval._text.jamo import readable
from koeval._util.arrays import Floats, pd
from koeval.metrics._base import Note, RowMean


def row_table(measured: MeasuredCorpus) -> pd.DataFrame:
    rows = measured.rows or []
    scored: dict[str, Any] = {}
    if any(row.history for row in rows):  # whole histories would grow with the square of the turns
        scored["previous_turn"] = [row.previous_turn for row in rows]
    confidences = _confidences(measured)
    for key, values in measured.row_values.items():
        scored[key] = values
        if key in confidences:
            scored[key + CONFIDENCE_SUFFIX] = np.where(np.isnan(values), np.nan, confidences[key])
        if key in measured.notes:
            notes = measured.notes[key]
            scored[key + NOTES_SUFFIX] = [_worded(notes.get(row, ())) for row in range(len(values))]
    return as_frame(input_columns(rows, list(scored)) | scored)


def _confidences(measured: MeasuredCorpus) -> dict[str, Floats]:
    """By key: each row's "confidence" part, for the metrics that have one."""
    return {
        job.key: measured.statistics[job.key][:, 1 + job.metric.part_names.index("confidence")]
        for job in measured.jobs
        if isinstance(job.metric, RowMean) and "confidence" in job.metric.part_names
    }


def finding_table(measured: MeasuredCorpus) -> pd.DataFrame:
    systems = {row: name for name, rows in measured.systems.items() for row in rows.tolist()}
    found = [
        (systems[row], measured.ids[row], key, *note, note.confidence)
        for key, notes in measured.notes.items()
        for row in sorted(notes)
        for note in notes[row]
    ]
    return frame_of_lines(("system", "id", "metric", *Note._fields, "confidence"), found)


def _worded(notes: Sequence[Note]) -> str:
    worded = []
    for note in notes:
        sign = " ← " if note.kind == "missing" else " ≠ "  # a point, and where it stands
        worded.append(sign.join(filter(None, (note.text, note.reference))) or note.kind)
    return readable("; ".join(dict.fromkeys(worded)))


def turn_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """A row stores only the turns that are new since the row `after`, to keep the size linear."""
    found = []
    latest: dict[tuple[str, int], tuple[str, int]] = {}
    for row in measured.rows or []:
        if not row.history:
            continue
        conversation = row.system, id(row.all_turns)
        after, known = latest.get(conversation, (None, 0))
        if known > len(row.history):
            after, known = None, 0
        latest[conversation] = row.id, len(row.history)
        new = row.history[known:]
        found.append((row.system, row.id, after, [t.role for t in new], [t.text for t in new]))
    return frame_of_lines(("system", "id", "after", "roles", "texts"), found)
