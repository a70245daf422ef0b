"""A corpus from lists, tuples, arrays or Series."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from koeval._corpus import ONLY_SYSTEM, Corpus, Row
from koeval._errors import InputError
from koeval._input.cells import as_name
from koeval._input.files import checked
from koeval._limits import MAX_TEXT_CHARACTERS
from koeval._text.checks import as_list, checked_text, is_missing


def corpus_of_lists(
    systems: Mapping[str, object],
    references: object,
    *,
    sources: object = None,
    ids: object = None,
    groups: object = None,
    columns: Mapping[str, object] | None = None,
    labels: bool = False,
) -> Corpus:
    """All are paired by position. With `labels`, a number may stand for a text."""
    titles = {s: "predictions" if s == ONLY_SYSTEM else f"predictions[{s!r}]" for s in systems}
    others = {"references": references, "sources": sources, "ids": ids, "groups": groups}
    extra = {f"columns[{name!r}]": values for name, values in dict(columns or {}).items()}
    given = {titles[system]: values for system, values in systems.items()}
    given |= {name: values for name, values in others.items() if values is not None} | extra
    lists = {name: as_list(values, name) for name, values in given.items()}
    size = _one_length(lists)
    warnings = _misleading_indexes(given)

    wanted: Any = repeat(())
    if references is not None:
        wanted = [_references(each, n, labels) for n, each in enumerate(lists["references"])]
    documents: Any = repeat(None) if sources is None else _texts(lists["sources"], "sources", False)
    names = list(map(str, range(size))) if ids is None else _names(lists["ids"], "ids")
    units: Any = repeat(None) if groups is None else _names(lists["groups"], "groups")
    extras: Any = repeat({})
    if extra:
        cells = zip(*(lists[title] for title in extra), strict=True)
        extras = [dict(zip(map(str, dict(columns or {})), each, strict=True)) for each in cells]
    rows: list[Row] = []
    for system, title in titles.items():
        predictions = _texts(lists[title], title, labels)
        rows += map(Row, repeat(system), names, predictions, wanted, documents, units, extras)
    return Corpus(list(checked(rows)), warnings)


def _one_length(lists: dict[str, list[Any]]) -> int:
    (first, size), *rest = ((name, len(values)) for name, values in lists.items())
    for name, length in rest:
        if length == size:
            continue
        message = f"{first} has {size:,} items, but {name} has {length:,}."
        inner = [len(each) for each in lists[name] if isinstance(each, list | tuple | np.ndarray)]
        if name == "references" and inner and inner == [size] * length:
            message += (
                " The references look transposed: references[i] must hold those of predictions[i]."
                " Use list(zip(*references))."
            )
        raise InputError(message)
    return size


def _misleading_indexes(given: Mapping[str, object]) -> list[str]:
    indexes = {name: each.index for name, each in given.items() if isinstance(each, pd.Series)}
    first = next(iter(indexes), "")
    return [
        f"{first} and {name} have one index in different orders, but are paired by position."
        for name, index in indexes.items()
        if not index.equals(indexes[first]) and set(index) == set(indexes[first])
    ]


def _text(value: object, where: str, labels: bool) -> str:
    is_label = labels and isinstance(value, Real | np.bool_) and not is_missing(value)
    if is_label:
        return as_name(int(value) if isinstance(value, bool | np.bool_) else value)
    return checked_text(value, where)


def _is_fine(value: object) -> bool:
    return type(value) is str and len(value) <= MAX_TEXT_CHARACTERS


def _texts(values: Sequence[Any], name: str, labels: bool) -> list[str]:
    return [v if _is_fine(v) else _text(v, f"{name}[{n}]", labels) for n, v in enumerate(values)]


def _references(value: Any, row: int, labels: bool) -> tuple[str, ...]:
    if _is_fine(value):
        return (value,)
    where = f"references[{row}]"
    if not isinstance(value, list | tuple | np.ndarray | pd.Series):
        return (_text(value, where, labels),)
    if not len(value):
        raise InputError(f"{where} is an empty list.")
    return tuple(_texts(as_list(value, where), where, labels))


def _names(values: Sequence[object], name: str) -> list[str]:
    for row, value in enumerate(values):
        if is_missing(value):
            raise InputError(f"{name}[{row}] is missing.")
    return list(map(as_name, values))
