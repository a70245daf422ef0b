"""What a run does for judges: it shows them the baseline, and counts their requests."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from koeval import _cache
from koeval._corpus import Corpus, Row
from koeval._errors import InputError
from koeval._judge.asking import remembered
from koeval._judge.prompts import Prompt
from koeval._run.plan import Job, one_of_each_kind, plan, usable_places
from koeval._run.settings import Settings
from koeval._text.analyzer import AnalysisCache
from koeval.metrics._batch import Batch
from koeval.metrics._judge import Judge


class Estimate(NamedTuple):
    """What one judge would be asked."""

    key: str
    address: str
    first_prompt: str
    requests: int
    cached: int
    prompt_tokens: int


def against_baseline(jobs: list[Job], rows: Sequence[Row], baseline: str) -> list[Job]:
    return [
        replace(job, metric=job.metric.against(baseline, rows))
        if isinstance(job.metric, Judge) and job.metric.pairwise
        else job
        for job in jobs
    ]


def estimates(corpus: Corpus, settings: Settings, baseline: str | None) -> list[Estimate]:
    """Nothing is sent, and no other metric runs."""
    if not (rows := list(corpus.rows)):
        raise InputError("There are no rows to score.")
    example, *others = one_of_each_kind(rows)
    jobs = plan(settings, example, corpus.warnings, *others)
    found = []
    for job in jobs if baseline is None else against_baseline(jobs, rows, baseline):
        if not isinstance(job.metric, Judge):
            continue
        judge = replace(job.metric, state=job.metric.checked_brief())
        usable = [rows[place] for place in usable_places(judge, rows)]
        prompts = list(dict.fromkeys(judge.prompts(Batch(usable, job.view(AnalysisCache())))))
        with _cache.using(settings.caches_models):
            known = remembered(judge.state.question, prompts)
        new = [prompt for prompt in prompts if prompt not in known]
        tokens = sum(map(Prompt.rough_tokens, new))
        first = prompts[0].text() if prompts else ""
        address = judge.state.question.address
        found.append(Estimate(job.key, address, first, len(new), len(known), tokens))
    if not found:
        raise InputError("A dry run shows what a judge would be asked, and no judge is named.")
    return found


def usage_line(usage: Counter[str]) -> str:
    return (
        f"The judge used {usage['prompt_tokens']:,} prompt tokens and "
        f"{usage['answer_tokens']:,} answer tokens. "
        f"New answers: {usage['answers']:,}. From the cache: {usage['cached']:,}."
    )
