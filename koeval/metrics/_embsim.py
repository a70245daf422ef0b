"""EmbSim: the cosine of word vectors, pooled in one of three ways."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np

from koeval._arrays import Floats
from koeval._errors import InputError
from koeval._models import pretrained
from koeval._models.encoder import Vectors, marks_of, unit_length
from koeval._models.pretrained import MULTILINGUAL_MINILM
from koeval._models.word_vectors import WordVectors, read_word_vectors
from koeval.metrics._base import Card, PairMean
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import ENCODER, model_card, token_vectors
from koeval.metrics._options import File
from koeval.metrics._registry import register


@register
@dataclass(frozen=True, kw_only=True)
class EmbSim(PairMean):
    card = model_card(
        "embsim",
        summary="Cosine of word vectors, from an encoder or from a word2vec text file.",
        use="Dialog replies. With vectors=FILE it needs no torch, and runs in any mode.",
        limits="Ignores word order. Tokens without a vector are passed over, with a warning.",
    )

    method: Literal["average", "greedy", "extrema"] = "average"
    model: File = MULTILINGUAL_MINILM
    vectors: File | None = None

    def check(self) -> None:
        if self.vectors is not None and self.model != MULTILINGUAL_MINILM:
            raise InputError("Give model or vectors, not both.")

    def describe(self) -> Card:
        return self.card if self.vectors is None else replace(self.card, mode="morpheme")

    def prepare(self, corpus: Callable[[], Batch]) -> WordVectors | str:
        if self.vectors is None:
            return pretrained.load(self.model, ENCODER).name
        batch = corpus()
        return read_word_vectors(
            self.vectors, set(chain(*batch.predictions.forms, *batch.references.forms))
        )

    def identity(self) -> dict[str, object]:
        if self.vectors is None:
            return {"model": self.state}
        return {"model": None, "vectors": self.state.digest}

    def pair_values(self, batch: Batch) -> Floats:
        predictions, references = (self._looked_up if self.vectors else self._encoded)(batch)
        pairs = zip(batch.owner, references, strict=True)
        return np.clip([self._similarity(predictions[row], each) for row, each in pairs], -1, 1)

    def _encoded(self, batch: Batch) -> tuple[list[Vectors], list[Vectors]]:
        return batch.shared(_word_vectors, self.model)

    def _looked_up(self, batch: Batch) -> tuple[list[Vectors], list[Vectors]]:
        sides = []
        for texts, warn in (
            (batch.predictions, batch.warn),
            (batch.references, batch.warn_of_pairs),
        ):
            sides.append(list(map(self.state.of, texts.forms)))
            known = np.array(list(map(len, sides[-1])))
            warn(known < texts.ids.lengths, "have tokens without a vector, which are passed over")
            warn((known == 0) & (texts.ids.lengths > 0), "have a text with no vector, and score 0")
        return sides[0], sides[1]

    def _similarity(self, prediction: Vectors, reference: Vectors) -> float:
        if not len(prediction) or not len(reference):
            return 0.0
        if self.method == "greedy":
            cosines = unit_length(prediction) @ unit_length(reference).T
            return float(cosines.max(axis=0).mean() + cosines.max(axis=1).mean()) / 2
        return float(unit_length(self._pooled(prediction)) @ unit_length(self._pooled(reference)))

    def _pooled(self, vectors: Vectors) -> Vectors:
        if self.method == "average":
            return np.asarray(vectors.mean(axis=0))
        highest, lowest = vectors.max(axis=0), vectors.min(axis=0)
        return np.asarray(np.where(highest >= -lowest, highest, lowest))


def _word_vectors(batch: Batch, model: File) -> tuple[list[Vectors], list[Vectors]]:
    marks = marks_of(pretrained.load(model, ENCODER))
    predictions, references = (
        [each.vectors[~np.isin(each.ids, marks)] for each in side]
        for side in token_vectors(batch, model, None)
    )
    return predictions, references
