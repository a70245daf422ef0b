"""Nouns that stand where the evidence, in much the same wording, has others."""

from collections.abc import Iterator
from itertools import groupby, product

from koeval._korean.comparing.evidence import Index
from koeval._korean.comparing.fault import Fault, contradiction
from koeval._korean.comparing.mentions import Mention, closeness
from koeval._korean.reading.rarity import is_common
from koeval._korean.reading.roots import Bag, bag_of, found_share, roots
from koeval._korean.reading.text import Reading
from koeval._korean.summaries.claims import Claim

_NOUNS = ("NNG", "NNP", "SL")
_LONGEST = 5  # morphemes
_NEAR = 0.2
_KNOWN = 0.7
_TELLING = 0.65  # information


def substitutions(claim: Claim) -> dict[str, Fault]:
    """The strongest of each kind: one name for another, or a thing that the source has elsewhere.

    Any other new noun is most often a synonym.
    """
    summary, index, sentence = claim.summary, claim.source, claim.clause.passage
    found: dict[str, Fault] = {}
    for number in claim.evidence[:2]:
        passage = index.passages[number]
        there = bag_of(index.reading, passage.first, passage.body) | index.bags[number]
        own = [
            each
            for each in _unmatched(summary, claim.first, claim.stop, there)
            if (_is_name(each) or found_share(each.value, index.postings) > _KNOWN)
            and summary.forms[each.first] not in passage.label.lower()
        ]
        own += filter(_is_name, _unmatched(summary, sentence.first, sentence.body, there))
        said = bag_of(summary, sentence.first, sentence.stop) if own else {}
        rivals = _unmatched(index.reading, passage.body, passage.stop, said) if own else ()
        for words, rival in product(own, rivals):
            if words.topic != rival.topic:
                continue
            near = min(closeness(words, rival), closeness(rival, words))
            if words.topic and _is_name(rival):  # a subject may stand far from what it says
                near = max(near, found_share(_rest(claim, words), there) ** 2)
            if near < _NEAR:
                continue
            known = found_share(words.value, index.postings) > _KNOWN
            kind = "other_name" if _is_name(words) and _is_name(rival) else "moved" if known else ""
            near *= min(1, sum(words.value.values()) / _TELLING)
            near *= 1 - _fit_elsewhere(claim, words, index, there) if known else 1
            if kind and near > (found[kind].strength if kind in found else 0):
                found[kind] = contradiction(summary.span(words.first, words.last), rival, near)
    return found


def _rest(claim: Claim, words: Mention) -> Bag:
    return {root: weight for root, weight in claim.roots.items() if root not in words.value}


def _fit_elsewhere(claim: Claim, words: Mention, index: Index, there: Bag) -> float:
    """How well the rest of the claim fits where the source does have these words."""
    rest = _rest(claim, words)
    fit = max(found_share(rest, index.bags[number]) for number in index.search(words.value, 4))
    return min(1, fit / (found_share(rest, there) or 1))


def _is_name(words: Mention) -> bool:
    """Kiwi takes many unknown names, such as those of firms, for rare common nouns."""
    forms, tags = words.reading.forms, words.reading.tags
    places = range(words.first, words.last + 1)
    return any(
        len(forms[p]) > 1 and (tags[p] == "NNP" or (len(forms[p]) > 3 and not is_common(forms[p])))
        for p in places
        if tags[p] != "SL"
    )


def _unmatched(reading: Reading, first: int, stop: int, other: Bag) -> Iterator[Mention]:
    """Runs of nouns that the other text lacks. The topic says whether they are a subject."""
    forms, tags = reading.forms, reading.tags

    def lacking(place: int) -> bool:
        if tags[place] not in _NOUNS:
            return False
        held = [root in other for root, _ in roots(forms[place])]
        return bool(held) and 2 * sum(held) <= len(held)

    for is_lacking, group in groupby(range(first, stop), lacking):
        run = list(group)
        after = run[-1] + 1
        is_verb = tags[after : after + 1] in (("XSV",), ("XSA",))
        if is_lacking and len(run) <= _LONGEST and not is_verb:
            subject = reading.in_subject(run[-1])
            yield Mention(subject, bag_of(reading, run[0], run[-1] + 1), reading, run[0], run[-1])
