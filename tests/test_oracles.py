"""One harness holds each metric to its oracle, on seeded random corpora: whole, and row by row."""

import functools
import random
from collections import Counter
from types import SimpleNamespace

import jiwer
import nltk
import numpy as np
import pytest
import sacrebleu
import scipy.stats
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from nltk.translate.meteor_score import meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sklearn import metrics as sklearn_metrics
from support import WORDS, example_pairs, random_corpus, score

import koeval
from koeval._kernels import ngrams, rouge_lsum
from koeval._text.tokenizer import MODES


def of_sacrebleu(metric):
    def oracle(predictions, references):
        whole = metric.corpus_score(predictions, list(zip(*references, strict=True)))
        pairs = zip(predictions, references, strict=True)
        rows = [metric.corpus_score([p], [[each] for each in r]).score / 100 for p, r in pairs]
        return whole.score / 100, rows

    return oracle


def bleu(**options):
    return of_sacrebleu(sacrebleu.BLEU(tokenize="none", **{"effective_order": True} | options))


def mean_of_rows(of_row):
    def oracle(predictions, references):
        rows = list(map(of_row, predictions, references))
        return np.mean(rows), rows

    return oracle


def rouge(kind, measure="fmeasure"):
    scorer = RougeScorer([kind], tokenizer=SimpleNamespace(tokenize=str.split))
    return mean_of_rows(lambda p, r: getattr(scorer.score_multi(r, p)[kind], measure))


def of_jiwer(rate):
    def oracle(predictions, references):
        first = [each[0] for each in references]
        return rate(first, predictions), list(map(rate, first, predictions))

    return oracle


def mean_over_references(oracle):
    def averaged(predictions, references):
        each = [oracle(predictions, [[r] for r in slot]) for slot in zip(*references, strict=True)]
        return np.mean([whole for whole, _ in each]), np.mean([rows for _, rows in each], axis=0)

    return averaged


def per(predictions, references):
    sides = [(p.split(), r[0].split()) for p, r in zip(predictions, references, strict=True)]
    errors = [max(len(p), len(r)) - (Counter(p) & Counter(r)).total() for p, r in sides]
    lengths = np.array([len(r) for _, r in sides])
    return sum(errors) / lengths.sum(), errors / lengths


def of_ngram_counts(order, measure):
    def oracle(predictions, references):
        counts = Counter(gram for text in predictions for gram in nltk.ngrams(text.split(), order))
        return measure(list(counts.values())), None

    return oracle


def self_bleu(predictions, references):
    texts = [text.split() for text in predictions]
    rows = []
    for n, text in enumerate(texts):
        order = min(4, len(text)) or 1
        others, smoothing = texts[:n] + texts[n + 1 :], SmoothingFunction().method1
        rows.append(sentence_bleu(others, text, [1 / order] * order, smoothing))
    return np.mean(rows), rows


TER = of_sacrebleu(sacrebleu.TER(case_sensitive=True))
ORACLES = {
    "bleu": bleu(),
    "bleu2": bleu(max_ngram_order=2),
    "bleu:effective_order=false": bleu(effective_order=False),
    "bleu:smoothing=none": bleu(smooth_method="none"),
    "bleu:smoothing=floor": bleu(smooth_method="floor"),
    "bleu:smoothing=add-k": bleu(smooth_method="add-k"),
    "bleu:smoothing=add-k,smoothing_value=0.5": bleu(smooth_method="add-k", smooth_value=0.5),
    "bleu:references=mean": mean_over_references(bleu()),
    "bleu:level=sentence": mean_of_rows(lambda p, r: bleu()([p], [r])[0]),
    "chrf": of_sacrebleu(sacrebleu.CHRF()),
    "chrf:order=3,beta=1": of_sacrebleu(sacrebleu.CHRF(char_order=3, beta=1)),
    "chrf++": of_sacrebleu(sacrebleu.CHRF(word_order=2)),
    "chrf:references=mean": mean_over_references(of_sacrebleu(sacrebleu.CHRF())),
    **{kind: rouge(kind) for kind in ("rouge1", "rouge2", "rouge4", "rougeL", "rougeLsum")},
    "rougeL:references=mean": mean_over_references(rouge("rougeL")),
    "rouge2:measure=recall,references=mean": mean_over_references(rouge("rouge2", "recall")),
    "ter": TER,
    "ter:references=mean": mean_over_references(TER),
    "wer:references=mean": mean_over_references(of_jiwer(jiwer.wer)),
    "cer:references=mean": mean_over_references(of_jiwer(jiwer.cer)),
    "per:references=mean": mean_over_references(per),
    "distinct1": of_ngram_counts(1, lambda counts: len(counts) / sum(counts)),
    "distinct3": of_ngram_counts(3, lambda counts: len(counts) / sum(counts)),
    "unique2": of_ngram_counts(2, lambda counts: counts.count(1)),
    "entropy2": of_ngram_counts(2, functools.partial(scipy.stats.entropy, base=2)),
    "entropy1:base=e": of_ngram_counts(1, scipy.stats.entropy),
    "self_bleu": self_bleu,
}


def hold_to(oracle, spec, corpus, tokens=None, **options):
    whole, rows = oracle(*(tokens or corpus))
    result = koeval.evaluate(*corpus, [spec], intervals=False, **options)
    assert result[spec].value == pytest.approx(whole, abs=1e-9)
    if rows is not None:
        assert result.rows[spec].tolist() == pytest.approx(list(rows), abs=1e-9)


@pytest.mark.parametrize("spec", ORACLES)
def test_metric_equals_its_oracle_on_random_corpora(spec):
    for seed in range(12):
        corpus = random_corpus(seed, references=1 + seed % 3, lines=spec == "rougeLsum")
        if spec.startswith("chrf"):  # sacrebleu gives a tie to the first, koeval to the shortest
            for references in corpus[1]:
                references.sort(key=lambda text: (len(text), text))
        hold_to(ORACLES[spec], spec, corpus, mode="pretokenized", chunk_size=7 if seed % 2 else 99)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("spec", ["bleu", "rouge2", "rougeL", "wer:references=mean", "distinct1"])
def test_each_mode_gives_the_oracle_value_of_its_tokens(spec, mode):
    predictions, references = corpus = example_pairs(count=8)
    tokenizer = koeval.Tokenizer(mode)

    def spaced(texts):
        return list(map(" ".join, tokenizer.batch(texts)))

    hold_to(
        ORACLES[spec], spec, corpus, (spaced(predictions), list(map(spaced, references))), mode=mode
    )


def test_counts_hold_across_the_blocks_of_a_large_batch():
    corpus = random_corpus(1, rows=1500, references=2, longest=60)
    whole = sacrebleu.corpus_bleu(corpus[0], list(zip(*corpus[1], strict=True)), tokenize="none")
    assert score("bleu@pretokenized", *corpus).value == pytest.approx(whole.score / 100, abs=1e-9)


def test_a_vocabulary_larger_than_the_basic_plane_is_no_trouble():
    texts = [" ".join(f"{n:x}" for n in range(k, k + 7000)) for k in range(0, 70_000, 7000)]
    predictions = [text.partition(" ")[2] for text in texts]
    assert score("wer@pretokenized", predictions, texts).value == pytest.approx(1 / 7000)


def test_ter_equals_sacrebleu_where_the_candidate_bound_is_met():
    corpus = random_corpus(2, rows=12, longest=24)
    doubled = [text.replace("온다", "가") for text in corpus[0]], corpus[1]
    hold_to(TER, "ter", doubled, mode="pretokenized")


def test_wer_parts_equal_those_of_jiwer():
    predictions, references = random_corpus(3)
    theirs = jiwer.process_words([each[0] for each in references], predictions)
    parts = score("wer@pretokenized", predictions, references).parts
    for kind in ("substitutions", "deletions", "insertions"):
        assert parts[kind] == getattr(theirs, kind)


def test_meteor_equals_nltk_on_rows_without_repeats():
    stubs = {
        "stemmer": SimpleNamespace(stem=str),
        "wordnet": SimpleNamespace(synsets=lambda word: []),
        "preprocess": str,
    }
    oracle = mean_of_rows(lambda p, r: meteor_score(map(str.split, r), p.split(), **stubs))
    random = np.random.default_rng(0)
    texts = [" ".join(random.permutation(WORDS)[: random.integers(1, 12)]) for _ in range(600)]
    corpus = texts[:200], list(zip(texts[200:400], texts[400:], strict=True))
    hold_to(oracle, "meteor", corpus, mode="pretokenized")


@pytest.mark.parametrize("average", ["binary", "micro", "macro", "weighted"])
@pytest.mark.parametrize("name", ["precision", "recall", "f1"])
def test_label_metrics_equal_scikit_learn(name, average):
    for seed in range(5):
        random = np.random.default_rng(seed)
        classes = 2 if average == "binary" else 5
        true, predicted = random.integers(classes, size=20), random.integers(classes, size=20)
        oracle = getattr(sklearn_metrics, f"{name}_score")
        found = score(f"{name}:average={average}", predicted, true, chunk_size=6)
        assert found.value == pytest.approx(
            oracle(true, predicted, average=average, zero_division=0)
        )
        assert (
            found.parts["confusion_matrix"]
            == sklearn_metrics.confusion_matrix(true, predicted).tolist()
        )


def test_the_worked_confusion_matrix():
    result = koeval.evaluate([1, 1, 0, 0, 1, 0], [1, 1, 0, 0, 0, 1], task="classification")
    assert [result[name].value for name in result] == pytest.approx([2 / 3] * 4)


def test_a_binary_score_of_named_labels_needs_the_positive_one():
    labels = ["긍정", "긍정", "부정"], ["긍정", "부정", "부정"]
    assert score("precision:positive=긍정", *labels).value == 0.5
    with pytest.raises(koeval.InputError, match="positive="):
        score("f1:average=binary", *labels)


@pytest.mark.parametrize(("block", "tries"), [(5, 1), (20, 2), (2048, 32)])
def test_rouge_lsum_is_the_oracles_however_sentences_are_packed(monkeypatch, block, tries):
    monkeypatch.setattr(rouge_lsum, "_BLOCK_TOKENS", block)
    monkeypatch.setattr(rouge_lsum, "_FIRST_TRIES", tries)
    chance = random.Random(block)

    def text(words):
        lines = (
            chance.choices(words, k=chance.randint(1, 11)) for _ in range(chance.randint(1, 6))
        )
        return "\n".join(map(" ".join, lines))

    pairs = [(text(words), text(words)) for words in ["ab", "abcd", "abcdefghij"] * 40]
    scorer = RougeScorer(["rougeLsum"])
    wanted = [scorer.score(r, p)["rougeLsum"].fmeasure for p, r in pairs]
    found = koeval.evaluate(*zip(*pairs, strict=True), ["rougeLsum@pretokenized"], intervals=False)
    assert found.rows["rougeLsum@pretokenized"].tolist() == pytest.approx(wanted, abs=1e-12)


@pytest.mark.parametrize("keys_left", [0, 100])
def test_both_ways_of_numbering_keys_can_be_undone(monkeypatch, keys_left):
    monkeypatch.setattr(ngrams, "has_pandas", lambda: False)
    monkeypatch.setattr(ngrams, "_keys_left_to_sort", keys_left)
    keys = np.array([7, 2**40, 7, 0, 3, 0])
    numbers, distinct = ngrams.numbered(keys)
    assert (distinct[numbers].tolist(), len(distinct)) == (keys.tolist(), 4)
