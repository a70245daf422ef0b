"""Fits a checker's confidence and its threshold, on sources that it was not trained on.

These are the held-out claims, genres.jsonl and long_summaries.jsonl. The threshold is set so that a
fixed share of their faithful summaries is flagged.
"""

import argparse
from pathlib import Path

import numpy as np
from claim_data import (
    GENRES,
    batch,
    is_short,
    lies_on_an_error,
    records,
    save_weights,
    sources,
    summaries,
)
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from koeval._claims.checkers import TRAINED, ModelChecker
from koeval._claims.weights import probability
from koeval._models.inference import BASE_MODEL
from koeval.metrics._claim_checking import source_cases

WRONG_SHARE = 1 / 5  # the confidence is right for text with this share of wrong claims
FALSE_ALARMS = 0.13
UNRELATED = 4.0  # the weight of a summary of another document, of which these sets have none


def assessed(checker: ModelChecker, rows: list[dict]) -> list[dict[tuple, tuple[dict, bool]]]:
    """For each summary, the features and the label of each claim that is no copy."""
    cases = source_cases(batch([r["prediction"] for r in rows], [r["source"] for r in rows]))
    return [
        {
            (row["id"], claim.text): (each.features(), lies_on_an_error(row, *claim[:2]))
            for claim, each in zip(case.claims, own, strict=True)
            if each.inference
        }
        for row, case, own in zip(rows, cases, checker.assess(cases), strict=True)
    ]


def whole_summaries(path: Path, every: int) -> list[dict]:
    rows = [row for row in records(path) if row["system"] != "omitting"]
    kept = list(dict.fromkeys(row["id"] for row in rows))[::every]
    return [row for row in rows if row["id"] in kept]


def fit(claims: list[tuple[dict, bool]], is_trained: bool) -> dict[str, float]:
    """Any other model is read as it is: by its margin between contradiction and entailment.

    The trained one leaves that margin out. Most errors here are contradictions, so it would take
    the weight from `no_support`, and invented claims would pass.
    """
    if is_trained:
        features = [{n: x for n, x in own.items() if n != "contradiction"} for own, _ in claims]
    else:
        features = [{"contradiction": own["contradiction"]} for own, _ in claims]
    wrong = np.array([label for _, label in claims])
    shares = {True: WRONG_SHARE / wrong.mean(), False: (1 - WRONG_SHARE) / (1 - wrong.mean())}
    table = DictVectorizer(sparse=False)
    model = LogisticRegression(class_weight=shares).fit(table.fit_transform(features), wrong)
    # Each feature is a reason for doubt, so a weight under zero is noise.
    weights = {n: w for n, w in zip(table.feature_names_, model.coef_[0], strict=True) if w > 0}
    return (
        weights | {"bias": model.intercept_[0]} | ({"unrelated": UNRELATED} if is_trained else {})
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true", help="the base model, with no adapter")
    parser.add_argument("--every", type=int, default=1, help="use every nth source, to save time")
    options = parser.parse_args()
    checker = ModelChecker.load(BASE_MODEL if options.plain else TRAINED, None)
    held_out = sources(held_out=True)
    sets = {
        "long": [r for s in held_out[:: options.every] if not is_short(s) for r in summaries(s)],
        "short": [r for s in held_out[:: options.every] if is_short(s) for r in summaries(s)],
        "genres": whole_summaries(GENRES, options.every),
        "long_summaries": whole_summaries(GENRES.with_name("long_summaries.jsonl"), options.every),
    }
    found = {name: assessed(checker, rows) for name, rows in sets.items()}
    claims = {name: {k: v for own in each for k, v in own.items()} for name, each in found.items()}
    weights = fit([each for own in claims.values() for each in own.values()], not options.plain)

    def worst(name: str, is_wrong: bool) -> np.ndarray:
        return np.array([
            max((probability(weights, features) for features, _ in own.values()), default=0)
            for row, own in zip(sets[name], found[name], strict=True)
            if bool(row["errors"]) == is_wrong
        ])  # fmt: skip

    faithful = np.concatenate([worst(name, False) for name in sets if name != "short"])
    threshold = np.quantile(faithful, 1 - FALSE_ALARMS)
    save_weights("plain" if options.plain else "trained", weights | {"threshold": threshold})
    for name, own in claims.items():
        scores = [probability(weights, features) for features, _ in own.values()]
        auc = roc_auc_score([label for _, label in own.values()], scores)
        right, wrong = (np.mean(worst(name, is_wrong) >= threshold) for is_wrong in (False, True))
        print(f"{name}: AUC {auc:.2f} on {len(own)} claims; flags {wrong:.0%} and {right:.0%}")


if __name__ == "__main__":
    main()
