"""The meaning checks. The sentences are model-written; what they must give follows from grammar."""

import math
from importlib import resources

import pytest

import koeval
from koeval._corpus import Row
from koeval._korean.reading.quantities import quantities
from koeval._korean.reading.text import Reading
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval.metrics import Batch, MeaningError

VIEW = TextView(Tokenizer("morpheme"), AnalysisCache())


def notes(prediction, *references, source=None, against="auto"):
    batch = Batch([Row("", "", prediction, references, source)], VIEW)
    return MeaningError(against=against).notes(batch)[0]


def pairs(table):
    return [tuple(map(str.strip, line.split("|"))) for line in table.strip().splitlines()]


FAITHFUL = pairs("""
    학생 세 명이 왔다. | 학생 3명이 왔다.
    관객은 15,000명이다. | 관객은 15000명이다.
    관객은 1만 5천 명이다. | 관객은 15000명이다.
    관객은 만 오천 명이다. | 관객은 1.5만 명이다.
    그는 스물세 살이다. | 그는 23세이다.
    이틀 동안 비가 왔다. | 2일 동안 비가 왔다.
    축제는 일주일 동안 열린다. | 축제는 7일 동안 열린다.
    회의는 한 시간 걸렸다. | 회의는 60분 걸렸다.
    회의는 1시간 30분 걸렸다. | 회의는 90분 걸렸다.
    회의는 한 시간 반 걸렸다. | 회의는 1시간 30분 걸렸다.
    오후 3시 반에 만나자. | 15시 30분에 만나자.
    직원의 절반이 찬성했다. | 직원의 50%가 찬성했다.
    금리는 3.50%이다. | 금리는 3.5퍼센트이다.
    그는 5km를 달렸다. | 그는 5000미터를 달렸다.
    가격은 $20이다. | 가격은 20달러이다.
    행사는 2024-03-05에 열린다. | 행사는 2024년 3월 5일에 열린다.
    회의는 14:00에 열린다. | 회의는 오후 2시에 열린다.
    한 남자가 노래한다. | 남자가 노래한다.
    이 일은 네 책임이다. | 그 업무는 너의 책임이다.
    그는 학교에 안 갔다. | 그는 학교에 가지 않았다.
    그는 학교에 못 갔다. | 그는 학교에 갈 수 없었다.
    나는 공부 안 했다. | 나는 공부하지 않았다.
    나는 그 사실을 몰랐다. | 나는 그 사실을 알지 못했다.
    환불은 불가능하다. | 환불은 가능하지 않다.
    그 영화는 재미없다. | 그 영화는 재미가 없다.
    여기에 주차하지 마세요. | 여기에 주차하면 안 됩니다.
    여기에 주차하지 마세요. | 여기에 주차하는 것은 금지입니다.
    우리는 갈 수밖에 없었다. | 우리는 가야 했다.
    약을 먹지 않으면 안 된다. | 약을 먹어야 한다.
    그는 물밖에 안 마셨다. | 그는 물만 마셨다.
    표가 있어야 입장할 수 있다. | 표가 없으면 입장할 수 없다.
    모두가 그 사실을 안다. | 그 사실을 모르는 사람은 없다.
    학교는 병원 앞에 있다. | 병원은 학교 뒤에 있다.
    같이 가지 않을래요? | 같이 갈래요?
    그는 똑똑할 뿐만 아니라 착하다. | 그는 똑똑하고 착하다.
    그는 결국 떠나고 말았다. | 그는 결국 떠났다.
    이 방은 크지 않다. | 이 방은 작다.
    시험에 합격하지 못했다. | 시험에 불합격했다.
    한국은 반도체를 수출한다. | 대한민국은 반도체를 수출한다.
    삼성이 신제품을 냈다. | 삼성전자가 신제품을 냈다.
    Smith가 회의에 왔다. | 스미스가 회의에 왔다.
    서울과 부산과 대구에 비가 왔다. | 대구와 서울과 부산에 비가 왔다.
    #Person1# 은 표를 샀다. | #Person1#은 표를 샀다.
    경찰이 도둑을 잡았다. | 도둑을 경찰이 잡았다.
    경찰이 도둑을 잡았다. | 도둑이 경찰에게 잡혔다.
    경찰이 도둑을 체포했다. | 도둑이 경찰에 의해 체포됐다.
    경찰이 도둑을 잡았다. | 도둑은 경찰이 잡았다.
    철수가 영희를 만났다. | 영희가 철수를 만났다.
    철수가 영희에게 책을 주었다. | 영희가 철수에게 책을 받았다.
    철수가 영희에게 돈을 빌려주었다. | 영희가 철수에게 돈을 빌렸다.
    형이 동생보다 키가 크다. | 동생이 형보다 키가 작다.
    이 방이 더 싸다. | 이 방이 덜 비싸다.
    물가가 올랐다. | 물가가 상승했다.
    수출은 늘고 수입은 줄었다. | 수입은 줄고 수출은 늘었다.
    매출은 증가했고 비용은 감소했다. | 비용은 줄었고 매출은 늘었다.
    공연은 2031년 7월 8일에 끝난다. | 공연은 2031. 7. 8.에 끝난다.
    공연은 7월 8일까지 한다. | 공연은 7/8까지 한다.
    수리비는 4만 원에서 6만 원이다. | 수리비는 4~6만 원이다.
    기온은 영하 7도였다. | 기온은 -7℃였다.
    직원의 4분의 3이 찬성했다. | 직원의 75%가 찬성했다.
    매일 2시간 걷는다. | 하루 2시간 걷는다.
    손님 세 분이 오셨다. | 손님 3명이 왔다.
    방이 좁다고 느꼈다. | 방이 좁지 않나 느꼈다.
""")

# The check, the reference, the prediction, and the words that must be marked.
BROKEN = pairs("""
    number_error | 학생 세 명이 왔다. | 학생 4명이 왔다. | 4명
    number_error | 학생 세 명이 왔다. | 학생 두 명이 왔다. | 두 명
    number_error | 사과 하나를 먹었다. | 사과 둘을 먹었다. | 둘
    number_error | 예산은 5억 원이다. | 예산은 5조 원이다. | 5조 원
    number_error | 금리는 3.5%이다. | 금리는 5.3%이다. | 5.3%
    number_error | 공사는 3일 걸린다. | 공사는 3년 걸린다. | 3년
    number_error | 공사는 사흘 걸린다. | 공사는 나흘 걸린다. | 나흘
    number_error | 기온은 -5도였다. | 기온은 5도였다. | 5도
    number_error | 사고로 사람들이 다쳤다. | 사고로 12명이 다쳤다. | 12명
    number_error | 사고로 3명이 죽고 5명이 다쳤다. | 사고로 5명이 죽고 3명이 다쳤다. | 3명
    number_error | 3명이 죽고 5명이 다쳤다. | 3명이 죽고 3명이 다쳤다. | 3명
    number_error | #Person2#는 표를 3장 샀다. | #Person2#는 표를 2장 샀다. | 2장
    number_error | 공연은 2031.11.2에 끝난다. | 공연은 2031.1.2에 끝난다. | 1
    number_error | 2명이 입원했다. 의사 5명이 출동했다. | 5명이 입원했다. | 5명
    number_error | 회비가 800원에서 900원으로 오른다. | 회비가 100원으로 오른다. | 100원
    number_error | 3명이 죽고 5명이 다쳤다. | 8명이 죽었다. | 8명
    number_error | 주민의 70%가 찬성했다. | 주민의 30%가 찬성했다. | 30%
    number_error | 수출은 15% 늘었다. 고용은 21% 줄었다. | 수출은 6% 늘었다. | 6%
    negation_flip | 그는 학교에 갔다. | 그는 학교에 안 갔다. | 안 갔다
    negation_flip | 그는 학교에 가지 않았다. | 그는 학교에 갔다. | 갔다
    negation_flip | 갔다. | 안 갔다. | 안 갔다
    negation_flip | 그는 회의에 참석했다. | 그는 회의에 참석하지 못했다. | 참석하지 못했다
    negation_flip | 환불할 수 있다. | 환불할 수 없다. | 환불할 수 없다
    negation_flip | 그는 학생이다. | 그는 학생이 아니다. | 학생이 아니다
    negation_flip | 인명 피해는 없었다. | 인명 피해가 있었다. | 있었다
    negation_flip | 환불은 가능하다. | 환불은 불가능하다. | 불가능하다
    negation_flip | 그 영화는 재미있다. | 그 영화는 재미없다. | 재미없다
    negation_flip | 나는 그를 안다. | 나는 그를 모른다. | 모른다
    negation_flip | 그는 표를 샀다. | 그는 표를 구매하지 않았다. | 구매하지 않았다
    negation_flip | 밥은 먹고 국은 안 먹었다. | 밥은 안 먹고 국은 먹었다. | 안 먹고
    negation_flip | 예약이 필요하다. | 예약이 필요 없다. | 필요 없다
    negation_flip | 누가 회의에 왔니? | 누가 회의에 안 왔니? | 안 왔니
    negation_flip | 창문을 여세요. | 창문을 열지 마세요. | 열지 마세요
    negation_flip | 정부는 계획을 승인했다. | 정부는 계획을 승인하지 않았다. | 승인하지 않았다
    name_error | 김민수가 상을 받았다. | 김민서가 상을 받았다. | 김민서
    name_error | 철수가 상을 받았다. | 영희가 상을 받았다. | 영희
    name_error | 회의는 서울에서 열린다. | 회의는 부산에서 열린다. | 부산
    name_error | 대통령이 이란을 방문했다. | 대통령이 이라크를 방문했다. | 이라크
    name_error | 김 대리가 보고서를 썼다. | 박 대리가 보고서를 썼다. | 박
    name_error | 회의는 월요일에 열린다. | 회의는 금요일에 열린다. | 금요일
    name_error | 삼성전자가 신제품을 냈다. | LG전자가 신제품을 냈다. | LG전자
    name_error | Tom이 표를 샀다. | Mary가 표를 샀다. | Mary
    name_error | 회의가 열린다. | 회의가 제주에서 열린다. | 제주
    name_error | #Person1#은 표를 샀다. | #Person2#는 표를 샀다. | #Person2#
    role_swap | 경찰이 도둑을 잡았다. | 도둑이 경찰을 잡았다. | 도둑이
    role_swap | 경찰이 도둑을 잡았다. | 경찰을 도둑이 잡았다. | 경찰을
    role_swap | 경찰은 도둑을 잡았다. | 도둑은 경찰을 체포했다. | 도둑은
    role_swap | 학생들이 선생님께 편지를 보냈다. | 선생님이 학생들에게 편지를 보냈다. | 선생님이
    role_swap | 기차가 서울에서 부산까지 달린다. | 기차가 부산에서 서울까지 달린다. | 부산에서
    role_swap | 형이 동생보다 크다. | 동생이 형보다 크다. | 동생이
    role_swap | 홈 팀이 원정 팀을 꺾었다. | 원정 팀이 홈 팀을 꺾었다. | 원정 팀이
    role_swap | 나는 너를 믿는다. | 너는 나를 믿는다. | 너는
    antonym | 물가가 올랐다. | 물가가 내렸다. | 내렸다
    antonym | 매출이 늘었다. | 매출이 감소했다. | 감소했다
    antonym | 매출이 작년보다 증가했다. | 작년보다 매출이 감소했다. | 감소했다
    antonym | 그는 문을 열었다. | 그는 문을 닫았다. | 닫았다
    antonym | 위원회는 법안에 찬성했다. | 위원회는 법안에 반대했다. | 반대했다
    antonym | 실험은 성공했다. | 실험은 실패했다. | 실패했다
    antonym | 수출은 늘고 내수는 줄었다. | 수출은 줄고 내수는 늘었다. | 줄고
    antonym | 우리 팀이 경기에서 이겼다. | 우리 팀이 경기에서 졌다. | 졌다
""")


@pytest.mark.parametrize(("one", "other"), FAITHFUL)
def test_a_faithful_rewording_passes_either_way(one, other):
    assert notes(one, other) == []
    assert notes(other, one) == []


@pytest.mark.parametrize(("check", "reference", "prediction", "words"), BROKEN)
def test_a_broken_fact_is_marked(check, reference, prediction, words):
    found = notes(prediction, reference)
    assert (check, words) in [(note.kind, prediction[note.start : note.end]) for note in found]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1억 2천만 원", [120_000_000]),
        ("3조 5,000억 원", [3_500_000_000_000]),
        ("천이백삼십사 명", [1234]),
        ("아흔아홉 살", [99]),
        ("2.5만 명", [25_000]),
        ("3만 2만 1만", [30_000, 20_000, 10_000]),
        ("1, 2, 3", [1, 2, 3]),
        ("1. 사과\n2. 배", []),
        ("#Person1#의 만두와 천장", []),
    ],
)
def test_numerals_are_read(text, values):
    found = quantities(Reading(VIEW.analyses([text])[0]))
    assert [each.value for each in found if each.certain] == values


def test_a_rounded_number_needs_a_word_that_says_so():
    assert notes("관객 약 1만 5천 명이 왔다.", "관객 15,230명이 왔다.") == []
    assert notes("관객 1만 5천 명이 왔다.", "관객 15,230명이 왔다.") != []


@pytest.mark.parametrize(
    ("evidence", "prediction"),
    [
        ("어른 7명과 아이 9명이 탔다.", "모두 16명이 탔다."),
        ("회비가 800원에서 900원으로 오른다.", "회비가 100원 오른다."),
        ("40명 가운데 10명이 합격했다.", "25%가 합격했다."),
        ("개막이 4월 28일에서 5월 5일로 미뤄졌다.", "개막이 일주일 미뤄졌다."),
        ("요금에서 수수료 10%를 떼고 돌려준다.", "환불받는 돈은 낸 돈의 90%다."),
        ("관중 20,400명이 모였다.", "관중 2만여 명이 모였다."),
    ],
)
def test_a_figure_that_was_worked_out_passes(evidence, prediction):
    assert notes(prediction, evidence) == []


def test_a_note_says_what_was_expected():
    [note] = notes("학생 4명이 왔다.", "학생 세 명이 왔다.")
    assert note == ("number_error", "4명", "세 명", 3, 5)


def test_any_reference_or_the_source_supports_a_claim():
    prediction, vague, exact = "학생 4명이 왔다.", "학생들이 왔다.", "어제 학생 네 명이 찾아왔다."
    assert notes(prediction, vague, exact) == []
    assert notes(prediction, vague, source=exact) == []
    assert notes(prediction, vague, source=exact, against="source") == []
    assert notes(prediction, vague, source=exact, against="references") != []
    assert notes(prediction, exact, source=vague, against="source") != []


def test_a_claim_is_found_in_a_document():
    source = (
        "회사는 어제 실적을 발표했다. 매출이 증가했다. 직원 수는 그대로다. "
        "회사는 공장을 닫지 않았다. 새 제품은 봄에 나온다. 주가는 차분했다."
    )
    found = notes("매출이 감소했고 회사는 공장을 닫았다.", source=source)
    assert {note.kind for note in found} == {"antonym", "negation_flip"}
    assert notes("매출이 늘었고 회사는 공장을 안 닫았다.", source=source) == []


def test_a_speaker_label_is_not_a_subject():
    source = "#Person1#: 장갑을 바꾸러 오셨나요?\n#Person2#: 네, 너무 작아요."
    assert notes("#Person2#는 장갑을 바꾸러 왔다.", source=source) == []


@pytest.mark.parametrize(("asker", "teller"), [("#Person1#", "#Person2#"), ("철수", "영희")])
def test_a_quoted_turn_keeps_its_speaker(asker, teller):
    source = f"{asker}: 가을 축제는 어땠어?\n{teller}: 재미있었어.\n{asker}: 다행이네."
    extract = f"{asker}: 가을 축제는 어땠어? {teller}: 재미있었어."
    reference = f"{teller}는 가을 축제가 재미있었다고 {asker}에게 말한다."
    assert notes(extract, reference, source=source) == []


def test_an_invented_speaker_is_flagged():
    source = "#Person1#: 가을 축제는 어땠어?\n#Person2#: 재미있었어."
    found = notes("#Person3#: 가을 축제는 어땠어?", source=source)
    assert [note.kind for note in found] == ["name_error"]


def test_the_score_is_the_share_of_flagged_rows():
    predictions = ["학생 4명이 왔다.", "학생 3명이 안 왔다.", "학생 3명이 왔다.", ""]
    specs = ["meaning_error", "number_error", "negation_flip", "name_error", "role_swap", "antonym"]
    result = koeval.evaluate(predictions, ["학생 세 명이 왔다."] * 4, metrics=specs)
    assert [result[spec].value for spec in specs] == [2 / 4, 1 / 4, 1 / 4, 0, 0, 0]
    assert result.rows["meaning_error"].tolist() == [1, 1, 0, 0]
    assert result["meaning_error"].parts["number_error"] == 1 / 4


def test_with_nothing_to_check_against_the_rate_is_undefined():
    result = koeval.evaluate(
        ["3명이 왔다."], ["3명이 왔다."], metrics=["number_error:against=source"]
    )
    assert math.isnan(result["number_error:against=source"].value)
    assert result.warnings


@pytest.mark.parametrize(
    "text",
    [
        "9" * 5000,
        "1," * 2000,
        "만" * 2000,
        "안 " * 2000,
        "가지 않지 " * 500,
        "1조" * 900,
        "을 는",
        "?",
    ],
    ids=lambda text: text[:4],
)
def test_degenerate_text_gives_notes_inside_it(text):
    for prediction, reference in (
        (text, "철수가 3시에 안 왔다."),
        (text, text + " 끝"),
        ("1", text),
    ):
        assert all(0 <= n.start < n.end <= len(prediction) for n in notes(prediction, reference))


def test_no_word_is_its_own_opposite_or_in_two_groups_of_synonyms():
    def lines(name):
        text = resources.files("koeval._korean.reading").joinpath(name).read_text("utf-8")
        return [line for line in text.splitlines() if not line.startswith("#")]

    for line in lines("antonyms.txt"):
        one, other = (set(side.split()) for side in line.split("|"))
        assert one.isdisjoint(other)
    words = " ".join(lines("synonyms.txt")).replace(";", " ").split()
    assert len(words) == len(set(words))


def test_a_flagged_word_keeps_its_prefix():
    notes = koeval.explain(
        "재활용 업체가 공장을 샀다", "공장이 재활용 업체를 샀다", "role_swap"
    ).notes
    assert [note.text for note in notes] == ["재활용 업체가", "공장을"]
