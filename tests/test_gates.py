"""Runs over time: gates against a saved result, and gates on one system."""

import json
from dataclasses import dataclass
from unittest.mock import ANY
from xml.etree import ElementTree

import pytest
from support import ROOT, examples, write_jsonl

from koeval.metrics import Card, Note, RowMean, _registry

METRICS = ("-m", "rouge1@word", "-m", "wer", "-m", "chrf")


@pytest.fixture
def run(tmp_path):
    """A file of 30 rows a system, of which so many are wrong, from the first on."""

    def write(name, **wrong):
        rows = [
            {
                "id": f"r{n}",
                "system": system,
                "prediction": "눈" if n < count else "비",
                "reference": "비",
            }
            for system, count in wrong.items()
            for n in range(30)
        ]
        return write_jsonl(tmp_path / f"{name}.jsonl", rows)

    return write


@pytest.fixture
def saved(command, run, tmp_path):
    def save(**wrong):
        command("score", run("old", **wrong), *METRICS, "--save", tmp_path / "saved.json")
        return f"--fail-if-worse={tmp_path / 'saved.json'}"

    return save


# Of n rows that all changed one way, p = 2 / 2**n.
@pytest.mark.parametrize(("wrong", "status"), [(0, 0), (12, 0), (15, 0), (24, 1)])
def test_only_a_significant_loss_fails(command, run, saved, wrong, status):
    ran = command("score", run("new", today=wrong), *METRICS, saved(last_week=12))
    assert ran.status == status
    if status:
        assert "rouge1@word of today is 0.2, worse than the saved 0.6" in ran.err
        assert "Worst rows: 'r12' (0 to 1)" in ran.err  # of wer


def test_a_gate_can_name_a_system(command, run, saved):
    arguments = ("compare", run("new", base=25, tuned=0), *METRICS)
    for gate in (saved(base=0, tuned=0), "--fail-over=wer=0.5"):
        assert command(*arguments, gate).status == 1
        assert command(*arguments, gate, "--gate-system=base").status == 1
        assert command(*arguments, gate, "--gate-system=tuned").status == 0
        assert command(*arguments, gate, "--gate-system=tund").status == 2


def test_a_gate_that_cannot_be_tested_does_not_pass(command, run, saved, tmp_path):
    gate, new = saved(a=0, b=0), run("new", a=0)
    other_rows = write_jsonl(
        tmp_path / "other.jsonl", [{"system": "a", "prediction": "비", "reference": "비"}]
    )
    for arguments, message in (
        ((new, "-m", "cer"), "share no metric"),
        ((other_rows, *METRICS), "lacks"),
        ((run("third", c=0), *METRICS), "no system 'c'"),
        ((new, *METRICS, "--save", tmp_path / "saved.json"), "would replace an input"),
    ):
        ran = command("score", *arguments, gate)
        assert ran.status == 2 and message in ran.err


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_result_gates_a_run_of_today(command, tmp_path, release):
    """The files hold the first eight paraphrases, scored by each release."""
    gate = f"--fail-if-worse={ROOT / 'tests' / 'releases' / release / 'summarization.json'}"

    def run(system):
        file = write_jsonl(tmp_path / "today.jsonl", examples("summaries", system)[:8])
        return command("score", file, "--task=summarization", "--format=json", gate)

    same = run("paraphrase")
    assert same.status == 0 and "Scored again from the saved texts" in same.err
    differences = {gate["metric"]: gate["delta"] for gate in json.loads(same.out)["gates"]}
    assert {"koscore", "rouge1", "chrf", "distinct2", "meaning_error"} <= differences.keys()
    assert set(differences.values()) == {0}
    worse = {gate["metric"]: gate for gate in json.loads(run("vague").out)["gates"]}
    assert worse["chrf"]["baseline"] == same.values()["paraphrase", "chrf"] > worse["chrf"]["value"]


@dataclass(frozen=True, kw_only=True)
class Digits(RowMean):
    card = Card(
        name="gate_digits",
        summary="",
        family="check",
        needs=(),
        higher_is_better=False,
        strict=True,
    )

    def values(self, batch):
        return [bool(notes) for notes in self.notes(batch)]

    def notes(self, batch):
        return [[Note(c, c) for c in text if c.isdigit()] for text in batch.predictions.raw]


CASES = [
    {"source": f"질문 {n}", "prediction": "가" * (n + 1), "reference": "가" * (n + 1)}
    for n in range(30)
]


@pytest.fixture
def gated(command, tmp_path):
    """Runs the rows against saved ones. Neither has ids, so rows are numbered."""

    def run(rows, *more, saved=CASES, saved_with=None):
        old, new = (
            write_jsonl(tmp_path / "old.jsonl", saved),
            write_jsonl(tmp_path / "new.jsonl", rows),
        )
        command("score", old, *(saved_with or more), "--save", tmp_path / "old.json")
        ran = command(
            "score", new, *more, "--format=json", "--fail-if-worse", tmp_path / "old.json"
        )
        return ran, json.loads(ran.out)

    return run


def changed(place, prediction, rows=CASES):
    return [row | {"prediction": prediction} if n == place else row for n, row in enumerate(rows)]


def test_a_passing_gate_shows_the_difference_and_the_newly_failing_rows(gated):
    ran, printed = gated(changed(3, "가</s>"), "-m", "leftover")
    [gate] = printed["gates"]
    assert (ran.status, gate["passed"], gate["delta"]) == (0, True, pytest.approx(1 / 30))
    assert gate["newly_failing"] == [{"id": ANY, "note": "</s>"}]
    assert "leftover: 0 → 0.03333" in ran.err and "newly failing" in ran.err


def test_added_and_removed_cases_are_reported_and_the_rest_are_paired(gated):
    rows = [{"source": "새 질문", "prediction": "나", "reference": "가"}, *CASES[:20], *CASES[22:]]
    ran, printed = gated(rows, "-m", "cer", "-m", "distinct1@syllable")
    [cases] = printed["cases"]
    assert (cases["shared"], len(cases["added"]), len(cases["removed"])) == (28, 1, 2)
    assert [(gate["n"], gate["delta"]) for gate in printed["gates"]] == [(28, 0), (28, 0)]
    assert ran.status == 0 and "Added cases (1)" in ran.err and "Removed cases (2)" in ran.err


def test_a_run_that_lost_most_cases_fails(gated):
    ran, _ = gated(CASES[:10], "-m", "cer")
    assert ran.status == 1 and "lacks 20 of the 30 saved cases" in ran.err


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (changed(0, "가 1"), 0),
        (CASES, 0),
        (changed(5, "나 1", changed(0, "가 1")), 1),
        (changed(0, "가 1 2"), 1),
        ([*CASES, {"source": "새 질문", "prediction": "3"}], 1),
    ],
    ids=["the same fault", "mended", "another row", "another fault", "an added case"],
)
@pytest.mark.parametrize("saved_with", [None, ("-m", "leftover")])
def test_one_new_fault_fails_a_strict_check(gated, rows, status, saved_with, monkeypatch):
    monkeypatch.setitem(_registry._metrics, "gate_digits", Digits)
    metrics = ("-m", "gate_digits", "-m", "leftover")
    assert (
        gated(rows, *metrics, saved=changed(0, "가 1"), saved_with=saved_with)[0].status == status
    )


@pytest.mark.parametrize(("empty", "status"), [(3, 0), (29, 1)])
def test_a_run_that_lost_its_values_fails(command, gated, tmp_path, empty, status):
    good = [
        {"source": f"버스 요금이 {n}원 오른다.", "prediction": f"요금이 {n}원 오른다."}
        for n in range(30)
    ]
    rows = [row | {"prediction": ""} for row in good[:empty]] + good[empty:]
    assert gated(rows, "-m", "faithfulness", saved=good)[0].status == status
    assert (
        command("score", tmp_path / "new.jsonl", "--fail-under=faithfulness=0.1").status == status
    )


def test_junit_has_a_case_for_each_row_and_gate(command, tmp_path):
    file = write_jsonl(tmp_path / "bot.jsonl", changed(3, "가</s> \x1b\uffff<a>"))
    limits = ("--fail-over=leftover=0", "--fail-over=cer=0.5")
    assert command("score", file, "-m", "cer", *limits, "--save", tmp_path / "a.xml").status == 1
    root = ElementTree.parse(tmp_path / "a.xml").getroot()
    assert [(s.get("tests"), s.get("failures")) for s in (root, *root)] == [
        ("32", "2"),
        ("2", "1"),
        ("30", "1"),
    ]
    assert root[1][3].find("failure").get("message") == "leftover: </s>"
