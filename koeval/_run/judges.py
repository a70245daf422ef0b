"""What a run does for judges: the baseline of pairwise judging, dry runs and batch files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from koeval._corpus import Corpus, Row
from koeval._judge import asking
from koeval._judge.asking import Plan, Request
from koeval._judge.batches import AnswerFiles, request_id, write_requests
from koeval._run.plan import Job, one_of_each_kind, plan, usable_places
from koeval._run.settings import Settings
from koeval._util import cache as disk_cache
from koeval._util.errors import InputError, first_few
from koeval._util.messages import _
from koeval._util.progress import tell
from koeval.metrics._base import Additive, Metric
from koeval.metrics._batch import Batch
from koeval.metrics._judge import Judge


class Estimate(NamedTuple):
    """What one metric would ask. A request that several share is counted for the first."""

    key: str
    address: str
    first_prompt: str
    requests: int
    cached: int
    prompt_tokens: int
    answer_tokens: int
    second_round: int  # those of the requests that can be made only from others' answers
    cost: float | None


def against_baseline(jobs: list[Job], rows: Sequence[Row], baseline: str) -> list[Job]:
    return [
        replace(job, metric=job.metric.against(baseline, rows))
        if isinstance(job.metric, Judge) and job.metric.pairwise
        else job
        for job in jobs
    ]


def plans(corpus: Corpus, settings: Settings, baseline: str | None) -> dict[str, Plan]:
    """What each metric would ask its judge. Nothing is sent, and no other metric runs."""
    if not (rows := list(corpus.rows)):
        raise InputError(_("There are no rows to score."))
    example, *others = one_of_each_kind(rows)
    jobs = plan(settings, example, list(corpus.warnings), *others)
    jobs = jobs if baseline is None else against_baseline(jobs, rows, baseline)
    if not (jobs := [job for job in jobs if job.asks_a_judge]):
        raise InputError(_("Dry runs and batches are for a judge, and no judge is named."))
    found, analyses = {}, settings.new_analyses()
    batches: dict[object, Batch] = {}
    for job in jobs:
        places = usable_places(job.metric, rows)
        batch = Batch([rows[place] for place in places], job.view(analyses))
        batch = batches.setdefault((job.tokenizer, job.wrapping, *places), batch)
        with disk_cache.using(settings.caches_models):
            found[job.key] = _plan_of(job.metric, batch)
    return found


def _plan_of(metric: Metric, batch: Batch) -> Plan:
    prepared = replace(metric, state=metric.prepare(lambda: batch))
    assert isinstance(prepared, Additive)
    with asking.planning(Plan()) as requests:
        prepared.statistics(batch)
    return requests


def estimates(planned: dict[str, Plan], prices: Sequence[float]) -> Iterator[Estimate]:
    """`prices` are for a million prompt tokens, and for a million answer tokens."""
    for key, own in planned.items():
        if not own.is_answered:
            continue
        new = [prompt for _endpoint, prompt in (*own.unanswered(), *own.later)]
        read = sum(prompt.rough_tokens() for prompt in new)
        written = sum(prompt.answer_tokens for prompt in new)
        first = next(iter(own.is_answered))
        yield Estimate(
            key,
            first.endpoint.address,
            first.prompt.text(),
            requests=len(new),
            cached=sum(own.is_answered.values()),
            prompt_tokens=read,
            answer_tokens=written,
            second_round=len(own.later),
            cost=(read * prices[0] + written * prices[1]) / 1e6 if prices else None,
        )


def exchange_batches(planned: dict[str, Plan], target: Path | None) -> bool:
    """Reports what the answer files left open, and writes it. True if the run can go on."""
    known = [each for own in planned.values() for each in own.is_answered]
    unanswered = list(dict.fromkeys(each for own in planned.values() for each in own.unanswered()))
    waiting = len({each for own in planned.values() for each in own.later})
    if files := asking.answer_files():
        _report(files, known, unanswered)
        if not unanswered:
            if target and target.exists():  # its requests must not be paid for again
                write_requests(target, [])
            return True
    if target is None:
        is_one_round = not waiting and all(each.prompt.round == 1 for each in unanswered)
        if not files or (is_one_round and all(each.endpoint.is_set_up() for each in unanswered)):
            return True
        path = _unused_name(files.paths[-1])
    else:
        path = target
    write_requests(path, unanswered)
    if not unanswered:
        tell(_("All answers are in the cache, so {path} is empty.", path=path))
        return False
    message = _(
        "Wrote {count:,} requests to {path}. Have them answered, and run this again with "
        "--read-batch ANSWERS.",
        count=len(unanswered),
        path=path,
    )
    if waiting:
        message += " " + _(
            "Their answers will lead to a second round of about {count:,} requests.", count=waiting
        )
    if target is None:  # scores were asked for, so a script must not take this for success
        raise InputError(_("The judge's work is not finished.") + " " + message)
    tell(message)
    return False


def _report(files: AnswerFiles, known: Sequence[Request], unanswered: Sequence[Request]) -> None:
    tell(_("Read {count:,} answers from the batch.", count=len(files.used)))
    if files.damaged:
        tell(_("These lines are damaged: {lines}.", lines=first_few(files.damaged)))
    if foreign := files.lines.keys() - {request_id(*each) for each in known}:
        tell(
            _(
                "{count:,} lines answer no request of this run. Use the same input, metrics and "
                "options as when the batch was written.",
                count=len(foreign),
            )
        )
    ids = [request_id(*each) for each in unanswered]
    if failed := [files.failures[id] for id in ids if id in files.failures]:
        tell(
            _(
                "{count:,} requests failed, and are asked again. The judge {failure}.",
                count=len(failed),
                failure=failed[0].message,
            )
        )
    absent = [each for each, id in zip(unanswered, ids, strict=True) if id not in files.failures]
    answered_round = max(
        (each.prompt.round for each in known if request_id(*each) in files.lines), default=1
    )
    if missing := sum(each.prompt.round <= answered_round for each in absent):
        tell(_("{count:,} requests have no line in the batch, and are asked again.", count=missing))
    if following := len(absent) - missing:
        tell(_("The answers lead to a second round of {count:,} requests.", count=following))


def _unused_name(answers: Path) -> Path:
    names = (answers.with_suffix(f".next{number or ''}.jsonl") for number in count())
    return next(name for name in names if not name.exists())


def usage_line(usage: Counter[str]) -> str:
    return _(
        "The judge used {read:,} prompt tokens and {written:,} answer tokens. "
        "New answers: {new:,}. From the cache: {cached:,}.",
        read=usage["prompt_tokens"],
        written=usage["answer_tokens"],
        new=usage["answers"],
        cached=usage["cached"],
    )
