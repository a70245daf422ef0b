"""Makes a corpus from files, data frames or lists, and a data frame from a corpus."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from koeval._corpus import ONLY_SYSTEM, Corpus, History, Row
from koeval._input import names
from koeval._input.columns import Purpose
from koeval._input.conversations import every_reply, fields_of
from koeval._input.files import STANDARD_INPUT, Origin, opened
from koeval._input.joining import join_description, joined
from koeval._input.layouts import Layout, recognise
from koeval._input.lists import corpus_of_lists, one_length
from koeval._input.rows import TableRows, checked
from koeval._input.table import HISTORY_LENGTH, LINE, Format, Place, ReadOptions, Table, as_name
from koeval._record import TEXT_COLUMNS, as_frame
from koeval._text.validation import as_list
from koeval._util.arrays import is_frame, pd
from koeval._util.errors import InputError, first_few
from koeval._util.messages import _, join


def read_corpus(
    systems: Mapping[str, Origin],
    references: Sequence[Origin] = (),
    sources: Origin | None = None,
    options: ReadOptions | None = None,
) -> Corpus:
    """A stream of rows. A key of `systems` names its table's system, unless a column does."""
    others = [(origin, "references") for origin in references]
    others += [] if sources is None else [(sources, "sources")]
    frames = filter(is_frame, [*systems.values(), *references, sources])
    corpus = Corpus((), [each for frame in frames for each in frame.attrs.get("warnings", ())])
    options = options or ReadOptions()
    rows = _rows(systems, others, options, corpus)
    corpus.rows = checked(every_reply(rows) if options.turns == "all" else rows, corpus.warnings)
    return corpus


def _rows(
    systems: Mapping[str, Origin],
    others: Sequence[tuple[Origin, str]],
    options: ReadOptions,
    corpus: Corpus,
) -> Iterator[Row]:
    warnings = corpus.warnings
    beside = [holds for origin, holds in others] + ["predictions"] * (len(systems) > 1)
    mains: list[str] = []
    joins: list[str] = []
    with ExitStack() as stack:
        origins = [*systems.values(), *(origin for origin, holds in others)]
        readers = [stack.enter_context(opened(origin, options, warnings)) for origin in origins]
        tables = _Tables(readers, options, warnings)
        for number, (system, origin) in enumerate(systems.items()):
            main, *sides = tables.read([number, *range(len(systems), len(origins))])
            purpose = Purpose("predictions", beside)
            first = TableRows(*main, _options_for(origin, options), purpose, warnings)
            predictions = first.table.texts(first.columns.prediction[0])
            purpose = Purpose("", ["predictions"], predictions, first.columns.id)
            rest = [
                TableRows(*side, options, replace(purpose, holds=other[1]), warnings)
                for side, other in zip(sides, others, strict=True)
            ]
            _require_named_columns([first, *rest], options)
            _tell_questions_from_passages([first, *rest])
            # A frame from `read` knows how its files were read.
            before = origin.attrs.get("layout") if is_frame(origin) else None
            mains.append(before if before and not options.columns() else first.description())
            joins += [join_description(first, other) for other in rest]
            turns = [_("a row for every reply")] * (options.turns == "all")
            corpus.layout = join("; ", dict.fromkeys([*mains, *joins, *turns]))
            yield from joined(first, system, rest, warnings)


class _Tables:
    """Reads tables with their layouts.

    Subtitles and Whisper cut a recording into segments. If the files do not cut it in the same
    places, their rows cannot be paired, so each file becomes one row.
    """

    def __init__(
        self, readers: Sequence[Callable[[], Table]], options: ReadOptions, warnings: list[str]
    ) -> None:
        self._readers = readers
        self._options = options
        self._warnings = warnings
        self._joins_segments: bool | None = None

    def read(self, numbers: Sequence[int]) -> list[tuple[Table, Layout]]:
        found = [recognise(self._readers[n](), self._options, self._warnings) for n in numbers]
        if self._joins_segments is None and any(layout.is_segments for table, layout in found):
            self._joins_segments = self._are_cut_differently()
        return [self._as_one_row(*each) for each in found] if self._joins_segments else found

    def _are_cut_differently(self) -> bool:
        counts, starts = set(), set()
        for read in self._readers:
            table, layout = recognise(read(), self._options, [])
            times = tuple(
                str(record.get("start", record.get("timestamp"))) for place, record in table.records
            )
            if not _is_transcript(table, layout) and len(times) > 1:
                return False
            counts.add(len(times))
            starts |= {tuple(map(_seconds, times))} if layout.is_segments else set()
        if differ := len(counts) > 1 or len(starts) > 1:
            self._warnings.append(
                _("The files cut the recording in different places, so each is scored as one text.")
            )
        return differ

    @staticmethod
    def _as_one_row(table: Table, layout: Layout) -> tuple[Table, Layout]:
        if not _is_transcript(table, layout):
            return table, layout
        texts = (str(record.get(LINE, record.get("text")) or "") for place, record in table.records)
        record = {LINE: " ".join(" ".join(texts).split())}
        return table.with_records(iter([(Place("record", 1), record)])), layout


def _is_transcript(table: Table, layout: Layout) -> bool:
    return layout.is_segments or (table.format is Format.LINES and table.columns == [LINE])


def _seconds(time: str) -> object:
    return float(time) if time.replace(".", "", 1).isdecimal() else time


def _options_for(origin: Origin, options: ReadOptions) -> ReadOptions:
    """In a frame from `read`, the system and source columns are already known."""
    if not is_frame(origin) or "layout" not in origin.attrs:
        return options
    system, source = (name if name in origin.columns else None for name in ("system", "source"))
    return replace(options, system=options.system or system, source=options.source or source)


def _tell_questions_from_passages(tables: list[TableRows]) -> None:
    asking = [table for table in tables if table.has_question_as_source()]
    if any(table.columns.source for table in tables if table not in asking):
        for table in asking:
            table.give_up_source()


def _require_named_columns(tables: list[TableRows], options: ReadOptions) -> None:
    """Some table must have each column that the user named."""
    has_references = any(table.columns.reference for table in tables)
    absent = [] if has_references else list(options.reference)
    # A file of sources may be plain lines, which have no columns.
    has_source_file = any(not table.columns.reference for table in tables[1:])
    named = options.id, options.system, options.group, None if has_source_file else options.source
    absent += [name for name in named if name and not any(t.table.has(name) for t in tables)]
    where = join(", ", (table.name for table in tables))
    if absent:
        raise InputError(
            _("There is no column {names} in {tables}.", names=first_few(absent), tables=where)
        )
    if options.turns == "all" and not any(table.columns.conversation for table in tables):
        raise InputError(
            _("Scoring all turns needs a column 'messages'; {table} has none.", table=where)
        )


def read_texts(
    origin: Origin, options: ReadOptions | None = None, holds: str = "references"
) -> list[str]:
    """The texts of a file to fit a model to. Systems that share a reference count it once."""
    options = options or ReadOptions()
    with opened(origin, options, []) as read:
        table = TableRows(*recognise(read(), options, []), options, Purpose(holds), [])
        rows = {(row.id, row.prediction, row.references): row for number, row in table.rows("")}
    found = [row.references if holds == "references" else [row.prediction] for row in rows.values()]
    if not (texts := [text for each in found for text in each if text.strip()]):
        raise InputError(_("{table} holds no text.", table=table.name))
    return texts


def system_names(origins: Sequence[Origin]) -> dict[str, Origin]:
    """Each file is named by its stem, or by as much of its path as tells the files apart."""
    paths = [
        Path(ONLY_SYSTEM if is_frame(each) or str(each) == STANDARD_INPUT else str(each))
        for each in origins
    ]
    choices = (
        [path.stem or path.resolve().name for path in paths],
        [path.resolve().parent.name for path in paths],
        list(map(str, paths)),
        [f"{path.stem} ({number})" for number, path in enumerate(paths, 1)],
    )
    chosen = next(each for each in choices if len(set(map(as_name, each))) == len(each))
    return dict(zip(map(as_name, chosen), origins, strict=True))


# What callers pass in Python.


def corpus_of(
    predictions: Any,
    references: Any = None,
    *,
    sources: Any = None,
    turns: str = "last",
    labels: bool = False,
    **lists: Any,
) -> Corpus:
    """`predictions` is a list, a table, a dict of columns, or a mapping from systems to these.

    `lists` are the other arguments of `corpus_of_lists`.
    """
    systems = {ONLY_SYSTEM: predictions}
    # Beside references, {"source": ..., "prediction": ...} may well be a system and a baseline.
    in_doubt = are_columns(predictions) and references is not None and not _is_table(references)
    if isinstance(predictions, Mapping) and (in_doubt or not are_columns(predictions)):
        systems = {as_name(name): values for name, values in predictions.items()}
        if not systems or len(systems) < len(predictions):
            raise InputError(_("Give at least one system, and each a name of its own."))
    systems = {name: _frame(each) if are_columns(each) else each for name, each in systems.items()}
    if not any(map(_is_table, systems.values())):
        corpus = corpus_of_lists(
            systems, references, sources=sources, turns=turns, labels=labels, **lists
        )
        if in_doubt:
            corpus.warnings.append(
                _(
                    "{names} are scored as systems. If they are columns, pass one data frame that "
                    "holds the references too.",
                    names=first_few(list(systems)),
                )
            )
        return corpus
    tables = [*systems.values(), *(each for each in (references, sources) if each is not None)]
    if not all(map(_is_table, tables)) or any(each is not None for each in lists.values()):
        raise InputError(
            _(
                "Data frames and lists do not mix. Put everything in columns, and name any unusual "
                "ones with koeval.read(frame, prediction_column=...)."
            )
        )
    gold = [] if references is None else [references]
    corpus = read_corpus(systems, gold, sources, ReadOptions(turns=turns))
    corpus.rows = list(corpus.rows)
    return corpus


def are_columns(given: object) -> bool:
    """Whether a mapping is a table, as `{"prediction": ..., "reference": ...}` is, not systems."""
    if not isinstance(given, Mapping):
        return False
    if any(_is_table(value) or isinstance(value, Mapping) for value in given.values()):
        return False
    keys = [names.unnumbered(key) for key in given if isinstance(key, str)]
    others = ["reference", "likely reference", "source", "passages", "id"]
    if names.find(keys, "messages"):
        return True
    if names.find(keys, "prediction"):
        return bool(names.find(keys, *others, "label"))
    return bool(names.find(keys, "answer", "label") and names.find(keys, *others))


def _is_table(value: object) -> bool:
    return is_frame(value) or isinstance(value, PathLike)


def _frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    lists = {
        name: as_list(values, _("The column {name!r}", name=name))
        for name, values in columns.items()
    }
    one_length(lists)
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in lists.items()})


# From rows back to columns.


def frame_of(corpus: Corpus) -> pd.DataFrame:
    """A data frame from which `evaluate` gets the same rows again."""
    rows = list(corpus.rows)
    # `evaluate` finds columns by name again, so the user's other columns must not compete.
    kinds = ["prediction", "reference", "system", "source", "passages", "messages"]
    if not any(row.references for row in rows):
        kinds += ["answer", "likely answer", "likely reference"]
    rivals = names.find({name for row in rows for name in row.extras}, *kinds)
    columns = input_columns(rows, rivals) | _history_columns(rows)
    if any(row.source_items for row in rows):
        columns["passages"] = [list(row.source_items) for row in rows]
    if any(row.source_is_question for row in rows):
        columns["question"] = [row.source if row.source_is_question else None for row in rows]
    frame = as_frame(columns)
    frame.attrs.update(warnings=corpus.warnings, layout=corpus.layout)
    return frame


def input_columns(rows: Sequence[Row], taken: Collection[str] = ()) -> dict[str, list[Any]]:
    """The rows by column. A column of the user's whose name is taken becomes "input.<name>"."""
    columns: dict[str, list[Any]] = {
        "system": [row.system for row in rows],
        "id": [row.id for row in rows],
        "prediction": [row.prediction for row in rows],
        "references": [list(row.references) or None for row in rows],
        "source": [row.source for row in rows],
        "group": [row.group for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if cells.count(None) < len(rows)}
    for name in dict.fromkeys(name for row in rows for name in row.extras):
        free = f"input.{name}" if name in (*TEXT_COLUMNS, *taken) else name
        columns[free] = [row.extras.get(name) for row in rows]
    return columns


def _history_columns(rows: Sequence[Row]) -> dict[str, list[Any]]:
    """The rows of one conversation share one list of messages, and say how many precede them."""
    wholes = [row.all_turns for row in rows]
    if not any(wholes):
        return {}
    messages = {
        key: [{"role": turn.role, "content": turn.text, **fields_of(turn)} for turn in turns]
        for key, turns in {id(turns): turns for turns in wholes}.items()
    }
    columns: dict[str, list[Any]] = {"messages": [messages[id(turns)] for turns in wholes]}
    if any(isinstance(row.history, History) for row in rows):
        columns[HISTORY_LENGTH] = [
            row.history.length if isinstance(row.history, History) else None for row in rows
        ]
    return columns
