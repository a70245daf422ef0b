"""A natural-language-inference model: does one text entail another, or contradict it?"""

import functools
import os
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from koeval._models import pretrained, versions
from koeval._util.cache import Store
from koeval._util.errors import InputError, import_extra
from koeval._util.messages import _

BASE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
BASE_REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"  # the adapter fits these weights only
ADAPTER = Path(__file__).with_name("checker.safetensors")

Pair = tuple[str, str]  # a premise and a hypothesis

_STORED = struct.Struct("<4d?")


class Inference(NamedTuple):
    """A model's logits for a pair. A model with two labels repeats its second."""

    entailment: float
    neutral: float
    contradiction: float
    wrong_token: float  # the log odds that a token is wrong; 0 from any but the trained model
    truncated: bool


@dataclass(frozen=True)
class InferenceModel:
    loaded: pretrained.Pretrained
    logits: Callable[..., Any] = field(compare=False)  # from a batch's tensors
    columns: list[int] = field(compare=False)  # of entailment, neutral and contradiction

    def infer(self, pairs: Sequence[Pair]) -> dict[Pair, Inference]:
        """For each distinct pair. An interrupted run keeps its finished batches in the cache."""
        store = Store("inference", *self.loaded.conditions())
        found = {
            pair: Inference(*_STORED.unpack(value)) for pair, value in store.get(pairs).items()
        }
        for new in self._in_batches([pair for pair in dict.fromkeys(pairs) if pair not in found]):
            store.put({pair: _STORED.pack(*each) for pair, each in new.items()})
            found |= new
        return found

    def _in_batches(self, pairs: Sequence[Pair]) -> Iterator[dict[Pair, Inference]]:
        import torch

        if not pairs:
            return
        inputs, truncated = self.loaded.encode(*zip(*pairs, strict=True))
        for places, tensors in self.loaded.batches(inputs, _("Checking claims")):
            with torch.inference_mode():
                rows = self.logits(**tensors)[:, self.columns].tolist()
            yield {
                pairs[place]: Inference._make([*(*row, 0)[:4], truncated[place]])
                for place, row in zip(places, rows, strict=True)
            }


def load(name: str | os.PathLike[str], device: str | None) -> InferenceModel:
    """Any model, as it is."""
    loaded = pretrained.load(name, pretrained.INFERENCE, device=device)
    return InferenceModel(
        loaded, lambda **tensors: loaded.model(**tensors).logits, _columns(loaded)
    )


def load_base(device: str | None) -> pretrained.Pretrained:
    """A copy of its own, since an adapter changes the weights."""
    return pretrained.load_afresh(BASE_MODEL, pretrained.INFERENCE, device, BASE_REVISION)[0]


@functools.lru_cache(maxsize=1)
def load_trained(device: str | None) -> InferenceModel:
    """The base model with koeval's adapter."""
    import_extra("torch", "neural")
    loaded = load_base(device)
    from safetensors.torch import load_file

    from koeval._models.deberta import Deberta

    model = Deberta(loaded.model)
    model.merge(load_file(ADAPTER))
    name = f"{BASE_MODEL}@{BASE_REVISION[:8]}+{versions.digest([ADAPTER])}"
    return InferenceModel(replace(loaded, name=name), model, [*_columns(loaded), 3])


def _columns(model: pretrained.Pretrained) -> list[int]:
    """Models order their labels differently, and some have only two."""
    labels = {int(column): name.lower() for column, name in model.model.config.id2label.items()}

    def column(start: str, default: int | None) -> int | None:
        return next((n for n, name in labels.items() if name.startswith(start)), default)

    if (entailment := column("entail", None)) is None:
        raise InputError(
            _(
                "{model} does not say which of its labels ({labels}) is entailment. Name them in "
                "id2label of its config.json.",
                model=model.name,
                labels=", ".join(labels.values()),
            )
        )
    other = next(n for n in labels if n != entailment)
    return [entailment, column("neutral", other) or 0, column("contradict", other) or 0]
