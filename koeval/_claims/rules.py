"""What rules can say of a claim. They find wrong figures and names, and few reworded errors."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from koeval._claims.claims import Claim, figures_in
from koeval._claims.evidence import Case, Source, syllable_pairs
from koeval._claims.rewriting import rewritten
from koeval._korean.comparing.checks import CHECKS, faults
from koeval._korean.comparing.speakers import speaker_faults
from koeval._korean.findings import Finding
from koeval._korean.reading.quantities import Quantity
from koeval._korean.reading.sentences import sentence_of, sentences
from koeval._korean.reading.words import bag_of, found_share

NOT_FOUND = "not_found"

_CLOSE_WORDING = 0.65  # the share of a claim's words in one sentence of the source
# Shares of a whole prediction's words that the source has. Free summaries keep 0.2 and more.
_RELATED, _UNRELATED = 0.15, 0.05
_SAYS_ENOUGH = 7  # the weight of about ten rare words; fewer may all be synonyms
_MOST_FIGURES = 12  # in a claim; a longer list is left to the check of numbers
_SENTENCES_TRIED = 12


def rule_findings(case: Case) -> list[dict[str, Finding]]:
    """For each claim, the most confident finding of each rule. A copied claim has none."""
    found: list[dict[str, Finding]] = [{} for _ in case.claims]
    if all(claim.copied for claim in case.claims):
        return found
    starts = [claim.start for claim in case.claims]
    for rule, finding in _findings(case):
        number = max(0, bisect_right(starts, finding.start) - 1)
        claim, own = case.claims[number], found[number]
        if claim.copied or not claim.start <= finding.start < claim.end:
            continue
        if finding.evidence and rule != "wrong_speaker":
            finding = _weighed_by_wording(case, claim, finding)
        if finding.confidence > (own[rule].confidence if rule in own else 0):
            own[rule] = finding
    return found


def _findings(case: Case) -> Iterator[tuple[str, Finding]]:
    prediction, source = case.prediction, case.source.reading
    misplaced = {e.start: e for claim in case.claims for e in _misplaced_figures(case, claim)}
    yield from (("misplaced_figure", each) for each in misplaced.values())
    for check in CHECKS:
        for each in faults(check, prediction, [source]):
            if each.start in misplaced and each.expected:  # that rule knows the better sentence
                yield check, misplaced[each.start]._replace(confidence=each.confidence)
            elif each.expected:
                yield check, each._replace(kind=check)
            else:
                yield f"{check}:{NOT_FOUND}", each._replace(kind=NOT_FOUND)
    for each in speaker_faults(prediction, source):
        yield "wrong_speaker", each._replace(kind="wrong_speaker")
    if confidence := _unrelatedness(case):
        for claim in case.claims:
            yield "unrelated", Finding(claim.start, claim.end, "", confidence, NOT_FOUND)


def _weighed_by_wording(case: Case, claim: Claim, finding: Finding) -> Finding:
    """A document says many things in like words. A rule holds only for a claim's own sentence."""
    assert finding.evidence
    source, rival = case.source, case.source.snippet_at(finding.evidence[0])
    if _belongs_elsewhere(case, claim, finding, rival):
        return finding._replace(confidence=0)
    if not source.reading.is_long:
        return finding
    closeness = min(1, found_share(claim.roots, source.bags[rival]) / _CLOSE_WORDING)
    return finding._replace(confidence=math.sqrt(finding.confidence) * closeness)


def _belongs_elsewhere(case: Case, claim: Claim, finding: Finding, rival: int) -> bool:
    """Whether the figure stands in another paragraph, which opens with the claim's own subject."""
    source, reading = case.source, case.source.reading
    figures = figures_in(case.prediction, finding.start, finding.start + 1)
    if not figures or "\n" not in reading.text:
        return False
    stop = reading.place(source.snippets[rival].end - 1) + 1
    held = bag_of(reading, _paragraph_start(source, rival), stop)
    lacking = {root for root in claim.roots if root not in held and not root[0].isdigit()}
    for number in _best_sentences(source, claim.text):
        if _states(source, number, figures[0]):
            start = _paragraph_start(source, number)
            opening = reading.once(sentences)[sentence_of(reading, start)]
            subject = bag_of(reading, opening.first, opening.stop)
            return opening.end < source.snippets[number].end and not lacking.isdisjoint(subject)
    return False


def _paragraph_start(source: Source, number: int) -> int:
    """The first morpheme of a sentence's paragraph."""
    reading = source.reading
    return bisect_left(reading.starts, reading.text.rfind("\n", 0, source.snippets[number].start))


def _misplaced_figures(case: Case, claim: Claim) -> Iterator[Finding]:
    """A figure is suspect if the sentence that best matches the claim gives another in its place.

    Where the source has the figure too, only words that tell the two sentences apart count.
    """
    prediction, source = case.prediction, case.source
    figures = figures_in(prediction, claim.start, claim.end)
    if not 0 < len(figures) <= _MOST_FIGURES:
        return
    # The check of numbers passes a figure that was worked out from others.
    doubted = {each.start for each in faults("number_error", prediction, [source.reading])}
    for figure in figures:
        start, end = prediction.span(
            prediction.place(figure.start), prediction.place(figure.end - 1)
        )
        sides = (claim.start, start), (min(end, claim.end), claim.end)
        context = " ".join(rewritten(prediction, *side) for side in sides)
        best, *others = _best_sentences(source, context)
        stated = figures_in(source.reading, *source.snippets[best][:2])
        rival = next(filter(figure.measures_as, stated), None)
        if not rival or _states(source, best, figure):
            continue
        holder = next((number for number in others if _states(source, number, figure)), None)
        if holder is None and figure.start not in doubted:
            continue
        idf = source.by_pair.idf(syllable_pairs(context))
        in_best = source.pairs_of(best) & idf.keys()
        in_holder = set() if holder is None else source.pairs_of(holder) & idf.keys()
        shared, only_best, only_holder = (
            math.fsum(map(idf.__getitem__, each))
            for each in (in_best, in_best - in_holder, in_holder - in_best)
        )
        if only_best > only_holder:
            lead = (only_best - only_holder) / (only_best + only_holder)
            confidence = lead * shared / sum(idf.values())
            expected, place = source.reading.text[rival.start : rival.end], (rival.start, rival.end)
            yield Finding(figure.start, figure.end, expected, confidence, "number_error", place)


def _best_sentences(source: Source, text: str) -> list[int]:
    overlaps = source.by_pair.overlaps(syllable_pairs(text))
    return list(np.argsort(-overlaps, kind="stable")[:_SENTENCES_TRIED].tolist())


def _states(source: Source, number: int, figure: Quantity) -> bool:
    return any(map(figure.restates, figures_in(source.reading, *source.snippets[number][:2])))


def _unrelatedness(case: Case) -> float:
    """From 0 to 1: how surely the prediction is about another document."""
    roots = {root: weight for claim in case.claims for root, weight in claim.roots.items()}
    share = found_share(roots, case.source.by_root.postings)
    unrelated = min(1, max(0, (_RELATED - share) / (_RELATED - _UNRELATED)))
    return unrelated * min(1, sum(roots.values()) / _SAYS_ENOUGH)
