"""KoScore's formula, and its features: shared morphemes, phrasing and broken facts."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import add
from typing import NamedTuple

import numpy as np

from koeval._korean.comparing.checks import CHECKS, sure_faults
from koeval._korean.findings import Finding
from koeval._korean.reading.quantities import quantities
from koeval._korean.reading.text import Reading, letters
from koeval._korean.reading.words import synonyms, weight
from koeval._text.analysis import PUNCTUATION_TAGS
from koeval._text.jamo import readable
from koeval._util.arrays import Floats, f_measure


class Terms(NamedTuple):
    """A text's content morphemes. A numeral is one term, however it is written."""

    places: list[int]
    forms: list[str]
    weights: list[float]


def terms(reading: Reading) -> Terms:
    places, forms = reading.content, reading.forms
    if numerals := reading.once(_numerals):
        inside = {p for first, (last, _) in numerals.items() for p in range(first + 1, last + 1)}
        places = [place for place in places if place not in inside]
    found = [numerals[place][1] if place in numerals else forms[place] for place in places]
    return Terms(places, found, list(map(weight, found)))


def shown(reading: Reading, place: int) -> tuple[str, int, int]:
    """A term's display form, with its start and end."""
    start = reading.starts[place]
    if numeral := reading.once(_numerals).get(place):
        end = reading.ends[numeral[0]]
        return reading.text[start:end], start, end
    return readable(reading.forms[place]), start, reading.ends[place]


def _numerals(reading: Reading) -> dict[int, tuple[int, str]]:
    """Maps each numeral's first morpheme to its last morpheme and its value."""
    return {
        reading.place(each.start): (reading.place(each.numeral_end - 1), f"{each.value:.15g}")
        for each in reading.once(quantities)
        if each.certain and not (each.is_article and each.value == 1)
    }


def credits(one: Terms, other: Terms) -> tuple[list[float], list[float]]:
    """For each term of either text, how much of it the other text has, from 0 to 1."""
    left, other_left = dict(enumerate(one.forms)), dict(enumerate(other.forms))
    left, other_left = _unmatched(left, other.forms), _unmatched(other_left, one.forms)
    if left and other_left:
        groups, other_groups = _by_synonym(left), _by_synonym(other_left)
        left = {place: left[place] for place in _unmatched(groups, other_groups.values())}
        other_left = {n: other_left[n] for n in _unmatched(other_groups, groups.values())}
    return _by_syllable(one, left, other_left), _by_syllable(other, other_left, left)


def share(text: Terms, credit: Sequence[float]) -> float:
    """The part of a text's weight that was matched."""
    total = sum(text.weights)
    return sum(map(float.__mul__, text.weights, credit)) / total if total else 0.0


def _unmatched(forms: dict[int, str], offered: Iterable[str]) -> dict[int, str]:
    """The forms that have no match. Each offered form can match only once."""
    unused = _tally(offered)
    left = {}
    for place, form in forms.items():
        if unused.get(form):
            unused[form] -= 1
        else:
            left[place] = form
    return left


def _by_synonym(forms: dict[int, str]) -> dict[int, str]:
    groups = synonyms()
    return {place: groups.get(form, form) for place, form in forms.items()}


def _by_syllable(text: Terms, left: dict[int, str], other_left: dict[int, str]) -> list[float]:
    """Partial credit for shared Hangul syllables, which often share meaning: 학생 and 학교."""
    credit = [1.0] * len(text.forms)
    unused = _tally("".join(other_left.values()) if left else "")
    for place, form in left.items():
        found = 0
        for syllable in form:
            if unused.get(syllable) and "가" <= syllable <= "힣" and form[0] != "#":
                unused[syllable] -= 1
                found += 1
        credit[place] = found / len(form)
    return credit


def _tally(items: Iterable[str]) -> dict[str, int]:
    counts: dict[str, int] = {}  # for a handful of items, several times faster than a Counter
    for item in items:
        counts[item] = counts.get(item, 0) + 1
    return counts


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


def blended(scores: Floats, cosines: Floats, encoder_share: float) -> Floats:
    """The ceiling does not apply to the cosine. Applying it lowered agreement with people."""
    return np.asarray((1 - encoder_share) * scores + encoder_share * cosines.clip(0, 1))


def features(prediction: Reading, reference: Reading) -> Features:
    if prediction.text == reference.text and prediction.forms:
        return Features(1, 1, 1, 0, 0, 0)
    own, other = prediction.once(terms), reference.once(terms)
    own_credit, other_credit = credits(own, other)
    unmatched = len(own_credit) + len(other_credit) - sum(own_credit) - sum(other_credit)
    return Features(
        precision=share(own, own_credit),
        recall=share(other, other_credit),
        phrasing=_phrasing(prediction, reference),
        differences=unmatched / (unmatched + _HALFWAY_DIFFERENCES),
        awkwardness=_awkwardness(prediction, reference),
        unfinished=_is_finished(reference) and not _is_finished(prediction),
    )


def contradictions(prediction: Reading, reference: Reading) -> list[Finding]:
    """Changed facts only. An invented fact already lowers the precision."""
    found = (fault for check in CHECKS for fault in sure_faults(check, prediction, [reference]))
    return sorted((fault for fault in found if fault.expected), key=lambda fault: fault[:2])


def contradicted_share(prediction: Reading, faults: Sequence[Finding]) -> float:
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
