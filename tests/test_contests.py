import re
from types import SimpleNamespace

import numpy as np
import pytest
import sacrebleu
from nltk.translate.bleu_score import sentence_bleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_ko_mecab import TokenizerKoMecab
from support import example_pairs, examples, score

import koeval

MECAB = TokenizerKoMecab()
AWKWARD = [
    "ＡＩ와 AI, 3.5%!",
    " 美\u3000금리\xa0인상 ",
    "",
    "#Person1#은\n웃었다",
    "😀 ㅋㅋ\u200b끝",
]


def corpus():
    predictions, references = example_pairs()
    return predictions + AWKWARD, references + [["AI와 美 금리 3.5%", "#Person1#은 웃었다"]] * 5


def values(profile, predictions, references):
    result = koeval.evaluate(predictions, references, profile=profile, intervals=False)
    return [each.value for each in result.scores]


def test_bleu_equals_sacrebleu_with_ko_mecab():
    replies = [row["prediction"] for row in examples("dialog")]
    for predictions, references in (corpus(), (replies, [[each] for each in replies[::-1]])):
        slots = list(zip(*references, strict=True))
        theirs = sacrebleu.corpus_bleu(predictions, slots, tokenize="ko-mecab").score / 100
        assert values("sacrebleu-ko-mecab", predictions, references) == pytest.approx(
            [theirs], abs=1e-9
        )


def test_dacon_is_rouge_on_filtered_mecab_tokens():
    def tokenize(text):
        return MECAB(re.sub("[^A-Za-z0-9가-힣]", " ", text.lower())).split()

    kinds = ["rouge1", "rouge2", "rougeLsum"]  # which splits at line ends, and then tokenizes
    scorer = RougeScorer(kinds, tokenizer=SimpleNamespace(tokenize=tokenize))
    predictions, references = corpus()
    predictions = [text.replace(". ", ".\n") for text in predictions] + ["사과\n\n를 먹다\n포도"]
    first = [each[0].replace(". ", ".\n") for each in references] + ["포도\n사과를 먹다"]
    rows = list(map(scorer.score, first, predictions))
    expected = [np.mean([row[kind].fmeasure for row in rows]) for kind in kinds]
    assert values("dacon", predictions, first) == pytest.approx(expected, abs=1e-9)


def test_dacons_rouge_l_leaves_the_order_of_lines_free():
    pair = ["사과 포도\n수박 참외"], ["수박 참외\n사과 포도"]
    assert koeval.evaluate(*pair, profile="dacon")["rougeL@dacon"].value == 1
    assert score("rougeL@malpyeong", *pair).value == 0.5


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_malpyeong_bleu_is_averaged_over_references_and_then_rows():
    predictions, references = example_pairs()
    rows = [
        np.mean([sentence_bleu([MECAB(r).split()], MECAB(p).split(), [1]) for r in wanted])
        for p, wanted in zip(predictions, references, strict=True)
    ]
    found = values("malpyeong", predictions, references)[1]
    assert found == pytest.approx(np.mean(rows), abs=1e-9)


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_konlpy_keeps_a_wide_space_as_a_token_and_sacrebleu_does_not(space):
    text = f"사과{space}포도 수박{space}"
    assert koeval.Tokenizer("konlpy")(text) == ["사과", space, "포도", "수박", space]
    assert score("bleu1@konlpy", [text], ["사과 포도 수박"]).value == pytest.approx(3 / 5)
    assert score("bleu1@ko-mecab", [text], ["사과 포도 수박"]).value == 1


def test_malpyeong_rouge_pools_references():
    assert (
        values("malpyeong", ["사과 포도"], [["사과 포도", "사과 수박 참외 딸기 감자 양파"]])[0]
        == 0.5
    )


def test_malpyeong_keeps_a_thousand_words_and_says_so():
    result = koeval.evaluate(["사과 " * 1000 + "포도"], ["사과 " * 1000], profile="malpyeong")
    assert result.scores[0].value == 1
    assert "truncated to 1,000 words" in result.warnings[0]


def test_malpyeong_bleu_counts_a_wide_space_under_its_released_key():
    result = koeval.evaluate(["사과\xa0포도 수박"], ["사과 포도 수박"], profile="malpyeong")
    bleu = result["bleu1@ko-mecab:references=mean,level=sentence,smoothing=none"]
    assert (bleu.value, bleu.mode) == (pytest.approx(3 / 4), "konlpy")
