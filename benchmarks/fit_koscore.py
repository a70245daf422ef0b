"""Fit KoScore's weights, and measure its agreement with people on rows that it was not fitted to.

The weights maximise the mean correlation with the ranks of the ratings over KorSTS train,
CommonGen and chat. KorSTS dev is never fitted to. The other two are cross-validated in five folds,
by `id` and `doc_id`. The ceiling is not fitted: checks.py shows what it buys.
"""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from data_sets import RATED_SETS, parser, records
from koscore_rows import batch
from scipy.optimize import minimize
from scipy.stats import rankdata, spearmanr

from koeval._korean.comparing import koscore as overlap
from koeval._korean.comparing.koscore import WEIGHTS, Features, Weights, koscore
from koeval.metrics._base import first_pairs
from koeval.metrics._koscore import pair_features

FOLDS = 5
RIDGE = 0.01  # of two fits that are as good, the smaller weights should travel better
FITTED = ("rated_korsts_train", "rated_commongen", "rated_chat")
FREE = Weights._fields[:-2]


class Rated(NamedTuple):
    features: np.ndarray  # of each pair
    first_pairs: np.ndarray  # of each row
    human: np.ndarray
    fold: np.ndarray

    def scores(self, weights: Weights) -> np.ndarray:
        return np.maximum.reduceat(koscore(self.features, weights), self.first_pairs)


def load(folder: Path) -> dict[str, Rated]:
    sets = {}
    for name in dict.fromkeys(FITTED + RATED_SETS):
        rows = records(folder, name)
        texts = batch(rows)
        folds = [zlib.crc32(row.get("doc_id", row["id"]).encode()) % FOLDS for row in rows]
        human = np.array([row["human"] for row in rows])
        sets[name] = Rated(pair_features(texts), first_pairs(texts), human, np.array(folds))
    return sets


def fit(sets: dict[str, Rated], left_out: int | None = None) -> Weights:
    kept = {name: sets[name].fold != left_out for name in FITTED}
    ranks = {name: rankdata(sets[name].human[kept[name]]) for name in FITTED}

    def loss(free: np.ndarray) -> float:
        weights = Weights(*free, *WEIGHTS[-2:])
        scores = {name: sets[name].scores(weights)[kept[name]] for name in FITTED}
        agreement = np.mean([np.corrcoef(scores[name], ranks[name])[0, 1] for name in FITTED])
        return RIDGE * free @ free - agreement

    best = minimize(loss, [0.2] * len(FREE), bounds=[(0, 0.9)] * len(FREE))
    return Weights(*best.x.round(2).tolist(), *WEIGHTS[-2:])


def report(label: str, sets: dict[str, Rated]) -> None:
    by_fold = [fit(sets, fold) for fold in range(FOLDS)]
    figures = []
    for name in RATED_SETS:
        rated = sets[name]
        scores = np.choose(rated.fold, [rated.scores(weights) for weights in by_fold])
        figures.append(spearmanr(scores, rated.human)[0])
    print(f"| {label} |", *(f"{figure:.3f} |" for figure in [*figures, np.mean(figures)]))


def without(sets: dict[str, Rated], feature: str) -> dict[str, Rated]:
    changed = {}
    for name, rated in sets.items():
        features = rated.features.copy()
        # Phrasing is blended in, so it is the content score that leaves it without effect.
        content = koscore(features * [1, 1, 0, 0, 0, 0, 0], WEIGHTS._replace(phrasing=0))
        features[:, Features._fields.index(feature)] = content if feature == "phrasing" else 0
        changed[name] = rated._replace(features=features)
    return changed


def main() -> None:
    folder = parser(__doc__).parse_args().data
    sets = load(folder)
    print(f"Fitted:  {fit(sets)}\nShipped: {WEIGHTS}\n")
    print("| |", *(f"{name} |" for name in [*RATED_SETS, "mean"]))
    report("KoScore", sets)
    for feature in Features._fields[2:]:
        report(f"without {feature}", without(sets, feature))
    overlap.weight = lambda form: 1.0
    report("without rarity", load(folder))


if __name__ == "__main__":
    main()
