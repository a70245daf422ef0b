"""Perplexity, from a causal model, from given log-probabilities or from an n-gram model."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from koeval._arrays import Floats, divide
from koeval._errors import InputError, require_whole_number, shortened
from koeval._input import read_texts
from koeval._models import causal, kneser_ney, pretrained, stored
from koeval._models.kneser_ney import KneserNey
from koeval.metrics._base import Additive, Card
from koeval.metrics._batch import Batch
from koeval.metrics._options import File
from koeval.metrics._registry import register

_CAUSAL = "a causal language model"
_ROUNDING = 1e-4  # servers report a certain token as a hair above 0
_LARGEST_LOSS = 700  # a token; exp of more is not a float


@register
@dataclass(frozen=True, kw_only=True)
class Perplexity(Additive):
    """A row's statistics are its nats, tokens, unknown tokens and characters."""

    card = Card(
        name="perplexity",
        summary="How surprising the predictions are to a language model.",
        use="Fluency. Give model=NAME, model=FITTED.json, corpus=FILE or logprobs=COLUMN.",
        limits="Repetition scores well. Across tokenizers, compare only bits per character.",
        family="fluency",
        needs=("a model",),
        range=(1, math.inf),
        higher_is_better=False,
        percent=False,
        mode=None,
        unit="model",
        undefined_when="there is no token to predict",
    )

    model: File | None = None
    window: int = 1024
    start_token: bool = True
    logprobs: str | None = None
    corpus: File | None = None
    order: int = 3
    discount: float = 0.75

    def check(self) -> None:
        if sum(each is not None for each in (self.model, self.logprobs, self.corpus)) != 1:
            raise InputError(
                "perplexity needs one of model=NAME (a causal language model, or a file from "
                "koeval fit ngram), corpus=FILE (to fit an n-gram model) and logprobs=COLUMN."
            )
        require_whole_number("window", self.window, 2)
        kneser_ney.check_options(self.order, self.discount)

    @cached_property
    def _fitted(self) -> KneserNey | None:
        if isinstance(self.state, KneserNey):
            return self.state
        is_file = (
            self.model is not None
            and self.state is None
            and Path(self.model).suffix.lower() == ".json"
        )
        return KneserNey.read(str(self.model)) if is_file else None

    def describe(self) -> Card:
        if self._fitted:
            return replace(self.card, mode=str(self._fitted.tokenization["mode"]))
        if self.corpus is not None:
            return replace(self.card, mode="morpheme")
        return replace(self.card, unit="given") if self.logprobs else self.card

    def prepare(self, corpus: Callable[[], Batch]) -> KneserNey | tuple[str, int] | None:
        if self.corpus is not None:
            batch = corpus()
            texts = batch.texts(read_texts(self.corpus)).forms
            return KneserNey.fit(texts, self.order, self.discount, batch.tokenization())
        if self._fitted or self.model is None:
            return self._fitted
        lm = pretrained.load(self.model, _CAUSAL)
        return lm.name, min(self.window, lm.positions)

    def identity(self) -> dict[str, object]:
        if fitted := self._fitted:
            name = f"kneser-ney@{fitted.digest}"
            return {
                "model": name,
                "corpus": None,
                "order": fitted.order,
                "discount": fitted.discount,
            }
        return {"model": self.state[0], "window": self.state[1]} if self.state else {}

    def statistics(self, batch: Batch) -> Floats:
        texts = batch.predictions.cleaned
        found = np.zeros((len(batch), 4))
        if fitted := self._fitted:
            stored.require_same_tokens(fitted.tokenization, batch.tokenization())
            found[:, :3] = list(map(fitted.loss, batch.predictions.forms))
        elif self.logprobs is not None:
            cells = batch.column(self.logprobs)
            found[:, :2] = [_given_loss(batch, row, cell) for row, cell in enumerate(cells)]
        else:
            lm = pretrained.load(str(self.model), _CAUSAL)
            found[:, :2] = causal.losses(lm, texts, self.state[1], self.start_token)
        found[:, 3] = np.array(list(map(len, texts))) * (found[:, 1] > 0)
        return found

    def formula(self, totals: Floats) -> Floats:
        return np.exp(np.minimum(divide(totals[:, 0], totals[:, 1]), _LARGEST_LOSS))

    def parts(self, totals: Floats) -> dict[str, Any]:
        nats, tokens, unknown, characters = totals
        parts = {
            "bits_per_character": float(divide(nats / math.log(2), characters)),
            "tokens": int(tokens),
        }
        return parts | ({"unknown_share": float(divide(unknown, tokens))} if self._fitted else {})

    def remark(self, parts: Mapping[str, Any]) -> str:
        unknown = f"; {parts['unknown_share']:.1%} of tokens are unknown" if self._fitted else ""
        return f"{parts['bits_per_character']:.3f} bits per character{unknown}."


def _given_loss(batch: Batch, row: int, cell: Any) -> tuple[float, int]:
    try:
        values = np.array(
            [float(each) for each in (json.loads(cell) if isinstance(cell, str) else cell)]
        )
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise batch.error(
            row, f"needs a list of log-probabilities, not {shortened(cell)}"
        ) from None
    if not ((values <= _ROUNDING) & (values >= -_LARGEST_LOSS)).all():
        raise batch.error(
            row, f"has a log-probability above 0, below -{_LARGEST_LOSS} or NaN: {shortened(cell)}"
        )
    if not len(values) and batch.predictions.cleaned[row].strip():
        raise batch.error(row, "has a text but no log-probabilities")
    return -float(np.minimum(values, 0).sum()), len(values)
