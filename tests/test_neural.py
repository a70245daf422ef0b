"""The neural metrics, on real models."""

import json
import math
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from support import example_pairs, examples, row_values, score

import koeval
from koeval import InputError
from koeval.metrics._embeddings import frechet

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
bert_score = pytest.importorskip("bert_score")
pytestmark = pytest.mark.neural

BERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GPT2 = "distilbert/distilgpt2"
PREDICTIONS, REFERENCES = example_pairs(count=5)
FIRST = [each[0] for each in REFERENCES]


@pytest.mark.parametrize(("model", "idf"), [(BERT, False), (BERT, True), (XLMR, False)])
def test_bertscore_equals_bert_score(model, idf):
    theirs = bert_score.score(PREDICTIONS, REFERENCES, model, 9, idf=idf, nthreads=0)
    spec = f"bertscore:model={model},idf={idf}"
    result = koeval.evaluate({"a": PREDICTIONS, "b": FIRST}, REFERENCES, [spec], chunk_size=4)
    assert result.rows[spec][:5].tolist() == pytest.approx(theirs[2].tolist(), abs=1e-4)
    expected = {"precision": theirs[0].mean().item(), "recall": theirs[1].mean().item()}
    assert result["a", spec].parts == pytest.approx(expected, abs=1e-4)
    assert model in result["a", spec].signature


def test_rescaled_bertscore_is_near_0_for_unrelated_sentences():
    replies = [row["prediction"] for row in examples("dialog", "helpful")[:10]]
    found = row_values(
        "bertscore:rescale=true", [*replies, FIRST[0], ""], [*FIRST * 2, FIRST[0], "가"]
    )
    assert abs(np.mean(found[:10])) < 0.15
    assert found[10:] == pytest.approx([1, 0], abs=1e-4)


def test_users_can_compute_a_baseline(tmp_path):
    options = f"model={MINILM},layer=2"
    koeval.fit(f"baseline:{options}", FIRST[:2], path := tmp_path / "baseline.json")
    rescaled = score(f"bertscore:{options},baseline={path}", FIRST[:1], FIRST[1:2])
    assert rescaled.value == pytest.approx(0, abs=1e-4)
    with pytest.raises(InputError, match="not for layer 3"):
        score(f"bertscore:model={MINILM},layer=3,baseline={path}", ["가"], ["가"])
    with pytest.raises(InputError, match="koeval fit baseline"):
        score(f"bertscore:{options},rescale=true", ["가"], ["가"])


def test_a_baseline_in_format_1_still_opens():
    spec, path = (
        f"bertscore:model={MINILM},layer=2",
        Path(__file__).parent / "formats/baseline-1.json",
    )
    plain = score(spec, PREDICTIONS, FIRST).value
    assert score(f"{spec},baseline={path}", PREDICTIONS, FIRST).value == pytest.approx(
        2 * plain - 1
    )


@pytest.fixture(scope="module")
def token_vectors():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    model = transformers.AutoModel.from_pretrained(MINILM)
    return lambda text: model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()


def test_vector_metrics_equal_the_model_called_directly(token_vectors):
    sources = [row["source"][:100] for row in examples("summaries", "paraphrase")[:5]]
    result = koeval.evaluate(PREDICTIONS, FIRST, ["cosine", "rdass", "embsim"], sources=sources)

    def cosines(others, part=slice(None)):
        pairs = zip(PREDICTIONS, others, strict=True)
        pooled = ([token_vectors(text)[part].mean(0) for text in pair] for pair in pairs)
        return np.array([torch.cosine_similarity(*pair, dim=0) for pair in pooled])

    expected = {
        "cosine": cosines(FIRST),
        "rdass": (cosines(FIRST) + cosines(sources)) / 2,
        "embsim": cosines(FIRST, slice(1, -1)),
    }
    for name, values in expected.items():
        assert result.rows[name].to_numpy() == pytest.approx(values, abs=1e-4)


def test_a_long_source_is_cut_where_sentence_transformers_cuts_it():
    oracle = pytest.importorskip("sentence_transformers").SentenceTransformer(MINILM)
    texts = [PREDICTIONS[0], FIRST[0], " ".join(FIRST * 2)]
    vectors = oracle.encode(texts, normalize_embeddings=True)
    result = koeval.evaluate(texts[:1], texts[1:2], ["rdass"], sources=texts[2:])
    assert result["rdass"].value == pytest.approx((vectors[1:] @ vectors[0]).mean(), abs=1e-5)
    assert any("source over the model's 128 tokens" in each for each in result.warnings)


def test_frechet_equals_scipy():
    random = np.random.default_rng(0)
    one, other = random.normal(size=(40, 6)), random.normal(1, 2, size=(25, 6))
    a, b = np.cov(one.T), np.cov(other.T)
    spread = np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b).real)
    assert frechet(one, other) == pytest.approx(((one.mean(0) - other.mean(0)) ** 2).sum() + spread)


def test_fisd_takes_sets_of_different_sizes_and_shows_a_floor(token_vectors, tmp_path):
    real = [text for each in REFERENCES for text in each]
    sides = [
        np.array([token_vectors(t).mean(0).tolist() for t in each]) for each in (PREDICTIONS, real)
    ]
    found = score("fisd", PREDICTIONS, REFERENCES, intervals=True)
    assert found.value == pytest.approx(frechet(*sides), rel=1e-4)
    assert math.isnan(found.low) and found.parts["floor_size"] == 5 and found.parts["floor"] > 0
    (path := tmp_path / "real.txt").write_text("\n".join(real), encoding="utf-8")
    assert score(f"fisd:real={path}", PREDICTIONS).value == pytest.approx(found.value, rel=1e-4)


def test_truncation_is_counted():
    result = koeval.evaluate(
        ["비가 온다 " * 400, "가"], ["가", "나"], [f"bertscore:model={XLMR},layer=1"]
    )
    assert "1 of 2 rows have a prediction over the model's 512 tokens" in result.warnings[0]


@pytest.mark.parametrize("name", [GPT2, "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_perplexity_equals_the_models_own_loss_whatever_the_batch(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    texts = ["네", "비가 많이 온다.", "오늘은 학교에 가지 않았다"]
    ids = [torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]]) for text in texts]
    losses = np.array([model(each, labels=each).loss.item() for each in ids])
    counts = [each.shape[1] - 1 for each in ids]
    spec = f"perplexity:model={name}"
    for chunk_size in (1, 9):
        result = koeval.evaluate([*texts, ""], metrics=[spec], chunk_size=chunk_size)
        assert result[spec].value == pytest.approx(
            np.exp(np.average(losses, weights=counts)), rel=1e-4
        )
        assert result.rows[spec][:3].tolist() == pytest.approx(np.exp(losses), rel=1e-4)
    bits = losses @ counts / math.log(2) / len("".join(texts))
    assert result[spec].parts["bits_per_character"] == pytest.approx(bits, rel=1e-4)


def test_a_sliding_window_scores_each_token_once():
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
    model = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
    ids = [tokenizer.bos_token_id, *tokenizer.encode("비가 온다")]
    pairs = torch.tensor([ids[n : n + 2] for n in range(len(ids) - 1)])
    found = score(f"perplexity:model={GPT2},window=2", ["비가 온다"])
    assert found.value == pytest.approx(model(pairs, labels=pairs).loss.exp().item(), rel=1e-4)
    long = "one two three " * 400
    assert score(f"perplexity:model={GPT2}", [long]).parts["tokens"] == len(tokenizer.encode(long))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A small cross-encoder, taught that copies are good and unrelated sentences bad."""
    folder = tmp_path_factory.mktemp("bleurt")
    transformers.AutoModel.from_pretrained(MINILM, num_hidden_layers=1).save_pretrained(
        folder / "base"
    )
    transformers.AutoTokenizer.from_pretrained(MINILM).save_pretrained(folder / "base")
    references = [row["references"][0] for row in examples("summaries", "lead")]
    predictions = references + [row["prediction"] for row in examples("dialog", "evasive")[:30]]
    frame = pd.DataFrame(
        {"prediction": predictions, "reference": references * 2, "점수": [5] * 30 + [1] * 30}
    )
    spec = f"bleurt:model={folder / 'base'},epochs=6,batch_size=4,holdout=0.3"
    return folder / "out", koeval.fit(spec, frame, folder / "out", human="점수")


def test_bleurt_learns_and_equals_the_model_called_directly(trained):
    folder, summary = trained
    assert summary["held_out_spearman"] > 0.7
    assert json.loads((folder / "koeval.json").read_bytes())["format"] == 1
    assert {file.suffix for file in folder.iterdir()} == {".json", ".safetensors"}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    pairs = zip(FIRST, PREDICTIONS, strict=True)
    expected = [model(**tokenizer(*pair, return_tensors="pt")).logits.item() for pair in pairs]
    decomposed = [unicodedata.normalize("NFD", text) for text in PREDICTIONS]
    spec = f"bleurt:model={folder}"
    for predictions, size in ((PREDICTIONS, 9), (decomposed, 2)):
        assert row_values(spec, predictions, FIRST, chunk_size=size) == pytest.approx(
            expected, abs=1e-4
        )
    assert (
        koeval.compare({"a": PREDICTIONS, "b": PREDICTIONS}, FIRST, [spec])["b", spec].p_value == 1
    )


def test_fitting_never_replaces_a_folder(trained):
    with pytest.raises(InputError, match="exists already"):
        koeval.fit("bleurt", pd.DataFrame(), trained[0])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (f"bleurt:model={MINILM}", "not a regression checkpoint"),
        (f"perplexity:model={BERT}", "not a causal language model"),
        (f"cosine:model={GPT2}", "not an encoder"),
        ("cosine:model=./absent", "no such folder"),
        (f"bertscore:model={MINILM},layer=13", "from 1 to 12"),
        ("bleurt", "koeval fit bleurt"),
    ],
)
def test_a_wrong_model_gives_one_line(spec, message):
    with pytest.raises(InputError, match=message) as caught:
        score(spec, ["가"], ["가"])
    assert "\n" not in str(caught.value)


def test_a_model_that_is_not_at_hand_offline_gives_one_line(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"^Cannot load the model absent/model: .*$"):
        score("cosine:model=absent/model", ["가"], ["가"])


def test_a_checkpoints_own_code_is_never_run(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="Cannot load"):
        score(f"cosine:model={tmp_path}", ["가"], ["가"])
    assert not (tmp_path / "ran").exists()
