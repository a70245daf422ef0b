"""Sentence vectors follow the settings of the model's folder, as in sentence-transformers."""

import json
import shutil

import pytest
from support import row_values, score
from tiny_models import PREDICTIONS, REFERENCES, save, word_pieces

import koeval
from koeval import InputError

library = pytest.importorskip("sentence_transformers")
modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
pytestmark = pytest.mark.neural


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    save(folder := tmp_path_factory.mktemp("plain"), "BertModel", word_pieces())
    return folder


def build(base, folder, pooling="mean", length=None, dense=False, include_prompt=True, **settings):
    steps = [
        modules.Transformer(str(base), max_seq_length=length),
        modules.Pooling(16, pooling, include_prompt=include_prompt),
        *([modules.Dense(16, 4), modules.Normalize()] if dense else []),
    ]
    made = library.SentenceTransformer(modules=steps, **settings)
    made.save(str(folder), create_model_card=False)
    return made


def cosines(oracle, **options):
    one, other = (oracle.encode(side, **options) for side in (PREDICTIONS, REFERENCES))
    return pytest.approx(oracle.similarity_pairwise(one, other).tolist(), abs=1e-5)


def ours(folder, options=""):
    return row_values(f"cosine:model={folder}{options}", PREDICTIONS, REFERENCES)


PROMPTED = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}


@pytest.mark.parametrize(
    "settings",
    [
        {"pooling": "cls"},
        {"pooling": ("max", "lasttoken")},
        {"length": 6},
        {"dense": True},
        PROMPTED,
        {**PROMPTED, "include_prompt": False},
    ],
    ids=str,
)
def test_each_setting_of_a_folder_counts(plain, tmp_path, settings):
    expected = cosines(build(plain, tmp_path, **settings))
    assert ours(tmp_path) == expected
    assert ours(plain) != expected


def test_options_replace_the_folders_settings(plain, tmp_path):
    build(plain, tmp_path, "cls", prompts={"query": "query: "})
    mean = library.SentenceTransformer(str(plain))
    assert ours(plain) == cosines(mean)
    assert ours(tmp_path, ",pooling=mean") == cosines(mean)
    for option in ("prompt=query", "prefix=query:"):
        assert ours(tmp_path, f",pooling=mean,{option}") == cosines(mean, prompt="query: ")
    with pytest.raises(InputError, match="Choices: query"):
        ours(tmp_path, ",prompt=passage")


def test_the_folders_length_limit_is_warned_of(plain, tmp_path):
    build(plain, tmp_path, length=8)
    result = koeval.evaluate(PREDICTIONS, ["비가 온다"] * 3, [f"cosine:model={tmp_path}"])
    assert any("2 of 3 rows have a prediction over the model's 8" in w for w in result.warnings)


def test_a_change_in_an_inner_folder_changes_value_and_signature(plain, tmp_path):
    build(plain, tmp_path)
    before = score(f"cosine:model={tmp_path}", PREDICTIONS, REFERENCES)
    older_form = {"word_embedding_dimension": 16, "pooling_mode_cls_token": True}
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps(older_form))
    after = score(f"cosine:model={tmp_path}", PREDICTIONS, REFERENCES)
    assert after.value != before.value and after.signature != before.signature


def test_the_transformer_may_be_in_an_inner_folder(plain, tmp_path):
    oracle = build(plain, tmp_path, "cls")
    shutil.copytree(plain, tmp_path / "0_Transformer")
    (tmp_path / "config.json").unlink()
    listed = json.loads((tmp_path / "modules.json").read_text())
    listed[0]["path"] = "0_Transformer"
    (tmp_path / "modules.json").write_text(json.dumps(listed))
    assert ours(tmp_path) == cosines(oracle)


def test_a_causal_model_that_is_set_up_as_an_encoder(tmp_path):
    save(tmp_path / "base", "LlamaForCausalLM", word_pieces())
    oracle = build(tmp_path / "base", tmp_path / "encoder", "lasttoken")
    shutil.copy(tmp_path / "base/config.json", tmp_path / "encoder")
    assert ours(tmp_path / "encoder") == cosines(oracle)


def test_a_model_in_the_librarys_own_folder_is_found(plain, tmp_path, monkeypatch):
    stored, revision = tmp_path / "models--team--tiny", "ab" * 20
    oracle = build(plain, stored / "snapshots" / revision, "cls")
    (stored / "refs").mkdir()
    (stored / "refs" / "main").write_text(revision)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert ours("team/tiny") == cosines(oracle)
    assert "team/tiny@abababab" in score("cosine:model=team/tiny", ["비"], ["비"]).signature


def test_missing_weights_are_not_made_up(tmp_path):
    model = save(tmp_path, "BertModel", word_pieces())
    model.config.num_hidden_layers = 2
    model.config.save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"no trained weights for encoder\.layer\.1"):
        ours(tmp_path)


def test_a_modules_own_code_is_never_run(plain, tmp_path):
    build(plain, tmp_path)
    listed = json.loads((tmp_path / "modules.json").read_text())
    listed[1]["type"] = "own.Pooling"
    (tmp_path / "modules.json").write_text(json.dumps(listed))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="Cannot load"):
        ours(tmp_path)
    assert not (tmp_path / "ran").exists()
