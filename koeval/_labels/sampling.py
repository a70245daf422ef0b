"""Draws rows at random into a sheet for labelling."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from koeval._corpus import Corpus, Row
from koeval._labels.questions import Question, questions_of
from koeval._labels.reading import GUIDE, Sheet, matched, texts_of
from koeval._masking import masked_table
from koeval._record import as_frame
from koeval._run.plan import one_of_each_kind, unmet_need
from koeval._stats.resampling import ranks_of
from koeval._util.arrays import pd
from koeval._util.errors import InputError, require_whole_number
from koeval._util.messages import _
from koeval.metrics._registry import request


class Sample(NamedTuple):
    table: pd.DataFrame
    questions: list[Question]


def draw(
    corpus: Corpus, metrics: Sequence[Any], n: int, seed: int, earlier: Sequence[Sheet] = ()
) -> Sample:
    """The lines of the `earlier` sheets with their labels, and then `n` new items."""
    require_whole_number("n", n, 1)
    require_whole_number("seed", seed, 0)
    if not metrics:
        raise InputError(_("Name the metrics to label, such as unsupported."))
    requests, rows = list(map(request, metrics)), list(corpus.rows)
    questions, examples = questions_of(requests), one_of_each_kind(rows)
    for each in requests:
        if need := unmet_need(each.metric, *examples):
            message = _(
                "{spec} needs {need}, which the input does not have.", spec=each.spec, need=need
            )
            raise InputError(message)

    kept: list[tuple[Row, Mapping[str, Any]]] = []
    for sheet in earlier:
        columns = sheet.other_columns()
        kept += [
            (row, {c: line.get(c) for c in columns}) for place, line, row in matched(sheet, rows)
        ]
    taken = {(row.system, row.id) for row, cells in kept}
    new = _drawn([row for row in rows if (row.system, row.id) not in taken], n, seed)
    if (count := len({row.id for row in new})) < n:
        corpus.warnings.append(_("Only {count:,} items are left to draw.", count=count))

    # A reference could sway the labeller, so it is shown only if a metric reads it.
    shows_references = any(each.metric.describe().reads_references for each in requests)
    guide = "\n".join(f"{each.heading}: {each.in_full()}" for each in questions)
    lines = [
        {"id": row.id, "system": row.system, **texts_of(row), GUIDE: guide, **cells}
        for row, cells in [*kept, *((row, {}) for row in new)]
    ]
    names = dict.fromkeys(
        [*(name for line in lines for name in line), *(q.heading for q in questions)]
    )
    unused = {name for name in ("conversation", "source") if not any(x[name] for x in lines)}
    unused |= set() if shows_references else {"references"}
    table = as_frame({name: [x.get(name) for x in lines] for name in names if name not in unused})
    return Sample(table.astype(object), questions)


def masked_sample(sample: Sample) -> Sample:
    table = masked_table(sample.table)
    if not table[["id", "system"]].equals(sample.table[["id", "system"]]):
        raise InputError(
            _("The ids hold personal data, so a masked sheet cannot be read back. Change them.")
        )
    return sample._replace(table=table.astype(object))


def _drawn(rows: Sequence[Row], n: int, seed: int) -> list[Row]:
    """Whole groups in random order, until there are `n` items.

    The order stays random, so a sheet that is labelled only part of the way down is a sample too.
    """
    groups: dict[int, dict[str, list[Row]]] = {}
    ranks = ranks_of([row.id if row.group is None else row.group for row in rows])
    for rank, row in zip(ranks.tolist(), rows, strict=True):
        groups.setdefault(rank, {}).setdefault(row.id, []).append(row)
    random = np.random.default_rng(seed)
    items: list[list[Row]] = []
    for rank in random.permutation(len(groups)):
        if len(items) >= n:
            break
        items += groups[rank].values()
    return [item[place] for item in items for place in random.permutation(len(item))]
