"""What a system would score by chance: against the references of other rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from koeval._corpus import Row
from koeval._record import frame_of_lines
from koeval._run.engine import measure
from koeval._run.measured import MeasuredCorpus
from koeval._run.settings import Settings
from koeval._util.arrays import pd

MAX_ROWS = 2000  # for each system. A sample of this size is precise enough


def floor_table(
    measured: MeasuredCorpus, settings: Settings, *, asked: bool = False
) -> pd.DataFrame:
    """Scores the corpus again, so only cheap metrics are included unless the user `asked`."""
    cards = [(job, job.metric.describe()) for job in measured.jobs]
    jobs = [
        replace(job, keeps_notes=False)
        for job, card in cards
        if card.chance_floor or (asked and card.has_floor)
    ]
    shuffled = [
        row
        for rows in measured.systems.values()
        for row in _shuffled(measured, rows, settings.seed)
    ]
    floors = {}
    if jobs and shuffled:
        local = replace(settings, executor=None)
        floors = measure(jobs, shuffled, local, measured.cache, []).by_system
    lines = [(*each, measured.by_system[each].value, floors[each].value) for each in floors]
    return frame_of_lines(("system", "metric", "value", "floor"), lines)


def _shuffled(measured: MeasuredCorpus, places: np.ndarray, seed: int) -> list[Row]:
    """Each row takes the references of the next in a random ring, so none keeps its own."""
    of_system = map((measured.rows or []).__getitem__, places)
    rows = sorted((row for row in of_system if row.references), key=lambda row: row.id)
    if len(rows) < 2:
        return []
    ring = [rows[n] for n in np.random.default_rng(seed).permutation(len(rows))[:MAX_ROWS]]
    pairs = zip(ring, ring[1:] + ring[:1], strict=True)
    return [row._replace(references=other.references) for row, other in pairs]
