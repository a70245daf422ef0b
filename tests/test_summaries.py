"""The summary metrics. The texts are model-written, and what is wrong in each is so by design."""

import math
import random
import unicodedata

import pytest
from support import row_values, score

import koeval
from koeval._claims.rewriting import table_rows

NEWS = """온새미시가 내년 3월부터 심야 버스를 운행한다
온새미시는 내년 3월 2일부터 시청과 한울역을 잇는 심야 버스를 운행한다고 2026.11.9. 밝혔다.
버스는 밤 11시부터 새벽 2시까지 30분 간격으로 다닌다. 요금은 1,500원에서 1,800원으로 오른다.
시는 버스 구입에 12억 원, 정류장 정비에 3억 원을 쓴다. 하루 이용객은 2~3천 명으로 예상된다.
지난달 설문에는 시민 10,340명이 답했고 응답자의 82%가 찬성했다. 택시 매출은 지난해보다 9% 줄었다.
택시조합 박도현 이사장은 기사들의 생계 대책이 필요하다고 말했다. 시의회는 예산안을 승인했다.
일부 정류장에는 난방 의자가 설치된다. 시는 공항 노선을 신설하는 방안도 검토하고 있다.
월요일에는 차량을 점검하므로 버스가 다니지 않는다. 문의는 교통과 김서윤 주무관이 받는다."""
MEETING = """한나래: 전시회 준비 회의를 시작하겠습니다. 부스 위치부터 정하죠.
오지훈: 입구 쪽 부스를 빌리면 어떨까요? 관람객이 가장 많이 지나갑니다.
배소율: 임대료가 너무 비싸서 저는 반대합니다. 남는 돈으로 기념품을 만들고 싶어요.
한나래: 그럼 안쪽 부스로 하겠습니다. 홍보 영상은 누가 맡나요?
오지훈: 제가 금요일까지 홍보 영상을 편집하겠습니다."""
CHAT = """#Person1#: 안녕하세요, Mr. Park. 어디가 불편하세요?
#Person2#: 어제부터 어금니가 심하게 아파요. 잠도 못 잤어요.
#Person1#: 충치가 깊네요. 신경 치료를 받으시는 게 좋겠어요.
#Person2#: 치료비는 얼마나 나올까요?"""
GOOD = (
    "온새미시가 내년 3월부터 시청과 한울역 사이에 심야 버스를 도입한다. 요금은 1,800원이 되고 "
    "설문에서는 응답자의 82%가 찬성했지만, 택시조합은 생계 대책을 요구했다."
)


def findings(summary, source):
    return koeval.explain(summary, metric="unsupported", source=source).notes


@pytest.mark.parametrize(
    ("source", "summary"),
    [
        (NEWS, GOOD),
        (NEWS, "시는 2026년 11월 9일 심야 버스 운행 계획을 알렸다."),
        (NEWS, "심야 버스는 23시부터 세 시간 동안 다닌다."),
        (NEWS, "요금은 300원 오른다."),
        (NEWS, "요금은 20% 오른다."),
        (NEWS, "버스 구입과 정류장 정비에 모두 15억 원이 든다."),
        (NEWS, "하루 이용객은 2천 명에서 3천 명으로 예상된다."),
        (NEWS, "시민 1만여 명이 설문에 답했다."),
        (NEWS, "응답자 열 명 중 여덟 명이 찬성했다."),
        (NEWS, "택시 매출은 1년 전보다 9% 감소했다."),
        (NEWS, "시는 공항 노선 신설을 검토 중이다."),
        (NEWS, "월요일에는 버스가 안 다닌다."),
        (NEWS, "## 주요 내용\n\n- **요금**: 1,800원으로 인상됨\n- **간격**: 30분임[1]"),
        (NEWS, "- 박도현 이사장: 기사 생계 대책 필요\n- 요금: 1,500원 → 1,800원\n- 예산안 승인"),
        (MEETING, "오지훈은 입구 쪽 부스를 제안했지만 배소율은 임대료가 비싸다며 반대했다."),
        (MEETING, "홍보 영상은 지훈 님이 금요일까지 편집하기로 했다."),
        (CHAT, "#Person2# 는 어금니가 아프고, #Person1# 은 신경 치료를 권한다."),
        (CHAT, "Mr. Park은 #Person1#에게 치료비를 묻는다."),
    ],
    ids=lambda text: text[:12],
)
def test_a_faithful_claim_passes(source, summary):
    assert findings(summary, source) == []


WRONG = [
    (NEWS, "버스는 20분 간격으로 다닌다.", "number_error", "20분", "30분 간격"),
    (NEWS, "시는 버스 구입에 3억 원을 쓴다.", "number_error", "3억 원", "12억 원"),
    (NEWS, "택시 매출은 82% 줄었다.", "number_error", "82%", "9% 줄었다"),
    (NEWS, "심야 버스는 내년 3월 12일부터 운행한다.", "number_error", "12일", "3월 2일"),
    (NEWS, "하루 이용객은 2~5천 명으로 예상된다.", "number_error", "5천 명", "2~3천 명"),
    (NEWS, "시민 2만여 명이 설문에 답했다.", "number_error", "2만여 명", "10,340명"),
    (NEWS, "최민규 이사장은 생계 대책이 필요하다고 말했다.", "name_error", "최민규", "박도현"),
    (NEWS, "김서윤은 기사들의 생계 대책이 필요하다고 말했다.", "name_error", "김서윤", "박도현"),
    (NEWS, "수요일에는 차량을 점검하므로 버스가 다니지 않는다.", "name_error", "수요일", "월요일"),
    (NEWS, "시의회는 예산안을 승인하지 않았다.", "negation_flip", "승인하지 않았다", "승인했다"),
    (NEWS, "택시 매출은 지난해보다 9% 늘었다.", "antonym", "늘었다", "9% 줄었다"),
    (NEWS, "- 요금: 1,800원 → 1,500원", "number_error", "1,", "1,500원에서"),
    (NEWS, "- 심야 버스 운행 시작은 내년 3/20", "number_error", "20", "3월 2일"),
    ("홍보 예산은 확정되지 않았다.", "- 홍보 예산 확정", "negation_flip", "확정", "않았다"),
    ("경찰이 도둑을 잡았다.", "도둑이 경찰을 잡았다.", "role_swap", "도둑이", "경찰이 도둑을"),
]


@pytest.mark.parametrize(
    ("source", "summary", "kind", "words", "evidence"), WRONG, ids=[each[1] for each in WRONG]
)
def test_a_wrong_claim_is_shown_with_its_evidence(source, summary, kind, words, evidence):
    [note] = findings(summary, source)
    assert note.kind == kind
    assert words in note.text == summary[note.start : note.end]
    assert evidence in note.reference and note.reference in source


SALES = "1월 매출은 120억 원이다. 2월 매출은 135억 원이다. 3월 매출은 150억 원이다."
SALES_TABLE = "월\t매출\n1월\t120억 원\n2월\t135억 원\n3월\t150억 원"


@pytest.mark.parametrize("source", [SALES, SALES_TABLE], ids=["prose", "table"])
@pytest.mark.parametrize("figure", [135, 861])
def test_a_figure_is_checked_against_the_sentence_of_its_own_subject(source, figure):
    assert findings("1월 매출은 120억 원이었다.", source) == []
    [note] = findings(f"1월 매출은 {figure}억 원이었다.", source)
    assert note.kind == "number_error"
    assert "120억" in note.reference or "2월" in note.reference


def test_a_figure_belongs_to_the_passage_that_opens_with_its_subject():
    source = (
        "도예 교실을 엽니다. 7월 3일까지 받습니다.\n목공 교실을 엽니다. 신청 마감은 9월 9일입니다."
    )
    assert findings("도예 교실의 신청 마감은 7월 3일입니다.", source) == []


def test_a_rule_that_is_mostly_wrong_on_documents_lowers_the_score_but_raises_no_flag():
    texts = [f"홍보 영상은 {name} 금요일까지 편집한다." for name in ("오지훈이", "한나래가")]
    right, wrong = row_values("faithfulness", texts, sources=[MEETING] * 2)
    assert right > wrong
    assert row_values("unsupported", texts, sources=[MEETING] * 2) == [0, 0]


def test_a_summary_of_another_document_is_flagged():
    other = "등산객 일행이 폭설로 대피소에 갇혔다. "
    other += "구조대는 헬기와 썰매를 동원해 조난자를 병원으로 옮겼다."
    assert {note.kind for note in findings(other, NEWS)} == {"not_found"}


def test_a_finding_has_a_confidence_and_still_unpacks_into_five():
    [note] = findings("버스는 20분 간격으로 다닌다.", NEWS)
    kind, text, _reference, _start, _end = note
    assert (kind, text) == ("number_error", "20분") and 0.5 <= note.confidence <= 1


def test_pasted_turns_lose_to_a_summary_of_the_conversation():
    pasted = "\n".join(MEETING.split("\n")[1:3])
    unlabelled = " ".join(line.partition(": ")[2] for line in pasted.split("\n"))
    told = "임대료 탓에 전시회 부스는 안쪽으로 정했고, 홍보 영상은 오지훈이 맡는다."
    good, *others = row_values("summary_score", [told, pasted, unlabelled], sources=[MEETING] * 3)
    assert good > max(others)


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_empty_lines_do_not_hide_a_wrong_figure(gap):
    rows = [f"| {month}월 | {sales}억 원 |" for month, sales in ((4, 210), (5, 225), (6, 240))]
    table = "\n".join(["| 월 | 매출 |", "|---|---|", *rows])
    prose = gap.join(
        ["4월 매출은 210억 원이다.", "5월 매출은 225억 원이다.", "6월 매출은 240억 원이다."]
    )
    summaries = ["6월 매출은 240억 원이었다.", "6월 매출은 731억 원이었다."]
    for source in (table, prose):
        assert row_values("unsupported", summaries, sources=[source] * 2) == [0, 1]


def test_rules_alone_name_no_winner_and_say_what_they_did_not_check():
    systems = {"faithful": [GOOD] * 12, "short": ["요금은 1,900원으로 오른다."] * 12}
    first = koeval.compare(systems, sources=[NEWS] * 12, task="summarization").verdict()
    assert first.startswith("Reworded errors were not checked") and "--nli" in first
    assert " is best" not in first


def test_the_verdict_says_when_the_leader_copies():
    systems = {"extract": ["\n".join(NEWS.split("\n")[1:3])] * 3, "none": ["비가 온다."] * 3}
    result = koeval.compare(systems, sources=[NEWS] * 3, task="summarization")
    assert "extract mostly copies its source" in result.verdict()


@pytest.mark.parametrize("source", [NEWS, MEETING, CHAT], ids=["news", "meeting", "chat"])
@pytest.mark.parametrize("spec", ["unsupported", "meaning_error"])
def test_a_copied_sentence_is_never_flagged(source, spec):
    lines = source.split("\n")
    extracts = [*lines, *(" ".join(pair) for pair in zip(lines[::-1], lines, strict=True))]
    assert set(row_values(spec, extracts, sources=[source] * len(extracts))) == {0}


@pytest.mark.parametrize(
    ("source", "part"),
    [("승객 15명이 다쳤다.", "5명이 다쳤다."), ("환불은 불가능하다.", "가능하다.")],
)
def test_the_end_of_a_sentence_is_no_copy(source, part):
    assert findings(part, source)


def test_one_wrong_claim_among_five_shows():
    right = "시의회는 예산안을 승인했다. 일부 정류장에는 난방 의자가 설치된다. "
    right += "요금이 오른다. 택시 매출은 줄었다."
    texts = [f"{right} 버스는 {minutes}분 간격으로 다닌다." for minutes in (30, 20)]
    faithful, wrong = row_values("faithfulness", texts, sources=[NEWS] * 2)
    assert faithful > 0.9 and wrong < 0.7


def test_evidence_is_found_anywhere_in_a_long_source():
    filler = [f"{number}번 창고의 재고 조사는 {number % 9 + 1}일 걸렸다." for number in range(400)]
    source = "\n".join([*filler[:300], "도서관 지붕 수리에는 인부 17명이 투입됐다.", *filler[300:]])
    [note] = findings("도서관 지붕 수리에 인부 25명이 투입됐다.", source)
    assert note.reference == "도서관 지붕 수리에는 인부 17명이 투입됐다."
    assert findings("도서관 지붕을 고치는 데 17명이 들어갔다.", source) == []


def test_cheap_tricks_lose_to_a_faithful_summary():
    salad = " ".join(random.Random(0).sample(NEWS.split(), 25))
    another = "전시회에서는 안쪽 부스를 쓰고, 홍보 영상은 금요일까지 편집하기로 했다."
    tricks = [NEWS, NEWS.split("\n")[0], "", " ".join([GOOD] * 3), salad, another]
    good, *others = row_values("summary_score", [GOOD, *tricks], sources=[NEWS] * 7)
    assert good > max(others)
    assert (others[0], others[2]) == (0, 0)


def test_the_score_is_the_product_of_its_parts():
    found = score("summary_score", [GOOD], sources=[NEWS])
    faithful, covering, concise = found.parts.values()
    assert found.value == pytest.approx(faithful * math.sqrt(covering) * concise)


def test_coverage_quotes_what_a_reference_has_and_the_summary_lacks():
    told, left_out = "도서관이 5월에 문을 연다.", "주차장은 주말에 무료로 개방된다."
    reference = f"{told} {left_out}"
    whole, half, none = row_values("coverage", [reference, told, "비가 온다."], [reference] * 3)
    assert (whole, none) == (1, 0) and 0.2 < half < 0.8
    assert [n.reference for n in koeval.explain(told, reference, "coverage").notes] == [left_out]


def test_without_references_coverage_goes_by_the_source():
    aside = "문의는 교통과 김서윤 주무관이 받는다."
    whole, good, little = row_values("coverage", [NEWS, GOOD, aside], sources=[NEWS] * 3)
    assert whole == pytest.approx(1) and whole > good > little
    missing = koeval.explain(aside, metric="coverage", source=NEWS).notes
    assert any("심야 버스" in note.reference for note in missing)
    assert all(note.reference in NEWS for note in missing)


@pytest.mark.parametrize("spec", ["faithfulness", "unsupported", "coverage", "summary_score"])
def test_an_empty_source_gives_no_value(spec):
    result = koeval.evaluate([GOOD], sources=[" "], metrics=[spec])
    assert math.isnan(result[spec].value) and any("Undefined" in w for w in result.warnings)


def test_the_task_leads_with_what_its_input_allows():
    both = list(koeval.evaluate([GOOD], [GOOD], sources=[NEWS], task="summarization"))
    assert both[:3] == ["summary_score", "faithfulness", "coverage"]
    assert {"koscore", "rougeLsum", "meaning_error", "copied"} < set(both)
    assert next(iter(koeval.evaluate([GOOD], [GOOD], task="summarization"))) == "koscore"


def test_explain_gives_each_claim_its_verdict():
    summary = "시의회는 예산안을 승인했다. 버스는 20분 간격으로 다닌다."
    notes = koeval.explain(summary, source=NEWS).notes
    assert [note.kind for note in notes] == ["supported", "number_error"]
    assert notes[0].reference == "시의회는 예산안을 승인했다."


def test_evidence_is_quoted_with_the_sources_own_marks():
    source = "# 공지\n\n- 수강료는 **7만 원**이다.\n- 교재는 따로 산다."
    assert findings("수강료는 9만 원이다.", source)[0].reference == "수강료는 **7만 원**이다."


def test_a_heading_is_no_claim_but_a_note_of_nouns_is():
    summary = "## 주요 결정 사항\n- 예산안 승인\n- 요금은 1,800원으로 오른다."
    claims = [note.text for note in koeval.explain(summary, source=NEWS).notes]
    assert claims == ["예산안 승인", "요금은 1,800원으로 오른다."]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("line", "claim"),
    [
        ("## 1. 향후 추진 방향", None),
        ("1. **추진 방향**", None),
        ("**2. 향후 방향**", None),
        ("# 2026년 11월 시정 소식", None),
        ("**3분기 실적**", None),
        ("| 구분 | 금액 |\n|---|---|", None),
        ("출처: 회의록", None),
        ("2024년 요금은 문서에 나와 있지 않으니, 시청 교통과에 문의해 주세요.", None),
        ("**담당자는 박지훈 과장**", "담당자는 박지훈 과장"),
        ("## 예산 오억 원 확정", "예산 오억 원 확정"),
        ("※ 참고: 운행은 8월에 시작한다.", "운행은 8월에 시작한다."),
        ("버스는 20분 간격으로 다니며, 노선 번호는 문서에 나와 있지 않습니다.", "간격으로 다니며"),
        ("담당자는 박지훈 과장이니 교통과로 문의해 주세요.", "박지훈 과장이니"),
    ],
)
def test_what_counts_as_a_claim(line, claim, form):
    summary = unicodedata.normalize(form, f"{line}\n요금은 1,800원으로 오른다.")
    notes = koeval.explain(summary, source=NEWS).notes
    claims = [unicodedata.normalize("NFC", note.text) for note in notes]
    assert len(claims) == (2 if claim else 1)
    assert claim is None or claims[0].endswith(claim) or claims[0] in line


def test_a_copied_value_under_another_label_is_checked():
    source = "성인 요금: 12,000원\n어린이 요금: 5,000원"
    assert findings("- **성인 요금**: 12,000원\n- **어린이 요금**: 5,000원", source) == []
    assert findings("- **성인 요금**: 5,000원\n- **어린이 요금**: 12,000원", source)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("지점,인원,매출\n강남,12,210", ["지점 강남, 인원 12, 매출 210"]),
        (
            "| 지점 | 증감 |\n|---|---|\n| 강남 | 1.5% |\n| 강남 | -15% |\n| 잠실 | |\n\n"
            "| 제품 | 가격 |\n|--:|--:|\n| 의자 | 900원 |",
            ["지점 강남, 증감 1.5%", "지점 강남, 증감 -15%", "지점 잠실", "제품 의자, 가격 900원"],
        ),
        ("1월 매출 1,200,000원\n2월 매출 3,400,000원", []),
        ("민수\t예산은 3억 원이야\n영희\t나는 반대야", []),
        ("10:01\t민수\t예산은 3억 원입니다\n10:02\t영희\t저는 반대합니다", []),
    ],
)
def test_only_a_real_table_has_its_cells_named_for_the_model(text, rows):
    assert list(table_rows(text).values()) == rows
