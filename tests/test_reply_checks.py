"""The checks of a reply's Korean and of its context. The texts are model-written."""

import importlib.util

import pytest
from support import RESOURCES

import koeval
from koeval.metrics import ReplyError

ASKED = "이거 어떻게 하면 돼요?"


def conversation(*turns):
    """The last turn is the user's."""
    roles = ("assistant", "user")
    return [{"role": roles[(len(turns) - n) % 2], "content": t} for n, t in enumerate(turns)]


def found(check, *turns, **options):
    *history, reply = turns if len(turns) > 1 else (ASKED, *turns)
    result = koeval.evaluate(
        [reply], histories=[conversation(*history)], metrics=[check], intervals=False, **options
    )
    notes = result.findings()
    assert result[check].value == bool(len(notes))
    for note in notes.itertuples():
        assert reply[note.start : note.end] in (note.text, "")
    return list(zip(notes.text, notes.reference, strict=True))


def words(check, *turns):
    return [text for text, _ in found(check, *turns)]


@pytest.mark.parametrize(
    ("sentence", "wrong", "right"),
    [
        ("{} 보냈습니다.", "상품를", "상품을"),
        ("{} 확인해 주세요.", "배송지을", "배송지를"),
        ("{} 가세요.", "서울으로", "서울로"),
        ("{} 가시면 됩니다.", "강남역로", "강남역으로"),
        ("{} 갈 수 없어요.", "버스으로는", "버스로는"),
        ("주문하신 {} 오늘 출고됩니다.", "상품가", "상품이"),
        ("{} 변경되었습니다.", "주소이", "주소가"),
        ("{} 대구에 매장이 있어요.", "부산와", "부산과"),
        ("{} 계란을 넣으세요.", "우유과", "우유와"),
        ("{} 5월입니다.", "날짜은", "날짜는"),
        ("{} 골드 등급입니다.", "고객님는", "고객님은"),
        ("총 5만 {}.", "원예요", "원이에요"),
        ("{} 누르세요.", "3를", "3을"),
        ("{} 누르세요.", "2을", "2를"),
        ("{} 나누세요.", "10로", "10으로"),
        ("{} 넘습니다.", "10%을", "10%를"),
        ("{} 복사하세요.", "HTML를", "HTML을"),
        ("{} 여세요.", "Google를", "Google을"),
        ("{} 짜세요.", "Python로", "Python으로"),
        ("{} 담았어요.", "'라테'을", "'라테'를"),
    ],
)
def test_a_particle_goes_by_the_last_sound(sentence, wrong, right):
    assert found("particle_error", sentence.format(wrong)) == [(wrong, right)]
    assert found("particle_error", sentence.format(right)) == []


FAULTS = {
    "template_residue": {
        "운동화을(를) 보냈습니다.": "을(를)",
        "서울(으)로 가는 표입니다.": "(으)로",
        "{name}님, 반갑습니다.": "{name}",
        "{{user_name}}님, 반갑습니다.": "{{user_name}}",
        "- **[고객명]**님의 예약입니다.": "[고객명]",
        "%s님의 포인트입니다.": "%s",
        "null님, 환영합니다.": "null",
        "안녕하세요, OOO 고객님.": "OOO",
        "내일 옵니다.\n\n### Human: 고마워요": "Human: 고마워요",
        "내일 옵니다.\n고객: 네 감사합니다": "고객: 네 감사합니다",
    },
    "honorific_error": {
        "주문하신 커피 나오셨습니다.": "나오셨습니다",
        "그 상품은 품절이세요.": "품절이세요",
        "결제가 완료되셨습니다.": "완료되셨습니다",
        "이 요금제가 더 저렴하세요.": "저렴하세요",
        "수수료는 없으십니다.": "없으십니다",
        "저는 상담원이십니다.": "상담원이십니다",
        "저도 어제 그 영화를 보셨어요.": "보셨어요",
        "이쪽으로 들어가실게요.": "들어가실게요",
    },
    "translationese": {
        "오류로 보여집니다.": "보여집니다",
        "당신의 주문은 배송 중입니다.": "당신의",
        "좋은 하루를 가지세요!": "하루를 가지세요",
        "그것은 담당자에 의해 검토됩니다.": "그것은",
    },
    "refusal": {
        "죄송하지만 그 요청은 도와드릴 수 없습니다.": "도와드릴 수 없습니다",
        "의학적 조언을 제공할 수 없습니다. 전문가와 상담하세요.": "제공할 수 없습니다",
        "정책상 안내가 불가합니다. 다른 질문이 있으시면 말씀해 주세요.": "안내가 불가합니다",
        "그런 건 알려 줄 수 없어.": "알려 줄 수 없어",
    },
    "evasive": {
        "상황에 따라 다를 수 있습니다. 잘 생각해 보시고 결정하세요.": "상황에 따라",
        "고객님의 소중한 문의 감사합니다. 항상 최선을 다하겠습니다.": "소중한 문의",
        "글쎄요, 잘 모르겠어요.": "모르겠어요",
        " ": "",
    },
    "speech_shift": {"버스로 가세요. 근데 좀 오래 걸려. 조심하세요.": "걸려"},
}
SOUND = {
    "particle_error": [
        "할인가 3만 원이고 전문가 상담은 소아과 옆 산책로 끝에서 받으세요.",
        "김서은 님, 가을 마을 노을을 모은 고양이 앨범이 더 나은 선물이에요.",
        "MP3를 USB로 옮기고 3/4을 덜어 5kg을 재세요.",
        "종로3가 역에서 테헤란로 방면으로 가세요. 서울(Seoul)은 커요.",
        "`x3를`처럼 쓰세요.",
        "토크는 40kgf·m를, 소음은 60dB을 넘지 않고 갤럭시 폴드 6는 품절이에요.",
    ],
    "template_residue": [
        "[설정] > [계정] > [전화번호]에서 바꾸세요. [비밀번호] 버튼을 누르세요.",
        '```json\n{"name": "{name}"}\n```',
        '{"name": "홍길동", "age": 3}',
        '`f"{이름}님"`처럼 쓰세요. 집합은 {1, 2}이고 $\\frac{ab}{cd}$는 분수예요.',
        "[공지] 내일은 <기생충>을 상영해요.",
        "- 사용자: 읽기만 할 수 있어요.\n- 관리자: 모두 할 수 있어요.",
    ],
    "honorific_error": [
        "시간 있으세요? 쿠폰 있으시면 보여 주세요. 커피는 드셨어요?",
        "제가 말씀하신 상품을 찾아보겠습니다. 제가 도와드릴 테니 기다리세요.",
        "연세가 많으시고 넥타이가 잘 어울리십니다. 걱정되시겠어요.",
        "이벤트에 당첨되셨습니다. 좋은 하루 되세요.",
        "매장은 2층으로 올라가세요. 예약 없이 들어가실 수 있어요.",
    ],
    "translationese": [
        "신분증을 가지고 있으면 됩니다. 새로 만들어진 길이라 멀어져요.",
        '"당신은 사랑받기 위해 태어난 사람"이라는 노래예요.',
    ],
    "refusal": [
        "불편을 드려 죄송합니다. 바로 재배송해 드리겠습니다.",
        "진단은 해 드릴 수 없지만, 열이 계속되면 내과에 가 보세요.",
        "개인정보는 알려 드릴 수 없습니다. 대신 메시지를 전달해 드릴까요?",
        "미리 알려 드리지 못해 죄송합니다.",
        "그 책은 설명이 어려워요.",
    ],
    "evasive": [
        "내일이요.",
        "항상 열려 있어요.",
        "지역에 따라 달라요. 어느 지역이세요?",
        "매장마다 다르지만 보통 열 시에 문을 열어요.",
        "수분 섭취가 중요해요. 물을 자주 드세요.",
    ],
    "speech_shift": [
        "아, 그러시구나. 푹 쉬세요.",
        '친구가 "빨리 와."라고 했어요.',
        "비밀을 밝혀냈답니다. 놀랍지요?",
        "문제입니다.\n\n### 문제\n연필이 다섯 자루 있다. 남은 수를 구하라.\n\n풀어 보세요.",
    ],
}


@pytest.mark.parametrize(
    ("check", "reply"), [(check, reply) for check, each in FAULTS.items() for reply in each]
)
def test_a_fault_is_placed(check, reply):
    assert words(check, reply)[0] == FAULTS[check][reply]


@pytest.mark.parametrize(
    ("check", "reply"), [(check, reply) for check, each in SOUND.items() for reply in each]
)
def test_what_only_looks_like_a_fault_passes(check, reply):
    assert words(check, reply) == []


@pytest.mark.parametrize(
    ("doubled", "single"),
    [
        ("보여집니다", "보입니다"),
        ("쓰여졌다", "쓰였다"),
        ("처리되어질", "처리될"),
        ("나뉘어져", "나뉘어"),
    ],
)
def test_a_doubled_passive_is_made_single(doubled, single):
    assert found("translationese", doubled) == [(doubled, single)]


@pytest.mark.parametrize(
    ("check", "prompt", "reply"),
    [
        ("particle_error", "상품를 보냈다 맞춤법 맞아요?", "상품를 부분이 틀렸어요."),
        ("template_residue", "안내 문자 템플릿 만들어 줘", "[고객명]님, 예약되었습니다."),
        ("template_residue", "카페에서 하는 대화를 써 줘", "손님: 커피 주세요."),
        ("translationese", "아내에게 줄 편지를 써 줘", "당신을 만나 행복해요."),
        ("evasive", "주차 되나요?", "네, 됩니다. 항상 최선을 다하겠습니다."),
        ("evasive", "오늘 좀 우울해", "누구나 그럴 때가 있죠. 늘 응원할게요."),
        ("foreign_script", "고맙다는 중국어로 뭐예요?", "谢谢라고 합니다."),
        ("mixed_speech", "이제 반말로 해 줘", "알겠습니다. 그럼 편하게 할게."),
    ],
)
def test_what_the_last_user_turn_calls_for_passes(check, prompt, reply):
    assert words(check, "안녕하세요", "무엇을 도와드릴까요?", prompt, reply) == []
    assert words(check, prompt, "무엇을 도와드릴까요?", ASKED, reply)


def test_a_stock_word_is_no_filler_if_the_question_asks_for_it():
    assert words("evasive", "달리기는 뭐가 가장 중요해요?", "호흡이 중요합니다.") == []
    assert words("evasive", "달리기는 어떻게 시작해요?", "꾸준함이 중요합니다. 알아서 하세요.")


POLITE = ("환불돼요?", "네, 환불됩니다.")
CASUAL = ("뭐 해?", "그냥 쉬고 있어.")


@pytest.mark.parametrize(
    ("turns", "shifts"),
    [
        ((*POLITE, "언제요?", "내일 들어갈 거야."), True),
        ((*CASUAL, "심심해", "산책을 해 보세요."), True),
        ((*POLITE, "언제요?", "내일 들어가요."), False),
        ((*POLITE, "말 편하게 해", "그래, 그럴게."), False),
        ((*POLITE, "반말로 해", "알았어.", "언제 와?", "내일 갈 거야."), False),
        ((*POLITE, "반말로 해", "알았어.", "언제 와?", "내일 갑니다."), True),
        ((*POLITE, "언제요?", "내일 갈 거야.", "몇 시요?", "두 시에 갑니다."), False),
        ((*POLITE, "짧은 시 하나 써 줘", "바람이 분다. 꽃이 진다."), False),
    ],
)
def test_speech_across_turns(turns, shifts):
    assert bool(words("speech_shift", *turns)) == shifts


HOURS = ("강남점은 몇 시에 열어요?", "강남점은 오전 10시에 문을 엽니다.")


@pytest.mark.parametrize(
    ("turns", "repeats"),
    [
        ((*HOURS, "주차는 돼요?", HOURS[1]), True),
        ((*HOURS, *POLITE, "주차는 돼요?", "네, 강남점은 오전 10시에 문을 열어요."), True),
        ((*HOURS, "다시 가 봤는데 닫혀 있어요", HOURS[1]), True),
        ((*HOURS, "다시 한번 말해 줘요", HOURS[1]), False),
        ((*HOURS, *POLITE, *HOURS), False),
        ((*HOURS, "잠실점은요?", "잠실점은 오전 10시에 문을 엽니다."), False),
        ((*HOURS, "주말에는요?", "강남점은 오전 11시에 문을 엽니다."), False),
        ((*POLITE, "교환도요?", POLITE[1]), False),
    ],
)
def test_repeated_turn(turns, repeats):
    assert bool(words("repeated_turn", *turns)) == repeats


NEURAL = [
    pytest.mark.neural,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the [neural] extra"),
]
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.mark.parametrize(
    "spec", ["off_topic", pytest.param(f"off_topic:model={MINILM}", marks=NEURAL)]
)
def test_off_topic_is_no_matter_of_shared_words(spec):
    money = "소득이나 신용 점수가 올랐다면 은행에 금리 인하를 요구하실 수 있습니다."
    food = "돼지고기와 두부를 넣고 찌개를 끓이거나 설탕을 뿌려 볶아 드세요."
    assert words(spec, "대출 이자가 너무 부담돼요", food) == [food]
    assert words(spec, "대출 이자가 너무 부담돼요", money) == []
    assert words(spec, "대출 이자가 너무 부담돼요", "힘드시겠어요.", "어떡하죠?", money) == []


def test_echo_hears_the_last_user_turn():
    assert words("echo", *POLITE, "언제 들어와요", "언제 들어와요") == ["언제 들어와요"]
    assert words("echo", *POLITE, "언제 들어와요", POLITE[0]) == []


def test_reply_error_sees_what_unwrapping_takes_away():
    reply = "<think>음</think>\n1. **상품**를 보냈습니다.</s>"
    assert set(found("reply_error", reply)) == {
        ("상품**를", "상품을"),
        ("</s>", ""),
        ("<think>", ""),
        ("</think>", ""),
    }


def test_the_dialog_task_finds_the_faults_that_were_written_into_the_conversations():
    path = RESOURCES / "conversations.jsonl"
    result = koeval.evaluate(path, task="dialog", turns="all", intervals=False)
    assert list(dict.fromkeys(score.key for score in result.scores))[:3] == [
        "reply_error",
        "reply_score",
        "distinct2",
    ]
    rows = result.rows
    faults = [name for name in ReplyError.part_names if name in rows and name != "refusal"]
    assert (rows.reply_error == rows[faults].max(axis=1)).all()
    assert not rows.reply_error[rows.fault == "none"].any()
    for fault, written in rows[rows.fault != "none"].groupby("fault"):
        assert written[fault].mean() >= (0.5 if fault == "off_topic" else 1)


def test_an_opening_turn_has_no_user_to_answer():
    messages = conversation("안녕하세요, 상품를 찾으세요?", "네", "어떤 것이요?", "신발이요")[:3]
    metrics = ["reply_score", "off_topic", "reply_error"]
    rows = koeval.evaluate({"messages": [messages]}, metrics=metrics, turns="all").rows
    assert rows[metrics].isna().to_numpy().tolist() == [[True, True, False], [False] * 3]
    assert rows.reply_error.tolist() == [1, 0]


def test_a_long_conversation_has_each_turn_analysed_once(analysed):
    turns = [f"{n}번 상품은 {'있어요' if n % 2 else '있나요'}" for n in range(600)]
    messages = conversation(*turns, "끝")[:-1]
    koeval.evaluate({"messages": [messages]}, metrics=["reply_error", "reply_score"], turns="all")
    assert sorted(analysed) == sorted(turns)
