"""Summaries with an inference model, and KoScore with an encoder. The texts are model-written."""

import sys

import numpy as np
import pytest
from support import row_values, score

import koeval
from koeval._claims.weights import fitted_weights
from koeval._models import inference

torch = pytest.importorskip("torch")
tiny_models = pytest.importorskip("tiny_models")
pytestmark = pytest.mark.neural

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SOURCE = "폭설로 산길이 막혀 등산객들이 대피소에서 밤을 보냈다. 다친 사람은 없었다."
FAITHFUL = "등산객들은 폭설 때문에 대피소에서 하룻밤을 지냈다."
WRONG = "등산객들은 곧장 집으로 돌아갔다."


def always(folder, labels, answer):
    """A model that gives one answer to everything."""
    names = dict(enumerate(labels))
    tokenizer = tiny_models.word_pieces(sorted(set(SOURCE + FAITHFUL) - {" "}))
    model = tiny_models.save(folder, "BertForSequenceClassification", tokenizer, id2label=names)
    with torch.no_grad():
        model.classifier.weight.zero_()
        model.classifier.bias.copy_(torch.tensor([20.0 * (name == answer) for name in labels]))
    model.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("labels", "answer", "flagged"),
    [
        (["entailment", "neutral", "contradiction"], "entailment", 0),
        (["CONTRADICTION", "NEUTRAL", "ENTAILMENT"], "ENTAILMENT", 0),
        (["CONTRADICTION", "NEUTRAL", "ENTAILMENT"], "CONTRADICTION", 1),
        (["not_entailment", "entailment"], "entailment", 0),
    ],
)
def test_the_order_of_labels_is_read_from_the_model(tmp_path, labels, answer, flagged):
    spec = f"unsupported:model={always(tmp_path, labels, answer)}"
    assert score(spec, [FAITHFUL], sources=[SOURCE]).value == flagged


def test_labels_without_names_are_refused(tmp_path):
    spec = f"faithfulness:model={always(tmp_path, ['LABEL_0', 'LABEL_1'], 'LABEL_0')}"
    with pytest.raises(koeval.InputError, match="id2label"):
        score(spec, [FAITHFUL], sources=[SOURCE])


def test_a_copy_passes_whatever_the_model_says(tmp_path):
    model = always(tmp_path, ["entailment", "contradiction"], "contradiction")
    assert (
        score(f"faithfulness:model={model}", ["다친 사람은 없었다."], sources=[SOURCE]).value == 1
    )


def test_the_trained_checker_finds_what_rules_miss_in_one_pass(monkeypatch):
    asked, infer = [], inference.InferenceModel.infer
    monkeypatch.setattr(
        inference.InferenceModel, "infer", lambda m, pairs: asked.extend(pairs) or infer(m, pairs)
    )
    rows = {"predictions": [FAITHFUL, WRONG], "sources": [SOURCE] * 2, "task": "summarization"}
    assert koeval.evaluate(**rows).rows["unsupported"].tolist() == [0, 0]
    result = koeval.evaluate(**rows, nli=True)
    assert result.rows["unsupported"].tolist() == [0, 1]
    assert len(asked) == 2
    for key in ("summary_score", "faithfulness", "coverage", "unsupported"):
        assert inference.BASE_MODEL in result[key].signature


@pytest.mark.parametrize("references", [None, [FAITHFUL]])
def test_the_verdict_says_that_main_points_need_references(references):
    result = koeval.evaluate([FAITHFUL], references, ["summary_score"], sources=[SOURCE], nli=True)
    assert ("Without references" in result.verdict()) == (references is None)


def test_a_claim_that_passes_covers_as_much_however_it_is_doubted(monkeypatch):
    def covered(bias):
        monkeypatch.setitem(fitted_weights(), "trained", {"bias": bias, "threshold": 0.5})
        return score("coverage:model=nli", [FAITHFUL], sources=[SOURCE]).value

    assert covered(-9) == covered(-1) > covered(1)


def test_a_pair_that_is_cut_gets_a_warning_from_the_cache_too(tmp_path):
    labels = {0: "entailment", 1: "contradiction"}
    tokenizer = tiny_models.word_pieces(sorted(set(SOURCE + FAITHFUL) - {" "}))
    settings = {"id2label": labels, "max_position_embeddings": 24}
    tiny_models.save(tmp_path, "BertForSequenceClassification", tokenizer, **settings)
    for _ in range(2):
        spec = f"faithfulness:model={tmp_path}"
        result = koeval.evaluate([FAITHFUL], sources=[SOURCE], metrics=[spec])
        assert any("truncated" in each for each in result.warnings)


def test_the_quick_forward_pass_equals_that_of_transformers():
    from koeval._models.deberta import Deberta

    loaded = inference.load_base("cpu")
    tensors = loaded.tensors(loaded.encode([SOURCE, SOURCE[:12]], [FAITHFUL, WRONG])[0])
    with torch.inference_mode():
        expected = loaded.model(**tensors).logits
        assert torch.allclose(Deberta(loaded.model)(**tensors)[:, :3], expected, atol=1e-3)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(koeval.InputError, match=r"pip install .*\[neural\]"):
        score("faithfulness:model=nli", [FAITHFUL], sources=[SOURCE])


def test_koscore_blends_in_the_cosine():
    rows = ["절도범이 체포됐다.", "경찰이 도둑을 안 잡았다."], ["경찰이 도둑을 잡았다."] * 2
    plain, cosine, blended = (
        np.array(row_values(spec, *rows))
        for spec in ("koscore", "cosine", f"koscore:model={MINILM}")
    )
    assert blended == pytest.approx(0.65 * plain + 0.35 * cosine, abs=1e-5)
