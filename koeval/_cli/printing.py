"""Prints results on standard output, and warnings on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console

from koeval._cli.options import Format
from koeval._errors import printable
from koeval._output import markup, spreadsheets, tables, terminal
from koeval._output.markup import document, warning_lines
from koeval._output.screen import screen
from koeval._output.tables import Grid, with_interval
from koeval._pandas import pd
from koeval._record import Record
from koeval._run.judges import Estimate
from koeval._saved import storage
from koeval._stats.correlation import METHODS

_FOR_PROGRAMS = (Format.json, Format.csv)
_SETTERS = {Format.markdown: markup.markdown, Format.latex: markup.latex}


def scores(
    record: Record,
    slices: Mapping[str, pd.DataFrame],
    format: Format,
    *,
    signatures: bool,
    everything: bool = False,
    named: Collection[str] = (),
) -> None:
    """The metrics whose specs were `named` are shown even if the screen is full."""
    if record.layout:
        print(printable(record.layout), file=sys.stderr)
    more = tables.confusion_grids(record)
    more += [tables.slice_grid(record, name, table) for name, table in slices.items()]
    signed = list(dict.fromkeys(score.signature for score in record.scores if signatures))
    if format in _FOR_PROGRAMS:
        data = storage.summary(record)
        if slices:
            data["slices"] = {name: table.to_dict("records") for name, table in slices.items()}
        _print_data(format, data, record.frame)
    elif format is Format.table:
        keep = [score.key for score in record.scores if score.metric in named]
        blocks = screen(record, Console().width, everything=everything, keep=keep)
        terminal.show([*blocks, *([""] if more else []), *more])
        for signature in signed:  # unwrapped, so that it can be copied
            print(printable(signature))
    else:
        opening, grids, notes = document(record)
        print(_SETTERS[format](opening, [*grids, *more], [*notes, *signed]), end="")
    _print_errors(warning_lines(record))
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
    if format in _FOR_PROGRAMS:
        data = {"format": storage.FORMAT, "correlations": lines, "warnings": warnings}
        _print_data(format, data, lambda: table)
    elif format is Format.table:
        terminal.show([grid, terminal.Note(note)])
    else:
        print(_SETTERS[format]([], [grid], [note]), end="")
    warn(warnings)


def warn(warnings: Iterable[str]) -> None:
    _print_errors(f"Warning: {warning}" for warning in warnings)


def _print_errors(lines: Iterable[str]) -> None:
    sys.stdout.flush()
    for line in lines:
        print(printable(line), file=sys.stderr)


def _print_data(format: Format, data: dict[str, Any], frame: Callable[[], pd.DataFrame]) -> None:
    if format is Format.json:
        print(storage.to_json(data))
    else:
        print(*map(printable, spreadsheets.delimited(frame()).split("\r\n")[:-1]), sep="\n")


def dry_run(estimates: Sequence[Estimate], format: Format) -> None:
    if format is Format.json:
        listed = [each._asdict() for each in estimates]
        print(storage.to_json({"format": storage.FORMAT, "dry_run": listed}))
        return
    for each in estimates:
        lines = [
            f"The first prompt of {each.key}:",
            "",
            *(f"  {line}".rstrip() for line in each.first_prompt.split("\n")),
            "",
            f"It would send {each.requests:,} requests to {each.address}, with about "
            f"{each.prompt_tokens:,} prompt tokens. Answers in the cache: {each.cached:,}.",
            "",
        ]
        print(*map(printable, lines), sep="\n")
    print("Nothing was sent.")
