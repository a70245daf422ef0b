"""A corpus from files or data frames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from koeval._corpus import ONLY_SYSTEM, Corpus, Row
from koeval._errors import InputError, first_few, printable
from koeval._input.cells import TableRows
from koeval._input.checking import checked
from koeval._input.columns import Purpose
from koeval._input.conversations import every_reply
from koeval._input.joining import join_description, joined
from koeval._input.layout import Layout
from koeval._input.tables import STANDARD_INPUT, Origin, opened
from koeval._input.values import as_name
from koeval._pandas import is_frame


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
    frames = [origin for origin in origins if is_frame(origin)]
    corpus = Corpus((), [each for frame in frames for each in frame.attrs.get("warnings", ())])
    layout = layout or Layout()
    rows = _rows(systems, others, layout, corpus)
    corpus.rows = checked(every_reply(rows) if layout.turns == "all" else rows, corpus.warnings)
    return corpus


def read_texts(
    origin: Origin, layout: Layout | None = None, holds: str = "references"
) -> list[str]:
    """The texts of a file to fit a model to. Systems that share a reference count it once."""
    layout = layout or Layout()
    with opened(origin, layout, []) as read:
        table = TableRows(read(), layout, Purpose(holds), [])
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
    return is_frame(origin) or str(origin) == STANDARD_INPUT


def _rows(
    systems: Mapping[str, Origin],
    others: Sequence[tuple[Origin, str]],
    layout: Layout,
    corpus: Corpus,
) -> Iterator[Row]:
    warnings = corpus.warnings
    beside = [holds for _, holds in others] + ["predictions"] * (len(systems) > 1)
    mains: list[str] = []
    joins: list[str] = []
    with ExitStack() as stack:
        readers = [(stack.enter_context(opened(o, layout, warnings)), holds) for o, holds in others]
        for system, origin in systems.items():
            with opened(origin, layout, warnings) as read:
                purpose = Purpose("predictions", beside)
                main = TableRows(read(), _settled(origin, layout), purpose, warnings)
                predictions = main.sample.texts(main.columns.predictions[0])
                purpose = Purpose("", ["predictions"], predictions, main.columns.id)
                sides = [
                    TableRows(again(), layout, replace(purpose, holds=holds), warnings)
                    for again, holds in readers
                ]
                _require_named_columns([main, *sides], layout)
                _tell_questions_from_contexts([main, *sides])
                mains.append(_read_before(origin, layout) or main.description())
                joins += [join_description(main, side) for side in sides]
                turns = ["a row for every reply"] * (layout.turns == "all")
                corpus.layout = printable("; ".join(dict.fromkeys([*mains, *joins, *turns])))
                yield from joined(main, system, sides, warnings)


def _read_before(origin: Origin, layout: Layout) -> str:
    """How a frame from `read` was read, unless it is now read in another way."""
    is_plain_frame = is_frame(origin) and not layout.names()
    return str(getattr(origin, "attrs", {}).get("layout", "")) if is_plain_frame else ""


def _settled(origin: Origin, layout: Layout) -> Layout:
    """In a frame from `read`, the system and the source are no longer in doubt."""
    if not is_frame(origin) or "layout" not in origin.attrs:
        return layout
    system, source = (name if name in origin.columns else None for name in ("system", "source"))
    return replace(layout, system=layout.system or system, source=layout.source or source)


def _tell_questions_from_contexts(tables: list[TableRows]) -> None:
    asking = [table for table in tables if table.has_question_as_source()]
    if any(table.columns.source for table in tables if table not in asking):
        for table in asking:
            table.give_up_source()


def _require_named_columns(tables: list[TableRows], layout: Layout) -> None:
    if layout.reference and not any(table.columns.references for table in tables):
        raise InputError(f"There is no column {first_few(layout.reference)} in {tables[0].name}.")
    for part in ("source", "id", "system", "group"):
        if (name := getattr(layout, part)) and not any(table.sample.has(name) for table in tables):
            if part == "source" and any(not t.columns.references for t in tables[1:]):
                continue  # a file of sources may be plain lines
            where = " or ".join(table.name for table in tables)
            raise InputError(f"There is no column {name!r} in {where}.")
    if layout.turns == "all" and not any(table.columns.conversation for table in tables):
        raise InputError(f"Scoring all turns needs a column 'messages'; {tables[0].name} has none.")
