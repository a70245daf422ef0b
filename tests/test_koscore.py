"""KoScore. The sentences are model-written, and expected values come from its formula."""

import json
import math
import re
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import koeval
from koeval._corpus import Row
from koeval._korean.comparing.koscore import VERSIONS, Features, Weights, koscore
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval.metrics import Batch, KoScore

VIEW = TextView(Tokenizer("morpheme"), AnalysisCache())
SUMMARIES = Path(__file__).parents[1] / "resources" / "summaries.jsonl"


def batch(prediction, *references, view=VIEW):
    return Batch([Row("", "", prediction, references)], view)


def score(prediction, *references):
    return KoScore().values(batch(prediction, *references))[0, 0]


def parts(prediction, reference, view=VIEW):
    return Features(*KoScore().values(batch(prediction, reference, view=view))[0, 1:])


@pytest.mark.parametrize(
    "text",
    [
        "비가 온다.",
        "네",
        "...",
        "Hello!",
        "ㅋㅋㅋ",
        "3명은 갔고 5명은 안 갔다. 철수가 영희를 봤다.",
    ],
)
def test_identical_text_scores_one(text):
    assert score(text, text) == 1
    assert score(text, "전혀 다른 문장이다.", text) == 1


@pytest.mark.parametrize("prediction", ["", " ", "...", "고양이"])
def test_nothing_in_common_scores_zero(prediction):
    assert score(prediction, "비가 온다.") == 0


def test_an_empty_prediction_scores_zero_even_against_an_empty_reference():
    assert score("", "") == 0


def test_the_formula():
    weights = Weights(
        phrasing=0.25, differences=0.5, awkwardness=0.2, unfinished=0.1, ceiling=0.2, encoder=0
    )
    plain = (0.75 * (2 / 3) + 0.25 * 0.4) * (1 - 0.5 * 0.2) * (1 - 0.2 * 0.5) * (1 - 0.1)
    capped = 0.2 * math.tanh(plain / 0.2)
    features = np.array([Features(1, 0.5, 0.4, 0.2, 0.5, 1, share) for share in (0, 1, 1 / 4)])
    assert koscore(features, weights) == pytest.approx([plain, capped, math.sqrt(plain * capped)])


def test_the_parts():
    found = parts("사과 포도", "사과 포도 수박")
    assert found.precision == 1
    assert found.phrasing == 2 * 3 / (3 + 5)  # 사과, 과포 and 포도, of 3 bigrams and 5
    assert found.differences == 1 / (1 + 4)  # 수박


def test_a_shared_syllable_earns_its_share_but_a_shared_digit_nothing():
    assert parts("학생", "학교").precision == 1 / 2
    assert parts("1234", "1243").precision == 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("학생 세 명이 왔다.", "학생 3명이 왔습니다."),
        ("관객이 1만 5천 명이다.", "관객이 15,000명이다."),
        ("학교에 안 갔다.", "학교에 가지 않았다."),
        ("남성이 자동차를 샀다.", "남자가 차량을 구입했다."),
        ("경찰이 도둑을 잡았다.", "도둑을 경찰이 잡았다."),
    ],
)
def test_content_is_the_same_however_it_is_put(one, other):
    found = parts(one, other)
    assert (found.precision, found.recall, found.contradicted) == (1, 1, 0)


def test_a_rare_word_counts_for_more():
    reference = "사람이 해파리를 보았다."
    assert parts("해파리를 보았다.", reference).recall > parts("사람이 보았다.", reference).recall


def test_breaking_off_costs():
    assert parts("아이가 공원에서 놀고", "아이가 공원에서 논다.").unfinished == 1
    assert parts("아이가 공원에서 놀아요", "아이가 공원에서 논다.").unfinished == 0
    assert parts("공원의 아이", "공원에서 노는 아이").unfinished == 0


@pytest.mark.parametrize(
    "broken",
    [
        "경찰이 어제 서울에서 도둑 다섯 명을 잡았다.",
        "경찰이 어제 서울에서 도둑 세 명을 잡지 못했다.",
        "경찰이 어제 부산에서 도둑 세 명을 잡았다.",
        "도둑 세 명이 어제 서울에서 경찰을 잡았다.",
    ],
)
def test_a_paraphrase_outranks_a_near_copy_with_a_broken_fact(broken):
    reference = "경찰이 어제 서울에서 도둑 세 명을 잡았다."
    paraphrase = "절도범 3명이 어제 서울에서 경찰에 체포되었습니다."
    assert score(broken, reference) <= 0.2 < score(paraphrase, reference)


def test_a_broken_fact_cannot_hide_behind_another_reference():
    reference = "시는 다음 달부터 심야 버스 노선을 낮과 같은 요금으로 4개 운행한다."
    vague = "시는 다음 달부터 심야 버스 노선을 운행한다."
    assert score(reference.replace("4", "9"), reference, vague) <= 0.2


def test_a_broken_fact_weighs_by_its_share_of_the_sentences():
    rest = " 날씨는 맑았다. 모두 즐거워했다. 행사는 무사히 끝났다."
    assert parts("학생 4명이 왔다." + rest, "학생 3명이 왔다." + rest).contradicted == 1 / 4


def test_notes_explain_the_score():
    prediction = "어제 학생 4명이 왔다."
    [notes] = KoScore().notes(batch(prediction, "학생 세 명이 도서관에 왔다."))
    assert [note[:3] for note in notes] == [
        ("extra", "어제", ""),
        ("match", "학생", ""),
        ("contradicted", "4명", "세 명"),
        ("match", "오", ""),
        ("missed", "", "세"),
        ("missed", "", "도서관"),
    ]
    assert [prediction[note.start : note.end] for note in notes[:4]] == [
        "어제",
        "학생",
        "4명",
        "왔",
    ]


def test_a_row_depends_on_itself_alone():
    rows = [json.loads(line) for line in SUMMARIES.read_text("utf-8").splitlines()][:24]
    predictions = [unicodedata.normalize("NFD", row["prediction"]) for row in rows]
    together = koeval.evaluate(predictions, [r["references"] for r in rows], metrics=["koscore"])
    alone = [score(row["prediction"], *row["references"]) for row in rows]
    assert together.rows["koscore"].tolist() == pytest.approx(alone)
    assert all(0 <= value <= 1 for value in alone)


def test_it_leads_the_summarization_task():
    result = koeval.evaluate(["비가 온다."], ["비가 내린다."], task="summarization")
    assert result.to_frame()["metric"].iloc[0] == "koscore"


def test_mecab_has_no_fluency_to_offer():
    pytest.importorskip("mecab_ko")
    view = TextView(Tokenizer("morpheme", analyzer="mecab"), AnalysisCache())
    found = parts("도둑이 경찰을 잡았다.", "경찰이 도둑을 잡았다.", view)
    assert (found.precision, found.awkwardness, found.contradicted) == (1, 0, 1)


def test_version_1_keeps_its_weights_and_the_signature_names_them():
    assert VERSIONS[1][:5] == (0.34, 0.46, 0.22, 0.14, 0.2)
    spec = "koscore:version=1"
    signature = koeval.evaluate(["비가 온다"], ["눈이 온다"], [spec])[spec].signature
    assert re.search(r"\|version:1\|model:none\|weights:[0-9a-f]{12}\|", signature)
    with pytest.raises(koeval.InputError, match="version"):
        koeval.evaluate(["비가 온다"], ["눈이 온다"], ["koscore:version=9"])


def test_other_weights_give_another_signature(monkeypatch):
    def signature():
        return koeval.evaluate(["비가 온다"], ["눈이 온다"], ["koscore"])["koscore"].signature

    before = signature()
    monkeypatch.setitem(VERSIONS, 1, VERSIONS[1]._make([0.35, *VERSIONS[1][1:]]))
    assert signature() != before
