"""How much of what matters a summary tells."""

import math
import re
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from koeval._korean.comparing.evidence import Index
from koeval._korean.reading.passages import words_of
from koeval._korean.reading.roots import Bag, found_share
from koeval._korean.reading.text import Reading
from koeval._korean.summaries.claims import Claim
from koeval._korean.summaries.verdicts import Verdict

_CONCLUDES = re.compile(
    r"결[정론과국]|확정|[가의]결|합의|기로|하겠습니다|[합갑]시다|따라서|나타났|발견|핵심"
)
_DIGIT = re.compile(r"\d")
_TELLS = 0.3  # information: a free rewording keeps few of a sentence's words
_MOST_OF_A_CLAIM = 0.7
_THROUGH_SOURCE = 0.4
MISSING = 0.5


class Salience(NamedTuple):
    """What makes a sentence likely to be in a summary. The same fields hold the weights.

    Its position is left out: a main point comes first in news, and often last in a meeting.
    """

    size: float
    recurs: float  # its words are in many other sentences
    echoes_first: float
    concludes: float
    has_figure: float
    bias: float = 1


class Point(NamedTuple):
    """Something that a summary should tell, at a place in a reference or in the source."""

    weight: float
    told: float
    start: int
    end: int


def saliences(source: Reading) -> list[Salience]:
    index = source.once(Index)
    recurring = {root: math.log(len(numbers)) for root, numbers in index.postings.items()}
    found = []
    for number, (passage, roots) in enumerate(zip(index.passages, index.bags, strict=True)):
        words = words_of(source, passage)
        salience = Salience(
            size=math.log1p(sum(roots.values())),
            recurs=math.log1p(sum(weight * recurring[root] for root, weight in roots.items())),
            echoes_first=found_share(index.bags[0], roots) if number else 0,
            concludes=bool(_CONCLUDES.search(words)),
            has_figure=bool(_DIGIT.search(words)),
        )
        found.append(salience)
    return found


def importances(source: Reading, weights: Salience) -> list[float]:
    """Squared, so that a main point outweighs several details."""
    sums = (sum(map(float.__mul__, weights, map(float, each))) for each in source.once(saliences))
    bags = source.once(Index).bags
    return [bool(bag) / (1 + math.exp(-each)) ** 2 for each, bag in zip(sums, bags, strict=True)]


def matched(claims: Sequence[Claim]) -> dict[int, float]:
    """For each sentence of the source that is evidence, the information that the claims hold."""
    found: dict[int, Bag] = {}
    for claim in claims:
        left, bags = set(claim.roots), claim.source.bags
        for number in claim.evidence:
            own = found.setdefault(number, {})
            for root in (root for root in bags[number] if root in left):
                own[root] = max(own.get(root, 0), bags[number][root])
            left -= bags[number].keys()
    return {number: sum(own.values()) for number, own in found.items()}


def told(verdicts: Sequence[Verdict]) -> dict[int, float]:
    """How far the summary tells those sentences. What a claim gets wrong it does not tell."""
    trust: dict[int, float] = {}
    for each in verdicts:
        trust.update((n, max(trust.get(n, 0), 1 - each.doubt)) for n in each.claim.evidence)
    bags = verdicts[0].claim.source.bags if verdicts else []
    return {
        number: _saturated(trust[number] * held) / _saturated(sum(bags[number].values()))
        for number, held in matched([each.claim for each in verdicts]).items()
    }


def _saturated(information: float) -> float:
    return 1 - math.exp(-information / _TELLS)


def of_source(
    source: Reading, importance: Sequence[float], telling: dict[int, float]
) -> tuple[float, list[Point]]:
    """A summary has room for the main sentences only: more of them, the longer the source."""
    index = source.once(Index)
    room = math.ceil(2 * math.sqrt(len(importance)))
    main = nlargest(room, range(len(importance)), key=importance.__getitem__)
    gained = nlargest(room, (importance[number] * share for number, share in telling.items()))
    wanted = sum(importance[number] for number in main)
    spans = ((index.passages[number].start, index.passages[number].end) for number in main)
    points = [
        Point(importance[number], telling.get(number, 0), *span)
        for number, span in zip(main[: math.ceil(room / 2)], spans, strict=False)
    ]
    return (min(1, sum(gained) / wanted) if wanted else math.nan), points


def of_reference(
    in_summary: Sequence[Claim], through_source: Sequence[float], entailed: Sequence[float | None]
) -> tuple[float, list[Point]]:
    """`in_summary` are the reference's claims, each with its evidence in the summary.

    Two wordings that share little may still rest on one sentence of the source.
    """
    points = []
    for claim, shared, by_model in zip(in_summary, through_source, entailed, strict=True):
        share = 1 if claim.copied else min(1, claim.found_in(*claim.evidence) / _MOST_OF_A_CLAIM)
        share += _THROUGH_SOURCE * max(0, shared - share)
        if by_model is not None:  # its yes is surer than its no
            share = max(by_model, (share + by_model) / 2)
        points.append(Point(sum(claim.roots.values()), share, *claim.span()))
    wanted = sum(each.weight for each in points)
    return (
        sum(each.weight * each.told for each in points) / wanted if wanted else math.nan
    ), points
