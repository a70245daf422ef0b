"""The headline score of a summary, and the weights of all that goes into it."""

import math
from collections.abc import Sequence
from itertools import pairwise

from koeval._korean.reading.roots import found_share
from koeval._korean.reading.text import Reading, letters
from koeval._korean.summaries.claims import Claim
from koeval._korean.summaries.coverage import Salience
from koeval._korean.summaries.verdicts import Weights

# From benchmarks/fit_summaries.py.
BY_RULES = Weights(
    limit=2.08,
    by_kind={
        "number_error": 4.3,
        "negation_flip": 5.0,
        "name_error": 3.2,
        "role_swap": 4.0,
        "antonym": 6.2,
        "unfound": 4.0,
        "speaker": 5.4,
        "modality": 3.8,
        "time": 4.4,
        "scope": 5.0,
        "cause": 5.2,
        "other_name": 3.9,
        "moved": 3.5,
        "new": 5.0,
        "unrelated": 4.0,
        "scrambled": 3.6,
    },
)
WITH_INFERENCE = Weights(
    limit=2.52,
    by_kind={
        "number_error": 3.2,
        "negation_flip": 4.0,
        "name_error": 3.2,
        "role_swap": 4.0,
        "antonym": 4.9,
        "unfound": 4.1,
        "speaker": 5.5,
        "modality": 3.2,
        "time": 4.1,
        "scope": 4.6,
        "cause": 5.4,
        "other_name": 3.5,
        "moved": 3.2,
        "new": 7.2,
        "unrelated": 4.5,
        "scrambled": 3.6,
        "contradicted": 3.6,
        "not_entailed": 1.1,
    },
)
SALIENCE = Salience(
    size=0.98, recurs=0.56, echoes_first=0.69, concludes=0.3, has_figure=0.45, bias=-4.17
)

_USUAL_LENGTH = 12  # letters, times the square root of the source's
_SAID_BEFORE = 0.85


def summary_score(faithfulness: float, coverage: float, conciseness: float) -> float:
    """A product, so that no part makes up for another. An error weighs more than a gap."""
    return faithfulness * math.sqrt(coverage) * conciseness if conciseness else 0.0


def conciseness(summary: Reading, source: Reading, claims: Sequence[Claim]) -> float:
    """1 for a short summary that says each thing once, and 0 for one as long as its source."""
    length, whole = len(summary.once(letters)), len(source.once(letters))
    if not claims:
        return 0.0
    shorter = max(0, 1 - (length / max(whole, 1)) ** 4)
    brief = min(1, _USUAL_LENGTH * math.sqrt(whole) / max(length, 1))
    return shorter * brief * _said_once(claims)


def _said_once(claims: Sequence[Claim]) -> float:
    """The share of the summary's words that are not in a repeat of an earlier claim."""
    last_said: dict[str, int] = {}
    new = whole = 0.0
    for number, claim in enumerate(claims):
        earlier = {last_said[root] for root in claim.roots if root in last_said}
        repeats = any(found_share(claim.roots, claims[n].roots) > _SAID_BEFORE for n in earlier)
        words = claim.summary.content_in(claim.first, claim.stop)
        whole += len(words)
        new += 0 if repeats else len(set(pairwise(["", *(claim.summary.forms[p] for p in words)])))
        last_said.update(dict.fromkeys(claim.roots, number))
    return new / whole if whole else 1.0
