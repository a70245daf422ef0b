"""Many prompts to one judge: from the cache if they are there, and else several at a time."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial

from koeval._cache import Store
from koeval._errors import InputError, shortened
from koeval._judge.prompts import Prompt
from koeval._judge.server import Answer, Failure, Question, Server
from koeval._progress import track

FAILED = "got no answer from the judge's server, and will be asked again in the next run"

_FAILURES_IN_A_ROW = 5

Outcome = tuple[Prompt, Answer | Failure]


def remembered(question: Question, prompts: Iterable[Prompt]) -> dict[Prompt, Answer]:
    found = _store(question).get(prompts)
    return {prompt: Answer(*json.loads(value)) for prompt, value in found.items()}


def ask(
    question: Question,
    prompts: Sequence[Prompt],
    connect: Callable[[], Server],
    concurrency: int,
    usage: Counter[str],
) -> dict[Prompt, Answer]:
    """An answer for each distinct prompt. What it took is added to `usage`."""
    answers = remembered(question, prompts)
    usage["cached"] += len(answers)
    if not (new := [prompt for prompt in dict.fromkeys(prompts) if prompt not in answers]):
        return answers
    works, failures = bool(answers or usage["answers"]), 0
    with closing(connect()) as server, ThreadPoolExecutor(concurrency) as pool:
        outcomes = _outcomes(pool, partial(_ask_and_keep, server, _store(question)), new)
        try:
            for prompt, outcome in track(outcomes, "Judging", len(new)):
                if isinstance(outcome, Answer):
                    answers[prompt], works, failures = outcome, True, 0
                    usage["answers"] += 1
                    usage["prompt_tokens"] += outcome.prompt_tokens
                    usage["answer_tokens"] += outcome.answer_tokens
                    continue
                failures += not outcome.problem
                hopeless = not works and (outcome.suspect or failures == len(new))
                if outcome.stops or hopeless or failures == _FAILURES_IN_A_ROW:
                    judge = f"The judge {shortened(question.model)} at {question.address}"
                    raise InputError(f"{judge} {outcome.message}.")
                answers[prompt] = Answer(outcome.message, outcome.problem or FAILED)
        finally:
            pool.shutdown(cancel_futures=True)
    return answers


def _outcomes(
    pool: ThreadPoolExecutor, ask_one: Callable[[Prompt], Outcome], prompts: Sequence[Prompt]
) -> Iterator[Outcome]:
    """The first goes alone, so that a wrong key or model costs one request."""
    yield ask_one(prompts[0])
    for done in as_completed([pool.submit(ask_one, prompt) for prompt in prompts[1:]]):
        yield done.result()


def _ask_and_keep(server: Server, store: Store, prompt: Prompt) -> Outcome:
    """Each answer is kept as it comes, so that a run that is stopped loses none."""
    if isinstance(outcome := server.ask(prompt), Answer):
        store.put({prompt: json.dumps(outcome).encode()})
    return prompt, outcome


def _store(question: Question) -> Store:
    return Store("judge", *question)
