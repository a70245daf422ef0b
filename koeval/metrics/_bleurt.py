"""BLEURT, or any other cross-encoder that was trained to predict ratings."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from koeval._models import regressor
from koeval._util.arrays import Floats
from koeval._util.errors import InputError
from koeval._util.messages import _
from koeval.metrics._base import PairMean
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import model_card, warn_of_truncation
from koeval.metrics._options import File
from koeval.metrics._registry import register


@register
@dataclass(frozen=True, kw_only=True)
class Bleurt(PairMean):
    card = model_card(
        "bleurt",
        summary="The rating that a regression checkpoint predicts from reference and prediction.",
        use="A metric trained on your own ratings: koeval fit bleurt, then model=FOLDER.",
        limits="As good as its training data, on that data's scale. An empty prediction scores 0.",
        range=(-math.inf, math.inf),
        percent=False,
    )

    model: File | None = None

    def prepare(self, corpus: Callable[[], Batch]) -> str:
        if self.model is None:
            raise InputError(
                _(
                    "bleurt needs model=NAME_OR_FOLDER. To train one from your ratings: koeval fit "
                    "bleurt FILE --human COLUMN --output FOLDER"
                )
            )
        return regressor.load(str(self.model)).name

    def identity(self) -> dict[str, object]:
        return {"model": self.state}

    def pair_values(self, batch: Batch) -> Floats:
        model = regressor.load(str(self.model))
        predictions = [batch.predictions.cleaned[row] for row in batch.owner]
        pairs = list(zip(batch.references.cleaned, predictions, strict=True))
        values, cut = regressor.predict(model, pairs)
        warn_of_truncation(batch, "pair", cut, model.positions)
        return np.where([bool(text.strip()) for text in predictions], values, 0)
