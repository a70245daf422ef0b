"""Tables made from tokens: matches with the references, words missed or added, and lengths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koeval._corpus import Row
from koeval._record import as_frame, frame_of_lines
from koeval._run.measured import MeasuredCorpus
from koeval._text.analysis import Token
from koeval._text.clean import clean
from koeval._text.jamo import readable
from koeval._text.tokenizer import MORPHEME_MODES, TextView
from koeval._util.arrays import divide, pd
from koeval.metrics._batch import Batch
from koeval.metrics._diversity import Distinct

MOST_COMMON = 30
_ROWS_AT_ONCE = 2000


def view_of(measured: MeasuredCorpus) -> TextView:
    """The tokens to show: the run's first morpheme mode, or else its word mode."""
    for modes in (MORPHEME_MODES, ("word", "pretokenized")):
        for job in measured.jobs:
            if job.metric.describe().mode and job.mode in modes:
                return job.view(measured.cache)
    only_labels = all(job.metric.card.reads_labels for job in measured.jobs)
    job = max(measured.jobs, key=lambda job: job.wrapping.value)
    tokenizer = replace(job.tokenizer, mode="word" if only_labels else "capped")
    return TextView(tokenizer, measured.cache, job.wrapping)


def batches(measured: MeasuredCorpus) -> Iterator[Batch]:
    rows, view = measured.rows or [], view_of(measured)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        yield Batch(rows[first : first + _ROWS_AT_ONCE], view)


def token_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """A token is missed if the closest reference has it, and added if no reference has it."""
    counts: dict[tuple[str, str], Counter[str]] = {
        (system, kind): Counter() for system in measured.systems for kind in ("missed", "added")
    }
    rows = iter(measured.rows or [])
    for batch in batches(measured) if measured.reference_counts.any() else ():
        references = batch.by_row(batch.references.forms)
        for forms, of_references, row in zip(
            batch.predictions.forms, references, rows, strict=False
        ):
            if wanted := list(map(set, sorted(of_references))):
                written = set(forms)
                closest = max(
                    wanted, key=lambda each: len(each & written) / (len(each | written) or 1)
                )
                counts[row.system, "missed"].update(closest - written)
                counts[row.system, "added"].update(written.difference(*wanted))
    mode, found = view_of(measured).mode, []
    for (system, kind), counter in counts.items():
        commonest = sorted(counter.items(), key=lambda each: (-each[1], each[0]))[:MOST_COMMON]
        found += [(system, kind, readable(form), count, mode) for form, count in commonest]
    return frame_of_lines(("system", "kind", "token", "rows", "mode"), found)


def mark_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """Each row's cleaned texts, and the spans that match, as [start, end, start, end, ...]."""
    names = ("prediction", "matched", "references", "references_matched")
    columns: dict[str, list[Any]] = {name: [] for name in names}
    for batch in batches(measured):
        predictions, references = batch.predictions, batch.references
        answers = list(map(predictions.unwrapped, range(len(batch))))
        columns["prediction"] += [answer.given for answer in answers]
        columns["references"] += batch.by_row(references.cleaned)
        for row, wanted in enumerate(batch.by_row(references.tokens)):
            written = predictions.tokens[row] if wanted else []
            places = iter(_places(written, wanted))
            spans = map(answers[row].in_given, places, places)
            columns["matched"].append([place for span in spans for place in span])
            columns["references_matched"].append([_places(each, [written]) for each in wanted])
    columns["flags"] = [[] for _ in measured.ids]
    for key, notes in measured.notes.items():
        for row, found in notes.items():
            # A note's span is in the cleaned text, and a pretokenized run shows raw text.
            if (text := columns["prediction"][row]) == clean(text):
                columns["flags"][row] += [[n.start, n.end, key] for n in found if n.end > n.start]
    return as_frame(columns)


def _places(tokens: list[Token], others: Sequence[list[Token]]) -> list[int]:
    allowed: Counter[str] = Counter()
    for other in others:
        allowed |= Counter(token.form for token in other)
    places: list[int] = []
    for form, start, end, *_ in tokens:
        if allowed[form] > 0:
            allowed[form] -= 1
            if places and start <= places[-1]:
                places[-1] = max(places[-1], end)
            elif end > start:
                places += [start, end]
    return places


def length_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """Mean lengths. `ratio` is the predictions' characters over the references'."""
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
