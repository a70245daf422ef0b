"""A function or a column as a metric."""

import functools
import json
import math

import pandas as pd
import pytest
from support import write_jsonl

import koeval

ROWS = {
    "prediction": ["네", "안녕하세요", "{name} 님", "고맙습니다"],
    "limit": [2, 3, 9, None],
    "latency_ms": [100, 200, 600, None],
}


def fits(row):
    return len(row["prediction"]) <= row["limit"] if pd.notna(row["limit"]) else None


def test_a_function_is_keyed_by_its_name():
    result = koeval.evaluate(pd.DataFrame(ROWS), metrics=[fits, lambda row: len(row["prediction"])])
    assert (result["fits"].value, result["fits"].n) == (2 / 3, 3)
    assert result["<lambda>"].value == (1 + 5 + 8 + 5) / 4
    assert result.rows["fits"].tolist()[:3] == [1, 0, 1]


def test_a_function_that_is_always_true_gets_wilsons_interval():
    def true(row):
        return True

    found = koeval.evaluate(["네"] * 20, metrics=true)["true"]
    assert (found.low, found.high) == pytest.approx((20 / (20 + 1.96**2), 1), abs=1e-4)


def test_a_function_sees_the_whole_row():
    seen = []
    history = [{"role": "user", "content": "날씨는?"}]
    koeval.evaluate(["비"], ["눈"], [lambda row: seen.append(row)], histories=[history], ids=["a"])
    names = ("id", "prediction", "reference", "references", "question", "messages")
    assert [seen[0][name] for name in names] == ["a", "비", "눈", ["눈"], "날씨는?", history]


def test_a_function_can_say_that_lower_is_better(tmp_path):
    def accuracy(row, sign):  # the name of a built-in metric
        return sign in row["prediction"]

    metric = functools.partial(accuracy, sign="{")
    metric.higher_is_better = False
    systems = {"a": ["{"] * 8, "b": ["네"] * 8}
    for name, texts in systems.items():
        koeval.evaluate(texts, metrics=[metric]).save(tmp_path / f"{name}.json")
    found = koeval.compare({name: tmp_path / f"{name}.json" for name in systems})["b", "accuracy"]
    assert (found.delta, found.wins) == (-1, 8) and found.p_value < 0.05


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ([lambda row: 1, lambda row: 0], "Two metrics are called <lambda>"),
        ([lambda row: row["absent"]], r"Row '0': <lambda> raised KeyError\('absent'\)"),
        ([lambda row: "좋음"], "Row '0': <lambda> must be a finite number"),
        ([lambda row: math.inf], "must be a finite number"),
        (["column:name=latency"], "Did you mean 'latency_ms'"),
        (["column"], "Name the column"),
    ],
)
def test_mistakes_are_named(metrics, message):
    with pytest.raises(koeval.InputError, match=message):
        koeval.evaluate(ROWS["prediction"], metrics=metrics, columns={"latency_ms": [1] * 4})


def test_a_column_of_a_csv_file(command, tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "prediction,ms,ok\n가,100,TRUE\n나,,false\n다,2e2,1\n", "utf-8"
    )
    specs = ["column:name=ms,higher_is_better=false", "column:name=ok"]
    ran = command("score", file, "-m", specs[0], "-m", specs[1], "--format=json")
    found = [(s["value"], s["n"], s["higher_is_better"]) for s in json.loads(ran.out)["scores"]]
    assert found == [(150, 2, False), (2 / 3, 3, True)]


def test_a_column_and_a_registered_function_gate_a_run(command, tmp_path, monkeypatch):
    monkeypatch.setattr("koeval.metrics._registry._functions", {})
    koeval.metrics.register(fits)
    metrics = ("-m", "fits", "-m", "column:name=ms,higher_is_better=false")

    def file(ms):
        rows = [{"prediction": "네", "limit": 1, "ms": ms + n} for n in range(12)]
        return write_jsonl(tmp_path / "rows.jsonl", rows)

    assert command("score", file(100), *metrics, "--save", tmp_path / "old.json").status == 0
    for ms, status in ((90, 0), (150, 1)):
        ran = command("score", file(ms), *metrics, "--fail-if-worse", tmp_path / "old.json")
        assert ran.status == status and "Unchanged: fits" in ran.err
