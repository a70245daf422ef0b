"""Token and sentence vectors from a transformer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koeval._models.pretrained import Pretrained
from koeval._util.messages import _

Vectors = NDArray[np.float32]


class Encoded(NamedTuple):
    ids: list[int]
    vectors: Vectors  # one for each token, special tokens included
    truncated: bool


def encode(encoder: Pretrained, texts: Sequence[str]) -> Iterator[tuple[str, Encoded]]:
    """Each distinct text once, in no particular order."""
    import torch

    distinct = list(dict.fromkeys(texts))
    inputs, cut = encoder.encode([text.strip() for text in distinct])
    for places, tensors in encoder.batches(inputs, _("Encoding")):
        with torch.inference_mode():
            states = encoder.model(**tensors).last_hidden_state.cpu().numpy()
        for place, vectors in zip(places, states, strict=True):
            ids = inputs[place]["input_ids"]
            yield distinct[place], Encoded(ids, vectors[: len(ids)], cut[place])


def marks_of(encoder: Pretrained) -> list[int]:
    """The ids that the tokenizer puts around every text."""
    return list(encoder.tokenizer("")["input_ids"])


def unit_length(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
