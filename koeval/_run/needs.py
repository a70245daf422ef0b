"""Which rows have what a metric needs."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO

from koeval._corpus import Row
from koeval.metrics._base import Metric
from koeval.metrics._card import Need

_ROWS_IN_MEMORY = 20_000


def kind_of(row: Row) -> tuple[bool, ...]:
    """Rows of one kind meet the same needs."""
    return bool(row.references), row.source is not None, bool(row.history)


def unmet_need(metric: Metric, *rows: Row) -> str | None:
    """None if any of the rows will do."""
    unmet = []
    for references, source, history in map(kind_of, rows):
        met: dict[str, bool] = {
            Need.REFERENCES: references,
            Need.SOURCES: source,
            Need.EITHER: references or source,
            Need.PROMPTS: source or history,
        }
        if not (lacking := [n for n in metric.describe().needs if not met.get(n, True)]):
            return None
        unmet += lacking
    return " and ".join(dict.fromkeys(unmet))


def one_of_each_kind(rows: Iterable[Row]) -> list[Row]:
    return list({kind_of(row): row for row in rows}.values())


def usable_places(metric: Metric, rows: Sequence[Row]) -> list[int]:
    usable = {kind_of(row) for row in one_of_each_kind(rows) if not unmet_need(metric, row)}
    return [place for place, row in enumerate(rows) if kind_of(row) in usable]


def look_ahead(rows: Iterable[Row], metrics: Sequence[Metric]) -> tuple[list[Row], Iterable[Row]]:
    """Rows of each kind, up to where every metric has one that it can score; and all rows again.

    That may be the end of a stream, so what was read waits on disk.
    """
    stream = iter(rows)
    examples: dict[tuple[bool, ...], Row] = {}
    held: list[Row] = []
    spilled: IO[bytes] | None = None
    for row in stream:
        held.append(row)
        if (kind := kind_of(row)) not in examples:
            examples[kind] = row
            if not any(unmet_need(metric, *examples.values()) for metric in metrics):
                break
        if len(held) == _ROWS_IN_MEMORY and not isinstance(rows, list):
            spilled = spilled or tempfile.TemporaryFile()  # noqa: SIM115 - _read_back closes it
            pickle.dump(held, spilled)
            held = []
    again = rows if isinstance(rows, list) else chain(_read_back(spilled), held, stream)
    return list(examples.values()), again


def _read_back(file: IO[bytes] | None) -> Iterator[Row]:
    if file is not None:
        with file:
            end = file.tell()
            file.seek(0)
            while file.tell() < end:
                yield from pickle.load(file)
