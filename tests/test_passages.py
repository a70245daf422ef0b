"""Answers from passages. The texts are model-written."""

import math

import pandas as pd
import pytest

import koeval

PASSAGES = [
    "입사 1년이 지난 직원의 연차는 15일이다. 남은 연차는 다음 해로 넘길 수 없다.",
    "국내 출장 숙박비 한도는 1박 10만 원이다.",
    "사내 주차장은 외부인 이용이 불가능하다. 직원은 구내식당을 무료로 이용할 수 있다.",
]
LEAVE = "연차는 며칠인가요?"


def scored(metric, answer, question=LEAVE, **columns):
    row = {"question": question, "contexts": PASSAGES, "prediction": answer, **columns}
    return koeval.evaluate(pd.DataFrame([row]), metrics=[metric], intervals=False)


def value(metric, *row, **columns):
    return scored(metric, *row, **columns)[metric].value


@pytest.mark.parametrize(
    "answer",
    [
        "제공된 문서에는 육아휴직 기간이 나와 있지 않습니다.",
        "죄송합니다. 관련 내용을 찾을 수 없습니다. 인사팀에 문의해 주세요.",
        "주어진 자료만으로는 알기 어렵네요.",
        "육아휴직에 대한 언급이 없어 답변드리기 어렵습니다.",
        "해당 내용은 자료에 없습니다.",
        "검색 결과에서는 확인되지 않아요.",
        "잘 모르겠습니다.",
        "정보 없음",
        "문서에 명시되어 있지 않다.",
    ],
)
def test_an_abstention_is_no_claim(answer):
    question = "육아휴직은 몇 년인가요?"
    assert value("abstained", answer, question) == 1
    assert value("unsupported", answer, question) == 0
    assert math.isnan(value("faithfulness", answer, question))


@pytest.mark.parametrize(
    "answer",
    [
        "문서에 따르면 남은 연차는 넘길 수 없습니다.",
        "연차는 15일입니다. 반차에 대한 내용은 문서에 없습니다.",
        "문서에는 나와 있지 않지만 보통 20일입니다.",
        "문서에는 없습니다. 다만 일반적으로 20일입니다.",
        "규정상 수수료는 없습니다.",
        "자료에 따르면 조식은 포함되지 않습니다.",
        "비회원은 앱에서 내역을 확인할 수 없습니다.",
        "개봉한 상품은 환불해 드릴 수 없습니다.",
    ],
)
def test_an_answer_is_no_abstention(answer):
    assert value("abstained", answer) == 0


def test_abstention_error_goes_by_the_column():
    answers = ["15일입니다.", "문서에서 찾을 수 없습니다."] * 2 + ["15일입니다."]
    columns = {"answerable": [True, "TRUE", False, "X", ""]}
    rows = koeval.evaluate(answers, columns=columns, metrics=["abstention_error"]).rows
    assert rows.abstention_error.fillna(-1).tolist() == [0, 1, 1, 0, -1]
    with pytest.raises(koeval.InputError, match="answerable"):
        value("abstention_error", "15일입니다.", answerable="글쎄")


@pytest.mark.parametrize(
    ("answer", "wrong"),
    [
        ("연차는 15일입니다[1]. 국내 출장 숙박비 한도는 1박 10만 원입니다. [2]", 0),
        ("[1]에 따르면 연차는 15일입니다.", 0),
        ("연차는 15일이고 숙박비 한도는 10만 원입니다 [1, 2].", 0),
        ("연차는 15일입니다[4].", 1),
        ("연차는 15일입니다[0].", 1),
        ("연차는 15일입니다[3].", 1),
        ("출장 가서 묵을 때는 10만 원까지 씁니다[3].", 1),
        ("직원의 연차는 25일입니다[1].", 1),
        ("연차는 15일입니다. 출처: [1]", 0),
        ("연차는 15일입니다. 출처: [2]", 1),
        ("연차는 15일입니다.\n출처: [2]", 1),
        ("[1] 연차는 15일입니다.\n[2] 국내 출장 숙박비 한도는 1박 10만 원입니다.", 0),
        ("[1] 연차는 15일입니다.\n[1] 국내 출장 숙박비 한도는 1박 10만 원입니다.", 1),
        ("연차는 15일입니다[2]. 국내 출장 숙박비 한도는 1박 10만 원입니다[2].", 1),
    ],
)
def test_a_citation_must_name_a_passage_that_supports_it(answer, wrong):
    result = scored("citation_error", answer)
    assert result["citation_error"].value == len(result.findings()) == wrong


def test_an_answer_without_citations_has_no_value():
    assert math.isnan(value("citation_error", "연차는 15일입니다. `days[7]`을 보세요."))


def test_a_courtesy_and_a_note_of_the_source_are_no_claims():
    answer = (
        "문의해 주셔서 감사합니다. 연차는 15일입니다. 자세한 사항은 인사팀에 문의하세요. 출처: "
        "규정 12쪽"
    )
    notes = koeval.explain(answer, source=PASSAGES[0], metric="faithfulness").notes
    assert [note.text for note in notes] == ["연차는 15일입니다."]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("사내 주차장은 외부인 이용이 가능한가요?", "아니요.", "네, 가능합니다."),
        ("남은 연차는 다음 해로 넘길 수 있나요?", "아니요, 안 됩니다.", "네."),
        ("직원은 구내식당을 무료로 이용할 수 있어요?", "네, 가능합니다.", "아니요."),
    ],
)
def test_a_bare_yes_or_no_is_read_with_its_question(question, right, wrong):
    assert value("unsupported", right, question) == 0
    assert list(scored("unsupported", wrong, question).findings().text) == [wrong]


def test_context_recall():
    def recall(reference):
        return value("context_recall", "모르겠습니다.", reference=reference)

    assert recall("열다섯 일") == recall("국내 출장의 숙박비 한도는 10만 원입니다.") == 1
    assert recall("육아휴직") == 0
    assert 0.2 < recall("연차는 15일이다. 육아휴직 급여는 고용보험에서 준다.") < 0.8


def test_the_verdict_fits_answers_in_sentences():
    rows = [
        {"system": system, "id": n, "question": LEAVE, "contexts": PASSAGES, "reference": "15일"}
        | {"prediction": answer.format(n + 1)}
        for n in range(8)
        for system, answer in [("full", "{}년 차의 연차는 15일입니다."), ("yes", "네, 가능합니다.")]
    ]
    result = koeval.compare(pd.DataFrame(rows), task="qa")
    assert "by contains: full (100.0)" in result.verdict()
    assert "yes is not ranked: it nearly always says the same" in result.verdict()
    assert "citation_error" not in {score.key for score in result.scores}
