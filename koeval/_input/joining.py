"""Joins predictions to references and sources from other tables, as they stream by."""

from collections.abc import Iterator, Sequence
from itertools import chain

from koeval._corpus import Row
from koeval._errors import InputError, first_few, shortened
from koeval._input import headings
from koeval._input.cells import TableRows
from koeval._input.values import real_references


class _Side:
    """Reads no further than it must, so that files in one order never pile up in memory."""

    def __init__(self, table: TableRows, main: TableRows) -> None:
        self.table = table
        self.by_id = _have_ids(table, main)
        columns = main.columns
        self._reused = bool(columns.system or columns.variant) or len(columns.predictions) > 1
        self._unread = table.rows("")
        self._waiting: dict[str, Row] = {}
        self._used: dict[str, bool] = {}
        self._repeated: list[str] = []
        self.missing: dict[str, None] = {}
        self.disagreements: dict[str, list[str]] = {}

    def take(self, key: str) -> Row | None:
        while key not in self._used and self._read():
            pass
        if key not in self._used:
            self.missing[key] = None
            return None
        self._used[key] = True
        return self._waiting.get(key) if self._reused else self._waiting.pop(key, None)

    def unanswered(self) -> list[Row]:
        """The rows that no prediction took, where the layout's own rules score those as empty."""
        if not (self.by_id and self.table.known.may_go_unanswered) or self._reused or self.missing:
            return []
        while self._read():
            pass
        return list(self._waiting.values())

    def finish(self, main: str, counts: dict[str, int]) -> None:
        """`counts` has the rows of each system of the table `main`."""
        while self._read():
            pass
        name, size = self.table.name, len(self._used)
        if self._repeated:
            raise InputError(f"{name} has duplicate ids: {first_few(self._repeated)}.")
        extra = [key for key, used in self._used.items() if not used]
        if self.by_id and (self.missing or extra):
            sides = ((list(self.missing), main, name), (extra, name, main))
            raise InputError(
                " ".join(
                    f"{len(ids):,} ids of {here} are missing from {there}: {first_few(ids)}."
                    for ids, here, there in sides
                    if ids
                )
            )
        for system, count in counts.items():
            if count != size:
                whose = f"{system!r} in {main}" if len(counts) > 1 else main
                raise InputError(
                    f"{whose} has {count:,} rows, but {name} has {size:,}. "
                    "In a file of lines, a blank one counts as an empty text."
                )

    def _read(self) -> bool:
        if (numbered := next(self._unread, None)) is None:
            return False
        key = numbered[1].id if self.by_id else numbered[0]
        if key in self._used:
            self._repeated.append(key)
        else:
            self._used[key], self._waiting[key] = False, numbered[1]
        return True


def joined(
    main: TableRows, system: str, others: Sequence[TableRows], warnings: list[str]
) -> Iterator[Row]:
    sides = [_Side(table, main) for table in others]
    for side in sides:
        if not side.by_id and (side.table.columns.id or main.columns.id):
            warnings.append(
                f"{main.name} and {side.table.name} are paired by position: only one has ids."
            )
    replaces_references = any(table.columns.references for table in others)
    counts: dict[str, int] = {}
    for number, row in chain(main.rows(system), _unanswered(main, system, sides, counts, warnings)):
        counts[row.system] = int(number)
        if replaces_references:
            row = row._replace(references=())
        for side in sides:
            if other := side.take(row.id if side.by_id else number):
                row = _merged(row, other, side, main)
        if replaces_references and len(row.references) > 1:
            row = row._replace(references=real_references(row.references))
        if not any(side.missing for side in sides):  # after a fault, read on only to list the rest
            yield row
    for side in sides:
        side.finish(main.name, counts)
        tables = f"{main.name} and {side.table.name}"
        if not side.by_id and (main.is_shuffled or side.table.is_shuffled):
            warnings.append(f"{tables} are paired by position, but an index is out of order.")
        for name, ids in side.disagreements.items():
            warnings.append(
                f"{tables} differ in {name} in {len(ids):,} rows that have the same id "
                f"({first_few(ids, 3)}). Check that the ids mean the same in both."
            )


def join_description(main: TableRows, side: TableRows) -> str:
    how = "joined on ids" if _have_ids(main, side) else "paired by position"
    return f"{how} with {side.description()}"


def _have_ids(*tables: TableRows) -> bool:
    return all(table.columns.id for table in tables)


def _unanswered(
    main: TableRows, system: str, sides: list[_Side], counts: dict[str, int], warnings: list[str]
) -> Iterator[tuple[str, Row]]:
    for side in sides:
        if ids := [row.id for row in side.unanswered()]:
            warnings.append(
                f"{main.name} does not answer {len(ids):,} questions of {side.table.name} "
                f"({first_few(ids, 3)}). They are scored as empty answers."
            )
        for id in ids:
            yield str(counts[system] + 1), Row(system, id, "")


def _merged(row: Row, other: Row, side: _Side, main: TableRows) -> Row:
    ours, theirs = landmarks(row), landmarks(other)
    for name in ours.keys() & theirs.keys():
        if ours[name] == theirs[name]:
            continue
        if not side.by_id:
            raise InputError(
                f"{main.name} and {side.table.name} have no ids to join on, and differ in {name} "
                f"at row {row.id}: {shortened(ours[name], 30)} and {shortened(theirs[name], 30)}. "
                "Put them in one order, or name the id with --id-column."
            )
        side.disagreements.setdefault(name, []).append(row.id)
    holds_sources = not side.table.columns.references and other.source is not None
    with_source = other if holds_sources or row.source is None else row
    return Row(
        row.system,
        row.id if main.columns.id or not side.table.columns.id else other.id,
        row.prediction,
        row.references + other.references,
        with_source.source,
        other.group if row.group is None else row.group,
        {**other.extras, **row.extras},
        row.history or other.history,
        with_source.source_items,
        with_source.source_is_question,
    )


def landmarks(row: Row) -> dict[str, str]:
    """What, besides its id, tells which question a row answers."""
    found = {name: value for name, value in row.extras.items() if headings.is_id_like(name)}
    found |= {"source": row.source, "group": row.group}
    found["question"] = row.previous_turn
    return {name: " ".join(str(each).split()) for name, each in found.items() if each is not None}
