"""A corpus from whatever a caller passes in Python."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import Any

from koeval._corpus import ONLY_SYSTEM, Corpus
from koeval._errors import InputError, first_few
from koeval._input import headings
from koeval._input.files import read_corpus
from koeval._input.layout import Layout
from koeval._input.lists import corpus_of_lists, one_length
from koeval._input.values import as_name
from koeval._pandas import is_frame, pd
from koeval._text.validation import as_list


def corpus_of(
    predictions: Any,
    references: Any = None,
    *,
    sources: Any = None,
    ids: object = None,
    groups: object = None,
    columns: Mapping[str, Any] | None = None,
    histories: object = None,
    turns: str = "last",
    labels: bool = False,
) -> Corpus:
    """`predictions` is a list, a table, a dict of columns, or a mapping from systems to these."""
    lists = {"ids": ids, "groups": groups, "histories": histories}
    systems = {ONLY_SYSTEM: predictions}
    # Beside references, {"source": ..., "prediction": ...} may well be a system and a baseline.
    in_doubt = are_columns(predictions) and references is not None and not _is_table(references)
    if isinstance(predictions, Mapping) and (in_doubt or not are_columns(predictions)):
        systems = {as_name(name): values for name, values in predictions.items()}
        if not systems or len(systems) < len(predictions):
            raise InputError("Give at least one system, and each a name of its own.")
    systems = {name: _frame(each) if are_columns(each) else each for name, each in systems.items()}
    if not any(map(_is_table, systems.values())):
        corpus = corpus_of_lists(
            systems,
            references,
            sources=sources,
            columns=columns,
            turns=turns,
            labels=labels,
            **lists,
        )
        if in_doubt:
            corpus.warnings.append(
                f"{first_few(list(systems))} are scored as systems. If they are columns, "
                "pass one data frame that holds the references too."
            )
        return corpus
    tables = [*systems.values(), *(each for each in (references, sources) if each is not None)]
    if not all(map(_is_table, tables)) or any(v is not None for v in (*lists.values(), columns)):
        raise InputError(
            "Data frames and lists do not mix. Put everything in columns, and name any unusual "
            "ones with koeval.read(frame, prediction_column=...)."
        )
    gold = [] if references is None else [references]
    corpus = read_corpus(systems, gold, sources, Layout(turns=turns))
    corpus.rows = list(corpus.rows)
    return corpus


def are_columns(given: object) -> bool:
    """Whether a mapping is a table, as `{"prediction": ..., "reference": ...}` is, not systems."""
    if not isinstance(given, Mapping) or any(
        _is_table(v) or isinstance(v, Mapping) for v in given.values()
    ):
        return False
    keys = {headings.unnumbered(key) for key in given if isinstance(key, str)}
    others = {*headings.REFERENCE, *headings.SOURCE, *headings.CONTEXTS, *headings.ID}
    if keys & set(headings.PREDICTION):
        return bool(keys & {*others, *headings.LABEL, *headings.MESSAGES})
    return bool(keys & set(headings.MESSAGES) or (keys & set(headings.EITHER) and keys & others))


def _is_table(value: object) -> bool:
    return is_frame(value) or isinstance(value, PathLike)


def _frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    lists = {name: as_list(values, f"The column {name!r}") for name, values in columns.items()}
    one_length(lists)
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in lists.items()})
