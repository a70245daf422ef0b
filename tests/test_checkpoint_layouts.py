"""Checkpoints whose tokenizer or configuration is not what their type of model suggests."""

import json

import numpy as np
import pandas as pd
import pytest
from support import row_values, score
from tiny_models import (
    PREDICTIONS,
    REFERENCES,
    SIZES,
    save,
    syllable_pieces,
    torch,
    transformers,
    word_pieces,
)

import koeval
from koeval import InputError
from koeval.decoding import from_transformers

pytestmark = pytest.mark.neural


def own_perplexities(model, ids):
    rows = [torch.tensor([each]) for each in ids]
    found = [model(input_ids=row, labels=row).loss.exp().item() for row in rows]
    return pytest.approx(found, rel=1e-4)


@pytest.mark.parametrize("declared", [None, "GPT2Tokenizer"])
def test_kogpt2s_layout_is_read_by_its_tokenizer_file(tmp_path, declared):
    pieces = syllable_pieces()
    config = transformers.GPT2Config(
        vocab_size=pieces.get_vocab_size(), n_embd=16, n_layer=1, n_head=2, initializer_range=0.5
    )
    config.update({"bos_token_id": 0, "eos_token_id": 1})
    (model := transformers.GPT2LMHeadModel(config).eval()).save_pretrained(tmp_path)
    pieces.save(str(tmp_path / "tokenizer.json"))
    if declared:
        settings = {"tokenizer_class": declared, "bos_token": "</s>"}
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    ids = [[1 if declared else 0, *pieces.encode(text).ids] for text in PREDICTIONS]
    assert row_values(f"perplexity:model={tmp_path}", PREDICTIONS) == own_perplexities(model, ids)


@pytest.mark.parametrize(
    ("metric", "architecture", "settings"),
    [
        ("perplexity", "LlamaForCausalLM", {}),
        ("bertscore", "BertModel", {}),
        ("embsim", "BertModel", {}),
        ("cosine", "BertModel", {}),
        ("bleurt", "BertForSequenceClassification", {"num_labels": 1}),
    ],
)
def test_a_tokenizer_that_loses_hangul_is_refused(tmp_path, metric, architecture, settings):
    save(tmp_path, architecture, word_pieces("abc.비"), **settings)
    spec = f"{metric}:model={tmp_path}"
    with pytest.raises(InputError, match=r"loses \d+% of the Hangul: it reads .*\[UNK\]"):
        score(spec, PREDICTIONS, REFERENCES)
    assert score(spec, ["a cab."], ["a cab"]).n == 1


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("RobertaForMaskedLM", {"type_vocab_size": 1, "max_position_embeddings": 18}),
        ("DistilBertModel", {"hidden_dim": 16}),
        ("BertForSequenceClassification", {"num_labels": 3}),
    ],
    ids=["klue/roberta", "no token types", "another head"],
)
def test_bleurt_trains_from_other_layouts_into_an_empty_folder(tmp_path, architecture, settings):
    save(tmp_path / "base", architecture, word_pieces(), **settings)
    (output := tmp_path / "out").mkdir()
    rated = pd.DataFrame({"prediction": PREDICTIONS, "reference": REFERENCES, "human": [3, 1, 2]})
    koeval.fit(f"bleurt:model={tmp_path / 'base'},epochs=1", rated, output)
    tokenizer = transformers.AutoTokenizer.from_pretrained(output)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(output)
    expected = model(**tokenizer(REFERENCES[0], PREDICTIONS[0], return_tensors="pt")).logits.item()
    found = row_values(f"bleurt:model={output}", PREDICTIONS, REFERENCES)
    assert found[0] == pytest.approx(expected, abs=1e-4)


def test_gemma_3_is_a_causal_model_although_it_takes_images(tmp_path):
    (tokenizer := word_pieces()).bos_token = "[CLS]"
    text = {"num_key_value_heads": 1, "head_dim": 8, "max_position_embeddings": 600}
    config = transformers.Gemma3Config(
        text_config={**SIZES, **text, "vocab_size": len(tokenizer)},
        vision_config={**SIZES, "image_size": 8, "patch_size": 4},
        mm_tokens_per_image=4,
    )
    (model := transformers.Gemma3ForConditionalGeneration(config).eval()).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    ids = [tokenizer.encode(each)[:-1] for each in PREDICTIONS]
    spec = f"perplexity:model={tmp_path}"
    assert row_values(spec, PREDICTIONS) == own_perplexities(model, ids)
    assert "window:600" in score(spec, PREDICTIONS).signature
    with pytest.raises(InputError, match="reads at most 600"):
        from_transformers(model, [5] * 601)(np.zeros((1, 0), dtype=int))


def test_a_model_that_reads_ahead_has_no_perplexity(tmp_path):
    save(tmp_path, "BertLMHeadModel", word_pieces())
    with pytest.raises(InputError, match="sees the tokens that it should predict"):
        score(f"perplexity:model={tmp_path},start_token=false", PREDICTIONS)
