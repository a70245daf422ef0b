"""Saved results: opening damaged ones, and comparing whole ones."""

import copy
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from support import random_corpus

import koeval
from koeval._saved.rescoring import saved_rows
from koeval.metrics import Additive, Card, RowMean

RELEASED = Path(__file__).parent / "formats" / "result-1.json"
SPECS = [
    "bleu@word:references=mean",
    "chrf",
    "wer",
    "rougeL@word",
    "leftover",
    "distinct2@word",
    "msttr@word:window=5",
    "self_bleu@word",
]
REFERENCES = random_corpus(0, references=2)[1]
SYSTEMS = {"old": random_corpus(1)[0], "new": random_corpus(2)[0]}


def saved(folder, metrics, **options):
    """The second file has its rows in another order."""
    paths = {name: folder / f"{name}.json" for name in SYSTEMS}
    for (name, texts), step in zip(SYSTEMS.items(), (1, -1), strict=True):
        lists = {"ids": range(30)[::step], "groups": [n // 2 for n in range(30)][::step]}
        koeval.evaluate(texts[::step], REFERENCES[::step], metrics, **lists, **options).save(
            paths[name]
        )
    return paths


def direct(metrics, **options):
    return koeval.compare(
        SYSTEMS, REFERENCES, metrics, groups=[n // 2 for n in range(30)], **options
    )


def edit(path, change):
    stored = json.loads(path.read_text(encoding="utf-8"))
    change(stored)
    path.write_text(json.dumps(stored))
    return path


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), rtol=1e-9)


@pytest.mark.parametrize("counts", [True, False])
def test_comparing_results_equals_comparing_predictions(tmp_path, counts):
    paths = saved(tmp_path, SPECS)
    for path in () if counts else paths.values():
        edit(path, lambda stored: stored["tables"].pop("statistics"))
    comparison = koeval.compare(paths)
    assert_same(comparison, direct(SPECS))
    comparison.save(tmp_path / "both.json")
    assert_same(
        koeval.compare(koeval.load(tmp_path / "both.json"), baseline="new"),
        direct(SPECS, baseline="new"),
    )
    assert len(comparison.differences(count=3)) == 3


def test_the_tokenizer_is_taken_from_the_signature(tmp_path):
    options = {"particle_cap": 0, "ending_cap": None, "analyzer": "mecab"}
    assert_same(
        koeval.compare(saved(tmp_path, ["distinct1"], **options)), direct(["distinct1"], **options)
    )


def test_labels_are_compared():
    truth, systems = list("가나다가나다"), {"a": list("가가가가나다"), "b": list("가나다가나나")}
    results = {
        name: koeval.evaluate(labels, truth, task="classification")
        for name, labels in systems.items()
    }
    assert_same(koeval.compare(results), koeval.compare(systems, truth, task="classification"))


def test_metrics_of_ones_own_are_not_scored_again(tmp_path):
    calls = []

    @dataclass(frozen=True, kw_only=True)
    class Long(RowMean):
        card = Card(name="long", summary="", needs=())

        def values(self, batch):
            calls.append(self)
            return [len(text) > 9 if text else math.nan for text in batch.predictions.raw]

    @dataclass(frozen=True, kw_only=True)
    class Spaces(Additive):
        card = Card(name="spaces", summary="", needs=())

        def statistics(self, batch):
            calls.append(self)
            return [[text.count(" "), len(text) + 1] for text in batch.predictions.raw]

        def formula(self, totals):
            return totals[:, 0] / totals[:, 1]

    metrics = [Long(mode="word"), Spaces(mode="word")]
    paths, expected = saved(tmp_path, metrics), direct(metrics)
    calls.clear()
    assert_same(koeval.compare(paths, metrics=metrics), expected)
    unaided = koeval.compare(paths)
    assert unaided["new", "long@word"].p_value == expected["new", "long@word"].p_value
    assert math.isnan(unaided["new", "spaces@word"].p_value)
    assert "spaces@word: Not tested" in unaided.warnings[-1]
    assert not calls


def test_a_released_file_is_tested_again():
    loaded = koeval.load(RELEASED)
    found = koeval.compare(loaded, baseline="tuned")["base", "wer"]
    assert (found.delta, found.p_value, found.losses) == (pytest.approx(1 / 7), 1, 1)


def result(spec="rouge1", texts=("비가 온다", "눈"), **options):
    return koeval.evaluate(texts, ["비가 온다", "눈이 온다"], [spec], **{"mode": "word", **options})


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: result(mode="syllable"), r"differ in mode \(word and syllable\)"),
        (lambda: result("rouge2"), r"differ in order \(1 and 2\)"),
        (lambda: result(ids=["0", "9"]), "lacks 1 of the 2 ids"),
        (lambda: ["비", "눈"], "do not mix"),
    ],
)
def test_results_that_do_not_compare_are_refused(other, message):
    with pytest.raises(koeval.InputError, match=message):
        koeval.compare({"a": result(), "b": other()})


def test_one_metric_under_two_names_is_one():
    comparison = koeval.compare(
        {"a": result(), "b": result("rouge1@word", ["비가 온다", "눈이 온다"])}
    )
    assert comparison["b", "rouge1"].delta == 0.5
    assert comparison.rows["rouge1"].tolist() == [1, 0, 1, 1]


def test_the_command_compares_files(command, tmp_path):
    files = saved(tmp_path, ["chrf", "wer"]).values()
    ran = command(
        "compare",
        *files,
        "-m",
        "chrf",
        "--format=json",
        "--report",
        tmp_path / "a.html",
        "--by",
        "length",
    )
    assert json.loads(ran.out)["scores"][1]["p_value"] == direct(["chrf"])["new", "chrf"].p_value
    assert command("compare", *files, "--fail-under", "chrf=0.99").status == 1
    for more in (["--fail-under", "bleu=0.5"], ["--mode", "word"], ["--id-column", "id"]):
        assert command("compare", *files, *more).status == 2
    (bare := tmp_path / "bare.json").write_text(ran.out, encoding="utf-8")
    assert "no rows to pair" in command("compare", bare, *files).err


def places(value, path=()):
    """Of a long list only the first item."""
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:1])
        if isinstance(value, list)
        else ()
    )
    for key, item in items:
        yield (*path, key)
        yield from places(item, (*path, key))


def test_any_edit_is_refused_or_harmless(tmp_path):
    path = tmp_path / "result.json"
    systems = {"a": ["비가 온다</s>", "눈"], "b": ["비", "눈이 온다"]}
    metrics = ["bleu@word", "leftover", "accuracy"]
    koeval.compare(systems, ["비가 온다", "눈이 온다"], metrics, resamples=20).save(path)
    whole = json.loads(path.read_text(encoding="utf-8"))
    for *way, last in places(whole):
        for value in ("deleted", None, "0.5", 10**400):
            parent = stored = copy.deepcopy(whole)
            for key in way:
                parent = parent[key]
            if value == "deleted":
                del parent[last]
            else:
                parent[last] = value
            path.write_text(json.dumps(stored))
            try:
                loaded = koeval.load(path)
            except koeval.InputError as error:
                assert str(path) in str(error)
                continue
            repr(loaded), loaded.to_frame(), loaded.to_flat_dict()
            if stored.get("tables"):
                assert loaded.rows["bleu@word"].dtype == float
                loaded.save(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s["scores"].pop(), "wer for 'tuned'|system 'tuned', with no scores"),
        (lambda s: s["scores"].append(s["scores"][0]), "2 scores of wer for 'base'"),
        (lambda s: s["scores"][1].update(value="0.1"), r"got `str` - at `\$.scores\[1\].value`"),
        (lambda s: s["scores"][1].update(low=math.inf), r"at `\$.scores\[1\].low`"),
        (lambda s: s["tables"].pop("marks"), "missing required field `marks`"),
        (lambda s: s["tables"]["rows"]["columns"].pop("id"), "missing required field `id`"),
        (lambda s: s["tables"]["rows"]["columns"]["wer"].pop(), "differ in length"),
        (lambda s: s.update(baseline="other"), "baseline"),
    ],
)
def test_damage_is_named(tmp_path, change, message):
    (path := tmp_path / "result.json").write_bytes(RELEASED.read_bytes())
    with pytest.raises(koeval.InputError, match=message):
        koeval.load(edit(path, change))


def test_what_an_editor_or_a_later_release_adds_is_no_damage(tmp_path):
    stored = json.loads(RELEASED.read_text(encoding="utf-8"))
    stored["tables"]["later"] = stored["scores"][0]["note"] = stored["more"] = [1]
    stored["scores"].reverse()
    (path := tmp_path / "a.json").write_text(
        json.dumps(stored, indent=1, sort_keys=True), "utf-8-sig"
    )
    assert repr(koeval.load(path)) == repr(koeval.load(RELEASED))


def test_tables_are_the_callers_own():
    found = result()
    rows, lengths = found.rows, found.lengths()
    rows["references"][0].append("눈")
    rows.loc[0, "rouge1"] = lengths.loc[0, "words"] = 9
    found.warnings.clear()
    assert (found.rows["references"][0], found.rows["rouge1"][0]) == (["비가 온다"], 1)
    assert found.lengths()["words"][0] == 1.5 and found.warnings


def outdated(path, key, value=0.123):
    """As if an earlier revision of one metric had given another value."""

    def change(stored):
        for score in stored["scores"]:
            if score["key"] == key:
                score.update(
                    value=value, signature=re.sub(r"\|rev:\d+", "|rev:0", score["signature"])
                )
        rows = stored["tables"]["rows"]["columns"]
        rows.update({key: [value] * len(rows["id"])} if key in rows else {})

    return edit(path, change)


@pytest.mark.parametrize("key", ["rougeL@word", "chrf", "distinct2@word", "leftover"])
def test_only_an_outdated_metric_is_scored_again(tmp_path, key):
    paths = saved(tmp_path, SPECS)
    outdated(paths["old"], key)
    comparison = koeval.compare(paths)
    assert_same(comparison, direct(SPECS))
    [said] = [text for text in comparison.warnings if "Scored again" in text]
    assert said.startswith(f"old: {key}: ")
    comparison.save(tmp_path / "both.json")
    assert_same(koeval.compare(koeval.load(tmp_path / "both.json")), direct(SPECS))


def test_another_release_with_equal_revisions_is_not_scored_again(tmp_path):
    paths = saved(tmp_path, ["chrf"])
    edit(paths["old"], lambda s: s["scores"][0].update(signature=s["scores"][0]["signature"] + "1"))
    assert not any("again" in text for text in koeval.compare(paths).warnings)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [("judge:rubric=fluency,model=m", "cost money"), ("perplexity:model=./gone.json", "gone.json")],
)
def test_what_cannot_be_scored_again_is_left_out(tmp_path, spec, reason):
    paths = saved(tmp_path, ["chrf", "rougeL@word"])

    def disguise(stored):
        score = stored["scores"][1]
        score.update(
            metric=spec, signature=score["signature"].replace("rougeL", spec.split(":")[0])
        )

    for path in paths.values():
        edit(path, disguise)
    outdated(paths["old"], "rougeL@word")
    comparison = koeval.compare(paths)
    assert list(comparison) == ["chrf"]
    assert any("Left out" in text and reason in text for text in comparison.warnings)


def test_results_of_two_releases_compare():
    paths = {
        v: RELEASED.parents[1] / "releases" / v / "summarization.json" for v in ("0.1.0", "0.2.0")
    }
    comparison = koeval.compare(paths, metrics=["koscore", "rouge1", "distinct2"])
    assert [(s.delta, s.p_value) for s in comparison.scores[1::2]] == [(0, 1)] * 3


def test_the_rows_of_a_saved_result_come_back_whole(tmp_path):
    turns = [
        {"role": role, "content": f"{role} {n}"} for n in range(3) for role in ("user", "assistant")
    ]
    for given, options in (
        ({"messages": [turns, turns[:4]], "topic": ["a", "b"]}, {"turns": "all"}),
        ({"prediction": ["가", "나"], "contexts": [["하나", "둘"], ["셋"]]}, {}),
    ):
        result = koeval.evaluate(given, metrics=["leftover"], **options)
        result.save(tmp_path / "a.json")
        assert saved_rows(koeval.load(tmp_path / "a.json")._record) == result._measured.rows
