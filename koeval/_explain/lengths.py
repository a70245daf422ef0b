"""How much each system writes, and how varied it is."""

from __future__ import annotations

import numpy as np

from koeval._arrays import divide
from koeval._corpus import Row
from koeval._explain.matches import batches, view_of
from koeval._pandas import pd
from koeval._record import as_frame
from koeval._run.measured import MeasuredCorpus
from koeval._text.clean import clean
from koeval.metrics._diversity import Distinct


def length_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """Means over the rows. `ratio` is written over wanted characters, in rows with a reference."""
    rows = measured.rows or []
    sizes = np.array(list(map(_sizes, rows)))
    sums = [sizes[of_system].sum(axis=0) for of_system in measured.systems.values()]
    count, characters, words, referenced, written, wanted = np.array(sums).T
    metric = Distinct(order=2)
    distinct = metric.scorer(list(map(metric.features, batches(measured))))
    return as_frame(
        {
            "system": list(measured.systems),
            "characters": characters / count,
            "words": words / count,
            "reference_characters": divide(wanted, referenced),
            "ratio": divide(written, wanted),
            "distinct2": [distinct(of_system).value for of_system in measured.systems.values()],
            "mode": [view_of(measured).mode] * len(measured.systems),
        }
    )


def _sizes(row: Row) -> tuple[float, ...]:
    text = clean(row.prediction)
    wanted = [len(clean(reference)) for reference in row.references]
    against = (1, len(text), sum(wanted) / len(wanted)) if wanted else (0, 0, 0)
    return 1, len(text), len(text.split()), *against
