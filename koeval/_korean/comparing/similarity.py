"""KoScore's features of a pair of texts, and the formula that joins them."""

import math
from collections import Counter
from collections.abc import Sequence
from operator import add
from typing import NamedTuple

import numpy as np

from koeval._arrays import Floats, f_measure
from koeval._korean.comparing import overlap
from koeval._korean.comparing.checks import CHECKS, sure_faults
from koeval._korean.comparing.fault import Fault
from koeval._korean.reading.text import Reading, letters
from koeval._text.analysis import PUNCTUATION_TAGS


class Features(NamedTuple):
    """Each is from 0 to 1."""

    precision: float  # of content morphemes, weighted by rarity
    recall: float
    phrasing: float  # F1 of syllable bigrams
    differences: float  # grows with the number of unmatched morphemes, whatever the length
    awkwardness: float  # how much less likely Kiwi finds the prediction than the reference
    unfinished: float  # the reference ends its sentence, and the prediction breaks off
    contradicted: float = 0  # the share of the prediction's sentences that break a fact


class Weights(NamedTuple):
    phrasing: float
    differences: float
    awkwardness: float
    unfinished: float
    ceiling: float  # the most that a sentence with a broken fact can score
    encoder: float  # the cosine's share, where there is a model


# From benchmarks/fit_koscore.py.
WEIGHTS = Weights(0.34, 0.46, 0.22, 0.14, ceiling=0.2, encoder=0.35)
VERSIONS = {1: WEIGHTS}  # a released version keeps its formula and weights

_HALFWAY_DIFFERENCES = 4  # unmatched morphemes
_MOST_AWKWARD = 2  # in Kiwi's score, for each morpheme


def koscore(features: Floats, weights: Weights = WEIGHTS) -> Floats:
    """From one row of `Features` for each pair."""
    precision, recall, phrasing, differences, awkwardness, unfinished, contradicted = features.T
    content = f_measure(precision, recall)
    score = (
        (content + weights.phrasing * (phrasing - content))
        * (1 - weights.differences * differences)
        * (1 - weights.awkwardness * awkwardness)
        * (1 - weights.unfinished * unfinished)
    )
    # A soft ceiling, so that texts under it keep their order.
    capped = weights.ceiling * np.tanh(score / weights.ceiling)
    reach = np.sqrt(contradicted)
    return np.asarray(score ** (1 - reach) * capped**reach)


def blended(scores: Floats, cosines: Floats, share: float) -> Floats:
    """The ceiling does not hold down the cosine's part: that agreed less well with people."""
    return np.asarray((1 - share) * scores + share * cosines.clip(0, 1))


def features(prediction: Reading, reference: Reading) -> Features:
    if prediction.text == reference.text and prediction.forms:
        return Features(1, 1, 1, 0, 0, 0)
    own, other = prediction.once(overlap.terms), reference.once(overlap.terms)
    own_credit, other_credit = overlap.credits(own, other)
    unmatched = len(own_credit) + len(other_credit) - sum(own_credit) - sum(other_credit)
    return Features(
        precision=overlap.share(own, own_credit),
        recall=overlap.share(other, other_credit),
        phrasing=_phrasing(prediction, reference),
        differences=unmatched / (unmatched + _HALFWAY_DIFFERENCES),
        awkwardness=_awkwardness(prediction, reference),
        unfinished=_is_finished(reference) and not _is_finished(prediction),
    )


def contradictions(prediction: Reading, reference: Reading) -> list[Fault]:
    """What is merely invented is left out, since it has lowered the precision already."""
    found = (fault for check in CHECKS for fault in sure_faults(check, prediction, [reference]))
    return sorted((fault for fault in found if fault.expected), key=lambda fault: fault[:2])


def contradicted_share(prediction: Reading, faults: Sequence[Fault]) -> float:
    sentences = {prediction.sentence(prediction.place(each.start)) for each in faults}
    if not sentences:
        return 0.0
    return len(sentences) / (prediction.sentence(len(prediction.forms) - 1) + 1)


def _phrasing(prediction: Reading, reference: Reading) -> float:
    own, other = _bigrams(prediction), _bigrams(reference)
    common = set(own).intersection(other)
    shared = len(common)
    if shared and len(set(own)) < len(own) and len(set(other)) < len(other):
        counts, other_counts = Counter(own), Counter(other)
        shared = sum(min(counts[bigram], other_counts[bigram]) for bigram in common)
    return 2 * shared / (len(own) + len(other)) if shared else 0.0


def _bigrams(reading: Reading) -> list[str]:
    text = reading.once(letters)
    return list(map(add, text, text[1:]) if len(text) > 1 else text)


def _awkwardness(prediction: Reading, reference: Reading) -> float:
    if not prediction.forms or not reference.forms or math.isnan(prediction.score):
        return 0.0  # MeCab gives no score
    gap = reference.score / len(reference.forms) - prediction.score / len(prediction.forms)
    # Rounded, because the last digits of Kiwi's score depend on the processor.
    return min(1.0, max(0.0, round(gap, 2)) / _MOST_AWKWARD)


def _is_finished(reading: Reading) -> bool:
    # With no full stop after it, a final 다 or 요 is often tagged as a connective.
    if reading.text.rstrip().endswith((".", "?", "!", "다", "요")):
        return True
    words = (tag for tag in reversed(reading.tags) if tag not in PUNCTUATION_TAGS and tag != "SW")
    return next(words, "") == "EF"
