"""What chat models put around an answer. The texts are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import score

import koeval
from koeval._text.unwrapping import EVERYTHING, unwrapped

ANSWER = "구청이 도서관을 새로 열었다."


@pytest.mark.parametrize(
    "wrapped",
    [
        f"<think>짧게 쓰자.</think>\n\n{ANSWER}",
        f"프롬프트가 연 생각이다.\n</think>\n{ANSWER}",
        f"<thought>\n짧게 쓰자.\n</thought>\n\n{ANSWER}",
        f"틀이 연 생각이다.</thought>{ANSWER}",
        f"<think>하나</think><think>둘</think> {ANSWER}",
        "**구청**이 *도서관*을 ***새로*** 열었다.",
        "구청이 [도서관](https://example.org/a)을 `새로` 열었다[1][2].",
        "구청이 도서관을 새로 열었다.【4:0†source】",
        f"1. {ANSWER}",
        f"> - {ANSWER}",
        f"• {ANSWER}",
        f"```markdown\n- {ANSWER}\n```",
        f"## 요약\n\n{ANSWER}",
        f"**요약:** {ANSWER}",
        f"네, 알겠습니다! 다음은 보내 주신 글의 요약입니다:\n\n{ANSWER}",
        f"소식을 한 줄로 정리해 드릴게요. {ANSWER}",
        f"{ANSWER}\n\n더 궁금한 점이 있으시면 언제든 말씀해 주세요! 😊",
        f"<think>음</think>\n핵심은 다음과 같습니다.\n* {ANSWER}\n\n영어로도 옮겨 드릴까요?",
    ],
)
def test_the_answer_is_what_stays(wrapped):
    assert unwrapped(wrapped, EVERYTHING).text == ANSWER


def test_bold_closes_before_a_particle():
    assert unwrapped('**"배송"**은 빠르다', EVERYTHING).text == '"배송"은 빠르다'


@pytest.mark.parametrize(
    "text",
    [
        "3*4=12이고 5*6=30이다. 2**3과 3**2는 다르다.",
        "김*수와 이*희, 박**과 최**의 번호는 010-****-1234다.",
        "2026. 3. 14. 행사가 열린다.",
        "3. 14. 행사가 열린다.",
        "3.",
        "-5도까지 내려간다.",
        "#Person1#은 2~3일, #Person2#는 4~5일 쉰다.",
        "정답은 [3]이고 a[1]은 구간 [0, 1]에 있다.",
        "코드는 이렇다\n```python\n# 주석\nx = [1]\n- 1\n```",
        "김 과장이 회의 내용을 정리했습니다.\n발표는 내일입니다.",
        "피타고라스 정리입니다.\n직각삼각형에 쓰입니다.",
        "네.\n가능합니다.",
        "단수는 내일입니다. 자세한 사항은 관리실로 문의해 주세요.",
        "다음은 요청하신 요약입니다:",
    ],
)
def test_what_only_looks_like_wrapping_stays(text):
    assert unwrapped(text, EVERYTHING).text == text


PIECES = ["**", "*", "\n", "- ", "1. ", "# ", "`", "```", "<think>", "</think>", "[1]", "가", " "]


@given(st.lists(st.sampled_from([*PIECES, "요약:", "|", "---", "드릴까요?"]), max_size=30))
def test_every_letter_can_be_found_again(pieces):
    answer = unwrapped("".join(pieces), EVERYTHING)
    assert [answer.quote(n, n + 1) for n in range(len(answer.text))] == list(answer.text)


@pytest.mark.parametrize("spec", ["rouge1", "rouge1@word", "chrf", "accuracy"])
def test_reasoning_is_never_scored(spec):
    wrapped = f"<think>무엇을 쓸까</think>{ANSWER}"
    result = koeval.evaluate([wrapped], [ANSWER], [spec])
    assert result[spec].value == 1
    assert result.rows["prediction"][0] == wrapped
    assert "unwrap:reasoning" in result[spec].signature
    assert any("1 of 1 rows have a reasoning block" in each for each in result.warnings)
    off = score(spec, [wrapped], [ANSWER], unwrap=False)
    assert off.value < 1 and "unwrap:none" in off.signature


def test_an_unclosed_block_is_an_empty_answer():
    result = koeval.evaluate([f"<think>{ANSWER}"], [ANSWER], ["rouge1", "leftover"])
    assert (result["rouge1"].value, result["leftover"].value) == (0, 1)
    assert any("never closed" in each for each in result.warnings)


def test_pretokenized_text_and_profiles_are_never_unwrapped():
    rows = ["<think> 가 </think> 나"], ["나"]
    assert score("wer@pretokenized", *rows).value == 3
    assert koeval.evaluate(*rows, profile="dacon")["rouge1@dacon"].value < 1


def test_an_announcement_goes_in_the_summarization_task_only():
    rows = [f"다음은 기사의 요약입니다.\n\n{ANSWER}"], [ANSWER]
    assert koeval.evaluate(*rows, task="summarization")["chrf"].value == 1
    assert score("chrf", *rows).value < 1


def test_notes_stand_in_the_text_as_it_was_given():
    prediction = "<think>세어 보자</think>\n1. **학생** 4명이 왔다."
    [note] = koeval.explain(prediction, "학생 세 명이 왔다.", "number_error").notes
    assert prediction[note.start : note.end] == note.text == "4명"


def test_the_command_can_turn_it_off(command, tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        "prediction,reference\n<think>음</think>가,가\n", "utf-8"
    )
    arguments = ("score", path, "-m", "accuracy", "--format=json")
    assert list(command(*arguments).values().values()) == [1]
    assert list(command(*arguments, "--no-unwrap").values().values()) == [0]


@pytest.mark.parametrize(
    "closing",
    [
        "교환을 원하시면 14일 안에 새 상품을 보내 드리겠습니다.",
        "반품을 원하시면 전액 돌려드리겠습니다.",
        "궁금하시면 1588-0000으로 알려 주세요.",
        "배송비는 무료이며, 더 궁금하시면 말씀해 주세요.",
        "주문을 취소해 드릴까요?",
    ],
)
def test_a_closing_that_says_something_stays(closing):
    assert unwrapped(f"{ANSWER} {closing}", EVERYTHING).text == f"{ANSWER} {closing}"
    assert unwrapped(f"{ANSWER} 3줄로 줄여 드릴까요?", EVERYTHING).text == ANSWER


@pytest.mark.parametrize("opening", ["전액 환불됨을 알려 드립니다.", "7일 뒤에 알려 드리겠습니다."])
def test_an_opening_that_says_something_stays(opening):
    assert unwrapped(f"{opening} {ANSWER}", EVERYTHING).text == f"{opening} {ANSWER}"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("6. 25 전쟁", "6. 25 전쟁"),
        ("3. 1절", "3. 1절"),
        ("1. 21 사태", "1. 21 사태"),
        ("- 8. 15 광복", "8. 15 광복"),
        ("1. 3월에 열었다", "3월에 열었다"),
        ("1. 10 kg\n2. 20 kg", "10 kg\n20 kg"),
    ],
)
def test_a_spaced_date_is_no_list(text, answer):
    assert unwrapped(text, EVERYTHING).text == answer


RAW_TRANSCRIPT = "b/ 아/ (2명)/(두 명)이 나+ 나중에 n/ (3시)/(세 시)에 와요* l/"


@pytest.mark.parametrize("said", ["2명이", "두 명이"])
@pytest.mark.parametrize("time", ["3시에", "세 시에"])
def test_either_spelling_of_a_transcript_is_right(said, time):
    result = koeval.evaluate([f"아, {said} 나 나중에 {time} 와요."], [RAW_TRANSCRIPT], task="asr")
    assert [each.value for each in result.scores] == [0, 0, 0, 0]


def test_each_pair_of_spellings_is_chosen_where_it_stands():
    result = koeval.evaluate(["3 더하기 삼"], ["(3)/(삼) 더하기 (3)/(삼)"], task="asr")
    assert result["cer"].value == 0


def test_the_asr_task_counts_words_and_numbers_but_no_punctuation():
    rows = ["눈이 와요. 3.5도예요!"], ["비가 와요 35도예요"]
    assert koeval.evaluate(*rows, task="asr")["cer"].value == pytest.approx(3 / 11)
    assert koeval.evaluate(*rows, task="asr", unwrap=False)["cer"].value == pytest.approx(5 / 11)


def test_transcript_marks_outside_the_asr_task_give_a_warning():
    result = koeval.evaluate(["아 2명이"], [RAW_TRANSCRIPT], ["cer"])
    assert any("KsponSpeech" in each for each in result.warnings)
