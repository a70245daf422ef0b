"""The report: one HTML file that needs nothing else."""

import base64
import math
from typing import Any

import jinja2
import pandas as pd

from koeval._errors import printable
from koeval._output import plots, score_grids
from koeval._output.font import embedded_font
from koeval._output.grid import number
from koeval._output.storage import to_json
from koeval._record import NOTES_SUFFIX, TEXT_COLUMNS, Record, Score
from koeval._version import __version__

_TOKENS_SHOWN = 12


def report(record: Record) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("koeval._output", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "printable": printable, "verdict": _verdict}
    figures = {"intervals": plots.intervals(record)}
    if len(record.systems) > 1:
        figures["tradeoff"] = plots.tradeoff(record)
    floors = record.table("floors")
    page = environment.get_template("report.html").render(
        record=record,
        words=score_grids,
        leaders={key: _leader(scores) for key, scores in record.by_key().items()},
        floors=dict(
            zip(zip(floors["system"], floors["metric"], strict=True), floors["floor"], strict=True)
        ),
        images={name: base64.b64encode(plots.as_svg(f)).decode() for name, f in figures.items()},
        lengths={row["system"]: row for row in record.table("lengths").to_dict("records")},
        tokens=_tokens(record.table("tokens")),
        # No text can close the script element, or open a comment in it.
        data=to_json(_data(record)).replace("<", "\\u003c"),
        version=__version__,
    )
    return page.replace("FONT_DATA", embedded_font(page), 1)


def _verdict(score: Score) -> str:
    if not score.p_value < score_grids.SIGNIFICANT or score.higher_is_better is None:
        return "level"
    return "better" if (score.delta > 0) == score.higher_is_better else "worse"


def _leader(scores: list[Score]) -> float:
    """The best value, if there is a direction and the systems differ."""
    values = {score.value for score in scores if not math.isnan(score.value)}
    if len(values) < 2 or scores[0].higher_is_better is None:
        return math.nan
    return max(values) if scores[0].higher_is_better else min(values)


def _tokens(table: pd.DataFrame) -> dict[Any, list[Any]]:
    groups = table.groupby(["system", "kind"], sort=False)
    return {key: group.head(_TOKENS_SHOWN).to_dict("records") for key, group in groups}


def _data(record: Record) -> dict[str, Any]:
    """What the page's script shows. A text stands once, and rows refer to it by number."""
    rows, marks = record.table("rows"), record.table("marks")
    texts: dict[str, int] = {}

    def place(text: str | None) -> int | None:
        return None if text is None else texts.setdefault(text, len(texts))

    metrics = [
        {
            "key": key,
            "label": f"{score_grids.title(first)} ({first.mode})",
            "percent": first.percent,
            "direction": {True: 1, False: -1, None: 0}[first.higher_is_better],
            "values": rows[key].round(6).tolist() if key in rows else None,
            "notes": rows[key + NOTES_SUFFIX].tolist() if key + NOTES_SUFFIX in rows else None,
        }
        for key, (first, *_) in record.by_key().items()
    ]
    shown = {*TEXT_COLUMNS, *(key + end for key in record.by_key() for end in ("", NOTES_SUFFIX))}
    others = [name for name in rows if name not in shown]
    return {
        "systems": record.systems,
        "baseline": record.baseline,
        "metrics": metrics,
        "slices": record.table("slices").to_dict("records"),
        "id": rows["id"].tolist(),
        "system": rows["system"].map(record.systems.index).tolist(),
        "prediction": list(map(place, marks["prediction"])),
        "references": [list(map(place, each)) for each in marks["references"]],
        "source": list(map(place, rows["source"])) if "source" in rows else None,
        "matched": marks["matched"].tolist(),
        "referencesMatched": marks["references_matched"].tolist(),
        "flags": marks["flags"].tolist(),
        "columns": {name: [_brief(cell) for cell in rows[name]] for name in others},
        "texts": list(texts),
    }


def _brief(cell: object) -> object:
    return (
        cell
        if isinstance(cell, int | float) or (isinstance(cell, str) and len(cell) <= 40)
        else None
    )
