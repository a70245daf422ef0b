"""The loss of texts under a causal transformer, or under a Kneser-Ney n-gram model."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from koeval._models import stored
from koeval._models.pretrained import Pretrained, require_hangul_kept
from koeval._util.arrays import Floats
from koeval._util.errors import InputError, require_whole_number
from koeval._util.limits import MAX_ORDER
from koeval._util.messages import _

# No token holds a line break, so these cannot collide with one.
START, END = "\nstart", "\nend"

Gram = tuple[str, ...]


def causal_losses(lm: Pretrained, texts: Sequence[str], window: int, start_token: bool) -> Floats:
    """For each text, its summed loss in nats and how many tokens that covers."""
    import torch

    number = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    require_hangul_kept(lm.tokenizer, list(number), lm.name)
    start = [_start_id(lm)] if start_token else []
    encoded = lm.tokenizer(list(number), add_special_tokens=False, verbose=False)["input_ids"]
    spans = [
        (text, *span) for text, ids in enumerate(encoded) for span in _windows(start + ids, window)
    ]
    inputs = [{"input_ids": ids, "attention_mask": [1] * len(ids)} for _text, ids, _first in spans]
    found = np.zeros((len(number), 2))
    for places, tensors in lm.batches(inputs, _("Reading")):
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
    """The tokenizer may name a token that the model lacks. Then the config is used."""
    size = len(lm.model.get_input_embeddings().weight)
    for source in (lm.tokenizer, lm.model.config.get_text_config()):
        for role in ("bos_token_id", "eos_token_id"):
            if isinstance(candidate := getattr(source, role, None), int) and 0 <= candidate < size:
                return candidate
    raise InputError(_("{name} has no start token. Give start_token=false.", name=lm.name))


def _windows(ids: list[int], window: int) -> Iterator[tuple[list[int], int]]:
    """Each window, and its first token to score. Later ones look back half a window or more."""
    done = 1
    while done < len(ids):
        end = min(len(ids), window if done == 1 else done + window // 2)
        begin = max(0, end - window)
        yield ids[begin:end], done - begin
        done = end


def check_ngram_options(order: int, discount: float) -> None:
    require_whole_number("order", order, 1, MAX_ORDER)
    if not 0 < discount < 1:
        raise InputError(_("discount must be between 0 and 1."))


class KneserNey:
    """Interpolated Kneser-Ney. An unknown token counts as a unigram that was seen once."""

    def __init__(
        self, counts: Mapping[Gram, int], discount: float, tokenization: Mapping[str, object]
    ) -> None:
        self.order = len(next(iter(counts)))
        self.discount = discount
        self.tokenization = dict(tokenization)
        # Lower orders use continuation counts: how many different tokens came before.
        self._counts = [Counter(counts)]
        while len(self._counts) < self.order:
            self._counts.insert(0, Counter(gram[1:] for gram in self._counts[0]))
        self._totals: Counter[Gram] = Counter()
        self._followers: Counter[Gram] = Counter()
        for level in self._counts:
            for gram, count in level.items():
                self._totals[gram[:-1]] += count
                self._followers[gram[:-1]] += 1
        self.digest = stored.digest(self.content())

    @classmethod
    def fit(
        cls,
        texts: Iterable[Sequence[str]],
        order: int,
        discount: float,
        tokenization: Mapping[str, object],
    ) -> "KneserNey":
        counts = Counter(gram for text in texts if text for gram in _grams(text, order))
        if not counts:
            raise InputError(_("The texts to fit to hold no tokens."))
        return cls(counts, discount, tokenization)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "KneserNey":
        content = stored.read(path, "ngram")
        with stored.damage_named(path):
            counts = {tuple(gram): int(count) for *gram, count in content["counts"]}
            [_order] = set(map(len, counts))  # fails unless all n-grams have one length
            return cls(counts, float(content["discount"]), content["tokenization"])

    def content(self) -> dict[str, Any]:
        counts = [[*gram, count] for gram, count in sorted(self._counts[-1].items())]
        return {"tokenization": self.tokenization, "discount": self.discount, "counts": counts}

    def probability(self, gram: Gram) -> float:
        """The probability of the last token, given the others."""
        probability = (self._counts[0].get(gram[-1:]) or 1) / (self._totals[()] + 1)
        for length in range(2, self.order + 1):
            context = gram[-length:-1]
            if total := self._totals.get(context):
                own = max(self._counts[length - 1].get(gram[-length:], 0) - self.discount, 0)
                probability = (own + self.discount * self._followers[context] * probability) / total
        return probability

    def loss(self, text: Sequence[str]) -> tuple[float, int, int]:
        """The loss in nats, the number of tokens with the end mark, and the unknown ones."""
        if not text:
            return 0, 0, 0
        nats = -sum(math.log(self.probability(gram)) for gram in _grams(text, self.order))
        return nats, len(text) + 1, sum((token,) not in self._counts[0] for token in text)


def _grams(text: Sequence[str], order: int) -> Iterator[Gram]:
    padded = [*[START] * (order - 1), *text, END]
    return zip(*(padded[shift:] for shift in range(order)), strict=False)
