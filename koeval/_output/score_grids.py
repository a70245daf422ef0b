"""The layout of the score tables, which the terminal, Markdown, LaTeX and Jupyter share."""

import math

import pandas as pd
from rich.cells import cell_len

from koeval._output.grid import Grid, number, with_interval
from koeval._record import Record, Score

SIGNIFICANT = 0.05
_PAGE_WIDTH = 130
_PADDING = 3
_LABELS_SHOWN = 15


def grids(record: Record, width: int = _PAGE_WIDTH) -> list[Grid]:
    if record.baseline is not None:
        return [_comparison(record)]
    if len(record.systems) > 1:
        return _systems_by_metric(record, width)
    return _metrics_by_mode(record.scores)


def legend(record: Record) -> list[str]:
    scores = record.scores
    sizes = sorted({score.n for score in scores})
    rows = f"{sizes[0]:,}" + (f" to {sizes[-1]:,}" if len(sizes) > 1 else "")
    notes = [f"n = {rows}{' a system' if len(record.systems) > 1 else ''}."]
    if any(score.percent for score in scores):
        natural = ", ".join(dict.fromkeys(s.metric for s in scores if not s.percent))
        notes.append("Rates are × 100" + (f"; {natural}: natural scale." if natural else "."))
    if any(not math.isnan(score.low) for score in scores):
        notes.append("Brackets: 95% intervals.")
    if any(score.higher_is_better is False for score in scores):
        notes.append("↓ lower is better.")
    lines = [" ".join(notes)]
    if record.baseline is not None:
        lines.append(
            f"Δ is against {record.baseline}. p is from a paired test, Holm-corrected across "
            f"systems; * marks p < {SIGNIFICANT}. W/T/L counts rows won, tied and lost."
        )
    several = len(record.systems) > 1
    for key, of_key in record.by_key().items():
        remarks = {score.remark: score.system for score in of_key if score.remark}
        whose = " ({})" if several and len(remarks) > 1 else ""
        lines += [f"{key}{whose.format(system)}: {text}" for text, system in remarks.items()]
    return lines


def title(score: Score) -> str:
    """The spec without its mode, which tables show apart."""
    name, colon, options = score.metric.partition(":")
    arrow = " ↓" if score.higher_is_better is False else ""
    return f"{name.partition('@')[0]}{colon}{options}{arrow}"


def value_text(score: Score) -> str:
    return with_interval(score.value, score.low, score.high, score.percent)


def delta_text(score: Score) -> str:
    return with_interval(score.delta, score.delta_low, score.delta_high, score.percent, "+")


def p_text(score: Score) -> str:
    text = "<0.001" if score.p_value < 0.0005 else number(score.p_value, False)
    return text + ("*" if score.p_value < SIGNIFICANT else " ")


def record_text(score: Score) -> str:
    return "" if score.wins is None else f"{score.wins}/{score.ties}/{score.losses}"


def _comparison(record: Record) -> Grid:
    rows: list[list[str]] = []
    for first, *others in record.by_key().values():
        rows.append([title(first), first.mode, first.system, value_text(first), "", "", ""])
        rows += [
            ["", "", s.system, value_text(s), delta_text(s), p_text(s), record_text(s)]
            for s in others
        ]
        rows.append([])
    return Grid(["metric", "mode", "system", "score", "Δ", "p", "W/T/L"], rows[:-1], 3)


def _metrics_by_mode(scores: list[Score]) -> list[Grid]:
    """Metrics that ran in several modes have those side by side; the rest follow in a list."""
    by_title: dict[str, dict[str, Score]] = {}
    for score in scores:
        by_title.setdefault(title(score), {})[score.mode] = score
    wide = {name: by_mode for name, by_mode in by_title.items() if len(by_mode) > 1}
    modes = list(dict.fromkeys(mode for by_mode in wide.values() for mode in by_mode))
    side_by_side = [
        [name, *(value_text(by_mode[mode]) if mode in by_mode else "" for mode in modes)]
        for name, by_mode in wide.items()
    ]
    listed = [[title(s), s.mode, value_text(s)] for s in scores if title(s) not in wide]
    both = [Grid(["metric", *modes], side_by_side), Grid(["metric", "mode", "score"], listed, 2)]
    return [grid for grid in both if grid.rows]


def _systems_by_metric(record: Record, width: int) -> list[Grid]:
    """As many tables as it takes to fit the metrics into the width."""
    names = ["system", *record.systems]
    pages: list[list[list[str]]] = []
    room = 0
    for scores in record.by_key().values():
        column = [f"{title(scores[0])}\n{scores[0].mode}", *map(value_text, scores)]
        if (needed := _width(column)) > room:
            pages.append([names])
            room = width - _width(names)
        pages[-1].append(column)
        room -= needed
    tables = [list(map(list, zip(*page, strict=True))) for page in pages]
    return [Grid(header, rows) for header, *rows in tables]


def _width(column: list[str]) -> int:
    return _PADDING + max(cell_len(line) for cell in column for line in cell.split("\n"))


def confusion_grids(record: Record) -> list[Grid]:
    """One for each system, if the run has labels and they are few enough to read."""
    found = {s.system: s.parts for s in record.scores if "confusion_matrix" in s.parts}
    return [
        Grid(
            [f"{system}\ntrue \\ predicted", *parts["labels"]],
            [
                [label, *map(str, counts)]
                for label, counts in zip(parts["labels"], parts["confusion_matrix"], strict=True)
            ],
        )
        for system, parts in found.items()
        if len(parts["labels"]) <= _LABELS_SHOWN
    ]


def slice_grid(record: Record, column: str, table: pd.DataFrame) -> Grid:
    first = {key: scores[0] for key, scores in record.by_key().items()}
    rows = [
        [
            str(part["slice"].iloc[0]),
            str(part["system"].iloc[0]),
            f"{part['n'].iloc[0]:,}",
            *(
                number(v, first[k].percent)
                for k, v in zip(part["metric"], part["value"], strict=True)
            ),
        ]
        for _, part in table.groupby(["slice", "system"], sort=False)
    ]
    header = [column, "system", "n", *(f"{title(s)}\n{s.mode}" for s in first.values())]
    return Grid(header, rows, 2)
