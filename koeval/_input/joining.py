"""Joins predictions to the references and sources of other tables, as the rows stream by."""

from collections.abc import Iterator, Sequence
from itertools import chain

from koeval._corpus import Row
from koeval._input import names
from koeval._input.rows import TableRows, duplicate_ids, real_references
from koeval._util.errors import InputError, first_few, shortened
from koeval._util.messages import _, join


class _OtherTable:
    """A table of references or sources. It is read lazily, to keep memory low."""

    def __init__(self, table: TableRows, main: TableRows) -> None:
        self.table = table
        self.by_id = _have_ids(table, main)
        self.missing: dict[str, None] = {}
        self._main = main
        self._tables = _("{first} and {second}", first=main.name, second=table.name)
        columns = main.columns
        self._is_shared = bool(columns.system or columns.variant) or len(columns.prediction) > 1
        self._unread = table.rows("")
        self._waiting: dict[str, Row] = {}
        self._used: dict[str, bool] = {}
        self._repeated: list[str] = []
        self._disagreements: dict[str, list[str]] = {}

    def added_to(self, row: Row, number: str) -> Row:
        """The row, with the references, source and columns that this table has for it."""
        if not (other := self._take(row.id if self.by_id else number)):
            return row
        self._check_match(row, other)
        holds_sources = not self.table.columns.reference and other.source is not None
        with_source = other if holds_sources or row.source is None else row
        return Row(
            row.system,
            row.id if self._main.columns.id or not self.table.columns.id else other.id,
            row.prediction,
            row.references + other.references,
            with_source.source,
            other.group if row.group is None else row.group,
            {**other.extras, **row.extras},
            row.history or other.history,
            with_source.source_items,
            with_source.source_is_question,
        )

    def unanswered(self) -> list[str]:
        """The ids that no prediction has, if the layout's own rules score those as empty."""
        if not self.by_id or not self.table.layout.may_go_unanswered:
            return []
        while self._read():
            pass
        return [] if self._is_shared or self.missing else list(self._waiting)

    def finish(self, counts: dict[str, int]) -> None:
        """Refuses tables whose rows do not match. `counts` has each system's number of rows."""
        while self._read():
            pass
        main, name = self._main.name, self.table.name
        if self._repeated:
            raise InputError(duplicate_ids(name, self._repeated))
        extra = [key for key, used in self._used.items() if not used]
        if self.by_id and (self.missing or extra):
            problems = [
                _(
                    "{count:,} ids of {here} are missing from {there}: {ids}.",
                    count=len(ids),
                    here=here,
                    there=there,
                    ids=first_few(ids),
                )
                for ids, here, there in ((list(self.missing), main, name), (extra, name, main))
                if ids
            ]
            raise InputError(join(" ", problems))
        for system, count in counts.items():
            if count != len(self._used):
                problem = _(
                    "{first} has {count:,} rows, but {second} has {other:,}. In a file of lines, a "
                    "blank one counts as an empty text.",
                    first=main + f" ({system!r})" if len(counts) > 1 else main,
                    count=count,
                    second=name,
                    other=len(self._used),
                )
                raise InputError(problem)

    def warnings(self) -> Iterator[str]:
        tables, both = self._tables, (self._main, self.table)
        has_ids = any(each.columns.id and not each.layout.is_segments for each in both)
        if not self.by_id and has_ids:
            yield _("{tables} are paired by position: only one has ids.", tables=tables)
        if not self.by_id and any(each.is_shuffled for each in both):
            yield _("{tables} are paired by position, but an index is out of order.", tables=tables)
        for name, ids in self._disagreements.items():
            yield _(
                "{tables} differ in {name} in {count:,} rows that have the same id ({ids}). Check "
                "that the ids mean the same in both.",
                tables=tables,
                name=name,
                count=len(ids),
                ids=first_few(ids, 3),
            )

    def _check_match(self, row: Row, other: Row) -> None:
        ours, theirs = landmarks(row), landmarks(other)
        for name in [name for name in ours if ours[name] != theirs.get(name, ours[name])]:
            if not self.by_id:
                problem = _(
                    "{tables} have no ids to join on, and differ in {name} at row {id}: {ours} and "
                    "{theirs}. Put them in one order, or name the id with --id-column.",
                    tables=self._tables,
                    name=name,
                    id=row.id,
                    ours=shortened(ours[name], 30),
                    theirs=shortened(theirs[name], 30),
                )
                raise InputError(problem)
            self._disagreements.setdefault(name, []).append(row.id)

    def _take(self, key: str) -> Row | None:
        while key not in self._used and self._read():
            pass
        if key not in self._used:
            self.missing[key] = None
            return None
        self._used[key] = True
        return self._waiting.get(key) if self._is_shared else self._waiting.pop(key, None)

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
    main: TableRows, system: str, tables: Sequence[TableRows], warnings: list[str]
) -> Iterator[Row]:
    others = [_OtherTable(table, main) for table in tables]
    replaces_references = any(table.columns.reference for table in tables)
    counts: dict[str, int] = {}

    def empty_answers() -> Iterator[tuple[str, Row]]:
        for other in others:
            if ids := other.unanswered():
                warnings.append(
                    _(
                        "{first} does not answer {count:,} questions of {second} ({ids}). They are "
                        "scored as empty answers.",
                        first=main.name,
                        count=len(ids),
                        second=other.table.name,
                        ids=first_few(ids, 3),
                    )
                )
            yield from ((str(counts[system] + 1), Row(system, id, "")) for id in ids)

    for number, row in chain(main.rows(system), empty_answers()):
        counts[row.system] = int(number)
        if replaces_references:
            row = row._replace(references=())
        for other in others:
            row = other.added_to(row, number)
        if replaces_references and len(row.references) > 1:
            row = row._replace(references=real_references(row.references))
        if not any(other.missing for other in others):  # else read on only to list the rest
            yield row
    for other in others:
        other.finish(counts)
        warnings += other.warnings()


def join_description(main: TableRows, other: TableRows) -> str:
    if _have_ids(main, other):
        return _("joined on ids with {table}", table=other.description())
    return _("paired by position with {table}", table=other.description())


def _have_ids(*tables: TableRows) -> bool:
    return all(table.columns.id for table in tables)


def landmarks(row: Row) -> dict[str, str]:
    """The fields besides the id that identify a row's item, for checking a join."""
    found = {name: value for name, value in row.extras.items() if names.is_id_like(name)}
    found |= {"source": row.source, "group": row.group, "question": row.previous_turn}
    return {name: " ".join(str(each).split()) for name, each in found.items() if each is not None}
