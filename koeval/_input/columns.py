"""Which column plays which part, decided from a table's first record."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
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
    doubts: Sequence[str] = ()

    def used(self) -> set[str | None]:
        return {*self.predictions, *self.references, self.source, self.id, self.system, self.group}


def find_columns(
    record: Mapping[str, Any], table: str, layout: Layout, holds: str, beside: Collection[str]
) -> Columns:
    """`holds` is "predictions", "references" or "sources", and `beside` says what other tables
    hold. A column that the user named need only be in one of them.
    """
    finder = _Finder(record, table, layout, joined=bool(beside))
    predictions = finder.predictions(layout) if holds == "predictions" else []
    references: list[str] = []
    if predictions:
        references = finder.named(layout.reference) or finder.references(names.REFERENCE)
        # In a table of summaries and labels, neither can be told to be the reference.
        is_clear = layout.prediction or names.unnumbered(predictions[0]) in names.PREDICTION
        if not references and is_clear and not layout.reference and "references" not in beside:
            references = finder.references(names.EITHER)
    elif holds == "references":
        references = finder.named(layout.reference, required=True) or finder.references(
            names.REFERENCE, names.EITHER, names.LAST_RESORT
        )
        if not references:
            raise finder.missing("no column of references. Name one with --reference-column")
    finder.taken.update(references)
    source = finder.source(layout.source)
    if holds == "sources" and source is None:
        source = finder.only("source", finder.usual(names.LAST_RESORT))
    columns = Columns(
        predictions=predictions,
        references=references,
        source=source,
        id=finder.first(layout.id, names.ID),
        system=finder.system(layout.system) if predictions else None,
        group=finder.first(layout.group, names.GROUP),
    )
    return replace(columns, doubts=finder.doubts(columns, layout))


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

    def predictions(self, layout: Layout) -> list[str]:
        if self.usual(names.REFERENCE, numbered=True):  # then a label is a category, no answer
            self.taken.update(self.usual(names.LABEL))
        found = self.named(layout.prediction, required=True)
        if not found:
            found = self.usual(names.PREDICTION, numbered=True)
            if not found and (found := self._by_tier(names.EITHER, names.LAST_RESORT)):
                found += filter(names.hints_at_predictions, self._unused_texts(set(found), 1))
            found = self._first_abstract([self.only("prediction", found)])
        self.taken.update(found)
        return found

    def source(self, given: str | None) -> str | None:
        """Of several, the longest: a column called source may only name the newspaper."""
        found = self.named([given] if given else []) or self.usual(names.SOURCE)
        return max(found, key=lambda path: len(str(value_at(self._record, path))), default=None)

    def system(self, given: str | None) -> str | None:
        found = self.named([given] if given else []) or self.usual(names.SYSTEM)
        return self.only("system", found) if found else None

    def first(self, given: str | None, usual: Sequence[str]) -> str | None:
        return next(iter(self.named([given] if given else []) or self.usual(usual)), None)

    def only(self, part: str, found: list[str]) -> str:
        if len(found) > 1:
            raise self._ambiguous(part, found)
        if not found:
            raise self.missing(f"no column of {part}s. Name one with --{part}-column")
        return found[0]

    def doubts(self, columns: Columns, layout: Layout) -> list[str]:
        """Warnings for columns that were taken on a vague name, while others could have been."""
        others = self._unused_texts(columns.used(), 2)
        guesses = []
        if not layout.prediction and columns.predictions:
            is_vague = names.unnumbered(columns.predictions[0]) not in names.PREDICTION
            guesses.append(("prediction", columns.predictions[0], others if is_vague else []))
        if not layout.reference and columns.references:
            is_vague = names.plain(columns.references[0]) in names.LABEL
            guesses.append(("reference", columns.references[0], others if is_vague else []))
        if not layout.source and columns.source:
            rivals = [path for path in self.usual(names.SOURCE) if path != columns.source]
            guesses.append(("source", columns.source, rivals))
        return [
            f"{self._table}: {taken!r} is read as the {part}, and not {first_few(rivals)}. "
            f"--{part}-column names another."
            for part, taken, rivals in guesses
            if rivals
        ]

    def _unused_texts(self, used: Collection[str | None], words: int) -> list[str]:
        return [
            column
            for column, value in self._record.items()
            if column not in {*used, *self.taken} and not names.is_known(column)
            if type(value) is str and len(value.split()) >= words and any(map(str.isalpha, value))
        ]

    def _by_tier(self, *tiers: Sequence[str]) -> list[str]:
        return next(filter(None, (self.usual(tier, numbered=True) for tier in tiers)), [])

    def references(self, *tiers: Sequence[str]) -> list[str]:
        found = self._by_tier(*tiers)
        if len(set(map(names.unnumbered, found))) > 1:
            raise self._ambiguous("reference", found)
        return self._first_abstract(found)

    def missing(self, what: str) -> InputError:
        found = first_few(list(filter(None, self._record)), 30) or "none"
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
