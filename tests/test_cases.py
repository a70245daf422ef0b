"""Small inputs whose values are worked out by arithmetic."""

import json
import math
from pathlib import Path

import pytest
from support import row_values, score

import koeval

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()))
REFERENCE = "Half of my heart is in Havana ooh na na"


@pytest.mark.parametrize("case", CASES, ids=[case["about"] for case in CASES])
def test_case(case):
    arguments = case["predictions"], case["references"], [case["metric"]]
    if case["value"] == "error":
        with pytest.raises(koeval.InputError):
            koeval.evaluate(*arguments)
        return
    result = koeval.evaluate(*arguments)
    if case["value"] is None:
        assert math.isnan(result[case["metric"]].value)
        assert any("Undefined" in warning for warning in result.warnings)
    else:
        assert result[case["metric"]].value == pytest.approx(case["value"], abs=1e-6)


def test_parts_of_the_worked_example():
    pair = ["Half as my heart is in Obama ooh na"], [REFERENCE]
    assert score("bleu@word", *pair).parts["precisions"] == [7 / 9, 4 / 8, 2 / 7, 1 / 6]
    rates = {"precision": 7 / 9, "recall": 7 / 10, "f": 14 / 19}
    assert score("rouge1@word", *pair).parts == pytest.approx(rates)
    edits = {"substitutions": 2, "deletions": 1, "insertions": 0, "reference_length": 10}
    assert score("wer", *pair).parts == edits


def test_smoothing_of_a_shuffle():
    pair = ["Havana na in heart my is Half ooh of na"], [REFERENCE]
    assert score("bleu@word:smoothing=none", *pair).value == 0
    assert score("bleu@word", *pair).value == pytest.approx((1 / 18 / 32 / 56) ** 0.25)


@pytest.mark.parametrize(
    ("spec", "predictions", "references", "value"),
    [
        (
            "rouge1:references=pooled",
            ["사과 포도"],
            [["사과 포도", "사과 수박 참외 딸기 감자 양파"]],
            0.5,
        ),
        ("rouge1:measure=recall", ["가"], ["가 나 다 라"], 0.25),
        ("wer:references=mean", ["가 나"], [["가 나", "가 다"]], 0.25),
        ("wer", ["가 나"], [["다 라", "가 다"]], 0.5),
        # First references: 1 edit in 4, with weight 1.5. Second: 2 in 2, with weight 0.5.
        ("wer:references=mean", ["가 나", "가 나"], ["가 나", ["가 다", "라 마"]], 0.4375),
        ("wer:level=sentence", ["나", "가 나 다 라"], ["가", "가 나 다 라"], 0.5),
        ("per", ["가 가 나 다"], ["나 가"], 1),
        ("meteor", ["은 가"], ["은 가 은 나"], 0.5 / 0.95 * (1 - 0.5 / 8)),
        ("unique1", ["가 나 가", "다"], None, 2),
        ("unique2", ["가 나", "가 나", "다"], None, 0),
        ("distinct2:denominator=tokens", ["가 나 가 나"], None, 0.5),
        ("msttr:window=2", ["가 가 가", "나 다"], None, 0.75),
        ("msttr:window=2", ["가 가", "나 다"], None, 0.75),
    ],
)
def test_worked_value(spec, predictions, references, value):
    assert score(spec, predictions, references, mode="word").value == pytest.approx(value)


def test_cer_can_ignore_spaces():
    assert score("cer", ["할수 있다"], ["할 수 있다"]).value == pytest.approx(1 / 6)
    assert score("cer:ignore_spaces=true", ["할수 있다"], ["할 수 있다"]).value == 0


def test_a_row_without_reference_tokens_has_no_wer_but_its_edits_count():
    result = koeval.evaluate(["가", "가 나"], ["", "가 나"], ["wer"])
    assert result["wer"].value == 0.5
    assert math.isnan(result.rows["wer"][0])
    assert any("1 of 2 rows have no value of their own" in each for each in result.warnings)


def test_the_evasive_bot_looks_diverse_only_by_words():
    replies = ["모르겠어요", "모르겠네요", "모르겠습니다", "모르겠는데요"]
    assert score("distinct1@word", replies).value == 1
    assert score("distinct1@content", replies).value == 1 / 4


def test_self_bleu_of_each_row():
    values = row_values("self_bleu@word:order=1", ["봄 여름", "봄 가을", ""])
    assert values == [0.5, 0.5, 0]
