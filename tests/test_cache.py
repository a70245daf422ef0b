"""The cache on disk, and the models that use it."""

import json
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import row_values

import koeval
from koeval._util import cache as disk_cache
from koeval._util.cache import Store

VALUES = {f"문장 {n}": f"값 {n}".encode() * 20 for n in range(600)}


def filled(folder):
    Store("things", 1).put(VALUES)
    [path] = folder.iterdir()
    return path


def test_values_come_back_under_the_same_kind_and_conditions_only(cache_folder):
    assert "문장".encode() not in filled(cache_folder).read_bytes()
    assert Store("things", 1).get([*VALUES, "새 문장", "\ud800"]) == VALUES
    assert Store("things", 2).get(VALUES) == Store("others", 1).get(VALUES) == {}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_it_is_private(cache_folder):
    path = filled(cache_folder)
    assert (cache_folder.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)


def test_turned_off_it_neither_reads_nor_writes(cache_folder):
    before = (path := filled(cache_folder)).read_bytes()
    with disk_cache.using(False):
        Store("things", 1).put({"새 문장": b"1"})
        assert Store("things", 1).get(VALUES) == {}
    assert path.read_bytes() == before


def test_damage_never_gives_a_wrong_value_and_heals(cache_folder):
    whole = (path := filled(cache_folder)).read_bytes()
    chance = random.Random(0)
    damaged = [b"no database" * 100, whole[: len(whole) // 2]]
    for reach in [len(whole), 4096] * 15:
        changed = bytearray(whole)
        for _ in range(40):
            changed[chance.randrange(reach)] = chance.randrange(256)
        damaged.append(bytes(changed))
    for content in damaged:
        path.write_bytes(content)
        assert Store("things", 1).get(VALUES).items() <= VALUES.items()
    path.write_bytes(damaged[0])
    assert Store("things", 1).get(VALUES) == {}
    filled(cache_folder)
    assert Store("things", 1).get(VALUES) == VALUES


def test_a_value_under_another_key_is_not_taken(cache_folder):
    with closing(sqlite3.connect(filled(cache_folder))) as database, database:
        first = "SELECT value, checksum FROM entries WHERE rowid = 1"
        database.execute(f"UPDATE entries SET (value, checksum) = ({first})")
    assert list(Store("things", 1).get(VALUES)) == ["문장 0"]


def test_the_oldest_entries_go_when_it_is_full(cache_folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 100_000)
    store = Store("things")
    for n in range(60):
        store.put({n: bytes(5000)})
    kept = sorted(store.get(range(60)))
    assert 10 <= len(kept) <= 20 and kept == list(range(60 - len(kept), 60))
    assert disk_cache.sizes()["things"][1] <= 120_000


def test_a_folder_that_cannot_be_used_only_gives_a_message(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KOEVAL_CACHE", str(tmp_path / "file"))
    Store("things").put(VALUES)
    assert Store("things").get(VALUES) == {}
    assert "cannot be used" in capsys.readouterr().err


def test_two_processes_write_at_once():
    code = (
        "import sys; from koeval._util.cache import Store\n"
        "for n in range(60): Store('things').put({sys.argv[1] + str(n): b'1', 'both': b'2'})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    assert [each.wait() for each in writers] == [0, 0]
    assert disk_cache.sizes()["things"][0] == 121


@pytest.mark.neural
@pytest.mark.parametrize("spec", ["cosine", "faithfulness"])
def test_a_model_reads_each_text_once(spec, tmp_path, monkeypatch):
    from tiny_models import PREDICTIONS, REFERENCES, save, word_pieces

    from koeval._models.pretrained import Pretrained

    def values(**options):
        read.clear()
        found = row_values(f"{spec}:model={tmp_path}", PREDICTIONS, REFERENCES, **options)
        return found, bool(read)

    def save_model(**settings):
        labels = dict(enumerate(["entailment", "neutral", "contradiction"]))
        kind = "BertModel" if spec == "cosine" else "BertForSequenceClassification"
        save(tmp_path, kind, word_pieces(), id2label=labels, **settings)

    read, groups = [], Pretrained.groups
    monkeypatch.setattr(Pretrained, "groups", lambda *given: read.append(1) or groups(*given))
    save_model()
    first, _ = values(sources=REFERENCES)
    assert values(sources=REFERENCES) == (first, False)
    assert values(sources=REFERENCES, cache=False) == (first, True)
    save_model(initializer_range=0.1)
    assert values(sources=REFERENCES)[1]


def test_a_python_without_sqlite_scores_without_the_cache(tmp_path):
    (file := tmp_path / "a.csv").write_text("prediction,reference\n비가 온다,비가 온다\n", "utf-8")
    start = "import sys; sys.modules['_sqlite3'] = None; from koeval._cli.app import main; main()"
    words = [sys.executable, "-c", start, "score", file, "-m", "rouge1", "--format=json"]
    ran = subprocess.run(words, capture_output=True, text=True, check=True)
    assert json.loads(ran.stdout)["scores"][0]["value"] == 1 and "no sqlite3" in ran.stderr


def test_markdown_is_parsed_once(monkeypatch):
    text = "## 날씨\n" + "- **비**가 온다 </s>\n" * 20

    def run():
        result = koeval.evaluate([text], ["비가 온다"], ["rouge1", "leftover"], cache=True)
        return result.rows.to_dict(), result.findings().to_json(), result.warnings

    first = run()
    monkeypatch.delattr("koeval._text.unwrapping.markup_spans")
    assert run() == first and "Markdown" in " ".join(first[2])
