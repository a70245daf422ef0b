"""Who is best and how sure that is, and how the terminal says it."""

import json
import math

import numpy as np
import pytest
from rich.cells import cell_len
from support import ROOT, write_jsonl

import koeval
from koeval._output.ranking import checkpoints, in_natural_order


def right_in(count, rows=40):
    return ["비"] * count + ["눈"] * (rows - count)


def compared(counts, metric="rouge1@word", run=koeval.compare, **options):
    return run({name: right_in(n) for name, n in counts.items()}, ["비"] * 40, [metric], **options)


@pytest.mark.parametrize("run", [koeval.compare, koeval.evaluate])
@pytest.mark.parametrize(("metric", "best"), [("rouge1@word", "100.0"), ("wer", "0.0")])
def test_the_best_and_those_close_to_it_are_named_and_bold(run, metric, best):
    result = compared({"weak": 10, "near": 39, "top": 40}, metric, run)
    assert f"top scores {best}, and near (" in result.verdict()
    assert "Significantly worse: weak" in result.verdict()
    bold = [line for line in result.to_markdown().splitlines() if "**" in line]
    assert len(bold) == 2 and "weak" not in str(bold)
    assert rf"\textbf{{{best}}}" in result.to_latex()


def test_all_pairs_are_corrected_for():
    # Six rows won and none lost: p = 2 / 2**6 = 0.031 alone, and twice that beside a like pair.
    options = {"resamples": 20_000}
    assert compared({"a": 34, "b": 40}, **options).verdict().startswith("b is best")
    three = compared({"a": 34, "b": 40, "c": 34}, **options)
    assert three["a", "rouge1@word"].p_best == pytest.approx(3 * 2 / 2**6, abs=0.015)
    assert three.verdict().startswith("No system is clearly best")


def test_a_clear_winner_of_many_systems_is_not_hidden_by_too_few_resamples():
    # 66 pairs, and 1,000 draws give no p under 0.001.
    counts = {f"s{n}": n for n in range(11)} | {"top": 40}
    assert compared(counts).verdict().startswith("top is best")


def test_one_huge_row_does_not_keep_the_worst_of_many_systems_among_the_best():
    systems = {f"s{n}": right_in(n) for n in range(10)} | {"top": right_in(40)}
    systems["loop"] = ["눈 " * 5000, *right_in(0, 39)]  # it loses all 40 rows
    result = koeval.evaluate(systems, ["비"] * 40, ["wer"])
    assert result["loop", "wer"].p_best < 0.05


def test_equal_systems_seldom_have_a_loser():
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(60):
        systems = {name: random.choice(["비", "눈"], 30).tolist() for name in "abcde"}
        alarms += "worse" in koeval.evaluate(systems, ["비"] * 30, ["wer"], resamples=200).verdict()
    assert alarms <= 7  # 3 are expected at the level of 0.05


def test_nothing_is_bold_without_a_test():
    other_rows = {"system": list("aabb"), "id": list("1234"), "prediction": list("비비눈눈")}
    for result in (
        compared({"a": 0, "b": 40}, run=koeval.evaluate, intervals=False),
        koeval.evaluate(other_rows | {"reference": ["비"] * 4}, metrics=["wer"]),
    ):
        assert "not tested" in result.verdict() and "**" not in result.to_markdown()
        assert all(math.isnan(score.p_best) for score in result.scores)


def test_a_result_of_the_first_release_has_a_verdict():
    loaded = koeval.load(ROOT / "tests/formats/result-1.json")
    assert "tuned scores 14.3, and base (28.6) cannot be told from it" in loaded.verdict()


def test_a_name_cannot_start_a_heading():
    assert compared({"# a": 40, "b": 0}).to_markdown().startswith(r"\# a is best")


def test_checkpoints_are_in_natural_order():
    names = ["base", "v2-step-1000", "v2-step-200", "v2-step-30"]
    assert in_natural_order(names) == ["base", "v2-step-30", "v2-step-200", "v2-step-1000"]
    assert list(checkpoints(names).values()) == [30, 200, 1000]
    assert checkpoints(["gpt-4", "gpt-5"]) == {}
    result = compared({"step-1000": 40, "step-200": 10})
    [curve] = result.plot_checkpoints().axes[0].lines
    assert curve.get_xydata().tolist() == [[200, 25], [1000, 100]]


def assert_fits(out, width=80):
    assert max(map(cell_len, out.splitlines())) <= width


@pytest.mark.parametrize("name", ["compare", "score"])
def test_ten_systems_fit_the_screen(command, tmp_path, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    rows = [
        {
            "system": f"어느-연구소/아주-긴-이름의-모델-{n}-instruct",
            "prediction": text,
            "reference": "비",
        }
        for n in range(10)
        for text in right_in(4 * n)
    ]
    path = write_jsonl(tmp_path / "ten.jsonl", rows)
    out = command(name, path, "--task=translation", "--mode=word").out
    assert_fits(out)
    assert len(out.splitlines()) <= 40 and "meteor" in out


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize(
    ("name", "file", "task"),
    [
        ("compare", "summaries.jsonl", "summarization"),
        ("score", "dialog.jsonl", "dialog"),
        ("compare", "answers.jsonl", "qa"),
    ],
)
def test_a_task_fits_forty_lines(command, monkeypatch, name, file, task, lang):
    monkeypatch.setenv("COLUMNS", "80")
    ran = command(name, ROOT / "resources" / file, "--task", task, "--lang", lang)
    assert ran.status == 0 and len((ran.out + ran.err).splitlines()) <= 40
    assert_fits(ran.out)


def test_the_commonest_fault_is_the_largest_count_of_all_systems():
    systems = {f"s{n}": ["네</s>"] * n + ["네"] * (40 - n) for n in (0, 1, 2, 3, 4, 5, 30)}
    said = koeval.evaluate(systems, metrics=["leftover"]).verdict()
    assert "s30: leftover token (30 rows); s5: leftover token (5 rows) and 4 more." in said


def test_summaries_show_a_wrong_claim_beside_its_evidence(command, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    evidence = "올해 매출은 30억 원으로 늘었다."
    rows = [
        {
            "system": name,
            "source": f"회사가 {n}분기 실적을 발표했다. {evidence}",
            "prediction": text,
        }
        for name, text in (("wrong", evidence.replace("30", "50")), ("right", evidence))
        for n in range(12)
    ]
    out = command("compare", write_jsonl(tmp_path / "a.jsonl", rows), "--task=summarization").out
    assert_fits(out)
    said = " ".join(out.split())
    assert "In order of summary_score: right (" in said
    assert "wrong: wrong number (12 rows)" in said and "not an error rate" in said
    assert "«50억" in said and f"source {evidence}" in said


def test_explain_prints_each_claim_with_its_evidence(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    source = "회사가 어제 서울 본사에서 실적을 발표했다. 올해 매출은 30억 원으로 늘었다."
    out = command("explain", source.replace("30", "50"), "--source", source).out
    assert_fits(out, 40)
    said = " ".join(out.split())
    assert "supported output 회사가" in said and "wrong number output 올해 매출은 «50억" in said
    assert "source 올해 매출은 30억 원으로 늘었다." in said


def test_a_plugin_adds_a_metric(command, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "koeval.metrics._registry._metrics", dict(koeval.metrics._registry._metrics)
    )
    (plugin := tmp_path / "mine.py").write_text(
        "from dataclasses import dataclass\n"
        "from koeval.metrics import Card, RowMean, register\n"
        "@register\n@dataclass(frozen=True, kw_only=True)\n"
        "class Half(RowMean):\n"
        "    card = Card(name='half', summary='Always a half.', needs=(), mode='word')\n"
        "    def values(self, batch): return [0.5] * len(batch)\n"
    )
    assert (
        json.loads(command("explain", "가", "-m", "half", "--plugin", plugin, "--format=json").out)[
            "value"
        ]
        == 0.5
    )
    assert "Always a half." in command("metrics", "--plugin", plugin, "--lang=ko").out
    plugin.write_text("1 / 0")
    assert command("metrics", "--plugin", plugin).status == 2
