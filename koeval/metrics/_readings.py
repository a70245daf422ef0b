"""The readings of a batch's texts, which all metrics of Korean share."""

from koeval._korean.reading.text import Reading
from koeval.metrics._batch import Batch, Texts


def readings(batch: Batch, texts: Texts) -> list[Reading]:
    """One for each text. Equal texts in a batch share a reading, and so its cache."""
    known = batch.shared(_no_readings_yet)
    for analysis in texts.analyses:
        if analysis.text not in known:
            known[analysis.text] = Reading(analysis)
    return [known[text] for text in texts.cleaned]


def _no_readings_yet(batch: Batch) -> dict[str, Reading]:
    return {}
