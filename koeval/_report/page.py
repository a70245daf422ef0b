"""The report: one HTML file that needs nothing else."""

import math
from collections import Counter
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from koeval._explain.correction import disagreements
from koeval._output import findings, labels, legend, ranking, tables
from koeval._output.font import embedded_font
from koeval._output.verdict import verdict
from koeval._record import SIGNIFICANT, Record, Score
from koeval._report.data import script_data
from koeval._saved.storage import to_json
from koeval._util.errors import shown
from koeval._util.messages import _, language
from koeval._version import __version__

_TOKENS_SHOWN = 12


def report(record: Record) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("koeval._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_readable,
    )
    environment.filters["number"] = tables.number
    found = findings.read_findings(record)
    counts = findings.fault_counts(found)
    omitting = {(each.system, each.id) for each in found if each.kind == findings.MISSING}
    kinds = [kind for kind, rows in sum(counts.values(), Counter()).most_common()]
    page = environment.get_template("report.html").render(
        _=_,
        lang=language.get(),
        record=record,
        tables=tables,
        legend=legend,
        ranking=ranking,
        significant=SIGNIFICANT,
        verdict=verdict(record, found),
        systems=ranking.display_order(record),
        counts=counts,
        label_grids=labels.label_grids(record),
        disagreements=_lines(disagreements(record)) if "labels" in record.table_names else [],
        omissions=Counter(system for system, id in omitting),
        kinds={kind: findings.kind_name(kind) for kind in kinds},
        bars={key: _bars(scores) for key, scores in record.by_key().items()},
        floors={(r["system"], r["metric"]): r["floor"] for r in _lines(record.table("floors"))},
        lengths={row["system"]: row for row in _lines(record.table("lengths"))},
        tokens=_tokens(record.table("tokens")),
        # With "<" escaped, no text can close the script element or open a comment in it.
        data=Markup(to_json(script_data(record, found)).replace("<", "\\u003c")),
        version=__version__,
    )
    return page.replace("FONT_DATA", embedded_font(page), 1)


def _readable(value: object) -> object:
    """Every value that the template prints passes through here."""
    return shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _lines(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _tokens(table: pd.DataFrame) -> dict[tuple[str, str], list[Any]]:
    found: dict[tuple[str, str], list[Any]] = {}
    for line in _lines(table):
        found.setdefault((line["system"], line["kind"]), []).append(line)
    return {key: lines[:_TOKENS_SHOWN] for key, lines in found.items()}


def _bars(scores: list[Score]) -> dict[str, list[float]]:
    """By system: the low end, the value and the high end, in per cent of the plot's width."""
    points = {
        s.system: [s.value if math.isnan(each) else each for each in (s.low, s.value, s.high)]
        for s in scores
        if math.isfinite(s.value)
    }
    every = [each for own in points.values() for each in own]
    low, high = min(every, default=0), max(every, default=0)
    return {
        system: [round(100 * (each - low) / (high - low), 1) if high > low else 50 for each in own]
        for system, own in points.items()
    }
