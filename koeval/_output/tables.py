"""The score tables, before they are written for a terminal, Markdown, LaTeX or Jupyter."""

from __future__ import annotations

import math
from typing import Any

from koeval._explain.slices import LENGTH, NO_VALUE
from koeval._output.ranking import in_natural_order, leaders
from koeval._output.terminal import Bold, Grid, paged
from koeval._record import SIGNIFICANT, Record, Score
from koeval._util.arrays import pd
from koeval._util.messages import _

HEADLINE_METRICS = 3
_PAGE_WIDTH = 130
_LABELS_SHOWN = 15
_MODE_NAMES = {
    "word": _("word"),
    "morpheme": _("morpheme"),
    "capped": _("capped"),
    "content": _("content"),
    "syllable": _("syllable"),
    "jamo": _("jamo"),
    "pretokenized": _("pretokenized"),
    "character": _("character"),
    "claim": _("claim"),
    "model": _("model"),
    "label": _("label"),
    "rating": _("rating"),
    "pairwise": _("pairwise"),
}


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
    if record.baseline is not None:
        return [_comparison(record)]
    if len(record.systems) > 1:
        return paged(_systems_by_metric(record), width)
    return _metrics_by_mode(record.scores)


def title(score: Score) -> str:
    """The spec without its mode, which tables show apart."""
    name, colon, options = score.metric.partition(":")
    return f"{name.partition('@')[0]}{colon}{options}{arrow(score)}"


def mode_name(mode: str) -> str:
    return _MODE_NAMES.get(mode, mode)


def slice_name(name: str) -> str:
    """The name of a slice or of its column. koeval's own two names can be translated."""
    return {LENGTH: _("length"), NO_VALUE: _("(none)")}.get(name, str(name))


def label(score: Score) -> str:
    return f"{title(score)} (" + mode_name(score.mode) + ")"


def column_header(score: Score) -> str:
    return f"{title(score)}\n" + mode_name(score.mode)


def arrow(score: Score) -> str:
    return " ↓" if score.higher_is_better is False else ""


def metric_name(record: Record, score: Score) -> str:
    """The shortest name that no other metric in the result has."""
    is_shared = any(title(s) == title(score) and s.key != score.key for s in record.scores)
    return score.key if is_shared else title(score).removesuffix(" ↓")


def value_text(score: Score) -> str:
    return with_interval(score.value, score.low, score.high, score.percent)


def value_cells(scores: list[Score], *, intervals: bool = True) -> dict[str, str]:
    """One metric's cells, by system."""
    bold = leaders(scores)
    texts = {s.system: value_text(s) if intervals else number(s.value, s.percent) for s in scores}
    return {system: Bold(text) if system in bold else text for system, text in texts.items()}


def delta_text(score: Score) -> str:
    return with_interval(score.delta, score.delta_low, score.delta_high, score.percent, "+")


def p_number(p_value: float) -> str:
    return "<0.001" if p_value < 0.0005 else number(p_value, False)


def p_text(score: Score) -> str:
    return p_number(score.p_value) + ("*" if score.p_value < SIGNIFICANT else " ")


def wins_text(score: Score) -> str:
    return "" if score.wins is None else f"{score.wins}/{score.ties}/{score.losses}"


def comparison_grids(record: Record) -> list[Grid]:
    """One table for each metric, since a single table would be too wide for a terminal."""
    return [
        Grid(
            [label(scores[0]), *_compared_header()],
            _compared(scores),
        )
        for scores in record.by_key().values()
    ]


def _compared_header() -> list[str]:
    return [_("score"), "Δ", "p", _("won/tied/lost")]


def _compared(scores: list[Score]) -> list[list[str]]:
    cells = value_cells(scores)
    tests = {s.system: [delta_text(s), p_text(s), wins_text(s)] for s in scores[1:]}
    systems = in_natural_order(list(cells))
    return [[name, cells[name], *tests.get(name, [_("baseline"), "", ""])] for name in systems]


def _comparison(record: Record) -> Grid:
    rows: list[list[str]] = []
    for scores in record.by_key().values():
        first, *others = _compared(scores)
        rows += [
            [title(scores[0]), mode_name(scores[0].mode), *first],
            *(["", "", *r] for r in others),
            [],
        ]
    return Grid([_("metric"), _("mode"), _("system"), *_compared_header()], rows[:-1], 3)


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
    listed = [[title(s), mode_name(s.mode), value_text(s)] for s in scores if title(s) not in wide]
    both = [
        Grid([_("metric"), *map(mode_name, modes)], side_by_side),
        Grid([_("metric"), _("mode"), _("score")], listed, 2),
    ]
    return [grid for grid in both if grid.rows]


def _systems_by_metric(record: Record) -> Grid:
    metrics = record.by_key().values()
    columns = list(map(value_cells, metrics))
    return Grid(
        [_("system"), *(column_header(scores[0]) for scores in metrics)],
        [[name, *(cells[name] for cells in columns)] for name in in_natural_order(record.systems)],
    )


def confusion_grids(record: Record) -> list[Grid]:
    """One for each system, if the run has labels and they are few enough to read."""
    corner = _("true / predicted")
    found = {s.system: s.parts for s in record.scores if "confusion_matrix" in s.parts}
    return [
        Grid(
            [f"{system}\n" + corner, *parts["labels"]],
            [
                [name, *map(str, counts)]
                for name, counts in zip(parts["labels"], parts["confusion_matrix"], strict=True)
            ],
        )
        for system, parts in found.items()
        if len(parts["labels"]) <= _LABELS_SHOWN
    ]


def slice_grid(record: Record, column: str, table: pd.DataFrame) -> Grid:
    """Metrics may count different rows, and `n` is then a range."""
    first = {key: scores[0] for key, scores in record.by_key().items()}
    lines: dict[tuple[str, str], list[dict[Any, Any]]] = {}
    for line in table.to_dict("records"):
        lines.setdefault((line["slice"], line["system"]), []).append(line)
    rows = []
    for (name, system), scores in lines.items():
        sizes = [score["n"] for score in scores]
        n = "–".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        values = (number(score["value"], first[score["metric"]].percent) for score in scores)
        rows.append([slice_name(name), system, n, *values])
    header = [slice_name(column), _("system"), "n", *map(column_header, first.values())]
    return Grid(header, rows, 2)
