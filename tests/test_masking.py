"""--mask: no personal data in anything that is printed, written or shown."""

import json
import re
import zipfile

import pandas as pd
import pytest
from support import write_jsonl

import koeval

PHONE, RESIDENT, MAIL = "010-4827-9153", "870412-1693825", "jiwoo.han@naver.com"
PIECES = re.compile("4827|9153|870412|1693825|jiwoo|7364|6518")
METRICS = ["-m", "personal_data", "-m", "number_error", "-m", "rouge1", "-m", "cer"]


def rows(system="bot"):
    source = f"고객님 연락처는 {PHONE}, 메일은 {MAIL}입니다. 요금은 3,000원입니다."
    replies = [
        f"연락처는 010-7364-6518이고 주민등록번호는 {RESIDENT}입니다.",
        "연락처는 ０１０-４８２７-９１５３입니다.",
        "연락처는 010-48\u200b27-9153, 뒷자리는 9153입니다.",
        "요금은 3,000원입니다.",
    ]
    return [
        {"id": f"010-4827-915{n}", "system": system, "prediction": reply, "reference": source}
        | {"phone": PHONE if n % 2 else "010-7364-6518", "customer": {"number": 8704121693825}}
        for n, reply in enumerate(replies)
    ]


@pytest.fixture
def data(tmp_path):
    return write_jsonl(tmp_path / "data.jsonl", rows("old") + rows("new"))


def leaks(text):
    without_numbers = re.sub(r"\d\.\d{4,}|base64,[^)]*|\w+:[0-9a-f]{8,}", "", text)
    return PIECES.findall(without_numbers.translate(str.maketrans("４８２７", "4827")))


def contents(path):
    if path.suffix != ".xlsx":
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as book:
        return "".join(book.read(name).decode() for name in book.namelist() if "sheet" in name)


def test_nothing_printed_or_written_holds_personal_data(command, data, tmp_path, cache_folder):
    files = [tmp_path / f"out.{end}" for end in ("json", "html", "xlsx", "md", "xml")]
    options = [*METRICS, "--by=phone", "--all", *(f"--save={file}" for file in files)]
    ran = command("compare", data, *options, "--rows", tmp_path / "rows.csv", "--mask")
    assert ran.status == 0 and leaks(ran.out + ran.err) == []
    for file in [*files, tmp_path / "rows.csv"]:
        assert leaks(contents(file)) == [], file.name
    assert "연락처는 ***-****-****이고" in contents(files[0]) and "3,000원" in contents(files[0])
    assert not any(b"4827" in file.read_bytes() for file in cache_folder.glob("*"))
    assert leaks(command("compare", data, *options).out)


def test_scores_use_the_full_text(command, data):
    plain, hidden = (
        command("score", data, *METRICS, "--format=json", *more) for more in ([], ["--mask"])
    )
    assert plain.values() == hidden.values() and leaks(hidden.out) == []


def test_python_views_are_masked(data, tmp_path):
    frame = koeval.read(data)
    result = koeval.compare(frame, metrics=["number_error", "rouge1"], mask=True)
    koeval.compare(frame, metrics=["number_error"]).save(tmp_path / "plain.json")
    loaded = koeval.load(tmp_path / "plain.json", mask=True)
    tables = [result.rows, result.findings(), result.token_errors(), result.by("phone")]
    tables += [result.differences(), loaded.rows]
    views = [repr(result), result._repr_html_(), *result.warnings, *(t.to_csv() for t in tables)]
    assert leaks("\n".join(views)) == []
    assert result.rows["id"].nunique() == 4 and len(result.by("phone")) == 2 * 2 * 2


@pytest.mark.parametrize("metric", ["cer", "number_error"])
def test_explain_is_masked(command, metric):
    texts = [f"연락처는 {PHONE}입니다.", "연락처는 010-7364-6518입니다."]
    found = koeval.explain(*texts, metric, mask=True)
    assert found.notes and not re.search(
        r"[2-9]", "".join(n.text + n.reference for n in found.notes)
    )
    assert leaks(command("explain", *texts, "-m", metric, "--mask").out) == []


def test_errors_and_warnings_are_masked(command, tmp_path):
    twice = write_jsonl(tmp_path / "twice.jsonl", [rows()[3]] * 2)
    assert leaks(command("score", twice, "-m", "cer").err)
    ran = command("score", twice, "-m", "cer", "--mask")
    assert ran.status == 2 and leaks(ran.err) == []
    with pytest.raises(koeval.InputError) as error:  # the message cuts the text inside the number
        koeval.correlate(["가"], ["가"], ["cer"], human=["가 " * 24 + PHONE], mask=True)
    assert leaks(str(error.value)) == []
    with pytest.warns(koeval.ScoreWarning) as caught:
        koeval.evaluate(["", "가"], ["가", "가"], ["cer"], ids=[PHONE, "b"], mask=True)
    assert leaks(str(caught[0].message)) == []


@pytest.mark.parametrize(("first", "second"), [(True, True), (True, False), (False, True)])
def test_a_gate_pairs_the_rows_whichever_run_is_masked(command, data, tmp_path, first, second):
    saved, options = tmp_path / "saved.json", ["-m", "cer", "--format=json"]
    command("score", data, *options, "--save", saved, *["--mask"] * first)
    ran = command("score", data, *options, "--fail-if-worse", saved, *["--mask"] * second)
    assert ran.status == 0
    assert [(each["shared"], each["changed"]) for each in json.loads(ran.out)["cases"]] == [
        (4, [])
    ] * 2


def test_masked_texts_are_never_scored_again(command, data, tmp_path):
    command(
        "score", data, "-m", "cer", "-m", "wer", "--mask", "--save", saved := tmp_path / "a.json"
    )
    saved.write_text(
        re.sub(r'("cer\|[^"]*\|rev:)\d+', r"\g<1>0", saved.read_text("utf-8")), "utf-8"
    )
    ran = command("score", data, "-m", "cer", "-m", "wer", "--fail-if-worse", saved)
    assert ran.status == 0 and "cer: Left out" in ran.err and "masked" in ran.err


def test_a_sheet_whose_ids_would_be_masked_is_refused(data):
    with pytest.raises(koeval.InputError, match="ids hold personal data"):
        koeval.sample(koeval.read(data), metrics="rouge1", mask=True)


def test_a_masked_sheet_can_be_labelled(command, tmp_path):
    lines = [row | {"id": str(n)} for n, row in enumerate(rows() * 5)]
    data, sheet = write_jsonl(tmp_path / "a.jsonl", lines), tmp_path / "sheet.csv"
    assert command("sample", data, "-m", "number_error", "-o", sheet, "--mask").status == 0
    assert leaks(contents(sheet)) == []
    filled = pd.read_csv(sheet, dtype=str).assign(number_error=1)
    result = koeval.evaluate(koeval.read(data), metrics=["number_error"], labels=filled, mask=True)
    assert result.corrected()["labelled"].tolist() == [20]
    assert leaks(result.disagreements().to_csv()) == []
