"""How close a reply is to another turn, by a sentence encoder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from koeval._arrays import Floats
from koeval._korean.replies.utterance import Utterance
from koeval._models import sentences
from koeval._models.encoder import unit_length
from koeval.metrics._batch import Batch
from koeval.metrics._encoding import encode_sentences, encoder_name, warn_of_truncation
from koeval.metrics._flags import OfReplies
from koeval.metrics._options import File

# Encoders differ in the cosine that they give to unrelated texts: near 0 for some, .8 for others.
_UNRELATED = (
    "비밀번호를 잊어버렸는데 어떻게 찾나요?",
    "된장찌개에는 애호박과 두부를 넣어 보세요.",
    "어제 축구 경기 정말 재미있었어.",
    "대출 금리는 신용 등급에 따라 정해집니다.",
    "고양이가 자꾸 소파를 긁어요.",
    "부산행 열차는 3번 승강장에서 출발합니다.",
    "삼각형의 넓이는 어떻게 구해?",
    "기침이 오래가면 병원에서 진료를 받으세요.",
)


@dataclass(frozen=True, kw_only=True)
class MayEncode(OfReplies):
    model: File | None = None

    def prepare(self, corpus: Callable[[], Batch]) -> Any:
        return None if self.model is None else encoder_name(self.model)

    def identity(self) -> Mapping[str, object]:
        return {**super().identity(), "model": self.state}

    def closeness(self, batch: Batch, pairs: Sequence[tuple[int, Utterance, Utterance]]) -> Floats:
        """For each row and two of its turns: about 0 if they are unrelated, and at most 1."""
        if not pairs:
            return np.zeros(0)
        encoder = sentences.load(str(self.model), "auto")
        texts = [turn.text for _, *turns in pairs for turn in turns]
        vectors, cut = encode_sentences(batch, texts, encoder)
        cut_rows = [pairs[place // 2][0] for place in np.flatnonzero(cut).tolist()]
        mask = np.isin(np.arange(len(batch)), cut_rows)
        warn_of_truncation(batch, "turn", mask.tolist(), encoder.transformer.positions)
        vectors = unit_length(vectors)
        unrelated = unit_length(encode_sentences(batch, _UNRELATED, encoder)[0])
        chance = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()
        cosines = (vectors[::2] * vectors[1::2]).sum(axis=1, dtype=float)
        return np.asarray((cosines - chance) / (1 - chance))
