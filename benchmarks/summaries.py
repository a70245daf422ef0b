"""Measure the summary metrics beside their rivals, with folds by source.

Each fold is scored with weights fitted to the others. The rules themselves were written with all
folds in view, so only the unseen set, which takes the shipped weights, shows how they travel.
"""

import random
from collections import defaultdict
from unittest.mock import patch

import numpy as np
from fit_summaries import examples, fit_salience, fit_weights
from sklearn.metrics import roc_auc_score
from summary_sets import (
    DIALOGUES,
    FOLDS,
    arguments,
    batch,
    fold,
    labelled_sets,
    lies_on_an_error,
    unseen_set,
)

from koeval import metrics
from koeval._korean.summaries import score
from koeval._models import inference


def remember_inferences() -> None:
    """The folds ask about the same pairs again."""
    known, infer = {}, inference.infer

    def remembering(model, pairs):
        known.update(infer(model, [pair for pair in pairs if pair not in known]))
        return {pair: known[pair] for pair in pairs}

    inference.infer = remembering


def measure(rows: list[dict], model: str | None) -> None:
    """Adds each row's values to it."""
    texts, unsupported = batch(rows), metrics.Unsupported(model=model)
    against_source = batch([row | {"references": [row["source"]]} for row in rows], references=True)
    with_references = batch(rows, references=True)
    columns = {
        "faithfulness": metrics.Faithfulness(model=model).values(texts),
        "unsupported": unsupported.values(texts),
        "summary_score": metrics.SummaryScore(model=model).values(texts)[:, 0],
        "meaning_error": metrics.MeaningError().values(texts)[:, 0],
        "rouge2 precision": metrics.RougeN(order=2).values(against_source)[:, 1],
        "koscore": metrics.KoScore().values(with_references)[:, 0],
        "findings": unsupported.notes(texts),
    }
    for number, row in enumerate(rows):
        row.update({name: values[number] for name, values in columns.items()})


def cross_validate(sets: dict[str, list[dict]], model: str | None) -> None:
    everything = [each for name, rows in sets.items() for each in examples(name, rows, model)]
    for left_out in range(FOLDS):
        training = [each for each in everything if fold(each.row) != left_out]
        weights = fit_weights(training, model is not None)
        fitted = {
            "BY_RULES": weights,
            "WITH_INFERENCE": weights,
            "SALIENCE": fit_salience(training),
        }
        with patch.multiple(score, **fitted):
            measure([each.row for each in everything if fold(each.row) == left_out], model)


def figures(rows: list[dict]) -> dict[str, float]:
    of: dict[str, dict[str, dict]] = defaultdict(dict)
    for row in rows:
        of[row["system"]][row["id"]] = row
    pair = [*of["free"].values(), *of["unfaithful"].values()]
    right = [row for row in rows if row["system"] != "unfaithful"]

    def auc(name: str, sign: int = 1) -> float:
        return roc_auc_score([r["system"] == "free" for r in pair], [sign * r[name] for r in pair])

    def above(name: str, other: str) -> float:
        both = of["free"].keys() & of[other].keys()
        return np.mean([of["free"][id][name] > of[other][id][name] for id in both] or [np.nan])

    found = {
        "AUC, faithfulness": auc("faithfulness"),
        "AUC, meaning_error": auc("meaning_error", -1),
    }
    found["AUC, rouge2 precision against the source"] = auc("rouge2 precision")
    for name in ("unsupported", "meaning_error"):
        found[f"Unfaithful flagged, {name}"] = np.mean([r[name] for r in of["unfaithful"].values()])
        found[f"Faithful flagged, {name}"] = np.mean([row[name] for row in right])
    for other in ("unfaithful", "omitting"):
        found[f"Free above {other}, summary_score"] = above("summary_score", other)
        found[f"Free above {other}, koscore with a reference"] = above("koscore", other)
    for label, chosen in (("wrong summaries", of["unfaithful"].values()), ("all", rows)):
        hits = [lies_on_an_error(r, n.start, n.end) for r in chosen for n in r["findings"]]
        found[f"Findings on the wrong words, of those in {label}"] = np.mean(hits)
    return found


def tricks(rows: list[dict], model: str | None) -> dict[str, float]:
    """How often a freely worded faithful summary beats each cheap way to a score."""
    good = [row for row in rows if row["system"] == "free"]
    chance = random.Random(0)

    def salad(row: dict) -> str:
        words = row["source"].split()
        return " ".join(chance.sample(words, min(len(words), len(row["prediction"].split()))))

    def values(predictions: list[str]) -> np.ndarray:
        texts = batch(
            [row | {"prediction": each} for row, each in zip(good, predictions, strict=True)]
        )
        return metrics.SummaryScore(model=model).values(texts)[:, 0]

    cheap = {
        "the whole source": [row["source"] for row in good],
        "its first line": [row["source"].split("\n")[0] for row in good],
        "an empty text": [""] * len(good),
        "itself three times": ["\n".join([row["prediction"]] * 3) for row in good],
        "shuffled source words": list(map(salad, good)),
        "another document's summary": [row["prediction"] for row in good[1:] + good[:1]],
    }
    own = values([row["prediction"] for row in good])
    return {f"Free above {name}": np.mean(own > values(texts)) for name, texts in cheap.items()}


def main() -> None:
    options = arguments(__doc__)
    remember_inferences()
    sets, unseen = labelled_sets(options.data), unseen_set()
    cross_validate(sets, options.model)
    measure(unseen, options.model)
    table = {
        name: figures(rows) | (tricks(rows, None) if options.model is None else {})
        for name, rows in (sets | {"unseen": unseen}).items()
    }
    print("| |", *(f"{name} |" for name in table))
    for label in table[DIALOGUES]:
        print(f"| {label} |", *(f"{each[label]:.2f} |" for each in table.values()))


if __name__ == "__main__":
    main()
