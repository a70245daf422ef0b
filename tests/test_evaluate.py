"""The Python interface: what it takes, what it refuses and what it warns of."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import example_pairs, examples, score, write_jsonl

import koeval
from koeval import InputError
from koeval._run.tasks import TASKS

PAIR = ["비가 온다", "눈이 온다"], ["비가 온다", "눈이 많이 온다"]


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, iter])
def test_any_container_will_do(container):
    assert score("rouge1@word", *map(container, PAIR)).value == pytest.approx(0.9)


def test_references_may_be_a_matrix_or_ragged():
    assert (
        score("rouge1@word", PAIR[0], np.array([["가", "비가 온다"], ["눈이 온다", "나"]])).value
        == 1
    )
    assert score("rouge1@word", PAIR[0], ["비가 온다", ("가", "눈이 온다")]).value == 1


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["가", "나"], ["가"]), {}, "2 items, but references has 1"),
        ((["가", "나", "다"], [["가", "나", "다"]] * 2), {}, "transposed"),
        ((["가", None], ["가", "나"]), {}, "predictions[1] is missing"),
        ((pd.Series(["가", pd.NA]), ["가", "나"]), {}, "predictions[1] is missing"),
        (([3], ["가"]), {}, "predictions[0] is int"),
        (([["가", "나"]], ["가"]), {}, "predictions[0] is list"),
        (("가나", ["가", "나"]), {}, "not one string"),
        ((["가", "나"], "가나"), {}, "not one string"),
        (([], []), {}, "no rows"),
        ((["가" * 200_001], ["가"]), {}, "the limit is 200,000"),
        ((["가"], [["가" * 200_000] * 6]), {}, "the limit is 1,000,000"),
        (PAIR, {"metrics": ["rogue1"]}, "Did you mean 'rouge1'"),
        (PAIR, {"metrics": ["bleu@wrod"]}, "Did you mean 'word'"),
        (PAIR, {"metrics": ["bleu:smothing=none"]}, "Did you mean 'smoothing'"),
        (PAIR, {"metrics": ["bleu:smoothing=flor"]}, "Did you mean 'floor'"),
        (PAIR, {"metrics": ["bleu:order=two"]}, "order must be a whole number"),
        (PAIR, {"metrics": ["rouge21"]}, "from 1 to 20"),
        (PAIR, {"metrics": ["rouge2:order=3"]}, "already sets order"),
        (PAIR, {"metrics": ["chrf@morpheme"]}, "cannot apply"),
        (PAIR, {"metrics": []}, "No metric"),
        (PAIR, {"metrics": ["rdass"]}, "needs sources"),
        (PAIR, {"task": "summarisation"}, "Did you mean 'summarization'"),
        (PAIR, {"partical_cap": 1}, "Did you mean 'particle_cap'"),
        (PAIR, {"ids": [1, 1]}, "duplicate ids"),
        (PAIR[:1], {"metrics": ["bleu"]}, "bleu needs references"),
        (PAIR[:1], {"task": "translation"}, "needs references"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        koeval.evaluate(*arguments, **options)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["", "\u200b"], ["가", "나"]), {}, "2 of 2 rows have an empty prediction"),
        ((["가", "..."], ["가", "나"]), {}, "1 of 2 rows have a prediction with no token"),
        ((["가"], [""]), {}, "empty reference"),
        ((["가</s>"], ["가"]), {}, "decoder leftovers"),
        ((["네"], ["네"]), {"metrics": ["rouge2"]}, "too short for a 2-gram"),
        (PAIR, {"metrics": ["cer"], "mode": "word"}, "cer: not defined on tokens"),
        (PAIR, {"mode": "word", "particle_cap": 0}, "caps change nothing"),
        ((["\u1100\u1161"], ["가"]), {"mode": "pretokenized"}, "decomposed Hangul"),
        ((pd.Series(PAIR[0]), pd.Series(PAIR[1])[::-1]), {}, "paired by position"),
        (PAIR[:1], {"task": "dialog"}, "With no references"),
        (({"a": ["가 나"], "b": ["가 나 다 라 마"]},), {}, "moves with sample size"),
    ],
)
def test_doubtful_input_gives_a_warning(arguments, options, message):
    assert message in " ".join(koeval.evaluate(*arguments, **options).warnings)


def test_clean_input_gives_no_warning():
    assert koeval.evaluate(*example_pairs()).warnings == []


def test_results_are_keyed_by_the_spec_as_written():
    result = koeval.evaluate(*PAIR, ["ROUGE1", "rouge1@word", "wer", "chrf"])
    assert list(result) == ["ROUGE1", "rouge1@word", "wer", "chrf"]
    assert result.to_frame()["mode"].tolist() == ["capped", "word", "word", "character"]
    assert result.rows["rouge1@word"].tolist() == pytest.approx([1, 0.8])
    assert "wer" in result and "bleu" not in result
    with pytest.raises(KeyError, match="Did you mean 'wer'"):
        result["wre"]


def test_several_modes_stand_side_by_side():
    result = koeval.evaluate(*PAIR, ["rouge1", "bleu@word"], mode=["word", "morpheme"])
    assert list(result) == ["rouge1@word", "rouge1@morpheme", "bleu@word"]
    with pytest.raises(InputError, match="several modes"):
        result["rouge1"]


def test_a_spec_can_set_the_caps():
    pair = ["밥은 먹는다"], ["밥을 먹었다"]
    assert score("rouge1:particle_cap=0,ending_cap=0", *pair).value == 1


@pytest.mark.parametrize("task", [task for task in TASKS if task != "classification"])
def test_each_task_runs_all_of_its_metrics(task):
    frame = pd.DataFrame(examples("summaries", "sloppy")[:5])
    frame = frame.assign(expect=[{"max_sentences": 3}] * 5, answerable=True)
    frame.loc[0, "prediction"] += " [1]"
    assert list(koeval.evaluate(frame, task=task, intervals=False)) == TASKS[task]


def test_a_result_survives_a_pickle():
    result = koeval.evaluate(*PAIR)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).rows, result.rows)


def test_heavy_libraries_wait_until_they_are_needed():
    program = """
import sys, koeval._cli.app
assert not {"numpy", "pandas"} & set(sys.modules)
koeval.evaluate(["a b"], ["a b"], ["bleu@word"])
assert not {"kiwipiepy", "torch", "sklearn", "matplotlib", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("spec", ["bertscore", "cosine", "bleurt:model=x", "perplexity:model=x"])
def test_without_torch_a_neural_metric_gives_the_install_command(monkeypatch, spec):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=re.escape('pip install ".[neural]"')):
        score(spec, *PAIR)


def test_columns_may_differ_by_system_and_hold_arrays(tmp_path):
    logprobs = {"a": [np.log([1 / 2])], "b": [np.log([1 / 8, 1 / 2])]}
    spec = "perplexity:logprobs=lp"
    comparison = koeval.compare({"a": ["가"], "b": ["나"]}, None, [spec], columns={"lp": logprobs})
    assert comparison["b", spec].delta == pytest.approx(2)
    comparison.save(tmp_path / "all.xlsx")
    assert len(koeval.evaluate(*PAIR, columns=pd.DataFrame({"k": [1, 2]})).by("k")) == 10


def test_ratings_of_several_systems_come_by_system():
    systems = {"a": ["가", "나"], "b": ["나", "가"]}
    with pytest.raises(InputError, match="by system"):
        koeval.correlate(systems, ["가"] * 2, ["wer"], human=[1, 0])
    table = koeval.correlate(systems, ["가"] * 2, ["wer"], human={"a": [1, 0], "b": [0, 1]})
    assert table["pearson"][0] == pytest.approx(-1)


def test_a_numeric_column_with_a_gap_is_cut_into_quarters():
    result = koeval.evaluate(["가"] * 41, ["가"] * 41, ["wer"], columns={"k": [*range(40), None]})
    assert result.by("k")["slice"].tolist() == ["0–9", "10–19", "20–29", "30–39", "(none)"]


CHAT = [
    {"role": "user", "content": "내일 비 와요?"},
    {"role": "assistant", "content": "네, 비가 옵니다."},
    {"role": "user", "content": "우산을 챙길까요?"},
]


def test_every_turn_of_a_conversation_can_be_scored(command, tmp_path):
    whole = [*CHAT, {"role": "assistant", "content": "챙기세요."}]
    path = write_jsonl(tmp_path / "chat.jsonl", [{"messages": whole}])
    spec = "distinct1@word"
    for result in (
        koeval.evaluate(["챙기세요."], metrics=spec, histories=[CHAT], turns="all"),
        koeval.evaluate({"messages": [whole]}, metrics=spec, turns="all"),
        koeval.evaluate(koeval.read(path, turns="all"), metrics=spec),
    ):
        assert result.rows["prediction"].tolist() == ["네, 비가 옵니다.", "챙기세요."]
        assert result.rows["previous_turn"].tolist() == ["내일 비 와요?", "우산을 챙길까요?"]
    assert "n = 2." in command("score", path, "-m", spec, "--turns", "all").out
    assert koeval.explain("챙기세요.", metric=spec, history=CHAT).value == 1


def test_how_a_file_was_read_is_said_and_kept(command, tmp_path):
    rows = [{"output": "비" * n, "target": "비" * 3 + str(n), "human": n} for n in (1, 2, 3)]
    path = write_jsonl(tmp_path / "rows.jsonl", rows)
    result = koeval.evaluate(koeval.read(path), metrics="chrf")
    result.save(tmp_path / "result.json")
    assert (
        "output" in result.layout and koeval.load(tmp_path / "result.json").layout == result.layout
    )
    for name, *more in (["score"], ["correlate", "--human", "human"]):
        assert command(name, path, "-m", "chrf", *more).err.splitlines()[0] == result.layout
