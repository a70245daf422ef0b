"""Words and deeds that a summary of a dialogue gives to the wrong speaker."""

import re
from itertools import pairwise

from koeval._korean.comparing.evidence import Index
from koeval._korean.comparing.fault import Fault
from koeval._korean.reading.cast import Cast, cast
from koeval._korean.reading.passages import words_of
from koeval._korean.reading.roots import Bag, bag_of, roots
from koeval._korean.reading.words import word_set
from koeval._korean.summaries.claims import Claim

_ACTS = {
    verb: act
    for act, verbs in {
        "asks": "묻 물어보 질문 문의 궁금 여쭈",
        "urges": "요청 부탁 요구 제안 권 권하 권유 권장 초대 설득 지시 당부 건의 말리",
        "answers": "설명 알리 답 대답 답변 안내 소개 추천 조언",
        "tells": "말 전하 밝히 주장 언급 지적 보고 생각 강조 이야기 우려 걱정 축하 칭찬 불평",
    }.items()
    for verb in verbs.split()
}
SPEECH_VERBS = frozenset(_ACTS)
_YOU = word_set("너 네 니 당신 자네 그쪽")
_I = word_set("나 저 내 제 우리 저희")
# What these say, with no verb of saying in the claim, is as a rule about the one they serve.
_HOSTS = ("상담", "직원", "점원", "안내", "의사", "간호", "약사", "기자", "진행", "사회자")
_HONOURING = ("시", "으시", "세요", "으세요")
_TO, _AND = ("에게", "한테"), ("와", "과")
# Then the words may well be the other speaker's.
_FROM_ANOTHER = re.compile(
    r"한테서|에게서|로부터|[듣들][는었고]|의 (?:안내|권유|설명|조언|말)[에로으을를]"
)
_SENTENCES = 8
_REPEATED = 0.4  # what a word counts for once another speaker has brought it up
_ENOUGH = 0.6  # information that must be found before it tells


def misattributed(claim: Claim) -> Fault | None:
    """Another speaker owns more of the claim's words than its subject does."""
    if not (people := claim.source.reading.once(cast)):
        return None
    summary, (start, end) = claim.summary, claim.span()
    for one, other in pairwise(people.mention.finditer(summary.text, start, end)):
        same = people.by_name[one[1]] == people.by_name[other[1]]
        if same and other.start() == one.end() + 1 and (one[2] in _AND or other[2].startswith(_TO)):
            return Fault(one.start(), other.end(), people.by_name[one[1]])  # one person as two
    act = _speech_act(claim, people)
    if not (actor := _actor(claim, people, act)):
        return None
    speaker = people.by_name[actor[1]]
    if _FROM_ANOTHER.search(summary.text, start, end):
        return None
    # In 목이 아픈 민수가, what stands before the name is about him too.
    name = summary.place(actor.start())
    described = name > claim.first and summary.tags[name - 1] == "ETM"
    about = bag_of(summary, claim.first if described else max(claim.first, name), claim.stop)
    names = (name if name[0] == "#" else name.lower() for name in people.by_name)
    for root, _ in (each for word in (*names, *SPEECH_VERBS) for each in roots(word)):
        about.pop(root, None)
    credit, best = _credit(about, claim.source, act, people, speaker)
    own = credit.pop(speaker, 0)
    if not credit or credit[rival := max(credit, key=credit.__getitem__)] <= own:
        return None
    strength = (credit[rival] - own) / (credit[rival] + own + _ENOUGH)
    place = claim.source.passages[best[rival]].first
    return Fault(max(start, actor.start()), end, rival, strength, place)


def _credit(
    about: Bag, index: Index, act: str, people: Cast, speaker: str
) -> tuple[dict[str, float], dict[str, int]]:
    """How much of `about` each speaker owns, and the sentence that shows it best."""
    numbers = index.search(about, _SENTENCES)
    fit = {n: sum(w for root, w in about.items() if root in index.bags[n]) for n in numbers}
    owners = {number: _owner(index, number, act, people, speaker) for number in numbers}
    owned: dict[str, Bag] = {}
    brought_up: dict[str, str] = {}
    for number in sorted(numbers):
        said_by, (owner, trust) = index.passages[number].label, owners[number]
        trust *= (fit[number] / max(fit.values())) ** 0.5
        own = owned.setdefault(owner, {})
        for root in (root for root in about if root in index.bags[number]):
            new = brought_up.setdefault(root, owner if act == "answers" else said_by)
            weight = about[root] * trust * (1 if new in (said_by, owner) else _REPEATED)
            own[root] = max(own.get(root, 0), weight)
    best = {owners[number][0]: number for number in sorted(numbers, key=fit.__getitem__)}
    return {name: sum(each.values()) for name, each in owned.items() if name}, best


def _owner(index: Index, number: int, act: str, people: Cast, speaker: str) -> tuple[str, float]:
    """Whom a sentence credits with its content, and how surely.

    What is asked, or said of "you", is about the listener, unless the claim reports the saying.
    """
    source, passage = index.reading, index.passages[number]
    forms, tags = (
        source.forms[passage.body : passage.stop],
        source.tags[passage.body : passage.stop],
    )
    asks, listener = "?" in forms[-2:], people.listener(passage.label)
    if act in ("asks", "urges"):
        return passage.label, 1 if asks or act == "urges" else 0.5
    if act == "answers" and asks and listener:
        return listener, 0.6
    if act:
        return passage.label, 0.3 if asks else 1
    words = words_of(source, passage)
    if any(name in words for name, each in people.by_name.items() if each == speaker):
        return speaker, 1  # told to do it, by name
    if passage.label.startswith(_HOSTS) and passage.label != speaker and listener:
        return listener, 0.3
    marked = zip(forms, tags, (*tags[1:], ""), strict=True)
    subjects = {form for form, tag, after in marked if tag == "NP" and after not in ("JKB", "JC")}
    honours = any(
        tag[0] == "E" and form in _HONOURING for form, tag in zip(forms, tags, strict=True)
    )
    if "주" in forms[-3:] and honours and not asks:  # a request is of both
        return passage.label, 0.3
    if subjects & _I or not (asks or honours or subjects & _YOU):
        return passage.label, 1
    return (listener, 0.6) if listener else (passage.label, 0.3)


def _actor(claim: Claim, people: Cast, act: str) -> re.Match[str] | None:
    """The speaker who is the subject of the claim, or whom it inherits from its sentence."""
    summary, (start, end) = claim.summary, claim.span()
    actor, after_and = None, -1
    for each in people.mention.finditer(summary.text, claim.clause.passage.start, end):
        if each[2] in _AND:
            after_and = each.end() + 1
        elif not each[2].startswith(_TO) and (each[2] != "의" or not actor):
            if actor and actor.start() >= start and actor[2] != "의":
                break
            actor = None if each.start() == after_and else each
    if not actor or actor.start() >= start:
        return actor
    places = range(claim.first, claim.stop)
    has_subject = any(summary.marks_subject(place) for place in places)
    return None if actor[2] == "의" or (has_subject and not act) else actor


def _speech_act(claim: Claim, people: Cast) -> str:
    """From the claim's own verb of saying, or a later one that may govern it."""
    summary, sentence = claim.summary, claim.clause.passage
    following = people.mention.search(summary.text, claim.span()[1], sentence.end)
    stop = claim.stop if following and following[2] in "은는이가" else sentence.stop
    places = [*range(claim.stop - 1, claim.first, -1), *range(claim.stop, stop)]
    return next((_ACTS[summary.forms[p]] for p in places if summary.forms[p] in _ACTS), "")
