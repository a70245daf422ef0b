"""How often corrected intervals cover the true rate, and how narrow they are.

    python benchmarks/labels.py [DATA]

Each trial has 600 rows, and labels on 80 of them. Widths are relative to Wilson's interval on those
labels alone. With DATA, the rows are also drawn from two labelled sets, which stand for the
population, and the checker is `unsupported` with no model.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from data_sets import records

import koeval
from koeval._explain.correction import estimates_of
from koeval._stats import ppi, rates
from koeval._stats.resampling import Units

ROWS, LABELS = 600, 80
# The true rate, the checker's recall and its false alarms, and the rows in a group.
CASES = {
    "A good checker": (0.3, 0.8, 0.08, 1),
    "A checker at chance": (0.3, 0.3, 0.3, 1),
    "A rare fault": (0.04, 0.8, 0.08, 1),
    "A good checker, groups of 4": (0.3, 0.8, 0.08, 4),
}
RATINGS, RATING_SHARES = np.linspace(0, 1, 5), [0.02, 0.02, 0.03, 0.13, 0.8]
IS_LABELLED = np.arange(ROWS) < LABELS


def simulated(case, trials, random):
    """Estimates for two systems with one true rate. The second has a checker of half the recall.

    Some groups are harder than others, for both systems alike.
    """
    rate, recall, false_alarms, size = case
    units = Units(np.arange(ROWS) // size, ROWS // size)
    risk = random.beta(2 * rate, 2 * (1 - rate), (trials, units.count))[:, units.of_row]
    for own_recall in (recall, recall / 2):
        truth = random.random(risk.shape) < risk
        flags = random.random(risk.shape) < np.where(truth, own_recall, false_alarms)
        labels = np.where(IS_LABELLED, truth, np.nan)
        yield [ppi.estimate(*each, units) for each in zip(labels, flags * 1.0, strict=True)]


def simulated_ratings(trials, random):
    """A judge that is often a step off, and gives one row in five full marks whatever it holds."""
    for _ in range(2):
        truth = random.choice(RATINGS, (trials, ROWS), p=RATING_SHARES)
        judged = np.clip(truth + random.choice([-0.25, 0, 0, 0, 0.25], truth.shape), 0, 1)
        judged[random.random(truth.shape) < 0.2] = 1
        labels, units = np.where(IS_LABELLED, truth, np.nan), Units(np.arange(ROWS), ROWS)
        yield [ppi.estimate(*each, units) for each in zip(labels, judged, strict=True)]


def false_differences(ours, theirs):
    return np.mean([gap.p_value < 0.05 for gap in map(ppi.difference, ours, theirs)])


def summary(estimates, rate):
    lows, highs = np.array([each.interval() for each in estimates]).T
    alone = np.array([rates.wilson(each.labels, each.labelled) for each in estimates])
    return {
        "covers": np.mean((lows <= rate) & (rate <= highs)),
        "width": np.mean(highs - lows) / np.mean(alone[:, 1] - alone[:, 0]),
    }


def labelled_sets(folder):
    faithful = {row["id"]: row["faithful"] for row in records(folder, "labels_dialogsum")}
    summaries = [row for row in records(folder, "summaries_dialogsum") if row["id"] in faithful]
    yield "labels_dialogsum", summaries, [not faithful[row["id"]] for row in summaries]
    rows = records(folder, "grounding_ragtruth_en")
    yield "grounding_ragtruth_en", rows, [not row["supported"] for row in rows]


def on_real_rows(rows, truth, trials, random):
    predictions, sources = ([row[name] for row in rows] for name in ("prediction", "source"))
    scored = koeval.evaluate(predictions, sources=sources, metrics=["unsupported"], cache=True).rows
    columns = {"measured": scored["unsupported"], "confidence": scored["unsupported.confidence"]}
    population = pd.DataFrame({**columns, "label": np.array(truth, float), "system": ""}).dropna()
    groups, estimates = list(map(str, range(ROWS))), []
    for drawn in random.integers(len(population), size=(trials, ROWS)):
        table = population.iloc[drawn].assign(group=groups)
        estimates.append(estimates_of(table.assign(label=table["label"].where(IS_LABELLED)))[""])
    rate = population["label"].mean()
    found = {"true": rate, "measured": population["measured"].mean()}
    found["estimate"] = np.mean([each.value for each in estimates])
    return found | summary(estimates, rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--trials", type=int, default=4000)
    arguments = parser.parse_args()
    random, lines = np.random.default_rng(0), {}
    for name, case in CASES.items():
        ours, theirs = simulated(case, arguments.trials, random)
        lines[name] = summary(ours, case[0]) | {"false gaps": false_differences(ours, theirs)}
    ours, theirs = simulated_ratings(arguments.trials, random)
    covers = summary(ours, RATINGS @ RATING_SHARES)["covers"]
    lines["Ratings, mostly 5 of 5"] = {
        "covers": covers,
        "false gaps": false_differences(ours, theirs),
    }
    print(pd.DataFrame(lines).T.round(3).to_string(), flush=True)
    if arguments.data:
        sets = labelled_sets(arguments.data)
        lines = {name: on_real_rows(*each, arguments.trials // 2, random) for name, *each in sets}
        print(pd.DataFrame(lines).T.round(3).to_string())


if __name__ == "__main__":
    main()
