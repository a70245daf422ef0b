"""Reads a Trainer's arrays as rows of token ids, and decodes the ids."""

import inspect
from collections.abc import Mapping
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

import numpy as np

from koeval._text.clean import MASK
from koeval._util.errors import InputError
from koeval._util.messages import _

IGNORED = -100

Ids = list[int]


class Example(NamedTuple):
    """One row. Each list keeps the padding of its array, so that positions line up."""

    predicted: Ids
    labels: Ids
    inputs: Ids | None
    from_logits: bool

    @property
    def prompt_length(self) -> int:
        """The number of leading positions that have no label."""
        return len(self.labels) - unpadded_length(self.labels[::-1])

    @property
    def labels_are_inputs(self) -> bool:
        """True if they match at every labelled position, as in training a causal model."""
        if self.inputs is None or len(self.inputs) <= self.prompt_length:
            return False
        only_padding_follows = len(set(self.labels[len(self.inputs) :]) - {IGNORED}) <= 1
        places = zip(self.labels, self.inputs, strict=False)
        return only_padding_follows and all(label in (IGNORED, n) for label, n in places)


def unpadded_length(ids: Ids) -> int:
    return next((end for end in range(len(ids), 0, -1) if ids[end - 1] != IGNORED), 0)


def examples_of(evaluation: Any) -> list[Example]:
    """Reads an EvalPrediction or (predictions, labels), whole or as lists of batches."""
    inputs = getattr(evaluation, "inputs", None)
    if hasattr(evaluation, "label_ids"):
        evaluation = evaluation.predictions, evaluation.label_ids
    if not isinstance(evaluation, tuple | list) or len(evaluation) < 2:
        raise InputError(_("compute_metrics takes an EvalPrediction, or (predictions, labels)."))
    predictions, labels = evaluation[:2]
    if labels is None:
        raise InputError(_("compute_metrics needs labels, and the evaluation set has none."))
    try:
        if not (isinstance(labels, list) and labels and np.ndim(_first(labels[0])) == 2):
            return _of_batch(predictions, labels, inputs)
        batches = zip(predictions, labels, inputs or [None] * len(labels), strict=True)
        return [example for batch in batches for example in _of_batch(*batch)]
    except (TypeError, ValueError) as error:
        raise InputError(
            _(
                "compute_metrics needs token ids or logits, and label ids, by row: {error}",
                error=error,
            )
        ) from error


def _of_batch(predictions: Any, labels: Any, inputs: Any) -> list[Example]:
    predicted, wanted = list(map(_array, _first(predictions))), list(map(_ids, _first(labels)))
    if len(predicted) != len(wanted):
        raise InputError(
            _(
                "there are {predicted:,} predictions for {labels:,} labels.",
                predicted=len(predicted),
                labels=len(wanted),
            )
        )
    inputs = inputs.get("input_ids") if isinstance(inputs, Mapping) else inputs
    # A speech model's inputs are sound, and one process may hold only its own share of the rows.
    usable = inputs is not None and len(inputs) == len(wanted) and _are_ids(inputs)
    given = list(map(_ids, inputs)) if usable else [None] * len(wanted)
    return [
        Example(_ids(_likeliest(row) if row.ndim == 2 else row), label, prompt, row.ndim == 2)
        for row, label, prompt in zip(predicted, wanted, given, strict=True)
    ]


def _first(value: Any) -> Any:
    """Some models give a tuple with the ids or logits first."""
    return value[0] if isinstance(value, tuple) and value else value


def _array(row: Any) -> np.ndarray:
    if hasattr(row, "detach"):  # NumPy has no bfloat16
        row = (row.float() if row.is_floating_point() else row).detach().cpu()
    if (array := np.asarray(row)).dtype.kind not in "iuf":
        raise InputError(_("these are not numbers. For texts, use evaluate."))
    return array


def _are_ids(rows: Any) -> bool:
    return all(row.ndim == 1 and row.dtype.kind != "f" for row in map(_array, rows))


def _ids(row: Any) -> Ids:
    if (array := _array(row)).ndim != 1:
        raise InputError(_("a row has {ndim} dimensions.", ndim=array.ndim))
    return [n if n >= 0 else IGNORED for n in array.astype(int).tolist()]


def _likeliest(logits: np.ndarray) -> np.ndarray:
    """The argmax. The Trainer pads with logits of -100, which must not become token 0."""
    is_padding = (logits == IGNORED).all(axis=1)
    return np.where(is_padding, IGNORED, logits.argmax(axis=1))


class Vocabulary:
    """Decodes ids without control tokens, but keeps masks such as #Person1#."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # of a processor
        self.end: int | None = tokenizer.eos_token_id
        self.padding: int | None = tokenizer.pad_token_id
        added = getattr(tokenizer, "added_tokens_decoder", {})
        special = {*tokenizer.all_special_ids, *(n for n, token in added.items() if token.special)}
        words = {n for n in special if MASK.fullmatch(tokenizer.convert_ids_to_tokens(n))}
        # The unknown token stays, because dropping it would join the words on its two sides.
        words |= {tokenizer.unk_token_id, getattr(tokenizer, "word_delimiter_token_id", None)}
        self.controls = special - words | {self.padding, self.end, IGNORED}
        # A CTC tokenizer merges repeats, even in labels, unless it is told not to.
        decode = getattr(tokenizer, "_decode", tokenizer.decode)
        self.is_ctc = "group_tokens" in inspect.signature(decode).parameters

    def text(self, ids: Ids) -> str:
        kept = [n for n in ids if n not in self.controls]
        options = {"group_tokens": False} if self.is_ctc else {}
        return str(self._tokenizer.decode(kept, skip_special_tokens=False, **options)).strip()

    def until_end(self, ids: Ids) -> Ids:
        """The ids up to the end token. Leading ones are skipped: BART starts with one."""
        begun = dropwhile(self.controls.__contains__, ids)
        return list(takewhile(lambda n: n != self.end, begun))

    def count(self, ids: Ids) -> int:
        """How many of the tokens are text."""
        return sum(n not in self.controls for n in ids)
