"""Fit the weights of the summary metrics.

A logistic regression learns which claims lie on an error. The sets are small, so each weight is
drawn towards one common value, and has a floor. The limit is set where a tenth of the
faithful contrast summaries are flagged. Salience learns which sentences the references tell.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from summary_sets import DIALOGUES, arguments, batch, labelled_sets, lies_on_an_error

from koeval._korean.summaries import coverage, score
from koeval._korean.summaries.claims import claims
from koeval._korean.summaries.suspicions import KINDS
from koeval._korean.summaries.verdicts import Weights, features, with_inference
from koeval.metrics._readings import readings
from koeval.metrics._summary_checking import suspects

USUAL_WEIGHT = 4
LEAST_WEIGHT = 3.2  # so that a rule at full strength flags a claim alone
PULL = 0.5
OF_A_DIALOGUE = 0.35  # most of these summaries are wrong, and all come from one model
FALSE_ALARMS = {False: 0.1, True: 0.12}  # by whether a model is used
TOLD = 1.2  # information that a reference shares with a sentence


class Example(NamedTuple):
    row: dict
    weight: float
    claims: list[dict[str, float]]
    wrong: list[bool]
    sentences: list[coverage.Salience]
    told: list[bool]


def examples(name: str, rows: list[dict], model: str | None) -> list[Example]:
    texts, found = batch(rows, references=True), []
    first_references = [each[0] for each in texts.by_row(readings(texts, texts.references))]
    sources = readings(texts, texts.sources)
    for row, own, source, reference in zip(
        rows, suspects(texts, model, None), sources, first_references, strict=True
    ):
        telling = coverage.matched(claims(reference, source))
        sentences = source.once(coverage.saliences)
        example = Example(
            row,
            OF_A_DIALOGUE if name == DIALOGUES else 1,
            [features(with_inference(*each)) for each in own],
            [lies_on_an_error(row, *claim.span()) for claim, *_ in own],
            sentences,
            [telling.get(number, 0) >= TOLD for number in range(len(sentences))],
        )
        found.append(example)
    return found


def fit_weights(training: Sequence[Example], with_model: bool) -> Weights:
    kinds = [*KINDS, *(("contradicted", "not_entailed") if with_model else ())]
    table = [np.array([[c.get(k, 0) for k in kinds] for c in each.claims]) for each in training]
    x, y = np.vstack(table), np.concatenate([each.wrong for each in training])
    counts = np.concatenate([[each.weight] * len(each.wrong) for each in training])

    def loss(free: np.ndarray) -> tuple[float, np.ndarray]:
        z, away = free[0] + x @ free[1:], free[1:] - USUAL_WEIGHT
        slopes = counts * (expit(z) - y)
        value = counts @ (np.logaddexp(0, z) - y * z) + PULL * away @ away / 2
        return value, np.r_[slopes.sum(), x.T @ slopes + PULL * away]

    bounds = [(None, None)] + [(LEAST_WEIGHT * (kind in KINDS), None) for kind in kinds]
    weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x[1:].round(1)
    worst = [
        (rows @ weights).max()
        for rows, each in zip(table, training, strict=True)
        if each.weight == 1 and not each.row["errors"]
    ]
    limit = round(float(np.quantile(worst, 1 - FALSE_ALARMS[with_model])), 2)
    return Weights(limit, dict(zip(kinds, weights.tolist(), strict=True)))


def fit_salience(training: Sequence[Example]) -> coverage.Salience:
    sources = {each.row["id"]: each for each in training}.values()
    model = LogisticRegression().fit(
        [salience[:-1] for each in sources for salience in each.sentences],
        [told for each in sources for told in each.told],
        [each.weight for each in sources for _ in each.told],
    )
    return coverage.Salience(*np.r_[model.coef_[0], model.intercept_].round(2).tolist())


def main() -> None:
    options = arguments(__doc__)
    sets = labelled_sets(options.data)
    training = [each for name, rows in sets.items() for each in examples(name, rows, options.model)]
    shipped = score.WITH_INFERENCE if options.model else score.BY_RULES
    print(f"Fitted:  {fit_weights(training, bool(options.model))}\nShipped: {shipped}")
    print(f"Fitted:  {fit_salience(training)}\nShipped: {score.SALIENCE}")


if __name__ == "__main__":
    main()
