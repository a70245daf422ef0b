"""A tokenizer that drops Hangul, or reads it as unknown, gives scores that mean nothing."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from koeval._errors import InputError, shortened

_HANGUL = re.compile("[가-힣]+")
_PLAIN_KOREAN = (
    "나는 어제 친구와 학교에 갔다. 비가 많이 왔지만 우리는 괜찮았고, 밥도 함께 먹었습니다."
)
_TOLERATED_LOSS = 0.2
_WORDS_TRIED = 200


def repaired(tokenizer: Any) -> Any:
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


def require_kept(tokenizer: Any, texts: Sequence[str], model: str) -> None:
    """Rare words are unknown to a Korean tokenizer too, so only other tokenizers are refused."""
    if not _reads_plain_korean(tokenizer) and (
        (lost := _lost_share(tokenizer, texts)) > _TOLERATED_LOSS
    ):
        worst = max(texts, key=lambda text: _lost_share(tokenizer, [text]))
        raise InputError(
            f"The tokenizer of {model} loses {lost:.0%} of the Hangul: it reads "
            f"{shortened(worst, 30)} as {shortened(tokenizer.tokenize(worst))}. "
            "Name a Korean or multilingual model."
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
