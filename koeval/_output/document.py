"""A result as Markdown, LaTeX and Jupyter show it: the verdict, the tables and their notes."""

from typing import NamedTuple

from koeval._output import legend, score_grids
from koeval._output.grid import Grid
from koeval._output.language import Speaker
from koeval._output.verdict import verdict
from koeval._record import Record


class Document(NamedTuple):
    opening: list[str]
    grids: list[Grid]
    notes: list[str]


def document(record: Record) -> Document:
    about = legend.explanations(record, list(record.by_key()))
    return Document(verdict(record), score_grids.grids(record), [*legend.legend(record), *about])


def warning_lines(record: Record) -> list[str]:
    say = Speaker(record.lang)
    return [say("Warning: {text}", text=say.remark(text)) for text in record.warnings]
