"""A table's first records, which tell what its columns hold."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import fmean
from typing import Any

from koeval._errors import InputError
from koeval._input import headings
from koeval._input.layout import Record, Table
from koeval._input.paths import ABSENT, top_field, value_at
from koeval._text.validation import is_missing

SAMPLE_ROWS = 1000

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?|true|false", re.IGNORECASE)
_SENTENCE = re.compile(
    r"([.!?。！？]|니다|[이한는된]다|[하해어아여]라|시오|[요줘해야것])$|\n"
    r"|^(당신은|너는|You|Answer|Respond|Reply|Act|Be|Please|Translate|Summarize|Write) "
)
_IDENTIFIER = re.compile(r"[\w./:?=&%#+~-]+", re.ASCII)  # wiki-ko, a path or a URL


class Sample:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.columns = list(dict.fromkeys(chain.from_iterable(records)))
        self._plain = set(map(headings.plain, self.columns))

    def has(self, path: str) -> bool:
        if not {headings.plain(path), headings.plain(top_field(path))} & self._plain:
            return False
        return any(value_at(record, path) is not ABSENT for record in self.records)

    def values(self, path: str) -> Iterator[Any]:
        """The cells that hold something."""
        cells = (value_at(record, path) for record in self.records)
        return (c for c in cells if c is not ABSENT and not is_missing(c) and c not in ("", []))

    def first(self, path: str) -> Any:
        return next(self.values(path), None)

    def is_filled(self, path: str) -> bool:
        return self.first(path) is not None

    def texts(self, path: str) -> list[str]:
        """Every cell as text, blank if it holds nothing."""
        cells = (value_at(record, path) for record in self.records)
        return ["" if cell is ABSENT or is_missing(cell) else str(cell).strip() for cell in cells]


def sampled(table: Table) -> tuple[Sample, Table]:
    """The sample, and the table with those records put back."""
    if not (head := list(islice(table.records, SAMPLE_ROWS))):
        raise InputError(f"{table.name} has no rows.")
    whole = table._replace(records=chain(head, table.records))
    return Sample([record for _, record in head]), whole


def are_classes(labels: Sequence[str], predictions: Sequence[str]) -> bool:
    """Whether labels sort the rows into classes, and are not what the predictions aim at."""
    if not (given := list(filter(None, labels))):
        return False
    numeric = all(map(_NUMBER.fullmatch, given))
    few = 2 * len(set(given)) <= len(given) and all(_is_short(each, 3) for each in given)
    if not any(predictions):
        return numeric or few
    if not few and not all(_is_short(each, 1) for each in given):
        return False
    if set(given) & set(predictions):  # a classifier's output
        return False
    if any(map(_NUMBER.fullmatch, predictions)) if numeric else _words(predictions) <= 1:
        return False
    pairs = zip(labels, predictions, strict=False)
    quoted = fmean(bool(label) and label in prediction for label, prediction in pairs)
    return quoted <= 0.5 if numeric or few else not quoted


def are_prompts(texts: Sequence[str]) -> bool:
    """Whether a column called system instructs a model, and does not name one."""
    words = [(len(text.split()), text) for text in set(texts)]
    return any(count >= 8 or (count > 1 and _SENTENCE.search(text)) for count, text in words)


def are_names(texts: Sequence[str], predictions: Sequence[str], questions: int) -> bool:
    """Whether a column called source names a corpus or a site. `questions` counts its subjects."""
    given = set(filter(None, texts))
    if not given or _words(predictions) < 2:
        return False
    if all(map(_IDENTIFIER.fullmatch, given)):
        return True
    is_name = (_is_short(each, 2) and not _SENTENCE.search(each) for each in given)
    is_shorter = max(map(len, given)) < max(map(len, predictions))
    return len(given) < questions and all(texts) and all(is_name) and is_shorter


def _is_short(text: str, words: int) -> bool:
    return len(text) <= 30 and len(text.split()) <= words


def _words(texts: Sequence[str]) -> float:
    return fmean([len(text.split()) for text in texts if text] or [0])
