"""The models that need no download: word vectors, n-gram and given perplexity, the classifier."""

import json
import math
from pathlib import Path

import nltk.lm
import numpy as np
import pytest
from nltk.lm.smoothing import KneserNey
from sklearn.metrics.pairwise import cosine_similarity
from support import RESOURCES, examples, random_corpus, row_values, score, write_jsonl

import koeval
from koeval import InputError
from koeval._models import discriminator

FORMATS = Path(__file__).parent / "formats"
VECTORS = {"비": [1, 0, 2], "눈": [1, 1, -3], "오": [0, 2, 1], "ㄴ다": [-2, 1, 0]}
REAL = sorted(
    {t for name in ("summaries", "dialog") for r in examples(name) for t in r["references"]}
)


@pytest.fixture
def vectors(tmp_path):
    lines = [f"{word} {' '.join(map(str, vector))} " for word, vector in VECTORS.items()]
    (path := tmp_path / "vectors.txt").write_text("\n".join(["4 3", *lines]), encoding="utf-8")
    return path


def test_embsim_of_word_vectors_equals_scikit_learn(vectors):
    rain, snow = (np.array([VECTORS[w] for w in (first, "오", "ㄴ다")]) for first in ("비", "눈"))
    cosines = cosine_similarity(rain, snow)
    expected = {
        "average": cosine_similarity([rain.mean(axis=0)], [snow.mean(axis=0)])[0, 0],
        "greedy": (cosines.max(axis=0).mean() + cosines.max(axis=1).mean()) / 2,
        "extrema": cosine_similarity([[-2, 2, 2]], [[-2, 2, -3]])[0, 0],
    }
    for method, value in expected.items():
        spec = f"embsim:vectors={vectors},method={method}"
        result = koeval.evaluate(["비가 온다"], ["눈이 온다"], [spec], intervals=False)
        assert result[spec].value == pytest.approx(value, abs=1e-6)
        assert "without a vector" in result.warnings[0]
    assert row_values(
        f"embsim@word:vectors={vectors}", ["비", "비가"], ["비", "비"]
    ) == pytest.approx([1, 0])


def test_a_bad_vector_is_named(vectors):
    vectors.write_text("비 1 2\n눈 1\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 2"):
        score(f"embsim:vectors={vectors}", ["비"], ["눈"])


def test_perplexity_of_given_log_probabilities(command, tmp_path):
    logprobs = [[math.log(1 / 2)], [math.log(1 / 4)] * 2 + [math.log(1 / 8)]]
    found = score("perplexity:logprobs=lp", ["네", "아니요"], columns={"lp": logprobs})
    assert (found.value, found.parts["bits_per_character"]) == pytest.approx((4, 2))
    rows = [{"prediction": "네", "lp": each} for each in (logprobs[0], json.dumps(logprobs[1]))]
    ran = command(
        "score",
        write_jsonl(tmp_path / "a.jsonl", rows),
        "-m",
        "perplexity:logprobs=lp",
        "--format=json",
    )
    assert list(ran.values().values()) == pytest.approx([4])


@pytest.mark.parametrize("cell", [[0.5], [None], [math.nan], [], "많이", -1.0])
def test_what_is_no_list_of_log_probabilities_is_named(cell):
    with pytest.raises(InputError, match="Row '1'"):
        score("perplexity:logprobs=lp", ["네", "네"], columns={"lp": [[-1], cell]})


class WithOneUnknown(KneserNey):
    """nltk gives an unknown token no probability; koeval counts it as seen once."""

    def unigram_score(self, word):
        count, total = self._continuation_counts(word)
        return (count or 1) / (total + 1)


@pytest.mark.parametrize("order", [2, 3])
def test_kneser_ney_equals_nltk(tmp_path, order):
    def padded(text):
        return ["<s>"] * (order - 1) + text.split() + ["</s>"]

    training = [each[0] for each in random_corpus(0, rows=40)[1]]
    texts = [each[0] for each in random_corpus(1, rows=10)[1]] + ["처음 보는 말"]
    oracle = nltk.lm.models.InterpolatedLanguageModel(
        WithOneUnknown, order, params={"discount": 0.75, "order": order}
    )
    full = [list(nltk.ngrams(padded(text), order)) for text in training]
    oracle.fit(
        [[g[n:] for g in grams for n in range(order)] for grams in full],
        [token for text in training for token in padded(text)],
    )
    expected = oracle.perplexity([g for text in texts for g in nltk.ngrams(padded(text), order)])

    koeval.fit(f"ngram@pretokenized:order={order}", training, model := tmp_path / "lm.json")
    found = score(f"perplexity:model={model}", texts)
    assert (found.value, found.mode) == (pytest.approx(expected, rel=1e-9), "pretokenized")
    (corpus := tmp_path / "corpus.txt").write_text("\n".join(training), encoding="utf-8")
    assert (
        score(f"perplexity@pretokenized:corpus={corpus},order={order}", texts).value == found.value
    )
    with pytest.raises(InputError, match="fitted with mode=pretokenized"):
        score(f"perplexity@word:model={model}", texts)


def test_an_ngram_model_in_format_1_still_opens():
    # Fitted to "가 가 나": with the end and one unknown, 가 has 2 of 5 and the end 1 of 5.
    found = score(f"perplexity:model={FORMATS / 'ngram-1.json'}", ["가"])
    assert found.value == pytest.approx((2 / 5 * 1 / 5) ** -0.5)


def test_a_classifier_in_format_1_still_opens():
    # Its only weight is an intercept of log 3.
    spec = f"adversarial:model={FORMATS / 'adversarial-1.json'}"
    assert row_values(spec, ["비가 온다", ""]) == pytest.approx([0.75, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2, "kind": "ngram"}', "Upgrade"),
        ('{"format": 1, "kind": "adversarial"}', "holds a fitted 'adversarial'"),
        ('{"format": 1, "kind": "ngram", "counts": []}', "not a model"),
        ("[]", "not a model"),
    ],
)
def test_a_file_that_is_no_model_says_why(tmp_path, content, message):
    (path := tmp_path / "lm.json").write_text(content)
    with pytest.raises(InputError, match=message):
        score(f"perplexity:model={path}", ["가"])


def test_the_classifier_prefers_real_sentences_to_their_words_reversed(command, tmp_path):
    model = tmp_path / "judge.json"
    ran = command("fit", "adversarial", RESOURCES / "summaries.jsonl", "--output", model)
    assert "held_out_accuracy" in ran.out and "length_only_accuracy" in ran.out
    real = [row["prediction"] for row in examples("summaries", "paraphrase")]
    fake = [" ".join(text.rstrip(".").split()[::-1]) + "." for text in real]
    spec = f"adversarial:model={model}"
    result = koeval.evaluate({"real": real, "fake": fake}, metrics=[spec])
    probabilities = result.rows[spec].to_numpy().reshape(2, -1)
    assert (probabilities[0] > probabilities[1]).mean() > 0.9
    assert result["real", spec].value == (probabilities[0] > 0.5).mean()
    assert "by length alone" in repr(result)


def test_no_text_is_scored_by_a_classifier_that_trained_on_it(tmp_path):
    # Whether a text was called real or fake in training must not touch its own score.
    text, real, fakes = REAL[0], REAL[1:60], REAL[60:]
    found = []
    for name, sides in {"a": ([*real, text], fakes), "b": (real, [*fakes, text])}.items():
        koeval.fit("adversarial", sides[0], path := tmp_path / f"{name}.json", fakes=sides[1])
        other = next(t for t in real if discriminator.fold_of(t) != discriminator.fold_of(text))
        found.append(row_values(f"adversarial:model={path}", [text, other]))
    assert found[0][0] == pytest.approx(found[1][0], abs=1e-4)
    assert found[0][1] != pytest.approx(found[1][1], abs=1e-4)


def test_the_length_control_exposes_fakes_that_are_merely_longer(tmp_path):
    summary = koeval.fit(
        "adversarial", REAL, tmp_path / "a.json", fakes=[text * 9 for text in REAL]
    )
    assert summary["length_only_accuracy"] > 0.95


def test_too_few_texts_are_refused():
    with pytest.raises(InputError, match="at least 20"):
        score("adversarial", ["가"], ["가"])
