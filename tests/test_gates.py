"""Runs over time: gates against a saved result, and gates on one system."""

import pytest
from support import write_jsonl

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
