"""Matplotlib figures of a result. They do not use pyplot, or change the user's settings."""

import functools
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from koeval._output.font import FAMILY, FONT_PATH
from koeval._output.ranking import checkpoints, in_natural_order, quality_and_diversity
from koeval._output.tables import mode_name, title
from koeval._record import SIGNIFICANT, Record, Score
from koeval._util.errors import InputError, shown
from koeval._util.messages import _, translate

# These stay apart for readers with any common colour blindness.
_NEUTRAL, _BETTER, _WORSE, _GREY = "#3b5b7d", "#0072b2", "#d55e00", "#858b94"
_FONTS = ["DejaVu Sans", FAMILY]
_STYLE: Any = {
    "font.family": _FONTS,
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c4c8ce",
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
}
_PANELS_ACROSS = 3
_NAME_CHARACTERS = 32


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a figure by itself only once pyplot is in use."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


class _Axis(NamedTuple):
    label: str
    points: list[tuple[float, float, float]]  # value, low and high for each system


def intervals(record: Record, keys: Sequence[str] = ()) -> Figure:
    """In a comparison, diamonds mark the systems that differ significantly from the baseline."""
    by_key = record.by_key()
    keys = keys or list(by_key)
    systems = in_natural_order(record.systems)
    with _panels(len(keys), 3.1, 0.75 + 0.25 * len(systems), names=1.4) as (figure, panels):
        for panel, key in zip(panels, keys, strict=True):
            scores = [by_key[key][record.systems.index(name)] for name in systems]
            _draw_intervals(panel, scores, record.baseline)
            panel.set_yticks(range(len(systems)), list(map(_short, systems)), parse_math=False)
        panels[0].set_ylim(len(systems) - 0.4, -0.6)
    return figure


def tradeoff(record: Record, quality: str | None = None, diversity: str | None = None) -> Figure:
    """Without a diversity metric it shows Distinct-2, and without a quality metric the length."""
    by_key = record.by_key()
    usual = quality_and_diversity(record)
    quality, diversity = quality or usual[0], diversity or usual[1]
    x = _axis(by_key[diversity]) if diversity else _fallback_axis(record, "distinct2")
    y = _axis(by_key[quality]) if quality else _fallback_axis(record, "characters")
    with _figure(8, 4.2) as figure:
        panel = figure.subplots()
        colours = matplotlib.colormaps["Set2"]
        # Numbers and a legend, since the names of systems that lie close would run together.
        for place, (across, up) in enumerate(zip(x.points, y.points, strict=True)):
            colour = colours(place % colours.N)
            name = f"{place + 1}  {_short(record.systems[place])}"
            panel.plot(across[1:], [up[0]] * 2, [across[0]] * 2, up[1:], color=colour, alpha=0.6)
            panel.plot(across[0], up[0], "o", color=colour, markersize=12, zorder=3, label=name)
            panel.text(across[0], up[0], str(place + 1), ha="center", va="center_baseline", size=7)
        figure.legend(loc="outside right upper", frameon=False, markerscale=0.7)
        panel.set(xlabel=x.label, ylabel=y.label)
        panel.margins(0.1)
        panel.grid()
    return figure


def over_checkpoints(record: Record, keys: Sequence[str] = ()) -> Figure:
    steps = checkpoints(record.systems)
    if not steps:
        raise InputError(_("Name the systems as checkpoints, such as step-200 and step-1000."))
    by_key = record.by_key()
    keys = keys or list(by_key)
    with _panels(len(keys), 3.4, 2.3) as (figure, panels):
        for panel, key in zip(panels, keys, strict=True):
            axis = _axis([by_key[key][record.systems.index(name)] for name in steps])
            values, lows, highs = zip(*axis.points, strict=True)
            panel.fill_between(list(steps.values()), lows, highs, color=_NEUTRAL, alpha=0.16, lw=0)
            panel.plot(list(steps.values()), values, "o-", color=_NEUTRAL, markersize=4)
            panel.set_title(axis.label)
            panel.grid(axis="y")
    return figure


@functools.cache
def _add_font() -> None:
    font_manager.fontManager.addfont(FONT_PATH)


@contextmanager
def _figure(width: float, height: float) -> Iterator[Figure]:
    _add_font()
    with matplotlib.rc_context(_STYLE):
        figure = _Figure(figsize=(width, height), layout="constrained")
        figure.set_layout_engine("constrained", wspace=0.06, hspace=0.08)
        yield figure
        for panel in figure.axes:  # ticks are made when drawn, outside this style
            panel.tick_params(labelfontfamily=_FONTS, labelsize=9, length=0)


@contextmanager
def _panels(
    count: int, width: float, height: float, names: float = 0
) -> Iterator[tuple[Figure, list[Axes]]]:
    """`names` is the width for the systems' names, which the panels then share."""
    across = min(_PANELS_ACROSS, count)
    down = math.ceil(count / across)
    with _figure(names + width * across, height * down) as figure:
        panels = list(figure.subplots(down, across, sharey=bool(names), squeeze=False).ravel())
        for panel in panels[count:]:
            panel.set_visible(False)
        yield figure, panels[:count]


def _draw_intervals(panel: Axes, scores: list[Score], baseline: str | None) -> None:
    axis = _axis(scores)
    for place, (score, (value, low, high)) in enumerate(zip(scores, axis.points, strict=True)):
        if score.system == baseline:
            panel.axvline(value, color=_GREY, linestyle=":", linewidth=1)
        colour = _NEUTRAL if baseline is None else _colour(score)
        marker = "D" if score.p_value < SIGNIFICANT else "o"
        panel.plot([low, high], [place, place], color=colour, linewidth=2, alpha=0.55)
        panel.plot(value, place, marker, color=colour, markersize=5.5)
    panel.set_title(axis.label)
    panel.locator_params(axis="x", nbins=6)
    panel.grid(axis="x")


def _colour(score: Score) -> str:
    if not score.p_value < SIGNIFICANT:
        return _GREY
    if score.higher_is_better is None:
        return "black"
    return _BETTER if (score.delta > 0) == score.higher_is_better else _WORSE


def _axis(scores: list[Score]) -> _Axis:
    first = scores[0]
    scale = 100 if first.percent else 1
    unit = translate(mode_name(first.mode)) + (", × 100" if first.percent else "")
    unit += ", " + translate(_("corrected")) if first.labelled else ""
    label = f"{_short(title(first))} ({unit})"
    return _Axis(label, [(scale * s.value, scale * s.low, scale * s.high) for s in scores])


def _fallback_axis(record: Record, column: str) -> _Axis:
    table = record.table("lengths").set_index("system").loc[record.systems]
    label, scale = translate(_("mean length in characters")), 1
    if column == "distinct2":
        label, scale = f"distinct2 ({translate(mode_name(table['mode'].iloc[0]))}, × 100)", 100
    return _Axis(label, [(scale * value, math.nan, math.nan) for value in table[column]])


def _short(name: str) -> str:
    name = shown(name)
    half = _NAME_CHARACTERS // 2
    return name if len(name) <= _NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"
