"""A classifier that tells real Korean from fakes.

There is one linear model for each fold. A text's fold follows from its own characters, and a model
never trains on a text of its fold, so no text is scored by a model that has seen it.
"""

import math
import random
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from koeval._models import stored
from koeval._text.analysis import Analysis
from koeval._text.jamo import has_final
from koeval._util.arrays import Floats, Ints
from koeval._util.errors import InputError
from koeval._util.messages import _

FOLDS = 5
MIN_TEXTS = 20
_FAKES_A_TEXT = 2
_GRAMMAR = ("J", "E", "XS", "VX", "VCP", "NNB")

Analyse = Callable[[list[str]], list[Analysis]]

# Each particle's form after a consonant, and after a vowel.
_PARTICLES = [
    ("이", "가"),
    ("을", "를"),
    ("은", "는"),
    ("과", "와"),
    ("으로", "로"),
    ("에", "에"),
    ("에서", "에서"),
    ("의", "의"),
    ("에게", "에게"),
]
_ENDINGS = ["다", "고", "는", "게", "지", "며", "기", "던", "지만", "도록"]
_WORD = re.compile(r"\S+")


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
        """The probability that the text is real."""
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
    """N-grams of grammar, not of topic: a content word appears as its part of speech."""
    words = [each for each in analysis.morphemes() if each.tag != "SF"]
    shapes = ["^", *(w.form if w.tag.startswith(_GRAMMAR) else w.tag for w in words), "$"]
    names = {" ".join(shapes[n : n + size]) for size in (1, 2, 3) for n in range(len(shapes))}
    for before, word in pairwise(words):
        if word.tag[0] == "J":
            names.add(f"final={has_final(before.form[-1])} {word.form}")
    # Each particle with the predicate that follows: 을 before 가다 is odd, before 먹다 not.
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

    genuine = _distinct(analyse(real), _("real texts"))
    examples = [(each, each.text) for each in genuine]
    if fakes is None:
        chance = random.Random(seed)
        made = [(corrupted(each, chance), each.text) for each in genuine * _FAKES_A_TEXT]
        origins = {fake: origin for fake, origin in made if fake}
        examples += zip(analyse(list(origins)), origins.values(), strict=True)
    else:
        examples += [(each, each.text) for each in _distinct(analyse(fakes), _("fake texts"))]
    is_real = (np.arange(len(examples)) < len(genuine)).astype(int)
    # A fake is held out with the text that it was made from, and also in its own fold.
    folds = np.array([[fold_of(origin), fold_of(each.text)] for each, origin in examples])

    described = [features(each) for each, _origin in examples]
    seen = Counter(name for each in described for name in each)
    vectorizer = DictVectorizer().fit([{name: 1 for name, count in seen.items() if count > 1}])
    weights, judged_real = _cross_fit(vectorizer.transform(described), is_real, folds)
    sizes = np.log1p([[len(each.text), len(each.text.split())] for each, _origin in examples])
    by_length = _cross_fit(np.column_stack([sizes, np.ones(len(sizes))]), is_real, folds)[1]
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
            _(
                "The classifier needs at least {least} different {kind}, not {count}.",
                least=MIN_TEXTS,
                kind=kind,
                count=len(by_text),
            )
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
            raise InputError(_("The texts are too few or too alike to train the classifier."))
        model = LogisticRegression(class_weight="balanced", fit_intercept=False, max_iter=1000)
        # The same as C=3, an argument that scikit-learn 1.10 deprecates.
        model.fit(inputs[training], is_real[training], sample_weight=np.full(len(training), 3.0))
        weights.append(model.coef_[0])
        judged_real[held_out] = inputs[held_out] @ weights[-1] > 0
    return np.array(weights), judged_real


def _balanced_accuracy(judged_real: Floats, is_real: Ints) -> float:
    return float(judged_real[is_real == 1].mean() + 1 - judged_real[is_real == 0].mean()) / 2


def corrupted(analysis: Analysis, chance: random.Random) -> str | None:
    """The text with one fault, or None if no kind of fault can change it."""
    kinds: list[Callable[[Analysis, random.Random], str]] = [
        _wrong_particle,
        _wrong_particle,
        _wrong_ending,
        _shuffled,
        _repeated,
        _word_lost,
    ]
    chance.shuffle(kinds)
    fakes = (kind(analysis, chance) for kind in kinds)
    return next((fake for fake in fakes if fake.split() != analysis.text.split()), None)


def _replaceable(analysis: Analysis, tags: tuple[str, ...]) -> list[tuple[int, int]]:
    """Morphemes that the text spells whole, and not as part of a contraction."""
    return [
        (each.start, each.end)
        for each in analysis.morphemes()
        if each.tag.startswith(tags)
        and each.start
        and analysis.text[each.start : each.end] == each.form
    ]


def _wrong_particle(analysis: Analysis, chance: random.Random) -> str:
    text = analysis.text
    if not (places := _replaceable(analysis, ("JK", "JC"))):
        return text
    start, end = chance.choice(places)
    # 은/는 can replace most particles, so it would make no error.
    others = [pair for pair in _PARTICLES if text[start:end] not in pair and "는" not in pair]
    fitting = [pair[not has_final(text[start - 1])] for pair in others]
    misfit = [pair[pair[0] == text[start:end]] for pair in _PARTICLES if text[start:end] in pair]
    return text[:start] + chance.choice(fitting + misfit) + text[end:]


def _wrong_ending(analysis: Analysis, chance: random.Random) -> str:
    if not (places := _replaceable(analysis, ("EF", "EC", "ET"))):
        return analysis.text
    start, end = chance.choice(places)
    return analysis.text[:start] + chance.choice(_ENDINGS) + analysis.text[end:]


def _shuffled(analysis: Analysis, chance: random.Random) -> str:
    """Shuffles a few words. The final punctuation stays, or it would reveal the fake."""
    body = analysis.text.rstrip(".?! ")
    words = _WORD.findall(body)
    first = chance.randrange(max(1, len(words) - 3))
    words[first : first + 5] = chance.sample(
        words[first : first + 5], len(words[first : first + 5])
    )
    return " ".join(words) + analysis.text[len(body) :]


def _repeated(analysis: Analysis, chance: random.Random) -> str:
    if not (words := list(_WORD.finditer(analysis.text))):
        return analysis.text
    first = chance.randrange(len(words))
    start, end = words[first].start(), words[first : first + chance.randint(1, 2)][-1].end()
    phrase = analysis.text[start:end].rstrip(".?!")
    return analysis.text[:start] + f"{phrase} " * chance.randint(1, 2) + analysis.text[start:]


def _word_lost(analysis: Analysis, chance: random.Random) -> str:
    """Drops a predicate. This also keeps fakes from being longer on average."""
    verbs = [each.start for each in analysis.morphemes() if each.tag in ("VV", "VA", "XSV")]
    words = list(_WORD.finditer(analysis.text))
    if not verbs or len(words) < 3:
        return analysis.text
    place = chance.choice(verbs)
    word = next(each for each in words if each.end() > place)
    closing = word[0][len(word[0].rstrip(".?!")) :]
    return (
        analysis.text[: word.start()].rstrip(" ") + closing + analysis.text[word.end() :]
    ).strip()
