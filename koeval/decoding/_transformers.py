"""A transformers model as a function from prefixes to next-token log-probabilities."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from koeval._util.arrays import Floats, Ints
from koeval._util.errors import InputError, import_extra
from koeval._util.messages import _
from koeval.decoding._model import TokenIds, check_in_vocabulary, token_ids

_CACHE_NAMES = ("cache", "past_key_values")  # transformers renamed it during version 5


def from_transformers(
    model: Any, prompt: TokenIds, *, decoder_prompt: TokenIds | None = None
) -> Callable[[Ints], Floats]:
    """Bind a loaded causal or encoder-decoder model to the token ids of one unpadded prompt.

    A causal model continues `prompt`. An encoder-decoder reads it as its source and continues
    `decoder_prompt`, by default its start token and any first token that it forces.
    """
    import_extra("torch", "neural")
    _check_model(model)
    prompt_ids = _checked_prompt("prompt", prompt, model.get_input_embeddings())
    if not model.config.is_encoder_decoder:
        if decoder_prompt is not None:
            raise InputError(_("decoder_prompt is for encoder-decoder models; this one is causal."))
        return _Continuation(model, prompt_ids, source=None)
    if decoder_prompt is None:
        decoder_prompt = _usual_decoder_prompt(model.generation_config)
    start = _checked_prompt("decoder_prompt", decoder_prompt, model.get_output_embeddings())
    return _Continuation(model, start, source=prompt_ids)


class _Continuation:
    """Keeps the attention cache of its last call, and uses it if the next call extends that one."""

    def __init__(self, model: Any, start: Ints, source: Ints | None) -> None:
        self._torch = import_extra("torch", "neural")
        self._model, self._start = model, start
        self._encoded = None if source is None else self._encode(source)
        self._cache: Any = None
        self._cached_rows: dict[tuple[int, ...], int] = {}
        parameters = inspect.signature(model.forward).parameters
        self._cache_name = next((name for name in _CACHE_NAMES if name in parameters), None)
        # Logits for the whole prompt can take more memory than the model.
        self._options = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}

    def __call__(self, prefixes: Ints) -> Floats:
        ids = np.hstack([np.tile(self._start, (len(prefixes), 1)), prefixes])
        _check_length(_("The prompt with the generated text"), ids.shape[1], self._model.config)
        with self._torch.inference_mode():
            cache = self._take_cache(ids)
            inputs = self._inputs(ids if cache is None else ids[:, -1:])
            if self._cache_name:
                inputs |= {self._cache_name: cache, "use_cache": True}
            output = self._model(**inputs, **self._options)
            table = output.logits[:, -1].cpu().double().log_softmax(dim=-1)
        self._cache = output.get(self._cache_name)
        self._cached_rows = {tuple(row): place for place, row in enumerate(ids.tolist())}
        return np.asarray(table.numpy())

    def _encode(self, source: Ints) -> Any:
        _check_length(_("The prompt"), len(source), self._model.config)
        with self._torch.inference_mode():
            return self._model.get_encoder()(input_ids=self._tensor(source[None]))[0]

    def _take_cache(self, ids: Ints) -> Any:
        """The cache with a row for each of `ids`, or None if it does not hold all their parents."""
        cache, self._cache = self._cache, None  # the model changes it in place, even if it fails
        parents = [self._cached_rows.get(tuple(row[:-1])) for row in ids.tolist()]
        if None in parents or not hasattr(cache, "reorder_cache"):
            return None
        cache.reorder_cache(self._tensor(parents))
        return cache

    def _inputs(self, ids: Ints) -> dict[str, Any]:
        if self._encoded is None:
            return {"input_ids": self._tensor(ids)}
        encoded = self._encoded.expand(len(ids), -1, -1)
        return {"decoder_input_ids": self._tensor(ids), "encoder_outputs": (encoded,)}

    def _tensor(self, ids: object) -> Any:
        return self._torch.as_tensor(ids, dtype=self._torch.long, device=self._model.device)


def _check_model(model: Any) -> None:
    if not (hasattr(model, "can_generate") and model.can_generate()):
        raise InputError(
            _(
                "{name} is not a transformers model that generates text. Load one with "
                "AutoModelForCausalLM or AutoModelForSeq2SeqLM.",
                name=type(model).__name__,
            )
        )
    if model.training:
        raise InputError(
            _("The model is in training mode, with dropout on. Call model.eval() first.")
        )


def _checked_prompt(name: str, prompt: TokenIds, embeddings: Any) -> Ints:
    ids = token_ids(name, prompt)
    if not len(ids):
        raise InputError(_("{name} is empty. Give at least the model's start token.", name=name))
    check_in_vocabulary(name, ids, len(embeddings.weight))
    return ids


def _usual_decoder_prompt(settings: Any) -> list[int]:
    start, forced = settings.decoder_start_token_id, settings.forced_bos_token_id
    if start is None:
        start = settings.bos_token_id
    if start is None:
        raise InputError(_("The model names no decoder start token. Give it as decoder_prompt."))
    return [start] if forced is None else [start, forced]


def _check_length(subject: str, length: int, config: Any) -> None:
    limit = getattr(getattr(config, "text_config", config), "max_position_embeddings", None)
    if limit is not None and 0 < limit < length:
        raise InputError(
            _(
                "{subject} has {length:,} tokens, and the model reads at most {limit:,}.",
                subject=subject,
                length=length,
                limit=limit,
            )
        )
