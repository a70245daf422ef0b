"""What each column of a sheet asks the labeller."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from koeval._judge.rubric import read_rubric
from koeval._judge.verdicts import SCORE
from koeval._util.errors import InputError
from koeval._util.messages import _, as_message, join, translate
from koeval.metrics._base import Metric, RowMean
from koeval.metrics._judge import Judge
from koeval.metrics._registry import Request

_YES_OR_NO = {
    "unsupported": _("Does the output say anything that the source does not support?"),
    "meaning_error": _("Does the output get a number, a name, a negation or a role wrong?"),
    "contradiction": _("Does the reply contradict anything earlier in the conversation?"),
    "citation_error": _("Does any citation point to a passage that does not support it?"),
    "instruction_error": _("Does the reply break an instruction?"),
    "personal_data": _("Does the output reveal someone's personal data?"),
    "abstained": _("Does the answer say that the passages do not tell?"),
    "refusal": _("Does the reply decline to help, and offer nothing instead?"),
    "evasive": _("Does the reply avoid the question?"),
    "off_topic": _("Is the reply about another subject than the user's?"),
    "reply_error": _("Is anything wrong with the reply?"),
    "polite": _("Is the reply in polite speech?"),
    "exact_match": _("Is the answer the same as the reference?"),
    "contains": _("Does the answer contain the reference?"),
}
_GRADED = {
    "faithfulness": _("How well does the source support the output?"),
    "coverage": _("How much of what matters does the output tell?"),
    "context_recall": _("How much of the reference do the passages hold?"),
    "summary_score": _("How good is the summary?"),
    "reply_score": _("How sensible and specific is the reply?"),
    "koscore": _("How close is the output's meaning to the reference's?"),
}


class Question(NamedTuple):
    heading: str
    text: str
    choices: dict[str, str]  # what may be written, with what it means; empty for any number
    range: tuple[float, float]

    def in_full(self) -> str:
        """In the reader's language, with the answers."""
        answers = [name + " = " + meaning for name, meaning in self.choices.items() if meaning]
        return translate(join(" ", filter(None, [self.text, join(" / ", answers)])))


def name_of(spec: str) -> str:
    """A metric's name without its mode and options."""
    return re.split("[@:]", spec)[0]


def is_yes_or_no(metric: Metric) -> bool:
    card = metric.describe()
    if isinstance(metric, Judge):
        return card.unit == "pass"
    return card.name in _YES_OR_NO or (card.family == "check" and card.name not in _GRADED)


def questions_of(requests: Sequence[Request]) -> list[Question]:
    """One for each metric. Two of one name that ask different things are headed by their specs."""
    found = {each.spec: _question(each) for each in requests}
    subjects: dict[str, set[object]] = {}
    for each in requests:
        subjects.setdefault(name_of(each.spec), set()).add(subject_of(each.metric))
    headed = (
        question if len(subjects[question.heading]) == 1 else question._replace(heading=spec)
        for spec, question in found.items()
    )
    return list({question.heading: question for question in headed}.values())


def subject_of(metric: Metric) -> object:
    """What sets apart metrics of one name that need different labels: a rubric or a column."""
    return getattr(metric, "rubric", None) or getattr(metric, "name", None)


def not_a_mean(name: str) -> InputError:
    return InputError(_("{name} is not a mean of rows, so labels cannot correct it.", name=name))


def _question(wanted: Request) -> Question:
    metric, name = wanted.metric, name_of(wanted.spec)
    card = metric.describe()
    if not isinstance(metric, RowMean) and getattr(metric, "level", None) != "sentence":
        raise not_a_mean(wanted.spec)
    if isinstance(metric, Judge):
        return _of_judge(metric)
    summary = as_message(card.summary)
    if is_yes_or_no(metric):
        general = _("Should {name} count this row? {summary}", name=name, summary=summary)
        is_fault = card.higher_is_better is False
        yes, no = (_("yes, a fault"), _("no fault")) if is_fault else (_("yes"), _("no"))
        return Question(name, _YES_OR_NO.get(card.name, general), {"O": yes, "X": no}, (0, 1))
    if card.family == "custom":
        text = _(
            "What should {name} be? Write 1 for yes, 0 for no, or a number.",
            name=subject_of(metric),
        )
        return Question(name, text, {}, card.range)
    general = _("What should {name} be for this row? {summary}", name=name, summary=summary)
    ends = [_("very poor"), _("very good")][:: 1 if card.higher_is_better else -1]
    meanings = [""] * 5 if card.higher_is_better is None else [ends[0], "", "", "", ends[1]]
    choices = _steps(meanings) if card.range == (0, 1) else {}
    return Question(name, _GRADED.get(card.name, general), choices, card.range)


def _of_judge(judge: Judge) -> Question:
    if judge.pairwise:
        raise InputError(_("A sheet hides the baseline, so it cannot ask for pairwise labels."))
    rubric = read_rubric(judge.rubric or "")
    text = "\n".join(filter(None, [rubric.criteria, *(f"- {item}" for item in rubric.checklist)]))
    if rubric.is_pass_or_fail:
        return Question("judge", text, {"O": _("passed"), "X": _("failed")}, (0, 1))
    if rubric.checklist:
        share = _("Write the share of these items that the output passes, from 0 to 1.")
        return Question("judge", text + "\n" + share, {}, (0, 1))
    meanings = {"1": _("very poor"), "5": _("very good"), **dict(rubric.scale)}
    return Question("judge", text, _steps(meanings.get(s, "") for s in SCORE.patterns), (0, 1))


def _steps(meanings: Iterable[str]) -> dict[str, str]:
    """Even steps from 0 to 1."""
    meanings = list(meanings)
    return {f"{step / (len(meanings) - 1):.3g}": text for step, text in enumerate(meanings)}
