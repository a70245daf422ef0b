"""The report: one HTML file that needs nothing else."""

import math
from collections import Counter
from typing import Any

import jinja2
import pandas as pd

from koeval._errors import printable
from koeval._output import findings, legend, ranking, tables, verdict
from koeval._output.findings import evidence_label
from koeval._output.font import embedded_font
from koeval._output.language import Speaker
from koeval._output.ranking import checkpoints
from koeval._output.screen import HEADLINE_METRICS
from koeval._output.tables import number
from koeval._record import SIGNIFICANT, Record, Score
from koeval._report.data import row_data, slice_data
from koeval._saved.storage import to_json
from koeval._version import __version__

_TOKENS_SHOWN = 12


def report(record: Record) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("koeval._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "printable": printable}
    say, found = Speaker(record.lang), findings.read_findings(record)
    counts = findings.fault_counts(found)
    page = environment.get_template("report.html").render(
        record=record,
        say=say,
        words=tables,
        legend=legend,
        ranking=ranking,
        significant=SIGNIFICANT,
        headline_metrics=HEADLINE_METRICS,
        winner=verdict.winner(record),
        commonest=verdict.commonest_faults(record, found),
        systems=ranking.display_order(record),
        counts=counts,
        kinds={
            k: findings.kind_name(k, say) for k, _ in sum(counts.values(), Counter()).most_common()
        },
        bars={key: _bars(scores) for key, scores in record.by_key().items()},
        floors={(r["system"], r["metric"]): r["floor"] for r in _lines(record.table("floors"))},
        lengths={row["system"]: row for row in _lines(record.table("lengths"))},
        tokens=_tokens(record.table("tokens")),
        # No text can close the script element, or open a comment in it.
        data=to_json(_data(record, found, say)).replace("<", "\\u003c"),
        version=__version__,
    )
    return page.replace("FONT_DATA", embedded_font(page), 1)


def _lines(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _tokens(table: pd.DataFrame) -> dict[Any, list[Any]]:
    groups = table.groupby(["system", "kind"], sort=False)
    return {key: _lines(group.head(_TOKENS_SHOWN)) for key, group in groups}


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


def _data(record: Record, found: list[findings.Finding], say: Speaker) -> dict[str, Any]:
    """What the page's script shows."""
    rows, keys = record.table("rows"), list(record.by_key())
    metrics = [
        {
            "key": key,
            "label": f"{tables.title(scores[0])} ({scores[0].mode})",
            "percent": scores[0].percent,
            "direction": {True: 1, False: -1, None: 0}[scores[0].higher_is_better],
            "evidence": evidence_label(scores[0].family, say),
            "scores": [[s.value, s.low, s.high] for s in scores],
            "values": rows[key].round(6).tolist() if key in rows else None,
        }
        for key, scores in record.by_key().items()
    ]
    tradeoff = ranking.quality_and_diversity(record)
    return {
        "systems": record.systems,
        "order": list(map(record.systems.index, ranking.display_order(record))),
        "compared": record.baseline is not None,
        "steps": [[record.systems.index(s), n] for s, n in checkpoints(record.systems).items()],
        "metrics": metrics,
        "headline": next((keys.index(s.key) for s in ranking.headline(record)), 0),
        "tradeoff": [keys.index(key) for key in tradeoff if key],
        "kinds": [[kind, findings.kind_name(kind, say)] for kind in {f.kind: 0 for f in found}],
        "messages": say.messages,
        "slices": slice_data(record),
        "rows": row_data(record, found),
    }
