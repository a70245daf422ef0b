"""A classifier that tells real Korean from fakes.

There is one linear model for each fold. A text's fold follows from its own characters, and a model
never trains on a text of its fold, so no text is scored by a model that has seen it.
"""

import math
import random
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from koeval._arrays import Floats, Ints
from koeval._errors import InputError
from koeval._models import stored
from koeval._models.corruptions import corrupted
from koeval._text.analysis import Analysis
from koeval._text.jamo import has_final

FOLDS = 5
MIN_TEXTS = 20
_FAKES_A_TEXT = 2
_GRAMMAR = ("J", "E", "XS", "VX", "VCP", "NNB")

Analyse = Callable[[list[str]], list[Analysis]]


@dataclass(frozen=True)
class Discriminator:
    tokenization: dict[str, object]
    controls: dict[str, float]
    weights: dict[str, list[float]]  # by feature, then by fold; "" is the intercept

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Discriminator":
        content = stored.read(path, "adversarial")
        with stored.damage_named(path):
            np.array(list(content["weights"].values()), dtype=float).reshape(-1, FOLDS)
            return cls(**content)

    def content(self) -> dict[str, Any]:
        return asdict(self)

    def probability(self, analysis: Analysis) -> float:
        """That the text is real."""
        if not analysis.forms:
            return 0.0
        fold = fold_of(analysis.text)
        found = features(analysis).items()
        logit = sum(
            value * self.weights[name][fold] for name, value in found if name in self.weights
        )
        return 0.5 + 0.5 * math.tanh(logit / 2)


def fold_of(text: str) -> int:
    return zlib.crc32("".join(filter(str.isalnum, text.lower())).encode()) % FOLDS


def features(analysis: Analysis) -> dict[str, float]:
    """The grammar of the text and not its topic: other words appear as their part of speech."""
    words = [each for each in analysis.morphemes() if each.tag != "SF"]
    shapes = ["^", *(w.form if w.tag.startswith(_GRAMMAR) else w.tag for w in words), "$"]
    names = {" ".join(shapes[n : n + size]) for size in (1, 2, 3) for n in range(len(shapes))}
    for before, word in pairwise(words):
        if word.tag[0] == "J":
            names.add(f"final={has_final(before.form[-1])} {word.form}")
    # Particles with the predicate that they wait for: 을 before 가다 is odd, before 먹다 not.
    waiting: list[str] = []
    for word in words:
        if word.tag.startswith("JK"):
            names.update(f"{other} … {word.form}" for other in waiting[-3:])
            waiting.append(word.form)
        elif word.tag in ("VV", "VA", "XSV", "XSA", "VCP"):
            names.update(f"{particle} … {word.form}/{word.tag}" for particle in waiting[-3:])
            waiting = []
    found = dict.fromkeys(names, 2 / math.sqrt(len(names)))
    spaced = analysis.text.rstrip(".?! ").split()
    found["repeated word"] = min(1.0, 5 * (1 - len(set(spaced)) / len(spaced))) if spaced else 0
    if not math.isnan(analysis.score):
        found["analysis score"] = analysis.score / max(1, len(analysis.forms)) / 2 + 2
    return found | {"": 1.0}


def fit(
    real: list[str],
    fakes: list[str] | None,
    analyse: Analyse,
    tokenization: Mapping[str, object],
    seed: int,
) -> Discriminator:
    from sklearn.feature_extraction import DictVectorizer

    genuine = _distinct(analyse(real), "real")
    examples = [(each, each.text) for each in genuine]
    if fakes is None:
        chance = random.Random(seed)
        made = [(corrupted(each, chance), each.text) for each in genuine * _FAKES_A_TEXT]
        origins = {fake: origin for fake, origin in made if fake}
        examples += zip(analyse(list(origins)), origins.values(), strict=True)
    else:
        examples += [(each, each.text) for each in _distinct(analyse(fakes), "fake")]
    is_real = (np.arange(len(examples)) < len(genuine)).astype(int)
    # A fake is held out with the text that it was made from, and also in its own fold.
    folds = np.array([[fold_of(origin), fold_of(each.text)] for each, origin in examples])

    described = [features(each) for each, _ in examples]
    seen = Counter(name for each in described for name in each)
    vectorizer = DictVectorizer().fit([{name: 1 for name, count in seen.items() if count > 1}])
    weights, judged_real = _cross_fit(vectorizer.transform(described), is_real, folds)
    sizes = np.log1p([[len(each.text), len(each.text.split())] for each, _ in examples])
    _, by_length = _cross_fit(np.column_stack([sizes, np.ones(len(sizes))]), is_real, folds)
    controls = {
        "held_out_accuracy": _balanced_accuracy(judged_real, is_real),
        "held_out_real": float(judged_real[is_real == 1].mean()),
        "length_only_accuracy": _balanced_accuracy(by_length, is_real),
    }
    by_name = dict(zip(vectorizer.feature_names_, weights.T.round(5).tolist(), strict=True))
    return Discriminator(dict(tokenization), controls, by_name)


def _distinct(analyses: Sequence[Analysis], kind: str) -> list[Analysis]:
    by_text = {each.text: each for each in analyses if each.forms}
    if len(by_text) < MIN_TEXTS:
        raise InputError(
            f"The classifier needs at least {MIN_TEXTS} different {kind} texts, not {len(by_text)}."
        )
    return [by_text[text] for text in sorted(by_text)]


def _cross_fit(inputs: Any, is_real: Ints, folds: Ints) -> tuple[Floats, Floats]:
    """Each fold's weights, and whether each example is judged real while it is held out."""
    from sklearn.linear_model import LogisticRegression

    weights = []
    judged_real = np.zeros(len(is_real))
    for fold in range(FOLDS):
        training = np.flatnonzero((folds != fold).all(axis=1))
        held_out = np.flatnonzero(folds[:, 0] == fold)
        if len(set(is_real[training])) < 2:
            raise InputError("The texts are too few or too alike to train the classifier.")
        model = LogisticRegression(class_weight="balanced", fit_intercept=False, max_iter=1000)
        # The same as C=3, an argument that scikit-learn 1.10 deprecates.
        model.fit(inputs[training], is_real[training], sample_weight=np.full(len(training), 3.0))
        weights.append(model.coef_[0])
        judged_real[held_out] = inputs[held_out] @ weights[-1] > 0
    return np.array(weights), judged_real


def _balanced_accuracy(judged_real: Floats, is_real: Ints) -> float:
    return float(judged_real[is_real == 1].mean() + 1 - judged_real[is_real == 0].mean()) / 2
