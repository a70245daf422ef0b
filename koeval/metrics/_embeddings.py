"""Metrics on embeddings: cosine, RDASS and FISD on sentence vectors, and EmbSim on word vectors."""

import hashlib
import math
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

import numpy as np

from koeval._input import read_texts
from koeval._kernels.sequences import Sequences
from koeval._models import pretrained, stored
from koeval._models.encoder import Vectors, marks_of, unit_length
from koeval._models.pretrained import ENCODER, MULTILINGUAL_MINILM
from koeval._text.clean import clean, fold_case
from koeval._text.jamo import readable
from koeval._util.arrays import Floats, Ints
from koeval._util.errors import InputError
from koeval._util.files import open_text
from koeval._util.messages import _
from koeval.metrics._base import Card, Measurement, PairMean, Scorer, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import OfSentenceVectors, model_card, token_vectors
from koeval.metrics._options import File
from koeval.metrics._registry import register

_Chunk = tuple[Vectors, Vectors, Ints]  # of FISD: predictions, references and their counts


def _cosines(one: Vectors, other: Vectors) -> Floats:
    products = unit_length(one) * unit_length(other)
    return np.asarray(products.sum(axis=1, dtype=float).clip(-1, 1))


@register
@dataclass(frozen=True, kw_only=True)
class Cosine(OfSentenceVectors, PairMean):
    card = model_card(
        "cosine",
        summary="Cosine of the sentence vectors of prediction and reference.",
        use="Whether two sentences are about the same thing.",
        limits="Hardly sees grammar, numbers or negation. Long texts are truncated.",
        aliases={"sentence_cosine": {}},
    )

    def pair_values(self, batch: Batch) -> Floats:
        predictions = self.vectors(batch, batch.predictions, "prediction")
        return _cosines(
            predictions[batch.owner], self.vectors(batch, batch.references, "reference")
        )


@register
@dataclass(frozen=True, kw_only=True)
class Rdass(Cosine):
    card = model_card(
        "rdass",
        summary="Mean of a summary's cosine to its reference and to its source.",
        use="Summaries that may be good in ways that the reference is not.",
        limits="Favours copying the source, of which only the start is read if it is long.",
        needs=("references", "sources", "a model"),
    )
    part_names = ("reference", "source")

    def pair_values(self, batch: Batch) -> Floats:
        to_reference = super().pair_values(batch)
        predictions = self.vectors(batch, batch.predictions, "prediction")
        to_source = _cosines(predictions, self.vectors(batch, batch.sources, "source"))[batch.owner]
        return np.column_stack([(to_reference + to_source) / 2, to_reference, to_source])


@register
@dataclass(frozen=True, kw_only=True)
class Fisd(OfSentenceVectors, SetMetric):
    card = model_card(
        "fisd",
        summary="Fréchet distance between the sentence vectors of predictions and of real texts.",
        use="Whether a system's output as a whole is like the references, or like real=FILE.",
        limits="Far too high on small sets, so it has a floor and no interval. Compare at one n.",
        range=(0, math.inf),
        higher_is_better=False,
        percent=False,
        has_interval=False,
        undefined_when=_("a set has fewer than two texts"),
    )

    real: File | None = None

    def describe(self) -> Card:
        return self.card if self.real is None else replace(self.card, needs=("a model",))

    def prepare(self, corpus: Callable[[], Batch]) -> dict[str, Any]:
        state: dict[str, Any] = super().prepare(corpus)
        if self.real is not None:
            batch = corpus()
            texts = batch.texts(read_texts(self.real))
            vectors, cut = self.encode(batch, texts)
            state |= {
                "real": vectors,
                "cut": sum(cut),
                "digest": stored.digest(sorted(texts.cleaned)),
            }
        return state

    def identity(self) -> dict[str, object]:
        return {**super().identity(), "real": self.state.get("digest")}

    def features(self, batch: Batch) -> _Chunk:
        predictions = self.vectors(batch, batch.predictions, "prediction")
        if self.real is not None:
            return predictions, predictions[:0], np.zeros(len(batch), dtype=int)
        return (
            predictions,
            self.vectors(batch, batch.references, "reference"),
            batch.reference_counts,
        )

    def scorer(self, chunks: list[_Chunk]) -> Scorer:
        predictions, references, counts = map(np.concatenate, zip(*chunks, strict=True))
        of_row = Sequences.of_lengths(np.arange(len(references)), counts)
        cut = self.state.get("cut")
        warnings = [_("{cut:,} of the real texts were truncated.", cut=cut)] if cut else []

        def score(rows: Ints) -> Measurement:
            ours = _shuffled(predictions[rows])
            real = _shuffled(self.state.get("real", references[of_row.take(rows).ids]))
            half = min(len(real) // 2, len(ours))
            parts = {
                "real_texts": len(real),
                "floor_size": half,
                "floor": frechet(real[half : 2 * half], real[:half]),
                "at_floor_size": frechet(ours[:half], real[:half]),
            }
            return Measurement(frechet(ours, real), parts, None, warnings)

        return score

    def remark(self, parts: Mapping[str, Any]) -> str:
        if math.isnan(parts["floor"]):
            return _("too few texts for a real-against-real floor.")
        return _(
            "with {size:,} texts a side, real against real gives {floor:.3g} and the system "
            "against real {value:.3g}.",
            size=parts["floor_size"],
            floor=parts["floor"],
            value=parts["at_floor_size"],
        )


def frechet(one: Floats, other: Floats) -> float:
    """With covariances AᵀA and BᵀB, the trace of the root of their product is that of |ABᵀ|."""
    if min(len(one), len(other)) < 2:
        return math.nan
    a, b = _covariance_root(one), _covariance_root(other)
    spread = (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(0.0, float(((one.mean(axis=0) - other.mean(axis=0)) ** 2).sum() + spread))


def _covariance_root(vectors: Floats) -> Floats:
    centred = (vectors - vectors.mean(axis=0)) / math.sqrt(len(vectors) - 1)
    return np.asarray(np.linalg.qr(centred, mode="r"))


def _shuffled(vectors: Vectors) -> Floats:
    """A random order that does not depend on the order of the rows."""
    ordered = vectors[np.argsort(vectors[:, 0])].astype(float)
    return ordered[np.random.default_rng(0).permutation(len(ordered))]


@dataclass(frozen=True)
class WordVectors:
    by_word: dict[str, Vectors]
    digest: str

    def of(self, forms: list[str]) -> Vectors:
        """The vectors of the forms that have one."""
        return np.array([self.by_word[key] for key in map(readable, forms) if key in self.by_word])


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
            raise InputError(_("Give model or vectors, not both."))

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
            warn(
                known < texts.ids.lengths, _("have tokens without a vector, which are passed over")
            )
            warn(
                (known == 0) & (texts.ids.lengths > 0), _("have a text with no vector, and score 0")
            )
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


def read_word_vectors(path: File, forms: Set[str]) -> WordVectors:
    """Only the vectors of `forms` are kept, since such files run to gigabytes."""
    wanted = set(map(readable, forms))
    by_word: dict[str, Vectors] = {}
    digest = hashlib.sha256()
    width = 0
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            word, *rest = line.rstrip().replace("\t", " ").split(" ", 1)
            digest.update(line.strip().encode() + b"\n")
            if not word or (number == 1 and (word + "".join(rest)).isdigit()):
                continue  # a blank line, or the header of two counts
            key = readable(fold_case(clean(word)))
            if width and (key not in wanted or key in by_word):
                continue
            vector = _vector(
                "".join(rest), width, _("{path}, line {number}", path=path, number=number)
            )
            width = len(vector)
            if key in wanted:
                by_word[key] = vector
    if wanted and not by_word:
        raise InputError(
            _("{path} has a vector for none of the tokens. Is it for another mode?", path=path)
        )
    return WordVectors(by_word, digest.hexdigest()[:12])


def _vector(text: str, width: int, where: str) -> Vectors:
    try:
        vector = np.array(text.split(), dtype=np.float32)
    except ValueError:
        vector = np.array([], dtype=np.float32)
    if not len(vector) or not np.isfinite(vector).all() or width not in (0, len(vector)):
        raise InputError(
            _("{where} is not a word followed by a vector of the file's size.", where=where)
        )
    return vector
