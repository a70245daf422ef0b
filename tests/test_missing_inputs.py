"""A row without a reference or a source is left out of the metrics that need one."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from mock_judge import MockJudge, by_length, chat, sections
from support import random_corpus, write_jsonl

import koeval
from koeval._api import compare_corpus, correlate_corpus
from koeval._corpus import Corpus, Row
from koeval._result import result_of
from koeval._run import plan
from koeval._run.engine import run
from koeval._run.settings import Settings
from koeval.metrics import Card, RowMean

SPECS = ["bleu@word", "rouge1@word", "wer", "f1", "compression"]


def rows_of(system, seed, lacking=(0, 1, 2, 7, 29)):
    predictions, references = random_corpus(seed)[0], random_corpus(0)[1]
    return [
        Row(system, str(n), text or "비", *(() if n in lacking else (tuple(wanted), wanted[0])))
        for n, (text, wanted) in enumerate(zip(predictions, references, strict=True))
    ]


def scored(rows, **options):
    settings = Settings(**{"resamples": 50, **options})
    return result_of(run(Corpus(rows), settings), settings)


def complete(rows):
    return [row for row in rows if row.references]


@pytest.mark.parametrize("kind", [list, iter])
def test_scores_are_those_of_the_other_rows(kind, monkeypatch):
    monkeypatch.setattr(plan, "_ROWS_IN_MEMORY", 2)
    rows = rows_of("a", 1)
    with ThreadPoolExecutor(2) as executor:
        found = scored(
            kind(rows), metrics=[*SPECS, "distinct1@word"], chunk_size=3, executor=executor
        )
    for ours, expected in zip(
        found.scores, scored(complete(rows), metrics=SPECS).scores, strict=False
    ):
        assert (ours.n, ours.signature) == (25, expected.signature)
        assert (ours.value, ours.low, ours.high) == pytest.approx(
            (expected.value, expected.low, expected.high)
        )
    assert found["distinct1@word"].n == 30
    assert "f1: 5 of 30 rows lack references and are left out (ids '0'," in " ".join(found.warnings)
    assert "compression: 5 of 30 rows lack sources" in " ".join(found.warnings)


def test_a_comparison_is_that_of_the_rows_that_both_can_score():
    settings = Settings(metrics=SPECS, resamples=50)
    rows = rows_of("a", 1) + rows_of("b", 2, lacking=(0, 5))
    shared = [row for row in rows if int(row.id) not in (0, 1, 2, 5, 7, 29)]
    found, expected = (compare_corpus(Corpus(each), settings, None) for each in (rows, shared))
    for spec in SPECS:
        for name in ("delta", "delta_low", "delta_high", "p_value", "wins"):
            assert getattr(found["b", spec], name) == getattr(expected["b", spec], name)
    assert "taken on the 24 rows" in " ".join(found.warnings)


def test_tables_and_files_leave_them_out_too(tmp_path):
    rows = rows_of("a", 1)
    found, expected = (scored(each, metrics=SPECS[:2]) for each in (rows, complete(rows)))
    assert found.rows["bleu@word"].isna().tolist() == [not row.references for row in rows]
    assert found.by().groupby("metric")["n"].sum().tolist() == [25, 25]
    assert found.chance_floors().equals(expected.chance_floors())
    assert found.token_errors().equals(expected.token_errors())
    assert found.lengths()["ratio"].equals(expected.lengths()["ratio"])
    found.save(tmp_path / "report.html")
    found.save(tmp_path / "result.json")
    assert koeval.load(tmp_path / "result.json")["bleu@word"].n == 25


def test_correlate_leaves_them_out():
    rows = [row._replace(extras={"human": int(row.id) % 5}) for row in rows_of("a", 1)]
    settings = Settings(metrics=["rouge1@word"], resamples=20)
    found, expected = (
        correlate_corpus(Corpus(r), settings, "human") for r in (rows, complete(rows))
    )
    assert found.equals(expected)


def test_prepare_and_warnings_see_the_right_rows():
    @dataclass(frozen=True, kw_only=True)
    class Seen(RowMean):
        card = Card(name="seen", summary="", range=(0, 99))

        def prepare(self, corpus):
            return len(corpus())

        def values(self, batch):
            batch.warn([n == 0 for n in range(len(batch))], "come first")
            return [self.state] * len(batch)

    result = scored(iter(rows_of("a", 1)), metrics=[Seen()])
    assert result["seen"].value == 25
    assert "seen: 1 of 30 rows come first (id '3')." in result.warnings


@pytest.mark.parametrize("kind", [list, iter])
def test_what_runs_depends_on_all_rows(kind):
    some, none = rows_of("a", 1), rows_of("a", 1, lacking=range(30))
    assert "bleu" in list(scored(kind(some), modes=["word"]))
    assert scored(kind(some), task="asr")["wer"].n == 25
    assert "leaves out bleu2" in " ".join(scored(kind(none), task="dialog").warnings)
    with pytest.raises(koeval.InputError, match="wer needs references"):
        scored(kind(none), metrics=["wer"])


def test_a_system_with_no_such_row_is_undefined():
    rows = rows_of("a", 1) + rows_of("b", 2, lacking=range(30))
    result = compare_corpus(Corpus(rows), Settings(metrics=SPECS, resamples=20), None)
    assert all(
        s.n == 0 and math.isnan(s.value) and math.isnan(s.p_value) for s in result.scores[1::2]
    )
    assert "Undefined for b, as every row is left out" in " ".join(result.warnings)


@pytest.fixture
def judge():
    with MockJudge() as server:
        server.spec = f"judge:rubric=fluency,model=m,base_url={server.address}"
        yield server


def test_correlate_asks_a_judge_only_about_rated_rows(judge):
    texts, human = ["비", "봄비", "소나기", "여름장마", "가을하늘색"], [1, None, 3, None, 5]
    table = koeval.correlate(texts, metrics=[judge.spec], human=human, intervals=False)
    assert (len(judge.requests), table["n"][0], table["pearson"][0]) == (3, 3, pytest.approx(1))
    assert "2 of 5 rows have no rating and are left out." in table.attrs["warnings"]


def test_unreadable_verdicts_do_not_count_and_fail_a_limit(judge, command, tmp_path):
    judge.reply = lambda asked: (
        by_length(asked) if sections(asked)[-1][1] == "00번 답" else chat("?")
    )
    file = write_jsonl(tmp_path / "a.jsonl", [{"prediction": f"{n:02}번 답"} for n in range(30)])
    ran = command(
        "score", file, "-m", judge.spec, f"--fail-under={judge.spec}=0.5", "--format=json"
    )
    [score] = json.loads(ran.out)["scores"]
    assert (score["value"], score["n"], score["missing"], score["low"]) == (1, 1, 29, None)
    assert ran.status == 1 and "has no value in 29 of 30 rows" in ran.err
