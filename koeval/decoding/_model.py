"""Checks the user's model, and the arguments that the decoders share."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from koeval._util.arrays import Floats, Ints
from koeval._util.errors import InputError, require_whole_number, shortened
from koeval._util.messages import _

Model = Callable[[Ints], ArrayLike]

_SUM_TOLERANCE = 0.05  # bfloat16 rounds a log-probability near -10 by up to 0.03

TokenIds = int | Sequence[int] | Ints

_MAX_LENGTH_PENALTY = 10  # far above any useful value, and length ** penalty cannot overflow


class CheckedModel:
    def __init__(self, model: Model, end_token: TokenIds | None) -> None:
        if not callable(model):
            raise InputError(
                _("model must be a function of prefixes, not {value}.", value=shortened(model))
            )
        if hasattr(model, "can_generate"):
            raise InputError(
                _("Wrap a transformers model first: from_transformers(model, prompt).")
            )
        self.end_tokens = np.unique(token_ids("end_token", () if end_token is None else end_token))
        self._model = model
        self._vocabulary_size: int | None = None

    def __call__(self, prefixes: Ints) -> Floats:
        table = _as_floats(self._model(prefixes.copy()))  # the model may write to its argument
        self._check_shape(table, len(prefixes))
        _check_distributions(table, prefixes)
        return table

    def _check_shape(self, table: Floats, prefix_count: int) -> None:
        if table.ndim != 2 or len(table) != prefix_count or not table.size:
            hint = " " + _("Keep only the last position: [:, -1].") if table.ndim == 3 else ""
            raise InputError(
                _(
                    "The model returned shape {shape}, not ({prefix_count}, vocabulary "
                    "size): a row for each prefix.{hint}",
                    shape=table.shape,
                    prefix_count=prefix_count,
                    hint=hint,
                )
            )
        if self._vocabulary_size is None:
            self._vocabulary_size = table.shape[1]
            check_in_vocabulary("end_token", self.end_tokens, table.shape[1])
        elif table.shape[1] != self._vocabulary_size:
            raise InputError(
                _(
                    "The model's vocabulary size changed from {before} to {size} between steps.",
                    before=self._vocabulary_size,
                    size=table.shape[1],
                )
            )


def _as_floats(answer: ArrayLike) -> Floats:
    try:
        return np.asarray(answer, dtype=float)
    except (TypeError, ValueError, RuntimeError) as error:  # torch raises the last
        raise InputError(
            _("The model did not return an array of numbers: {error}", error=error)
        ) from error


def _check_distributions(table: Floats, prefixes: Ints) -> None:
    with np.errstate(over="ignore", under="ignore"):
        totals = np.exp(table).sum(axis=1)
    is_sound = np.abs(totals - 1) <= _SUM_TOLERANCE
    if not is_sound.all():
        row = int(is_sound.argmin())
        prefix = shortened(prefixes[row].tolist())
        raise InputError(
            _(
                "After prefix {prefix}, the model {fault}",
                prefix=prefix,
                fault=_fault(table[row], totals[row]),
            )
        )


def _fault(row: Floats, total: float) -> str:
    if np.isnan(row).any():
        return _("returned NaN.")
    if np.isposinf(row).any():
        return _("returned +inf. Only -inf, for an impossible token, is allowed.")
    if np.isneginf(row).all():
        return _("gave every token probability 0.")
    if (row >= 0).all() and abs(row.sum() - 1) <= _SUM_TOLERANCE:
        return _("seems to return probabilities. Return their natural logarithm.")
    return _(
        "returned values whose exponentials sum to {total:.3g}, not 1, so they are not "
        "log-probabilities. If they are logits, or some tokens were masked, apply log-softmax.",
        total=total,
    )


def check_whole_number(name: str, value: object, low: int = 1) -> None:
    require_whole_number(name, int(value) if isinstance(value, np.integer) else value, low)


def check_number(name: str, value: object, fits: Callable[[Any], bool], bounds: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not fits(value):
        raise InputError(
            _(
                "{name} must be a number {bounds}, not {value}.",
                name=name,
                bounds=bounds,
                value=shortened(value),
            )
        )


def check_length_penalty(value: object) -> None:
    bounds = _("from {low} to {high:,}", low=0, high=_MAX_LENGTH_PENALTY)
    check_number("length_penalty", value, lambda each: 0 <= each <= _MAX_LENGTH_PENALTY, bounds)


def token_ids(name: str, value: object) -> Ints:
    """One id or a sequence of them, as a flat array. A tokenizer's batch of one is accepted."""
    refusal = InputError(
        _(
            "{name} must be a token id or one sequence of them, each a whole number of 0 or "
            "more, not {value}.",
            name=name,
            value=shortened(value),
        )
    )
    try:
        # tolist() also brings a tensor back from a GPU.
        ids = np.atleast_2d(np.asarray(value.tolist() if hasattr(value, "tolist") else value))
    except ValueError as error:
        raise refusal from error
    if ids.shape[:-1] != (1,) or (ids.size and (ids.dtype.kind != "i" or ids.min() < 0)):
        raise refusal
    return np.asarray(ids[0], dtype=np.int64)


def check_in_vocabulary(name: str, ids: Ints, vocabulary_size: int) -> None:
    if (ids >= vocabulary_size).any():
        raise InputError(
            _(
                "{name} holds {id}, but the model's token ids end at {last}.",
                name=name,
                id=ids.max(),
                last=vocabulary_size - 1,
            )
        )
