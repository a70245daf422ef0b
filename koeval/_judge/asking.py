"""Gets answers to many prompts: from the cache, from batch files, or else from the server."""

import asyncio
import json
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from koeval._judge.batches import AnswerFiles
from koeval._judge.prompts import Prompt
from koeval._judge.server import (
    CUT_OFF,
    REFUSED,
    Answer,
    Connection,
    Endpoint,
    Failure,
    defect_of,
)
from koeval._util.cache import Store
from koeval._util.errors import InputError, hide, shortened
from koeval._util.messages import _
from koeval._util.progress import tell_once, track

T = TypeVar("T")

FAILED = _("got no answer from the judge's server, and will be asked again in the next run")
UNSENT = "unsent"  # the problem of every new prompt while a run is only being planned

_FAILURES_IN_A_ROW = 5
_CACHED_PROBLEMS = {str(problem): problem for problem in (REFUSED, CUT_OFF)}


class Request(NamedTuple):
    endpoint: Endpoint
    prompt: Prompt


@dataclass
class Plan:
    """The requests that a run would make, in order."""

    is_answered: dict[Request, bool] = field(default_factory=dict)
    later: set[Request] = field(default_factory=set)  # guesses at those that wait for an answer

    def unanswered(self) -> list[Request]:
        return [request for request, is_answered in self.is_answered.items() if not is_answered]


_usage: ContextVar[Counter[str] | None] = ContextVar("usage", default=None)
_plan: ContextVar[Plan | None] = ContextVar("plan", default=None)
_files: ContextVar[AnswerFiles | None] = ContextVar("files", default=None)


@contextmanager
def _setting(variable: ContextVar[T | None], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def counting() -> AbstractContextManager[Counter[str]]:
    """Counts the answers and tokens that are used inside the block."""
    return _setting(_usage, Counter())


def planning(plan: Plan) -> AbstractContextManager[Plan]:
    """Inside the block, requests are added to the plan, and none is sent."""
    return _setting(_plan, plan)


def answering_from(files: AnswerFiles) -> AbstractContextManager[AnswerFiles]:
    return _setting(_files, files)


def answer_files() -> AnswerFiles | None:
    return _files.get()


def expect(endpoint: Endpoint, prompt: Prompt) -> None:
    """Tells a plan of a request that will follow once an unsent one is answered."""
    if plan := _plan.get():
        plan.later.add(Request(endpoint, prompt))


def ask(endpoint: Endpoint, prompts: Iterable[Prompt]) -> dict[Prompt, Answer]:
    """An answer for each distinct prompt."""
    distinct = list(dict.fromkeys(prompts))
    usage = _usage.get(None)
    usage = Counter() if usage is None else usage
    answers = _known(endpoint, distinct)
    usage["cached"] += len(answers)
    new = [prompt for prompt in distinct if prompt not in answers]
    if plan := _plan.get():
        plan.is_answered |= {Request(endpoint, each): each in answers for each in distinct}
        return answers | dict.fromkeys(new, Answer("", UNSENT))
    if new:
        answers |= _from_server(endpoint, new, usage)
    return answers


def _known(endpoint: Endpoint, prompts: Sequence[Prompt]) -> dict[Prompt, Answer]:
    answers = {}
    for schema in {prompt.schema for prompt in prompts}:
        own = {prompt[:2]: prompt for prompt in prompts if prompt.schema == schema}
        for key, value in _store(endpoint, schema).get(own).items():
            text, problem, *tokens = json.loads(value)
            answer = Answer(text, _CACHED_PROBLEMS.get(problem, problem), *tokens)
            if not defect_of(own[key], answer):  # release 0.2.0 cached those too
                answers[own[key]] = answer
    if files := _files.get():
        for prompt in prompts:
            if (found := files.answer(endpoint, prompt)) and found != answers.get(prompt):
                answers[prompt] = found
                _keep(endpoint, prompt, found)
    return answers


def _from_server(
    endpoint: Endpoint, prompts: Sequence[Prompt], usage: Counter[str]
) -> dict[Prompt, Answer]:
    answers, failures = {}, 0
    with closing(_outcomes(endpoint, prompts)) as outcomes:
        for prompt, outcome in track(outcomes, _("Judging"), len(prompts)):
            if isinstance(outcome, Answer):
                answers[prompt], failures = outcome, 0
                usage["answers"] += 1
                usage["prompt_tokens"] += outcome.prompt_tokens
                usage["answer_tokens"] += outcome.answer_tokens
                continue
            failures += not outcome.problem
            has_worked = usage["answers"] or usage["cached"]
            is_hopeless = not has_worked and (outcome.suspect or failures == len(prompts))
            if outcome.stops or is_hopeless or failures == _FAILURES_IN_A_ROW:
                raise InputError(
                    _(
                        "The judge {model} at {address} {failure}.",
                        model=shortened(endpoint.model),
                        address=endpoint.address,
                        failure=outcome.message,
                    )
                )
            answers[prompt] = Answer(outcome.message, outcome.problem or FAILED)
    return answers


def _outcomes(
    endpoint: Endpoint, prompts: Sequence[Prompt]
) -> Generator[tuple[Prompt, Answer | Failure], None, None]:
    """Requests run on an event loop in another thread, so that Ctrl-C can cancel them all."""
    connection = Connection(endpoint)
    from anyio.from_thread import start_blocking_portal  # it comes with openai

    tell_once(_("Texts for the judge go to {address}.", address=endpoint.address))
    places = asyncio.Semaphore(endpoint.concurrency)
    keep = copy_context().run  # so that the other thread knows of --no-cache and --mask

    async def ask_and_keep(prompt: Prompt) -> tuple[Prompt, Answer | Failure]:
        async with places:
            outcome = await connection.ask(prompt)
        if isinstance(outcome, Answer):  # at once, so that a stopped run loses none
            keep(_keep, endpoint, prompt, outcome)
        return prompt, outcome

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connection.client):
        # The first goes alone, so that a wrong key or model costs one request.
        for some in (prompts[:1], prompts[1:]):
            futures = [portal.start_task_soon(ask_and_keep, prompt) for prompt in some]
            try:
                yield from (future.result() for future in as_completed(futures))
            finally:
                for future in reversed(futures):  # those that wait first, or they would start
                    future.cancel()


def _keep(endpoint: Endpoint, prompt: Prompt, answer: Answer) -> None:
    """With --mask, an answer that quotes personal data stays off the disk."""
    if hide.get()(answer.text) == answer.text:
        _store(endpoint, prompt.schema).put({prompt[:2]: json.dumps(answer).encode()})


def _store(endpoint: Endpoint, schema: str) -> Store:
    """Without extra fields, this is the key of release 0.2.0, whose answers were paid for."""
    sampling = endpoint.model, endpoint.temperature, endpoint.max_tokens
    extra = json.loads(endpoint.extra).items()
    return Store("judge", endpoint.address, *sampling, json.loads(schema), *extra)
