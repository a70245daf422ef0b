"""Headers of two levels, as a pandas MultiIndex or merged cells make them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from koeval._input import headings
from koeval._input.layout import Layout


class View(NamedTuple):
    """The cells of a row that make one record."""

    columns: Sequence[tuple[int, str]]  # places and names
    fixed: Mapping[str, str]  # what the header itself says of the record

    def record(self, cells: Sequence[Any]) -> dict[str, Any]:
        record = {name: cells[place] for place, name in self.columns}
        return {**self.fixed, **record} if self.fixed else record


def views_of(pairs: Sequence[tuple[str, str]], layout: Layout) -> list[View]:
    """If one level says "prediction" more than once, the other names systems: a view each."""
    pairs = [
        (
            "" if headings.is_unnamed(top) else top,
            "" if headings.is_unnamed(low) or low == top else low,
        )
        for top, low in pairs
    ]
    level, systems = (0, []) if layout.prediction else _systems(pairs)
    shared = {n: pair for n, pair in enumerate(pairs) if any(pair) and pair[level] not in systems}
    columns = list(zip(shared, _flat_names(list(shared.values()), layout), strict=True))
    views = []
    for system in systems:
        own = [(n, pair[1 - level]) for n, pair in enumerate(pairs) if pair[level] == system]
        views.append(View([*columns, *own], {"system": system}))
    return views or [View(columns, {})]


def _systems(pairs: Sequence[tuple[str, str]]) -> tuple[int, list[str]]:
    """The level that names the systems, and their names."""
    for usual in (headings.PREDICTION, headings.EITHER):
        for level in (0, 1):
            found = [pair for pair in pairs if headings.plain(pair[1 - level]) in usual]
            systems = [pair[level] for pair in found if pair[level] and not _is_gold(pair[level])]
            if len(systems) == len(set(systems)) > 1:
                return level, systems
    return 0, []


def _is_gold(name: str) -> bool:
    return headings.unnumbered(name) in headings.REFERENCE


def _flat_names(pairs: Sequence[tuple[str, str]], layout: Layout) -> list[str]:
    """One level where it tells the column from the rest, and else both, as "top.low"."""
    given = set(map(headings.plain, layout.names()))
    counts = Counter(name for pair in pairs for name in pair)

    def merit(name: str) -> tuple[bool, ...]:
        is_clear = _is_gold(name) or headings.unnumbered(name) in headings.PREDICTION
        is_known, is_single = headings.is_known(name), counts[name] == 1
        return headings.plain(name) in given, is_known and is_single, is_clear, is_known, is_single

    flat: list[str] = []
    for number, (top, low) in enumerate(pairs, 1):
        name = max(filter(None, (low, top)), key=merit)
        both = ".".join(filter(None, (top, low)))
        if headings.plain(both) in given:
            flat.append(both)
        elif counts[name] > 1:
            flat.append(f"{name}{number}" if _is_gold(name) else both)
        else:
            flat.append(name)
    return flat
