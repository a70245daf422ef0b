"""Fluency: perplexity, and a classifier that tells predictions from real text."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from koeval._input import read_texts
from koeval._models import discriminator, pretrained, stored
from koeval._models.discriminator import Discriminator
from koeval._models.language_models import KneserNey, causal_losses, check_ngram_options
from koeval._util.arrays import Floats, divide
from koeval._util.errors import InputError, require_whole_number, shortened
from koeval._util.messages import _
from koeval.metrics._base import Additive, Card
from koeval.metrics._batch import Batch
from koeval.metrics._options import File
from koeval.metrics._registry import register

_ROUNDING = 1e-4  # servers report a certain token as slightly above 0
_LARGEST_LOSS = 700  # for one token. The exp of more overflows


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
        undefined_when=_("there is no token to predict"),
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
                _(
                    "perplexity needs one of model=NAME (a causal language model, or a file from "
                    "koeval fit ngram), corpus=FILE (to fit an n-gram model) and logprobs=COLUMN."
                )
            )
        require_whole_number("window", self.window, 2)
        check_ngram_options(self.order, self.discount)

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
        lm = pretrained.load(self.model, pretrained.CAUSAL)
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
            lm = pretrained.load(str(self.model), pretrained.CAUSAL)
            found[:, :2] = causal_losses(lm, texts, self.state[1], self.start_token)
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
        unknown = (
            _("; {share:.1%} of tokens are unknown", share=parts["unknown_share"])
            if self._fitted
            else ""
        )
        return _(
            "{bits:.3f} bits per character{unknown}.",
            bits=parts["bits_per_character"],
            unknown=unknown,
        )


def _given_loss(batch: Batch, row: int, cell: Any) -> tuple[float, int]:
    try:
        values = np.array(
            [float(each) for each in (json.loads(cell) if isinstance(cell, str) else cell)]
        )
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise batch.error(
            row, _("needs a list of log-probabilities, not {cell}", cell=shortened(cell))
        ) from None
    if not ((values <= _ROUNDING) & (values >= -_LARGEST_LOSS)).all():
        raise batch.error(
            row,
            _(
                "has a log-probability above 0, below -{largest_loss} or NaN: {cell}",
                largest_loss=_LARGEST_LOSS,
                cell=shortened(cell),
            ),
        )
    if not len(values) and batch.predictions.cleaned[row].strip():
        raise batch.error(row, _("has a text but no log-probabilities"))
    return -float(np.minimum(values, 0).sum()), len(values)


@register
@dataclass(frozen=True, kw_only=True)
class Adversarial(Additive):
    card = Card(
        name="adversarial",
        summary="Share of predictions that a real-or-fake classifier judges real.",
        use="Grammar, with no download. It trains on the references or real=FILE, against "
        "corruptions or fakes=FILE; or give model=FILE from koeval fit. A row has its probability.",
        limits="Means nothing without its controls. Sees only the faults that its fakes have.",
        family="fluency",
        mode=None,
        unit="morpheme",
        analysed=True,
    )

    real: File | None = None
    fakes: File | None = None
    model: File | None = None
    seed: int = 0

    def check(self) -> None:
        if self.model is not None and (self.real is not None or self.fakes is not None):
            raise InputError(_("A fitted model takes neither real nor fakes."))

    def describe(self) -> Card:
        return (
            self.card if self.real is None and self.model is None else replace(self.card, needs=())
        )

    def prepare(self, corpus: Callable[[], Batch]) -> Discriminator:
        if self.model is not None:
            return Discriminator.read(self.model)
        batch = corpus()
        return discriminator.fit(
            batch.references.raw if self.real is None else read_texts(self.real),
            None if self.fakes is None else read_texts(self.fakes, holds="predictions"),
            lambda texts: batch.texts(texts).analyses,
            batch.tokenization(),
            self.seed,
        )

    def identity(self) -> dict[str, object]:
        given = {name: getattr(self, name) and "file" for name in ("real", "fakes")}
        return {**given, "model": stored.digest(self.state.weights)}

    def statistics(self, batch: Batch) -> Floats:
        stored.require_same_tokens(self.state.tokenization, batch.tokenization())
        real = np.array(list(map(self.state.probability, batch.predictions.analyses)))
        return np.column_stack([real > 0.5, real, np.ones(len(real))])

    def formula(self, totals: Floats) -> Floats:
        return divide(totals[:, 0], totals[:, 2])

    def row_values(self, statistics: Floats) -> Floats:
        return statistics[:, 1]

    def parts(self, totals: Floats) -> dict[str, Any]:
        return {"mean_probability": float(totals[1] / totals[2]), **self.state.controls}

    def remark(self, parts: Mapping[str, Any]) -> str:
        return _(
            "on held-out texts the classifier is {accuracy:.1%} right (by length alone, "
            "{by_length:.1%}) and judges {real:.1%} of real ones real.",
            accuracy=parts["held_out_accuracy"],
            by_length=parts["length_only_accuracy"],
            real=parts["held_out_real"],
        )
