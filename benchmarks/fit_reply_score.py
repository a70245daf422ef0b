"""Fit the weights of reply_score, and measure it on replies that it was not fitted to.

The score is fitted to the ranks of people's ratings of HuLiC's two bots. Each weight is held to the
sign that its feature should have, and three are held to a least size: these bots are never padded,
and seldom generic or irrelevant, so their ratings understate those faults.
"""

import zlib
from typing import NamedTuple

import numpy as np
from conversations import batch_of, every_reply
from data_sets import parser, records
from scipy.optimize import minimize
from scipy.stats import rankdata, spearmanr

from koeval._korean.replies import quality
from koeval._korean.replies.quality import Features, Weights, reply_score
from koeval.metrics import ReplyScore
from koeval.metrics._replies import exchanges

FOLDS = 5
RIDGE = 1e-4
UP, DOWN = (0, None), (None, 0)
BOUNDS = Features((0.4, None), UP, DOWN, (None, -0.3), DOWN, DOWN, DOWN, DOWN, (None, -1), UP, DOWN)


class Rated(NamedTuple):
    features: np.ndarray
    flagged: np.ndarray
    human: np.ndarray

    def fit(self, rows: np.ndarray) -> Weights:
        features, flagged = self.features[rows], self.flagged[rows]
        ranks = rankdata(self.human[rows]) / rows.sum()

        def loss(free: np.ndarray) -> float:
            scores = reply_score(features, flagged, Weights(free[0], Features(*free[1:])))
            return np.mean((scores - ranks) ** 2) + RIDGE * free[1:] @ free[1:]

        best = minimize(loss, np.zeros(1 + len(BOUNDS)), bounds=[(None, None), *BOUNDS], tol=1e-12)
        bias, *weights = (best.x.round(2) + 0.0).tolist()
        return Weights(bias, Features(*weights))

    def held_out(self, folds: np.ndarray) -> np.ndarray:
        """Each row's score by the weights that are fitted to the other folds."""
        scores = np.zeros(len(folds))
        for fold in set(folds):
            rows = folds == fold
            scores[rows] = reply_score(self.features[rows], self.flagged[rows], self.fit(~rows))
        return scores


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", help="a sentence encoder")
    options = arguments.parse_args()
    bots = [each for each in records(options.data, "rated_hulic") if each["system"] != "Human"]
    rows = every_reply(bots)
    batch, metric = batch_of(rows), ReplyScore(model=options.model)
    human = np.array([row.extras["human"] for row in rows])
    rated = Rated(metric.features(batch), metric.flagged(batch), human)
    folds = np.array([zlib.crc32(row.group.encode()) % FOLDS for row in rows])
    systems = np.array([row.system for row in rows])

    def report(label: str, scores: np.ndarray) -> None:
        parts = [folds >= 0, *(systems == name for name in sorted(set(systems)))]
        print(f"| {label} |", *(f"{spearmanr(scores[p], human[p])[0]:.3f} |" for p in parts))

    shipped = quality.WEIGHTS_WITH_MODEL if options.model else quality.WEIGHTS
    print(f"Fitted:  {rated.fit(folds >= 0)}\nShipped: {shipped}\n")
    print(f"| Spearman, {len(rows)} replies | both |", *(f"{s} |" for s in sorted(set(systems))))
    report("folds by conversation", rated.held_out(folds))
    report("fitted to the other bot", rated.held_out(systems))
    report("length alone", np.array([len(row.prediction) for row in rows]))
    if options.model:
        pairs = [(row, each.reply, each.prompt) for row, each in enumerate(exchanges(batch))]
        report("the encoder's cosine alone", metric.closeness(batch, pairs))
    for place, name in enumerate(Features._fields):
        if rated.features[:, place].any():
            others = rated.features * (np.arange(len(BOUNDS)) != place)
            report(f"without {name}", rated._replace(features=others).held_out(folds))


if __name__ == "__main__":
    main()
