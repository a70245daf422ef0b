"""Sentence vectors from sentence-transformers, with all the settings of the model's folder."""

import functools
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from koeval._models import pretrained, versions
from koeval._models.encoder import Vectors
from koeval._models.pretrained import ENCODER, Pretrained
from koeval._util.cache import Store
from koeval._util.errors import InputError, import_extra, unknown
from koeval._util.messages import _

_STORED = np.dtype("<f4")  # in the cache, after one byte that says whether the text was cut

_in_use = threading.Lock()  # a tokenizer keeps the padding and the length of its last call


@dataclass(frozen=True, eq=False)
class SentenceEncoder:
    pipeline: Any  # the SentenceTransformer
    transformer: Pretrained  # its first step
    pooling: str

    def prompt(self, name: str | None) -> str:
        """The text of one of the folder's prompts, or of its default one."""
        prompts = self.pipeline.prompts
        if name is not None and not prompts.get(name):
            raise unknown(_("prompt"), name, [each for each in prompts if prompts[each]])
        return str(prompts.get(name or self.pipeline.default_prompt_name) or "")

    def encode(self, texts: Sequence[str], prompt: str) -> Iterator[tuple[str, Vectors, bool]]:
        """Each distinct text with its vector, and whether it was cut, in no particular order."""
        store = Store("vectors", *self.transformer.conditions(), self.pooling, prompt)
        known = store.get(texts)
        for text, value in known.items():
            yield text, np.frombuffer(value, _STORED, offset=1), bool(value[0])
        new = [text for text in dict.fromkeys(texts) if text not in known]
        for group in self._in_groups(new, prompt) if new else ():
            store.put({text: bytes([cut]) + v.astype(_STORED).tobytes() for text, v, cut in group})
            yield from group

    def _in_groups(
        self, distinct: Sequence[str], prompt: str
    ) -> Iterator[list[tuple[str, Vectors, bool]]]:
        with _in_use:
            inputs, cut = self.transformer.encode([prompt + text.strip() for text in distinct])
        for places in self.transformer.groups(inputs, _("Encoding")):
            group = [distinct[place].strip() for place in places]
            with _in_use:
                vectors = self.pipeline.encode(
                    group, prompt=prompt, batch_size=len(group), show_progress_bar=False
                )
            yield [(distinct[n], vector, cut[n]) for n, vector in zip(places, vectors, strict=True)]


def load(name: str, pooling: str = "auto", device: str | None = None) -> SentenceEncoder:
    """A `pooling` other than "auto" replaces the folder's. A plain encoder takes the mean."""
    for module in ("torch", "sentence_transformers"):
        import_extra(module, "neural")
    with _in_use:
        return _cached(name, pooling, device, versions.stamp(name))


@functools.lru_cache(maxsize=pretrained.LOADED_AT_ONCE)
def _cached(name: str, pooling: str, device: str | None, stamp: object) -> SentenceEncoder:
    from sentence_transformers import SentenceTransformer

    cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")  # the library keeps its models there
    folder = _transformer_folder(name, cache)
    with pretrained.one_line_errors(name):
        pipeline: Any = SentenceTransformer(
            name,
            device=device or pretrained.best_device(),
            trust_remote_code=False,
            model_kwargs={"dtype": "float32"},
        )
        if (model := pipeline.transformers_model) is None or not hasattr(pipeline[0], "processor"):
            raise InputError(
                _("{name} is not an encoder that begins with a transformer.", name=name)
            )
        # sentence-transformers fills missing weights with random ones, and does not say which.
        _model, found = type(model).from_pretrained(
            name, cache_dir=cache, subfolder=folder, config=model.config, output_loading_info=True
        )
        pretrained.require_weights(name, ENCODER, found["missing_keys"])
        transformer = Pretrained.of(model, pipeline.tokenizer, name, cache)
        pipeline[0].processor = transformer.tokenizer
        pipeline.max_seq_length = transformer.positions
        for module in pipeline:
            if pooling != "auto" and hasattr(module, "pooling_mode"):
                module.pooling_mode = pooling
        pipeline.encode([""], show_progress_bar=False)  # parts that do not fit fail here
    return SentenceEncoder(pipeline, transformer, pooling)


def _transformer_folder(name: str, cache: str | None) -> str:
    """The transformer's subfolder. With a modules.json it may be any kind, even causal."""
    from sentence_transformers.util import load_file_path

    pretrained.require_found(name)
    with pretrained.one_line_errors(name):
        if listing := load_file_path(name, "modules.json", cache_folder=cache):
            return versions.module_folders(listing)[0]
    pretrained.configuration(name, ENCODER, cache_dir=cache)
    return ""
