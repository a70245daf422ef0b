"""Runs a DeBERTa-v3 classifier with an adapter, and with less work than transformers does.

Its position projections are computed once, and its last layer computes the first token alone.
A second, small head says of each token of the claim how likely it is to be wrong.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

SEPARATOR = 2  # the token between a premise and its hypothesis
_TOKEN_PRIOR = 4  # in log odds: about one token in fifty is wrong
READ_LAYERS = (8, 10)  # by the head of tokens; the top layer keeps little of a single token


class Deberta:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.layers = model.deberta.encoder.layer
        self.token_head = torch.zeros(len(READ_LAYERS) * model.config.hidden_size).to(model.device)
        with torch.no_grad():
            positions = model.deberta.encoder.get_rel_embedding()[None]
            attentions = [layer.attention.self for layer in self.layers]
            self._position_keys = [self._heads(each.key_proj(positions)) for each in attentions]
            self._position_queries = [
                self._heads(each.query_proj(positions)) for each in attentions
            ]

    def merge(self, adapter: Mapping[str, torch.Tensor]) -> None:
        """Add a LoRA adapter to the weights. The position projections stay as it was trained."""
        self.token_head = adapter["token_head"].to(self.token_head)
        for name in (key.removesuffix(".down") for key in adapter if key.endswith(".down")):
            weight = self.model.get_submodule(name).weight.data
            weight += adapter[f"{name}.up"].to(weight) @ adapter[f"{name}.down"].to(weight)

    def __call__(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The three logits of each pair, and the log odds that one of its tokens is wrong."""
        logits, of_tokens = self.forward(input_ids, attention_mask)
        return torch.cat([logits, of_tokens.logsumexp(1, keepdim=True)], dim=1)

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits of each pair, and of each token. Those outside the hypothesis have -inf."""
        config = self.model.config
        places = torch.arange(input_ids.shape[1], device=input_ids.device)
        buckets = make_log_bucket_position(
            places[:, None] - places, config.position_buckets, config.max_position_embeddings
        )
        buckets = (buckets.long() + config.position_buckets).clamp(
            0, 2 * config.position_buckets - 1
        )
        padding = torch.where(attention_mask.bool(), 0.0, -math.inf)[:, None, None]
        hidden = self.model.deberta.embeddings(input_ids, mask=attention_mask)
        read = []
        for number, layer in enumerate(self.layers):
            wanted = hidden[:, :1] if number == len(self.layers) - 1 else hidden
            context = self._attend(number, wanted, hidden, buckets[: wanted.shape[1]], padding)
            attended = layer.attention.output(context, wanted)
            hidden = layer.output(layer.intermediate(attended), attended)
            read += [hidden] if number in READ_LAYERS else []
        of_tokens = torch.cat(read, dim=-1) @ self.token_head - _TOKEN_PRIOR
        outside = (input_ids == SEPARATOR).cumsum(1) != 1
        logits = self.model.classifier(self.model.pooler(hidden))
        return logits, of_tokens.masked_fill(outside, -math.inf)

    def _attend(
        self,
        number: int,
        wanted: torch.Tensor,
        hidden: torch.Tensor,
        buckets: torch.Tensor,
        padding: torch.Tensor,
    ) -> torch.Tensor:
        """Disentangled attention: content to content, content to position, position to content."""
        attention = self.layers[number].attention.self
        query = self._heads(attention.query_proj(wanted))
        key = self._heads(attention.key_proj(hidden))
        value = self._heads(attention.value_proj(hidden))
        low, high = int(buckets.min()), int(buckets.max()) + 1  # a short text uses few distances
        index = (buckets - low).expand(*query.shape[:2], -1, -1)
        scores = query @ key.mT
        scores += (query @ self._position_keys[number][:, :, low:high].mT).gather(-1, index)
        scores += (self._position_queries[number][:, :, low:high] @ key.mT).gather(-2, index)
        weights = torch.add(padding, scores, alpha=1 / math.sqrt(3 * query.shape[-1])).softmax(-1)
        return torch.matmul(weights, value).transpose(1, 2).flatten(2)

    def _heads(self, states: torch.Tensor) -> torch.Tensor:
        heads = self.model.config.num_attention_heads
        return torch.unflatten(states, -1, (heads, -1)).transpose(1, 2)
