"""Claims that go further than their evidence: done for planned, all for some, another cause."""

import re
from itertools import pairwise

from koeval._korean.comparing.fault import Fault
from koeval._korean.reading.clauses import Clause, clauses
from koeval._korean.reading.roots import bag_of, found_share
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set
from koeval._korean.summaries.attribution import SPEECH_VERBS
from koeval._korean.summaries.claims import Claim

_UNKNOWN, _CONSIDERED, _PLANNED, _DECIDED, _DONE = range(5)
_CONSIDERING = word_set(
    "검토 방안 여부 협의 고심 고려 고민 가능성 모색 미정 제안 건의 요청 촉구 희망 싶 의혹 경우"
)
_PLANNING = word_set("예정 계획 방침 추진 전망 예상 예측 예보 목표 구상 려고 으려고")
_PROMISING = word_set("겠 ᆯ게 을게 ᆯ게요 을게요")  # often told as done, once it is agreed
_SETTLED = word_set("확정 결정 의결 합의 선언")
_QUOTING = ("다고", "라고", "자고", "냐고", "다며", "라며")
_VERBS = ("VV", "XSV")
_TAIL = 12  # morphemes: a clause shows at its end how real it is
_ALL = re.compile(
    r"모든|모두(?! ?(?:\d|합))|전원|전부|전반|전역|누구[나든]|대부분|대다수|항상|언제나|무조건|일괄"
    r"|(?:상관|관계|예외) ?없이|(?<!\S)전 (?:지역|[직국]\w|세계|연령|품목|구간|[지매]\w)"
)
_ALL_IN_OTHER_WORDS = re.compile(
    rf"{_ALL.pattern}|전[체량액면]|(?<!\S)(?:다|각|늘|총) "
    r"|마다|거의|주로|대체[로적]|만장|보편|[6-9]\d ?(?:%|퍼)"
)
_SOME = re.compile(
    r"일부|몇몇|한정|한[하해]|제외|가운데|(?<!\S)중에?서? |소수|[가-힣]만 |뿐|(?<!\S)(?:저는|한) "
)
_CAUSE_NOUNS = word_set("때문 탓 덕분 덕 영향 여파 인하 원인 이유 요인 힘입")
_CAUSE_ENDINGS = word_set("어서 라서 니까 으니까 므로 으므로 어서요 따르")


def overstated(claim: Claim) -> Fault | None:
    """The claim says that something is done or settled, and its evidence only that it may be."""
    forms = claim.summary.forms[claim.first : claim.stop]
    stage = _stage(claim.summary, claim.first, claim.stop)
    decided = not _SETTLED.isdisjoint(forms) or "기로" in claim.summary.text[slice(*claim.span())]
    reports = any(form.endswith(_QUOTING) or form in SPEECH_VERBS for form in forms[-_TAIL:])
    if reports or not (stage >= _DECIDED or (stage == _PLANNED and decided)):
        return None
    source = claim.source.reading
    verbs = (p for p in reversed(range(claim.first, claim.stop)) if claim.summary.tags[p] in _VERBS)
    verb = next((_verb_at(claim.summary, place) for place in verbs), "")
    behind, level = (0.0, 0), 0.0
    for number in claim.source.search(claim.roots, 4):
        passage = claim.source.passages[number]
        parts = clauses(source, passage)
        for clause in parts:
            match = found_share(claim.roots, bag_of(source, clause.first, clause.stop))
            theirs = _stage(source, clause.first, clause.stop) or _stage(source, *parts[-1][:2])
            theirs = _DONE if _happened(verb, source, clause) else theirs
            if _UNKNOWN < theirs < min(stage, _DECIDED) and (
                stage != _DECIDED or theirs == _CONSIDERED
            ):
                promised = not _PROMISING.isdisjoint(source.forms[clause.first : passage.stop])
                behind = max(behind, (match / (1 + 2 * promised), clause.first))
            else:
                level = max(level, match * (1 if theirs else 0.7))
    strength = behind[0] - level
    return Fault(*claim.span(), "", min(1, 2 * strength), behind[1]) if strength > 0 else None


def _verb_at(reading: Reading, place: int) -> str:
    return reading.forms[place - (reading.tags[place] == "XSV")]


def _happened(verb: str, source: Reading, clause: Clause) -> bool:
    """As 판 does in 건물을 판 뒤에 이사할 예정이다."""
    return any(
        source.tags[place] in _VERBS
        and source.forms[place + 1] in ("었", "ᆫ", "은")
        and source.forms[place + 2 : place + 3] != ("경우",)
        and _verb_at(source, place) == verb
        for place in range(clause.first, clause.stop - 1)
    )


def _stage(reading: Reading, first: int, stop: int) -> int:
    first = max(first, stop - _TAIL)
    forms = reading.forms[first:stop]
    pairs = list(pairwise(forms))
    future = any(one in ("ᆯ", "을") and other in ("것", "거", "듯", "수") for one, other in pairs)
    settled = not _SETTLED.isdisjoint(forms)
    if settled and forms[-3:].count("었") and "기" not in forms and not future:
        return _DECIDED
    if not _CONSIDERING.isdisjoint(forms) and not settled:
        return _CONSIDERED
    if future or settled or ("기", "로") in pairs or not (_PLANNING | _PROMISING).isdisjoint(forms):
        return _PLANNED
    return _DONE if "었" in forms or "완료" in forms or "이미" in forms else _UNKNOWN


def overgeneral(claim: Claim) -> Fault | None:
    """The claim speaks of all, and no sentence near its evidence does."""
    start, end = claim.span()
    if not claim.evidence or not _ALL.search(claim.summary.text, start, end):
        return None
    numbers = claim.source.search(claim.roots, 3)
    best = max(map(claim.found_in, numbers), default=0)
    numbers = [number for number in numbers if claim.found_in(number) >= 0.6 * best]
    texts = list(map(claim.evidence_text, numbers))
    if not texts or any(map(_ALL_IN_OTHER_WORDS.search, texts)):
        return None
    limited = [number for number, text in zip(numbers, texts, strict=True) if _SOME.search(text)]
    place = claim.source.passages[(limited or numbers)[0]].first
    return Fault(start, end, "", 1 if limited else 0.4, place)


def miscaused(claim: Claim) -> Fault | None:
    """The claim gives a cause that does not stand where the source tells of the effect."""
    summary, index = claim.summary, claim.source
    places = range(claim.first, claim.stop)
    if (at := next((p for p in places if summary.forms[p] in _CAUSE_NOUNS), None)) is None:
        return None
    sentence = claim.clause.passage
    topics = [
        p for p in range(claim.first, at) if summary.tags[p] == "JX" and summary.forms[p] in "은는"
    ]
    first, stop = (topics[-1] + 1 if topics else claim.first), at
    if summary.tags[at + 1 : at + 2] == ("JX",):  # 원인은 …이다
        first, stop = at + 2, claim.stop
    cause = bag_of(summary, first, stop)
    effect = bag_of(summary, sentence.first, first) | bag_of(summary, stop + 1, sentence.stop)
    if not cause or not (best := index.search(effect, 2)):
        return None
    source = index.reading
    told, other = [], None
    named = [n for n in index.search(cause, 1) if _CAUSE_NOUNS & index.bags[n].keys()]
    for number in [*sorted({near for each in best for near in index.around(each)}), *named]:
        for clause in clauses(source, index.passages[number]):
            forms = source.forms[clause.first : clause.stop]
            if "아니" not in forms:
                told.append(bag_of(source, clause.first, clause.stop))
            if other is None and not (_CAUSE_NOUNS | _CAUSE_ENDINGS).isdisjoint(forms):
                other = clause.first
    strength = max(0, 1 - 2.5 * found_share(cause, *told)) * (0.5 if other is None else 1)
    strength *= min(1, 2 * found_share(effect, *map(index.bags.__getitem__, best)))
    place = index.passages[best[0]].first if other is None else other
    return (
        Fault(*summary.span(min(first, at), max(at, stop - 1)), "", strength, place)
        if strength
        else None
    )
