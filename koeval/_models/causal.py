"""The loss of texts under a causal language model."""

from collections.abc import Iterator, Sequence

import numpy as np

from koeval._arrays import Floats
from koeval._errors import InputError
from koeval._models import hangul
from koeval._models.pretrained import Pretrained


def losses(lm: Pretrained, texts: Sequence[str], window: int, start_token: bool) -> Floats:
    """For each text, its summed loss in nats and how many tokens that covers."""
    import torch

    number = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    hangul.require_kept(lm.tokenizer, list(number), lm.name)
    start = [_start_id(lm)] if start_token else []
    encoded = lm.tokenizer(list(number), add_special_tokens=False, verbose=False)["input_ids"]
    spans = [
        (text, *span) for text, ids in enumerate(encoded) for span in _windows(start + ids, window)
    ]
    inputs = [{"input_ids": ids, "attention_mask": [1] * len(ids)} for _, ids, _ in spans]
    found = np.zeros((len(number), 2))
    for places, tensors in lm.batches(inputs, "Reading"):
        with torch.inference_mode():
            logits = lm.model(**tensors).logits
            for row, place in enumerate(places):
                text, ids, first = spans[place]
                targets = tensors["input_ids"][row, first : len(ids)]
                predicted = logits[row, first - 1 : len(ids) - 1]
                loss = torch.nn.functional.cross_entropy(predicted, targets, reduction="sum")
                found[text] += loss.item(), len(targets)
    return found[[number[text] for text in texts]]


def _start_id(lm: Pretrained) -> int:
    """A tokenizer's class may invent a token that the model lacks; then its configuration knows."""
    size = len(lm.model.get_input_embeddings().weight)
    for source in (lm.tokenizer, lm.model.config.get_text_config()):
        for role in ("bos_token_id", "eos_token_id"):
            if isinstance(candidate := getattr(source, role, None), int) and 0 <= candidate < size:
                return candidate
    raise InputError(f"{lm.name} has no start token. Give start_token=false.")


def _windows(ids: list[int], window: int) -> Iterator[tuple[list[int], int]]:
    """Each window, and its first token to score. Later ones look back half a window or more."""
    done = 1
    while done < len(ids):
        end = min(len(ids), window if done == 1 else done + window // 2)
        begin = max(0, end - window)
        yield ids[begin:end], done - begin
        done = end
