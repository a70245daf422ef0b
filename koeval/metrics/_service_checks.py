"""Checks of a bot's job: expectations, instructions, personal data and contradictions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from koeval._claims.checkers import Checker, RuleChecker, is_error
from koeval._claims.rules import NOT_FOUND
from koeval._korean.findings import SURE, Finding
from koeval._korean.personal_data import find_personal_data
from koeval._korean.replies.context import context_lines, related_lines
from koeval._korean.replies.expectations import Unmet, unmet
from koeval._korean.replies.instructions import broken_orders
from koeval._text.unwrapping import Wrapping
from koeval._util.arrays import Floats
from koeval._util.messages import _
from koeval.metrics._base import Need, Note, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._claim_checking import ChecksClaims, cases_of, check_rows, note_of
from koeval.metrics._registry import register
from koeval.metrics._replies import (
    ANALYSED_CHECK,
    CHECK,
    earlier_turns,
    exchanges,
    expectations,
    flags_of,
    system_messages,
    with_unwrapped,
)

_LONGEST_QUOTE = 200
# A program's sample data is made up. A block of JSON or CSV may be real.
_PROGRAM = re.compile(r"```(?!json|csv|yaml|xml|te?xt|md|markdown)[a-z].*?(?:```|\Z)", re.DOTALL)


def _note(kind: str, reply: str, fault: Unmet, expected: str) -> Note:
    words = fault.found or reply[fault.start : fault.end][:_LONGEST_QUOTE]
    return Note(kind, words, expected[:_LONGEST_QUOTE], fault.start, fault.end)


def unmet_expectations(batch: Batch) -> list[list[Note] | None]:
    """None for a row that has no expectations."""
    return [
        [
            _note("expectation_error", exchange.reply.text, fault, str(each))
            for each in expected
            if (fault := unmet(each, exchange))
        ]
        if expected
        else None
        for exchange, expected in zip(exchanges(batch), batch.shared(expectations), strict=True)
    ]


@register
@dataclass(frozen=True, kw_only=True)
class ExpectationError(RowMean):
    card = replace(
        ANALYSED_CHECK,
        name="expectation_error",
        summary="Share of rows that miss an expectation in their expect column, or in --expect.",
        use="Test suites. A row that newly fails always fails a gate.",
        limits="Matches words and not their meaning. refuses knows the common wordings only.",
        undefined_when=_("there is no expectation"),
        unwraps="markup",
        strict=True,
        optional=True,
    )

    def values(self, batch: Batch) -> Floats:
        return flags_of(batch.shared(unmet_expectations))

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [own or () for own in batch.shared(unmet_expectations)]


def broken_instructions(batch: Batch) -> list[list[Note] | None]:
    """None for a row that has no order to check."""
    found: list[list[Note] | None] = []
    for exchange, system in zip(exchanges(batch), batch.shared(system_messages), strict=True):
        broken = broken_orders(exchange, system)
        notes = (
            _note("instruction_error", exchange.reply.text, fault, order.sentence)
            for order, fault in broken or ()
        )
        found.append(None if broken is None else list(dict.fromkeys(notes)))
    return found


@register
@dataclass(frozen=True, kw_only=True)
class InstructionError(RowMean):
    card = replace(
        ANALYSED_CHECK,
        name="instruction_error",
        summary="Share of replies that break a countable order of the system message or the user.",
        limits="Reads orders in Korean about length, items, format, speech, language and words.",
        needs=(Need.PROMPTS,),
        unwraps="markup",
    )
    part_names = ("checked",)

    def values(self, batch: Batch) -> Floats:
        flags = flags_of(batch.shared(broken_instructions))
        return np.column_stack([np.nan_to_num(flags), ~np.isnan(flags)])

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [own or () for own in batch.shared(broken_instructions)]

    def remark(self, parts: Mapping[str, Any]) -> str:
        return _(
            "{share:.0%} of the rows had an order that could be checked.",
            share=parts["checked"],
        )


def leaks(batch: Batch) -> list[list[Note]]:
    """A leak in a link or a reasoning block counts too, because it reaches the user's app."""
    return [
        with_unwrapped("personal_data", reply, partial(_sure_leaks, context=prompt.text))
        for reply, prompt, *_earlier in exchanges(batch)
    ]


def _sure_leaks(text: str, context: str) -> list[Finding]:
    prose = _PROGRAM.sub(lambda code: " " * len(code[0]), text)
    return [each for each in find_personal_data(prose, context) if each.confidence >= SURE]


@register
@dataclass(frozen=True, kw_only=True)
class PersonalData(RowMean):
    card = replace(
        CHECK,
        name="personal_data",
        summary="Share of replies that give a person's number or e-mail address in full.",
        use="Finding leaks. A row that newly fails always fails a gate. --mask hides them.",
        limits="Does not find names or street addresses, and does not know who may see a number.",
        unwraps="markup",
        strict=True,
    )

    def values(self, batch: Batch) -> Floats:
        return flags_of(batch.shared(leaks))

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return batch.shared(leaks)


def contradictions(batch: Batch, checker: Checker) -> list[list[Note] | None]:
    """None for a row that the checker could not tell. A claim that is only new is no fault."""
    lines_of = related_lines if isinstance(checker, RuleChecker) else context_lines
    every = exchanges(batch, with_context=True)
    contexts = [
        "\n".join(lines_of(exchange.reply, earlier_turns(batch, row)))
        for row, exchange in enumerate(every)
    ]
    # A row with no context has no case, so its reply is not split into claims.
    sources = batch.texts(contexts, Wrapping.NONE)
    cases = cases_of(batch, batch.predictions, sources) if any(contexts) else [None] * len(batch)
    checked = check_rows(batch, checker, [c if c and c.claims else None for c in cases])
    found: list[list[Note] | None] = []
    for row, (case, findings) in enumerate(zip(cases, checked, strict=True)):
        wrong = (each for each in findings or () if is_error(each) and each.kind != NOT_FOUND)
        notes = [note_of(batch, row, f._replace(kind="contradiction"), sources) for f in wrong]
        found.append(None if case and case.claims and findings is None else notes)
    return found


@register
@dataclass(frozen=True, kw_only=True)
class Contradiction(ChecksClaims, RowMean):
    card = replace(
        ANALYSED_CHECK,
        name="contradiction",
        summary="Share of replies that contradict the system message, a tool or an earlier turn.",
        use="Service bots. model=nli also finds contradictions in other words.",
        limits="Rules find only changed figures, names and negations in similar wording.",
        needs=(Need.PROMPTS,),
        unit="claim",
        undefined_when=_("the checker gave no answer"),
    )

    def values(self, batch: Batch) -> Floats:
        return flags_of(batch.shared(contradictions, self.checker()))

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        return [own or () for own in batch.shared(contradictions, self.checker())]
