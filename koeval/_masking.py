"""--mask: hides personal data in a finished result.

Everything that koeval prints or writes is made from a `Record`, so `masked` is the one place that
hides it. Each letter or digit becomes a star, so the spans of findings stay valid.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from koeval._record import Cases, FailingRow, GateResult, Record, Score, as_frame
from koeval._text.clean import clean
from koeval._util.arrays import pd
from koeval._util.messages import Message, translate, with_translation

if TYPE_CHECKING:
    from koeval._korean.findings import Finding

_CHARACTER = re.compile(r"[^\W_]")
# A quotation or a token may hold only a piece of a number, which the detector cannot recognize.
_PIECE = re.compile(r"\d{4,}|[A-Za-z]{4,}")
_SURE = 0.5
_NAME_COLUMNS = ("system", "id", "after", "group", "slice")
_OWN_COLUMNS = ("metric", "kind", "mode", "roles", "flags", "signature")  # they hold no user's text
_LONG_NUMBER = 1e9


def mask_text(text: str, known: str = "") -> str:
    """Hides what the detector finds, and any piece of the `known` personal data."""
    if isinstance(text, Message):
        english, korean = (_hidden(translate(text, lang), known) for lang in ("en", "ko"))
        return with_translation(english, {english: korean})
    return _hidden(text, known)


def masked(record: Record) -> Record:
    """A copy without personal data. The scores are unchanged."""
    mask = Mask(record.table(name) for name in ("rows", "turns") if name in record.table_names)

    def table(name: str) -> pd.DataFrame:
        stored = record.table(name)
        if name == "marks":  # it has a line for each row, but no ids
            return mask.table(stored, [mask.known[id] for id in record.table("rows")["id"]])
        if name == "tokens":
            return mask.table(stored, [" ".join(filter(None, mask.known.values()))] * len(stored))
        return stored if name == "statistics" else mask.table(stored)

    def score(old: Score) -> Score:
        parts, remark = mask_value(old.parts), mask_text(old.remark)
        return replace(old, system=mask.name(old.system), parts=parts, remark=remark)

    def gate(old: GateResult) -> GateResult:
        rows = [
            FailingRow(mask.name(row.id), mask_text(row.note, mask.known.get(row.id, "")))
            for row in old.newly_failing
        ]
        failure = mask_text(old.failure)
        return replace(old, system=mask.name(old.system), failure=failure, newly_failing=rows)

    def cases(old: Cases) -> Cases:
        ids = (list(map(mask.name, each)) for each in (old.added, old.removed, old.changed))
        return Cases(mask.name(old.system), old.shared, *ids)

    return replace(
        record,
        scores=list(map(score, record.scores)),
        warnings=list(map(mask_text, record.warnings)),
        baseline=record.baseline and mask.name(record.baseline),
        layout=mask_text(record.layout),
        gates=list(map(gate, record.gates)),
        cases=list(map(cases, record.cases)),
        makers={name: partial(table, name) for name in record.table_names},
        tables={},
        masked=record.masked or any(mask.known.values()),
    )


def masked_table(table: pd.DataFrame) -> pd.DataFrame:
    """For a table that is no part of a record."""
    return Mask([table] if "id" in table else []).table(table)


class Mask:
    """Learns the personal data of each id from tables that hold its whole texts."""

    def __init__(self, tables: Iterable[pd.DataFrame]) -> None:
        texts: dict[str, set[str]] = {}
        for table in tables:
            for line in table.to_dict("records"):
                texts.setdefault(line["id"], set()).update(_texts_in(line))
        self.known = {id: known_in(list(own)) for id, own in texts.items()}
        self._names: dict[str, str] = {}
        self._uses: Counter[str] = Counter()
        for id in sorted(texts):  # so that the numbering does not depend on the order of rows
            self.name(id)

    def name(self, name: str) -> str:
        """Ids and other names must stay distinct, so masked ones are numbered.

        A long number without a label is left alone here: as a name, it is usually a serial number.
        """
        if name not in self._names:
            hidden = _starred(name, _sure_findings(name))
            self._uses[hidden] += 1
            self._names[name] = name if hidden == name else f"{hidden} #{self._uses[hidden]}"
        return self._names[name]

    def table(self, table: pd.DataFrame, known: list[str] | None = None) -> pd.DataFrame:
        """`known` is the personal data that each line may quote; by default, its id's."""
        if known is None:
            known = [self.known.get(id, "") for id in table.get("id", [""] * len(table))]
        columns: dict[Any, Any] = {}
        for name, column in table.items():
            cells = column.tolist()
            if name in _NAME_COLUMNS:
                hidden = [self.name(cell) if isinstance(cell, str) else cell for cell in cells]
            else:
                hidden = cells if name in _OWN_COLUMNS else list(map(mask_value, cells, known))
            columns[name] = column.reset_index(drop=True) if hidden == cells else hidden
        return as_frame(columns)


def known_in(texts: list[Any]) -> str:
    """The letters and digits of the personal data in these texts, which may be nested."""
    forms = {form for text in _texts_in(texts) for form in (text, clean(text))}
    found = {_plain(text[f.start : f.end]) for text in forms for f in _findings(text)}
    return " ".join(sorted(found))


def mask_value(value: Any, known: str = "") -> Any:
    """Any cell: a text, a number, or a list or mapping of them."""
    if isinstance(value, str):
        return mask_text(value, known)
    if isinstance(value, list | tuple):
        return [mask_value(item, known) for item in value]
    if isinstance(value, Mapping):
        return {mask_value(key): mask_value(item, known) for key, item in value.items()}
    if isinstance(value, int | float) and value >= _LONG_NUMBER and value % 1 == 0:
        digits = str(int(value))
        # A float may be a metric's value, so it is hidden only if the detector is sure.
        found = _findings(digits) if isinstance(value, int) else _sure_findings(digits)
        return "*" * len(digits) if found else value
    return value


def mask_token(token: str, known: str) -> str:
    """A token may be a single digit, so here a piece of any length is hidden."""
    return _CHARACTER.sub("*", token) if _plain(token) in known else mask_text(token, known)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(item)


def _hidden(text: str, known: str) -> str:
    text = _starred(text, _findings(text))
    if not known:
        return text
    return _PIECE.sub(lambda run: "*" * len(run[0]) if _plain(run[0]) in known else run[0], text)


def _findings(text: str) -> list[Finding]:
    from koeval._korean.personal_data import find_personal_data  # slow to import

    return find_personal_data(text)


def _sure_findings(text: str) -> list[Finding]:
    return [each for each in _findings(text) if each.confidence >= _SURE]


def _starred(text: str, findings: list[Finding]) -> str:
    characters = list(text) if findings else []
    for each in findings:
        characters[each.start : each.end] = _CHARACTER.sub("*", text[each.start : each.end])
    return "".join(characters) or text


def _plain(text: str) -> str:
    return "".join(_CHARACTER.findall(unicodedata.normalize("NFKC", text))).lower()
