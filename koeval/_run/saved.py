"""A comparison of results that were scored before."""

from collections.abc import Mapping
from dataclasses import replace

from koeval._corpus import Corpus
from koeval._errors import InputError
from koeval._record import Record, Score
from koeval._run.cautions import about_pairs
from koeval._run.merging import merged
from koeval._run.pairing import paired
from koeval._run.recalling import Recall
from koeval._run.scores import compared
from koeval._run.settings import Settings
from koeval._run.uncertainty import Uncertainty
from koeval.metrics._base import Metric
from koeval.metrics._spec import spec_of


def compare_records(
    records: Mapping[str, Record], settings: Settings, baseline: str | None
) -> Record:
    """Each score stays as it was saved, and gains its difference and test."""
    chosen = settings.tokenizer.keys() - {"user_dictionary", "unwrap"}
    chosen |= {name for name in ("task", "profile", "modes", "nli") if getattr(settings, name)}
    if chosen or not settings.tokenizer.get("unwrap", True):
        option = min(chosen, default="unwrap").removesuffix("s")
        raise InputError(f"Results are compared as they were scored, so {option} cannot apply.")
    wanted = [spec_of(m) if isinstance(m, Metric) else m for m in settings.metrics or ()]
    record = merged(records, [*wanted, *settings.also] if wanted else [])
    for spec in settings.also:  # a limit on a metric that is not there would always pass
        merged(records, [spec])
    recall = Recall(record, settings)
    _, baseline = paired(Corpus(recall.rows, record.warnings), baseline)
    scores: list[Score] = []
    for key, saved in record.by_key().items():
        saved.sort(key=lambda score: score.system != baseline)
        if (measured := recall.measured(key)) is None:
            scores += [replace(score, delta=score.value - saved[0].value) for score in saved]
            record.warnings.append(
                f"{key}: Not tested, as the results lack the counts behind it or its class is "
                "not at hand. Compare the predictions, or pass a metric of your own in metrics."
            )
            continue
        uncertainty = Uncertainty(measured, settings)
        scores += compared(saved, measured, measured.jobs[0], uncertainty, settings.intervals)
        record.warnings += [f"{key}: {text}" for _, text in about_pairs(measured, baseline)]
    resampling = {"resamples": settings.resamples, "seed": settings.seed}
    return replace(record, scores=scores, baseline=baseline, resampling=resampling)
