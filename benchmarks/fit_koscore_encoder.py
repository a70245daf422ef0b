"""Fit the share of a sentence encoder's cosine in KoScore, on the folds of fit_koscore.py.

Encoding is slow on a CPU, so KorSTS train and CommonGen are sampled by id.
"""

import zlib

import numpy as np
from data_sets import RATED_SETS, parser, records
from fit_koscore import FITTED, FOLDS
from koscore_rows import batch
from scipy.stats import spearmanr

from koeval._korean.comparing.koscore import WEIGHTS, blended, koscore
from koeval._models.pretrained import MULTILINGUAL_MINILM
from koeval.metrics._base import first_pairs
from koeval.metrics._koscore import pair_cosines, pair_features

SHARES = np.arange(0, 1.01, 0.05).round(2)
ONE_IN = {"rated_korsts_train": 6, "rated_commongen": 6}


def main() -> None:
    folder = parser(__doc__).parse_args().data
    scores, cosines, human, folds = {}, {}, {}, {}
    for name in dict.fromkeys(FITTED + RATED_SETS):
        codes = [(zlib.crc32(r.get("doc_id", r["id"]).encode()), r) for r in records(folder, name)]
        kept = [(code, row) for code, row in codes if not code % ONE_IN.get(name, 1)]
        texts = batch([row for _, row in kept])
        features, of_pairs = pair_features(texts), pair_cosines(texts, MULTILINGUAL_MINILM, None)
        blends = [blended(koscore(features), of_pairs, each) for each in SHARES]
        scores[name] = np.maximum.reduceat(blends, first_pairs(texts), axis=1)
        cosines[name] = np.maximum.reduceat(of_pairs, first_pairs(texts))
        human[name] = np.array([row["human"] for _, row in kept])
        folds[name] = np.array([code % FOLDS for code, _ in kept])

    def best(left_out: int | None) -> int:
        kept = {name: folds[name] != left_out for name in FITTED}
        fits = [[spearmanr(s[kept[n]], human[n][kept[n]])[0] for s in scores[n]] for n in FITTED]
        return int(np.mean(fits, axis=0).argmax())

    print(f"Fitted:  {SHARES[best(None)]}\nShipped: {WEIGHTS.encoder}\n")
    by_fold = [best(fold) for fold in range(FOLDS)]
    rows = {
        "KoScore": {name: scores[name][0] for name in RATED_SETS},
        "Cosine": cosines,
        "Both": {name: np.choose(folds[name], scores[name][by_fold]) for name in RATED_SETS},
    }
    print("| |", *(f"{name} |" for name in [*RATED_SETS, "mean"]))
    for label, values in rows.items():
        figures = [spearmanr(values[name], human[name])[0] for name in RATED_SETS]
        print(f"| {label} |", *(f"{figure:.3f} |" for figure in [*figures, np.mean(figures)]))


if __name__ == "__main__":
    main()
