"""A language model rates each answer, or chooses between it and the baseline's."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from koeval._arrays import Floats
from koeval._corpus import Row
from koeval._errors import InputError, import_extra, require_whole_number
from koeval._judge import asking, prompts
from koeval._judge.prompts import Prompt
from koeval._judge.rubric import Rubric, built_in_names, read_rubric
from koeval._judge.server import Question, Server, address_of, key_of
from koeval._judge.verdicts import Verdict, read_verdict
from koeval._messages import _
from koeval._progress import tell_once
from koeval.metrics._base import Card, Note, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._card import Need
from koeval.metrics._options import File, secret, setting
from koeval.metrics._registry import register

_NEEDS = {
    "source": Need.SOURCES,
    "references": Need.REFERENCES,
    "source or references": Need.EITHER,
    "conversation": Need.PROMPTS,
}
_BLANK = "have nothing but blank text where the rubric needs some"
_OTHER_CONTEXT = "differ from the baseline's row in what the judge is shown beside the answer"
_OUTCOMES = {1: "won", 0.5: "tied", 0: "lost"}
_QUOTED_CHARACTERS = 300


class Brief(NamedTuple):
    """The judge's state. In pairwise judging, `rivals` are the baseline's rows by id."""

    rubric: Rubric
    question: Question
    baseline: str = ""
    rivals: Mapping[str, Row] = {}


class _Case(NamedTuple):
    """What to ask about one row: nothing if it has a `problem`, or is the baseline's own text."""

    prompts: Sequence[Prompt] = ()
    problem: str = ""


class _Judged(NamedTuple):
    value: float
    notes: Sequence[Note] = ()
    problem: str = ""
    flipped: bool = False
    both_orders: bool = False


@register
@dataclass(frozen=True, kw_only=True)
class Judge(RowMean):
    card = Card(
        name="judge",
        summary="A language model's rating by a rubric, from 1 (lowest) to 5, as a rate.",
        use="Qualities that no rule can measure. It sends the texts to the server that you name. "
        "In compare, pairwise=true gives the win rate against the baseline.",
        limits="Only as good as the model: measure it on your own ratings with koeval correlate.",
        family="model",
        needs=(Need.MODEL,),
        mode=None,
        unit="rating",
        undefined_when="the judge gave no verdict",
        chance_floor=False,  # it would be a second run, at the same price
        findings=True,
    )

    rubric: File | None = None
    model: str | None = None
    pairwise: bool = False
    temperature: float | None = 0
    max_tokens: int | None = 2000
    base_url: str | None = setting(None)
    concurrency: int = setting(8)
    timeout: float = setting(120)
    retries: int = setting(3)
    api_key: str | None = secret()

    def check(self) -> None:
        if not self.rubric or not self.model:
            raise InputError(
                "Name a rubric and a model, as in judge:rubric=fluency,model=NAME. "
                f"The rubric is a file, or one of {', '.join(built_in_names())}."
            )
        require_whole_number("concurrency", self.concurrency, 1, 256)
        require_whole_number("retries", self.retries, 0, 100)
        if self.max_tokens is not None:
            require_whole_number("max_tokens", self.max_tokens, 1)
        if not 0 < self.timeout <= 86_400:
            raise InputError("timeout must be more than 0 seconds, and at most a day.")
        if (self.temperature or 0) < 0:
            raise InputError("temperature cannot be negative.")
        self._rubric()

    def describe(self) -> Card:
        needs = (*map(_NEEDS.__getitem__, self._rubric().needs), Need.MODEL)
        card = replace(self.card, needs=needs)
        summary = _("How often a language model prefers the answer to the baseline's.")
        return replace(card, unit="pairwise", summary=summary) if self.pairwise else card

    def checked_brief(self) -> Brief:
        brief: Brief = self.state or self._new_brief()
        if self.pairwise and not brief.rivals:
            raise InputError("pairwise=true needs a baseline, so it works in compare only.")
        return brief

    def _new_brief(self) -> Brief:
        temperature = None if self.temperature is None else float(self.temperature)
        asked = (str(self.model), temperature, self.max_tokens, prompts.schema(self.pairwise))
        return Brief(self._rubric(), Question(address_of(self.base_url), *asked))

    def against(self, baseline: str, rows: Sequence[Row]) -> "Judge":
        rivals = {row.id: row for row in rows if row.system == baseline}
        return replace(self, state=self._new_brief()._replace(baseline=baseline, rivals=rivals))

    def prepare(self, corpus: Callable[[], Batch]) -> Brief:
        brief = self.checked_brief()
        import_extra("openai", "judge")
        key_of(self.api_key, brief.question.address)
        tell_once(f"Texts for the judge go to {brief.question.address}.")
        return brief

    def identity(self) -> dict[str, object]:
        rubric = self._rubric()
        found: dict[str, object] = {
            "rubric": f"{rubric.name}@{prompts.digest(rubric, self.pairwise)}"
        }
        if self.pairwise:  # win rates against different baselines do not compare
            texts = sorted((id, row.prediction) for id, row in self.state.rivals.items())
            found["against"] = hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:12]
        return found

    def prompts(self, batch: Batch) -> list[Prompt]:
        return [prompt for case in _cases(batch, self.state) for prompt in case.prompts]

    def values(self, batch: Batch) -> Floats:
        judged = self._judged(batch)
        problems = [each.problem for each in judged]
        for problem in filter(None, dict.fromkeys(problems)):
            batch.warn([each == problem for each in problems], problem)
        return np.array([(each.value, each.flipped, each.both_orders) for each in judged])

    def parts(self, totals: Floats) -> dict[str, Any]:
        _, flipped, both_orders, _ = totals.tolist()
        return {"flipped": flipped / both_orders} if both_orders else {}

    def remark(self, parts: Mapping[str, Any]) -> str:
        if not parts:
            return ""
        return (
            f"Win rate against {self.state.baseline}, with a tie as half. "
            f"{parts['flipped']:.0%} of the verdicts changed with the order of the answers."
        )

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [each.notes for each in self._judged(batch)]

    def _rubric(self) -> Rubric:
        return self.checked_brief().rubric if self.state else read_rubric(self.rubric or "")

    def _judged(self, batch: Batch) -> list[_Judged]:
        # Two judges that differ in nothing but their server compare as equal.
        return batch.shared(_judge_rows, self, self.state.question.address)


def usage_of(batch: Batch) -> Counter[str]:
    """The answers and tokens that the batch's judges have used so far."""
    return batch.shared(_none_yet)


def _none_yet(batch: Batch) -> Counter[str]:
    return Counter()


def _cases(batch: Batch, brief: Brief) -> list[_Case]:
    rubric = brief.rubric
    cases = []
    for row, answer in zip(batch._rows, batch.predictions.cleaned, strict=True):
        if (context := prompts.context(rubric, row)) is None:
            cases.append(_Case(problem=_BLANK))
        elif not brief.rivals:
            cases.append(_Case([prompts.prompt(rubric, context, answer)]))
        elif prompts.context(rubric, rival := brief.rivals[row.id]) != context:
            cases.append(_Case(problem=_OTHER_CONTEXT))
        else:
            [other] = batch.texts([rival.prediction]).cleaned
            orders = [] if other == answer else [(answer, other), (other, answer)]
            cases.append(_Case([prompts.prompt(rubric, context, *each) for each in orders]))
    return cases


def _judge_rows(batch: Batch, judge: Judge, address: str) -> list[_Judged]:
    question = judge.state.question
    cases = _cases(batch, judge.state)
    answers = asking.ask(
        question,
        [prompt for case in cases for prompt in case.prompts],
        lambda: Server(question, key_of(judge.api_key, address), judge.timeout, judge.retries),
        judge.concurrency,
        usage_of(batch),
    )
    return [
        _Judged(math.nan, problem=case.problem)
        if case.problem
        else _of_verdicts([read_verdict(answers[each], judge.pairwise) for each in case.prompts])
        for case in cases
    ]


def _of_verdicts(verdicts: Sequence[Verdict]) -> _Judged:
    for verdict in verdicts:
        if verdict.choice is None:
            note = Note("no verdict", f"No verdict: {verdict.reason[:_QUOTED_CHARACTERS]}".strip())
            return _Judged(math.nan, [note], verdict.problem)
    if not verdicts:
        return _Judged(0.5)
    if len(verdicts) == 1:
        score = int(verdicts[0].choice or 0)
        return _Judged((score - 1) / 4, [Note(f"rated {score}", verdicts[0].reason)])
    points, notes = [], []
    for verdict, side in zip(verdicts, "AB", strict=True):
        points.append(0.5 if verdict.choice == "tie" else float(verdict.choice == side))
        outcome = _OUTCOMES[points[-1]]
        notes.append(Note(outcome, f"As {side}, {outcome}: {verdict.reason}"))
    return _Judged(sum(points) / 2, notes, flipped=points[0] != points[1], both_orders=True)
