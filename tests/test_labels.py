"""Drawing sheets, reading labels back, and the scores that they correct."""

import json
import math
import runpy
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy import stats
from support import RESOURCES, ROOT, write_jsonl

import koeval
from koeval import InputError, ScoreWarning
from koeval.metrics import Card, RowMean

SUMMARIES = RESOURCES / "summaries.jsonl"


def wrong(row):
    return float(row["flag"])


wrong.higher_is_better = False


def rows_of(system="a", count=300, rate=0.3, recall=0.8, alarms=0.08, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(count) < rate
    flags = random.random(count) < np.where(truth, recall, alarms)
    ids = [f"r{n}" for n in range(count)]
    texts = [f"{system}의 답변 {n}" for n in range(count)]
    columns = {"id": ids, "system": system, "prediction": texts}
    return pd.DataFrame({**columns, "flag": flags * 1, "truth": truth * 1})


def labels_of(frame, count=80, name="wrong"):
    sheet = frame.groupby("system").head(count)[["id", "system", "prediction", "truth"]]
    return sheet.rename(columns={"truth": name}).astype(object)


def corrected(frame, labels):
    return koeval.evaluate(frame, metrics=[wrong], labels=labels).corrected().iloc[0]


def by_oracle(truth, predictor, count=80):
    truth, predictor = np.asarray(truth, float), np.asarray(predictor, float)
    return truth[:count], predictor[:count], predictor[count:]


@pytest.fixture
def two():
    """The checker sees few of the worse system's faults, so by its flags that one wins."""
    return pd.concat([rows_of("a", rate=0.2), rows_of("b", rate=0.6, recall=0.1, seed=1)])


# The estimate.


@pytest.mark.parametrize(("recall", "alarms"), [(0.8, 0.08), (0.3, 0.3), (0.1, 0.7), (1, 0)])
def test_a_rate_is_that_of_ppi_python(recall, alarms):
    frame = rows_of(recall=recall, alarms=alarms)
    line, seen = corrected(frame, labels_of(frame)), frame.head(80)
    expected = ppi_mean_pointestimate(*by_oracle(frame["truth"], frame["flag"])).item()
    assert line["value"] == pytest.approx(expected)
    assert line["low"] < expected < line["high"]
    assert (line["labelled"], line["measured"]) == (80, pytest.approx(frame["flag"].mean()))
    hits = int((seen["flag"] & seen["truth"]).sum())
    for name, total in (("precision", seen["flag"].sum()), ("recall", seen["truth"].sum())):
        bounds = stats.binomtest(hits, total).proportion_ci(method="wilson")
        found = line[[name, f"{name}_low", f"{name}_high"]].tolist()
        assert found == pytest.approx([hits / total, *bounds], abs=0.03)


def test_a_graded_metric_has_the_interval_of_ppi_python_and_a_correlation():
    random = np.random.default_rng(0)
    frame = rows_of().assign(truth=random.normal(5, 2, 300))
    frame["flag"] = frame["truth"] + random.normal(1, 1.5, 300)
    line, given = corrected(frame, labels_of(frame)), by_oracle(frame["truth"], frame["flag"])
    low, high = (end.item() for end in ppi_mean_ci(*given, alpha=0.05))
    assert line["value"] == pytest.approx((low + high) / 2)
    for_few_labels = stats.t.ppf(0.975, 78) / stats.norm.ppf(0.975) * math.sqrt(80 / 78)
    assert line["high"] - line["low"] == pytest.approx((high - low) * for_few_labels)
    pearson = stats.pearsonr(*given[:2])
    found = line[["correlation", "correlation_low", "correlation_high"]].tolist()
    assert found == pytest.approx([pearson.statistic, *pearson.confidence_interval()], abs=1e-4)
    assert math.isnan(line["precision"])


def test_labels_on_every_row_give_their_mean_and_wilsons_interval():
    frame = rows_of()
    line = corrected(frame, labels_of(frame, 300))
    bounds = stats.binomtest(frame["truth"].sum(), 300).proportion_ci(method="wilson")
    assert line[["value", "low", "high"]].tolist() == pytest.approx(
        [frame["truth"].mean(), *bounds]
    )
    assert line["worth"] == 300


def test_copies_in_a_group_do_not_narrow_the_interval():
    frame = rows_of()
    copies = frame.loc[frame.index.repeat(4)].assign(group=frame["id"], id=range(1200))
    alone, grouped = corrected(frame, labels_of(frame)), corrected(copies, labels_of(copies, 320))
    ends = ["value", "low", "high"]
    assert grouped[ends].tolist() == pytest.approx(alone[ends].tolist(), abs=0.005)


@pytest.mark.parametrize("is_telling", [True, False])
def test_confidence_is_used_if_it_narrows_the_interval(is_telling, tmp_path):
    class Sure(RowMean):
        card = Card(name="sure", summary="", needs=(), mode=None, higher_is_better=False)
        part_names = ("confidence",)

        def values(self, batch):
            return np.column_stack([batch.column("flag"), batch.column("doubt")])

    frame, noise = rows_of(recall=0.6), np.random.default_rng(1).random(300)
    frame["doubt"] = 0.9 * frame["truth"] + 0.1 * noise if is_telling else noise
    result = koeval.evaluate(frame, metrics=[Sure()], labels=labels_of(frame, name="sure"))
    given = by_oracle(frame["truth"], frame["doubt" if is_telling else "flag"])
    assert result["sure"].value == pytest.approx(ppi_mean_pointestimate(*given).item())
    assert result.rows["sure.confidence"].tolist() == frame["doubt"].tolist()


@pytest.mark.slow
def test_intervals_cover_and_equal_systems_seldom_differ(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "labels.py"))
    for case in benchmark["CASES"].values():
        ours, theirs = benchmark["simulated"](case, 1000, np.random.default_rng(1))
        found = benchmark["summary"](ours, case[0])
        assert found["covers"] >= 0.93 and found["width"] <= 1.05
        assert benchmark["false_differences"](ours, theirs) <= 0.06
    ratings = next(benchmark["simulated_ratings"](1000, np.random.default_rng(1)))
    assert benchmark["summary"](ratings, 0.9175)["covers"] >= 0.93


# Using the estimate.


def test_labels_overturn_a_comparison_everywhere(two, tmp_path):
    assert koeval.compare(two, metrics=[wrong]).verdict().startswith("b is best")
    result = koeval.compare(two, metrics=[wrong], labels=labels_of(two))
    a, b = (
        ppi_mean_pointestimate(*by_oracle(own["truth"], own["flag"])).item()
        for name, own in two.groupby("system")
    )
    score, table = result["b", "wrong"], result.corrected()
    assert (score.value, score.delta) == pytest.approx((b, b - a))
    assert 0 < score.delta_low < 0.4 < score.delta_high and score.p_value < 0.001
    assert table["delta"].tolist() == pytest.approx([0, b - a])
    assert "a is best on wrong" in result.verdict()
    assert result.plot().axes[0].lines[-1].get_xdata()[0] == pytest.approx(b)
    for name in ("r.json", "r.html", "r.md"):
        result.save(tmp_path / name)
    assert "a is best on wrong" in (tmp_path / "r.html").read_text("utf-8")
    loaded = koeval.load(tmp_path / "r.json")
    pd.testing.assert_frame_equal(loaded.corrected(), table)
    assert loaded.verdict(lang="ko") == result.verdict(lang="ko")
    seen = two.groupby("system").head(80)
    mistakes = seen[seen["flag"] != seen["truth"]]
    assert sorted(loaded.disagreements()["prediction"]) == sorted(mistakes["prediction"])


def test_the_test_is_paired():
    """With no predictor to use, it is close to the paired t-test of the labels."""
    a = rows_of("a", recall=0, alarms=0)
    b = a.assign(system="b", truth=np.where(a.index < 12, 1, a["truth"]))
    both = pd.concat([a, b])
    score = koeval.compare(both, metrics=[wrong], labels=labels_of(both))["b", "wrong"]
    paired = stats.ttest_rel(a["truth"][:80], b["truth"][:80]).pvalue
    assert paired < score.p_value < 0.05 < stats.ttest_ind(a["truth"][:80], b["truth"][:80]).pvalue


def test_the_labels_that_would_settle_a_comparison_do_so():
    block = pd.DataFrame({"a": [1] * 3 + [0] * 17, "b": [0] * 3 + [1] * 6 + [0] * 11})
    frame = pd.concat(
        rows_of(name, 1000, recall=0, alarms=0).assign(truth=np.tile(block[name], 50))
        for name in "ab"
    )
    result = koeval.compare(frame, metrics=[wrong], labels=labels_of(frame, 40))
    more = int(result.corrected()["more_labels"][1])
    assert f"about {more} more labels a system would tell a from b" in result.verdict()
    for count, is_settled in ((40 + more // 2, False), (20 * math.ceil((40 + more) / 20), True)):
        again = koeval.compare(frame, metrics=[wrong], labels=labels_of(frame, count))
        assert (again["b", "wrong"].p_value < 0.05) == is_settled


def test_a_metric_at_chance_is_named_first():
    for recall, is_named in ((0.3, True), (0.9, False)):
        frame = rows_of(recall=recall, alarms=0.3)
        verdict = koeval.evaluate(frame, metrics=[wrong], labels=labels_of(frame)).verdict()
        assert verdict.startswith("wrong is no better than chance") == is_named


def test_the_users_miss_rate_replaces_ours():
    texts = ["매출은 30억 원이다.", "매출은 50억 원이다."] * 10
    labels = {"id": range(1, 21), "unsupported": ["O", "O"] * 4 + ["X", "O"] * 6}
    sources, ids = [texts[0]] * 20, range(1, 21)
    result = koeval.evaluate(texts, metrics="unsupported", sources=sources, ids=ids, labels=labels)
    assert "missed 4 of 14 true cases, and wrongly flagged 0 of 6" in result.verdict()
    assert "model-written" not in result.verdict() and "were not checked" not in result.verdict()


def test_saved_results_are_compared_by_their_labels(two):
    whole = koeval.compare(two, metrics=[wrong], labels=labels_of(two))
    alone = {name: two[two["system"] == name] for name in "ab"}
    labelled = {
        n: koeval.evaluate(f, metrics=[wrong], labels=labels_of(f)) for n, f in alone.items()
    }
    plain = {name: koeval.evaluate(own, metrics=[wrong]) for name, own in alone.items()}
    for found in (koeval.compare(labelled), koeval.compare(plain, labels=labels_of(two))):
        pd.testing.assert_frame_equal(found.corrected(), whole.corrected())
    mixed = koeval.compare({"a": labelled["a"], "b": plain["b"]})
    assert mixed["a", "wrong"].value == plain["a"]["wrong"].value
    assert "too few labels" in mixed.warnings[-1]


def test_masking_keeps_the_correction(two, tmp_path):
    two["prediction"] += " 연락처는 010-2345-6789입니다."
    labels = koeval.sample(two, metrics=[wrong], n=80, mask=True).drop(columns="wrong")
    labels = labels.merge(labels_of(two, 300).drop(columns="prediction"))
    result = koeval.compare(two, metrics=[wrong], labels=labels, mask=True)
    result.save(tmp_path / "a.json")
    assert "2345" not in (tmp_path / "a.json").read_text("utf-8") + labels.to_csv()
    expected = koeval.compare(two, metrics=[wrong], labels=labels).corrected()
    for each in (result, koeval.compare({"saved": result})):
        pd.testing.assert_frame_equal(each.corrected(), expected)


def test_gates_use_the_corrected_values(two, command, tmp_path):
    spec = "column:name=flag,higher_is_better=false"
    for name, own in two.groupby("system"):
        write_jsonl(tmp_path / f"{name}.jsonl", own.to_dict("records"))
        labels_of(own, name="column").to_csv(tmp_path / f"{name}.csv", index=False)

    def run(name, *options, labelled=True):
        labels = ["--labels", tmp_path / f"{name}.csv"] if labelled else []
        return command("score", tmp_path / f"{name}.jsonl", "-m", spec, *labels, *options)

    assert run("a", "--save", tmp_path / "a.json").status == 0
    for gate in (["--fail-over", f"{spec}=0.4"], ["--fail-if-worse", tmp_path / "a.json"]):
        assert (run("b", *gate).status, run("b", *gate, labelled=False).status) == (1, 0)
    assert "tests uncorrected scores" in run("b", *gate, labelled=False).err
    [line] = json.loads(run("b", "--format=json").out)["corrected"]
    assert line["measured"] < 0.4 < line["value"]


# Drawing.


def test_a_sheet_is_paired_blind_and_repeatable():
    frame = koeval.read(SUMMARIES)
    sheet = koeval.sample(frame, n=12, metrics=["unsupported:model=nli", "unsupported"])
    assert list(sheet) == ["id", "system", "source", "prediction", "guide", "unsupported"]
    orders = sheet.groupby("id")["system"].agg(tuple)
    assert len(orders) == 12 and {len(set(each)) for each in orders} == {4}
    assert orders.nunique() > 4 and sheet["unsupported"].isna().all()
    assert "O = yes, a fault" in sheet["guide"][0]
    assert sheet.equals(koeval.sample(frame, n=12))
    assert set(sheet["id"]) == set(koeval.sample(frame[::-1], n=12)["id"])
    assert set(sheet["id"]) != set(koeval.sample(frame, n=12, seed=1)["id"])


def test_groups_are_drawn_whole():
    frame = rows_of().assign(group=np.arange(300) // 7)
    sheet = koeval.sample(frame, n=20, metrics=[wrong])
    groups = frame["group"][frame["id"].isin(sheet["id"])]
    assert len(sheet) == frame["group"].isin(groups).sum() == 21


def test_rows_are_added_without_repeats_and_labels_are_kept(command, tmp_path):
    path = tmp_path / "sheet.csv"
    assert command("sample", SUMMARIES, "-n", 10, "-o", path).status == 0
    first = pd.read_csv(path).assign(unsupported="O", 비고="확인")
    first.to_csv(path, index=False)
    assert "holds labels" in command("sample", SUMMARIES, "-o", path).err
    ran = command("sample", SUMMARIES, "-n", 25, "--add-to", path, "-o", path)
    assert "Only 20 items are left" in ran.err
    both = pd.read_csv(path)
    assert len(both) == len(both.drop_duplicates(["id", "system"])) == 120
    pd.testing.assert_frame_equal(both[:40], first)
    assert both["unsupported"][40:].isna().all()


def test_a_workbook_has_a_menu_and_the_question(command, tmp_path):
    options = ["-m", "unsupported", "-m", "judge:rubric=fluency,model=m", "--lang", "ko"]
    command("sample", SUMMARIES, "-n", 3, "-o", tmp_path / "a.xlsx", *options)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [cell.value for cell in sheet[1]][-2:] == ["unsupported", "judge"]
    assert "뒷받침하지 않는" in sheet["F1"].comment.text and "O = 예" in sheet["F1"].comment.text
    menus = {str(each.sqref): each.formula1 for each in sheet.data_validations.dataValidation}
    assert menus == {"F2:F13": '"O,X"', "G2:G13": '"0,0.25,0.5,0.75,1"'}
    assert sheet.column_dimensions["B"].hidden


@pytest.mark.parametrize("saved_as", ["xlsx", "csv", "cp949"])
def test_awkward_texts_survive_the_sheet(saved_as, command, tmp_path):
    texts = [
        "=1+1",
        "- 첫째\r\n- 둘째",
        "좋아요 😀",
        "007",
        "",
        " '인용' ",
        "a\x0bb _x000D_",
        "가" * 999,
    ]
    rows = [{"id": f"-{n}a", "prediction": text, "flag": 0} for n, text in enumerate(texts)]
    path = tmp_path / ("a.xlsx" if saved_as == "xlsx" else "a.csv")
    given = [write_jsonl(tmp_path / "rows.jsonl", rows), "-m", "column:name=flag"]
    command("sample", *given, "-o", path)
    if saved_as == "xlsx":
        book = openpyxl.load_workbook(path)
        for row in book.active.iter_rows(min_row=2):
            assert row[2].data_type != "f"
            row[-1].value = True
        book.save(path)
    else:
        filled = pd.read_csv(path).assign(column="예").replace("007", "7").to_csv(index=False)
        path.write_bytes(filled.encode("cp949" if saved_as == "cp949" else "utf-8", "replace"))
    ran = command("score", *given, "--labels", path, "--format=json")
    assert ran.status == 0, ran.err
    assert json.loads(ran.out)["corrected"][0]["labelled"] == len(texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "bleu"}, "bleu is not a mean of rows"),
        ({"metrics": []}, "Name the metrics"),
        ({"metrics": "unsupported"}, "needs sources"),
        ({"metrics": [wrong], "n": 0}, "n must be a whole number"),
    ],
)
def test_a_draw_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        koeval.sample(rows_of(), **options)


# Reading labels.


@pytest.mark.parametrize(
    ("no", "yes"),
    [(False, True), ("0.0", "1"), ("FALSE", "true"), ("x", " Ｏ "), ("아니오", "예"), ("N", "y")],
)
def test_yes_and_no_have_many_spellings(no, yes):
    frame = rows_of()
    labels = labels_of(frame, 90)
    written = [*(yes if each else no for each in labels["wrong"][:80]), *[None, " "] * 5]
    found = corrected(frame, labels.drop(columns="system").assign(wrong=written))
    assert found.equals(corrected(frame, labels[:80]))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("id", "r999", "Row 'r999' of 'a' is not in the run"),
        ("system", "c", "Row 'r3' is of the system 'c'"),
        ("wrong", "아마도", "Row 'r3' of 'a' has '아마도' under wrong, which is no label"),
        ("wrong", 0.5, "Row 'r3' of 'a' has 0.5 under wrong"),
        ("prediction", "a의 답변 3.", "Row 'r3' of 'a' has another prediction"),
    ],
)
def test_a_bad_line_is_named(column, cell, message, two, tmp_path):
    labels = labels_of(two).reset_index(drop=True)
    labels.loc[3, column] = cell
    labels.rename(columns={"id": "번호", "prediction": "Prediction"}).to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match=f"a.csv, line 5: {message}".replace("0.5", "'0.5'")):
        corrected(two, tmp_path / "a.csv")


def test_two_labels_for_a_row_must_agree():
    frame = rows_of()
    labels = labels_of(frame)
    assert corrected(frame, [labels, labels[:9]]).equals(corrected(frame, labels))
    with pytest.raises(InputError, match="Row 'r7' of 'a' has two labels for wrong that disagree"):
        corrected(frame, [labels, labels[7:8].assign(wrong=1 - labels["wrong"][7])])


def test_a_sheet_that_cannot_apply_is_refused(two):
    for labels, message in (
        (labels_of(two).drop(columns="id"), "no id column"),
        (labels_of(two).drop(columns="system"), "needs a system column"),
        (labels_of(two, name="wrnog"), "no labels for the metrics of this run: 'wrong'"),
        (None, "holds no labels"),
    ):
        with pytest.raises(InputError, match=message):
            corrected(two, labels)
    texts = ["비가 온다", "눈이 많이 온다"]
    for spec, message in (("wer", "not a mean of rows"), ("rouge1", "a number from 0 to 1")):
        with pytest.raises(InputError, match=message):
            labels = {"id": ["b"], spec: [4]}
            koeval.evaluate(["비", "눈이"], texts, spec, mode="word", ids=["a", "b"], labels=labels)


def test_labels_that_are_not_random_get_a_warning():
    frame = rows_of()
    with warnings.catch_warnings():
        warnings.simplefilter("error", ScoreWarning)
        corrected(frame, labels_of(frame))
    with pytest.warns(ScoreWarning, match="not a random sample, so the estimate does not hold"):
        result = koeval.evaluate(frame, metrics=[wrong], labels=labels_of(frame.query("flag == 1")))
    assert result.verdict().startswith("The labelled rows are not a random sample")
    with pytest.warns(ScoreWarning) as caught:
        corrected(frame, labels_of(frame).replace({"wrong": {0: None}}))
    assert any("An empty cell is no label" in str(each.message) for each in caught)


def test_too_few_labels_give_no_interval_and_leave_the_score():
    frame = rows_of()
    with pytest.warns(ScoreWarning, match="too few labels"):
        result = koeval.evaluate(frame, metrics=[wrong], labels=labels_of(frame, 9))
    assert result.corrected()[["low", "high", "recall_low"]].isna().all(axis=None)
    assert result["wrong"].value == pytest.approx(frame["flag"].mean())


def test_a_label_where_the_metric_has_no_value_is_left_out():
    frame = rows_of().astype({"flag": float})
    frame.loc[2, "flag"] = math.nan
    with pytest.warns(ScoreWarning) as caught:
        result = koeval.evaluate(
            frame, metrics="column:name=flag", labels=labels_of(frame, name="column")
        )
    assert any("'r2', so their labels are left out" in str(each.message) for each in caught)
    assert result.corrected()["labelled"][0] == 79


# The page, in Chromium.


def downloaded(page, folder):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(folder / "labels.csv")
    return folder / "labels.csv"


@pytest.mark.slow
def test_the_page_takes_keys_keeps_its_work_and_gives_a_sheet(page, command, tmp_path):
    hostile = '=1+1 "</script><img src=x onerror=alert(1)>\n<!--'
    rows = [{"id": n, "source": f"원문 {n}", "prediction": f"{hostile}{n}"} for n in range(12)]
    given = [write_jsonl(tmp_path / "secret.jsonl", rows), "-m", "unsupported"]
    command("sample", *given, "-o", tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert hostile in page.inner_text("#output") and "secret" not in page.inner_text("body")
    for key in ["o", "x", "1", "o", "z", "ArrowRight", "n"]:
        page.keyboard.press(key)
    page.reload()
    assert page.inner_text("#count") == "4 / 12" and page.inner_text("#place").startswith("#4 ")
    page.keyboard.press("z")
    for _ in range(9):
        page.keyboard.press("x")
    assert page.is_visible("#done")
    sheet = downloaded(page, tmp_path)
    assert "".join(pd.read_csv(sheet)["unsupported"]) == "OXO" + "X" * 9
    assert pd.read_csv(sheet)["prediction"].str.startswith("'=").all()
    [value] = command("score", *given, "--labels", sheet, "--format=json").values().values()
    assert value == pytest.approx(2 / 12)


@pytest.mark.slow
def test_the_page_fits_a_phone_in_korean(page, command, tmp_path):
    metrics = ["-munsupported", "-mjudge:rubric=faithfulness,model=m", "-mcompression"]
    command("sample", SUMMARIES, *metrics, "-n", 2, "-o", tmp_path / "a.html", "--lang", "ko")
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto((tmp_path / "a.html").as_uri())
    assert "뒷받침하지 않는" in page.inner_text("#question")
    for answer in ("오류 없음", "0.75"):
        for each in page.locator("button:visible, section").all():
            box = each.bounding_box()
            assert box["x"] + box["width"] <= 360 and box["y"] + box["height"] <= 640
            assert box["height"] >= 44
        page.locator("#choices button", has_text=answer).click()
    page.fill("#number input", "3.5")
    page.keyboard.press("Enter")
    first = pd.read_csv(downloaded(page, tmp_path)).iloc[0]
    assert first[["unsupported", "judge", "compression"]].tolist() == ["X", 0.75, 3.5]
