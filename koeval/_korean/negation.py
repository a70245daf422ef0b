"""Statements that one text affirms and the other denies."""

from collections.abc import Sequence

from koeval._korean import claims
from koeval._korean.claims import Claim
from koeval._korean.predicates import EXISTS, may_negate, predicates
from koeval._korean.reading import Fault, Reading
from koeval._korean.words import word_set

# After a verb these deny it with no negator: 가는 것을 삼가라 is 가지 마라.
_DENYING_WORDS = word_set(
    "금지 금하 금물 삼가 삼가하 자제 지양 피하 거부 거절 실패 포기 중단 중지 멈추 그만 "
    "그만두 취소 막 방지 예방 어렵 힘들 곤란 불가 위험 조심 주의 유의 반대 부인 부정 싫 "
    "싫어하 꺼리 잊 잊어버리 깜빡 까먹 빼 빼먹 제외 대신 보다 전 무리 큰일 참 놓치 부족 "
    "드물 여부"
)
_VAGUE_TOPICS = (EXISTS, "하", "되", "것", "거")
_REACH = 9  # morphemes, from a verb to what may deny it


def negation_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Fault]:
    if not any(text.once(may_negate) for text in (prediction, *evidence)):
        return []
    opposed = {(each.stem, not each.negated) for each in prediction.once(predicates).values()}
    stated = ((each.stem, each.negated) for t in evidence for each in t.once(predicates).values())
    if opposed.isdisjoint(stated):
        return []
    own, others = prediction.once(_index), [text.once(_index) for text in evidence]
    faults = []
    for claim in prediction.once(_claims):
        other = claims.rival(claim, own, others, least=2 if claim.topic in _VAGUE_TOPICS else 1)
        if other and not _denied_otherwise(*((other, claim) if claim.side else (claim, other))):
            expected = other.reading.words(other.first, other.last)
            faults.append(Fault(*prediction.span(claim.first, claim.last), expected))
    return faults


def _claims(reading: Reading) -> list[Claim]:
    return [
        Claim(
            each.stem,
            each.negated,
            reading,
            each.first,
            each.last,
            claims.clues(reading, each.first, each.last, each.subject),
        )
        for each in reading.once(predicates).values()
        if not each.asks  # a question claims nothing: 가지 않을래요? asks what 갈래요? asks
    ]


def _index(reading: Reading) -> claims.Index:
    return claims.index(reading.once(_claims))


def _denied_otherwise(affirmed: Claim, negated: Claim) -> bool:
    return bool(_denials_after(affirmed) - _denials_after(negated))


def _denials_after(claim: Claim) -> set[str]:
    reading = claim.reading
    negated = reading.once(_negated_places)
    end = min(claim.last + _REACH + 1, len(reading.forms))
    return {
        reading.forms[place]
        for place in range(claim.first + 1, end)
        if (reading.forms[place] in _DENYING_WORDS or (place > claim.last and place in negated))
        and reading.sentence(place) == reading.sentence(claim.last)
    }


def _negated_places(reading: Reading) -> set[int]:
    return {place for place, each in reading.once(predicates).items() if each.negated}
