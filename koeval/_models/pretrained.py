"""Loads a transformers checkpoint once, and checks its kind and that it reads Korean."""

import functools
import inspect
import os
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from koeval._models import versions
from koeval._util.errors import InputError, import_extra, shortened
from koeval._util.messages import _, as_message
from koeval._util.progress import track
from koeval._version import __version__

MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LOADED_AT_ONCE = 4

# The kinds of model.
ENCODER = _("an encoder")
CAUSAL = _("a causal language model")
REGRESSOR = _("a regression checkpoint")
INFERENCE = _("an inference model")

_CLASSES: dict[str, str] = {
    ENCODER: "AutoModel",
    CAUSAL: "AutoModelForCausalLM",
    REGRESSOR: "AutoModelForSequenceClassification",
    INFERENCE: "AutoModelForSequenceClassification",
}
_USUAL_POSITIONS = 512
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 8192

_loading = threading.Lock()

_HANGUL = re.compile("[가-힣]+")
_PLAIN_KOREAN = (
    "나는 어제 친구와 학교에 갔다. 비가 많이 왔지만 우리는 괜찮았고, 밥도 함께 먹었습니다."
)
_TOLERATED_LOSS = 0.2
_WORDS_TRIED = 200


@dataclass(frozen=True, eq=False)
class Pretrained:
    model: Any
    tokenizer: Any
    positions: int  # the most tokens that it reads at once
    name: str  # with its revision, or the digest of its folder

    @classmethod
    def of(cls, model: Any, tokenizer: Any, name: str, cache: str | None = None) -> "Pretrained":
        """Fits the tokenizer to the model. `cache` replaces the hub's folder of downloads."""
        tokenizer = _repaired(tokenizer, cache)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(_("{name} has no tokenizer files.", name=name))
        if not _has_token_types(model):
            names = [each for each in tokenizer.model_input_names if each != "token_type_ids"]
            tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = names
        positions = _positions(model, tokenizer)
        return cls(model, tokenizer, positions, versions.versioned_name(name, cache))

    def conditions(self) -> list[object]:
        """The part of a cache key that identifies the model."""
        import transformers

        return [self.name, self.positions, transformers.__version__, __version__]

    @property
    def padding(self) -> int:
        known = (self.tokenizer.pad_token_id, getattr(self.model.config, "pad_token_id", None))
        return next((int(each) for each in known if each is not None), 0)

    def encode(self, *sides: Sequence[str]) -> tuple[list[dict[str, list[int]]], list[bool]]:
        """Inputs for texts or for pairs of texts, and which of them had to be cut."""
        require_hangul_kept(self.tokenizer, [text for side in sides for text in side], self.name)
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
        """Each batch, as the indexes of its inputs and their tensors."""
        for group in self.groups(inputs, what):
            yield group, self.tensors([inputs[place] for place in group])

    def groups(self, inputs: Sequence[dict[str, list[int]]], what: str) -> Iterator[list[int]]:
        """Groups the inputs' indexes by length, so that batches need little padding."""
        budget = _CPU_BATCH_TOKENS if self.model.device.type == "cpu" else _GPU_BATCH_TOKENS
        lengths = [len(each["input_ids"]) for each in inputs]
        groups: list[list[int]] = []
        for place in sorted(range(len(inputs)), key=lengths.__getitem__, reverse=True):
            if not groups or lengths[groups[-1][0]] * (len(groups[-1]) + 1) > budget:
                groups.append([])
            groups[-1].append(place)
        return track(groups, what, len(inputs), len)

    def tensors(self, inputs: Sequence[dict[str, list[int]]]) -> dict[str, Any]:
        """Pads on the right, so that no token's position changes."""
        import torch

        width = max(len(each["input_ids"]) for each in inputs)
        fill = {"input_ids": self.padding}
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
    """`layers` cuts an encoder after that layer. With no `device`, a GPU is used if found."""
    import_extra("torch", "neural")
    with _loading:
        return _cached(str(name), kind, layers, device, versions.stamp(name))


def depth(name: str | os.PathLike[str]) -> int:
    return _cached_depth(str(name), versions.stamp(name))


@functools.lru_cache(maxsize=LOADED_AT_ONCE)
def _cached_depth(name: str, stamp: object) -> int:
    return int(configuration(name, ENCODER).num_hidden_layers)


@functools.lru_cache(maxsize=LOADED_AT_ONCE)
def _cached(
    name: str, kind: str, layers: int | None, device: str | None, stamp: object
) -> Pretrained:
    changes = {"num_hidden_layers": layers} if layers else {}
    loaded, missing = load_afresh(name, kind, device, **changes)
    require_weights(name, kind, missing)
    with one_line_errors(name):
        if kind == CAUSAL and _reads_ahead(loaded.model):
            raise InputError(
                _(
                    "{name} is not a causal language model: it sees the tokens that it should "
                    "predict.",
                    name=name,
                )
            )
    return loaded


def load_afresh(
    name: str, kind: str, device: str | None = None, revision: str = "main", /, **changes: object
) -> tuple[Pretrained, list[str]]:
    """The model, and the names of the weights that the checkpoint lacks."""
    is_training = "num_labels" in changes
    config = configuration(name, kind, is_training, revision=revision)
    config.update(changes)
    transformers = import_extra("transformers", "neural")
    with one_line_errors(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, revision=revision, trust_remote_code=False
        )
        model, found = getattr(transformers, _CLASSES[kind]).from_pretrained(
            name,
            config=config,
            revision=revision,
            dtype="float32",
            trust_remote_code=False,
            ignore_mismatched_sizes=is_training,  # a classifier's head gives way to a new one
            output_loading_info=True,
        )
        loaded = Pretrained.of(model.to(device or best_device()).eval(), tokenizer, name)
    return loaded, sorted(found["missing_keys"])


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"


def configuration(name: str, kind: str, is_training: bool = False, **where: str | None) -> Any:
    """The checkpoint's configuration, if it is of that kind. `where` is a revision or a cache."""
    import_extra("torch", "neural")
    transformers = import_extra("transformers", "neural")
    require_found(name)
    with one_line_errors(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False, **where)
    _require_kind(name, kind, config, is_training)
    return config


def require_found(name: str) -> None:
    if (name.startswith((".", "~")) or os.path.isabs(name)) and not os.path.isdir(name):  # noqa: PTH112, PTH117
        raise InputError(_("Cannot load the model {name}: there is no such folder.", name=name))


def require_weights(name: str, kind: str, missing: Iterable[str]) -> None:
    if needed := sorted(key for key in missing if "pooler" not in key or kind != ENCODER):
        raise InputError(
            _(
                "{name} is not {kind}: it has no trained weights for {weight}.",
                name=name,
                kind=kind,
                weight=needed[0],
            )
        )


@contextmanager
def quietly() -> Iterator[None]:
    """Silences transformers. This module checks for the problems that it would report."""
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
def one_line_errors(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except InputError:
        raise
    except Exception as error:  # the hub and each file format raise their own types
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(
            _("Cannot load the model {name}: {cause}", name=name, cause=cause)
        ) from error


def _require_kind(name: str, kind: str, config: Any, is_training: bool) -> None:
    built_as = " ".join(config.architectures or ())
    has_two_halves = getattr(config, "is_encoder_decoder", False)
    # Models that also take images, such as Gemma 3, are named as encoder-decoders are.
    is_causal = any(each in built_as for each in ("CausalLM", "LMHeadModel")) or (
        "ConditionalGeneration" in built_as and not has_two_halves
    )
    fits: dict[str, bool] = {
        ENCODER: not is_causal and not has_two_halves,
        CAUSAL: is_causal or not built_as,
        REGRESSOR: is_training or ("SequenceClassification" in built_as and config.num_labels == 1),
        INFERENCE: "SequenceClassification" in built_as and config.num_labels > 1,
    }
    if not fits[kind]:
        found = built_as or config.model_type
        if "Classification" in built_as:
            found = _(
                "{architecture} with {count} outputs", architecture=found, count=config.num_labels
            )
        raise InputError(
            _(
                "{name} is not {kind}: it is a {found}.",
                name=name,
                kind=as_message(kind),
                found=found,
            )
        )


def _reads_ahead(model: Any) -> bool:
    """In a causal model, changing the second token leaves the first logits unchanged."""
    import torch

    last = len(model.get_input_embeddings().weight) - 1
    ids = torch.tensor([[last // 2, last // 3], [last // 2, last]], device=model.device)
    with torch.inference_mode():
        one, other = model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[:, 0]
    return bool((one - other).abs().max() > 1e-3 * one.abs().max())


def _has_token_types(model: Any) -> bool:
    """klue/roberta has BERT's tokenizer, which marks a second text, but only one token type."""
    takes_types = "token_type_ids" in inspect.signature(model.forward).parameters
    return takes_types and getattr(model.config, "type_vocab_size", 2) > 1


def _positions(model: Any, tokenizer: Any) -> int:
    stated = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    stated = stated if stated > 0 else _USUAL_POSITIONS
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (unused := getattr(table, "padding_idx", None)) is not None:  # RoBERTa starts counting at 2
        stated -= unused + 1
    return int(min(stated, tokenizer.model_max_length))


def _repaired(tokenizer: Any, cache: str | None) -> Any:
    """The tokenizer, or its tokenizer.json taken as it is, if that keeps more Hangul.

    AutoTokenizer rebuilds the steps from the type of the model. So it makes KoGPT2 read bytes,
    as GPT-2 does, although its vocabulary holds syllables.
    """
    from transformers import PreTrainedTokenizerFast

    if _reads_plain_korean(tokenizer):
        return tokenizer
    try:
        saved = PreTrainedTokenizerFast.from_pretrained(
            tokenizer.name_or_path,
            cache_dir=cache,
            model_max_length=tokenizer.model_max_length,
            model_input_names=tokenizer.model_input_names,
        )
    except (OSError, ValueError, ImportError):  # there is no such file
        return tokenizer
    vocabulary = saved.get_vocab()
    texts = [_PLAIN_KOREAN, *sorted(_HANGUL.findall(" ".join(vocabulary)))[:_WORDS_TRIED]]
    if _lost_share(saved, texts) >= _lost_share(tokenizer, texts):
        return tokenizer
    for role, token in tokenizer.special_tokens_map.items():
        if isinstance(token, str) and token in vocabulary and not getattr(saved, role, None):
            setattr(saved, role, token)
    return saved


def require_hangul_kept(tokenizer: Any, texts: Sequence[str], model: str) -> None:
    """Refuses a tokenizer that loses much Hangul. A Korean one may lose rare words."""
    if not _reads_plain_korean(tokenizer) and (
        (lost := _lost_share(tokenizer, texts)) > _TOLERATED_LOSS
    ):
        worst = max(texts, key=lambda text: _lost_share(tokenizer, [text]))
        raise InputError(
            _(
                "The tokenizer of {model} loses {lost:.0%} of the Hangul: it reads {text} as "
                "{tokens}. Name a Korean or multilingual model.",
                model=model,
                lost=lost,
                text=shortened(worst, 30),
                tokens=shortened(tokenizer.tokenize(worst)),
            )
        )


@functools.lru_cache(maxsize=8)
def _reads_plain_korean(tokenizer: Any) -> bool:
    return _lost_share(tokenizer, [_PLAIN_KOREAN]) == 0


def _lost_share(tokenizer: Any, texts: Sequence[str]) -> float:
    """The share of the syllables that do not come back when the tokens are decoded."""
    encoded = tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
    given, kept = _syllables(texts), _syllables(list(map(tokenizer.decode, encoded)))
    return (given - kept).total() / max(1, given.total())


def _syllables(texts: Sequence[str]) -> Counter[str]:
    return Counter("".join(_HANGUL.findall(unicodedata.normalize("NFC", " ".join(texts)))))
