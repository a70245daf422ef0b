"""Runs the jobs on a corpus, chunk by chunk."""

import functools
import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace

import numpy as np

from koeval._corpus import Corpus, Row
from koeval._input import landmarks
from koeval._judge import asking
from koeval._run.chunks import ChunkOutput, measure_chunk
from koeval._run.judges import against_baseline, usage_line
from koeval._run.measured import Collector, MeasuredCorpus
from koeval._run.plan import Job, candidates, look_ahead, plan, usable_places
from koeval._run.settings import Settings
from koeval._text.analyzer import AnalysisCache
from koeval._util import cache as disk_cache
from koeval._util.errors import InputError, first_few, unknown
from koeval._util.messages import _
from koeval._util.progress import tell, track
from koeval.metrics._batch import Batch

CHUNK_CHARACTERS = 500_000
CHUNKS_IN_FLIGHT = 64


def run(
    corpus: Corpus,
    settings: Settings,
    cache: AnalysisCache | None = None,
    baseline: str | None = None,
) -> MeasuredCorpus:
    """Plan, prepare and measure. The rows of a stream are not kept."""
    cache = cache or settings.new_analyses()
    rows = _with_expectations(corpus.rows, settings.expect) if settings.expect else corpus.rows
    examples, rows = look_ahead(rows, candidates(settings))
    if not examples:
        raise InputError(_("There are no rows to score."))
    jobs = plan(settings, examples[0], corpus.warnings, *examples[1:])
    if baseline is not None:
        jobs = against_baseline(jobs, rows := list(rows), baseline)
    with disk_cache.using(settings.caches_models):
        measured = prepare_and_measure(jobs, rows, settings, cache, corpus.warnings)
    measured.layout = corpus.layout
    return _without_unused(measured)


def _without_unused(measured: MeasuredCorpus) -> MeasuredCorpus:
    """Drops the optional metrics that gave no row a value."""
    unused = {j.key for j in measured.jobs if j.optional and not measured.counts[j.key].any()}
    if not unused:
        return measured
    return replace(
        measured,
        jobs=[job for job in measured.jobs if job.key not in unused],
        statistics={key: own for key, own in measured.statistics.items() if key not in unused},
        notes={key: own for key, own in measured.notes.items() if key not in unused},
        problems=[problem for problem in measured.problems if problem.job not in unused],
    )


def _with_expectations(rows: Iterable[Row], shared: Mapping[str, object]) -> Iterable[Row]:
    """Each row's `expect` gains the keys that it lacks, so a saved result holds them too."""

    def merged(row: Row) -> Row:
        own = row.extras.get("expect")
        if not own or (isinstance(own, float) and math.isnan(own)):
            own = {}
        if not isinstance(own, Mapping):
            return row  # the metric says what is wrong with it
        expect = {**shared, **{key: value for key, value in own.items() if value is not None}}
        return row._replace(extras={**row.extras, "expect": expect})

    return list(map(merged, rows)) if isinstance(rows, list) else map(merged, rows)


def prepare_and_measure(
    jobs: list[Job],
    rows: Iterable[Row],
    settings: Settings,
    cache: AnalysisCache,
    warnings: list[str],
) -> MeasuredCorpus:
    def whole(job: Job) -> Batch:
        nonlocal rows
        rows = list(rows)
        return Batch([rows[place] for place in usable_places(job.metric, rows)], job.view(cache))

    jobs = [
        replace(
            job, metric=replace(job.metric, state=job.metric.prepare(functools.partial(whole, job)))
        )
        for job in jobs
    ]
    return measure(jobs, rows, settings, cache, warnings)


def measure(
    jobs: list[Job],
    rows: Iterable[Row],
    settings: Settings,
    cache: AnalysisCache,
    warnings: list[str],
) -> MeasuredCorpus:
    kept = order = None
    if isinstance(rows, list):
        # With all systems' answers to one question in one chunk, they share work on references.
        kept = rows
        first_seen: dict[str, int] = {}
        ranks = [first_seen.setdefault(row.id, len(first_seen)) for row in rows]
        order = np.argsort(ranks, kind="stable")
        rows = map(kept.__getitem__, order.tolist())
    chunks = _chunks(rows, settings.chunk_size)
    outputs: Iterator[tuple[list[Row], ChunkOutput]]
    if settings.executor is None:
        outputs = (
            (chunk, _measured(jobs, chunk, settings.caches_models, cache)) for chunk in chunks
        )
    else:
        outputs = _on_executor(settings.executor, jobs, chunks, settings.caches_models)
    collector = Collector(jobs)
    usage: Counter[str] = Counter()
    for chunk, output in track(
        outputs, _("Scoring"), len(kept) if kept else None, lambda done: len(done[0])
    ):
        collector.add(chunk, output)
        usage.update(output.usage)
    if usage:
        tell(usage_line(usage))
    return collector.finish(order, kept, cache, warnings)


def _chunks(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    characters = 0
    for row in rows:
        chunk.append(row)
        characters += row.characters()
        if len(chunk) == size or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _on_executor(
    executor: Executor, jobs: Sequence[Job], chunks: Iterable[list[Row]], on_disk: bool
) -> Iterator[tuple[list[Row], ChunkOutput]]:
    """Yields in order. Few chunks are sent ahead, so that a stream needs little memory."""
    waiting: deque[tuple[list[Row], Future[ChunkOutput]]] = deque()
    try:
        for chunk in chunks:
            # A partial is opaque to Dask, which would search plain arguments for futures.
            work = functools.partial(_measured, jobs, chunk, on_disk)
            waiting.append((chunk, executor.submit(_with_new_cache, work)))
            if len(waiting) == CHUNKS_IN_FLIGHT:
                yield waiting[0][0], waiting.popleft()[1].result()
        while waiting:
            yield waiting[0][0], waiting.popleft()[1].result()
    finally:
        while waiting:
            waiting.pop()[1].cancel()


def _measured(
    jobs: Sequence[Job], chunk: list[Row], on_disk: bool, cache: AnalysisCache
) -> ChunkOutput:
    with disk_cache.using(on_disk), asking.counting() as usage:  # a worker does not inherit these
        return measure_chunk(jobs, chunk, cache)._replace(usage=+usage)


def _with_new_cache(work: "functools.partial[ChunkOutput]") -> ChunkOutput:
    return work(AnalysisCache())


def paired(corpus: Corpus, baseline: str | None) -> tuple[Corpus, str]:
    """Checks that all systems answer the same cases. Returns the corpus and the baseline's name."""
    rows = list(corpus.rows)
    systems: dict[str, dict[str, Row]] = {}
    for row in rows:
        systems.setdefault(row.system, {})[row.id] = row
    if len(systems) < 2:
        raise InputError(
            _(
                "A comparison needs two systems or more, and the input has {count}. Give a file "
                "for each, a system column, or several prediction columns.",
                count=len(systems),
            )
        )
    baseline = next(iter(systems)) if baseline is None else baseline
    if baseline not in systems:
        raise unknown(_("baseline"), baseline, systems)
    for name in systems:
        _require_ids(systems, name, baseline)
        _require_ids(systems, baseline, name)
    base = systems[baseline]
    theirs = list(map(_known_of, base.values()))
    for name, own in systems.items():
        ours = [_known_of(own[id]) for id in base]
        for what in sorted({"references", "group", *ours[0].keys() & theirs[0].keys()}):
            here, there = ([each.get(what, "") for each in side] for side in (ours, theirs))
            if not (ids := [id for id, a, b in zip(base, here, there, strict=True) if a != b]):
                continue
            said = {"one": name, "other": baseline, "what": what, "ids": first_few(ids, 3)}
            if what == "group" or sorted(here) == sorted(there):
                raise InputError(
                    _(
                        "{one!r} and {other!r} differ in {what} at ids {ids}, "
                        "so their rows do not line up. Give them shared ids.",
                        **said,
                    )
                )
            if what in ("references", "source"):
                corpus.warnings.append(
                    _(
                        "{one!r} and {other!r} differ in {what} at ids {ids}. "
                        "Check that their rows line up.",
                        **said,
                    )
                )
    return replace(corpus, rows=rows), baseline


def _require_ids(systems: dict[str, dict[str, Row]], name: str, other: str) -> None:
    if absent := [id for id in systems[other] if id not in systems[name]]:
        raise InputError(
            _(
                "{name!r} lacks {count:,} of the {total:,} ids that {other!r} has: {absent}.",
                name=name,
                count=len(absent),
                total=len(systems[other]),
                other=other,
                absent=first_few(absent),
            )
        )


def _known_of(row: Row) -> dict[str, str]:
    return landmarks(row) | {"references": "\n".join(sorted(row.references))}
