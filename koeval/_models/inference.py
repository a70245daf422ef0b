"""A natural-language-inference model: does one text entail another, or contradict it?"""

import os
import struct
from collections.abc import Iterator, Sequence

from koeval._cache import Store
from koeval._errors import InputError
from koeval._models import pretrained

USUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

Pair = tuple[str, str]  # a premise and a hypothesis

_TWO_NUMBERS = struct.Struct("<2d")


def load(model: str | os.PathLike[str], device: str | None) -> pretrained.Pretrained:
    name = USUAL_MODEL if model == "nli" else model
    loaded = pretrained.load(name, "an inference model", device=device)
    _columns(loaded)
    return loaded


def infer(model: pretrained.Pretrained, pairs: Sequence[Pair]) -> dict[Pair, tuple[float, float]]:
    """For each distinct pair, the probabilities of entailment and of contradiction."""
    store = Store("inference", *model.conditions())
    found = {pair: _TWO_NUMBERS.unpack(value) for pair, value in store.get(pairs).items()}
    for new in _in_batches(model, [pair for pair in dict.fromkeys(pairs) if pair not in found]):
        store.put({pair: _TWO_NUMBERS.pack(*chances) for pair, chances in new.items()})
        found |= new
    return found


def _in_batches(
    model: pretrained.Pretrained, distinct: Sequence[Pair]
) -> Iterator[dict[Pair, tuple[float, float]]]:
    import torch

    if not distinct:
        return
    entailed, contradicted = _columns(model)
    inputs, _ = model.encode(*zip(*distinct, strict=True))
    for places, tensors in model.batches(inputs, "Checking claims"):
        with torch.inference_mode():
            chances = model.model(**tensors).logits.softmax(dim=-1).tolist()
        yield {
            distinct[place]: (each[entailed], 0 if contradicted is None else each[contradicted])
            for place, each in zip(places, chances, strict=True)
        }


def _columns(model: pretrained.Pretrained) -> tuple[int, int | None]:
    """Models order their labels differently, and some have only two."""
    labels = {int(column): name.lower() for column, name in model.model.config.id2label.items()}
    entailed, contradicted = (
        next((column for column, name in labels.items() if name.startswith(start)), None)
        for start in ("entail", "contradict")
    )
    if entailed is None:
        raise InputError(
            f"{model.name} does not say which of its labels ({', '.join(labels.values())}) is "
            "entailment. Name them in id2label of its config.json."
        )
    return entailed, contradicted
