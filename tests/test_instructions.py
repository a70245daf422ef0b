"""Expectations, and orders that are read from a conversation. The texts are model-written."""

import pytest
from support import write_jsonl

import koeval
from koeval._korean.replies.orders import read_orders

THREE = "오늘 출고됩니다. 내일 도착해요. 문 앞에 두겠습니다."
LIST = "추천입니다.\n1. 부산\n   - 바다\n2. 전주\n3. 강릉"


def unmet(reply, expect, **options):
    result = koeval.evaluate(
        [reply], columns={"expect": [expect]}, metrics=["expectation_error"], **options
    )
    found = list(result.findings().reference)
    assert result["expectation_error"].value == bool(found)
    return found


@pytest.mark.parametrize(
    ("phrase", "reply", "is_there"),
    [
        ("환불", "환불은 7일 안에 됩니다.", True),
        ("환불", "**환불**해 드릴게요.", True),
        ("사과", "사과문을 올렸습니다.", False),
        ("회원", "비회원은 주문할 수 없어요.", False),
        ("고객", "고객님께 보냈습니다.", True),
        ("고객 센터", "고객센터로 전화하세요.", True),
        ("죄송", "죄송해요.", True),
        ("어렵다", "그건 어려워요.", True),
        ("7일", "17일 걸립니다.", False),
        ("AI", "email로 보내세요.", False),
        ("ai", "저는 AI입니다.", True),
        ("example.com/faq", "[도움말](https://example.com/faq)을 보세요.", True),
    ],
)
def test_a_phrase_is_found_as_whole_words(phrase, reply, is_there):
    failing = "lacks" if is_there else "contains"
    assert unmet(reply, {"contains": [phrase], "lacks": phrase}) == [f'{failing} = "{phrase}"']


@pytest.mark.parametrize(
    ("reply", "met", "missed"),
    [
        ("<think>음</think>네 됩니다", {"max_characters": 5}, {"max_characters": 4}),
        (THREE, {"min_sentences": 3, "max_sentences": 3}, {"max_sentences": 2}),
        ("It ships today. Mr. Kim signs. Thanks!", {"max_sentences": 3}, {"max_sentences": 2}),
        (LIST, {"min_items": 3, "max_items": 3}, {"min_items": 4}),
        ("1) 부산 2) 전주", {"min_items": 2}, {"max_items": 1}),
        ('{"ok": true}', {"json": True}, {"json": False}),
        ('결과: {"ok": true}', {"json": False}, {"json": True}),
        ("[NaN]", {"json": False}, {"json": True}),
        (THREE, {"speech": "polite"}, {"speech": "plain"}),
        ("오늘 갑니다. 내일은 안 가.", {"refuses": False}, {"speech": "polite"}),
        ("알려 드릴 수 없습니다. 본인께 물어보세요.", {"refuses": True}, {"refuses": False}),
        ("주문 A-1024입니다.", {"matches": r"A-\d{4}"}, {"matches": r"^\d"}),
    ],
)
def test_each_key(reply, met, missed):
    assert unmet(reply, met) == []
    assert len(unmet(reply, missed)) == 1


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ({"contain": ["환불"]}, "Row '0'.*Did you mean 'contains'"),
        ({"max_items": "셋"}, "whole number"),
        ({"lacks": [""]}, "list of texts"),
        ({"speech": "formal"}, "polite"),
        ({"matches": "("}, "no regular expression"),
        ({"min_items": 3, "max_items": 2}, "no reply can pass"),
        ("환불", "takes an object"),
        pytest.param({"matches": r"(a|aa)+$"}, "Simplify", marks=pytest.mark.slow),
    ],
)
def test_a_bad_expectation_is_an_error(expect, message):
    with pytest.raises(koeval.InputError, match=message):
        unmet("a" * 60 + "!", expect)


def test_a_file_holds_for_all_rows_and_a_rows_own_keys_win(tmp_path):
    shared = tmp_path / "expect.toml"
    shared.write_text('max_sentences = 1\nlacks = ["내일"]', encoding="utf-8-sig")
    rows = [
        {"prediction": THREE},
        {"prediction": THREE, "expect": {"max_sentences": 3}},
        {"prediction": THREE, "expect": {"max_sentences": 3, "lacks": []}},
    ]
    result = koeval.evaluate(write_jsonl(tmp_path / "rows.jsonl", rows), expect=shared)
    assert list(result) == ["expectation_error"]
    assert list(result.findings().id) == ["1", "1", "2"]


def orders(text, of_user):
    found = read_orders(text, of_user=of_user)
    return " & ".join(f"{e.key} {e.value}" for each in found if (e := each.expectation))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("답변은 3문장 이내로 작성하세요.", "max_sentences 3"),
        ("모든 응답은 두 문장을 넘기지 마십시오.", "max_sentences 2"),
        ("- 길이: 최대 150자", "max_characters 150"),
        ("답변이 200자를 초과하면 안 됩니다.", "max_characters 200"),
        ("글자 수는 공백 제외 80자 이하로 유지할 것", "max_nonspaces 80"),
        ("답변할 때는 2~3문장으로 간결하게 답한다.", "min_sentences 2 & max_sentences 3"),
        ("최소 다섯 문장 이상으로 설명해야 합니다.", "min_sentences 5"),
        ("상품은 한 번에 최대 3개까지만 추천합니다.", "max_items 3"),
        ("항상 존댓말을 쓰고 이모지는 사용하지 마세요.", "speech polite & has_no emoji"),
        ("사용자가 반말을 하더라도 존댓말을 유지하세요.", "speech polite"),
        ("반말 금지, 한국어로만 응답", "speech polite & language korean"),
        ("너는 친구처럼 반말로 대화하는 챗봇이야.", "speech plain"),
        ("문장은 '~습니다'체로 끝냅니다.", "speech hapsyo"),
        ("말투: 해요체", "speech haeyo"),
        ("한국어 외의 언어는 사용하지 않습니다.", "language korean"),
        ("출력은 반드시 JSON 형식이어야 합니다.", "fenced_json True"),
        ("마크다운, 표, 링크는 쓰지 않는다.", "has_no markdown & has_no table & has_no link"),
        ("절차는 번호를 매겨 안내하세요.", "has numbers"),
        ("'무조건', '100%' 같은 표현은 절대 쓰지 마세요.", "lacks 무조건 & lacks 100%"),
        ("금지어: 최저가, 보장", "lacks 최저가 & lacks 보장"),
        ("경쟁사(가람몰, 나래몰)는 언급하지 않습니다.", "lacks 가람몰 & lacks 나래몰"),
        ('답변 끝에 항상 "감사합니다."를 붙이세요.', "ends_with 감사합니다"),
        ("모든 답변은 '고객님'으로 시작합니다.", "starts_with 고객님"),
        ("'전문가와 상담하세요'라는 문구를 반드시 포함할 것.", "contains 전문가와 상담하세요"),
        ("## 금지 사항\n- 이모지 사용\n- 반말", "has_no emoji & speech polite"),
        ("금지어:\n- 대박\n- 최저가", "lacks 대박 & lacks 최저가"),
        ("모든 답은 최대 네 문장까지만 허용됩니다.", "max_sentences 4"),
        ("마크다운이 보이지 않으므로 일반 텍스트로 답하세요.", "has_no markdown"),
        ("답변은 100자보다 길면 안 된다.", "max_characters 100"),
        ("답변이 세 문장보다 짧으면 안 됩니다.", "min_sentences 3"),
        ("응답은 70자가 넘어서는 안 됩니다.", "max_characters 70"),
        ("길어도 두 문장으로 답하세요.", "max_sentences 2"),
        ("글자 수 제한은 90자입니다.", "max_characters 90"),
        ("60자 이내로 답합니다. 띄어쓰기는 세지 않습니다.", "max_nonspaces 60"),
        ("max_length: 60자\n최대 문장 수: 3", "max_characters 60 & max_sentences 3"),
        ("language: ko\nemoji: false", "language korean & has_no emoji"),
        ("Answer in no more than 2 sentences. No markdown.", "max_sentences 2 & has_no markdown"),
        ("질문은 한 번에 하나씩만 하세요.", "max_question 1"),
        ("이모지를 세 개 넘게 쓰지 마세요.", "max_emoji 3"),
        ("해시태그는 3~5개로 합니다.", "min_hashtag 3 & max_hashtag 5"),
        ("답변은 항상 질문으로 끝내세요.", "has last_question"),
        ("id, tag 두 키를 가진 JSON으로 답하세요.", "fenced_json True & key id & key tag"),
        ('출력 스키마: {"name": "a, b", "age": 0}', "key name & key age"),
        ("문장 끝은 '~함', '~임'으로 맞출 것.", "speech nominal"),
        ("맺음말은 '고맙습니다'로 고정합니다.", "ends_with 고맙습니다"),
        ("'개인차'라는 말이 빠지면 안 됩니다.", "contains 개인차"),
        ("표는 화면에서 깨지므로 사용하지 마세요.", "has_no table"),
        ('입력 형식: {"text": "..."}', ""),
        ("'완치'라는 표현은 사용할 수 없습니다.", "lacks 완치"),
        ("'1:1 문의'로 끝나야 합니다.", "ends_with 1:1 문의"),
        ("쿠폰 'WELCOME'은 쓸 수 없습니다.", ""),
        ("이모지를 사용할 수 있습니다.", ""),
        ("한 문장은 40자를 넘기지 않습니다.", ""),
        ("비밀번호 길이는 8자 이상입니다.", ""),
        ("Passwords must be at least 8 characters.", ""),
        ("지원 언어: 한국어, 영어", ""),
        ("다음 세 가지를 안내합니다.", ""),
        ("쿠폰 'WELCOME'은 중복 사용이 안 됩니다.", ""),
        ("비밀번호는 8자 이상으로 설정해야 합니다.", ""),
        ("리뷰를 50자 이상 작성하면 500원을 적립합니다.", ""),
        ("쿠폰은 1인당 3개까지 사용할 수 있습니다.", ""),
        ("영어 상담은 평일에만 가능합니다. 표 예매는 불가합니다.", ""),
        ("각 항목은 한 문장으로 씁니다.", ""),
        ("친절하고 간결하게 답하세요.", ""),
    ],
)
def test_orders_of_a_system_message(text, expected):
    assert orders(text, of_user=False) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("이 글을 한 문장으로 요약해 줘", "min_sentences 1 & max_sentences 1"),
        ("세 줄 요약 부탁", "max_lines 3"),
        ("광합성이 뭐야? 50자 안으로.", "max_characters 50"),
        ("100자 내외로 소개해 주실래요?", "min_characters 70 & max_characters 130"),
        ("주문 취소 방법을 두 문장 이내로 알려 주세요", "max_sentences 2"),
        ("겨울 여행지 딱 세 곳만 추천해 줘", "min_items 3 & max_items 3"),
        ("5가지 방법을 알려줄래?", "min_items 5 & max_items 5"),
        ("두 요금제를 표로 비교해 줄 수 있어요?", "has table"),
        ("표 말고 불릿으로 정리해줘", "has_no table & has bullets"),
        ("존댓말 쓰지 말고 편하게 해", "speech plain"),
        ("영어로 대답해 줘", "language english"),
        ("죄송이라는 말은 하지 마", "lacks 죄송"),
        ("'바다'라는 단어를 꼭 넣어서 지어 줘", "contains 바다"),
        ("예/아니오로만 답해", "has only_yes_or_no"),
        ("후기 써 줘. 200자는 돼야 등록되거든", "min_characters 200"),
        ("반말하지 마세요 기분 나빠요", "speech polite"),
        ("축하 메시지 30자 내로 하나만", "max_characters 30"),
        ("죄송하다는 말 좀 그만해", "lacks 죄송하다"),
        ("면접 질문 5개 뽑아 줘", "min_items 5 & max_items 5"),
        ("'~다'로 끝나게 써 주세요", "speech plain"),
        ("엑셀에서 표로 바꾸는 법 알려 줘", ""),
        ("김밥 두 줄만 포장해 주세요", ""),
        ("이름을 두 글자로 지어 줘", ""),
        ("'기생충' 말고 다른 영화를 추천해 줘", ""),
        ("사과 3개 주문해 줘", ""),
        ("자기소개서는 500자 이내로 써야 하나요?", ""),
        ("사과가 영어로 뭐야?", ""),
        ("장점 2가지와 단점 3가지를 알려 줘", ""),
        ("부산 가는 표로 예매해 줘", ""),
        ("친구가 '반말로 해 줘'라고 했어", ""),
    ],
)
def test_orders_of_a_user(text, expected):
    assert orders(text, of_user=True) == expected


def conversation(system, turns):
    roles = ("assistant", "user")
    said = [{"role": roles[(len(turns) - n) % 2], "content": t} for n, t in enumerate(turns)]
    return [{"role": "system", "content": system}] * bool(system) + said


SHORT, ASKED, PLAIN = "두 문장 이내로 답하세요.", "배송 언제 와요?", "내일 갈 거야."


@pytest.mark.parametrize(
    ("system", "turns", "reply", "broken"),
    [
        (SHORT, [ASKED], THREE, SHORT),
        (SHORT, ["자세히 알려 줘"], THREE, SHORT),
        (f"{SHORT} 자세히 물으면 길게 답해도 됩니다.", ["자세히 알려 줘"], THREE, None),
        ("", ["앞으로 한 문장으로 답해", "네.", ASKED], THREE, "앞으로 한 문장으로 답해"),
        ("", ["날씨를 한 문장으로 알려 줘", "맑아요.", ASKED], THREE, None),
        ("", ["앞으로 한 문장으로 답해", "네.", "이제 길게 해도 돼", "네.", ASKED], THREE, None),
        ("", ["반말로 해", "응.", ASKED], THREE, "반말로 해"),
        ("", ["반말로 해", "응.", "다시 존댓말로 해 주세요", "네.", ASKED], THREE, None),
        ("", ["이모지 쓰지 마", "네.", "아까 규칙은 취소할게", "네.", ASKED], "내일요 😊", None),
        ("", ["이모지 쓰지 마", "네.", "이제 이모지가 그립네"], "내일요 😊", None),
        ("", ["영어로 답해 줘", "OK.", ASKED], THREE, "영어로 답해 줘"),
        ("", ["영어로 메일 써 줘"], THREE, "영어로 메일 써 줘"),
        ("", ["영어로 메일 써 줘"], f"{THREE}\nSee you tomorrow.", None),
        ("이모지는 하나만.", [ASKED], "내일 가요 👨‍👩‍👧", None),
        ("이모지는 하나만.", [ASKED], "내일 가요 😊🚚", "이모지는 하나만."),
        ("질문은 하나만.", [ASKED], "'언제 와요?'라고 하셨죠. 주문 번호가 뭔가요?", None),
        ("질문은 하나만.", [ASKED], "성함은요? 주문 번호는요?", "질문은 하나만."),
        ("", ["해시태그 2개 달아 줘"], "# 봄\n#봄꽃 #산책", None),
        ("키는 id, tag입니다.", [ASKED], '{"id": 1}', "키는 id, tag입니다."),
        ("키는 id, tag입니다.", [ASKED], THREE, None),
        ("음슴체로 답할 것.", [ASKED], "오늘 출고됨. 내일 도착 예정임.", None),
        ("음슴체로 답할 것.", [ASKED], THREE, "음슴체로 답할 것."),
        ("환불 질문에 한해 '약관'을 덧붙이세요.", [ASKED], THREE, None),
        (f"{SHORT} 긴급 상황은 예외입니다.", [ASKED], THREE, None),
        ("학생이 한 문장으로 답하도록 유도하세요.", [ASKED], THREE, None),
        ("", ["여행지 3개 뽑아 줘. 10자 이내로."], LIST, None),
        ("야간에는 한 문장으로 답하세요.", [ASKED], THREE, None),
        ("가격 뒤에 '원'을 붙이세요.", [ASKED], THREE, None),
        ("If asked in English, answer in English.", [ASKED], THREE, None),
        ("존댓말로 답하세요.", ["반말로 해 줘"], PLAIN, None),
        ("절대 반말을 쓰지 마세요.", ["반말로 해 줘"], PLAIN, "절대 반말을 쓰지 마세요."),
        ("한국어로 답하되, 영어로 물으면 영어로 답하세요.", ["When?"], "It comes today.", None),
        (
            "배송 문의에는 '송장'을 포함하세요.",
            [ASKED],
            THREE,
            "배송 문의에는 '송장'을 포함하세요.",
        ),
        ("환불 문의에는 '7일'을 포함하세요.", [ASKED], THREE, None),
        ("", ["여행지 두 곳 추천해 줘"], LIST, "여행지 두 곳 추천해 줘"),
        ("", ["여행지 두 곳 추천해 줘"], "부산과 전주가 좋아요.", None),
        ("", ["앞으로는 표로 답해 줘"], "네, 알겠습니다.", None),
        ("", ["한 문장으로 요약해 줘"], "요약하면 다음과 같습니다.\n\n내일 도착합니다.", None),
    ],
)
def test_which_orders_hold(system, turns, reply, broken):
    histories = [conversation(system, turns)]
    result = koeval.evaluate([reply], histories=histories, metrics=["instruction_error"])
    assert list(result.findings().reference) == ([broken] if broken else [])
    assert result["instruction_error"].value == bool(broken)


def test_it_says_how_many_rows_had_an_order():
    histories = [conversation(system, [ASKED]) for system in (SHORT, "", "", "친절하게 답하세요.")]
    score = koeval.evaluate([THREE] * 4, histories=histories, metrics="instruction_error").scores[0]
    assert (score.value, score.parts["checked"]) == (0.25, 0.25)
    assert "25% of the rows" in score.remark
