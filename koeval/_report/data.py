"""The data that the report's script reads."""

import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from koeval._explain.slices import LENGTH, label_of, length_of
from koeval._output import ranking, tables
from koeval._output.findings import RowFinding, evidence_label, kind_name
from koeval._record import METRIC_SUFFIXES, TEXT_COLUMNS, Record
from koeval._saved.storage import to_json
from koeval._text.clean import clean
from koeval._text.validation import is_missing
from koeval._util.messages import language, lookup, translate

_TEMPLATES = Path(__file__).parent / "templates"

Place = Callable[[str], int]


def script_data(record: Record, found: list[RowFinding]) -> dict[str, Any]:
    rows, keys = record.table("rows"), list(record.by_key())
    metrics = [
        {
            "key": key,
            "label": translate(tables.label(scores[0])),
            "percent": scores[0].percent,
            "direction": {True: 1, False: -1, None: 0}[scores[0].higher_is_better],
            "evidence": translate(evidence_label(scores[0].family)),
            "scores": [[s.value, s.low, s.high] for s in scores],
            "values": rows[key].round(6).tolist() if key in rows else None,
        }
        for key, scores in record.by_key().items()
    ]
    steps = ranking.checkpoints(record.systems)
    return {
        "systems": record.systems,
        "order": list(map(record.systems.index, ranking.display_order(record))),
        "compared": record.baseline is not None,
        "steps": [[record.systems.index(system), step] for system, step in steps.items()],
        "metrics": metrics,
        "headline": next((keys.index(s.key) for s in ranking.headline(record)), 0),
        "tradeoff": [keys.index(key) for key in ranking.quality_and_diversity(record) if key],
        "kinds": [[kind, translate(kind_name(kind))] for kind in sorted({f.kind for f in found})],
        "messages": _script_messages(),
        "slices": _slices(record),
        "rows": _rows(record, found),
    }


def _script_messages() -> dict[str, str]:
    """The template of each message that the scripts use, in the report's language."""
    scripts = "".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob("*.js")))
    return {key: lookup(key, language.get()) for key in re.findall(r'\b_\("([^"]*)"', scripts)}


def _rows(record: Record, found: list[RowFinding]) -> dict[str, Any]:
    """Each text is stored once, in "texts". The other columns hold its place there."""
    rows, marks = record.table("rows"), record.table("marks")
    texts: dict[str, int] = {}

    def place(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def placed(cells: "pd.Series[Any]") -> list[int | None]:
        return [None if is_missing(cell) else place(_as_text(cell)) for cell in cells.tolist()]

    number_of = {each: n for n, each in enumerate(zip(rows["system"], rows["id"], strict=True))}
    scored = {key + end for key in record.by_key() for end in METRIC_SUFFIXES}
    own = {*TEXT_COLUMNS, *scored, *(["previous_turn"] if "turns" in record.table_names else [])}
    systems = {name: n for n, name in enumerate(record.systems)}
    return {
        "id": placed(rows["id"]),
        "system": [systems[name] for name in rows["system"]],
        "prediction": list(map(place, marks["prediction"])),
        "matched": marks["matched"].tolist(),
        "references": [list(map(place, each)) for each in marks["references"]],
        "referencesMatched": marks["references_matched"].tolist(),
        "source": placed(rows["source"]) if "source" in rows else [],
        "turns": _turns(record, number_of, place),
        "findings": _findings(found, number_of, marks["prediction"].tolist(), place),
        "columns": [[str(n), placed(rows[n])] for n in rows if n not in own or n == "group"],
        "texts": list(texts),
    }


def _as_text(cell: object) -> str:
    """Cleaned, as the quotations in findings are."""
    if isinstance(cell, list | tuple | dict):
        return to_json(cell)
    return clean(cell) if isinstance(cell, str) else str(cell)


def _turns(record: Record, number_of: dict[Any, int], place: Place) -> dict[int, Any]:
    found: dict[int, Any] = {}
    if "turns" in record.table_names:
        for line in record.table("turns").to_dict("records"):
            row, after = (number_of.get((line["system"], line[n])) for n in ("id", "after"))
            turns = zip(line["roles"], map(place, map(clean, line["texts"])), strict=False)
            if row is not None and row not in found:
                found[row] = {"after": after if after in found else None, "turns": list(turns)}
    return found


def _findings(
    found: list[RowFinding], number_of: dict[Any, int], predictions: list[str], place: Place
) -> dict[int, list[dict[str, Any]]]:
    by_row: dict[int, list[dict[str, Any]]] = {}
    for each in sorted(found, key=lambda each: not each.is_wrong):
        if (row := number_of.get((each.system, each.id))) is None:
            continue
        start, end = each.start, each.end
        if not (end > start and predictions[row].startswith(each.text, start)):
            is_unique = bool(each.text) and predictions[row].count(each.text) == 1
            start = predictions[row].find(each.text) if is_unique else 0
            end = start + len(each.text) if is_unique else 0
        by_row.setdefault(row, []).append(
            {
                "metric": each.metric,
                "kind": each.kind,
                "fault": each.is_fault,
                "span": [start, end],
                "text": place(each.text),
                "evidence": place(each.reference),
            }
        )
    return by_row


def _slices(record: Record) -> list[dict[str, Any]]:
    """For each column: its slices, each row's slice, and the scores."""
    rows = record.table("rows")
    found = []
    slices = record.table("slices")
    for column in dict.fromkeys(slices["column"]):
        table = slices[slices["column"] == column]
        labels = list(dict.fromkeys(table["slice"]))
        name = next((n for n in (f"input.{column}", column) if n in rows), None)
        cells = _lengths(rows) if name is None and column == LENGTH else rows.get(name, [])
        codes = {label: _slice_of(label, labels) for label in set(map(label_of, cells))}
        found.append(
            {
                "name": translate(tables.slice_name(column)),
                "labels": [translate(tables.slice_name(label)) for label in labels],
                "ofRow": [codes[label_of(cell)] for cell in cells],
                "scores": [
                    line | {"slice": labels.index(line["slice"])}
                    for line in table[["slice", "system", "metric", "n", "value"]].to_dict(
                        "records"
                    )
                ],
            }
        )
    return found


def _lengths(rows: pd.DataFrame) -> list[int]:
    texts = rows.reindex(columns=["references", "source", "prediction"]).to_numpy(dtype=object)
    return [
        length_of(
            references if isinstance(references, list) else (),
            source if isinstance(source, str) else None,
            prediction,
        )
        for references, source, prediction in texts.tolist()
    ]


def _slice_of(label: str, labels: list[str]) -> int | None:
    """A slice is named by its value, or by a range of numbers such as 10–25."""
    if label in labels:
        return labels.index(label)
    with suppress(ValueError):
        ends = [float(each.rpartition("–")[2]) for each in labels if each != label_of(None)]
        return bisect_left(ends, min(float(label), float(f"{float(label):g}")))
    return None
