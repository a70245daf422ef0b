"""How much each system writes, and how varied it is."""

import numpy as np
import pandas as pd

from koeval._arrays import divide
from koeval._corpus import Row
from koeval._explain.matches import batches, view_of
from koeval._record import as_frame
from koeval._run.measured import Measured
from koeval._text.clean import clean
from koeval.metrics._diversity import Distinct


def length_table(measured: Measured) -> pd.DataFrame:
    """Means over the rows. `ratio` is the system's characters over those of the references."""
    rows = measured.rows or []
    sizes = np.array(list(map(_sizes, rows)))
    means = [sizes[of_system].mean(axis=0) for of_system in measured.systems.values()]
    characters, words, wanted = np.array(means).T
    metric = Distinct(order=2)
    distinct = metric.scorer(list(map(metric.features, batches(measured))))
    return as_frame(
        {
            "system": list(measured.systems),
            "characters": characters,
            "words": words,
            "reference_characters": wanted,
            "ratio": divide(characters, wanted),
            "distinct2": [distinct(of_system).value for of_system in measured.systems.values()],
            "mode": [view_of(measured).mode] * len(measured.systems),
        }
    )


def _sizes(row: Row) -> tuple[int, int, float]:
    text = clean(row.prediction)
    wanted = [len(clean(reference)) for reference in row.references]
    return len(text), len(text.split()), sum(wanted) / len(wanted) if wanted else np.nan
