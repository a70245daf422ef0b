"""The library as a caller meets it: one score, keywords, warnings, and what a start costs."""

import doctest
import inspect
import math
import subprocess
import sys
import typing
import warnings

import pytest

import koeval
from koeval._run.settings import Options, Settings
from koeval._text import analyzer
from koeval.metrics import Batch

PAIR = ["오늘 비가 많이 온다"], ["오늘 눈이 많이 온다"]


def test_compute_gives_one_float():
    assert koeval.compute("wer", *PAIR) == koeval.compute("wer", PAIR[0][0], PAIR[1][0]) == 1 / 4
    assert koeval.compute("rouge1", "비가 온다", ["눈이 간다", "비가 온다"], mode="word") == 1
    with pytest.raises(koeval.InputError, match="one system"):
        koeval.compute("wer", {"a": PAIR[0], "b": PAIR[0]}, PAIR[1])
    with pytest.raises(koeval.InputError, match="Did you mean 'mode'"):
        koeval.compute("wer", *PAIR, mod="word")


@pytest.mark.parametrize("name", ["evaluate", "compare", "correlate", "explain", "compute", "fit"])
def test_keywords_are_named_and_have_the_defaults_that_apply(name):
    parameters = inspect.signature(getattr(koeval, name)).parameters
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())
    assert typing.get_type_hints(getattr(koeval, name)).keys() == {*parameters, "return"}
    defaults = vars(Settings()) | vars(koeval.Tokenizer()) | {"mode": None}
    options = parameters.keys() & Options.__annotations__
    assert {n: parameters[n].default for n in options} == {n: defaults[n] for n in options}
    assert name in ("compute", "fit") or options == Options.__annotations__.keys()


def test_explain_takes_expectations():
    found = koeval.explain("환불은 7일 안에 됩니다.", expect={"contains": "30일"})
    assert found.value == 1 and found.signature.startswith("expectation_error|")
    assert koeval.explain("환불은 30일 안에 됩니다.", expect={"contains": "30일"}).value == 0


def test_the_examples_in_docstrings_are_true():
    runner, names = doctest.DocTestRunner(), {"koeval": koeval, "Batch": Batch}
    for each in [*(getattr(koeval, name) for name in koeval.__all__), Batch.of]:
        runner.run(doctest.DocTestParser().get_doctest(each.__doc__ or "", names, "", "", 0))
    assert runner.tries >= 9 and not runner.failures


def test_every_exported_metric_is_there():
    assert all(getattr(koeval.metrics, name).__name__ == name for name in koeval.metrics.__all__)


def test_only_grave_warnings_go_through_python():
    with pytest.warns(koeval.ScoreWarning, match="empty prediction") as caught:
        result = koeval.evaluate(["", "비가 온다"], ["비가 온다", "눈이 온다"], ["wer"])
    assert [(str(w.message) in result.warnings, w.filename) for w in caught] == [(True, __file__)]
    with pytest.warns(koeval.ScoreWarning, match="Undefined"):
        assert math.isnan(koeval.compute("distinct2@word", ["비"]))
    with warnings.catch_warnings():
        warnings.simplefilter("error", koeval.ScoreWarning)
        assert koeval.evaluate(*PAIR, ["wer"]).warnings  # too few rows for an interval


def test_a_missing_input_is_explained_by_the_column_that_was_passed_over(command, tmp_path):
    rows = [f"오늘은 비가 {n}번 온다고 한다,{n % 2}" for n in range(30)]
    (path := tmp_path / "rows.csv").write_text("\n".join(["prediction,label", *rows]), "utf-8")
    ran = command("score", path, "-m", "chrf")
    assert ran.status == 2 and "needs references" in ran.err
    assert "--reference-column label" in ran.err.splitlines()[-1]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "p.txt").write_text("철수가 1,700원을 냈다. Python.\n비가 온다\n", "utf-8")
    (tmp_path / "r.txt").write_text("영희가 1700원을 냈다.\n눈이 온다\n", "utf-8")
    return ["score", str(tmp_path / "p.txt"), "-r", str(tmp_path / "r.txt")]


def test_the_command_analyses_a_text_once_over_runs(command, files, analysed):
    first = command(*files, "--task=summarization", "--format=json")
    assert first.status == 0 and analysed
    analysed.clear()
    assert command(*files, "--task=summarization", "--format=json") == first and not analysed
    for option in ("--no-cache", "--analyzer=mecab"):
        analysed.clear()
        command(*files, "-m", "rouge1", option)
        assert len(analysed) == 4


def test_python_writes_analyses_only_if_asked(cache_folder):
    koeval.compute("rouge1", *PAIR)
    assert not cache_folder.exists()
    koeval.compute("rouge1", *PAIR, cache=True)
    assert cache_folder.exists()


def test_stored_analyses_are_whole_and_kept_apart(analysed, monkeypatch):
    def analyses(kiwi):
        return analyzer.AnalysisCache(on_disk=True).get(kiwi, ["비가 온다. 3명이 갔다", ""])

    assert analyses(analyzer.Analyzer()) == analyses(analyzer.Analyzer()) and len(analysed) == 2
    monkeypatch.setattr(analyzer.Analyzer, "identity", lambda self: {"dictionary": "another"})
    analyses(analyzer.Analyzer())
    assert len(analysed) == 4


def test_a_long_stream_stores_only_its_start(monkeypatch, analysed):
    monkeypatch.setattr(analyzer, "DISK_CHARACTERS", 10)
    for cache in (analyzer.AnalysisCache(on_disk=True), analyzer.AnalysisCache(on_disk=True)):
        for text in ("하나", "둘"):
            cache.get(analyzer.Analyzer(), [text])
    assert analysed == ["하나", "둘", "둘"]


def test_a_second_run_imports_nothing_heavy(command, files):
    files = [*files, "--no-intervals"]
    first = command(*files, "--format=json")
    code = (
        "import atexit, sys; from koeval._cli.app import main\n"
        "heavy = {'kiwipiepy', 'pandas', 'scipy', 'matplotlib', 'koeval._korean'}\n"
        "atexit.register(lambda: print(heavy & sys.modules.keys(), end='')); main()"
    )
    arguments = [sys.executable, "-c", code, *files, "--format=json"]
    assert subprocess.run(arguments, capture_output=True).stdout.decode() == first.out + "set()"
