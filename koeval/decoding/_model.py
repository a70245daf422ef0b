"""The user's model, with every answer checked."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from koeval._arrays import Floats, Ints
from koeval._errors import InputError, shortened
from koeval.decoding._arguments import TokenIds, check_in_vocabulary, token_ids

Model = Callable[[Ints], ArrayLike]

_SUM_TOLERANCE = 0.05  # bfloat16 rounds a log-probability near -10 by up to 0.03


class CheckedModel:
    def __init__(self, model: Model, end_token: TokenIds | None) -> None:
        if not callable(model):
            raise InputError(f"model must be a function of prefixes, not {shortened(model)}.")
        if hasattr(model, "can_generate"):
            raise InputError("Wrap a transformers model first: from_transformers(model, prompt).")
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
            hint = " Keep only the last position: [:, -1]." if table.ndim == 3 else ""
            raise InputError(
                f"The model returned shape {table.shape}, not ({prefix_count}, vocabulary size): "
                f"a row for each prefix.{hint}"
            )
        if self._vocabulary_size is None:
            self._vocabulary_size = table.shape[1]
            check_in_vocabulary("end_token", self.end_tokens, table.shape[1])
        elif table.shape[1] != self._vocabulary_size:
            raise InputError(
                f"The model's vocabulary size changed from {self._vocabulary_size} "
                f"to {table.shape[1]} between steps."
            )


def _as_floats(answer: ArrayLike) -> Floats:
    try:
        return np.asarray(answer, dtype=float)
    except (TypeError, ValueError, RuntimeError) as error:  # torch raises the last
        raise InputError(f"The model did not return an array of numbers: {error}") from error


def _check_distributions(table: Floats, prefixes: Ints) -> None:
    with np.errstate(over="ignore", under="ignore"):
        totals = np.exp(table).sum(axis=1)
    is_sound = np.abs(totals - 1) <= _SUM_TOLERANCE
    if not is_sound.all():
        row = int(is_sound.argmin())
        prefix = shortened(prefixes[row].tolist())
        raise InputError(f"After prefix {prefix}, the model {_fault(table[row], totals[row])}")


def _fault(row: Floats, total: float) -> str:
    if np.isnan(row).any():
        return "returned NaN."
    if np.isposinf(row).any():
        return "returned +inf. Only -inf, for an impossible token, is allowed."
    if np.isneginf(row).all():
        return "gave every token probability 0."
    if (row >= 0).all() and abs(row.sum() - 1) <= _SUM_TOLERANCE:
        return "seems to return probabilities. Return their natural logarithm."
    return (
        f"returned values whose exponentials sum to {total:.3g}, not 1, so they are not "
        "log-probabilities. If they are logits, or some tokens were masked, apply log-softmax."
    )
