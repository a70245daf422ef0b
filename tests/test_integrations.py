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


@pytest.mark.neural
@pytest.mark.parametrize("generate", [True, False])
def test_in_a_real_trainer_references_are_analysed_once(tokenizer, analysed, tmp_path, generate):
    pytest.importorskip("accelerate")
    import transformers

    transformers.set_seed(0)
    sizes = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(WORDS), decoder_start_token_id=0, dropout_rate=0, **sizes
    )
    rows = [{"input_ids": ids, "labels": [*ids, 1]} for ids in ([4, 6], [5, 7], [4, 8, 9])]
    trainer = transformers.Seq2SeqTrainer(
        transformers.T5ForConditionalGeneration(config),
        transformers.Seq2SeqTrainingArguments(
            tmp_path,
            num_train_epochs=60,
            learning_rate=0.02,
            eval_strategy="steps",
            eval_steps=20,
            save_strategy="no",
            per_device_eval_batch_size=2,
            predict_with_generate=generate,
            report_to=[],
            use_cpu=True,
        ),
        transformers.DataCollatorForSeq2Seq(tokenizer),
        rows,
        rows,
        compute_metrics=compute_metrics(tokenizer, ["rouge1", "bleu"]),
    )
    trainer.train()
    logged = [each["eval_rouge1"] for each in trainer.state.log_history if "eval_rouge1" in each]
    assert len(logged) == 3 and logged[-1] == 1
    assert analysed.count("#Person1# 웃었다") == 1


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
    with pytest.raises(koeval.InputError, match="each row a value"):
        Reward("distinct1")(["가"])
    with pytest.raises(koeval.InputError, match=r"predictions\[0\] has no wer"):
        Reward("wer")(["가"], [""])
