import pickle

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer
from support import example_pairs, row_values

import koeval
from koeval.integrations import Reward, compute_metrics

WORDS = [
    "<pad>",
    "</s>",
    "<unk>",
    "<usr>",
    "#Person1#",
    "#Person2#",
    "웃었다",
    "울었다",
    "비가",
    "온다",
]


@pytest.fixture
def tokenizer():
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    made = transformers.PreTrainedTokenizerFast(tokenizer_object=words, **special)
    made.add_tokens(WORDS[3:6], special_tokens=True)
    return made


def test_compute_metrics_keeps_masks_and_leaves_the_arrays_alone(tokenizer):
    compute = pickle.loads(pickle.dumps(compute_metrics(tokenizer, ["rouge1@word"])))
    predicted = np.array([[3, 4, 6, 1, -100], [0, 8, 9, 1, 0]])
    labels = np.array([[5, 6, 1, -100, -100], [3, 8, 9, 1, -100]])
    predicted.flags.writeable = labels.flags.writeable = False
    assert compute((predicted, labels)) == {"rouge1_word": 0.75}
    assert compute.warnings == []
    logits = np.eye(len(WORDS))[[[4, 6, 1, 7, 7], [0, 8, 9, 1, 7]]]
    assert compute(((logits, "other outputs"), labels)) == {"rouge1_word": 0.75}


def test_a_bad_spec_fails_before_training():
    with pytest.raises(koeval.InputError, match="Did you mean"):
        compute_metrics(None, ["rouge1@wrd"])
    for spec in ("compression", "meteor:synonyms=absent.txt"):
        with pytest.raises(koeval.InputError):
            compute_metrics(None, [spec])


def test_a_text_ends_at_its_end_token_but_may_begin_with_one(tokenizer):
    compute = compute_metrics(tokenizer, ["rouge1@word"])
    assert compute(([[1, 8, 9, 1, 6, 7]], [[8, 9, 1]])) == {"rouge1_word": 1}


X = -100
PROMPT = [3, 6, 7, 1]  # a chat template ends the user's turn with the end token


def logits(rows):
    return np.eye(len(WORDS))[rows]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("predicted", "labels", "expected"),
    [
        pytest.param([[*PROMPT, 8, 9, 1]], [[X] * 4 + [8, 9, 1]], 1, id="continued"),
        pytest.param([[*PROMPT, 8, 9, 6, 7, 1]], [[X] * 4 + [8, 9, 1]], 2 / 3, id="longer"),
        pytest.param([[6, 7, 1, 0, 0]], [[X, X, 6, 7, 1]], 1, id="prompt taken off"),
        pytest.param([[3, 8, 9, 3, 7, 1]], [[X] * 4 + [9, 1]], 0, id="answer only in the prompt"),
        pytest.param([[0, 0, 0, 0, 8, 9, 1]], [[X, 8, 9, 1]], 1, id="prompt blanked"),
        pytest.param([[8, 9, 1], [6, 1, 0]], [[8, 9, 1], [X, 6, 1]], 1, id="padded on the left"),
        pytest.param([[0, 8, 9, 6, 7]], [[8, 9, 1, X, X]], 2 / 3, id="generated, as wide"),
        pytest.param([[8, 9, 6, 7, 7]], [[8, 9, 1, X, 0]], 4 / 7, id="padded by the trainer"),
        pytest.param([[8, 9, 6, 1, 7]], [[8, 9, X, X, X]], 1, id="argmaxed"),
        pytest.param([[7, 8, 9, 1, 6]], [[X, X, 8, 9, 1]], 1, id="causal, argmaxed"),
        pytest.param([[8, 9, 6]], [[3, 8, 9]], 1, id="causal, argmaxed, no prompt"),
        pytest.param([[7, 8, 9, 1]], [[X, X, 8, 9, 1]], 1, id="causal, last place cut"),
        pytest.param(logits([[7, 8, 9, 1, 6]]), [[X, X, 8, 9, 1]], 1, id="causal logits"),
        pytest.param(logits([[8, 9, 1, 6]]), [[3, 8, 9, 1]], 1, id="causal, no prompt"),
        pytest.param(logits([[8, 1, 7, 6, 1, 7]]), [[X, 8, 1, X, 9, 1]], 0.5, id="two turns"),
    ],
)
def test_the_kind_of_predictions_is_told_from_the_arrays(tokenizer, predicted, labels, expected):
    found = compute_metrics(tokenizer, "rougeL@word")((np.array(predicted), np.array(labels)))
    assert found == {"rougeL_word": pytest.approx(expected)}


def test_arrays_that_cannot_tell_are_warned_of_and_an_option_decides(tokenizer):
    arrays = np.array([[8, 9, 6, 7]]), np.array([[8, 9, X, X]])
    with pytest.warns(UserWarning, match="read as 'aligned', but may be 'generated'"):
        assert compute_metrics(tokenizer, "rougeL@word")(arrays) == {"rougeL_word": 1}
    told = compute_metrics(tokenizer, "rougeL@word", predictions="generated")
    assert told(arrays) == {"rougeL_word": pytest.approx(2 / 3)} and not told.warnings
    with pytest.raises(koeval.InputError, match="include_for_metrics"):
        compute_metrics(tokenizer, "rougeL@word", predictions="continued")(arrays)
    with pytest.raises(koeval.InputError, match="Did you mean 'ctc'"):
        compute_metrics(tokenizer, predictions="ct")


def test_packed_examples_are_scored_one_by_one(tokenizer):
    """Each answer is predicted as the other's, which ROUGE-1 of the whole row cannot see."""
    arrays = logits([[6, 1, 7, 8, 1, 7]]), np.array([[X, 8, 1, X, 6, 1]])
    for packed, value, notices in [(True, 0, 0), (False, 1, 0), (None, 1, 1)]:
        compute = compute_metrics(tokenizer, "rouge1@word", predictions="next", packed=packed)
        assert compute(arrays) == {"rouge1_word": value}
        assert sum("packed=True" in each for each in compute.warnings) == notices


def test_generating_after_the_answer_is_not_taken_for_success(tokenizer):
    with pytest.warns(UserWarning, match="held the answers"):
        compute_metrics(tokenizer, "wer")(([[*PROMPT, 8, 9, 1, 6, 1]], [[X] * 4 + [8, 9, 1]]))


@pytest.mark.parametrize(
    "arrays", [([["가"]], [[1]]), ([1], [1]), ([[1]], None), ([[1]], [[1], [1]]), ([], []), "가나"]
)
def test_what_is_not_ids_by_row_is_refused(tokenizer, arrays):
    with pytest.raises(koeval.InputError):
        compute_metrics(tokenizer, "wer")(arrays)


def test_rouge_score_accepts_the_tokenizer():
    predictions, references = example_pairs(count=5)
    scorer = RougeScorer(["rouge2"], tokenizer=koeval.Tokenizer())
    theirs = [each["rouge2"].fmeasure for each in map(scorer.score_multi, references, predictions)]
    assert row_values("rouge2", predictions, references) == pytest.approx(theirs)


@pytest.mark.neural
def test_torchmetrics_accepts_the_tokenizer():
    rouge = pytest.importorskip("torchmetrics.text").ROUGEScore
    metric = rouge(tokenizer=koeval.Tokenizer("morpheme"), normalizer=str, rouge_keys="rouge1")
    assert metric(["밥은 먹는다"], ["밥을 먹는다"])["rouge1_fmeasure"] == 0.75


def test_rewards_are_row_values_with_higher_better(analysed):
    reward = pickle.loads(pickle.dumps(Reward("rouge1@morpheme")))
    for _ in range(2):
        assert reward(["밥은 먹는다", ""], ["밥을 먹는다"] * 2) == [0.75, 0]
    assert analysed.count("밥을 먹는다") == 1
    assert Reward("wer")(prompts=["?"], completions=["가 나"], reference=["가 다"]) == [-0.5]


def test_a_metric_without_row_values_is_refused_as_a_reward_at_once():
    for spec, options in (("distinct1", {}), ("rouge1", {"mode": ["word", "jamo"]})):
        with pytest.raises(koeval.InputError, match="each row a value"):
            Reward(spec, **options)
    assert Reward("self_bleu@word")(["가 나", "가 나"]) == [-1, -1]


def said(role, content):
    return {"role": role, "content": content}


def test_a_reward_reads_the_last_words_of_a_conversation():
    completions = [
        [said("assistant", "눈이 온다")],
        [said("assistant", [{"type": "text", "text": "눈이"}, {"type": "text", "text": "녹는다"}])],
        [said("assistant", "찾아볼게요"), said("tool", "맑음"), said("assistant", "눈이 온다")],
        [said("assistant", None)],
    ]
    references = ["눈이 온다", ["눈이 온다"], [said("assistant", "눈이 온다")], "눈이 온다"]
    reward = Reward("rouge1@word", reference_column="answer")
    assert reward(completions=completions, answer=references, source=[1] * 4) == [1, 0.5, 1, 0]
    with pytest.raises(koeval.InputError, match="reference_column"):
        reward(completions=completions, solution=references)


def test_a_source_column_comes_before_the_prompt():
    given = {"completions": ["요약"], "prompts": [[said("system", "짧게"), said("user", "가" * 8)]]}
    assert Reward("compression")(**given) == [4]
    assert Reward("compression")(**given, source=["가" * 6]) == [3]
    assert Reward("compression", source_column="글")(**given, 글=["가" * 4], source=["?"]) == [2]


def test_an_undefined_row_is_never_better_than_the_others():
    with pytest.warns(UserWarning, match="lowest reward"):
        assert Reward("wer")(["가", "가 나", "가"], [".", "가 다", "가"]) == [-0.5, -0.5, 0]
        assert Reward("polite")(["", "고맙습니다."]) == [0, 1]
        assert Reward("rouge1@word")(["가"] * 3, [None, "가", []]) == [0, 1, 0]
        assert Reward("wer")(["가"], [None]) == [0]
    assert Reward("wer", if_undefined=-9)(["가", "가"], [None, "가"]) == [-9, 0]
