"""Intervals, paired tests and correlations."""

import math
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.stats
from support import random_corpus, score

import koeval
from koeval._stats import jackknife
from koeval._stats.resampling import Units, holm
from koeval.metrics import Card, RowMean


def texts(right):
    return ["가" if each else "나" for each in right]


def test_the_interval_of_a_mean_is_that_of_students_t():
    right = np.random.default_rng(0).random(400) < 0.5
    found = score("rouge1@word", texts(right), ["가"] * 400, intervals=True, resamples=20_000)
    expected = scipy.stats.ttest_1samp(right.astype(float), 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.003)


def test_pooling_many_rows_keeps_the_width_of_the_interval():
    right = np.arange(60_000) % 2
    found = score("rouge1@pretokenized", texts(right), ["가"] * 60_000, intervals=True)
    assert found.high - found.low == pytest.approx(2 * 1.96 * 0.5 / math.sqrt(60_000), rel=0.1)


@pytest.mark.parametrize("spec", ["rouge1@word", "accuracy"])
def test_copies_in_one_group_add_no_certainty(spec):
    right = np.random.default_rng(1).random(50) < 0.5
    once = score(spec, texts(right), ["가"] * 50, intervals=True)
    tenfold = texts(np.repeat(right, 10)), ["가"] * 500
    grouped = score(spec, *tenfold, intervals=True, groups=np.repeat(range(50), 10))
    assert (grouped.low, grouped.high) == pytest.approx((once.low, once.high))


def test_the_jackknife_of_a_rate_is_the_t_interval_on_the_arcsine_scale():
    found = score("f1:average=micro", texts(np.arange(20) < 17), ["가"] * 20, intervals=True)
    margin = scipy.stats.t.ppf(0.975, 19) / (2 * math.sqrt(19))
    expected = np.sin(math.asin(math.sqrt(17 / 20)) + np.array([-margin, margin])) ** 2
    assert [found.low, found.high] == pytest.approx(expected)


def test_the_jackknife_of_a_sum_is_the_t_interval():
    lengths = np.arange(20) % 7
    replies = [" ".join(f"말{row}-{n}" for n in range(size)) for row, size in enumerate(lengths)]
    found = score("unique1@word", replies, intervals=True)
    margin = scipy.stats.t.ppf(0.975, 19) * math.sqrt(19) * lengths.std()
    assert [found.low, found.high] == pytest.approx(
        [lengths.sum() - margin, lengths.sum() + margin]
    )


def test_groups_of_unequal_size_add_no_spread():
    found = score("unique1@word", [f"말{n} 끝{n}" for n in range(50)], intervals=True)
    assert (found.low, found.high) == pytest.approx((100, 100))


def test_half_of_what_the_jackknife_counts_twice_is_taken_off():
    """The score is a sum over pairs of rows, so its variance is the number of pairs: 190."""
    random, variances = np.random.default_rng(0), []
    for _ in range(500):
        shared = np.triu(random.normal(size=(20, 20)), 1)
        left_out = jackknife.of_rows(
            lambda kept, shared=shared: shared[kept][:, kept].sum(),
            shared.sum(),
            Units(np.arange(20), 20),
            0,
            interact=True,
        )
        variances.append(left_out.standard_error**2)
    plain = 19**2 * 18 / 20
    assert np.mean(variances) == pytest.approx((plain + 190) / 2, rel=0.05)


def wilson(count, rows):
    return tuple(scipy.stats.binomtest(count, rows).proportion_ci(method="wilson"))


@pytest.mark.parametrize("spec", ["rouge1@word", "accuracy"])
@pytest.mark.parametrize("count", [0, 1, 13, 20])
def test_the_interval_of_flags_is_wilsons(spec, count):
    found = score(spec, texts(np.arange(20) < count), ["가"] * 20, intervals=True)
    assert (found.low, found.high) == pytest.approx(wilson(count, 20))


@pytest.mark.parametrize("spec", ["leftover", "wer", "rouge1@word", "chrf", "f1", "self_bleu@word"])
def test_rows_that_all_agree_leave_room_for_unseen_groups(spec):
    rows, groups = ["비가 온다"] * 40, np.arange(40) // 4
    found = koeval.compare({"a": rows, "b": rows}, rows, [spec], groups=groups, resamples=20)[
        "b", spec
    ]
    unseen = wilson(0, 10)[1]
    assert found.high - found.low == pytest.approx(unseen)
    assert (found.delta_low, found.delta_high) == pytest.approx((-unseen, unseen))


def test_the_difference_of_flags_that_only_gain_is_wilsons_above():
    systems = {"a": ["나"] * 20, "b": texts(np.arange(20) < 3)}
    found = koeval.compare(systems, ["가"] * 20, ["rouge1@word"])["b", "rouge1@word"]
    assert found.delta_high == pytest.approx(wilson(3, 20)[1])
    assert found.delta_low < 0  # three rows are no proof: the sign test gives .25


def test_a_difference_stays_within_what_the_range_allows():
    systems = {"a": ["가 가 가 가"] * 3, "b": ["가 나 다", "라 마 바 사", "아 아 아 자"]}
    found = koeval.compare(systems, metrics=["distinct1@word"])["b", "distinct1@word"]
    assert -1 <= found.delta_low < found.delta < found.delta_high <= 1


def test_the_interval_of_msttr_is_the_t_interval_of_its_windows():
    types = np.array([1, 2, 3, 4, 4, 2, 3, 3, 1, 4])
    replies = [" ".join(f"말{n % count}" for n in range(4)) for count in types]
    found = score("msttr@word:window=4", replies, intervals=True)
    error = scipy.stats.t.ppf(0.975, 9) * scipy.stats.sem(types / 4)
    margin = error / (2 * math.sqrt(0.675 * 0.325))
    expected = np.sin(math.asin(math.sqrt(0.675)) + np.array([-margin, margin])) ** 2
    assert [found.low, found.high] == pytest.approx(expected)


@dataclass(frozen=True, kw_only=True)
class Words(RowMean):
    card = Card(name="words", summary="", needs=(), mode="word")

    def values(self, batch):
        return [len(forms) or math.nan for forms in batch.predictions.forms]


def test_a_wrong_range_is_named_and_does_not_cut_the_interval():
    result = koeval.evaluate(["가 나", "가 나 다 라"] * 10, metrics=[Words()])
    assert 2 < result["words"].low < 3 < result["words"].high < 4
    assert result.warnings == ["words: Some values are outside its card's range, 0 to 1."]


def test_a_row_that_is_undefined_on_one_side_leaves_both():
    systems = {"a": ["가", "가 나", "가 " * 30, ""], "b": ["가 나", "가 나 다", "", "가"]}
    comparison = koeval.compare(systems, metrics=[Words()])
    found = comparison["b", "words"]
    assert (found.delta, found.delta_low, found.delta_high, found.wins) == (1, 1, 1, 2)
    assert "taken on the 2 rows" in " ".join(comparison.warnings)


def test_words_inserted_against_an_empty_reference_stay_in_a_difference():
    systems = {"a": ["가 나", ""], "b": ["가 나", "다"]}
    assert koeval.compare(systems, ["가 나", "."], ["wer"])["b", "wer"].delta == 0.5


def test_the_seed_fixes_the_interval():
    lows = [score("bleu@word", *random_corpus(0), intervals=True, seed=s).low for s in (1, 1, 2)]
    assert lows[0] == lows[1] != lows[2]


def test_one_row_has_no_interval():
    result = koeval.evaluate(["가"], ["가"], ["rouge1"])
    assert math.isnan(result["rouge1"].low)
    assert "Too few rows" in result.warnings[0]


@pytest.mark.parametrize("spec", ["rouge1@word", "accuracy"])
def test_the_paired_test_of_right_and_wrong_rows_is_the_sign_test(spec):
    base, tuned = [0] * 5 + [1] * 95, [1] * 5 + [0] + [1] * 94
    systems = {"base": texts(base), "tuned": texts(tuned)}
    found = koeval.compare(systems, ["가"] * 100, [spec], resamples=5000)["tuned", spec]
    assert found.p_value == pytest.approx(scipy.stats.binomtest(5, 6).pvalue, abs=0.02)
    assert (found.wins, found.ties, found.losses) == (5, 94, 1)
    assert found.delta == pytest.approx(0.04)
    assert found.delta_low < found.delta < found.delta_high


def test_a_lower_error_rate_is_a_win():
    found = koeval.compare({"base": ["나"], "tuned": ["가"]}, ["가"], ["wer"])["tuned", "wer"]
    assert (found.delta, found.wins, found.losses) == (-1, 1, 0)


def test_holm():
    corrected = holm(np.array([0.04, 0.01, math.nan, 0.03]))
    assert corrected == pytest.approx([0.06, 0.03, math.nan, 0.06], nan_ok=True)


def test_p_values_are_corrected_across_systems():
    systems = {"base": ["나"] * 40, "one": ["가"] * 40, "two": ["가"] * 40}
    frame = koeval.compare(systems, ["가"] * 40, ["rouge1@word"], resamples=999).to_frame()
    assert frame["p_value"].tolist() == pytest.approx([math.nan, 0.002, 0.002], nan_ok=True)


def test_a_set_metric_finds_a_real_gap():
    varied = [f"말{n} 끝{n}" for n in range(60)]
    comparison = koeval.compare(
        {"same": ["네 네"] * 60, "varied": varied}, None, ["distinct1@word"]
    )
    assert comparison["varied", "distinct1@word"].p_value < 0.001


def test_the_baseline_can_be_named_and_one_system_is_too_few():
    comparison = koeval.compare({"a": ["나"], "b": ["가"]}, ["가"], ["rouge1"], baseline="b")
    assert (comparison.baseline, comparison["a", "rouge1"].delta) == ("b", -1)
    with pytest.raises(koeval.InputError, match="two systems"):
        koeval.compare({"a": ["가"]}, ["가"])


def test_correlations_equal_scipy():
    corpus = random_corpus(5, rows=60)
    values = koeval.evaluate(*corpus, ["rouge1@word"]).rows["rouge1@word"]
    human = (values * 4 + np.random.default_rng(0).normal(size=60)).round()
    human[0] = math.nan
    table = koeval.correlate(*corpus, ["rouge1@word", "distinct1"], human=human, resamples=200)
    [found] = table.to_dict("records")
    stats = scipy.stats
    for name, oracle in {
        "pearson": stats.pearsonr,
        "spearman": stats.spearmanr,
        "kendall": stats.kendalltau,
    }.items():
        assert found[name] == pytest.approx(oracle(values[1:], human[1:]).statistic)
        assert found[f"{name}_low"] < found[name] < found[f"{name}_high"]
    warnings = " ".join(table.attrs["warnings"])
    assert "1 of 60 rows have no rating" in warnings and "distinct1: left out" in warnings


def test_a_rating_that_is_no_number_is_named():
    with pytest.raises(koeval.InputError, match="Row '1' has the rating '3,5'"):
        koeval.correlate(["가", "나"], ["가", "가"], ["rouge1"], human=["4", "3,5"])


def test_rows_without_a_value_do_not_count():
    texts = ["가", "가 나", "가 나 다 라"]
    alone, padded = (
        koeval.evaluate(each, metrics=[Words()]) for each in (texts, texts + [""] * 27)
    )
    assert (padded["words"].n, padded["words"].missing) == (3, 27)
    assert (padded["words"].low, padded["words"].high) == (alone["words"].low, alone["words"].high)
    assert "words: Intervals from 3 rows or groups are rough." in padded.warnings
    assert math.isnan(koeval.evaluate(["가"] + [""] * 29, metrics=[Words()])["words"].low)


def test_a_row_without_a_value_counts_if_it_moves_the_score():
    found = koeval.evaluate(["가", "나", ""], ["가", " ", " "], ["wer"])["wer"]
    assert (found.value, found.n) == (1, 2)  # one insertion, against one word of reference


def test_memory_grows_with_the_systems_and_not_with_their_pairs():
    references = random_corpus(0)[1]

    def peak(count):
        systems = {f"s{n}": random_corpus(n + 1)[0] for n in range(count)}
        tracemalloc.start()
        koeval.compare(systems, references, ["bleu@word", "chrf"], resamples=7200)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(2)  # imports
    assert peak(9) < 3 * peak(3)  # three times the systems have twelve times the pairs
