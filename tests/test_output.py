"""Explanations, exports and stored results. Users' text must stay text in each."""

import csv
import json
import warnings
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from rich.cells import cell_len
from support import RESOURCES

import koeval
from koeval._util.files import replacing

HOSTILE = "=1+1 [bold]<script>a|b\x1b[31m $x$ _x0041_"
TABLES = ("lengths", "token_errors", "chance_floors", "differences", "by", "to_frame")


@pytest.fixture(scope="module")
def small():
    systems = {
        "base": ["비가 온다", "눈이 온다", "해"],
        "tuned": ["비가 온다", "눈이 많이 온다", "달 뜬다"],
    }
    references = ["비가 온다", "눈이 많이 온다", "해 뜬다"]
    return koeval.compare(
        systems, references, ["rouge1@word", "wer"], columns={"kind": list("aab")}
    )


@pytest.fixture(scope="module")
def hostile():
    return koeval.compare(
        {"기준": ["가", "-1"], HOSTILE: [HOSTILE, "\ud800"]}, ["가", "@나"], ["rouge1@word"]
    )


def test_slices_pool_their_own_rows(small):
    table = small.by("kind").set_index(["slice", "system", "metric"])
    assert table.loc["a", "base", "wer"].tolist() == [2, 1 / 5]
    assert table.loc["b", "tuned", "rouge1@word"].tolist() == [1, 0.5]
    assert small.by("length")["slice"].unique().tolist() == ["4", "5", "8"]


def test_token_errors_lengths_and_differences(small):
    errors = small.token_errors().groupby(["system", "kind"])["token"].agg(set).to_dict()
    assert errors == {
        ("base", "missed"): {"많이", "뜬다"},
        ("tuned", "missed"): {"해"},
        ("tuned", "added"): {"달"},
    }
    assert small.lengths()["ratio"].tolist() == pytest.approx([11 / 17, 1])
    assert small.differences(count=2)["delta"].tolist() == pytest.approx([0.2, 0.5 - 2 / 3])


def test_a_constant_text_scores_its_chance_floor_and_a_copy_has_none():
    references = [f"은 말{n}" for n in range(9)]
    systems = {"constant": ["은 는"] * 9, "own words": [f"말{n}" for n in range(9)]}
    floors = koeval.evaluate(systems, references, ["rouge1@word"]).chance_floors()
    assert floors["floor"].tolist() == [0.5, 0]


def test_a_saved_result_loads_whole(small, hostile, tmp_path):
    for result in (small, hostile):
        result.save(tmp_path / "result.json")
        loaded = koeval.load(tmp_path / "result.json")
        assert (repr(loaded), loaded.warnings) == (repr(result), result.warnings)
        pd.testing.assert_frame_equal(loaded.rows, result.rows)
        for name in TABLES:
            pd.testing.assert_frame_equal(getattr(loaded, name)(), getattr(result, name)())


def test_a_result_in_format_1_still_opens(tmp_path):
    loaded = koeval.load(Path(__file__).parent / "formats" / "result-1.json")
    assert loaded["tuned", "wer"].value == pytest.approx(1 / 7)
    assert loaded.rows["wer"].tolist() == pytest.approx([0, 1 / 3, 0.5, 0, 0, 0.5])
    loaded.save(tmp_path / "report.html")
    assert "눈이 많이 온다" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 2}', "Upgrade"), ('{"format": 1', "not a whole")]
)
def test_an_unreadable_result_says_why(tmp_path, content, message):
    (path := tmp_path / "result.json").write_text(content)
    with pytest.raises(koeval.InputError, match=message):
        koeval.load(path)


def test_csv_opens_in_korean_excel_and_runs_no_formula(hostile, tmp_path):
    hostile.save_rows(path := tmp_path / "rows.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert [row["prediction"] for row in csv.DictReader(file)][:3] == [
            "가",
            "-1",
            "'" + HOSTILE,
        ]


def test_a_workbook_holds_text_as_text(hostile, tmp_path):
    hostile.save(tmp_path / "all.xlsx")
    cells = [
        c for sheet in openpyxl.load_workbook(tmp_path / "all.xlsx") for row in sheet for c in row
    ]
    assert {cell.data_type for cell in cells} <= {"s", "n"}
    hostile.save_rows(tmp_path / "rows.xlsx")
    assert koeval.read(tmp_path / "rows.xlsx")["prediction"].tolist() == [
        "가",
        "-1",
        HOSTILE,
        "\ud800",
    ]


def test_a_text_too_long_for_excel_is_refused_and_not_cut(tmp_path):
    with pytest.raises(koeval.InputError, match="32,767"):
        koeval.evaluate(["가 " * 20_000], ["가"], ["wer"]).save_rows(tmp_path / "rows.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet"])
def test_saved_rows_can_be_scored_again(small, tmp_path, suffix):
    small.save_rows(path := tmp_path / f"rows.{suffix}")
    assert koeval.compare(path, metrics=["wer"])["base", "wer"].value == pytest.approx(2 / 7)


def test_text_is_escaped_for_each_markup(hostile):
    assert "[bold]" in repr(hostile) and "\x1b" not in repr(hostile)
    assert "<script>" not in hostile._repr_html_()
    markdown = hostile.to_markdown()
    assert r"\<script\>a\|b" in markdown
    assert (
        len(
            {
                line.replace(r"\|", "").count("|")
                for line in markdown.splitlines()
                if line[:1] == "|"
            }
        )
        == 1
    )
    assert r"\$x\$ \_x0041\_" in hostile.to_latex()


def test_hangul_is_aligned_in_the_table():
    result = koeval.evaluate(
        {"한글 이름": ["가"], "latin": ["나"]}, ["가"], ["wer"], intervals=False
    )
    assert len({cell_len(line) for line in repr(result).split("\n\n")[0].splitlines()}) == 1


def test_plots_have_every_glyph_and_read_no_name_as_mathematics(tmp_path):
    result = koeval.compare({"기준 $\\x$": ["가 나"], "_새 모델": ["가 다"]}, ["가 나"], ["wer"])
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        for figure in (result.plot(), result.plot_tradeoff()):
            figure.savefig(tmp_path / "plot.png")
    assert [label.get_text() for label in result.plot().axes[0].get_yticklabels()] == result.systems


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_flat_names_suit_mlflow():
    result = koeval.evaluate(["가 나"], ["가 다"], ["rouge1@word:measure=recall", "chrf++"])
    flat = result.to_flat_dict("eval/")
    assert list(flat) == ["eval/rouge1_word_measure_recall", "eval/chrfpp"]
    assert flat["eval/rouge1_word_measure_recall"] == 0.5
    assert json.loads(json.dumps(flat)) == flat


def test_the_example_systems_rank_as_their_descriptions_say():
    result = koeval.evaluate(
        RESOURCES / "dialog.jsonl", metrics=["distinct1"], mode=["word", "morpheme"]
    )
    by_words, by_morphemes = (
        {s.system: s.value for s in result.scores if s.mode == m} for m in ("word", "morpheme")
    )
    assert by_words["evasive"] > by_words["helpful"]
    assert by_morphemes["evasive"] < by_morphemes["helpful"]
