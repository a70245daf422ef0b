"""Times that are told from now, such as 내년 and 다음 달, and were changed."""

import re

from koeval._korean.comparing.fault import Fault, contradiction
from koeval._korean.comparing.mentions import Mention, Mentions, contest
from koeval._korean.reading.passages import passage_of
from koeval._korean.reading.text import Reading
from koeval._korean.summaries.claims import Claim

_SPELLINGS = (
    "작년|지난 ?해|전년",
    "올해|금년",
    "내년|이듬해|다음 ?해",
    "지난 ?달|저번 ?달|전월",
    "이달|이번 ?달",
    "다음 ?달|내달",
    "지난 ?주|저번 ?주",
    "이번 ?주|금주",
    "다음 ?주|내주",
    "어제",
    "오늘(?!날)",
    "내일",
    "모레",
)
_TIME = re.compile("(?<![가-힣])(?:" + "|".join(f"({each})" for each in _SPELLINGS) + ")")
_NEEDED = 0.3  # in closeness


def mistimed(claim: Claim) -> Fault | None:
    own = claim.summary.once(_mentions)
    faults = []
    for mention in own.in_passage("time", passage_of(claim.summary, claim.first)):
        if claim.first <= mention.first < claim.stop:
            found = contest(mention, own, [claim.source.reading.once(_mentions)])
            if found.rival:
                span = claim.summary.span(mention.first, mention.last)
                faults.append(contradiction(span, found.rival, found.strength(_NEEDED)))
    return max(faults, key=lambda fault: fault.strength, default=None)


def _mentions(reading: Reading) -> Mentions:
    return Mentions(
        Mention(
            "time",
            each.lastindex,
            reading,
            reading.place(each.start()),
            reading.place(each.end() - 1),
        )
        for each in _TIME.finditer(reading.text)
    )
