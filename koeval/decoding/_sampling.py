"""Temperature, top-k and top-p sampling."""

import math

import numpy as np

from koeval._util.arrays import Floats, Ints
from koeval._util.messages import _
from koeval.decoding._model import CheckedModel, Model, TokenIds, check_number, check_whole_number
from koeval.decoding._search import Hypothesis, Prefixes

_ROUNDING = 1e-12  # 0.5 + 0.3 must reach top_p=0.8 after a trip through logarithms


def sample(
    model: Model,
    *,
    end_token: TokenIds | None,
    max_length: int,
    seed: int | np.random.Generator,
    count: int = 1,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float = 1.0,
) -> list[Hypothesis]:
    """`count` independent draws, in the order drawn.

    Each step applies `temperature`, keeps the `top_k` likeliest tokens, and of those keeps the
    fewest that hold `top_p` of what is left. The log-probabilities reported are the model's own.
    """
    check_whole_number("max_length", max_length)
    check_whole_number("count", count)
    check_number("temperature", temperature, lambda each: 0 < each < math.inf, _("above 0"))
    check_number("top_p", top_p, lambda each: 0 < each <= 1, _("above 0 and at most 1"))
    if top_k is not None:
        check_whole_number("top_k", top_k)
    if not isinstance(seed, np.random.Generator):
        check_whole_number("seed", seed, 0)
    checked = CheckedModel(model, end_token)
    generator = np.random.default_rng(seed)

    prefixes, places = Prefixes.empty(count), np.arange(count)
    draws: dict[int, Hypothesis] = {}
    for _step in range(max_length):
        table = checked(prefixes.tokens)
        weights = _truncated(_tempered(table, temperature), top_k, top_p)
        prefixes = prefixes.extended(np.arange(len(table)), _draw(weights, generator), table)
        ended = prefixes.ending_in(checked.end_tokens)
        finished = prefixes[ended].hypotheses(finished=True)
        draws.update(zip(places[ended].tolist(), finished, strict=True))
        prefixes, places = prefixes[~ended], places[~ended]
        if not prefixes:
            break
    draws.update(zip(places.tolist(), prefixes.hypotheses(finished=False), strict=True))
    return [draws[place] for place in range(count)]


def _tempered(table: Floats, temperature: float) -> Floats:
    """Weights with 1 for each row's likeliest token, so that no row underflows to all zeros."""
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(np.exp((table - table.max(axis=1, keepdims=True)) / temperature))


def _truncated(weights: Floats, top_k: int | None, top_p: float) -> Floats:
    if top_k is None and top_p == 1:
        return weights
    order = np.argsort(-weights, axis=1, kind="stable")[:, :top_k]
    ranked = np.take_along_axis(weights, order, axis=1)
    shares = ranked.cumsum(axis=1) / ranked.sum(axis=1, keepdims=True)
    ranked[:, 1:] *= shares[:, :-1] < top_p - _ROUNDING
    kept = np.zeros_like(weights)
    np.put_along_axis(kept, order, ranked, axis=1)
    return kept


def _draw(weights: Floats, generator: np.random.Generator) -> Ints:
    """A column for each row, with chances in proportion to the weights."""
    bounds = weights.cumsum(axis=1)
    points = generator.random((len(weights), 1)) * bounds[:, -1:]
    return np.asarray((bounds > points).argmax(axis=1))
