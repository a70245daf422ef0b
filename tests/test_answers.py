"""Short answers. The texts are model-written, and KorQuAD's values are worked from its rule."""

import pytest
from support import RESOURCES, score

import koeval


def values(answer, reference):
    specs = ("exact_match", "answer_f1", "contains")
    return [score(spec, [answer], [reference]).value for spec in specs]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("서울입니다.", "서울"),
        ("서울에서", "서울"),
        ("고양이예요", "고양이"),
        ("하와이요", "하와이"),
        ("대한민국의 수도", "대한민국 수도"),
        ("고등 학교", "고등학교"),
        ("세 명이요", "3명"),
        ("1만 5천 원", "15,000원"),
        ("이십 퍼센트", "20%"),
        ("천구백사십오 년", "1945년"),
        ("《토지》", "토지"),
        ("**NASA**", "nasa"),
        ("", ""),
    ],
)
def test_the_same_answer_in_other_spellings(one, other):
    assert values(one, other) == values(other, one) == [1, 1, 1]


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("인도네시아", "인도"),
        ("15명", "5명"),
        ("3.5", "35"),
        ("영상 5도", "-5도"),
        ("3시까지", "3시부터"),
        ("3개", "3명"),
        ("C", "C++"),
        ("C", "C#"),
        ("경기", "경기도"),
        ("합법", "불법"),
        ("", "서울"),
        ("서울", ""),
        ("!", "?"),
    ],
)
def test_another_answer(answer, reference):
    exact, f1, contains = values(answer, reference)
    assert exact == contains == 0
    assert f1 < 1


def test_an_answer_in_a_sentence():
    assert values("수도는 서울입니다.", "서울") == [0, pytest.approx(2 * 2 / (4 + 2)), 1]
    assert values("모두 다섯 권까지 빌립니다.", "5권")[2] == 1
    assert values("서울이 아닙니다.", "서울")[0] == 0
    assert values("1945년", "1954년")[1] == 0.5  # a number is one unit


@pytest.mark.parametrize(
    ("answer", "references", "em", "f1"),
    [
        ("《토지》", ["토지"], 1, 1),
        ("U.S.A", ["usa"], 1, 1),
        ("서울(한양)", ["서울 한양"], 1, 1),
        ("서울한양", ["서울 한양"], 0, 1),
        ("서울입니다", ["부산", "서울"], 0, 2 * 2 / (5 + 2)),
        ("<think>가</think>서울", ["서울"], 0, 2 * 2 / (13 + 2)),
        ("\u1100\u1161", ["가"], 0, 0),
        ("“서울”", ["서울"], 0, 2 * 2 / (4 + 2)),
        (".", ["?"], 1, 0),
    ],
)
def test_korquad(answer, references, em, f1):
    result = koeval.evaluate([answer], [references], profile="korquad")
    assert [each.value for each in result.scores] == pytest.approx([em, f1])


def test_the_qa_task_reads_contexts_as_the_source(command):
    found = command("score", RESOURCES / "answers.jsonl", "--task=qa", "--format=json").values()
    assert found["short", "exact_match"] == 0.9  # one answer names the painter
    assert found["chatty", "contains"] == 0.8  # two have a wrong figure
    assert found["chatty", "unsupported"] == 0.2
