"""The score tables, before they are written for a terminal, Markdown, LaTeX or Jupyter."""

from __future__ import annotations

import math
from typing import NamedTuple

from rich.cells import cell_len

from koeval._errors import printable
from koeval._output.language import Speaker
from koeval._output.ranking import in_natural_order, leaders
from koeval._pandas import pd
from koeval._record import SIGNIFICANT, Record, Score

GAP = 2
_PAGE_WIDTH = 130
_LABELS_SHOWN = 15


class Bold(str):
    """A cell whose value is the best, or cannot be told from the best."""


class Grid(NamedTuple):
    """The first `labels` columns are text and the rest are numbers. An empty row is a rule."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1

    @property
    def widths(self) -> list[int]:
        return [
            max(
                cell_len(printable(cell))
                for cell in (*name.split("\n", 1), *(row[place] for row in self.rows if row))
            )
            for place, name in enumerate(self.header)
        ]

    @property
    def width(self) -> int:
        return sum(self.widths) + GAP * (len(self.header) - 1)


def paged(grid: Grid, width: int) -> list[Grid]:
    """As many tables as it takes to fit the columns into the width. Each repeats the labels."""
    widths = [each + GAP for each in grid.widths]
    pages: list[list[int]] = []
    room = 0
    for place in range(grid.labels, len(widths)):
        if widths[place] > room:
            pages.append(list(range(grid.labels)))
            room = width + GAP - sum(widths[: grid.labels])
        pages[-1].append(place)
        room -= widths[place]
    tables = [
        [row and [row[n] for n in page] for row in [grid.header, *grid.rows]] for page in pages
    ]
    return [Grid(header, rows, grid.labels) for header, *rows in tables] or [grid]


def narrowed(grid: Grid, width: int, shortest: int = 16) -> Grid:
    """With the middle cut from its longest labels, as long as they stay different."""
    widths = grid.widths
    place = max(range(grid.labels), key=widths.__getitem__)
    room = widths[place] - (grid.width - width)
    if room < shortest:  # it will be paged, and half of a page is enough for labels
        room = max(shortest, width // 2 - sum(widths[: grid.labels]) + widths[place])
    if room >= widths[place]:
        return grid
    labels = {row[place] for row in grid.rows if row}
    for cells in range(room, widths[place]):
        short = {label: _shortened(printable(label), cells) for label in labels}
        if len(set(short.values())) == len(labels):
            rows = [
                row and [*row[:place], short[row[place]], *row[place + 1 :]] for row in grid.rows
            ]
            return grid._replace(rows=rows)
    return grid


def _shortened(text: str, cells: int) -> str:
    kept = min(len(text), cells)
    short = text
    while cell_len(short) > cells:
        kept -= 1
        short = f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
    return short


def number(value: float, percent: bool, sign: str = "") -> str:
    if math.isnan(value):
        return "–"
    if percent:
        return f"{100 * value:{sign}.1f}"
    return f"{value:{sign},.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3}f}"


def with_interval(value: float, low: float, high: float, percent: bool, sign: str = "") -> str:
    text = number(value, percent, sign)
    if math.isnan(low):
        return text
    return f"{text} [{number(low, percent, sign)}, {number(high, percent, sign)}]"


def grids(record: Record, width: int = _PAGE_WIDTH) -> list[Grid]:
    say = Speaker(record.lang)
    if record.baseline is not None:
        return [_comparison(record, say)]
    if len(record.systems) > 1:
        return paged(_systems_by_metric(record, say), width)
    return _metrics_by_mode(record.scores, say)


def title(score: Score) -> str:
    """The spec without its mode, which tables show apart."""
    name, colon, options = score.metric.partition(":")
    return f"{name.partition('@')[0]}{colon}{options}{arrow(score)}"


def arrow(score: Score) -> str:
    return " ↓" if score.higher_is_better is False else ""


def metric_name(record: Record, score: Score) -> str:
    """As short a name as tells it from the others in the result."""
    is_shared = any(title(s) == title(score) and s.key != score.key for s in record.scores)
    return score.key if is_shared else title(score).removesuffix(" ↓")


def value_text(score: Score) -> str:
    return with_interval(score.value, score.low, score.high, score.percent)


def value_cells(scores: list[Score], *, intervals: bool = True) -> dict[str, str]:
    """By system, for one metric."""
    bold = leaders(scores)
    texts = {s.system: value_text(s) if intervals else number(s.value, s.percent) for s in scores}
    return {system: Bold(text) if system in bold else text for system, text in texts.items()}


def delta_text(score: Score) -> str:
    return with_interval(score.delta, score.delta_low, score.delta_high, score.percent, "+")


def p_number(p_value: float) -> str:
    return "<0.001" if p_value < 0.0005 else number(p_value, False)


def p_text(score: Score) -> str:
    return p_number(score.p_value) + ("*" if score.p_value < SIGNIFICANT else " ")


def record_text(score: Score) -> str:
    return "" if score.wins is None else f"{score.wins}/{score.ties}/{score.losses}"


def comparison_grids(record: Record) -> list[Grid]:
    """A table for each metric, which is narrower than one for all."""
    say = Speaker(record.lang)
    return [
        Grid(
            [f"{title(scores[0])} ({scores[0].mode})", *_compared_header(say)],
            _compared(scores, say),
        )
        for scores in record.by_key().values()
    ]


def _compared_header(say: Speaker) -> list[str]:
    return [say("score"), "Δ", "p", say("won/tied/lost")]


def _compared(scores: list[Score], say: Speaker) -> list[list[str]]:
    cells = value_cells(scores)
    tests = {s.system: [delta_text(s), p_text(s), record_text(s)] for s in scores[1:]}
    systems = in_natural_order(list(cells))
    return [[name, cells[name], *tests.get(name, [say("baseline"), "", ""])] for name in systems]


def _comparison(record: Record, say: Speaker) -> Grid:
    rows: list[list[str]] = []
    for scores in record.by_key().values():
        first, *others = _compared(scores, say)
        rows += [[title(scores[0]), scores[0].mode, *first], *(["", "", *r] for r in others), []]
    return Grid([say("metric"), say("mode"), say("system"), *_compared_header(say)], rows[:-1], 3)


def _metrics_by_mode(scores: list[Score], say: Speaker) -> list[Grid]:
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
    both = [
        Grid([say("metric"), *modes], side_by_side),
        Grid([say("metric"), say("mode"), say("score")], listed, 2),
    ]
    return [grid for grid in both if grid.rows]


def _systems_by_metric(record: Record, say: Speaker) -> Grid:
    metrics = record.by_key().values()
    columns = list(map(value_cells, metrics))
    return Grid(
        [say("system"), *(f"{title(scores[0])}\n{scores[0].mode}" for scores in metrics)],
        [[name, *(cells[name] for cells in columns)] for name in in_natural_order(record.systems)],
    )


def confusion_grids(record: Record) -> list[Grid]:
    """One for each system, if the run has labels and they are few enough to read."""
    say = Speaker(record.lang)
    corner = say("true / predicted")
    found = {s.system: s.parts for s in record.scores if "confusion_matrix" in s.parts}
    return [
        Grid(
            [f"{system}\n{corner}", *parts["labels"]],
            [
                [label, *map(str, counts)]
                for label, counts in zip(parts["labels"], parts["confusion_matrix"], strict=True)
            ],
        )
        for system, parts in found.items()
        if len(parts["labels"]) <= _LABELS_SHOWN
    ]


def slice_grid(record: Record, column: str, table: pd.DataFrame) -> Grid:
    """Metrics may count different rows, and `n` is then a range."""
    say = Speaker(record.lang)
    first = {key: scores[0] for key, scores in record.by_key().items()}
    rows = [
        [
            str(part["slice"].iloc[0]),
            str(part["system"].iloc[0]),
            "–".join(f"{n:,}" for n in sorted({part["n"].min(), part["n"].max()})),
            *(
                number(v, first[k].percent)
                for k, v in zip(part["metric"], part["value"], strict=True)
            ),
        ]
        for _, part in table.groupby(["slice", "system"], sort=False)
    ]
    header = [column, say("system"), "n", *(f"{title(s)}\n{s.mode}" for s in first.values())]
    return Grid(header, rows, 2)
