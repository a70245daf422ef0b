"""The rows where a system and the baseline are furthest apart."""

from __future__ import annotations

from koeval._errors import InputError, require_whole_number
from koeval._pandas import pd
from koeval._record import Record


def largest(record: Record, key: str | None, count: int) -> pd.DataFrame:
    require_whole_number("count", count, 1)
    rows = record.table("rows")
    keys = [each for each in record.by_key() if each in rows.columns]
    if not keys or (key is not None and key not in keys):
        raise InputError(f"{key or 'Each metric here'} gives a row no value of its own.")
    key = key or keys[0]
    base = rows[rows["system"] == record.baseline].set_index("id")
    others = rows[rows["system"] != record.baseline]
    shown = [
        name for name in ("system", "id", "prediction", "references", "source") if name in rows
    ]
    table = others[shown].assign(value=others[key], baseline_value=others["id"].map(base[key]))
    table.insert(2, "delta", table["value"] - table["baseline_value"])
    table.insert(4, "baseline_prediction", others["id"].map(base["prediction"]))
    ranked = table.sort_values("delta", key=abs, ascending=False, kind="stable")
    return ranked.groupby("system").head(count).reset_index(drop=True)
