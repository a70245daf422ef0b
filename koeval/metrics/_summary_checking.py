"""The one pass over a batch's summaries that all their metrics read."""

import math
from typing import NamedTuple

from koeval._korean.comparing.evidence import Index
from koeval._korean.reading.passages import speakers
from koeval._korean.reading.text import Reading
from koeval._korean.summaries import coverage, score
from koeval._korean.summaries.claims import Claim, claims
from koeval._korean.summaries.suspicions import Suspicions, suspicions
from koeval._korean.summaries.verdicts import Inference, Verdict, verdict
from koeval.metrics._base import Note
from koeval.metrics._batch import Batch
from koeval.metrics._inference import inferences
from koeval.metrics._options import File
from koeval.metrics._readings import readings

_LONGEST_TURN = 300  # characters quoted to show who speaks


class Covered(NamedTuple):
    value: float
    points: list[coverage.Point]
    reference: int | None  # the one that the points lie in; None for the source


def suspects(
    batch: Batch, model: File | None, device: str | None
) -> list[list[tuple[Claim, Suspicions, Inference | None]]]:
    """Each summary's claims, with the reasons to doubt them and what the model makes of them."""
    found = batch.shared(_by_rules)
    inferred = inferences(batch, [[claim for claim, _ in own] for own in found], model, device)
    return [
        [(*each, inference) for each, inference in zip(own, of_model, strict=True)]
        for own, of_model in zip(found, inferred, strict=True)
    ]


def _by_rules(batch: Batch) -> list[list[tuple[Claim, Suspicions]]]:
    pairs = zip(readings(batch, batch.predictions), readings(batch, batch.sources), strict=True)
    found = (claims(summary, source) if source.content else [] for summary, source in pairs)
    return [list(zip(own, suspicions(own), strict=True)) for own in found]


def verdicts(batch: Batch, model: File | None, device: str | None) -> list[list[Verdict] | None]:
    """None for a row whose source is empty."""
    weights = score.BY_RULES if model is None else score.WITH_INFERENCE
    rows = zip(suspects(batch, model, device), readings(batch, batch.sources), strict=True)
    return [
        [verdict(*each, weights) for each in own] if source.content else None
        for own, source in rows
    ]


def coverages(batch: Batch, model: File | None, device: str | None) -> list[Covered]:
    summaries, sources = readings(batch, batch.predictions), readings(batch, batch.sources)
    references = readings(batch, batch.references)
    telling = [coverage.told(own or ()) for own in batch.shared(verdicts, model, device)]
    wanted = [
        claims(each, summaries[row]) for each, row in zip(references, batch.owner, strict=True)
    ]
    inferred = inferences(batch, wanted, model, device)
    by_references: dict[int, Covered] = {}
    for pair, row in enumerate(batch.owner.tolist()):
        homes = (sources[row].once(Index).search(claim.roots, 1) for claim in wanted[pair])
        through = [telling[row].get(home[0], 0) if home else 0 for home in homes]
        entailed = [each.entailed if each else None for each in inferred[pair]]
        value, points = coverage.of_reference(wanted[pair], through, entailed)
        if value > (by_references[row].value if row in by_references else -1):
            by_references[row] = Covered(value, points, pair)
    return [
        by_references.get(row) or _by_source(source, telling[row])
        for row, source in enumerate(sources)
    ]


def _by_source(source: Reading, telling: dict[int, float]) -> Covered:
    if not source.content:
        return Covered(math.nan, [], None)
    return Covered(*coverage.of_source(source, source.once(_importances), telling), None)


def _importances(source: Reading) -> list[float]:
    return coverage.importances(source, score.SALIENCE)


def verdict_notes(
    batch: Batch, model: File | None, device: str | None, *, only_wrong: bool
) -> list[list[Note]]:
    return [
        [_note(batch, row, each) for each in own or () if each.wrong or not only_wrong]
        for row, own in enumerate(batch.shared(verdicts, model, device))
    ]


def _note(batch: Batch, row: int, found: Verdict) -> Note:
    start, end = found.fault.start, found.fault.end
    number, quote = found.evidence(), ""
    if number is not None:
        quote = batch.sources.unwrapped(row).quote(*_with_speaker(found.claim.source, number))
    return Note(found.kind, found.claim.summary.text[start:end], quote, start, end)


def _with_speaker(index: Index, number: int) -> tuple[int, int]:
    """In a dialogue, a quotation begins with its turn if that is near."""
    sentence = index.passages[number]
    for earlier in map(index.passages.__getitem__, range(number, -1, -1)):
        if sentence.end - earlier.start > _LONGEST_TURN or not index.reading.once(speakers):
            break
        if earlier.body > earlier.first:
            return earlier.start, sentence.end
    return sentence.start, sentence.end


def missing_notes(batch: Batch, model: File | None, device: str | None) -> list[list[Note]]:
    notes = []
    for row, (_, points, pair) in enumerate(batch.shared(coverages, model, device)):
        text = batch.sources.unwrapped(row) if pair is None else batch.references.unwrapped(pair)
        missing = (each for each in points if each.told < coverage.MISSING and each.weight)
        notes.append([Note("missing", "", text.quote(each.start, each.end)) for each in missing])
    return notes
