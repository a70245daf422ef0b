"""Which file format a name asks for."""

from __future__ import annotations

import math
import re
from pathlib import Path

from koeval._errors import InputError
from koeval._output import markup, sheets
from koeval._output.document import document
from koeval._pandas import pd
from koeval._record import Record
from koeval._safe_writing import replacing, write_text
from koeval._saved import storage

RESULT_SUFFIXES = (".json", ".html", ".xlsx", ".csv", ".md", ".tex")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")


def suffix_of(path: Path, known: tuple[str, ...]) -> str:
    if path.suffix.lower() not in known:
        raise InputError(f"Cannot tell the format of {path}. End its name in {', '.join(known)}.")
    return path.suffix.lower()


def save(record: Record, path: Path) -> None:
    suffix = suffix_of(path, RESULT_SUFFIXES)
    if suffix == ".json":
        write_text(path, storage.to_json(storage.whole(record)) + "\n")
    elif suffix == ".html":
        save_report(record, path)
    elif suffix == ".csv":
        save_table(record.frame(), path)
    elif suffix == ".xlsx":
        names = [
            name for name in record.table_names if name not in ("marks", "statistics", "turns")
        ]
        tables = {name: record.table(name) for name in names}
        warnings = pd.DataFrame({"warning": pd.Series(record.warnings, dtype=object)})
        with replacing(path) as draft:
            sheets.write_workbook({"scores": record.frame(), **tables, "warnings": warnings}, draft)
    else:
        setter = markup.markdown if suffix == ".md" else markup.latex
        write_text(path, setter(*document(record)))


def save_report(record: Record, path: Path) -> None:
    from koeval._output.report import report

    write_text(path, report(record))


def save_table(table: pd.DataFrame, path: Path) -> None:
    suffix = suffix_of(path, TABLE_SUFFIXES)
    if suffix in (".csv", ".tsv"):
        # Without the byte order mark, Korean Excel reads the file as CP949.
        write_text(path, sheets.delimited(table, "," if suffix == ".csv" else "\t"), "utf-8-sig")
    elif suffix == ".json":
        write_text(path, storage.to_json(table.to_dict("records")) + "\n")
    elif suffix == ".jsonl":
        write_text(path, "".join(storage.to_json(row) + "\n" for row in table.to_dict("records")))
    else:
        with replacing(path) as draft:
            if suffix == ".xlsx":
                sheets.write_workbook({"rows": table}, draft)
                return
            try:
                table.to_parquet(draft, index=False)
            except (ValueError, TypeError, NotImplementedError) as error:
                raise InputError(f"Parquet cannot hold these rows: {error}. Use .jsonl.") from error


def flat_dict(record: Record, prefix: str, intervals: bool) -> dict[str, float]:
    """MLflow takes only letters, digits and a few signs in a name."""
    flat: dict[str, float] = {}
    for score in record.scores:
        parts = [score.system, score.key] if len(record.systems) > 1 else [score.key]
        name = prefix + "/".join(re.sub(r"[^\w.-]", "_", p.replace("+", "p")) for p in parts)
        while name in flat:
            name += "_"
        flat[name] = score.value
        more = {"low": score.low, "high": score.high} if intervals else {}
        more |= {"delta": score.delta, "p_value": score.p_value}
        flat |= {f"{name}_{part}": value for part, value in more.items() if not math.isnan(value)}
    return flat
