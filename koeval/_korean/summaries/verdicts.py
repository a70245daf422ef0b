"""From the reasons to doubt a claim to one verdict on it, and to a summary's faithfulness."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from koeval._korean.comparing.fault import Fault
from koeval._korean.reading.passages import passage_of
from koeval._korean.reading.quantities import quantities
from koeval._korean.summaries.claims import Claim
from koeval._korean.summaries.suspicions import Suspicions
from koeval._korean.summaries.wording import reads_whole_source


class Weights(NamedTuple):
    """A claim is flagged once its weighted suspicions add up to `limit`."""

    limit: float
    by_kind: Mapping[str, float]


class Inference(NamedTuple):
    """What an inference model makes of a claim, as probabilities."""

    entailed: float
    contradicted: float


class Verdict(NamedTuple):
    claim: Claim
    doubt: float  # from 0 to 1
    wrong: bool
    kind: str
    fault: Fault  # the whole claim, if no words stand out

    def evidence(self) -> int | None:
        """The sentence of the source that shows it best."""
        if self.fault.place is not None:
            return passage_of(self.claim.source.reading, self.fault.place)
        return next(iter(self.claim.evidence), None)


# What a user is told, where it is not the suspicion's own name.
_KINDS = {
    "other_name": "name_error",
    "moved": "misplaced",
    "speaker": "wrong_speaker",
    "modality": "not_yet_so",
    "time": "number_error",
    "scope": "too_general",
    "cause": "wrong_cause",
    **dict.fromkeys(("unfound", "new", "unrelated", "not_entailed"), "not_found"),
}
_OF_MODEL = ("contradicted", "not_entailed")
# The others match words, and a weak match is mostly chance.
_LINEAR = ("speaker", *_OF_MODEL)
_OF_WORDING = ("new", "unrelated")  # what entailment makes up for
_STEEPNESS = 1.5
_SUPPORTED = 0.5
_POINTS_AT_WORDS = 0.3  # a rule this strong says where a model's finding lies


def with_inference(claim: Claim, found: Suspicions, inference: Inference | None) -> Suspicions:
    """The model takes free rewording, sums and missed evidence for errors.

    So it is trusted as far as the claim's words were found, or fully if it read the whole source.
    """
    if inference is None:
        return found
    trust = claim.found_in(*claim.evidence[:2]) ** 2
    if reads_whole_source(claim) and not _reworks_a_figure(claim):
        trust = 1
    unproven = 1 - inference.entailed
    of_model = {"contradicted": inference.contradicted, "not_entailed": unproven}
    return {
        kind: each._replace(strength=each.strength * unproven) if kind in _OF_WORDING else each
        for kind, each in found.items()
    } | {kind: Fault(*claim.span(), "", trust * each) for kind, each in of_model.items()}


def _reworks_a_figure(claim: Claim) -> bool:
    start, end = claim.span()
    stated = {each.value for each in claim.source.reading.once(quantities)}
    own = (each for each in claim.summary.once(quantities) if start <= each.start < end)
    return any(each.certain and not each.is_article and each.value not in stated for each in own)


def features(found: Suspicions) -> dict[str, float]:
    return {kind: each.strength ** (1 if kind in _LINEAR else 1.5) for kind, each in found.items()}


def verdict(
    claim: Claim, found: Suspicions, inference: Inference | None, weights: Weights
) -> Verdict:
    found = with_inference(claim, found, inference)
    terms = {kind: weights.by_kind[kind] * value for kind, value in features(found).items()}
    total = sum(terms.values())
    none, chance = (1 / (1 + math.exp(_STEEPNESS * (weights.limit - each))) for each in (0, total))
    doubt = (chance - none) / (1 - none)
    if total < weights.limit:
        held = claim.found_in(*claim.evidence) if inference is None else inference.entailed
        kind = "supported" if claim.copied or held >= _SUPPORTED else "unclear"
        return Verdict(claim, doubt, False, kind, Fault(*claim.span()))
    precise = [
        k
        for k in terms
        if k not in (*_OF_MODEL, *_OF_WORDING) and found[k].strength >= _POINTS_AT_WORDS
    ]
    kind = max(terms, key=terms.__getitem__)
    if precise and kind in _OF_MODEL:
        kind = max(precise, key=terms.__getitem__)
    return Verdict(claim, doubt, True, _KINDS.get(kind, kind), found[kind])


def faithfulness(verdicts: Sequence[Verdict]) -> float:
    """Half of it is the worst claim, so that one error shows among many right claims."""
    if not verdicts:
        return math.nan
    doubts = [each.doubt for each in verdicts]
    return 1 - (max(doubts) + sum(doubts) / len(doubts)) / 2
