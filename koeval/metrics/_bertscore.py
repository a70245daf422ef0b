"""BERTScore, and its baselines: the scores of unrelated Korean sentences."""

import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import resources
from typing import Literal, NamedTuple

import numpy as np

from koeval._models import pretrained, stored
from koeval._models.encoder import Encoded, marks_of, unit_length
from koeval._util.arrays import Floats, f_measure
from koeval._util.errors import InputError, require_whole_number
from koeval._util.messages import _
from koeval.metrics._base import Card, RowMean, first_pairs, over_references
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import model_card, token_vectors
from koeval.metrics._options import File
from koeval.metrics._registry import register

MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"

PARTS = ("f", "precision", "recall")


class _Prepared(NamedTuple):
    model: str
    layer: int
    weights: dict[int, float]
    other_weight: float
    baseline: list[float] | None


@register
@dataclass(frozen=True, kw_only=True)
class BertScore(RowMean):
    card = model_card(
        "bertscore",
        summary="F-measure of each token's closest match, by contextual vectors.",
        use="Paraphrases that share few words. rescale=true spreads the values out.",
        limits="Values lie in a narrow band, and opposites look alike. Long texts are truncated.",
        undefined_when=_("every token has an idf of 0"),
    )
    part_names = ("precision", "recall")

    model: File = MULTILINGUAL_BERT
    layer: int | None = None  # three quarters of the way up: 9 of 12
    idf: bool = False
    rescale: bool = False
    baseline: File | None = None
    references: Literal["best", "mean"] = "best"

    def describe(self) -> Card:
        return replace(self.card, range=(-math.inf, 1)) if self._rescales else self.card

    @property
    def _rescales(self) -> bool:
        return self.rescale or self.baseline is not None

    def prepare(self, corpus: Callable[[], Batch]) -> _Prepared:
        depth = pretrained.depth(self.model)
        layer = math.ceil(0.75 * depth) if self.layer is None else self.layer
        require_whole_number("layer", layer, 1, depth)
        encoder = pretrained.load(self.model, pretrained.ENCODER, layer)
        baseline = baseline_of(encoder.name, layer, self.baseline) if self._rescales else None
        if not self.idf:
            return _Prepared(encoder.name, layer, dict.fromkeys(marks_of(encoder), 0), 1, baseline)
        inputs = encoder.encode([t.strip() for t in corpus().distinct_references().cleaned])[0]
        counts = Counter(token for each in inputs for token in set(each["input_ids"]))
        idf = {token: math.log((len(inputs) + 1) / (n + 1)) for token, n in counts.items()}
        return _Prepared(encoder.name, layer, idf, math.log(len(inputs) + 1), baseline)

    def identity(self) -> dict[str, object]:
        state: _Prepared = self.state
        return {
            "model": state.model,
            "layer": state.layer,
            "idf": self.idf and stored.digest(sorted(state.weights.items())),
            "rescale": self._rescales,
            "baseline": state.baseline and f"{state.baseline[0]:.5f}",
        }

    def values(self, batch: Batch) -> Floats:
        predictions, references = token_vectors(batch, self.model, self.state.layer)
        pairs = zip(batch.owner, references, strict=True)
        precision, recall = np.array([self._match(predictions[r], each) for r, each in pairs]).T
        values = np.column_stack([f_measure(precision, recall), precision, recall])
        empty = np.array([not text.strip() for text in batch.predictions.cleaned])
        values[np.array([not text.strip() for text in batch.references.cleaned])] = 0
        if self.references == "mean":
            values = over_references(batch, values, "mean")
        else:  # each of the three takes its own best reference, as in bert-score
            values = np.maximum.reduceat(values, first_pairs(batch), axis=0)
        if self.state.baseline:
            values = (values - self.state.baseline) / (1 - np.array(self.state.baseline))
        values[empty] = 0
        return values

    def _match(self, prediction: Encoded, reference: Encoded) -> tuple[float, float]:
        cosines = np.minimum(1, unit_length(prediction.vectors) @ unit_length(reference.vectors).T)
        return self._mean(cosines.max(axis=1), prediction), self._mean(
            cosines.max(axis=0), reference
        )

    def _mean(self, best: Floats, text: Encoded) -> float:
        weights = np.array(
            [self.state.weights.get(each, self.state.other_weight) for each in text.ids]
        )
        return float(best @ weights / weights.sum()) if weights.any() else math.nan


def baseline_of(model: str, layer: int, path: File | None) -> list[float]:
    """From the file that `koeval fit baseline` wrote, or else from those that koeval ships."""
    name = short_name(model)
    if path is None:
        shipped = json.loads(
            resources.files("koeval._models").joinpath("baselines.json").read_bytes()
        )
        if (content := shipped.get(f"{name}:{layer}")) is None:
            raise InputError(
                _(
                    "koeval ships no baseline for layer {layer} of {name}. Make one with "
                    "`koeval fit baseline:model=...`, and name it with baseline=FILE.",
                    layer=layer,
                    name=name,
                )
            )
        return [content[part] for part in PARTS]
    content = stored.read(path, "baseline")
    with stored.damage_named(path):
        if (short_name(content["model"]), content["layer"]) != (name, layer):
            raise InputError(
                _(
                    "{path} is for layer {own_layer} of {own_model}, not for layer {layer} "
                    "of {name}.",
                    path=path,
                    own_layer=content["layer"],
                    own_model=content["model"],
                    layer=layer,
                    name=name,
                )
            )
        return [float(content[part]) for part in PARTS]


def short_name(model: str) -> str:
    """Without the owner and the revision, since older names on the hub have no owner."""
    return model.rpartition("/")[2].partition("@")[0]
