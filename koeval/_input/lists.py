"""A corpus from lists, tuples, arrays or Series."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from numbers import Real
from typing import Any, TypeGuard

import numpy as np

from koeval._corpus import ONLY_SYSTEM, Corpus, Row, Turn
from koeval._input.conversations import every_reply, is_conversation, turns_of
from koeval._input.rows import checked, is_plain_text, passages_of, real_references, source_of
from koeval._input.table import ReadOptions, as_name
from koeval._text.validation import as_list, checked_text, is_missing, plain_value
from koeval._util.arrays import is_frame, is_series
from koeval._util.errors import InputError, first_few
from koeval._util.messages import _


def corpus_of_lists(
    systems: Mapping[str, object],
    references: object,
    *,
    sources: object = None,
    ids: object = None,
    groups: object = None,
    columns: Mapping[str, object] | None = None,
    histories: object = None,
    turns: str = "last",
    labels: bool = False,
) -> Corpus:
    """The lists are paired by position. With `labels`, a number may stand for a text."""
    titles = {s: "predictions" if s == ONLY_SYSTEM else f"predictions[{s!r}]" for s in systems}
    others = {"references": references, "sources": sources, "ids": ids, "groups": groups}
    others["histories"] = histories
    if ReadOptions(turns=turns).turns == "all" and histories is None:
        raise InputError(_("Scoring all turns needs histories, or a data frame with 'messages'."))
    extra = _columns(columns, list(systems))
    given = {titles[system]: values for system, values in systems.items()}
    given |= {name: values for name, values in others.items() if values is not None}
    given |= dict(each for of_system in extra.values() for each in of_system.values())
    lists = {name: as_list(values, name) for name, values in given.items()}
    size = one_length(lists)
    warnings = _misleading_indexes(given)

    wanted: Any = repeat(())
    if references is not None:
        wanted = [_references(each, n, labels) for n, each in enumerate(lists["references"])]
    documents: Any = repeat(None) if sources is None else _sources(lists["sources"])
    passages: Any = repeat(())
    if sources is not None:
        passages = [passages_of(plain_value(each), "sources") for each in lists["sources"]]
    earlier: Any = repeat(()) if histories is None else _histories(lists["histories"])
    names = list(map(str, range(size))) if ids is None else _names(lists["ids"], "ids")
    units: Any = repeat(None) if groups is None else _names(lists["groups"], "groups")
    rows: list[Row] = []
    for system, title in titles.items():
        own = [map(plain_value, lists[where]) for where, values in extra[system].values()]
        cells = zip(*own, strict=True)
        extras: Any = [dict(zip(extra[system], each, strict=True)) for each in cells] or repeat({})
        predictions = _texts(lists[title], title, labels)
        parts = (names, predictions, wanted, documents, units, extras, earlier, passages)
        rows += map(Row, repeat(system), *parts)
    return Corpus(list(checked(every_reply(rows) if turns == "all" else rows, warnings)), warnings)


def _columns(columns: Any, systems: list[str]) -> dict[str, dict[str, tuple[str, object]]]:
    """For each system and column: its name in a message, and its values."""
    if not (isinstance(columns, Mapping | None) or is_frame(columns)):
        raise InputError(_("columns must map names to lists, or to a list for each system."))
    found: dict[str, dict[str, tuple[str, object]]] = {system: {} for system in systems}
    for name, values in () if columns is None else columns.items():
        where = f"columns[{name!r}]"
        own = {as_name(k): v for k, v in values.items()} if isinstance(values, Mapping) else None
        if own is not None and own.keys() != found.keys():
            raise InputError(
                _(
                    "{where} must have a list for each system: {names}.",
                    where=where,
                    names=first_few(systems),
                )
            )
        for system in systems:
            found[system][str(name)] = (
                (f"{where}[{system!r}]", own[system]) if own else (where, values)
            )
    return found


def one_length(lists: dict[str, list[Any]]) -> int:
    (first, size), *rest = ((name, len(values)) for name, values in lists.items())
    for name, length in rest:
        if length == size:
            continue
        message = _(
            "{first} has {count:,} items, but {second} has {other:,}.",
            first=first,
            count=size,
            second=name,
            other=length,
        )
        inner = [len(each) for each in lists[name] if isinstance(each, list | tuple | np.ndarray)]
        if name == "references" and inner and inner == [size] * length:
            message += " " + _(
                "The references look transposed: references[i] must hold those of predictions[i]."
                " Use list(zip(*references))."
            )
        raise InputError(message)
    return size


def _misleading_indexes(given: Mapping[str, object]) -> list[str]:
    indexes = {name: each.index for name, each in given.items() if is_series(each)}
    first = next(iter(indexes), "")
    return [
        _(
            "{first} and {second} have one index in different orders, but are paired by position.",
            first=first,
            second=name,
        )
        for name, index in indexes.items()
        if not index.equals(indexes[first]) and set(index) == set(indexes[first])
    ]


def _text(value: object, where: str, labels: bool) -> str:
    is_label = labels and isinstance(value, Real | np.bool_) and not is_missing(value)
    return checked_text(str(value) if is_label else value, where)


def _texts(values: Sequence[Any], name: str, labels: bool) -> list[str]:
    return [
        v if is_plain_text(v) else _text(v, f"{name}[{n}]", labels) for n, v in enumerate(values)
    ]


def _references(value: Any, row: int, labels: bool) -> tuple[str, ...]:
    if is_plain_text(value):
        return (value,)
    where = f"references[{row}]"
    if not _is_list(value):
        return () if is_missing(value) else (_text(value, where, labels),)
    items = enumerate(as_list(value, where))
    return real_references(
        [None if is_missing(item) else _text(item, f"{where}[{n}]", labels) for n, item in items]
    )


def _sources(values: Sequence[Any]) -> list[str]:
    """A source may be a list of passages or turns."""
    return [
        source_of(plain_value(value), f"sources[{row}]")
        if _is_list(value)
        else _text(value, f"sources[{row}]", False)
        for row, value in enumerate(values)
    ]


def _histories(values: Sequence[Any]) -> list[tuple[Turn, ...]]:
    """A history is a list of messages, or one text that the user said."""
    return [
        (Turn("user", checked_text(value, f"histories[{row}]")),)
        if isinstance(value, str) and not is_conversation(value)
        else turns_of([] if is_missing(value) else value, f"histories[{row}]")
        for row, value in enumerate(values)
    ]


def _names(values: Sequence[object], name: str) -> list[str]:
    for row, value in enumerate(values):
        if is_missing(value):
            raise InputError(_("{where} is missing.", where=f"{name}[{row}]"))
    return list(map(as_name, values))


def _is_list(value: object) -> TypeGuard[Collection[Any]]:
    return isinstance(value, list | tuple | np.ndarray) or is_series(value)
