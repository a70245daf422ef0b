"""Files as users save them give the rows of a clean file, or a message that names the cause."""

import csv
import io
import json
import re
import sys

import openpyxl
import pandas as pd
import pytest
from support import write_jsonl

import koeval
from koeval import InputError

IDS = ["001", "002", "003", "1e5"]
PREDICTIONS = ['똠방각하는 "네, 좋아요" 했다', "N/A", "첫 줄\n둘째 줄; 끝", ""]
REFERENCES = ["비가 온다", "null", "007", "1e5"]
CELLS = list(zip(IDS, PREDICTIONS, REFERENCES, strict=True))
HEADER = ["id", "prediction", "reference"]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in CELLS]


def assert_clean(*files, **options):
    frame = koeval.read(*files, **options)
    assert frame["id"].tolist() == IDS
    assert [text.replace("\r\n", "\n") for text in frame["prediction"]] == PREDICTIONS
    assert frame["references"].tolist() == [[each] for each in REFERENCES]
    assert frame.attrs["warnings"] == []
    return frame


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (
            content
            if isinstance(content, str)
            else json.dumps(content, ensure_ascii=False, indent=1)
        )
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
@pytest.mark.parametrize(
    ("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", "\t")]
)
def test_encodings_and_separators(file, encoding, name, separator):
    assert_clean(file(name, as_csv([["번호", "예측", "정답"], *CELLS], separator), encoding))


GRIDS = {
    "other names": [[" ID", "Hypothesis ", "Ground Truth"], *CELLS],
    "title rows": [["요약"], ["2026년 3월, 2차", "", ""], [], HEADER, *CELLS],
    "blank rows": [HEADER, [], CELLS[0], ["", "", ""], *CELLS[1:], []],
    "index column": [["", *HEADER], *([n, *row] for n, row in enumerate(CELLS))],
    "saved index": [["Unnamed: 0", *HEADER], *([n, *row] for n, row in enumerate(CELLS))],
    "empty columns": [[*row, "", ""] for row in [HEADER, *CELLS]],
    "second references": [[*HEADER, "reference2"], *([*row, ""] for row in CELLS)],
}


@pytest.mark.parametrize("rows", GRIDS.values(), ids=GRIDS)
def test_untidy_tables(file, tmp_path, rows):
    assert list(assert_clean(file("a.csv", as_csv(rows)))) == [
        "system",
        "id",
        "prediction",
        "references",
    ]
    book = openpyxl.Workbook()
    book.active.append(["설명"])
    sheet = book.create_sheet("결과")
    for row in rows:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert_clean(tmp_path / "a.xlsx")


def test_workbook_cells_are_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    book.active.append([7, 3.5, "=1+1"])
    book.active["A2"].number_format = "000"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"row 2: 'reference' is a formula that was never"):
        koeval.read(path)
    book.active["C2"].data_type = "s"
    book.save(path)
    assert koeval.read(path).iloc[0].tolist() == ["a", "007", "3.5", ["=1+1"]]
    book.copy_worksheet(book.active).title = "둘째"
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        koeval.read(path)
    assert len(koeval.read(path, sheet="둘째")) == 1


def test_json_parquet_and_frames(file, tmp_path):
    frame = pd.DataFrame(RECORDS)
    frame.to_parquet(tmp_path / "a.parquet")
    assert_clean(tmp_path / "a.parquet")
    assert_clean(frame)
    assert_clean(frame.set_index("id"))
    assert_clean(assert_clean(file("array.json", RECORDS)))
    assert_clean(file("array.jsonl", RECORDS))
    assert_clean(write_jsonl(tmp_path / "lines.json", RECORDS))
    assert_clean(file("wrapped.json", {"name": "시험", "data": RECORDS}))
    assert_clean(file("columns.json", frame.to_dict("list")))
    assert_clean(file("pandas.json", frame.to_json()))


@pytest.mark.parametrize("text", [as_csv([HEADER, *CELLS]), "\n".join(map(json.dumps, RECORDS))])
def test_standard_input(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("cp949"))))
    assert_clean("-")


def test_a_line_separator_is_no_line_end_and_a_blank_line_is_an_empty_text(file, tmp_path):
    records = write_jsonl(
        tmp_path / "a.jsonl", [{"prediction": "가\u2028나"}, {"prediction": 1.10}]
    )
    assert koeval.read(records)["prediction"].tolist() == ["가\u2028나", "1.1"]
    lines = koeval.read(
        file("a.txt", "정답, 맞다\r\n\r\n가\u2028나\r\n"),
        references=[file("r1.txt", "하나\n둘\n셋"), file("r2.txt", "일\n이\n삼\n")],
    )
    assert lines["prediction"].tolist() == ["정답, 맞다", "", "가\u2028나"]
    assert lines["references"][2] == ["셋", "삼"]


def test_a_header_in_a_file_of_lines_gives_a_warning(file):
    assert "read as a text" in koeval.read(file("a.txt", "예측\n비\n")).attrs["warnings"][0]


def test_quotes_in_an_unquoted_tsv_are_text(file):
    path = file("a.tsv", 'id\tprediction\n1\t"안녕\n2\t"네" 했다\n3\t끝"\n')
    assert koeval.read(path)["prediction"].tolist() == ['"안녕', '"네" 했다', '끝"']


@pytest.mark.parametrize("cell", ['["가", "나 다"]', "['가', '나 다']", "['가' '나 다']"])
def test_a_list_saved_into_one_cell_is_a_list(file, cell):
    path = file("a.csv", as_csv([HEADER, ["1", "가", cell], ["2", "가", "[속보] 비"]]))
    assert koeval.read(path)["references"].tolist() == [["가", "나 다"], ["[속보] 비"]]


def ai_hub_document(id, text):
    sentences = [[{"index": 0, "sentence": "원문"}], [{"index": 1, "sentence": "끝"}]]
    return {"id": id, "text": sentences, "extractive": [0], "abstractive": [text]}


def ai_hub_dialogue(id, text):
    body = {"dialogue": [{"utterance": "원문"}, {"utterance": "끝"}], "summary": text}
    return {"header": {"dialogueInfo": {"dialogueID": id}}, "body": body}


PAIRS = list(zip(IDS, REFERENCES, strict=True))[::-1]
LAYOUTS = {
    "malpyeong 2023": [{"id": i, "input": "원문\n끝", "output": [t]} for i, t in PAIRS],
    "malpyeong 2025": [
        {"id": i, "input": {"question": "원문\n끝"}, "output": {"answer": t}} for i, t in PAIRS
    ],
    "documents": {"name": "문서요약", "documents": [ai_hub_document(*each) for each in PAIRS]},
    "dialogues": {"numberOfItems": 4, "data": [ai_hub_dialogue(*each) for each in PAIRS]},
    "dacon": [{"id": i, "article_original": ["원문", "끝"], "abstractive": t} for i, t in PAIRS],
}


@pytest.fixture
def submission(file):
    return file("submission.csv", as_csv([["", "fname", "summary"], *([0, *c[:2]] for c in CELLS)]))


@pytest.mark.parametrize("document", LAYOUTS.values(), ids=LAYOUTS)
def test_known_layouts_are_joined_on_their_ids(file, submission, document):
    frame = assert_clean(submission, references=file("gold.json", document))
    assert set(frame["source"]) == {"원문\n끝"}


def test_a_folder_of_json_files(file, submission, tmp_path):
    for id, text in PAIRS:
        meta = {"passage_id": id, "passage": "원문"}
        file(
            f"gold/{id}/a.json",
            {"Meta(Refine)": meta, "Annotation": {"summary1": text, "summary2": None}},
        )
    file("gold/._a.json", "\x00")
    assert_clean(submission, references=tmp_path / "gold")


def test_options_name_columns_and_field_paths(file):
    items = [{"k": {"n": i}, "out": [{"t": p}], "gold": {"all": [r]}} for i, p, r in CELLS]
    path = file("a.json", {"run": {"items": items}})
    paths = {"id_column": "k.n", "prediction_column": "out[0].t", "reference_column": "gold.all[]"}
    assert_clean(path, records="run.items", **paths)


def test_systems_come_from_files_a_column_or_several_columns(file):
    wide = file("wide.csv", "정답,가,나\n비,비,눈\n")
    assert koeval.read(wide, prediction_column=["가", "나"])["system"].tolist() == ["가", "나"]
    long = file("long.csv", "모델,예측\n가,비\n나,눈\n")
    frame = koeval.read(long, references=file("gold.txt", "비\n"))
    assert frame[["system", "id"]].to_numpy().tolist() == [["가", "1"], ["나", "1"]]
    assert koeval.read(file("x/out.txt", "비"), file("y/out.txt", "눈"))["system"].tolist() == [
        "x",
        "y",
    ]


def test_a_document_column_becomes_the_group(file):
    assert koeval.read(file("a.csv", "doc_id,prediction\n7,비\n"))["group"].tolist() == ["7"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,prediction\n", "no rows"),
        ("a.csv", "id,내용물\n1,비\n", "Columns found: 'id', '내용물'"),
        ("a.csv", "reference,label\n비,0\n", "no column of predictions"),
        ("a.csv", "summary,answer\n비,눈\n", "could be in any of"),
        ("a.csv", "id,prediction,prediction\n1,비,눈\n", "more than one column"),
        ("a.csv", "id,prediction\n1,비\n2,네, 좋아요\n", "line 3 has 3 cells"),
        ("a.csv", 'id,prediction\n1,"비\n2,눈\n', "line 2"),
        ("a.csv", "id,prediction\n1,비\n1,눈\n", "duplicate ids: '1'"),
        ("a.csv", "id,prediction\n,비\n", "line 2: 'id' is empty"),
        ("a.csv", "prediction\n비\n\n눈\n", "line 3 is blank"),
        (
            "a.jsonl",
            '{"prediction": "비"}\n{"prediction": null}\n',
            "line 2: 'prediction' is missing",
        ),
        (
            "a.jsonl",
            '{"prediction": "비"}\n{"prediction": NaN}\n',
            "line 2: 'prediction' is missing",
        ),
        ("a.jsonl", '{"prediction": "비"}\n{"text": "눈"}\n', "line 2: there is no 'prediction'"),
        ("a.jsonl", '{"prediction": "비"}\n\n{"prediction": "눈\n', "line 3: not valid JSON"),
        ("a.jsonl", '{"prediction": "비", "prediction": "눈"}', "repeated"),
        ("a.json", "[" * 101 + "]" * 101, "100 levels"),
        ("a.json", "[" * 100_000, "100 levels"),
        ("a.xlsx", "id,prediction", "as an Excel workbook"),
        ("a.parquet", "id,prediction", "as Parquet"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_names_its_fault(file, name, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        koeval.read(file(name, content))


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        (
            "id,pred\n1,비\n2,눈\n3,해\n",
            "id,ref\n1,비\n",
            r"2 ids of \S+ are missing from \S+: '2', '3'",
        ),
        ("id,pred\n1,비\n", "id,ref\n1,비\n9,눈\n", r"gold.csv are missing from \S+: '9'"),
        ("id,pred\n1,비\n", "id,ref\n1,비\n1,눈\n", "gold.csv has duplicate ids: '1'"),
        ("id,pred\n1,비\n1,눈\n", "id,ref\n1,비\n", "duplicate ids: '1'"),
        ("pred\n비\n눈\n", "ref\n비\n", r"has 2 rows, but \S+ has 1"),
        ("qid,pred\n1,비\n2,눈\n", "qid,ref\n2,눈\n1,비\n", "differ in qid at row 1"),
    ],
)
def test_files_that_do_not_pair_up(file, predictions, references, message):
    with pytest.raises(InputError, match=message):
        koeval.read(file("out.csv", predictions), references=file("gold.csv", references))


def test_a_comparison_pairs_by_id_and_needs_the_same_ids(file):
    base = file("base.csv", "id,pred,ref\n1,비,비\n2,해,눈\n")
    same = file("same.csv", "id,pred,ref\n2,해,눈\n1,비,비\n")
    assert koeval.compare(koeval.read(base, same), metrics=["wer"])["same", "wer"].ties == 2
    with pytest.raises(InputError, match="'short' lacks 1 of the 2 ids that 'base' has: '2'"):
        koeval.compare(koeval.read(base, file("short.csv", "id,pred,ref\n1,비,비\n")))


def test_a_file_that_changes_encoding_late_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(
        "비가 온다\n".encode() * 100_000 + "눈이 온다\n".encode("cp949")
    )
    with pytest.raises(InputError, match="mixes encodings"):
        koeval.read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
@pytest.mark.parametrize("padding", range(3))
def test_a_large_file_on_one_line(file, encoding, padding):
    text = " " * padding + json.dumps(["똠" * 100_000] * 30, ensure_ascii=False)
    assert set(koeval.read(file("a.json", text, encoding))["prediction"]) == {"똠" * 100_000}


def test_the_first_hangul_may_come_late(file):
    path = file("a.txt", ("plain text " * 100 + "\n") * 2000 + "비가 온다\n", "cp949")
    assert koeval.read(path)["prediction"].iloc[-1] == "비가 온다"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fname,summary,gpt_요약\n1,비,눈\n", "could be in any of 'summary', 'gpt_요약'"),
        ("text,target,pred_v2\n원문,비,눈\n", "could be in any of 'text', 'pred_v2'"),
        ("system,model,prediction\n나,가,비\n", "the system could be in any of"),
    ],
)
def test_a_vague_name_does_not_win_over_a_likelier_column(file, content, message):
    with pytest.raises(InputError, match=message):
        koeval.read(file("a.csv", content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("말,label\n그냥 있어,0\n", "'label' is read as the prediction, and not '말'"),
        ("A,label,pred\n그냥 있어,0,1\n", "'label' is read as the reference, and not 'A'"),
        ("source,document,pred\n신문,비가 많이 왔다,비\n", "'document' is read as the source"),
    ],
)
def test_a_guess_between_columns_is_said(file, content, message):
    assert message in koeval.read(file("a.csv", content)).attrs["warnings"][0]


def test_signs_that_rows_do_not_line_up(file):
    a, b = file("a.csv", "qid,pred\n1,비\n2,눈\n"), file("b.csv", "qid,pred\n2,눈\n1,비\n")
    with pytest.raises(InputError, match="differ in qid"):
        koeval.compare(koeval.read(a, b, references=file("gold.txt", "비\n눈\n")))
    ours, theirs = (
        file("c.csv", "id,source,pred\n1,가,비\n"),
        file("d.csv", "id,source,ref\n1,나,비\n"),
    )
    assert "differ in source" in koeval.read(ours, references=theirs).attrs["warnings"][0]
    frame = pd.DataFrame({"pred": ["비", "눈"]})[::-1]
    for shuffled in (frame, file("e.csv", frame.to_csv())):
        [warning] = koeval.read(shuffled, references=file("gold.txt", "비\n눈\n")).attrs["warnings"]
        assert "index is out of order" in warning


def test_a_sentence_is_not_taken_for_a_header(file):
    assert len(koeval.read(file("a.txt", "좋은 아침\n질문, 답변\n네, 맞아요\n"))) == 3


def test_a_wrapper_may_have_a_summary_of_its_own(file):
    assert_clean(file("a.json", {"summary": "셋째 실험", "results": RECORDS}))


def test_the_columns_named_to_read_are_the_ones_scored(file):
    path = file("a.csv", "pred1,pred2,references1,references2\n비,눈,해,비\n")
    frame = koeval.read(
        path, prediction_column="pred1", reference_column="references1", references=None
    )
    assert koeval.evaluate(frame, metrics=["wer"])["wer"].value == 1


def test_json_numbers_are_text_in_an_id_and_numbers_elsewhere(file):
    frame = koeval.read(
        file("a.jsonl", '{"id": 1.10, "prediction": 1e5, "human": 100, "p": [0.5]}')
    )
    assert frame.iloc[0].tolist() == ["a", "1.10", "1e5", 100, [0.5]]


def test_a_task_of_writing_lists_keeps_both_cells_whole(file):
    cell = '["서울", "부산"]'
    assert koeval.read(file("a.csv", as_csv([HEADER, ["1", cell, cell]])))["references"][0] == [
        cell
    ]


def test_a_file_of_sources_leaves_the_references_where_they_are(file):
    frame = koeval.read(
        file("a.csv", "prediction,summary\n비,눈\n"), sources=file("s.txt", "원문\n")
    )
    assert frame.iloc[0].tolist() == ["a", "1", "비", ["눈"], "원문"]


def test_true_is_the_label_1(file):
    path = file("a.json", [{"pred": True, "label": 1}, {"pred": False, "label": 0}])
    assert koeval.evaluate(path, metrics=["accuracy"])["accuracy"].value == 1


def test_a_missing_source_is_an_empty_one(file):
    path = file("a.json", [{"pred": "비", "source": None}, {"pred": "비", "source": "비"}])
    result = koeval.evaluate(path, metrics=["copied"])
    assert result["copied"].value == 1
    assert "1 of 2 rows have an empty source" in result.warnings[0]
