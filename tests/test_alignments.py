"""METEOR's stages and search, and the edits that `explain` shows."""

import itertools
import random

import pytest
from support import RESOURCES, random_corpus, score

import koeval
from koeval._kernels.meteor import align, links

SYNONYMS = RESOURCES / "synonyms.jsonl"


def most_links(prediction, reference):
    homes = [[None, *(j for j, r in enumerate(reference) if r == token)] for token in prediction]
    matchings = (
        {i: j for i, j in enumerate(each) if j is not None} for each in itertools.product(*homes)
    )
    return max(links(m) for m in matchings if len(set(m.values())) == len(m))


def test_alignment_has_the_fewest_chunks_that_brute_force_finds():
    chance = random.Random(0)
    for _ in range(150):
        prediction, reference = (chance.choices("가나다", k=chance.randint(1, 7)) for _ in range(2))
        found = align(prediction, reference)
        assert len(set(found.values())) == len(found)
        assert all(prediction[i] == reference[j] for i, j in found.items())
        assert len(found) == sum(min(prediction.count(t), reference.count(t)) for t in "가나다")
        assert links(found) == most_links(prediction, reference)


def test_stems_meet_in_word_mode():
    pair = ["밥을 먹었다"], ["밥을 먹습니다"]
    assert score("meteor@word", *pair).value == 1 - 0.5 / 8
    assert score("meteor@word:stem=false", *pair).value == 0.5 * 0.5


@pytest.mark.parametrize("mode", ["word", "content"])
@pytest.mark.parametrize(
    "content", ['{"word": "빠르다", "synonyms": ["신속하다"]}\n', "신속하다, 빠르다\n"]
)
def test_synonyms_meet_in_their_dictionary_forms(tmp_path, mode, content):
    (path := tmp_path / "synonyms.txt").write_text(content, encoding="cp949")
    found = koeval.explain("배송이 신속했다", "배송이 빨랐다", f"meteor@{mode}:synonyms={path}")
    assert [note.kind for note in found.notes] == ["match", "synonym"]
    assert found.value == 1 - 0.5 / 8


def test_the_signature_follows_the_synonyms_and_not_their_path(tmp_path):
    (copy := tmp_path / "copy.jsonl").write_bytes(SYNONYMS.read_bytes())
    (other := tmp_path / "other.txt").write_text("가, 나\n", encoding="utf-8")
    paths = (SYNONYMS, copy, other)
    first, same, different = (
        score(f"meteor:synonyms={p}", ["가"], ["가"]).signature for p in paths
    )
    assert first == same != different


def test_a_bad_synonym_line_is_named(tmp_path):
    (path := tmp_path / "bad.jsonl").write_text('가, 나\n{"word": "가"}\n', encoding="utf-8")
    with pytest.raises(koeval.InputError, match="line 2"):
        score(f"meteor:synonyms={path}", ["가"], ["가"])


@pytest.mark.parametrize("spec", ["wer@pretokenized", "ter@pretokenized", "per@pretokenized"])
def test_the_edits_shown_add_up_to_the_score(spec):
    for prediction, [reference] in zip(*random_corpus(4), strict=True):
        found = koeval.explain(prediction, reference, spec)
        edits = sum(note.kind != "match" for note in found.notes)
        assert edits / len(reference.split()) == pytest.approx(found.value)
        assert sorted(n.reference for n in found.notes if n.reference) == sorted(reference.split())


def test_ter_shows_the_block_that_moved():
    notes = koeval.explain("학교에 간다 나는 오늘", "나는 오늘 학교에 간다", "ter").notes
    assert [(n.kind, n.text) for n in notes if n.kind != "match"] == [("shift", "학교에 간다")]


def test_a_degenerate_prediction_is_scored_within_the_bounds():
    loop, reference = "네 " * 5000, "네 알겠습니다 " * 100
    assert score("ter", [loop], [reference]).value == (5000 - 100) / 200
    assert score("meteor@pretokenized", [loop], [loop]).value == pytest.approx(1)
    assert score("meteor@pretokenized", [loop], [reference]).parts["recall"] == 0.5


def test_ter_says_when_a_bound_ended_its_search():
    prediction, reference = "가 나 나 " * 40, "나 가 가 " * 20 + "나 " * 60
    [warning] = koeval.evaluate([prediction], [reference], ["ter"], intervals=False).warnings
    assert "bound on the search" in warning
