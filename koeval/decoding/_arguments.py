"""Checks of the arguments that the decoders share. NumPy scalars pass, since sweeps make them."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from koeval._arrays import Ints
from koeval._errors import InputError, require_whole_number, shortened

TokenIds = int | Sequence[int] | Ints

_MAX_LENGTH_PENALTY = 10  # far above any useful value, and length ** penalty cannot overflow


def check_whole_number(name: str, value: object, low: int = 1) -> None:
    require_whole_number(name, int(value) if isinstance(value, np.integer) else value, low)


def check_number(name: str, value: object, fits: Callable[[Any], bool], bounds: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not fits(value):
        raise InputError(f"{name} must be a number {bounds}, not {shortened(value)}.")


def check_length_penalty(value: object) -> None:
    bounds = f"from 0 to {_MAX_LENGTH_PENALTY}"
    check_number("length_penalty", value, lambda each: 0 <= each <= _MAX_LENGTH_PENALTY, bounds)


def token_ids(name: str, value: object) -> Ints:
    """One id or a sequence of them, as a flat array. A tokenizer's batch of one is accepted."""
    refusal = InputError(
        f"{name} must be a token id or one sequence of them, each a whole number of 0 or more, "
        f"not {shortened(value)}."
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
            f"{name} holds {ids.max()}, but the model's token ids end at {vocabulary_size - 1}."
        )
