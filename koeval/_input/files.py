"""A corpus from files or data frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from koeval._corpus import ONLY_SYSTEM, Corpus, Row
from koeval._errors import InputError, first_few
from koeval._input.cells import TableRows, as_name
from koeval._input.joining import joined
from koeval._input.layout import Layout
from koeval._input.tables import STANDARD_INPUT, Origin, opened
from koeval._limits import MAX_ROW_CHARACTERS


def read_corpus(
    systems: Mapping[str, Origin],
    references: Sequence[Origin] = (),
    sources: Origin | None = None,
    layout: Layout | None = None,
) -> Corpus:
    """A stream. A table's key in `systems` names its system, unless it has a column for that."""
    others = [(origin, "references") for origin in references]
    others += [] if sources is None else [(sources, "sources")]
    origins = [*systems.values(), *(origin for origin, _ in others)]
    frames = [origin for origin in origins if isinstance(origin, pd.DataFrame)]
    warnings = [warning for frame in frames for warning in frame.attrs.get("warnings", ())]
    return Corpus(checked(_rows(systems, others, layout or Layout(), warnings)), warnings)


def read_texts(
    origin: Origin, layout: Layout | None = None, holds: str = "references"
) -> list[str]:
    """The texts of a file to fit a model to. Systems that share a reference count it once."""
    layout = layout or Layout()
    with opened(origin, layout, []) as read:
        table = TableRows(read(), layout, holds)
        rows = {(row.id, row.prediction, row.references): row for _, row in table.rows("")}.values()
        found = [row.references if holds == "references" else [row.prediction] for row in rows]
    if not (texts := [text for each in found for text in each if text.strip()]):
        raise InputError(f"{table.name} holds no text.")
    return texts


def system_names(origins: Sequence[Origin]) -> dict[str, Origin]:
    """Each file is named by its stem, or by as much of its path as tells the files apart."""
    paths = [Path(ONLY_SYSTEM if _is_nameless(each) else str(each)) for each in origins]
    choices = (
        [path.stem or path.resolve().name for path in paths],
        [path.resolve().parent.name for path in paths],
        list(map(str, paths)),
        [f"{path.stem} ({place})" for place, path in enumerate(paths, 1)],
    )
    names = next(names for names in choices if len(set(map(as_name, names))) == len(names))
    return dict(zip(map(as_name, names), origins, strict=True))


def _is_nameless(origin: Origin) -> bool:
    return isinstance(origin, pd.DataFrame) or str(origin) == STANDARD_INPUT


def _rows(
    systems: Mapping[str, Origin],
    others: Sequence[tuple[Origin, str]],
    layout: Layout,
    warnings: list[str],
) -> Iterator[Row]:
    with ExitStack() as stack:
        readers = [(stack.enter_context(opened(o, layout, warnings)), holds) for o, holds in others]
        for system, origin in systems.items():
            with opened(origin, layout, warnings) as read:
                main = TableRows(read(), layout, "predictions", [holds for _, holds in others])
                sides = [
                    TableRows(again(), layout, holds, ["predictions"]) for again, holds in readers
                ]
                _require_named_columns([main, *sides], layout)
                warnings += [each for table in (main, *sides) for each in table.columns.doubts]
                yield from joined(main, system, sides, warnings)


def _require_named_columns(tables: list[TableRows], layout: Layout) -> None:
    if layout.reference and not any(table.columns.references for table in tables):
        raise InputError(f"There is no column {first_few(layout.reference)} in {tables[0].name}.")
    for part in ("source", "id", "system", "group"):
        if (name := getattr(layout, part)) and not any(table.has(name) for table in tables):
            if part == "source" and any(not t.columns.references for t in tables[1:]):
                continue  # a file of sources may be plain lines
            where = " or ".join(table.name for table in tables)
            raise InputError(f"There is no column {name!r} in {where}.")


def checked(rows: Iterable[Row]) -> Iterator[Row]:
    """Refuses rows that are too large, and ids that a system has twice."""
    seen: dict[str, set[str]] = {}
    repeated: dict[str, list[str]] = {}
    try:
        for row in rows:
            if (size := row.characters()) > MAX_ROW_CHARACTERS:
                raise InputError(
                    f"{row.name()} has {size:,} characters in all; "
                    f"the limit is {MAX_ROW_CHARACTERS:,}."
                )
            if (ids := seen.get(row.system)) is None:
                ids = seen[row.system] = set()
            if row.id in ids:
                repeated.setdefault(row.system, []).append(row.id)
            ids.add(row.id)
            if not repeated:
                yield row
    except InputError:
        if not repeated:  # else the duplicates came first, and are the likelier cause
            raise
    for system, found in repeated.items():
        raise InputError(
            f"{system!r} has duplicate ids: {first_few(list(dict.fromkeys(found)))}. If the rows "
            "are from several systems, name their column with --system-column."
        )
