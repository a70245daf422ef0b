"""Greedy decoding."""

import numpy as np

from koeval.decoding._arguments import TokenIds, check_whole_number
from koeval.decoding._hypothesis import Hypothesis
from koeval.decoding._model import CheckedModel, Model


def greedy(model: Model, *, end_token: TokenIds | None, max_length: int) -> Hypothesis:
    """Take the likeliest token until it is an end token or there are `max_length` tokens."""
    check_whole_number("max_length", max_length)
    checked = CheckedModel(model, end_token)
    tokens: list[int] = []
    log_probability, finished = 0.0, False
    while not finished and len(tokens) < max_length:
        row = checked(np.array([tokens], dtype=np.int64))[0]
        tokens.append(int(row.argmax()))
        log_probability += float(row.max())
        finished = tokens[-1] in checked.end_tokens
    return Hypothesis(tuple(tokens), log_probability, finished)
