"""What the metrics that use a pretrained model share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from koeval._models import pretrained, sentences
from koeval._models.encoder import Encoded, Vectors, encode
from koeval._models.pretrained import ENCODER, MULTILINGUAL_MINILM
from koeval._models.sentences import SentenceEncoder
from koeval._util.errors import InputError
from koeval._util.messages import _
from koeval.metrics._base import Card, Metric
from koeval.metrics._batch import Batch, Texts
from koeval.metrics._options import File

_SIDES = {
    "prediction": _("prediction"),
    "reference": _("reference"),
    "source": _("source"),
    "pair": _("pair"),
    "turn": _("turn"),
}


def model_card(name: str, **fields: Any) -> Card:
    usual = {"family": "model", "mode": None, "unit": "model", "needs": ("references", "a model")}
    return Card(name=name, **{**usual, "range": (-1, 1), **fields})


def warn_of_truncation(batch: Batch, side: str, cut: Iterable[bool], positions: int) -> None:
    warn = batch.warn_of_pairs if side in ("reference", "pair") else batch.warn
    warn(
        list(cut),
        _(
            "have a {side} over the model's {positions:,} tokens, which was truncated",
            side=_SIDES[side],
            positions=positions,
        ),
    )


def token_vectors(
    batch: Batch, model: File, layers: int | None
) -> tuple[list[Encoded], list[Encoded]]:
    """The token vectors of the predictions, and of the references."""
    encoder = pretrained.load(model, ENCODER, layers)
    found = dict(encode(encoder, batch.predictions.cleaned + batch.references.cleaned))
    sides = {"prediction": batch.predictions, "reference": batch.references}
    for side, texts in sides.items():
        cut = (found[text].truncated for text in texts.cleaned)
        warn_of_truncation(batch, side, cut, encoder.positions)
    predictions, references = ([found[text] for text in each.cleaned] for each in sides.values())
    return predictions, references


def encoder_name(model: File, pooling: str = "auto", device: str | None = None) -> str:
    """A sentence encoder with its version, for a signature."""
    return sentences.load(str(model), pooling, device).transformer.name


def sentence_vectors(
    batch: Batch,
    texts: Texts,
    side: str,
    model: File,
    *,
    pooling: str = "auto",
    prompt: str | None = None,
    device: str | None = None,
) -> Vectors:
    """One vector for each text of a side, by the settings of the model's folder.

    It warns of truncation. `prompt` is text to put first, in place of the folder's default.
    """
    encoder = sentences.load(str(model), pooling, device)
    vectors, cut = encode_sentences(batch, texts.cleaned, encoder, prompt)
    warn_of_truncation(batch, side, cut, encoder.transformer.positions)
    return vectors


def encode_sentences(
    batch: Batch, texts: Sequence[str], encoder: SentenceEncoder, prompt: str | None = None
) -> tuple[Vectors, list[bool]]:
    """The vectors, 0 for a blank text, and which texts were cut. A batch's metrics share them."""
    prompt = encoder.prompt(None) if prompt is None else prompt
    known = batch.shared(_known_vectors, encoder, prompt)
    if new := [text for text in texts if text not in known]:
        for text, vector, cut in encoder.encode(new, prompt):
            known[text] = vector * bool(text.strip()), cut
    return np.array([known[text][0] for text in texts]), [known[text][1] for text in texts]


def _known_vectors(batch: Batch, *settings: object) -> dict[str, tuple[Vectors, bool]]:
    return {}


@dataclass(frozen=True, kw_only=True)
class OfSentenceVectors(Metric):
    model: File = MULTILINGUAL_MINILM
    pooling: Literal["auto", "mean", "cls"] = "auto"  # the folder's, or else the mean
    prompt: str | None = None  # the name of one of the folder's prompts
    prefix: str | None = None  # text of one's own, such as "query:" for e5

    def check(self) -> None:
        if self.prompt is not None and self.prefix is not None:
            raise InputError(_("Give prompt or prefix, not both."))

    def prepare(self, corpus: Callable[[], Batch]) -> Any:
        self._prompt_text()  # an unknown prompt fails before any work
        return {"model": encoder_name(self.model, self.pooling)}

    def identity(self) -> dict[str, object]:
        return {"model": self.state["model"]}

    def vectors(self, batch: Batch, texts: Texts, side: str) -> Vectors:
        prompt = self._prompt_text()
        return sentence_vectors(batch, texts, side, self.model, pooling=self.pooling, prompt=prompt)

    def encode(self, batch: Batch, texts: Texts) -> tuple[Vectors, list[bool]]:
        """For texts that belong to no row: the vectors, and which texts were cut."""
        encoder = sentences.load(str(self.model), self.pooling)
        return encode_sentences(batch, texts.cleaned, encoder, self._prompt_text())

    def _prompt_text(self) -> str:
        if self.prefix is None:
            return sentences.load(str(self.model), self.pooling).prompt(self.prompt)
        # A spec cannot end in the space that e5 expects after its prefix.
        return self.prefix + " " if self.prefix[-1:].strip() else self.prefix
