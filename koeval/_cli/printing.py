"""Results go to standard output, and warnings to standard error."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from rich.console import Console

from koeval._cli.options import Format
from koeval._errors import printable
from koeval._output import markup, score_grids, sheets, storage, terminal
from koeval._output.grid import Grid, with_interval
from koeval._record import Record
from koeval._stats.correlation import METHODS


def scores(
    record: Record, slices: Mapping[str, pd.DataFrame], format: Format, *, signatures: bool
) -> None:
    def grids(width: int) -> list[Grid]:
        by_slice = (score_grids.slice_grid(record, name, table) for name, table in slices.items())
        return [*score_grids.grids(record, width), *score_grids.confusion_grids(record), *by_slice]

    notes = score_grids.legend(record)
    if signatures:
        notes += dict.fromkeys(score.signature for score in record.scores)
    document = storage.summary(record)
    if slices:
        document["slices"] = {name: table.to_dict("records") for name, table in slices.items()}
    if record.layout:
        print(printable(record.layout), file=sys.stderr)
    _print(format, document, record.frame(), grids, notes)
    warn(record.warnings)
    if slices and format is Format.csv:
        warn(["CSV holds one table, so the slices are left out. Use another format."])


def correlations(table: pd.DataFrame, format: Format) -> None:
    lines = table.to_dict("records")
    rows = [
        [
            line["metric"],
            line["mode"],
            f"{line['n']:,}",
            *(with_interval(line[m], line[f"{m}_low"], line[f"{m}_high"], False) for m in METHODS),
        ]
        for line in lines
    ]
    grid = Grid(["metric", "mode", "n", *METHODS], rows, 2)
    note = "Row by row. Brackets: 95% intervals. Where lower is better, agreement is negative."
    warnings = table.attrs["warnings"]
    document = {"format": storage.FORMAT, "correlations": lines, "warnings": warnings}
    _print(format, document, table, lambda width: [grid], [note])
    warn(warnings)


def warn(warnings: Iterable[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)


def _print(
    format: Format,
    document: dict[str, Any],
    frame: pd.DataFrame,
    grids: Callable[[int], Sequence[Grid]],
    notes: list[str],
) -> None:
    if format is Format.json:
        print(storage.to_json(document))
    elif format is Format.csv:
        print(*map(printable, sheets.delimited(frame).split("\r\n")[:-1]), sep="\n")
    elif format is Format.table:
        console = Console()
        terminal.show(
            console, grids(console.width if console.is_terminal else terminal.WIDTH), notes
        )
    else:
        setter = markup.markdown if format is Format.markdown else markup.latex
        print(setter(grids(terminal.WIDTH), notes), end="")
