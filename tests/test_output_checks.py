"""The checks of replies, and extractiveness. The texts are model-written."""

import json
import math
from pathlib import Path

import pytest

import koeval
from koeval._corpus import Row
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval.metrics import (
    Batch,
    Copied,
    Echo,
    ForeignScript,
    Leftover,
    MixedSpeech,
    Polite,
    Repetition,
)

VIEW = TextView(Tokenizer("morpheme"), AnalysisCache())
DIALOG = Path(__file__).parents[1] / "resources" / "dialog.jsonl"


def notes(metric, reply, source=None):
    return metric().notes(Batch([Row("", "", reply, (), source)], VIEW))[0]


def marked(metric, reply, source=None):
    return [reply[note.start : note.end] for note in notes(metric, reply, source)]


LEVELS = {
    "합쇼체": ["감사합니다.", "어디 가십니까?", "앉으십시오.", "같이 갑시다", "좋습니다 ^^"],
    "해요체": ["고마워요.", "맞죠?", "앉으세요", "네.", "저도요!", "했어용ㅋㅋ", "갈까 해요."],
    "반말": [
        "고마워.",
        "어디 가니?",
        "같이 가자",
        "응.",
        "몰라 ㅋㅋ",
        "그게 필요해",
        "비가 오는데",
    ],
    "해라체": ["비가 온다.", "정부가 대책을 발표했다", '그는 "고맙습니다."라고 말했다.'],
}


@pytest.mark.parametrize(
    ("reply", "level"), [(reply, level) for level, replies in LEVELS.items() for reply in replies]
)
def test_speech_level(reply, level):
    assert notes(Polite, reply) == [("speech_level", level, "", 0, 0)]


def test_the_polite_share_leaves_out_replies_without_a_level():
    replies = ["감사합니다.", "고마워요.", "좋아요.", "고마워.", "서울", ""]
    result = koeval.evaluate(replies, metrics=["polite"])
    assert result["polite"].value == 3 / 4
    assert result["polite"].parts == {
        "hapsyo": 1 / 4,
        "haeyo": 2 / 4,
        "banmal": 1 / 4,
        "written": 0,
    }
    assert result.warnings


def test_mecab_spells_a_polite_ending_with_another_letter():
    assert koeval.evaluate(["환불됩니다."], metrics=["polite"], analyzer="mecab")["polite"].value


def test_mixed_speech_marks_the_rarer_side():
    assert marked(MixedSpeech, "버스로 가세요. 근데 좀 오래 걸려. 조심하세요.") == ["걸려"]
    assert marked(MixedSpeech, "버스로 가. 좀 오래 걸립니다. 조심해.") == ["걸립니다"]


@pytest.mark.parametrize(
    "reply",
    [
        "감사합니다. 또 오세요.",
        "배고프다. 밥 먹자.",
        '친구가 "빨리 와."라고 했어요.',
        "방법은 다음과 같습니다.\n1. 물을 끓인다.\n2. 면을 넣는다.\n맛있게 드세요.",
        "갈까 말까 고민이에요. 좋다 싶으면 가세요.",
    ],
)
def test_consistent_speech_passes(reply):
    assert marked(MixedSpeech, reply) == []


def test_a_sentence_of_the_prompt_is_only_quoted():
    sentence = "나는 어제 빠른 자동차를 보았다."
    assert marked(MixedSpeech, f"{sentence} 이 문장은 맞습니다.", f"{sentence} 맞나요?") == []


@pytest.mark.parametrize(
    "reply",
    [
        "죄송합니다 죄송합니다 죄송합니다",
        "대파를 넣고 달걀을 넣고 달걀을 넣고 달걀을 넣고",
        "오늘은 날씨가 아주 좋으니 가까운 공원에 나가서 천천히 걸어 보세요. " * 3,
        "그리고그리고그리고그리고그리고",
        "네 " * 12,
        "ㅋ" * 100,
        "결과는 " + "0" * 100,
        "".join(f"{n}. 물을 자주 마시고 잠을 충분히 자는 것이 좋습니다.\n" for n in range(1, 7)),
    ],
    ids=lambda reply: reply[:8],
)
def test_a_loop_is_flagged(reply):
    assert marked(Repetition, reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "정말 정말 정말 좋아요 ㅋㅋㅋㅋㅋㅋ 하하하하",
        "예산은 1,000,000,000원입니다.",
        "1번 상자, 2번 상자, 3번 상자, 4번 상자를 여세요.",
        "| 가 | 나 |\n|" + "-" * 50 + "|\n| 해당 없음 | 해당 없음 | 해당 없음 | 해당 없음 |",
        "```\nprint(x)\nprint(x)\nprint(x)\n```",
    ],
)
def test_emphasis_tables_and_code_are_no_loop(reply):
    assert marked(Repetition, reply) == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("밥은 冷冻保存하세요.", ["冷冻保存"]),
        ("정말 ありがとう 고마워요.", ["ありがとう"]),
        ("이건 хорошо 해요.", ["хорошо"]),
        ("좋아요. I hope that this will help you.", ["I hope that this will help you"]),
        ("사기(詐欺)를 조심하세요.", []),
        ("美 금리가 올랐습니다.", []),
        ("Python과 Visual Studio Code를 쓰세요. 각도는 θ입니다 😀", []),
        ("`print('你好')`를 실행하세요.", []),
    ],
)
def test_foreign_script(reply, words):
    assert marked(ForeignScript, reply) == words


def test_a_script_that_the_prompt_calls_for_has_not_leaked():
    assert marked(ForeignScript, "谢谢라고 합니다.", "고맙다는 중국어로 뭐예요?") == []
    assert marked(ForeignScript, "谢谢는 고맙다는 뜻입니다.", "谢谢가 무슨 뜻이에요?") == []
    assert marked(ForeignScript, "정말 谢谢", "真的谢谢") == ["谢谢"]


def test_leftovers():
    assert marked(Leftover, "좋아요.</s><|im_end|> 보\ufffd") == ["</s>", "<|im_end|>", "\ufffd"]
    assert marked(Leftover, "<b>굵게</b> 쓰고, `</s>`는 끝을 뜻해요.") == []


@pytest.mark.parametrize(
    ("prompt", "reply", "echoes"),
    [
        ("배고파", "배고파.", True),
        ("오늘 저녁에 뭐 먹을까요?", "오늘 저녁에 뭐 먹을까요? 국수는 어때요?", True),
        ("오늘 저녁에 뭐 먹을까요?", "질문: 오늘 저녁에 뭐 먹을까요?\n답: 국수요.", True),
        ("대한민국의 수도 이름은?", "대한민국의 수도 이름은 서울입니다.", False),
        ("안녕하세요", "안녕하세요", False),
        ("고백", "고백해 보세요.", False),
        ("국수와 김밥 중에 뭐가 좋아?", "김밥", False),
        ("", "", False),
    ],
)
def test_echo(prompt, reply, echoes):
    assert bool(marked(Echo, reply, prompt)) == echoes


def test_the_dialog_task_finds_the_faults_that_were_written_into_the_examples():
    rows = [json.loads(line) for line in DIALOG.read_text("utf-8").splitlines()]
    columns = [[row[name] for row in rows] for name in ("prediction", "references", "source")]
    result = koeval.evaluate(*columns[:2], sources=columns[2], task="dialog", intervals=False)
    written = {"repetition": 3, "foreign_script": 3, "leftover": 3, "mixed_speech": 3, "echo": 2}
    assert {name: result.rows[name].sum() for name in written} == written  # resources/README.md


def test_compression_counts_characters_but_not_spaces():
    sources = ["가나다 라마바", "가나다라 마바사아"]
    result = koeval.evaluate(["가 나", "가나"], sources=sources, metrics=["compression"])
    assert result["compression"].value == (6 / 2 + 8 / 2) / 2


def test_copied_is_the_share_of_morphemes_in_long_enough_runs():
    source, summary = "사과 포도 수박 참외 딸기 감자", "사과 포도 수박 참외 양파 감자"
    specs = ["copied", "copied:run=1", "copied:run=5"]
    result = koeval.evaluate([summary], sources=[source], metrics=specs)
    assert [result[spec].value for spec in specs] == [4 / 6, 5 / 6, 0]
    assert marked(Copied, summary, source) == ["사과 포도 수박 참외"]


@pytest.mark.parametrize("spec", ["compression", "copied"])
def test_an_empty_summary_has_no_extractiveness(spec):
    assert math.isnan(koeval.evaluate([""], sources=["비가 온다."], metrics=[spec])[spec].value)
