"""Looking for columns by name, and wording what is missing or in doubt."""

from collections.abc import Collection, Sequence

from koeval._errors import InputError, first_few
from koeval._input import headings
from koeval._input.layout import LINE, Layout
from koeval._input.paths import ABSENT, value_at
from koeval._input.sample import Sample
from koeval._input.values import is_readable

PASSED_OVER = "so it is not read as"  # marks the warnings that explain a missing part


class Lookup:
    """In a table that is joined to others, a column that the user named may be in another."""

    def __init__(self, sample: Sample, table: str, layout: Layout, is_joined: bool) -> None:
        self._sample = sample
        self._table = table
        self._is_joined = is_joined
        given = set(map(headings.plain, layout.names()))
        self.taken = {column for column in sample.columns if headings.plain(column) in given}
        self.doubts: list[str] = []

    def named(self, paths: Sequence[str], *, required: bool = False) -> list[str]:
        present = list(filter(self._sample.has, paths))
        if absent := [path for path in paths if path not in present]:
            if self.is_lines():
                return []  # the name is meant for another file
            if required or not self._is_joined:
                raise self.missing(f"no column {first_few(absent)}")
        spelled = {headings.plain(column): column for column in self._sample.columns}
        return [
            p if p in self._sample.columns else spelled.get(headings.plain(p), p) for p in present
        ]

    def is_lines(self) -> bool:
        return self._sample.columns in ([LINE], ["id", LINE])

    def first_of(self, choices: str) -> list[str]:
        """The first of `a|b` that the table has."""
        return self.named([p for p in choices.split("|") if p and self._sample.has(p)][:1])

    def spelled(self, usual: Sequence[str], *, numbered: bool = False) -> list[str]:
        """The columns with these names, in the order of the names."""
        spelling = headings.unnumbered if numbered else headings.plain
        spelled = {column: spelling(column) for column in self._sample.columns}
        return [column for name in usual for column in spelled if spelled[column] == name]

    def usual(self, usual: Sequence[str], *, numbered: bool = False) -> list[str]:
        """Those of them that are free, and that hold texts."""
        found = [c for c in self.spelled(usual, numbered=numbered) if c not in self.taken]
        is_source = usual in (headings.SOURCE, headings.CONTEXTS)
        return [path for path in found if is_readable(self._sample.first(path), is_source)]

    def in_first(self, path: str) -> bool:
        return value_at(self._sample.records[0], path) is not ABSENT

    def unused_texts(self, used: Collection[str], words: int) -> list[str]:
        return [
            column
            for column, value in self._sample.records[0].items()
            if column not in used and column not in self.taken and not headings.is_known(column)
            if type(value) is str and len(value.split()) >= words and any(map(str.isalpha, value))
        ]

    def only(self, part: str, found: list[str]) -> str:
        if len(found) > 1:
            raise self.ambiguous(part, found)
        if not found:
            raise self.missing(f"no column of {part}s. Name one with --{part}-column")
        return found[0]

    def doubt(self, part: str, taken: Sequence[str], rivals: Sequence[str]) -> None:
        if taken and rivals:
            self.doubts.append(
                f"{self._table}: {taken[0]!r} is read as the {part}, and not {first_few(rivals)}. "
                f"--{part}-column names another."
            )

    def pass_over(self, path: str, holds: str, part: str) -> None:
        examples = first_few(list(dict.fromkeys(filter(None, self._sample.texts(path))))[:2])
        self.doubts.append(
            f"{self._table}: {path!r} seems to hold {holds} ({examples}), {PASSED_OVER} "
            f"the {part}. If it is the {part}, give --{part}-column {path}."
        )

    def missing(self, what: str) -> InputError:
        found = first_few(list(filter(None, self._sample.columns)), 30) or "none"
        message = f"{self._table} has {what}. Columns found: {found}."
        return InputError(" ".join([message, *self.doubts]))

    def ambiguous(self, part: str, found: list[str]) -> InputError:
        return InputError(
            f"{self._table}: the {part} could be in any of {first_few(found)}. "
            f"Say which with --{part}-column."
        )
