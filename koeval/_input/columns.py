"""Which column plays which part, decided from a table's first record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from koeval._errors import InputError, first_few
from koeval._input import names
from koeval._input.layout import LINE, Layout
from koeval._input.paths import ABSENT, value_at


@dataclass(frozen=True, kw_only=True)
class Columns:
    predictions: Sequence[str] = ()  # several are as many systems
    references: Sequence[str] = ()
    source: str | None = None
    id: str | None = None
    system: str | None = None
    group: str | None = None

    def used(self) -> set[str | None]:
        return {*self.predictions, *self.references, self.source, self.id, self.system, self.group}


def find_columns(
    record: Mapping[str, Any], table: str, layout: Layout, holds: str, joined: bool
) -> Columns:
    """`holds` is "predictions", "references" or "sources". If tables are `joined`, a column that
    the user named need only be in the one whose part it is.
    """
    finder = _Finder(record, table, layout, joined)
    predictions: list[str] = []
    references: list[str] = []
    if holds == "predictions":
        if finder.usual(names.REFERENCE, numbered=True):  # then a label is a category, no answer
            finder.taken.update(finder.usual(names.LABEL))
        predictions = finder.named(layout.prediction, required=True) or finder.one_text(
            "prediction", names.PREDICTION, names.EITHER, names.LAST_RESORT
        )
        finder.taken.update(predictions)
        references = finder.named(layout.reference) or finder.references(names.REFERENCE)
        # In a table of summaries and labels, neither can be told to be the reference.
        is_clear = layout.prediction or names.unnumbered(predictions[0]) in names.PREDICTION
        if not references and is_clear and not joined:
            references = finder.references(names.EITHER)
    elif holds == "references":
        references = finder.named(layout.reference, required=True) or finder.references(
            names.REFERENCE, names.EITHER, names.LAST_RESORT
        )
        if not references:
            raise finder.missing("no column of references. Name one with --reference-column")
    finder.taken.update(references)
    source = finder.single(layout.source, names.SOURCE)
    if holds == "sources" and source is None:
        source = finder.one_text("source", names.LAST_RESORT)[0]
    return Columns(
        predictions=predictions,
        references=references,
        source=source,
        id=finder.single(layout.id, names.ID),
        system=finder.single(layout.system, names.SYSTEM) if holds == "predictions" else None,
        group=finder.single(layout.group, names.GROUP),
    )


class _Finder:
    def __init__(self, record: Mapping[str, Any], table: str, layout: Layout, joined: bool) -> None:
        self._record = record
        self._table = table
        self._joined = joined
        given = set(map(names.plain, layout.names()))
        self.taken = {column for column in record if names.plain(column) in given}

    def named(self, paths: Sequence[str], *, required: bool = False) -> list[str]:
        if list(self._record) == [LINE]:
            return []
        absent = [path for path in paths if value_at(self._record, path) is ABSENT]
        if absent and (required or not self._joined):
            raise self.missing(f"no column {first_few(absent)}")
        spelled = {names.plain(column): column for column in self._record}
        present = [path for path in paths if path not in absent]
        return [p if p in self._record else spelled.get(names.plain(p), p) for p in present]

    def single(self, given: str | None, usual: Sequence[str]) -> str | None:
        return next(iter(self.named([given] if given else []) or self.usual(usual)), None)

    def one_text(self, part: str, *tiers: Sequence[str]) -> list[str]:
        found = next(filter(None, (self.usual(tier, numbered=True) for tier in tiers)), [])
        if len(found) > 1:
            raise self._ambiguous(part, found)
        if not found:
            raise self.missing(f"no column of {part}s. Name one with --{part}-column")
        return self._first_abstract(found)

    def references(self, *tiers: Sequence[str]) -> list[str]:
        found = next(filter(None, (self.usual(tier, numbered=True) for tier in tiers)), [])
        if len(set(map(names.unnumbered, found))) > 1:
            raise self._ambiguous("reference", found)
        return self._first_abstract(found)

    def missing(self, what: str) -> InputError:
        found = first_few(list(self._record), 30) or "none"
        return InputError(f"{self._table} has {what}. Columns found: {found}.")

    def _ambiguous(self, part: str, found: list[str]) -> InputError:
        return InputError(
            f"{self._table}: the {part} could be in any of {first_few(found)}. "
            f"Say which with --{part}-column."
        )

    def usual(self, usual: Sequence[str], *, numbered: bool = False) -> list[str]:
        """The columns with these names, in the order of the names."""
        spelling = names.unnumbered if numbered else names.plain
        spelled = {column: spelling(column) for column in self._record}
        found = []
        for name in usual:
            found += [name] if "." in name else [c for c in spelled if spelled[c] == name]
        return [p for p in found if p not in self.taken and _is_flat(value_at(self._record, p))]

    def _first_abstract(self, paths: list[str]) -> list[str]:
        """AI Hub's summary is the first item of `abstractive`."""
        return [
            f"{path}[0]"
            if names.plain(path) == "abstractive" and isinstance(self._record[path], list)
            else path
            for path in paths
        ]


def _is_flat(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(item is ABSENT or isinstance(item, Mapping | list) for item in items)
