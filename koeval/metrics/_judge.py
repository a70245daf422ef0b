"""The options of every metric that asks a judge, and the metric that judges by a rubric."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from koeval._corpus import Row
from koeval._judge import asking, verdicts
from koeval._judge.prompts import Prompt, digest
from koeval._judge.rubric import ITEM, Rubric, built_in_names, read_rubric
from koeval._judge.server import OWN_FIELDS, Answer, Endpoint, address_of
from koeval._judge.verdicts import Verdict, read_verdict
from koeval._util.arrays import Floats
from koeval._util.errors import InputError, require_whole_number
from koeval._util.messages import _
from koeval.metrics._base import Card, Metric, Need, Note, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._options import File, rare, secret, setting
from koeval.metrics._registry import register

_NEEDS = {
    "source": Need.SOURCES,
    "passages": Need.SOURCES,
    "references": Need.REFERENCES,
    "source or references": Need.EITHER,
    "conversation": Need.PROMPTS,
    "system": Need.PROMPTS,
    "tools": Need.PROMPTS,
}
_OTHER_CONTEXT = _("differ from the baseline's row in what the judge is shown beside the answer")
_NO_ITEM_APPLIES = _("have an answer to which no item of the checklist applies")
_QUOTED_CHARACTERS = 300


@dataclass(frozen=True, kw_only=True)
class AsksJudge(Metric):
    temperature: float | None = rare(0)
    max_tokens: int | None = rare(8000)
    reasoning_effort: str | None = rare(None)
    extra: str | dict[str, Any] | None = rare(None)  # any other fields of the request
    base_url: str | None = setting(None)
    concurrency: int = setting(8)
    timeout: float = setting(120)
    retries: int = setting(3)
    api_key: str | None = secret()

    def check(self) -> None:
        require_whole_number("concurrency", self.concurrency, 1, 256)
        require_whole_number("retries", self.retries, 0, 100)
        if self.max_tokens is not None:
            require_whole_number("max_tokens", self.max_tokens, 1)
        if not 0 < self.timeout <= 86_400:
            raise InputError(_("timeout must be more than 0 seconds, and at most a day."))
        if (self.temperature or 0) < 0:
            raise InputError(_("temperature cannot be negative."))
        if self.extra is not None:
            object.__setattr__(self, "extra", _canonical_json(self.extra))

    def endpoint(self, model: str) -> Endpoint:
        extra = json.loads(str(self.extra or {}))
        if self.reasoning_effort:
            extra["reasoning_effort"] = self.reasoning_effort
        return Endpoint(
            address=address_of(self.base_url),
            model=model,
            temperature=None if self.temperature is None else float(self.temperature),
            max_tokens=self.max_tokens,
            extra=json.dumps(extra, sort_keys=True),
            concurrency=self.concurrency,
            timeout=self.timeout,
            retries=self.retries,
            api_key=self.api_key,
        )


def _canonical_json(extra: str | dict[str, Any]) -> str:
    """Equal fields give one text, with no | to break the signature."""
    with suppress(TypeError, ValueError, RecursionError):
        fields = json.loads(extra) if isinstance(extra, str) else extra
        if isinstance(fields, dict) and fields.keys().isdisjoint(OWN_FIELDS):
            text = json.dumps(fields, sort_keys=True, separators=(",", ":"), allow_nan=False)
            return text.replace("|", r"\u007c")
    raise InputError(
        _(
            "extra must be a JSON object such as {example}, without these fields: {names}.",
            example='{"top_p": 0.9}',
            names=", ".join(OWN_FIELDS),
        )
    )


class Brief(NamedTuple):
    """The judge's state. In pairwise judging, `rivals` are the baseline's rows by id."""

    rubric: Rubric
    address: str
    baseline: str = ""
    rivals: Mapping[str, Row] = {}


class _Case(NamedTuple):
    """What to ask about one row. Nothing, if it has a `problem` or is the baseline's own text."""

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
class Judge(AsksJudge, RowMean):
    card = Card(
        name="judge",
        summary="A language model's verdict by a rubric, from 0 (worst) to 1.",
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

    def check(self) -> None:
        if not self.rubric or not self.model:
            raise InputError(
                _(
                    "Name a rubric and a model, as in judge:rubric=fluency,model=NAME. "
                    "The rubric is a file, or one of {names}.",
                    names=", ".join(built_in_names()),
                )
            )
        super().check()
        self._rubric()

    def describe(self) -> Card:
        rubric = self._rubric()
        card = replace(self.card, needs=(*(_NEEDS[need] for need in rubric.needs), Need.MODEL))
        if self.pairwise:
            summary = _("How often a language model prefers the answer to the baseline's.")
            return replace(card, unit="pairwise", summary=summary)
        if rubric.is_pass_or_fail:
            return replace(card, unit="pass", summary=_("Share of rows that the judge passes."))
        if rubric.checklist:
            summary = _("Share of a checklist's items that the judge passes.")
            return replace(card, unit="checklist", summary=summary)
        return card

    def checked_brief(self) -> Brief:
        brief: Brief = self.state or Brief(self._rubric(), address_of(self.base_url))
        if self.pairwise and not brief.rivals:
            raise InputError(_("pairwise=true needs a baseline, so it works in compare only."))
        return brief

    def against(self, baseline: str, rows: Sequence[Row]) -> "Judge":
        rivals = {row.id: row for row in rows if row.system == baseline}
        brief = Brief(self._rubric(), address_of(self.base_url), baseline, rivals)
        return replace(self, state=brief)

    def prepare(self, corpus: Callable[[], Batch]) -> Brief:
        return self.checked_brief()

    def identity(self) -> dict[str, object]:
        rubric = self._rubric()
        found: dict[str, object] = {"rubric": f"{rubric.name}@{rubric.digest(self.pairwise)}"}
        if self.pairwise:  # win rates against different baselines do not compare
            texts = sorted((id, row.prediction) for id, row in self.state.rivals.items())
            found["against"] = digest(texts)
        return found

    def prompts(self, batch: Batch) -> list[Prompt]:
        return [prompt for case in _cases(batch, self.state) for prompt in case.prompts]

    def values(self, batch: Batch) -> Floats:
        judged = self._judged(batch)
        batch.warn_each([each.problem for each in judged])
        return np.array([(each.value, each.flipped, each.both_orders) for each in judged])

    def parts(self, totals: Floats) -> dict[str, Any]:
        _value, flipped, both_orders, _count = totals.tolist()
        return {"flipped": flipped / both_orders} if both_orders else {}

    def remark(self, parts: Mapping[str, Any]) -> str:
        if not parts:
            return ""
        return _(
            "Win rate against {baseline}, with a tie as half. "
            "{flipped:.0%} of the verdicts changed with the order of the answers.",
            baseline=self.state.baseline,
            flipped=parts["flipped"],
        )

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [each.notes for each in self._judged(batch)]

    def _rubric(self) -> Rubric:
        return self.checked_brief().rubric if self.state else read_rubric(self.rubric or "")

    def _judged(self, batch: Batch) -> list[_Judged]:
        # A cluster's worker may have another OPENAI_BASE_URL, so the address is in the state.
        endpoint = replace(self.endpoint(str(self.model)), address=self.state.address)
        return batch.shared(_judge_rows, self, endpoint)


def _cases(batch: Batch, brief: Brief) -> list[_Case]:
    rubric = brief.rubric
    for name in rubric.columns:
        batch.column(name)  # raises if there is no such column
    blank = _("have no text where the rubric needs some ({needs})", needs=", ".join(rubric.needs))
    cases = []
    for row, answer in zip(batch.rows, batch.predictions.cleaned, strict=True):
        if (context := rubric.context(row)) is None:
            cases.append(_Case(problem=blank))
        elif not brief.rivals:
            cases.append(_Case([rubric.prompt(context, answer)]))
        elif rubric.context(rival := brief.rivals[row.id]) != context:
            cases.append(_Case(problem=_OTHER_CONTEXT))
        else:
            [other] = batch.texts([rival.prediction]).cleaned
            orders = [] if other == answer else [(answer, other), (other, answer)]
            cases.append(_Case([rubric.prompt(context, *each) for each in orders]))
    return cases


def _judge_rows(batch: Batch, judge: Judge, endpoint: Endpoint) -> list[_Judged]:
    rubric, cases = judge.state.rubric, _cases(batch, judge.state)
    answers = asking.ask(endpoint, (prompt for case in cases for prompt in case.prompts))
    judged = []
    for case, prediction in zip(cases, batch.predictions.cleaned, strict=True):
        own = [answers[prompt] for prompt in case.prompts]
        if case.problem:
            judged.append(_Judged(math.nan, problem=case.problem))
        elif judge.pairwise:
            judged.append(_of_pair(own))
        elif rubric.checklist:
            judged.append(_of_checklist(own[0], rubric, prediction))
        else:
            judged.append(_of_one(own[0], rubric, prediction))
    return judged


def _of_one(answer: Answer, rubric: Rubric, prediction: str) -> _Judged:
    verdict = read_verdict(answer, verdicts.PASS if rubric.is_pass_or_fail else verdicts.SCORE)
    if verdict.choice is None:
        return _without_verdict(answer)
    if rubric.is_pass_or_fail:
        return _Judged(verdict.choice == "pass", [_note(verdict, prediction)])
    score = int(verdict.choice)
    return _Judged((score - 1) / 4, [Note(f"rated {score}", verdict.reason)])


def _of_checklist(answer: Answer, rubric: Rubric, prediction: str) -> _Judged:
    if (items := verdicts.read_numbered(answer, len(rubric.checklist), ITEM)) is None:
        return _without_verdict(answer)
    found = [
        Verdict(item["verdict"], f"{asked} → {item.get('reason', '')}", item.get("words", ""))
        for asked, item in zip(rubric.checklist, items, strict=True)
        if item["verdict"] != "n/a"
    ]
    if not found:
        return _Judged(math.nan, problem=_NO_ITEM_APPLIES)
    share = sum(each.choice == "pass" for each in found) / len(found)
    notes = [_note(each, prediction) for each in found]
    return _Judged(share == 1 if rubric.is_pass_or_fail else share, notes)


def _note(verdict: Verdict, prediction: str) -> Note:
    if verdict.choice == "pass":
        return Note("passed", verdict.reason)
    return Note("failed", verdict.reason, "", *verdicts.span_in(prediction, verdict.words) or ())


def _of_pair(answers: Sequence[Answer]) -> _Judged:
    """The row's own text is A in the first answer, and B in the second."""
    if not answers:
        return _Judged(0.5)
    points, notes = [], []
    for answer, side in zip(answers, "AB", strict=True):
        choice, reason, _words = read_verdict(answer, verdicts.WINNER)
        if choice is None:
            return _without_verdict(answer)
        points.append(0.5 if choice == "tie" else float(choice == side))
        said = {"side": side, "reason": reason}
        notes.append(
            Note("tied", _("As {side}, tied: {reason}", **said))
            if choice == "tie"
            else Note("won", _("As {side}, won: {reason}", **said))
            if choice == side
            else Note("lost", _("As {side}, lost: {reason}", **said))
        )
    return _Judged(sum(points) / 2, notes, flipped=points[0] != points[1], both_orders=True)


def _without_verdict(answer: Answer) -> _Judged:
    note = Note("no verdict", _("No verdict: {answer}", answer=answer.text[:_QUOTED_CHARACTERS]))
    return _Judged(math.nan, [note], answer.problem or verdicts.UNREADABLE)
