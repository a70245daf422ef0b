"""Prints results on standard output, and warnings on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console

from koeval._cli.options import Format, OutputOptions
from koeval._output import markup, spreadsheets, tables, terminal
from koeval._output.legend import warning_lines
from koeval._output.markup import document
from koeval._output.screen import HEIGHT, screen
from koeval._output.tables import with_interval
from koeval._output.terminal import Grid
from koeval._record import Record
from koeval._run.judges import Estimate
from koeval._saved import storage
from koeval._stats.correlation import METHODS
from koeval._util.arrays import pd
from koeval._util.errors import hide, shown
from koeval._util.messages import _
from koeval._util.progress import tell

_WARNING_LINES = 10  # the most that warnings may take from the screen's height
_FOR_PROGRAMS = (Format.json, Format.csv)
_WRITERS = {Format.markdown: markup.markdown, Format.latex: markup.latex}


def scores(
    record: Record,
    slices: Mapping[str, pd.DataFrame],
    output: OutputOptions,
    named: Collection[str],
) -> None:
    """The metrics whose specs are `named` are shown even if the screen is full."""
    layout, warnings = [record.layout] if record.layout else [], warning_lines(record)
    _tell(layout)
    more = tables.confusion_grids(record)
    more += [tables.slice_grid(record, name, table) for name, table in slices.items()]
    signatures = list(dict.fromkeys(s.signature for s in record.scores if output.signatures))
    if output.format in _FOR_PROGRAMS:
        data = storage.summary(record)
        if slices:
            data["slices"] = {name: table.to_dict("records") for name, table in slices.items()}
        _print_data(output.format, data, record.frame)
    elif output.format is Format.table:
        width = Console().width
        height = HEIGHT - min(len(terminal.lines([*layout, *warnings], width)), _WARNING_LINES)
        keep = [score.key for score in record.scores if score.metric in named]
        blocks = screen(record, width, height, everything=output.all, keep=keep)
        terminal.show(
            [*blocks, *([""] if more else []), *more, *map(terminal.Verbatim, signatures)]
        )
    else:
        opening, grids, notes = document(record)
        print(_WRITERS[output.format](opening, [*grids, *more], [*notes, *signatures]), end="")
    _tell(warnings)
    if slices and output.format is Format.csv:
        warn([_("CSV holds one table, so the slices are left out. Use another format.")])


def correlations(table: pd.DataFrame, format: Format) -> None:
    lines = table.to_dict("records")
    rows = [
        [
            line["metric"],
            tables.mode_name(line["mode"]),
            f"{line['n']:,}",
            *(with_interval(line[m], line[f"{m}_low"], line[f"{m}_high"], False) for m in METHODS),
        ]
        for line in lines
    ]
    grid = Grid([_("metric"), _("mode"), "n", *METHODS], rows, 2)
    note = _("Row by row. Brackets: 95% intervals. Where lower is better, agreement is negative.")
    warnings = table.attrs["warnings"]
    if format in _FOR_PROGRAMS:
        data = {"format": storage.FORMAT, "correlations": lines, "warnings": warnings}
        _print_data(format, data, lambda: table)
    elif format is Format.table:
        terminal.show([grid, terminal.Note(note)])
    else:
        print(_WRITERS[format]([], [grid], [note]), end="")
    warn(warnings)


def warn(warnings: Iterable[str]) -> None:
    _tell(_("Warning: {text}", text=warning) for warning in warnings)


def _tell(lines: Iterable[str]) -> None:
    sys.stdout.flush()
    for line in lines:
        tell(line)


def _print_data(format: Format, data: dict[str, Any], frame: Callable[[], pd.DataFrame]) -> None:
    if format is Format.json:
        print(storage.to_json(data))
    else:
        print(*map(shown, spreadsheets.delimited(frame()).split("\r\n")[:-1]), sep="\n")


def dry_run(estimates: Sequence[Estimate], format: Format) -> None:
    estimates = [each._replace(first_prompt=hide.get()(each.first_prompt)) for each in estimates]
    if format is Format.json:
        listed = [each._asdict() for each in estimates]
        print(storage.to_json({"format": storage.FORMAT, "dry_run": listed}))
        return
    for each in estimates:
        lines = [
            _("The first prompt of {metric}:", metric=each.key),
            "",
            *(f"  {line}".rstrip() for line in each.first_prompt.split("\n")),
            "",
            _(
                "It would send {requests:,} requests to {address}, with about "
                "{prompt_tokens:,} prompt tokens and {answer_tokens:,} answer tokens. "
                "Answers in the cache: {cached:,}.",
                **each._asdict(),
            ),
        ]
        if each.second_round:
            lines.append(_("{count:,} of them wait for a first round.", count=each.second_round))
        print(*map(shown, lines), "", sep="\n")
    if costs := [each.cost for each in estimates if each.cost is not None]:
        line = _("That costs about {cost:,.2f}, and more if the model reasons.", cost=sum(costs))
        print(shown(line))
    print(shown(_("Nothing was sent.")))
