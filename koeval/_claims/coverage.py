"""How much of what matters a summary tells, and how briefly."""

import math
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from koeval._claims.claims import Claim
from koeval._claims.evidence import Case
from koeval._korean.comparing.mentions import Index
from koeval._korean.findings import Finding
from koeval._korean.reading.sentences import clauses, sentences, span_of, speakers
from koeval._korean.reading.text import Reading, letters
from koeval._korean.reading.words import bag_of, found_share

MISSING = 0.5  # a point that is told less than this gets a note

_TELLS = 0.3  # the weight of shared words from which a claim mostly tells a sentence
_REWORDED = 0.7  # even a close rewording keeps only about this share of a clause's words
_USUAL_LENGTH = 12  # letters, times the square root of the source's
_SAID_BEFORE = 0.85
_FEWEST_WORDS = 10
_KEPT_TOGETHER = 0.4  # at least this share of an extract's words keep their neighbour
_RUN = 8  # letters in a row that are taken for a copy


class Point(NamedTuple):
    """Something that a summary should tell, at a place in a reference or in the source."""

    weight: float
    told: float
    start: int
    end: int
    text: str = ""  # in a judge's words


class Covered(NamedTuple):
    value: float
    points: list[Point]


def of_reference(summary: Reading, reference: Reading) -> Covered:
    """Each clause of the reference is a point."""
    index, points = summary.once(Index), []
    for clause in (c for each in reference.once(sentences) for c in clauses(reference, each)):
        if roots := bag_of(reference, clause.first, clause.stop):
            share = found_share(roots, *(index.bags[n] for n in index.gather(roots, 3)))
            told = min(1, share / _REWORDED)
            points.append(Point(sum(roots.values()), told, *span_of(reference, clause)))
    wanted = sum(each.weight for each in points)
    told = sum(each.weight * each.told for each in points)
    return Covered(told / wanted if wanted else math.nan, points)


def of_source(case: Case, findings: Sequence[Finding]) -> Covered:
    """A summary has room for the main sentences only: more of them, the longer the source."""
    index = case.source.reading.once(Index)
    importance = case.source.reading.once(_importances)
    told: dict[int, float] = {}
    for claim, finding in zip(case.claims, findings, strict=True):
        left = dict(claim.roots)
        for number in index.gather(claim.roots, 3):
            held = sum(left.pop(root, 0) for root in index.bags[number])
            share = min(1, _saturated(held) / _saturated(sum(index.bags[number].values())))
            told[number] = max(told.get(number, 0), share * (1 - finding.confidence))
    room = math.ceil(2 * math.sqrt(len(importance)))
    main = nlargest(room, range(len(importance)), key=importance.__getitem__)
    gained = nlargest(room, (importance[number] * share for number, share in told.items()))
    wanted = sum(importance[number] for number in main)
    points = [
        Point(importance[n], told.get(n, 0), index.sentences[n].start, index.sentences[n].end)
        for n in main[: math.ceil(room / 2)]
    ]
    return Covered(min(1, sum(gained) / wanted) if wanted else math.nan, points)


def _importances(source: Reading) -> list[float]:
    index = source.once(Index)
    recurring = {root: math.log(1 + len(numbers)) for root, numbers in index.postings.items()}
    return [sum(w * recurring[root] for root, w in bag.items()) for bag in index.bags]


def _saturated(information: float) -> float:
    return 1 - math.exp(-information / _TELLS)


def conciseness(case: Case) -> float:
    """1 for a short summary that says each thing once, and 0 for one as long as its source."""
    summary, source = case.prediction.once(letters), case.source.reading.once(letters)
    if not case.claims:
        return 0.0
    shorter = max(0, 1 - (len(summary) / max(len(source), 1)) ** 4)
    brief = min(1, _USUAL_LENGTH * math.sqrt(len(source)) / max(len(summary), 1))
    return (
        shorter * brief * _said_once(case.prediction, case.claims) * _retold(case) * _in_order(case)
    )


def _said_once(summary: Reading, claims: Sequence[Claim]) -> float:
    """The share of the summary's words that are not in a repeat of an earlier claim."""
    last_said: dict[str, int] = {}
    new = whole = 0.0
    for number, claim in enumerate(claims):
        earlier = {last_said[root] for root in claim.roots if root in last_said}
        repeats = any(found_share(claim.roots, claims[n].roots) > _SAID_BEFORE for n in earlier)
        words = summary.content_in(summary.place(claim.start), summary.place(claim.end - 1) + 1)
        whole += len(words)
        new += 0 if repeats else len(set(pairwise(["", *(summary.forms[p] for p in words)])))
        last_said.update(dict.fromkeys(claim.roots, number))
    return new / whole if whole else 1.0


def _retold(case: Case) -> float:
    """Pasted turns do not summarize a conversation. A quoted phrase costs next to nothing."""
    if not case.source.reading.once(speakers):
        return 1.0
    own, spoken = case.prediction.once(_runs), case.source.reading.once(_runs)
    return 1 - 0.9 * (len(own & spoken) / max(len(own), 1)) ** 2


def _in_order(case: Case) -> float:
    """Near 0 for the source's own words in a random order, which would cover much."""
    words, of_source = case.prediction.text.split(), case.source.reading.text.split()
    if len(words) < _FEWEST_WORDS:
        return 1.0
    taken = sum(map(set(of_source).__contains__, words)) / len(words)
    adjacent = sum(map(set(pairwise(of_source)).__contains__, pairwise(words))) / len(words)
    return 1 - taken**8 * max(0, 1 - adjacent / _KEPT_TOGETHER)


def _runs(reading: Reading) -> set[str]:
    text = reading.once(letters)
    return {text[start : start + _RUN] for start in range(len(text) - _RUN + 1)}
