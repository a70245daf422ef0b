"""Every reason to doubt each claim of a summary, with its strength."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from statistics import median

from koeval._korean.comparing.checks import CHECKS
from koeval._korean.comparing.fault import Fault
from koeval._korean.reading.roots import roots
from koeval._korean.summaries.attribution import misattributed
from koeval._korean.summaries.claims import Claim
from koeval._korean.summaries.stance import miscaused, overgeneral, overstated
from koeval._korean.summaries.substitutions import substitutions
from koeval._korean.summaries.times import mistimed

Suspicions = dict[str, Fault]

_OF_ONE_CLAIM: dict[str, Callable[[Claim], Fault | None]] = {
    "speaker": misattributed,
    "modality": overstated,
    "time": mistimed,
    "scope": overgeneral,
    "cause": miscaused,
}
KINDS = (*CHECKS, "unfound", *_OF_ONE_CLAIM, "other_name", "moved", "new", "unrelated", "scrambled")
_SAYS_ENOUGH = 2.5  # information, from which it tells that words were not found
_RELATED, _UNRELATED = 0.3, 0.1  # shares of a summary that are found
_COHERENT, _SCRAMBLED = 0.4, 0.65
_TELLING = 0.35  # information
_EVERYWHERE = 50  # sentences


def suspicions(claims: list[Claim]) -> list[Suspicions]:
    """By kind. A copied claim has none."""
    found: list[Suspicions] = [{} for _ in claims]
    if all(claim.copied for claim in claims):
        return found
    starts = [claim.span()[0] for claim in claims]
    for name, check in CHECKS.items():
        for fault in check(claims[0].summary, [claims[0].source.reading]):
            own = found[max(0, bisect_right(starts, fault.start) - 1)]
            kind = name if fault.expected else "unfound"
            if fault.strength > (own[kind].strength if kind in own else 0):
                own[kind] = fault
    for claim, own, of_wording in zip(claims, found, _of_wording(claims), strict=True):
        if claim.copied:
            own.clear()
        else:
            own.update((kind, f) for kind, look in _OF_ONE_CLAIM.items() if (f := look(claim)))
            own |= substitutions(claim) | of_wording
    return found


def _of_wording(claims: list[Claim]) -> list[Suspicions]:
    """A freely worded summary shares few words with its source, and is no less faithful.

    So a claim is suspect if it shares far fewer than its neighbours do, or if none shares any.
    """
    sizes = [sum(claim.roots.values()) for claim in claims]
    shares = [claim.found_in(*claim.evidence) for claim in claims]
    usual = median(shares)
    whole = sum(size * share for size, share in zip(sizes, shares, strict=True)) / sum(sizes)
    unrelated = min(1, max(0, (_RELATED - whole) / (_RELATED - _UNRELATED)))
    unrelated *= min(1, sum(sizes) / _SAYS_ENOUGH)
    scrambled = min(1, max(0, (_scatter(claims[0]) - _COHERENT) / (_SCRAMBLED - _COHERENT)))
    found = []
    for claim, size, share in zip(claims, sizes, shares, strict=True):
        new = max(0, usual - share) * (1 - share) * min(1, size / _SAYS_ENOUGH)
        strengths = {"new": new, "unrelated": unrelated * (1 - share), "scrambled": scrambled}
        found.append({k: Fault(*claim.span(), "", each) for k, each in strengths.items() if each})
    return found


def _scatter(claim: Claim) -> float:
    """How often the summary's neighbouring words never share a sentence of the source.

    It counts up to double if the analyser also finds the summary less likely than the source.
    """
    summary, source, postings = claim.summary, claim.source.reading, claim.source.postings
    homes = [
        {number for root, _ in pieces for number in postings.get(root, ())[:_EVERYWHERE]}
        for pieces in (roots(summary.forms[place]) for place in summary.content)
        if sum(information for _, information in pieces) > _TELLING
    ]
    apart = sum(
        0 < len(one) < _EVERYWHERE > len(other) > 0 and one.isdisjoint(other)
        for one, other in pairwise(homes)
    )
    # Rounded, because the last digits of Kiwi's score depend on the processor. MeCab has none.
    gap = round(source.score / len(source.forms) - summary.score / len(summary.forms), 2)
    return apart / (len(homes) + 4) * (1 + min(1, gap / 2) if gap > 0 else 1)
