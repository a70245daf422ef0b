"""Rubrics: their files, and the prompts that are made from them."""

import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koeval._corpus import TOOL_ROLES, Row
from koeval._judge import prompts
from koeval._judge.prompts import TEXT, Prompt, Section, object_of, one_of
from koeval._judge.verdicts import PASS, SCORE, WINNER, Scale
from koeval._text.clean import clean
from koeval._util.errors import InputError, shortened, unknown
from koeval._util.files import open_text
from koeval._util.messages import _

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
PARTS = ("source", "conversation", "references", "passages", "system", "tools")
NEEDS = (*PARTS, "source or references")
ITEM = Scale(PASS.names, PASS.patterns | {"n/a": "n/?a|not applicable|해당 ?없음"})

_BUILT_IN = Path(__file__).with_name("rubrics")
_FIELDS = ("format", "criteria", "scale", "checklist", "needs", "optional", "columns")
_PASS_OR_FAIL = "pass/fail"
_ANSWER_TOKENS = 80  # of one verdict with its reason, roughly

_ROLE = "당신은 한국어 글을 평가하는 심사자입니다. 아래 기준만으로 판단합니다."
_RATE = (
    "'답변'을 평가합니다. 먼저 근거를 한국어 한두 문장으로 쓰고, "
    "1(가장 나쁨)부터 5(가장 좋음)까지의 정수로 점수를 매깁니다. "
    "다음 꼴의 JSON 하나만 출력합니다.\n"
    '{"reason": "<근거>", "score": <정수>}'
)
_CHOOSE = (
    "'답변A'와 '답변B' 가운데 기준에 더 맞는 쪽을 고릅니다. 놓인 순서와 길이는 근거가 아닙니다. "
    "먼저 근거를 한국어 한두 문장으로 쓰고, A나 B를, 우열이 없으면 tie를 적습니다. "
    "다음 꼴의 JSON 하나만 출력합니다.\n"
    '{"reason": "<근거>", "winner": "<A, B, tie 가운데 하나>"}'
)
_QUOTE = "words에는 답변에서 문제가 된 부분만 글자 그대로 옮기고, 그런 부분이 없으면 비워 둡니다. "
_PASS = (
    "'답변'을 평가합니다. 먼저 근거를 한국어 한두 문장으로 쓰고, "
    f"기준을 지켰으면 pass를, 어겼으면 fail을 적습니다. {_QUOTE}"
    "다음 꼴의 JSON 하나만 출력합니다.\n"
    '{"reason": "<근거>", "verdict": "<pass 또는 fail>", "words": "<문제가 된 부분>"}'
)
_CHECK_ITEMS = (
    "'답변'을 점검 항목마다 빠짐없이 평가합니다. 먼저 근거를 한국어 한 문장으로 쓰고, "
    f"지켰으면 pass를, 어겼으면 fail을, 이 답변에 해당하지 않는 항목이면 n/a를 적습니다. {_QUOTE}"
    "항목의 번호를 키로 하는 다음 꼴의 JSON 하나만 출력합니다.\n"
    '{"1": {"reason": "<근거>", "verdict": "<pass, fail, n/a 가운데 하나>", '
    '"words": "<문제가 된 부분>"}, "2": ...}'
)
_TURNS = {
    "system": "대화_시스템",
    "user": "대화_사용자",
    "assistant": "대화_챗봇",
    "tool_call": "도구_호출",
    "tool": "도구_결과",
}
_ROLES = {
    "system": ("system",),
    "conversation": ("system", "user", "assistant"),
    "tools": TOOL_ROLES,
}


@dataclass(frozen=True)
class Rubric:
    """What the judge must look for, and what it sees of a row."""

    name: str
    criteria: str
    scale: tuple[tuple[str, str], ...] = ()  # scores, and what each means
    needs: tuple[str, ...] = ()  # a row that lacks one of these is not judged
    optional: tuple[str, ...] = ()  # shown if the row has them
    is_pass_or_fail: bool = False
    checklist: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    def shows(self, part: str) -> bool:
        return any(part in each.split(" or ") for each in (*self.needs, *self.optional))

    def context(self, row: Row) -> list[Section] | None:
        """What the judge sees besides the prediction. None if something that it needs is blank."""
        texts = _without_blanks(self._texts(row))
        turns = _without_blanks(self._turns(row))
        present = {part for part, *_rest in (*texts, *turns)}
        present = {part for part in PARTS if present & {part, *_ROLES.get(part, ())}}
        if not row.history and "source" in present:  # then the source is the user's turn too
            present.add("conversation")
        if any(present.isdisjoint(need.split(" or ")) for need in self.needs):
            return None
        before = [each for each in texts if each[0] != "references"]
        shown = [each[1:] for each in (*before, *turns, *texts[len(before) :])]
        return shown + [_column(name, row.extras.get(name)) for name in self.columns]

    def _texts(self, row: Row) -> list[tuple[str, str, str]]:
        found = [
            ("source", "원문", row.source or ""),
            *(("passages", f"문서{number}", text) for number, text in enumerate(row.passages, 1)),
            *(("references", "참고답안", text) for text in sorted(map(clean, row.references))),
        ]
        return [each for each in found if self.shows(each[0])]

    def _turns(self, row: Row) -> list[tuple[str, str, str]]:
        turns = [(turn.role, turn.text) for turn in row.history]
        shows_source = self.shows("source") or (self.shows("passages") and row.passages)
        is_asked = any(role != "system" for role, _text in turns)
        if not shows_source and (not turns or (row.source_is_question and not is_asked)):
            turns.append(("user", row.source or ""))
        roles = {role for part, own in _ROLES.items() if self.shows(part) for role in own}
        return [(role, _TURNS[role], text) for role, text in turns if role in roles]

    def prompt(self, context: Sequence[Section], *answers: str) -> Prompt:
        """To judge one answer, or to choose between two."""
        pairwise = len(answers) > 1
        names = ["답변A", "답변B"] if pairwise else ["답변"]
        material = prompts.framed([*context, *zip(names, answers, strict=True)])
        verdicts = 1 if pairwise else len(self.checklist) or 1
        instructions, schema = self._question(pairwise)
        return Prompt(instructions, material, schema, _ANSWER_TOKENS * verdicts)

    def digest(self, pairwise: bool) -> str:
        """Of the rubric, and of koeval's own words around it."""
        options = [*self.columns, *([_PASS_OR_FAIL] if self.is_pass_or_fail else [])]
        return prompts.digest([self._question(pairwise)[0], self.needs, self.optional, *options])

    def _question(self, pairwise: bool) -> tuple[str, str]:
        """The instructions, and the schema of the answer."""
        if pairwise:
            task, schema = _CHOOSE, object_of(reason=TEXT, winner=one_of(WINNER.patterns))
        elif self.checklist:
            fields = {"reason": TEXT, "verdict": one_of(ITEM.patterns), "words": TEXT}
            task, schema = _CHECK_ITEMS, prompts.for_each_number(len(self.checklist), **fields)
        elif self.is_pass_or_fail:
            task, schema = _PASS, object_of(reason=TEXT, verdict=one_of(PASS.patterns), words=TEXT)
        else:
            score = {"type": "integer", "enum": list(map(int, SCORE.patterns))}
            task, schema = _RATE, object_of(reason=TEXT, score=score)
        parts = [
            _ROLE,
            self.criteria and f"# 기준\n{self.criteria}",
            "\n".join(f"{score}점: {meaning}" for score, meaning in self.scale),
            self.checklist and f"# 점검 항목\n{prompts.numbered(enumerate(self.checklist, 1))}",
            f"# 할 일\n{prompts.DATA_IS_TEXT}",
            task,
        ]
        return "\n\n".join(part for part in parts if part), json.dumps(schema)


def _without_blanks(sections: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    return [(part, name, own) for part, name, text in sections if (own := clean(text).strip())]


def _column(name: str, value: object) -> Section:
    is_text = isinstance(value, str) or value is None
    text = str(value or "") if is_text else json.dumps(value, ensure_ascii=False, default=str)
    return re.sub(r"\W", "_", f"열_{name}"), clean(text).strip()


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def read_rubric(wanted: str | os.PathLike[str]) -> Rubric:
    """A built-in rubric by its name, or one from a file."""
    path = _BUILT_IN / f"{wanted}.toml" if wanted in built_in_names() else Path(wanted)
    if not path.suffix:
        raise unknown(_("rubric"), str(wanted), [*built_in_names(), "FILE.toml", "FILE.txt"])
    if path.suffix.lower() not in (".toml", ".txt", ".md"):
        raise InputError(
            _("A rubric file is .toml, .txt or .md, and {path} is none of these.", path=path)
        )
    with open_text(path) as file:
        text = file.read()
    try:
        if path.suffix.lower() != ".toml":
            return Rubric(path.stem, _text("criteria", text), optional=PARTS[:3])
        return _of_fields(path.stem, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        problem = _("The rubric {path} is not valid TOML: {error}.", path=path, error=error)
        raise InputError(problem) from None
    except InputError as error:
        raise InputError(_("In the rubric {path}: {error}", path=path, error=error)) from None


def _of_fields(name: str, fields: dict[str, Any]) -> Rubric:
    if (format := fields.get("format", FORMAT)) != FORMAT:
        raise InputError(
            _("This koeval reads format = {own}, not {given}.", own=FORMAT, given=shortened(format))
        )
    for field in fields.keys() - _FIELDS:
        raise unknown(_("field"), field, _FIELDS)
    is_pass_or_fail = fields.get("scale") == _PASS_OR_FAIL
    scale = () if is_pass_or_fail else _scale(fields.get("scale", {}))
    checklist = _texts("checklist", fields)
    if checklist and scale:
        raise InputError(_("The items of a checklist pass or fail, so it has no scores."))
    has_criteria = "criteria" in fields or not checklist
    return Rubric(
        name,
        _text("criteria", fields.get("criteria")) if has_criteria else "",
        scale,
        _chosen("needs", fields, NEEDS),
        _chosen("optional", fields, PARTS),
        is_pass_or_fail,
        checklist,
        _texts("columns", fields),
    )


def _scale(scale: object) -> tuple[tuple[str, str], ...]:
    if not isinstance(scale, dict):
        raise InputError(_("Write scale = 'pass/fail', or [scale] and then a line for each score."))
    for score in scale.keys() - SCORE.patterns:
        if score in _FIELDS:  # TOML puts everything after a heading under it
            raise InputError(_("Move {field} above [scale].", field=score))
        raise InputError(
            _("The scale runs from 1 to 5, so it cannot have {score}.", score=shortened(score))
        )
    return tuple((score, _text(f"scale.{score}", scale[score])) for score in sorted(scale))


def _text(field: str, value: object) -> str:
    """Line ends and trailing spaces are normalized, so that an editor cannot change the prompt."""
    if not isinstance(value, str) or not clean(value).strip():
        raise InputError(_("{field} must be text that is not empty.", field=field))
    return "\n".join(line.rstrip() for line in clean(value).strip().splitlines())


def _texts(field: str, fields: dict[str, Any]) -> tuple[str, ...]:
    value = fields.get(field, [])
    return tuple(_text(field, each) for each in (value if isinstance(value, list) else [value]))


def _chosen(field: str, fields: dict[str, Any], choices: tuple[str, ...]) -> tuple[str, ...]:
    listed = _texts(field, fields)
    for each in listed:
        if each not in choices:
            raise unknown(_("value of {name}", name=field), each, choices)
    return tuple(each for each in choices if each in listed)
