"""By simulation: how often 95% intervals hold the truth, and tests see a gap that is not there.

The population is the rows of rated_commongen, by words. An additive metric's truth is its score on
all of them. A set metric moves with n, so its truth is its mean over samples of that size. For
false alarms, two real systems' answers to each question are dealt at random to two names.
"""

import time

import numpy as np
from data_sets import parser, records

import koeval

ADDITIVE = ["bleu", "rouge1", "rougeL", "chrf", "wer"]
OF_SETS = ["distinct2", "entropy1", "self_bleu", "msttr"]


def coverage(rows, metrics, size, trials, random, grouped):
    """A grouped sample takes every system's answer to each question that it draws."""
    by_id = {}
    for row in rows:
        by_id.setdefault(row["id"], []).append(row)
    units = list(by_id.values()) if grouped else [[row] for row in rows]
    found = []
    for _ in range(trials):
        drawn = random.choice(len(units), size // len(units[0]), replace=False)
        sample = [row for place in drawn for row in units[place]]
        groups = [row["id"] for row in sample] if grouped else None
        scores = evaluate(sample, metrics, groups=groups).scores
        found.append([(score.low, score.value, score.high) for score in scores])
    low, value, high = np.array(found).transpose(2, 0, 1)
    truth = value.mean(axis=0)
    for place, metric in enumerate(metrics):
        if metric in ADDITIVE:
            truth[place] = evaluate(rows, [metric], intervals=False)[metric].value
    return ((low <= truth) & (truth <= high)).mean(axis=0)


def false_alarms(rows, metrics, size, trials, random, systems):
    """The share of comparisons in which any system differs from the baseline at p < .05."""
    answers, references = {}, {}
    for row in rows:
        answers.setdefault(row["id"], []).append(row["prediction"])
        references[row["id"]] = row["references"]
    alarms = []
    for _ in range(trials):
        ids = random.choice(list(answers), size, replace=False)
        dealt = np.array([random.permutation(answers[id])[:systems] for id in ids]).T
        comparison = koeval.compare(
            dict(enumerate(dealt)),
            [references[id] for id in ids],
            metrics,
            mode="pretokenized",
            intervals=False,
        )
        p = np.array([score.p_value for score in comparison.scores]).reshape(-1, systems)
        alarms.append((p[:, 1:] < 0.05).any(axis=1))
    return np.mean(alarms, axis=0)


def evaluate(rows, metrics, **options):
    columns = ([row[name] for row in rows] for name in ("prediction", "references"))
    return koeval.evaluate(*columns, metrics, mode="pretokenized", **options)


def added_seconds(rows):
    rows = (rows * 2)[:10_000]
    seconds = {True: [], False: []}
    for intervals in (True, False) * 3:
        start = time.perf_counter()
        evaluate(rows, ADDITIVE, intervals=intervals)
        seconds[intervals].append(time.perf_counter() - start)
    return min(seconds[True]) - min(seconds[False])


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=1000)
    arguments.add_argument("--set", default="rated_commongen", help="the population")
    arguments.add_argument("--metrics", nargs="+", default=ADDITIVE + OF_SETS)
    options = arguments.parse_args()
    population = records(options.data, options.set)
    random = np.random.default_rng(0)
    trials = options.trials
    print("| |", " | ".join(options.metrics), "|")
    for name, measure, size, setting in (
        ("Coverage, 50 rows", coverage, 50, False),
        ("Coverage, 200 rows", coverage, 200, False),
        ("Coverage, 200 rows in 50 groups", coverage, 200, True),
        ("False alarms, 2 systems, 100 rows", false_alarms, 100, 2),
        ("False alarms, any of 4 systems", false_alarms, 100, 4),
    ):
        shares = measure(population, options.metrics, size, trials, random, setting)
        print("|", name, "|", " | ".join(f"{100 * share:.1f}" for share in shares), "|")
    print(f"Intervals add {added_seconds(population):.2f} s on 10,000 rows.")
