"""The conversation before each prediction."""

from __future__ import annotations

from koeval._corpus import History
from koeval._pandas import pd
from koeval._record import as_frame
from koeval._run.measured import MeasuredCorpus


def turn_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """A row holds only its turns `after` those of an earlier row, so the table grows in line."""
    found = []
    latest: dict[tuple[str, int], tuple[str, int]] = {}
    for row in measured.rows or []:
        if not row.history:
            continue
        shared = row.history.turns if isinstance(row.history, History) else row.history
        after, known = latest.get((row.system, id(shared)), (None, 0))
        if known > len(row.history):
            after, known = None, 0
        latest[row.system, id(shared)] = row.id, len(row.history)
        new = row.history[known:]
        found.append((row.system, row.id, after, [t.role for t in new], [t.text for t in new]))
    names = ("system", "id", "after", "roles", "texts")
    return as_frame({name: [each[place] for each in found] for place, name in enumerate(names)})
