"""Loads a transformers checkpoint, once, and says in one line what went wrong if it cannot."""

import functools
import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koeval._errors import InputError, import_extra
from koeval._progress import track

MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_CLASSES = {
    "an encoder": "AutoModel",
    "a causal language model": "AutoModelForCausalLM",
    "a regression checkpoint": "AutoModelForSequenceClassification",
    "an inference model": "AutoModelForSequenceClassification",
}
_LOADED_AT_ONCE = 4
_USUAL_POSITIONS = 512
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 8192

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Pretrained:
    model: Any
    tokenizer: Any
    positions: int  # the most tokens that it reads at once
    name: str  # with its revision, or the digest of its folder

    def encode(self, *sides: Sequence[str]) -> tuple[list[dict[str, list[int]]], list[bool]]:
        """Inputs for texts or for pairs of texts, and which of them had to be cut."""
        whole = self.tokenizer(*map(list, sides), verbose=False)
        inputs = [dict(zip(whole, each, strict=True)) for each in zip(*whole.values(), strict=True)]
        cut = [len(each["input_ids"]) > self.positions for each in inputs]
        for place in (place for place, is_cut in enumerate(cut) if is_cut):
            texts = [side[place] for side in sides]
            inputs[place] = dict(self.tokenizer(*texts, truncation=True, max_length=self.positions))
        return inputs, cut

    def batches(
        self, inputs: Sequence[dict[str, list[int]]], what: str
    ) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """The places and the tensors of inputs of about one length, so that little is padding."""
        budget = _CPU_BATCH_TOKENS if self.model.device.type == "cpu" else _GPU_BATCH_TOKENS
        lengths = [len(each["input_ids"]) for each in inputs]
        groups: list[list[int]] = []
        for place in sorted(range(len(inputs)), key=lengths.__getitem__, reverse=True):
            if not groups or lengths[groups[-1][0]] * (len(groups[-1]) + 1) > budget:
                groups.append([])
            groups[-1].append(place)
        for group in track(groups, what, len(inputs), len):
            yield group, self.tensors([inputs[place] for place in group])

    def tensors(self, inputs: Sequence[dict[str, list[int]]]) -> dict[str, Any]:
        """Padded on the right, where it moves no token's position."""
        import torch

        width = max(len(each["input_ids"]) for each in inputs)
        fill = {"input_ids": self.tokenizer.pad_token_id or 0}
        return {
            key: torch.tensor(
                [each[key] + [fill.get(key, 0)] * (width - len(each[key])) for each in inputs],
                device=self.model.device,
            )
            for key in inputs[0]
        }


def load(
    name: str | os.PathLike[str], kind: str, layers: int | None = None, device: str | None = None
) -> Pretrained:
    """`layers` keeps only so many of an encoder's. With no `device`, a GPU is used if found."""
    import_extra("torch", "neural")
    with _loading:
        return _cached(str(name), kind, layers, device, _version(name))


def depth(name: str | os.PathLike[str]) -> int:
    return _cached_depth(str(name), _version(name))


def _version(name: str | os.PathLike[str]) -> object:
    """Changes when a local folder does, so that a model trained anew is loaded anew."""
    files = sorted(Path(name).iterdir()) if os.path.isdir(name) else []  # noqa: PTH112 - any name
    return tuple((file.name, file.stat().st_mtime_ns) for file in files)


@functools.lru_cache(maxsize=_LOADED_AT_ONCE)
def _cached_depth(name: str, version: object) -> int:
    config = _configuration(name)
    _require_kind(name, "an encoder", config, is_training=False)
    return int(config.num_hidden_layers)


@functools.lru_cache(maxsize=_LOADED_AT_ONCE)
def _cached(
    name: str, kind: str, layers: int | None, device: str | None, version: object
) -> Pretrained:
    changes = {"num_hidden_layers": layers} if layers else {}
    loaded, missing = load_afresh(name, kind, device, **changes)
    if missing := [key for key in missing if "pooler" not in key or kind != "an encoder"]:
        raise InputError(f"{name} is not {kind}: it has no trained weights for {missing[0]}.")
    _use_onednn(loaded.model)
    return loaded


def _use_onednn(model: Any) -> None:
    """The same float32 products; but torch's default library is half as fast on AMD processors."""
    import torch

    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (model.device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()):
        return

    def forward(weights: list[Any], inputs: Any) -> Any:
        return torch.nn.functional.linear(inputs.contiguous().to_mkldnn(), *weights).to_dense()

    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            weights = [each.detach().to_mkldnn() for each in layer.parameters()]
            layer.forward = functools.partial(forward, weights)  # type: ignore[method-assign]


def load_afresh(
    name: str, kind: str, device: str | None = None, /, **changes: object
) -> tuple[Pretrained, list[str]]:
    """The model, and the names of the weights that the checkpoint lacks."""
    torch = import_extra("torch", "neural")
    transformers = import_extra("transformers", "neural")
    config = _configuration(name)
    _require_kind(name, kind, config, is_training="num_labels" in changes)
    config.update(changes)
    with _one_line_errors(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, found = getattr(transformers, _CLASSES[kind]).from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no tokenizer files.")
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    with _one_line_errors(name):
        model = model.to(device or best).eval()
    loaded = Pretrained(model, tokenizer, _positions(model, tokenizer), _named(name))
    return loaded, sorted(found["missing_keys"])


def _configuration(name: str | os.PathLike[str]) -> Any:
    import_extra("torch", "neural")
    transformers = import_extra("transformers", "neural")
    if str(name).startswith((".", "/", "~")) and not os.path.isdir(name):  # noqa: PTH112
        raise InputError(f"Cannot load the model {name}: there is no such folder.")
    with _one_line_errors(str(name)):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' reports and bars; what they would say that matters is checked here."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars and not os.isatty(2):
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _one_line_errors(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except Exception as error:  # the hub, the network and each file format have their own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(f"Cannot load the model {name}: {cause}") from error


def _require_kind(name: str, kind: str, config: Any, is_training: bool) -> None:
    built_as = " ".join(config.architectures or ())
    is_causal = "CausalLM" in built_as or "LMHeadModel" in built_as
    fits = {
        "an encoder": not is_causal and not getattr(config, "is_encoder_decoder", False),
        "a causal language model": is_causal or not built_as,
        "a regression checkpoint": is_training
        or ("SequenceClassification" in built_as and config.num_labels == 1),
        "an inference model": "SequenceClassification" in built_as and config.num_labels > 1,
    }
    if not fits[kind]:
        outputs = f" with {config.num_labels} outputs" if "Classification" in built_as else ""
        raise InputError(f"{name} is not {kind}: it is a {built_as or config.model_type}{outputs}.")


def _positions(model: Any, tokenizer: Any) -> int:
    stated = getattr(model.config, "max_position_embeddings", None) or _USUAL_POSITIONS
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (unused := getattr(table, "padding_idx", None)) is not None:  # RoBERTa starts counting at 2
        stated -= unused + 1
    return int(min(stated, tokenizer.model_max_length))


def _named(name: str) -> str:
    from huggingface_hub import try_to_load_from_cache

    if not Path(name).is_dir():
        cached = try_to_load_from_cache(name, "config.json")
        return f"{name}@{Path(cached).parent.name[:8]}" if isinstance(cached, str) else name
    digest = hashlib.sha256()
    for file in sorted(Path(name).iterdir()):
        if file.suffix in (".safetensors", ".bin", ".json", ".txt", ".model"):
            with file.open("rb") as stream:
                while block := stream.read(1 << 22):
                    digest.update(block)
    return f"{Path(name).resolve().name}@{digest.hexdigest()[:12]}"
