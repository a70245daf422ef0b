"""Faults that show only across a corpus's rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from koeval._corpus import Row
from koeval._errors import InputError, first_few, shortened
from koeval._input.sample import SAMPLE_ROWS
from koeval._limits import MAX_ROW_CHARACTERS


def checked(rows: Iterable[Row], warnings: list[str]) -> Iterator[Row]:
    """Refuses rows that are too large and ids that a system has twice; warns of odd references."""
    rows = _with_varied_references(_fit_and_distinct(rows), warnings)
    head = list(islice(rows, SAMPLE_ROWS))
    if tokens := _token_list(head):
        warnings.append(
            f"The references look like lists of tokens ({shortened(list(tokens))}), and each token "
            'is scored as a reference of its own. If so, give " ".join(tokens).'
        )
    yield from chain(head, rows)


def _token_list(rows: Sequence[Row]) -> tuple[str, ...]:
    """One row's references, if all are single words while the predictions are sentences."""
    rows = [row for row in rows if row.references]
    if any(len(text.split()) > 1 for row in rows for text in row.references):
        return ()
    references = sum(len(set(row.references)) for row in rows)
    words = sum(len(row.prediction.split()) for row in rows)
    if not rows or min(references, words) < 2 * len(rows):
        return ()
    return max((row.references for row in rows), key=len)


def _with_varied_references(rows: Iterator[Row], warnings: list[str]) -> Iterator[Row]:
    texts: set[str] = set()
    ids: set[str] = set()
    for row in rows:
        yield row
        texts.update(row.references)
        if len(texts) > 1:
            yield from rows
            return
        if row.references and len(ids) < 2:
            ids.add(row.id)
    if len(ids) > 1:
        warnings.append(
            f"All references are the same text, {shortened(texts.pop())}. "
            "Check that they are the right column, and not a placeholder."
        )


def _fit_and_distinct(rows: Iterable[Row]) -> Iterator[Row]:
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
