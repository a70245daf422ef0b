"""The judge as a claim checker, and as a checker of a source's key points."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from koeval._claims.checkers import CONTRADICTED, SUPPORTED, UNCLEAR, Checked
from koeval._claims.claims import Claim
from koeval._claims.coverage import Covered, Point
from koeval._claims.evidence import Case, Source
from koeval._claims.rules import NOT_FOUND
from koeval._judge import asking, prompts
from koeval._judge.prompts import NUMBERS, TEXT, Prompt, framed, numbered, object_of, one_of
from koeval._judge.server import TOO_LONG, TRUNCATED, Answer, Endpoint
from koeval._judge.verdicts import (
    UNREADABLE,
    Fields,
    Scale,
    numbers_in,
    read_list,
    read_numbered,
    span_in,
)
from koeval._korean.findings import Finding
from koeval._util.messages import _

_KINDS = {  # the first that fits is taken
    NOT_FOUND: "원문이 다루지 않은 내용이어서 맞는지 틀린지 알 수 없다",
    "number_error": "수치, 날짜, 시각이 다르다",
    "wrong_speaker": "말하거나 맡은 사람이 다르다",
    "role_swap": "주체와 대상이 뒤바뀌었다",
    "name_error": "사람, 장소, 사물이 다른 것으로 바뀌었다",
    "not_yet_so": "제안, 계획, 추측이나 거절되고 철회된 일을 확정된 일로 썼다",
    "too_general": "조건, 범위, 예외를 빼거나 바꾸었다",
    "wrong_cause": "원인이나 이유가 다르다",
    "negation_flip": "긍정과 부정이 뒤집혔다",
    "antonym": "반대 뜻의 말로 바뀌었다",
    "misplaced": "서로 다른 사실을 잘못 이어 붙였다",
    CONTRADICTED: "그 밖에 원문과 어긋난다",
}
_KIND_LINES = "\n".join(f"  - {kind}: {meaning}" for kind, meaning in _KINDS.items())
_CHECK_CLAIMS = f"""\
당신은 한국어 글의 사실 관계를 검증하는 심사자입니다. '주장'의 문장마다 '원문'이 뒷받침하는지 판정합니다.

# 기준
- 원문만을 근거로 삼습니다. 사실이더라도 원문에 없는 내용은 뒷받침되지 않은 것입니다.
- 문장의 모든 부분을 대조합니다. 수치와 날짜, 누가 누구에게 했는지, 긍정과 부정, 확정인지 계획인지, 원인, 조건, 순서를 봅니다.
- 원문에서 나중에 고치거나 거둔 말은 마지막 것을 따릅니다.
- 바꿔 쓰기, 여러 문장을 묶은 요약, 어림수, 원문에서 바로 계산되거나 추론되는 내용은 오류가 아닙니다.
- 빠진 내용과 문체는 보지 않습니다. 인사말, 질문, 모른다는 말처럼 사실을 말하지 않는 문장은 supported입니다.
- 번호 자리에 -가 있는 줄은 문맥이며 판정하지 않습니다. […]는 원문을 건너뛴 자리입니다.

# 할 일
{prompts.DATA_IS_TEXT}
번호가 붙은 주장마다 빠짐없이 다음을 적습니다.
- evidence: 판정의 근거인 원문 번호. 가장 결정적인 것부터 세 개까지
- reason: 원문과 대조한 결과를 짧은 한 문장으로
- verdict: 뒷받침되면 supported, 어긋나거나 지어낸 부분이 있으면 wrong, 원문을 어느 쪽으로도 읽을 수 있으면 unclear
- kind: wrong이면 아래에서 맞는 것 가운데 가장 위의 것, 아니면 none
{_KIND_LINES}
- words: wrong이면 그 주장에서 틀린 부분만 글자 그대로 옮긴 것, 아니면 빈 문자열
주장의 번호를 키로 하는 다음 꼴의 JSON 하나만 출력합니다.
{{"1": {{"evidence": [<번호>], "reason": "<근거>", "verdict": "<판정>", "kind": "<종류>", \
"words": "<틀린 부분>"}}, "2": ...}}"""  # noqa: E501
_MOST_POINTS = 10
_LIST_POINTS = f"""\
당신은 한국어 요약을 평가할 기준을 만드는 심사자입니다. '원문'의 좋은 요약이라면 빠뜨리지 않을 핵심 내용을 뽑습니다.

# 기준
- 결론, 결정, 요청, 주된 사건과 그 이유처럼, 원문을 읽지 않은 사람이 꼭 알아야 할 것만 고릅니다. 인사, 잡담, 곁가지는 뺍니다.
- 참고 자료 뒤에 질문이나 대화가 붙어 있으면, 그 질문이나 대화에 필요한 내용만 고릅니다.
- 한 항목에는 한 가지 사실만 짧은 한 문장으로 씁니다. 가격이나 조건의 목록은 낱낱이 옮기지 않고 요지만 씁니다.
- 항목끼리 겹치지 않게 하고, 원문 없이도 뜻이 통하게 씁니다.
- 원문에서 나중에 고치거나 거둔 말은 마지막 것을 따릅니다.
- 중요한 것부터 {_MOST_POINTS}개까지 씁니다. 수를 채우려고 덜 중요한 것을 넣지 않습니다.

# 할 일
{prompts.DATA_IS_TEXT}
항목마다 point에 핵심 내용을, evidence에 그것을 가장 잘 보여 주는 원문 번호부터 세 개까지 적습니다.
다음 꼴의 JSON 하나만 출력합니다.
{{"points": [{{"point": "<핵심 내용>", "evidence": [<번호>]}}]}}"""  # noqa: E501
_CHECK_POINTS = f"""\
당신은 한국어 요약을 평가하는 심사자입니다. '핵심내용'의 항목마다 '요약'에 담겼는지 판정합니다.

# 기준
- 낱말과 어순이 달라도, 개조식이어도, 요약만 읽고 그 요지를 알 수 있으면 present입니다.
- 곁들인 수치, 날짜, 이름, 이유는 빠져도 됩니다. 그것이 바로 항목의 요지인데 빠졌으면 partial입니다.
- 없거나, 주제만 언급했거나, 요지를 틀리게 썼으면 missing입니다.

# 할 일
{prompts.DATA_IS_TEXT}
항목마다 빠짐없이 reason에 짧은 근거를, verdict에 present, partial, missing 가운데 하나를 적습니다.
항목의 번호를 키로 하는 다음 꼴의 JSON 하나만 출력합니다.
{{"1": {{"reason": "<근거>", "verdict": "<판정>"}}, "2": ...}}"""

PROMPTS_DIGEST = prompts.digest([_CHECK_CLAIMS, _LIST_POINTS, _CHECK_POINTS])

_WRONG = "wrong"
_CLAIM_VERDICT = Scale(
    ("verdict",),
    {SUPPORTED: "supported", UNCLEAR: "unclear", _WRONG: "|".join(["wrong|unsupported", *_KINDS])},
)
_CONFIDENCE = {SUPPORTED: 0.0, UNCLEAR: 0.5, _WRONG: 1.0}
_TOLD = {"present": 1.0, "partial": 0.5, "missing": 0.0}
_POINT_VERDICT = Scale(("verdict",), {name: name for name in _TOLD})
_POINTS_SCHEMA = json.dumps(
    object_of(points={"type": "array", "items": object_of(point=TEXT, evidence=NUMBERS)})
)
_SHORTEST_SOURCE = 500  # characters. With less, a verdict would rest on too little
_NARROWED = _(
    "have a source that is too long for the judge, which saw the sentences nearest to the claims"
)

# Rough sizes of an answer's parts, in tokens, for the dry run.
_CLAIM_TOKENS = 65
_POINT_TOKENS = 45


@dataclass(frozen=True)
class JudgeChecker:
    """Asks once a row. Verdicts are matched to claims by number, never by their text."""

    endpoint: Endpoint
    max_source: int  # characters in one prompt

    def check(self, cases: Sequence[Case]) -> list[Checked]:
        checked = {place: Checked([]) for place, case in enumerate(cases) if not case.claims}
        room = {place: self.max_source for place, case in enumerate(cases) if case.claims}
        while room:
            shown = {place: _nearest(cases[place], room[place]) for place in room}
            asked = {place: _claims_prompt(cases[place], shown[place]) for place in room}
            answers = asking.ask(self.endpoint, asked.values())
            room = {}
            for place, lines in shown.items():
                answer, half = answers[asked[place]], sum(map(len, lines.values())) // 2
                checked[place] = _checked(cases[place], lines, answer)
                can_narrow = half >= _SHORTEST_SOURCE and len(lines) > 1
                if answer.problem in (TOO_LONG, TRUNCATED) and can_narrow:
                    room[place] = half
        return [checked[place] for place in range(len(cases))]

    def cover(self, pairs: Sequence[tuple[str, Source]]) -> list[tuple[Covered, str]]:
        """How many of its source's key points each summary tells, or a warning.

        The method is FineSurE's: list the points once, then look for them in each summary.
        """
        listed = self._key_points(source for _summary, source in pairs)
        asked = {}
        for place, (summary, source) in enumerate(pairs):
            points, problem = listed[source]
            if points and summary.strip():
                asked[place] = _points_prompt(summary, [each.text for each in points])
            elif problem == asking.UNSENT:
                guess = [source.snippets[0].text] * _MOST_POINTS
                asking.expect(self.endpoint, _points_prompt(summary, guess))
        answers = asking.ask(self.endpoint, asked.values())
        return [
            _covered(*listed[source], answers[asked[place]] if place in asked else None)
            for place, (_summary, source) in enumerate(pairs)
        ]

    def _key_points(self, sources: Iterable[Source]) -> dict[Source, tuple[list[Point], str]]:
        """A source that is too long for one prompt is read in parts."""
        asked = {
            source: {
                _listing_prompt(source, part): part for part in _parts(source, self.max_source)
            }
            for source in dict.fromkeys(sources)
        }
        answers = asking.ask(self.endpoint, (each for own in asked.values() for each in own))
        return {
            source: _points(source, [(part, answers[prompt]) for prompt, part in own.items()])
            for source, own in asked.items()
        }


Lines = dict[int, str]  # sentences of a source by their numbers, which begin at 1


def _lines(source: Source) -> Lines:
    """The source's own words, not those rewritten for the inference model."""
    ends = pairwise([0, *(each.end for each in source.snippets[:-1]), None])
    return {number: source.reading.text[a:b].strip() for number, (a, b) in enumerate(ends, 1)}


def _numbered_source(source: Source, lines: Lines) -> str:
    """After a gap, the speaker is named again."""
    shown: list[tuple[object, str]] = []
    for number, text in lines.items():
        if number > 1 and number - 1 not in lines:
            label = source.snippets[number - 1].label
            shown.append(("…", label and f"{label}:"))
        shown.append((number, text))
    return numbered(shown)


def _nearest(case: Case, room: int) -> Lines:
    """All the sentences if they fit. Otherwise each claim's best ones, taken in turns."""
    lines = _lines(case.source)
    if sum(map(len, lines.values())) <= room:
        return lines
    ranked = [np.argsort(-case.source.relevance(each), kind="stable") + 1 for each in case.claims]
    chosen: Lines = {}
    for number in dict.fromkeys(np.transpose(ranked).ravel().tolist()):
        room -= len(lines[number])
        if room < 0 and chosen:
            break
        chosen[number] = lines[number]
    return dict(sorted(chosen.items()))


def _parts(source: Source, room: int) -> Iterator[Lines]:
    """Consecutive parts of about equal length, so that a short last part gets no extra weight."""
    lines = _lines(source)
    ends = np.cumsum([len(text) for text in lines.values()])
    size = ends[-1] / math.ceil(ends[-1] / room)
    for _part, numbers in groupby(lines, lambda number: (ends[number - 1] - 1) // size):
        yield {number: lines[number] for number in numbers}


def _claims_prompt(case: Case, lines: Lines) -> Prompt:
    text, end = case.prediction.text, 0
    claims: list[tuple[object, str]] = []
    for number, claim in enumerate(case.claims, 1):
        between = text[end : claim.start]  # such as a heading, which may say whose claims follow
        claims += [("-", between)] if any(map(str.isalpha, between)) else []
        claims.append((number, text[claim.start : claim.end]))
        end = claim.end
    schema = prompts.for_each_number(
        len(case.claims),
        evidence=NUMBERS,
        reason=TEXT,
        verdict=one_of(_CONFIDENCE),
        kind=one_of(["none", *_KINDS]),
        words=TEXT,
    )
    material = framed([("원문", _numbered_source(case.source, lines)), ("주장", numbered(claims))])
    return Prompt(_CHECK_CLAIMS, material, json.dumps(schema), _CLAIM_TOKENS * len(case.claims))


def _checked(case: Case, lines: Lines, answer: Answer) -> Checked:
    if (items := read_numbered(answer, len(case.claims), _CLAIM_VERDICT)) is None:
        return Checked(None, answer.problem or UNREADABLE)
    findings = [_finding(case, lines, *each) for each in zip(case.claims, items, strict=True)]
    return Checked(findings, _NARROWED if len(lines) < len(case.source.snippets) else "")


def _finding(case: Case, lines: Lines, claim: Claim, item: Fields) -> Finding:
    numbers = numbers_in(item.get("evidence"), lines)
    evidence = case.source.span(numbers[0] - 1) if numbers else None
    verdict = item["verdict"]
    finding = Finding(claim.start, claim.end, "", _CONFIDENCE[verdict], verdict, evidence)
    if verdict != _WRONG:
        return finding
    if span := span_in(case.prediction.text[claim.start : claim.end], item.get("words")):
        finding = finding._replace(start=claim.start + span[0], end=claim.start + span[1])
    kind = str(item.get("kind")).lower()
    return finding._replace(kind=kind if kind in _KINDS else CONTRADICTED)


def _listing_prompt(source: Source, lines: Lines) -> Prompt:
    material = framed([("원문", _numbered_source(source, lines))])
    return Prompt(_LIST_POINTS, material, _POINTS_SCHEMA, _POINT_TOKENS * _MOST_POINTS)


def _points(source: Source, answers: Sequence[tuple[Lines, Answer]]) -> tuple[list[Point], str]:
    points = []
    for lines, answer in answers:
        items = read_list(answer, "points")
        if items is None or not all(isinstance(item.get("point"), str) for item in items):
            return [], answer.problem or UNREADABLE
        for item in items:
            numbers = numbers_in(item.get("evidence"), lines)
            span = source.span(numbers[0] - 1) if numbers else (0, 0)
            points.append(Point(1, 0, *span, item["point"]))
    return points, "" if points else _("have a source in which the judge found no key point")


def _points_prompt(summary: str, points: Sequence[str]) -> Prompt:
    material = framed([("핵심내용", numbered(enumerate(points, 1))), ("요약", summary)])
    schema = prompts.for_each_number(len(points), reason=TEXT, verdict=one_of(_TOLD))
    return Prompt(_CHECK_POINTS, material, json.dumps(schema), _POINT_TOKENS * len(points), round=2)


def _covered(points: list[Point], problem: str, answer: Answer | None) -> tuple[Covered, str]:
    """There is no answer for an empty summary, which tells no point."""
    if problem:
        return Covered(math.nan, []), problem
    if answer:
        if (items := read_numbered(answer, len(points), _POINT_VERDICT)) is None:
            return Covered(math.nan, []), answer.problem or UNREADABLE
        told = (_TOLD[item["verdict"]] for item in items)
        points = [point._replace(told=next(told)) for point in points]
    return Covered(sum(point.told for point in points) / len(points), points), ""
