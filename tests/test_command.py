import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import RESOURCES, write_jsonl

import koeval
from koeval.metrics._registry import registered


@pytest.fixture
def data(tmp_path):
    rows = [
        {
            "id": "a",
            "system": "base",
            "prediction": "밥은 먹는다",
            "reference": "밥을 먹는다",
            "human": 2,
        },
        {"id": "b", "system": "base", "prediction": "", "reference": "비가 온다", "human": 0},
        {
            "id": "a",
            "system": "tuned",
            "prediction": "밥을 먹는다",
            "reference": "밥을 먹는다",
            "human": 4,
        },
        {
            "id": "b",
            "system": "tuned",
            "prediction": "비가 온다",
            "reference": "비가 온다",
            "human": 4,
        },
    ]
    return write_jsonl(tmp_path / "data.jsonl", rows)


def test_json_is_one_object_and_warnings_go_to_standard_error(command, data, tmp_path):
    ran = command(
        "score",
        data,
        "-m",
        "rouge1",
        "-m",
        "distinct9@word",
        "--mode=word",
        "--mode=morpheme",
        "--format=json",
    )
    printed = json.loads(ran.out)
    assert printed["format"] == 1
    found = [(s["system"], s["metric"], s["mode"], s["n"], s["value"]) for s in printed["scores"]]
    assert found[:3] == [
        ("base", "rouge1", "word", 2, 0.25),
        ("tuned", "rouge1", "word", 2, 1),
        ("base", "rouge1", "morpheme", 2, 0.375),
    ]
    assert found[-1][-1] is None
    assert {"low", "high", "signature"} <= printed["scores"][0].keys()
    assert "empty prediction" in printed["warnings"][0] and "empty prediction" in ran.err
    (saved := tmp_path / "saved.json").write_text(ran.out, encoding="utf-8")
    assert koeval.load(saved)["base", "rouge1@word"].value == 0.25


def test_tables_show_rates_times_100_and_csv_does_not(command, data):
    arguments = ("compare", data, "-m", "rouge1@word", "--no-intervals")
    table = command(*arguments).out
    assert "25.0" in table and "+75.0" in table and "× 100" in table
    assert "| **25.0** |" in command(*arguments, "--format=markdown").out
    rows = list(csv.DictReader(io.StringIO(command(*arguments, "--format=csv").out)))
    assert [(row["value"], row["delta"]) for row in rows] == [("0.25", "0.0"), ("1.0", "0.75")]


def test_caps_are_options(command, data):
    arguments = ("score", data, "-m", "rouge1", "--format=json")
    assert command(*arguments, "--particle-cap=0").values()["base", "rouge1"] == 0.5
    assert command(*arguments, "--particle-cap=none").values()["base", "rouge1"] == 0.375


def test_files_are_written(command, data, tmp_path):
    rows, report, saved = (tmp_path / name for name in ("rows.jsonl", "report.html", "all.json"))
    ran = command(
        "compare",
        data,
        "-m",
        "wer",
        "--rows",
        rows,
        "--report",
        report,
        "--save",
        saved,
        "--by",
        "human",
    )
    assert [json.loads(line)["wer"] for line in rows.read_bytes().splitlines()] == [0.5, 1, 0, 0]
    assert "1 system against base" in report.read_text(encoding="utf-8")
    assert koeval.load(saved).by("human")["value"].tolist() == [1, 0.5, 0]
    assert "human" in ran.out


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("--fail-under=rouge1@word=0.25", 0),
        ("--fail-under=rouge1@word=0.26", 1),
        ("--fail-under=rouge1@word:measure=recall=0.3", 1),
        ("--fail-under=distinct9=0", 1),
        ("--fail-over=wer=0.75", 0),
        ("--fail-over=wer=0.7", 1),
        ("--fail-under=wer=0.5", 2),
        ("--fail-under=rouge1=25", 2),
        ("--fail-under=rouge1", 2),
    ],
)
def test_gates(command, data, gate, status):
    assert command("score", data, "-m", "rouge1@word", gate).status == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "blue"], "Did you mean 'bleu'"),
        (["--mode", "words"], "Did you mean 'word'"),
        (["--particle-cap", "many"], "whole number or none"),
        (["--reference-column", "gold"], "Columns found: 'id'"),
        (["--references", "absent.txt"], "no file or folder absent.txt"),
        (["--rows", "rows.doc"], "Cannot tell the format"),
        (["--report", "absent/report.html"], "no folder absent"),
        (["--by", "topic"], "Unknown column 'topic'"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, data, arguments, message):
    ran = command("score", data, *arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err


def test_an_input_is_never_overwritten(command, data):
    before = data.read_bytes()
    assert command("score", data, "--rows", data).status == 2
    assert data.read_bytes() == before


def test_correlate(command, data):
    ran = command("correlate", data, "--human", "Human", "-m", "rouge1@word", "--format=json")
    assert json.loads(ran.out)["correlations"][0]["pearson"] == pytest.approx(1)
    assert "spearman" in command("correlate", data, "--human", "human", "-m", "wer").out


def test_classification_shows_its_confusion_matrix(command, tmp_path):
    (path := tmp_path / "labels.csv").write_text(
        "예측,정답\n긍정,긍정\n긍정,부정\n부정,부정\n", "cp949"
    )
    lines = [
        line.split() for line in command("score", path, "--task=classification").out.splitlines()
    ]
    assert ["긍정", "1", "0"] in lines and ["부정", "1", "1"] in lines


def test_tokenize_marks_what_the_cap_dropped(command):
    out = command("tokenize", "밥을 먹는다 [bold]\x1b", "--particle-cap=0").out
    assert "밥 (을) 먹 는다" in out and r"[bold]\x1b" in out


def test_explain_lists_edits(command):
    lines = command("explain", "-m", "wer", "나는 학교로", "나는 학교에").out.splitlines()
    assert ["substitute", "학교로", "학교에"] in map(str.split, lines)


def test_metrics_lists_every_card(command):
    cards = json.loads(command("metrics", "--format=json").out)
    assert [card["name"] for card in cards] == [cls.card.name for cls in registered()]
    assert "Lower is better" in command("metrics", "wer").out


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe and SIGINT")
def test_ctrl_c_leaves_no_file_and_no_traceback(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    arguments = ["score", pipe, "--rows", tmp_path / "rows.csv"]
    process = subprocess.Popen(
        [sys.executable, "-m", "koeval", *arguments],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    with pipe.open("wb") as writer:  # opens once koeval is reading
        writer.write((RESOURCES / "dialog.jsonl").read_bytes())
        writer.flush()
        process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=60)
    assert process.returncode == 130 and b"Traceback" not in err
    assert list(tmp_path.iterdir()) == [pipe]


@pytest.mark.parametrize("column", ["doc_id", "model", "label"])
def test_slicing_by_a_column_leaves_it_its_part(command, tmp_path, column):
    rows = [
        {"doc_id": n // 5, "model": name, "prediction": n // 5 % size, "label": 0}
        for name, size in (("a", 2), ("b", 3))
        for n in range(30)
    ]
    arguments = ("compare", write_jsonl(tmp_path / "a.jsonl", rows), "-m", "wer", "--format=json")
    plain, sliced = (json.loads(command(*arguments, *more).out) for more in ([], ["--by", column]))
    assert sliced["scores"] == plain["scores"]
    assert "(none)" not in str(sliced["slices"])


def test_a_gate_holds_in_every_mode_and_keeps_the_usual_metrics(command, data):
    modes = ("--mode=word", "--mode=morpheme")
    assert (
        command("score", data, "-m", "rouge1@word", *modes, "--fail-under=rouge1=0.3").status == 1
    )
    assert ("base", "bleu") in command("score", data, "--fail-over=wer=1", "--format=json").values()


def test_no_output_replaces_a_model_or_a_file_of_the_input_folder(command, data, tmp_path):
    command("fit", "ngram@word", data, "-o", model := tmp_path / "model.json")
    for arguments in (
        ("score", data, "-m", f"perplexity:model={model}", "--save", model),
        ("score", tmp_path, "--rows", data),
        ("fit", "adversarial", model, "--fakes", data, "-o", data),
    ):
        assert "would replace an input" in command(*arguments).err


def in_a_process(*arguments, **streams):
    words = [sys.executable, "-m", "koeval", *arguments]
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False, **streams)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
@pytest.mark.parametrize("format", ["json", "table"])
def test_output_that_cannot_be_written_is_no_failed_gate(data, format):
    arguments = ("score", data, "-m", "chrf", "--format", format)
    with Path("/dev/full").open("w") as full:
        done = in_a_process(*arguments, stdout=full)
    assert done.returncode == 2 and done.stderr.endswith("Error: No space left on device.\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = in_a_process(*arguments, stdout=writer)
    os.close(writer)
    assert done.returncode == 141 and "Error" not in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_no_output_replaces_an_input_under_another_name(command, data, tmp_path, monkeypatch):
    os.link(data, hard := tmp_path / "hard.jsonl")
    (soft := tmp_path / "soft.jsonl").symlink_to(data)
    with data.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        for read, written in ((data, hard), (soft, data), (data, soft), ("-", data)):
            assert "would replace an input" in command("score", read, "--rows", written).err


def test_help_is_grouped_and_has_an_example(command):
    out = command("compare", "--help").out
    assert out.index("koeval compare summ") < out.index("When to fail:") < out.index("--fail-under")


def test_all_shows_what_the_screen_leaves_out_and_a_named_metric_stays(command, data):
    arguments = ("compare", data, *(f"-mrouge{n}@word" for n in range(1, 9)), "--task=dialog")
    short, whole = command(*arguments).out, command(*arguments, "--all").out
    assert "rouge8" in short and "--all shows" in short
    assert "speech_shift" not in short and "echo" not in short
    assert "leftover" in whole and "--all shows" not in whole


def test_the_command_speaks_korean(command, data, tmp_path):
    ran = command("compare", data, "-m", "wer", "--lang=ko", "--report", tmp_path / "a.html")
    assert ran.out.startswith("wer 기준") and "경고: 4" in ran.err
    assert '<html lang="ko">' in (tmp_path / "a.html").read_text("utf-8")


def test_a_file_that_fails_costs_neither_the_scores_nor_the_other_files(command, tmp_path):
    row = {"prediction": "가", "reference": "가", "memo": "길다" * 20_000}
    data, saved = write_jsonl(tmp_path / "a.jsonl", [row]), tmp_path / "saved.json"
    ran = command("score", data, "-m", "cer", "--save", tmp_path / "a.xlsx", "--save", saved)
    assert ran.status == 2 and "Excel cell" in ran.err and "cer is 0.0" in ran.out
    assert koeval.load(saved)["cer"].value == 0


@pytest.mark.parametrize("name", ["a.html", "a.json", "a.xlsx", "a.md", "a.csv", "a.xml"])
def test_half_an_emoji_in_any_column_is_no_crash(command, tmp_path, name):
    rows = [
        {
            "id": f"{n}\ud83d",
            "system": f"{s}\ud83d",
            "prediction": "가</s>\ud83d",
            "reference": "가",
        }
        | {"주제\ud83d": f"{n % 2}\ud83d"}
        for s in "ab"
        for n in range(4)
    ]
    (data := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = ["-m", "cer", "-m", "leftover", "--by", "주제\ud83d", "--save", tmp_path / name]
    ran = command("compare", data, *options)
    assert ran.status == 0, ran.err


def test_a_crash_does_not_look_like_a_failed_gate(command, monkeypatch):
    monkeypatch.setattr("koeval._util.cache.sizes", lambda: 1 / 0)
    ran = command("cache")
    assert ran.status == 3 and "ZeroDivisionError" in ran.err
