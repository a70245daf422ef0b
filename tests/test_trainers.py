"""compute_metrics and Reward inside the real trainers."""

import json

import jiwer
import numpy as np
import pytest
from tiny_models import SIZES, tokenizers, torch, transformers

from koeval import InputError
from koeval.integrations import Reward, compute_metrics

pytest.importorskip("accelerate")
pytestmark = [pytest.mark.neural, pytest.mark.filterwarnings("error:The predictions were read")]

WORDS = ["<pad>", "</s>", "<unk>", "<bot>", "#Person1#", "웃었다", "울었다", "비가", "온다", "누가"]
QUIET = {"report_to": [], "use_cpu": True, "save_strategy": "no", "disable_tqdm": True}
WAYS = [{}, {"batch_eval_metrics": True}, {"eval_do_concat_batches": False}]
TALKS = [([9, 5, 1, 3], [4, 5, 1]), ([7, 1, 3], [7, 8, 8, 1]), ([9, 9, 6, 1, 3], [6, 1])]


@pytest.fixture(scope="module")
def tokenizer():
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    made = transformers.PreTrainedTokenizerFast(tokenizer_object=words, **special)
    made.add_tokens(WORDS[3:5], special_tokens=True)
    made.chat_template = "{% for m in messages %}{{ m.content }} </s> {% endfor %}<bot>"
    return made


def trainer_of(model, tokenizer, rows, folder, compute=None, reduce=None, **arguments):
    return transformers.Seq2SeqTrainer(
        model,
        transformers.Seq2SeqTrainingArguments(
            folder, per_device_eval_batch_size=2, **QUIET, **arguments
        ),
        transformers.DataCollatorForSeq2Seq(tokenizer),
        rows,
        rows,
        compute_metrics=compute,
        preprocess_logits_for_metrics=reduce,
    )


def argmax(logits, labels):
    return (logits[0] if isinstance(logits, tuple) else logits).argmax(-1)


@pytest.mark.parametrize("generate", [True, False])
def test_references_are_analysed_once_across_epochs(tokenizer, analysed, tmp_path, generate):
    transformers.set_seed(0)
    sizes = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2}
    model = transformers.T5ForConditionalGeneration(
        transformers.T5Config(vocab_size=10, decoder_start_token_id=0, dropout_rate=0, **sizes)
    )
    rows = [{"input_ids": ids, "labels": [*ids, 1]} for ids in ([4, 5], [9, 6], [4, 7, 8])]
    compute = compute_metrics(tokenizer, ["rouge1", "bleu"])
    schedule = {"num_train_epochs": 60, "eval_strategy": "steps", "eval_steps": 20}
    given = model, tokenizer, rows, tmp_path, compute
    trainer = trainer_of(*given, learning_rate=0.02, predict_with_generate=generate, **schedule)
    trainer.train()
    logged = [each["eval_rouge1"] for each in trainer.state.log_history if "eval_rouge1" in each]
    assert len(logged) == 3 and logged[-1] == 1
    assert analysed.count("#Person1# 웃었다") == 1
    for way in WAYS:
        reduce = None if generate else argmax
        trainer = trainer_of(*given, reduce, predict_with_generate=generate, **way)
        assert trainer.evaluate()["eval_rouge1"] == 1


def causal_model():
    transformers.set_seed(0)
    ids = {"vocab_size": 10, "pad_token_id": 0, "bos_token_id": None, "eos_token_id": 1}
    config = transformers.LlamaConfig(**SIZES | {"initializer_range": 0.1}, **ids)
    return transformers.LlamaForCausalLM(config)


WHOLE = [{"input_ids": ask + say, "labels": [-100] * len(ask) + say} for ask, say in TALKS]


@pytest.fixture(scope="module")
def taught(tokenizer, tmp_path_factory):
    """A causal model that knows the three answers by heart."""
    folder, model = tmp_path_factory.mktemp("causal"), causal_model()
    trainer_of(model, tokenizer, WHOLE, folder, num_train_epochs=80, learning_rate=0.03).train()
    return model


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize("reduce", [None, argmax])
def test_a_causal_models_answer_is_scored_without_its_prompt(
    taught, tokenizer, tmp_path, way, reduce
):
    compute = compute_metrics(tokenizer, "rougeL@word")
    trainer = trainer_of(taught, tokenizer, WHOLE, tmp_path, compute, reduce, **way)
    assert [trainer.evaluate()["eval_rougeL_word"] for _ in range(2)] == [1, 1]


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_a_causal_model_generates_after_its_input(taught, tokenizer, tmp_path, way):
    def evaluate(rows):
        compute = compute_metrics(tokenizer, "rougeL@word")
        options = {"predict_with_generate": True, "include_for_metrics": ["inputs"], **way}
        return trainer_of(taught, tokenizer, rows, tmp_path, compute, **options).evaluate()

    rows = [
        {
            "input_ids": [0] * (5 - len(ask)) + ask,
            "attention_mask": [0] * (5 - len(ask)) + [1] * len(ask),
            "labels": say + [-100] * (5 - len(say)),
        }
        for ask, say in TALKS
    ]
    assert evaluate(rows)["eval_rougeL_word"] == 1
    with pytest.raises(InputError, match="inputs hold the answers"):
        evaluate(WHOLE)


@pytest.fixture
def letters(tmp_path):
    vocabulary = ["하", "호", "웃", "다", "|", "<unk>", "<pad>"]
    (path := tmp_path / "vocab.json").write_text(
        json.dumps({c: n for n, c in enumerate(vocabulary)})
    )
    return transformers.Wav2Vec2CTCTokenizer(path, bos_token=None, eos_token=None)


def test_ctc_merges_repeated_frames_but_not_repeated_letters(letters):
    labels = np.array([letters("하하 웃다").input_ids])
    compute = compute_metrics(letters, "cer")
    assert compute((np.array([[0, 0, 0, 4, 2, 6, 3, 3]]), labels)) == {"cer": 0.2}
    assert compute((np.array([[0, 0, 6, 0, 4, 2, 2, 3]]), labels)) == {"cer": 0}


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_a_speech_model_gets_the_cer_of_its_own_decoding(letters, tmp_path, way):
    transformers.set_seed(0)
    layers = {"conv_dim": [8], "conv_stride": [10], "conv_kernel": [10]}
    config = transformers.Wav2Vec2Config(
        **SIZES, **layers, vocab_size=7, pad_token_id=6, num_conv_pos_embedding_groups=2
    )
    model = transformers.Wav2Vec2ForCTC(config).eval()
    texts = ["하하 웃다", "호호호", "웃다"]
    rows = [
        {"input_values": torch.randn(40 * len(text)), "labels": letters(text).input_ids}
        for text in texts
    ]
    heard = [letters.decode(model(row["input_values"][None]).logits[0].argmax(-1)) for row in rows]
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(tmp_path, per_device_eval_batch_size=1, **QUIET, **way),
        compute_metrics=compute_metrics(letters, "cer"),
    )
    assert trainer.evaluate(rows)["eval_cer"] == pytest.approx(jiwer.cer(texts, heard))


@pytest.mark.filterwarnings("ignore:Some rows have no")
@pytest.mark.parametrize("as_chat", [True, False])
def test_rewards_train_a_model_in_grpo(tokenizer, tmp_path, as_chat):
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    asked = ["누가 웃었다", "비가"]
    data = {
        "prompt": [[{"role": "user", "content": text}] for text in asked] if as_chat else asked,
        "reference": ["온다", None],
        "source": ["비가 온다", "누가 울었다"],
    }
    seen = []

    def has_the_word(completions, reference, **others):
        """ROUGE-1 recall against a reference of one word."""
        texts = [each[0]["content"] if as_chat else each for each in completions]
        seen.append([float(r in text.split()) for r, text in zip(reference, texts, strict=True)])
        return seen[-1]

    specs = ["rouge1@word:measure=recall", "compression", "wer"]
    rewards = list(map(Reward, specs))
    sizes = {"per_device_train_batch_size": 8, "num_generations": 4, "max_completion_length": 6}
    trainer = trl.GRPOTrainer(
        causal_model(),
        reward_funcs=[*rewards, has_the_word],
        args=trl.GRPOConfig(
            str(tmp_path), max_steps=3, logging_steps=1, bf16=False, **sizes, **QUIET
        ),
        train_dataset=datasets.Dataset.from_dict(data),
        processing_class=tokenizer,
    )
    trainer.train()
    steps = trainer.state.log_history[:3]
    assert np.any(seen) and np.isfinite([step["reward"] for step in steps]).all()
    logged = [step[f"rewards/{rewards[0].__name__}/mean"] for step in steps]
    assert logged == pytest.approx(np.mean(seen, axis=1))
