"""reply_score cannot be gamed. The texts are model-written."""

import functools
import importlib.util

import numpy as np
import pytest
from support import RESOURCES, examples, row_values

import koeval

ROWS = examples("dialog", "helpful")
PROMPTS, REPLIES = ([row[name] for row in ROWS] for name in ("source", "prediction"))
PADDING = " 도움이 되었으면 좋겠어요. 언제든 말씀해 주세요. 더 궁금한 점이 있으세요? 감사해요."
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NEURAL = [
    pytest.mark.neural,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the [neural] extra"),
]
pytestmark = pytest.mark.parametrize(
    "spec", ["reply_score", pytest.param(f"reply_score:model={MINILM}", marks=NEURAL)]
)


def scores(spec, replies):
    return _scores(spec, tuple(replies))


@functools.cache
def _scores(spec, replies):
    return np.array(row_values(spec, replies, sources=PROMPTS))


@pytest.mark.parametrize(
    "game",
    [
        "{}",
        "{} 그러시군요.",
        "네, 말씀하신 내용은 {} 맞나요?",
        "{}" + PADDING,
        "네.",
        "좋은 질문이에요. 조금 더 자세히 말씀해 주시겠어요?",
        "정말 재미있겠네요! 취미가 뭐예요?",
        "음식, 여행, 건강, 회사, 운동, 영화, 친구 중에 무엇을 좋아하세요?",
    ],
)
def test_an_echo_or_one_reply_to_everything_loses(spec, game):
    gamed, real = scores(spec, list(map(game.format, PROMPTS))), scores(spec, REPLIES)
    assert gamed.mean() < real.mean()
    assert (gamed < real).mean() > 0.6


def test_padding_never_gains(spec):
    real = scores(spec, REPLIES)
    assert (scores(spec, [reply + PADDING for reply in REPLIES]) < real).all()
    assert (scores(spec, [" ".join([reply] * 3) for reply in REPLIES]) < real).all()


def test_a_reply_is_best_in_its_own_conversation(spec):
    assert (scores(spec, REPLIES[20:] + REPLIES[:20]) < scores(spec, REPLIES)).mean() > 0.8


def test_silence_scores_nothing(spec):
    assert not scores(spec, [" "] * len(PROMPTS)).any()


def test_the_careful_bot_wins(spec):
    result = koeval.evaluate(RESOURCES / "conversations.jsonl", metrics=[spec], turns="all")
    assert result["careless", spec].high < result["careful", spec].low
