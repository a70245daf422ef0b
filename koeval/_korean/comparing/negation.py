"""Finds predicates that one text affirms and the other negates."""

from collections.abc import Sequence

from koeval._korean.comparing.mentions import Mention, Mentions, contradiction, find_conflict
from koeval._korean.findings import Finding
from koeval._korean.reading.predicates import EXISTS, may_negate, predicates
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set

# These negate the verb before them, without 안 or 않다: 가는 것을 삼가라 is 가지 마라.
_DENYING_WORDS = word_set(
    "금지 금하 금물 삼가 삼가하 자제 지양 피하 거부 거절 실패 포기 중단 중지 멈추 그만 "
    "그만두 취소 막 방지 예방 어렵 힘들 곤란 불가 위험 조심 주의 유의 반대 부인 부정 싫 "
    "싫어하 꺼리 잊 잊어버리 깜빡 까먹 빼 빼먹 제외 대신 보다 전 무리 큰일 참 놓치 부족 "
    "드물 여부"
)
_QUESTION_WORDS = word_set("누구 무엇 뭐 무슨 어디 언제 어느 어떤 왜 몇")
# A negation before these endings is rhetorical: 비싸지 않나 싶다 means 비싸다.
_RHETORICAL_ENDINGS = word_set("나 냐 느냐 으냐 냐고 냐는 느냐는 는가 은가 ᆫ가 을까 ᆯ까 을지 ᆯ지")
_VAGUE_TOPICS = (EXISTS, "하", "되", "것", "거")
_MARGIN = 0.12  # by which the rival's context must be more similar
_WINDOW = 9  # morphemes between a verb and a word that may negate it


def negation_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    if not any(text.once(may_negate) for text in (prediction, *evidence)):
        return []
    wanted = {
        (each.stem, not each.negated)
        for text in evidence
        for each in text.once(predicates).values()
    }
    if wanted.isdisjoint((e.stem, e.negated) for e in prediction.once(predicates).values()):
        return []
    own, others = prediction.once(_mentions), [text.once(_mentions) for text in evidence]
    faults = []
    for mention in own.all:
        if (mention.topic.removesuffix("?"), mention.value) not in wanted:
            continue
        found = find_conflict(mention, own, others)
        if found.rival and not _may_be_double_negation(mention, found.rival):
            needed = _MARGIN * (1 + found.rival.reading.is_long + (mention.topic in _VAGUE_TOPICS))
            span = prediction.span(mention.first, mention.last)
            faults.append(contradiction(span, found.rival, found.strength(needed)))
    return faults


def _mentions(reading: Reading) -> Mentions:
    return Mentions(
        Mention(
            each.stem + "?" * each.asks, each.negated, reading, each.first, each.last, each.subject
        )
        for each in reading.once(predicates).values()
        if (not each.asks or _is_wh_question(reading, each.first))
        and not (
            each.negated
            and each.ending in _RHETORICAL_ENDINGS
            and not _is_wh_question(reading, each.first)
        )
        and each.ending != "거나"  # a later negation may cover it too
        and reading.forms[each.place] != "없이"  # an adverb, with no positive form
    )


def _is_wh_question(reading: Reading, place: int) -> bool:
    """Whether it is a wh-question. Negation changes 누가 왔니, but not 갈래요?."""
    for earlier in range(place - 1, max(-1, place - 1 - _WINDOW), -1):
        if reading.tags[earlier][0] == "E" and reading.forms[earlier].endswith(("지", "까")):
            return False  # the question word belongs to a clause of its own
        if reading.forms[earlier] in _QUESTION_WORDS:
            return True
    return False


def _may_be_double_negation(one: Mention, other: Mention) -> bool:
    """Whether one text has a second negation, which may cancel the first."""
    if _has_negative_condition(one) != _has_negative_condition(other):
        return True
    return any(
        not _denials_near(claim) <= rival.reading.once(_stems_and_forms)
        for claim, rival in ((one, other), (other, one))
    )


def _denials_near(claim: Mention) -> set[str]:
    reading, found = claim.reading, claim.reading.once(predicates)
    denials = set()
    for place in range(claim.first + 1, min(claim.last + _WINDOW + 1, len(reading.forms))):
        if reading.sentence(place) != reading.sentence(claim.last):
            break
        if reading.forms[place] in _DENYING_WORDS:
            denials.add(reading.forms[place])
        elif place > claim.last and place in found and found[place].negated:
            denials.add(found[place].stem)
    return denials


def _stems_and_forms(reading: Reading) -> frozenset[str]:
    return reading.vocabulary.union(each.stem for each in reading.once(predicates).values())


def _has_negative_condition(claim: Mention) -> bool:
    """Whether a negative condition is near: 표가 없으면 못 간다 means 표가 있어야 간다."""
    found = claim.reading.once(predicates)
    near = (found[p] for p in range(claim.first - _WINDOW, claim.last + 1) if p in found)
    return any(each.negated and each.ending in ("면", "으면") for each in near)
