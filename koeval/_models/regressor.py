"""A cross-encoder that predicts a rating from a reference and a prediction."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from koeval._models import pretrained, stored
from koeval._models.pretrained import REGRESSOR, Pretrained
from koeval._util.arrays import Floats
from koeval._util.errors import import_extra
from koeval._util.files import filling
from koeval._util.messages import _
from koeval._util.progress import track

_DESCRIPTION = "koeval.json"
_WARM_UP = 0.1
_BATCHES_SORTED_TOGETHER = 8


def load(name: str) -> Pretrained:
    if (description := Path(name, _DESCRIPTION)).is_file():
        stored.read(description, "bleurt")
    return pretrained.load(name, REGRESSOR)


def predict(model: Pretrained, pairs: Sequence[tuple[str, str]]) -> tuple[Floats, list[bool]]:
    """The output for each (reference, prediction), and which pairs had to be cut."""
    import torch

    number = {pair: place for place, pair in enumerate(dict.fromkeys(pairs))}
    inputs, cut = model.encode(*zip(*number, strict=True))
    outputs = np.zeros(len(number))
    for places, tensors in model.batches(inputs, _("Rating")):
        with torch.inference_mode():
            outputs[places] = model.model(**tensors).logits[:, 0].cpu().numpy()
    return outputs[[number[pair] for pair in pairs]], [cut[number[pair]] for pair in pairs]


def train(
    name: str,
    pairs: Sequence[tuple[str, str]],
    targets: Floats,
    *,
    epochs: int,
    learning_rate: float,
    batch_size: int,
    seed: int,
) -> tuple[Pretrained, int]:
    """The trained model, and how many pairs had to be cut."""
    torch = import_extra("torch", "neural")
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        loaded = pretrained.load_afresh(name, REGRESSOR, num_labels=1, problem_type="regression")[0]
        model = loaded.model.train()
        if model.config.pad_token_id is None:  # a causal model finds a text's last token by it
            model.config.pad_token_id = loaded.padding
        # Most of a multilingual model is its vocabulary, which a few thousand rows hardly touch.
        model.get_input_embeddings().requires_grad_(False)
        inputs, cut = loaded.encode(*zip(*pairs, strict=True))
        lengths = [len(each["input_ids"]) for each in inputs]
        random = np.random.default_rng(seed)
        batches = [
            each for _epoch in range(epochs) for each in _batches(lengths, batch_size, random)
        ]
        weights = [each for each in model.parameters() if each.requires_grad]
        optimizer = torch.optim.AdamW(weights, lr=learning_rate)
        for step, batch in enumerate(track(batches, _("Training"), len(batches))):
            done = (step + 0.5) / len(batches)
            rate = learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            optimizer.param_groups[0]["lr"] = rate
            outputs = model(**loaded.tensors([inputs[place] for place in batch])).logits[:, 0]
            torch.nn.functional.mse_loss(outputs, outputs.new_tensor(targets[batch])).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
    model.eval()
    return loaded, sum(cut)


def save(model: Pretrained, folder: Path, description: dict[str, object]) -> None:
    with filling(folder) as draft, pretrained.quietly():
        try:
            model.model.save_pretrained(draft)
            model.tokenizer.save_pretrained(draft)
        except Exception as error:  # each format has its own error for a full disk
            raise OSError(getattr(error, "strerror", None) or str(error)) from error
        stored.write(draft / _DESCRIPTION, "bleurt", description)


def _batches(lengths: list[int], size: int, random: np.random.Generator) -> list[list[int]]:
    """Random batches, each of about one length."""
    order = random.permutation(len(lengths))
    pools = np.array_split(order, math.ceil(len(order) / (size * _BATCHES_SORTED_TOGETHER)))
    ranked = [sorted(pool.tolist(), key=lengths.__getitem__) for pool in pools]
    batches = [pool[first : first + size] for pool in ranked for first in range(0, len(pool), size)]
    return [batches[place] for place in random.permutation(len(batches))]
