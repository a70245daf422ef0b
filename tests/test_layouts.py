"""The files of other tools give the rows that they mean. The texts are model-written."""

import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import write_jsonl

import koeval
from koeval import InputError
from koeval._input import ReadOptions, corpus_of, frame_of, read_corpus, read_texts, system_names

SAID = ["해가 일찍 떴다", "논에 물을 댔다"]
GOLD = ["해가 벌써 떴다", "논에 물을 가득 댔다"]
PAIRS = [(said, (gold,)) for said, gold in zip(SAID, GOLD, strict=True)]


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        path = tmp_path / name
        if name.endswith(".jsonl"):
            return write_jsonl(path, content)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        path.write_text(text, encoding="utf-8")
        return path

    return write


def read(*files, gold=(), sources=None, **layout):
    """The corpus, which must also come back whole from its data frame."""
    corpus = read_corpus(system_names(files), gold, sources, ReadOptions(**layout))
    corpus.rows = list(corpus.rows)
    again = corpus_of(frame_of(corpus))
    assert [row._replace(extras={}) for row in again.rows] == [
        row._replace(extras={}) for row in corpus.rows
    ]
    assert again.layout == corpus.layout
    return corpus


def pairs(corpus):
    return [(row.prediction, row.references) for row in corpus.rows]


def column(corpus, name):
    return [getattr(row, name) for row in corpus.rows]


@pytest.mark.parametrize("shape", ["{0} {1}", "{0}\t{1}", "{0} :: {1}", "{1} ({0})", "{1}\t({0})"])
@pytest.mark.parametrize(
    "ids",
    [
        ("104_003_0019", "104_003_0020"),
        ("utt1", "utt2"),
        ("f01-a7", "m02-b1"),
        ("0001", "0002"),
        ("화자1_001", "화자2_001"),
        ("1272-128104-0000", "1272-128104-0001"),
        ("Speech_01/Speech_000001.pcm", "Speech_01/Speech_000002.pcm"),
    ],
)
def test_transcripts_are_joined_on_their_ids(file, shape, ids):
    said = file("said.txt", "\n".join(map(shape.format, ids, SAID)) + "\n\n")
    gold = file("text", "\n".join(map(shape.format, ids[::-1], GOLD[::-1])))
    corpus = read(said, gold=[gold])
    assert (pairs(corpus), column(corpus, "id"), corpus.warnings) == (PAIRS, list(ids), [])
    assert "transcript" in corpus.layout and "joined on ids" in corpus.layout


def test_an_utterance_may_be_silent_but_not_lack_its_id(file):
    assert column(read(file("a.txt", "a_1 네\na_2\n")), "prediction") == ["네", ""]
    assert column(read(file("a.trn", "네 (x)\n(y)\n")), "prediction") == ["네", ""]
    with pytest.raises(InputError, match="line 3 is not 'id text'"):
        read(path := file("a.txt", "a_1 네\na_2 예\n아니요\n"))
    assert column(read(path, prediction=["line"]), "prediction")[0] == "a_1 네"


@pytest.mark.parametrize(
    "lines",
    [
        ["GPT-4 모델이 나왔다", "COVID-19 환자가 줄었다"],
        ["2026-03-01 삼일절", "2026-05-05 어린이날"],
        ["첫 논문이다 (2019)", "둘째 논문이다 (2021)"],
        ["1. 물을 끓인다", "2. 면을 넣는다"],
        ["A1", "B2"],
        ["H2O2 용액을 붓는다"],
        ["010-1234-5678 로 연락하세요"],
        ["max_length 값을 늘린다", "top_p 값을 줄인다"],
        ["5G 요금이 올랐다", "비가 온다", "눈이 온다"],
    ],
)
def test_a_sentence_keeps_its_first_and_last_word(file, lines):
    assert column(read(file("a.txt", "\n".join(lines))), "prediction") == lines


def test_numbers_that_may_be_ids_are_named(file):
    path = file("a.txt", "1 네\n2 예\n")
    assert "--id-column id" in read(path).warnings[0]
    assert column(read(path, id="id"), "prediction") == ["네", "예"]


def test_a_fairseq_log_gives_the_best_hypotheses_in_the_input_order(file):
    log = ["2026-01-01 | INFO | fairseq_cli.generate | loading"]
    for n in (1, 0):
        log += [f"S-{n}\tsource {n}", f"T-{n}\t{GOLD[n]}", f"H-{n}\t-0.1\t▁해 가"]
        log += [f"D-{n}\t-0.1\t{SAID[n]}", f"P-{n}\t-0.1", f"H-{n}\t-0.9\t둘", f"D-{n}\t-0.9\t둘"]
    corpus = read(file("generate.log", "\n".join([*log, "Generate test with beam=5: BLEU4 = 1"])))
    assert (pairs(corpus), column(corpus, "source")) == (PAIRS, ["source 0", "source 1"])
    only = file("h.txt", f"H-1\t-1e-3\t{SAID[1]}\nH-0\t-2.5\t{SAID[0]}\n")
    assert pairs(read(only, gold=[file("gold.txt", "\n".join(GOLD))])) == PAIRS


def spoken(key):
    return [{key: "P01", "utterance": "뭐 해"}, {key: 2, "utterance": "밥 먹어"}]


@pytest.mark.parametrize(
    "record",
    [
        {"input": {"conversation": spoken("speaker")}, "output": "요약"},
        {"body": {"dialogue": spoken("participantID"), "summary": "요약"}},
        {"dialogue": spoken("화자"), "prediction": "요약"},
        {"dialogue": str(spoken("speaker_id")), "prediction": "요약"},
    ],
)
def test_speakers_are_kept(file, record):
    assert column(read(file("a.json", [record])), "source") == ["P01: 뭐 해\n2: 밥 먹어"]


CONTEXTS = ["문은 아홉 시에 연다.", "월요일은 쉰다."]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    "names",
    [
        ("question", "contexts", "answer", "ground_truth"),
        ("user_input", "retrieved_contexts", "response", "reference"),
        ("input", "retrieval_context", "actual_output", "expected_output"),
        ("query", "documents", "prediction", "target"),
    ],
)
def test_contexts_are_the_source_and_the_question_the_history(tmp_path, names, suffix):
    question = "이 가게는 도대체 아침 몇 시에 문을 열고 어느 요일에 쉬는지 알려 주시겠어요?"
    cells = [[question] * 2, [[], CONTEXTS], SAID, GOLD]
    frame = pd.DataFrame({**dict(zip(names, cells, strict=True)), "context": None})
    path = tmp_path / f"a.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix}")(path, index=False)
    corpus = read(path)
    assert (pairs(corpus), corpus.warnings) == (PAIRS, [])
    assert column(corpus, "source") == ["", "\n".join(CONTEXTS)]
    assert column(corpus, "history") == [(("user", question),)] * 2


def test_a_question_alone_is_the_source_until_another_file_has_contexts(file):
    path = file("a.jsonl", [{"question": "언제 여나요?", "prediction": "아홉 시"}])
    assert read(path).rows[0][4:8] == ("언제 여나요?", None, {}, ())
    [row] = read(path, sources=file("s.txt", CONTEXTS[0])).rows
    assert (row.source, row.history) == (CONTEXTS[0], (("user", "언제 여나요?"),))


def test_contexts_that_cannot_be_read_are_named(file):
    path = file("a.jsonl", [{"question": "언제?", "contexts": [{"k": "가"}], "answer": "곧"}])
    assert "'question' is read as the source, and not 'contexts'" in read(path).warnings[0]


def harness(filter, texts=SAID):
    return [
        {"doc_id": n, "doc": {}, "target": GOLD[n], "filtered_resps": [text], "filter": filter}
        for n, text in enumerate(texts)
    ]


def test_each_filter_of_the_harness_is_a_system(file):
    base = file("base.jsonl", harness("strict") + harness("loose", GOLD))
    assert column(read(base), "system") == ["strict", "strict", "loose", "loose"]
    assert pairs(read(base))[:2] == PAIRS
    both = read(base, file("tuned.jsonl", harness("none")))
    assert column(both, "system")[::2] == ["base/strict", "base/loose", "tuned"]


def test_llama_factory(file):
    rows = [{"prompt": "써라", "predict": said, "label": gold} for said, (gold,) in PAIRS]
    assert pairs(read(file("a.jsonl", rows))) == PAIRS


def test_a_map_of_answers_against_a_korquad_file(file):
    qas = [
        {"id": "7-0", "question": "언제?", "answers": [{"text": "아홉 시"}, {"text": "9시"}]},
        {"id": "7-1", "question": "쉬는 날은?", "answers": [{"text": "월요일"}]},
    ]
    article = {"title": "가게", "paragraphs": [{"context": CONTEXTS[0], "qas": qas}]}
    gold = file("dev.json", {"version": "1", "data": [article]})
    corpus = read(file("a.json", {"7-1": "화요일", "7-0": "아홉"}), gold=[gold])
    assert pairs(corpus) == [("화요일", ("월요일",)), ("아홉", ("아홉 시", "9시"))]
    assert corpus.rows[1].source == CONTEXTS[0] and corpus.rows[1].history == (("user", "언제?"),)
    assert corpus.warnings == []
    corpus = read(file("a.json", {"7-1": "화요일"}), gold=[gold])
    assert column(corpus, "prediction") == ["화요일", ""]
    assert "does not answer 1 questions" in corpus.warnings[0]
    with pytest.raises(InputError, match="missing from"):
        read(file("a.json", {"8-0": "화요일"}), gold=[gold])


def test_other_maps_and_squad_rows(file):
    said = file("a.json", {"q1": SAID[0], "q2": SAID[1]})
    assert pairs(read(said, gold=[file("b.json", {"q2": GOLD[1:], "q1": GOLD[0]})])) == PAIRS
    keyed = {str(n): {"prediction": SAID[n], "gold": GOLD[n]} for n in (0, 1)}
    assert pairs(read(file("c.json", keyed))) == PAIRS
    answers = [{"text": np.array([text])} for text in GOLD]
    rows = pd.DataFrame({"id": ["q1", "q2"], "question": "왜?", "answers": answers})
    assert pairs(read(said, gold=[rows])) == PAIRS


def request(n, **changes):
    body = {"choices": [{"message": {"role": "assistant", "content": SAID[n]}}]}
    response = {"status_code": 200, "body": body}
    return {"id": f"r{n}", "custom_id": f"t{n}", "response": response, "error": None} | changes


def test_a_batch_is_joined_on_the_callers_ids(file):
    gold = file("b.jsonl", [{"id": n, "custom_id": f"t{n}", "gold": GOLD[n]} for n in (1, 0)])
    assert pairs(read(file("a.jsonl", [request(0), request(1)]), gold=[gold])) == PAIRS
    failed = request(1, response=None, error={"code": "expired"})
    with pytest.raises(InputError, match=r"line 2: the request 't1' failed.*expired"):
        read(file("a.jsonl", [request(0), failed]))


@pytest.mark.parametrize(
    "body",
    [
        {"status": "incomplete", "output": [{"type": "reasoning", "summary": []}]},
        {"status": "incomplete", "output": []},
        {"choices": [{"finish_reason": "length", "message": {"role": "assistant"}}]},
    ],
)
def test_a_request_that_was_cut_off_before_its_reply_has_an_empty_one(file, body):
    cut = request(1, response={"status_code": 200, "body": body})
    assert column(read(file("a.jsonl", [cut])), "prediction") == [""]


def test_logickor_has_a_reference_for_each_turn(file):
    record = {"id": 5, "questions": ["하나", "둘"], "outputs": SAID, "references": [None, GOLD[1]]}
    path = file("a.jsonl", [record])
    corpus = read(path)
    assert pairs(corpus) == [(SAID[0], ()), PAIRS[1]]
    assert column(corpus, "group") == ["5", "5"]
    assert [turn.text for turn in corpus.rows[1].history] == ["하나", SAID[0], "둘"]
    assert pairs(read(path, turns="all")) == pairs(corpus)
    assert pairs(read(path, prediction=["outputs[0]"])) == [(SAID[0], ())]
    assert pairs(read(path, prediction=["outputs[1]"])) == [PAIRS[1]]


@pytest.mark.parametrize(
    "cell",
    [
        "[np.str_('가\\n나'), np.str_(\"다'\")]",
        "array(['가\\n나', \"다'\"], dtype=object)",
        "['가\\n나' None\n \"다'\"]",
        "('가\\n나', \"다'\")",
        '["가\\n나", null, "다\'"]',
        "['가\\n나', nan, \"다'\"]",
    ],
)
def test_lists_saved_into_a_cell(tmp_path, cell):
    frame = pd.DataFrame({"prediction": ["가"], "references": [cell], "source": [cell]})
    frame.to_csv(tmp_path / "a.csv")
    [row] = read(tmp_path / "a.csv").rows
    assert (row.references, row.source) == (("가\n나", "다'"), "가\n나\n다'")


@pytest.mark.parametrize("cell", ["[1, 2]", '["속보"] 비', '("네" "예")', '("네")', "['가']['나']"])
def test_brackets_in_a_text_make_no_list(file, cell):
    assert pairs(read(file("a.jsonl", [{"pred": "가", "ref": cell}]))) == [("가", (cell,))]


def test_predictions_that_were_each_saved_as_a_list_of_one(tmp_path):
    pd.DataFrame({"pred": [[text] for text in SAID], "ref": GOLD}).to_csv(tmp_path / "a.csv")
    assert pairs(read(tmp_path / "a.csv")) == PAIRS


@pytest.mark.parametrize("labels", [[0, 1], ["긍정", "부정"], ["배송 문의"] * 2, [True, False]])
def test_a_class_is_no_reference(file, labels):
    frame = pd.DataFrame({"prediction": SAID, "label": labels})
    corpus = read(frame)
    assert column(corpus, "references") == [(), ()]
    assert "'label' seems to hold classes" in corpus.warnings[0]
    assert pairs(read(frame.assign(answer=GOLD))) == PAIRS
    assert column(read(frame, reference=["label"]), "references")[0] == (str(labels[0]),)
    with pytest.raises(InputError, match="seems to hold classes"):
        read(frame[["prediction"]], gold=[frame[["label"]]])


@pytest.mark.parametrize(
    ("predictions", "labels"),
    [
        (SAID, GOLD),
        (["긍정", "긍정"], ["부정", "중립"]),
        ([2, 2], [0, 1]),
        (["수도는 서울입니다", "아마 대구입니다"], ["서울", "부산"]),
    ],
)
def test_a_label_that_the_predictions_aim_at_is_the_reference(predictions, labels):
    corpus = read(pd.DataFrame({"prediction": predictions, "label": labels}))
    assert column(corpus, "references") == [(str(label),) for label in labels]


def test_a_model_is_fitted_to_texts_and_not_their_classes():
    assert read_texts(pd.DataFrame({"text": GOLD, "label": [0, 1]})) == GOLD


def test_a_prompt_is_no_systems_name():
    frame = pd.DataFrame({"system": ["짧게 답하라", "You are kind"], "prediction": SAID})
    assert len(set(column(read(frame), "system"))) == 1
    assert "'system' seems to hold prompts" in read(frame).warnings[0]
    assert column(read(frame.assign(model=["가", "나"])), "system") == ["가", "나"]
    assert len(set(column(read(frame.assign(system="")), "system"))) == 1
    names = ["업스테이지 솔라", "KoBART base (beam 4)"]
    assert column(read(frame.assign(system=names)), "system") == names


@pytest.mark.parametrize("names", [["wiki-ko", "news_2020"], ["연합뉴스"] * 2, ["flores"] * 2])
def test_a_corpus_name_is_no_source(names):
    corpus = read(pd.DataFrame({"src": names, "prediction": SAID}))
    assert column(corpus, "source") == [None, None]
    assert "'src' seems to hold names" in corpus.warnings[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"source": ["안녕", "고마워"]},
        {"source": ["太阳升起来了", "给田里灌了水"]},
        {"source": ["안녕"] * 2, "model": ["가", "나"]},
        {"source": ["apple", "pear"], "prediction": ["사과", "배"]},
    ],
)
def test_a_short_source_is_still_a_source(columns):
    corpus = read(pd.DataFrame({"prediction": SAID} | columns))
    assert column(corpus, "source") == columns["source"]


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


def test_merged_cells_fill_their_rows(tmp_path):
    rows = [
        ["결과"],
        ["번호", "정답", "모델", "예측"],
        [1, GOLD[0], "가", SAID[0]],
        [None, None, "나", SAID[1]],
        ["이상입니다"],
    ]
    corpus = read(workbook(tmp_path / "a.xlsx", rows, ["A1:D1", "A3:A4", "B3:B4", "A5:D5"]))
    assert [row[:4] for row in corpus.rows] == [
        ("가", "1", SAID[0], (GOLD[0],)),
        ("나", "1", SAID[1], (GOLD[0],)),
    ]
    assert [each.partition("are ")[2] for each in corpus.warnings] == ["left out: 5."]


def test_merged_headers(tmp_path):
    rows = [["번호", "정답", "예측"], [None, None, "가", "나"], [1, GOLD[0], *SAID]]
    path = workbook(tmp_path / "a.xlsx", rows, ["A1:A2", "B1:B2", "C1:D1"])
    assert [(row.system, row.prediction) for row in read(path).rows] == [
        ("가", SAID[0]),
        ("나", SAID[1]),
    ]
    assert pairs(read(path, prediction=["가"])) == PAIRS[:1]
    rows = [["예측", "정답"], [SAID[0], *GOLD], [SAID[1], GOLD[1]]]
    path = workbook(tmp_path / "a.xlsx", rows, ["B1:C1"])
    assert column(read(path), "references") == [tuple(GOLD), (GOLD[1],)]


WIDE = {
    "parts above": {("예측", "가"): SAID, ("예측", "나"): GOLD, ("정답", ""): GOLD},
    "systems above": {("가", "예측"): SAID, ("나", "예측"): GOLD, ("자료", "정답"): GOLD},
    "side by side": {
        (system, part): texts
        for system, said in (("가", SAID), ("나", GOLD))
        for part, texts in (("prediction", said), ("reference", GOLD))
    },
    "one system": {("prediction", "가"): SAID, ("reference", "사람"): GOLD},
    "under one name": {("결과", "prediction"): SAID, ("결과", "reference"): GOLD},
}


@pytest.mark.parametrize("columns", WIDE.values(), ids=WIDE)
@pytest.mark.parametrize("index", [None, "id"])
@pytest.mark.parametrize("form", ["frame", "xlsx", "csv"])
def test_columns_of_two_levels(tmp_path, columns, index, form):
    origin = frame = pd.DataFrame(columns, index=pd.Index(["x", "y"], name=index))
    if form != "frame":
        (frame.to_csv if form == "csv" else frame.to_excel)(origin := tmp_path / f"a.{form}")
    corpus = read(origin)
    step = 2 if len(columns) > 2 else 1
    assert pairs(corpus)[::step] == PAIRS
    assert column(corpus, "id")[::step] == (["x", "y"] if index else ["1", "2"])
    assert step == 1 or column(corpus, "system") == ["가", "나"] * 2


@pytest.mark.parametrize("form", ["xlsx", "csv"])
def test_levels_that_have_names(tmp_path, form):
    long = pd.DataFrame(
        {"id": [1, 2] * 2, "model": list("aabb"), "pred": SAID * 2, "ref": GOLD * 2}
    )
    pivot = long.pivot(index="id", columns="model")
    named = pd.DataFrame(WIDE["systems above"]).rename_axis(columns=["model", "part"])
    for frame in (pivot, named):
        (frame.to_csv if form == "csv" else frame.to_excel)(path := tmp_path / f"a.{form}")
        assert pairs(read(path))[::2] == PAIRS
        assert len(set(column(read(path), "system"))) == 2


def test_two_levels_away_from_the_corner_and_no_longer_merged(file):
    path = file("a.csv", f",,,,\n,,예측,,정답\n,,가,나,\n,0,{SAID[0]},{SAID[1]},{GOLD[0]}\n")
    assert pairs(read(path)) == [(said, (GOLD[0],)) for said in SAID]


def test_a_text_that_is_a_columns_name_makes_no_header(file):
    assert len(read(file("a.csv", "예측,정답\n요약,요약\n비,눈\n해,달\n")).rows) == 3


def test_an_index_of_two_levels(tmp_path):
    index = pd.MultiIndex.from_product([["가", "나"], [1, 2]], names=["system", "id"])
    pd.DataFrame({"pred": SAID * 2, "ref": GOLD * 2}, index).to_excel(tmp_path / "a.xlsx")
    corpus = read(tmp_path / "a.xlsx")
    assert (pairs(corpus), column(corpus, "system")) == (PAIRS * 2, ["가", "가", "나", "나"])


def test_empty_cells_never_reach_the_parser(tmp_path, monkeypatch):
    from openpyxl.worksheet._reader import WorkSheetParser

    plain = workbook(tmp_path / "a.xlsx", [["예측", "정답"], *zip(SAID, GOLD, strict=True)])
    empty = "".join(f'<row r="{n}"><c r="XFD{n}" s="0"/></row>' for n in range(4, 200_000))
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).decode().replace("</sheetD", f"{empty}</sheetD"))
    parsed, parse = [], WorkSheetParser.parse_row
    monkeypatch.setattr(WorkSheetParser, "parse_row", lambda *a: parsed.append(1) or parse(*a))
    assert pairs(read(tmp_path / "b.xlsx")) == PAIRS
    assert len(parsed) < 20


def test_parquet_folders(tmp_path):
    frame = pd.DataFrame({"model": ["001", "나 다"], "pred": SAID, "ref": GOLD})
    frame.to_parquet(tmp_path / "split", partition_cols=["model"])
    (tmp_path / "split" / "_SUCCESS").touch()
    assert sorted(row[:1] + row[2:4] for row in read(tmp_path / "split").rows) == [
        ("001", *PAIRS[0]),
        ("나 다", *PAIRS[1]),
    ]
    (tmp_path / "parts").mkdir()
    frame[:1].to_parquet(tmp_path / "parts" / "part.9.parquet")
    frame[1:].to_parquet(tmp_path / "parts" / "part.10.parquet")
    assert pairs(read(tmp_path / "parts")) == PAIRS


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (None, ()),
        (float("nan"), ()),
        ([], ()),
        ([None], ()),
        (["", " "], ()),
        (["비", "", None, "\u200b"], ("비",)),
        ("", ("",)),
        ([""], ("",)),
    ],
)
def test_a_row_may_lack_references(file, given, kept):
    rows = [{"pred": "비", "ref": given}, {"pred": "눈", "ref": "눈"}]
    assert column(read(file("a.jsonl", rows)), "references") == [kept, ("눈",)]
    assert column(corpus_of(["비", "눈"], [given, "눈"]), "references") == [kept, ("눈",)]


def test_other_ways_to_lack_a_reference(file):
    assert pairs(read(file("a.csv", "pred,ref\n비,\n눈,눈\n")))[0] == ("비", ())
    late = [{"pred": "비"}] * 1500 + [{"pred": "눈", "gold": "눈"}, {"pred": "해"}]
    assert pairs(read(file("a.jsonl", late)))[-2:] == [("눈", ("눈",)), ("해", ())]
    gold = [file("r1.txt", "비\n\n"), file("r2.txt", "\n\n")]
    assert column(read(file("a.txt", "비\n눈\n"), gold=gold), "references") == [("비",), ()]


def test_references_that_cannot_be_meant():
    assert "All references are the same text" in corpus_of(SAID, ["미정", "미정"]).warnings[0]
    assert corpus_of({"가": SAID[:1], "나": SAID[1:]}, GOLD[:1]).warnings == []
    assert "lists of tokens" in corpus_of(SAID, [text.split() for text in GOLD]).warnings[0]
    assert corpus_of(["서울", "부산"], [["서울", "한양"], ["부산", "동래"]]).warnings == []
    with pytest.raises(InputError, match=re.escape('" ".join(tokens)')):
        corpus_of(SAID, [[text.split()] for text in GOLD])


def test_a_dict_of_columns_is_one_system():
    assert pairs(corpus_of({"prediction": SAID, "reference": GOLD})) == PAIRS
    assert pairs(corpus_of({"가": {"예측": SAID, "정답": GOLD}})) == PAIRS
    assert column(corpus_of({"pred1": SAID, "pred2": GOLD}), "system")[::2] == ["pred1", "pred2"]
    assert "scored as systems" in corpus_of({"source": GOLD, "pred": SAID}, GOLD).warnings[0]
    with pytest.raises(InputError, match="has 2 items, but reference has 1"):
        corpus_of({"prediction": SAID, "reference": GOLD[:1]})


def test_the_line_that_says_how_the_input_was_read(file):
    said, gold = file("a.csv", "id,예측\n1,비\n"), file("b.txt", "비\n")
    assert read(said, gold=[gold]).layout == (
        f"{said} (CSV): prediction '예측', id 'id'; paired by position with {gold} (a text a line)"
    )
    assert corpus_of(SAID, GOLD).layout == ""


def test_the_id_of_a_transcript_is_not_a_correct_word(file):
    said = file("said.txt", f"s_1 {SAID[0]}\ns_2 {SAID[1]}\n")
    gold = file("gold.txt", f"s_1 {GOLD[0]}\ns_2 {GOLD[1]}\n")
    assert koeval.evaluate(said, gold, ["wer"])["wer"].value == pytest.approx(2 / 7)


def test_a_plain_summary_beside_a_models_is_not_the_prediction(tmp_path):
    (path := tmp_path / "rows.csv").write_text("원문,요약,모델 요약\n비가 온다,비,눈\n", "utf-8")
    assert koeval.read(path)["prediction"].tolist() == ["눈"]
    path.write_text("원문,요약,GPT 요약\n비가 온다,비,눈\n", "utf-8")
    with pytest.raises(koeval.InputError, match="GPT 요약"):
        koeval.read(path)


@pytest.mark.parametrize(
    "names",
    [
        ("질문", "실제 응답", "예상 응답"),
        ("사용자 질문", "AI 답변", "모범 답변"),
        ("원문", "생성된 요약", "실제 요약"),
        ("원문", "요약B", "정답"),
        ("질문", "KoBART", "정답"),
        ("query", "generated_answer", "ground_truth_answer"),
        ("question", "actual", "expected"),
        ("inputs.query", "outputs.output", "reference.output"),
        ("inputs.question", "outputs.response", "reference_outputs.answer"),
        ("Q", "pred", "A"),
    ],
    ids="-".join,
)
def test_names_made_of_two_words(names):
    columns = dict(zip(names, [["해는?", "논은?"], SAID, GOLD], strict=True))
    corpus = read(pd.DataFrame({**columns, "비고": "다시 볼 것"}))
    assert (pairs(corpus), column(corpus, "source")) == (PAIRS, ["해는?", "논은?"])


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("질문,정답,비고,제목", "no column of predictions"),
        ("원문,정답,요약A,요약B", "any of '요약A', '요약B'"),
        ("Q,A,B,label", "any of 'A', 'B'"),
        ("질문,answer,ai_answer,reference", "any of 'answer', 'ai_answer'"),
    ],
)
def test_a_column_is_not_guessed_among_several(file, header, message):
    with pytest.raises(InputError, match=message):
        read(file("a.csv", f"{header}\n해는?,{SAID[0]},{SAID[1]},맑음\n"))


def test_a_verdict_is_no_prediction_and_colours_are_no_text():
    frame = pd.DataFrame({"response": SAID, "model_result": "pass", "gold": GOLD})
    assert pairs(read(frame)) == PAIRS
    assert koeval.evaluate(["\x1b[1;32m비\x1b[0m"], ["비"], ["cer"])["cer"].value == 0


def test_questions_answers_and_classes(file):
    path = file("a.csv", f"Q,A,label\n해는?,{SAID[0]},0\n논은?,{SAID[1]},2\n")
    corpus = read(path)
    assert (column(corpus, "prediction"), column(corpus, "question")) == (SAID, ["해는?", "논은?"])
    assert column(read(file("b.txt", "네\n예\n"), gold=[path]), "references") == [
        (s,) for s in SAID
    ]


def test_fields_of_inputs_and_outputs(file):
    records = [
        {
            "inputs": {"question": "언제?"},
            "outputs": {"answer": said, "documents": [{"page_content": t} for t in CONTEXTS]},
            "reference_outputs": {"answer": gold},
        }
        for said, (gold,) in PAIRS
    ]
    corpus = read(file("a.jsonl", records))
    assert pairs(corpus) == PAIRS
    assert (corpus.rows[0].question, list(corpus.rows[0].passages)) == ("언제?", CONTEXTS)


def test_passages_under_another_name_are_taken_or_named(file):
    record = {"query": "언제?", "answer": "아홉 시", "retrieved_chunks": CONTEXTS}
    assert list(read(file("a.jsonl", [record])).rows[0].passages) == CONTEXTS
    record = {"query": "언제?", "answer": "아홉 시", "hits": CONTEXTS}
    assert "and not 'hits'" in read(file("a.jsonl", [record])).warnings[0]


@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize("wrap", [str, lambda text: {"answer": text}])
def test_cells_that_were_saved_as_json(tmp_path, ensure_ascii, wrap):
    columns = {"input": ["해는?", "논은?"], "output": map(wrap, SAID), "expectedOutput": GOLD}
    cells = {k: [json.dumps(c, ensure_ascii=ensure_ascii) for c in v] for k, v in columns.items()}
    pd.DataFrame(cells).to_csv(tmp_path / "a.csv")
    assert pairs(read(tmp_path / "a.csv")) == PAIRS


def test_quotations_stay_and_bare_escapes_give_a_warning():
    quoted = pd.DataFrame({"prediction": ['"네"'], "reference": ['"예"']})
    assert pairs(read(quoted)) == [('"네"', ('"예"',))]
    assert "escapes" in corpus_of([json.dumps(SAID[0])[1:-1]], GOLD[:1]).warnings[0]


def promptfoo(test, provider=0, **changes):
    return {
        "id": f"{provider}-{test}",
        "testIdx": test,
        "promptIdx": provider,
        "provider": {"id": f"model{provider}"},
        "response": {"output": SAID[test]},
        "vars": {"question": "왜?", "expected": GOLD[test]},
    } | changes


def test_promptfoo_results_are_sorted_and_each_provider_is_a_system(file):
    results = [promptfoo(test, provider) for test in (1, 0) for provider in (1, 0)]
    corpus = read(file("a.json", {"results": {"prompts": [{"label": "p"}], "results": results}}))
    assert (pairs(corpus), corpus.warnings) == (PAIRS * 2, [])
    assert column(corpus, "system") == ["model0", "model0", "model1", "model1"]
    with pytest.raises(InputError, match=r"failed.*timeout"):
        read(file("a.jsonl", [promptfoo(0), promptfoo(1, response=None, error="timeout")]))


def test_an_index_column_out_of_order_gives_a_warning(file):
    said = file("a.jsonl", [{"test_index": n, "pred": SAID[n]} for n in (1, 0)])
    assert "out of order" in read(said, gold=[file("b.txt", "\n".join(GOLD))]).warnings[0]


def test_mt_bench_has_a_row_for_each_turn(file):
    said = file("a.jsonl", [{"question_id": 9, "model_id": "a", "choices": [{"turns": SAID}]}])
    asked = {"question_id": 9, "turns": ["해는?", "논은?"], "reference": ["", GOLD[1]]}
    corpus = read(said, gold=[file("question.jsonl", [asked])])
    assert (pairs(corpus), corpus.warnings) == ([(SAID[0], ()), PAIRS[1]], [])
    assert (column(corpus, "group"), corpus.rows[1].question) == (["9", "9"], "논은?")
    assert column(read(said, prediction=["choices[0].turns[1]"]), "prediction") == SAID[1:]


@pytest.mark.parametrize(
    "around",
    [
        {"summary": {"wer": 0.3}},
        {"summary": "둘째 실험", "errors": [{"code": 1}]},
        {"output": {"path": "a"}, "generated_at": "어제"},
    ],
)
@pytest.mark.parametrize("key", ["cases", "predictions", "results"])
def test_the_rows_of_a_report(file, around, key):
    rows = [{"hyp": said, "ref": gold} for said, (gold,) in PAIRS]
    assert pairs(read(file("a.json", {**around, key: rows}))) == PAIRS
    assert pairs(read(file("b.json", {**around, "run": {key: rows}}))) == PAIRS


def recording(file, name, texts, step=2):
    """The texts as the segments of one recording, in the format that the name gives."""
    cues = [(n * step, n * step + 1, text) for n, text in enumerate(texts)]
    if name.endswith(".json"):
        segments = [{"id": s // step, "start": s, "end": e, "text": f" {t}"} for s, e, t in cues]
        return file(name, {"text": " ".join(texts), "segments": segments, "language": "ko"})
    start, shape = {
        "srt": ("", "{1}\n00:00:0{0},000 --> 00:00:0{1},000\n<i>{2}</i>\n\n"),
        "vtt": ("WEBVTT\n\n", "NOTE 메모\n\ncue\n00:0{0}.000 --> 00:0{1}.000\n<v 철수>{2}\n\n"),
        "log": ("Detected language: Korean\n", "[00:0{0}.000 --> 00:0{1}.000]  {2}\n"),
    }[name[-3:]]
    return file(name, start + "".join(shape.format(*cue) for cue in cues))


@pytest.mark.parametrize("name", ["a.json", "a.srt", "a.vtt", "a.log"])
def test_segments_are_rows_only_if_both_files_cut_alike(file, name):
    said = recording(file, name, SAID)
    corpus = read(said, gold=[file("lines.txt", "\n".join(GOLD))])
    assert [(text.strip(), gold) for text, gold in pairs(corpus)] == PAIRS
    assert corpus.warnings == []
    words = " ".join(GOLD).split()
    for gold in (
        file("whole.txt", " ".join(GOLD)),
        file("words.txt", "\n".join(words)),
        recording(file, "other.srt", [words[0], " ".join(words[1:])], step=3),
    ):
        corpus = read(said, gold=[gold])
        assert pairs(corpus) == [(" ".join(SAID), (" ".join(GOLD),))]
        assert "scored as one text" in corpus.warnings[0]


def test_a_folder_of_whisper_files_has_a_row_for_each_recording(file, tmp_path):
    (tmp_path / "out").mkdir()
    for number, text in enumerate(SAID):
        recording(file, f"out/call_{number}.json", text.split())
    gold = file("gold.txt", f"call_1 {GOLD[1]}\ncall_0 {GOLD[0]}\n")
    assert pairs(read(tmp_path / "out", gold=[gold])) == PAIRS


@pytest.mark.parametrize(
    "footer",
    [
        [["합계", None, None, 9]],
        [[None, None, "평균", 4.5]],
        [[], ["작성자: 품질팀"], ["정답률", "50%"]],
        [[], ["Total", 2, 2, "=SUM(D2:D3)"]],
        [["※ 5점 만점"]],
    ],
    ids=str,
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_units_and_totals_are_no_items(tmp_path, footer, suffix):
    items = [[n + 1, SAID[n], GOLD[n], 4 + n] for n in (0, 1)]
    rows = [["번호", "예측", "정답", "점수"], [None, None, None, "[점]"], *items, *footer]
    if suffix == "csv":
        lines = (",".join(str(cell or "") for cell in row) for row in rows)
        (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    corpus = read(tmp_path / "a.csv" if suffix == "csv" else workbook(tmp_path / "a.xlsx", rows))
    assert pairs(corpus) == PAIRS
    assert "left out" in corpus.warnings[0]


def test_an_item_without_an_answer_is_no_total(file):
    path = file("a.csv", "id,질문,예측\n1,(웃음),(웃음)\n2,평균,\n\nq3,,\n\n넷,합계는?,\n")
    assert column(read(path), "id") == ["1", "2", "q3", "넷"]
