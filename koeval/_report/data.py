"""The data that the report's script reads."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd

from koeval._explain.slices import LENGTH, label_of, length_of
from koeval._output.findings import Finding
from koeval._record import NOTES_SUFFIX, TEXT_COLUMNS, Record
from koeval._saved.storage import to_json
from koeval._text.clean import clean
from koeval._text.validation import is_missing

Place = Callable[[str], int]


def row_data(record: Record, found: list[Finding]) -> dict[str, Any]:
    rows, marks = record.table("rows"), record.table("marks")
    texts: dict[str, int] = {}

    def place(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def placed(cells: "pd.Series[Any]") -> list[int | None]:
        return [None if is_missing(cell) else place(_as_text(cell)) for cell in cells.tolist()]

    number_of = {each: n for n, each in enumerate(zip(rows["system"], rows["id"], strict=True))}
    scored = {key + end for key in record.by_key() for end in ("", NOTES_SUFFIX)}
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
    found: list[Finding], number_of: dict[Any, int], predictions: list[str], place: Place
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


def slice_data(record: Record) -> list[dict[str, Any]]:
    """For each column: its slices, each row's slice, and the scores."""
    rows = record.table("rows")
    found = []
    for column, table in record.table("slices").groupby("column", sort=False):
        labels = list(dict.fromkeys(table["slice"]))
        name = next((n for n in (f"input.{column}", column) if n in rows), None)
        cells = _lengths(rows) if name is None and column == LENGTH else rows.get(name, [])
        codes = {label: _slice_of(label, labels) for label in set(map(label_of, cells))}
        found.append(
            {
                "column": column,
                "labels": labels,
                "ofRow": [codes[label_of(cell)] for cell in cells],
                "scores": table[["slice", "system", "metric", "n", "value"]].to_dict("records"),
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
