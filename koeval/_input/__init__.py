"""Turns files, data frames and lists into a corpus of checked rows.

`corpus` takes a file through three steps:

1. Read a table: `files` chooses the reader, with `sheets` for CSV and Excel, and `json_files`.
2. Decide which column is what: `columns`, with the known column `names` and other tools' `layouts`.
3. Make and check the rows: `rows`, with `conversations`, and `joining` for several files.

`table` is what the steps pass on. `lists` is for Python lists, which need only step 3.
"""

from koeval._input.columns import PASSED_OVER
from koeval._input.conversations import turns_of
from koeval._input.corpus import (
    are_columns,
    corpus_of,
    frame_of,
    input_columns,
    read_corpus,
    read_texts,
    system_names,
)
from koeval._input.files import STANDARD_INPUT, Origin, read_table
from koeval._input.joining import landmarks
from koeval._input.lists import corpus_of_lists, one_length
from koeval._input.rows import source_of
from koeval._input.table import ReadOptions, as_name

__all__ = [
    "PASSED_OVER", "STANDARD_INPUT", "Origin", "ReadOptions", "are_columns", "as_name", "corpus_of",
    "corpus_of_lists", "frame_of", "input_columns", "landmarks", "one_length", "read_corpus",
    "read_table", "read_texts", "source_of", "system_names", "turns_of",
]  # fmt: skip
