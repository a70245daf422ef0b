import multiprocessing
import os
import pickle
import unicodedata

import pytest
from support import RESOURCES, example_pairs, score

import koeval
from koeval import InputError, Tokenizer
from koeval._text import analyzer
from koeval._text.analyzer import PIECE_CHARACTERS, pieces
from koeval._text.jamo import readable
from koeval._text.tokenizer import MODES

SENTENCE = "철수가 학교에서 친구와 밥을 먹었다."


def spelled(text, mode="morpheme", **options):
    return " ".join(map(readable, Tokenizer(mode, **options)(text)))


@pytest.mark.parametrize(
    ("mode", "text", "tokens"),
    [
        ("word", '"Hello," 했다. -3.5도 50%', "hello 했다 -3.5도 50%"),
        ("word", "(#Person1#은) 왔다", "#Person1#은 왔다"),
        ("morpheme", SENTENCE, "철수 가 학교 에서 친구 와 밥 을 먹 었 다"),
        ("morpheme", "#Person1#은 #@이름#에게 갔다", "#Person1# 은 #@이름# 에게 가 었 다"),
        ("morpheme", "美 Python. 3.5 ㅋㅋ", "美 python 3.5 ㅋㅋ"),
        ("morpheme", "ＡＢＣ １２３", "abc 123"),
        ("morpheme", "**서울**은 크다", "서울 은 크 다"),
        ("content", "학교에 가지 않았다", "학교 가 않"),
        ("content", "밥을 안 먹는다", "밥 안 먹"),
        ("syllable", "한글, #Person1#!", "한 글 #Person1#"),
        ("jamo", "한글", "ㅎ ㅏ ㄴ ㄱ ㅡ ㄹ"),
        ("pretokenized", " Hello,\t세상. ", "Hello, 세상."),
    ],
)
def test_tokens(mode, text, tokens):
    assert spelled(text, mode) == tokens


@pytest.mark.parametrize("name", ["kiwi", "mecab"])
def test_caps(name):
    def capped(particles, endings):
        return spelled(
            SENTENCE, "capped", analyzer=name, particle_cap=particles, ending_cap=endings
        )

    assert capped(0, 0) == "철수 학교 친구 밥 먹"
    assert capped(None, None) == spelled(SENTENCE, analyzer=name)
    assert capped(2, 0) == "철수 학교 에서 친구 와 밥 먹"  # 가 and 을 are the commoner two
    assert len(capped(1, 1).split()) == 7


def test_cap_by_form_counts_each_form_apart():
    assert spelled("밥을 먹고 국을 먹고 차도", "capped", cap_by="form") == "밥 을 먹 고 국 먹 차 도"


def test_mecab_keeps_masks_and_numbers_whole():
    assert spelled("#Person1#은 3.5를 1,000번", analyzer="mecab") == "#Person1# 은 3.5 를 1000 번"


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "pretokenized"])
@pytest.mark.parametrize(
    "text",
    [
        unicodedata.normalize("NFD", SENTENCE),
        "\ufeff" + SENTENCE.replace("학교", "학\u200b교\xad"),
        SENTENCE.replace(" ", "\xa0") + "\x00\ud800",
    ],
    ids=["decomposed", "invisible", "controls"],
)
def test_text_that_looks_the_same_has_the_same_tokens(mode, text):
    assert Tokenizer(mode)(text) == Tokenizer(mode)(SENTENCE)


def test_long_text_is_cut_at_sentence_ends_and_loses_nothing():
    text = "비가 온다. " * 1000
    cut = [piece for _, piece in pieces(text)]
    assert "".join(cut) == text
    assert max(map(len, cut)) <= PIECE_CHARACTERS
    assert Tokenizer("content")(text) == ["비", "오"] * 1000


def test_a_user_dictionary_keeps_its_words_whole_and_travels_in_a_pickle(tmp_path):
    (path := tmp_path / "words.txt").write_text("초록바다연구소\tNNP\t5\n", encoding="cp949")
    pickled = pickle.dumps(Tokenizer("morpheme", user_dictionary=path))
    signature = score("rouge1", ["가"], ["가"], user_dictionary=path).signature
    path.unlink()
    assert pickle.loads(pickled)("초록바다연구소에") == ["초록바다연구소", "에"]
    assert len(Tokenizer("morpheme")("초록바다연구소에")) > 2
    assert "dictionary:none" not in signature


def test_the_example_dictionary_holds_words_that_kiwi_would_split():
    path = RESOURCES / "user_dictionary.txt"
    word = next(x for x in path.read_text("utf-8").splitlines() if x[0] != "#").split("\t")[0]
    assert (
        Tokenizer("morpheme", user_dictionary=path)(word) == [word] != Tokenizer("morpheme")(word)
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_tokenizer_survives_a_fork():
    tokenizer = Tokenizer("content")
    assert tokenizer.batch(["비가 온다"]) == [["비", "오"]]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(tokenizer.batch, (["눈이 온다"],)).get(120) == [["눈", "오"]]


def test_each_distinct_text_is_analysed_once_a_run(analysed):
    predictions, references = example_pairs(count=6)
    comparison = koeval.compare(
        {"one": predictions, "two": predictions[::-1]},
        references,
        ["bleu", "rougeLsum", "meteor", "distinct2"],
        mode=["word", "morpheme", "capped", "content"],
        chunk_size=5,
    )
    comparison.chance_floors()
    assert sorted(analysed) == sorted({*predictions, *sum(references, [])})  # noqa: RUF017


def test_the_cache_forgets_the_oldest_when_full(monkeypatch, analysed):
    monkeypatch.setattr(analyzer, "CACHE_CHARACTERS", 50)
    cache, kiwi = analyzer.AnalysisCache(), analyzer.Analyzer()
    for text in ("하나", "둘", "하나", "셋", "하나", "둘"):
        cache.get(kiwi, [text])
    assert analysed == ["하나", "둘", "셋", "둘"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "morphem"}, "Did you mean 'morpheme'"),
        ({"particle_cap": -1}, "particle_cap"),
        ({"ending_cap": 1.5}, "ending_cap"),
        ({"cap_by": "forms"}, "Did you mean 'form'"),
        ({"user_dictionary": "absent.txt"}, "absent.txt"),
        ({"user_dictionary": RESOURCES / "synonyms.jsonl"}, "line 1 needs a word, a tab"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        Tokenizer(**options)
