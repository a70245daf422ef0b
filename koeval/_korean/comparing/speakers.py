"""Finds statements that a dialogue's summary attributes to the wrong speaker."""

import re
from itertools import pairwise
from typing import NamedTuple

from koeval._korean.comparing.mentions import Index
from koeval._korean.findings import Finding
from koeval._korean.reading.numerals import any_of
from koeval._korean.reading.sentences import Clause, clauses, sentences, span_of, speakers, words_of
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import Bag, bag_of, roots, word_set

_NAME = r"(?:(?:Mrs?|Ms|Miss|Dr)\.? ?)?([A-Z][a-z]+|[가-힣]{2,3}(?= ?씨))(?: [A-Z][a-z]+)?"
_CALLING = re.compile(rf"(?:^|[,.!?] |안녕\w* |야 ){_NAME}(?: ?(?:씨|님|선생님|양))?(?=[,.!?]|$)")
_CALLING_FIRST = re.compile(r"([가-힣]{2,4}), ")
_INTRODUCING = re.compile(
    rf"(?:저는|나는|난|전|이름은) (?:\S+ )?{_NAME} ?(?:입니다|이?에요|예요|이?라고|이?야)"
)
_KOREAN_NAME = re.compile(r"[가-힣]{3}(?= |\(|$)")
_TITLE = r"(?: ?(?:씨|님|선생님?|[가-힣]{1,2}장님?|대리님?|의원|교수님?|박사님?))?"
_PARTICLES = "은|는|이?가|이?는|이|도|의|께서는?|에게는?|한테|와|과|:"
_MOST_SPEAKERS = 200


class Cast(NamedTuple):
    """A dialogue's speakers, and the names that a summary may call them by."""

    speakers: list[str]
    by_name: dict[str, str]
    mention: re.Pattern[str]  # a name, and the particle after it

    def listener(self, speaker: str) -> str | None:
        """The other speaker, if there are exactly two."""
        return self.speakers[self.speakers[0] == speaker] if len(self.speakers) == 2 else None


def cast(source: Reading) -> Cast | None:
    if not 0 < len(labels := source.once(speakers)) <= _MOST_SPEAKERS:
        return None
    by_name: dict[str, str] = {}
    for label in labels:
        if name := _KOREAN_NAME.match(label):  # 김민수 is called 민수 too
            by_name |= {name[0]: label, name[0][1:]: label}
    for sentence in source.once(sentences) if len(labels) == 2 else ():
        if sentence.label in labels and len(by_name) < _MOST_SPEAKERS:
            words, listener = words_of(source, sentence), labels[labels[0] == sentence.label]
            by_name.update((name[1], sentence.label) for name in _INTRODUCING.finditer(words))
            called = [name[1] for name in _CALLING.finditer(words)]
            if (first := _CALLING_FIRST.match(words)) and source.tags[sentence.body] == "NNP":
                called.append(first[1])
            for each in called:
                by_name.setdefault(each, listener)
    by_name |= {label: label for label in labels}
    mention = re.compile(rf"(?<!\w)({any_of(by_name)}){_TITLE} ?({_PARTICLES})(?!\w)")
    return Cast(labels, by_name, mention)


_SPEECH_ACTS = {
    verb: act
    for act, verbs in {
        "asks": "묻 물어보 질문 문의 궁금 여쭈",
        "urges": "요청 부탁 요구 제안 권 권하 권유 권장 초대 설득 지시 당부 건의 말리",
        "answers": "설명 알리 답 대답 답변 안내 소개 추천 조언",
        "tells": "말 전하 밝히 주장 언급 지적 보고 생각 강조 이야기 우려 걱정 축하 칭찬 불평",
    }.items()
    for verb in verbs.split()
}
_YOU = word_set("너 네 니 당신 자네 그쪽")
_I = word_set("나 저 내 제 우리 저희")
# These speakers usually talk about their customer or guest, not about themselves.
_SERVICE_ROLES = ("상담", "직원", "점원", "안내", "의사", "간호", "약사", "기자", "진행", "사회자")
_HONORIFIC_ENDINGS = ("시", "으시", "세요", "으세요")
_TO, _AND = ("에게", "한테"), ("와", "과")
# After these, the content may rightly come from the other speaker.
_FROM_ANOTHER = re.compile(
    r"한테서|에게서|로부터|[듣들][는었고]|의 (?:안내|권유|설명|조언|말)[에로으을를]"
)
_TOP_SENTENCES = 8
_REPEAT_WEIGHT = 0.4  # the weight of a word that another speaker said first
_SMOOTHING = 0.6  # keeps the confidence low when few words match


def speaker_faults(summary: Reading, source: Reading) -> list[Finding]:
    if not (people := source.once(cast)):
        return []
    own = (clause for each in summary.once(sentences) for clause in clauses(summary, each))
    found = (_misattributed(summary, clause, source.once(Index), people) for clause in own)
    return [each for each in found if each]


def _misattributed(summary: Reading, clause: Clause, index: Index, people: Cast) -> Finding | None:
    """A finding if another speaker said more of the clause's words than its subject did."""
    start, end = span_of(summary, clause)
    first = max(clause.first, clause.sentence.body)
    for one, other in pairwise(people.mention.finditer(summary.text, start, end)):
        same = people.by_name[one[1]] == people.by_name[other[1]]
        if same and other.start() == one.end() + 1 and (one[2] in _AND or other[2].startswith(_TO)):
            return Finding(one.start(), other.end(), people.by_name[one[1]])  # A와 A, or A가 A에게
    act = _speech_act(summary, clause, people)
    if not (actor := _subject(summary, clause, people, act)):
        return None
    speaker = people.by_name[actor[1]]
    if _FROM_ANOTHER.search(summary.text, start, end):
        return None
    # In 목이 아픈 민수가, the words before the name describe that speaker too.
    name = summary.place(actor.start())
    described = name > first and summary.tags[name - 1] == "ETM"
    about = bag_of(summary, first if described else max(first, name), clause.stop)
    names = (name if name[0] == "#" else name.lower() for name in people.by_name)
    for root, _ in (each for word in (*names, *_SPEECH_ACTS) for each in roots(word)):
        about.pop(root, None)
    credit, best = _credit(about, index, act, people, speaker)
    own = credit.pop(speaker, 0)
    if not credit or credit[rival := max(credit, key=credit.__getitem__)] <= own:
        return None
    strength = (credit[rival] - own) / (credit[rival] + own + _SMOOTHING)
    said = index.sentences[best[rival]]
    return Finding(max(start, actor.start()), end, rival, strength, evidence=(said.start, said.end))


def _credit(
    about: Bag, index: Index, act: str, people: Cast, speaker: str
) -> tuple[dict[str, float], dict[str, int]]:
    """For each speaker: the weight of `about` that is theirs, and their best sentence."""
    numbers = index.search(about, _TOP_SENTENCES)
    fit = {n: sum(w for root, w in about.items() if root in index.bags[n]) for n in numbers}
    owners = {number: _owner(index, number, act, people, speaker) for number in numbers}
    owned: dict[str, Bag] = {}
    brought_up: dict[str, str] = {}
    for number in sorted(numbers):
        said_by, (owner, trust) = index.sentences[number].label, owners[number]
        trust *= (fit[number] / max(fit.values())) ** 0.5
        own = owned.setdefault(owner, {})
        for root in (root for root in about if root in index.bags[number]):
            new = brought_up.setdefault(root, owner if act == "answers" else said_by)
            weight = about[root] * trust * (1 if new in (said_by, owner) else _REPEAT_WEIGHT)
            own[root] = max(own.get(root, 0), weight)
    best = {owners[number][0]: number for number in sorted(numbers, key=fit.__getitem__)}
    return {name: sum(each.values()) for name, each in owned.items() if name}, best


def _owner(index: Index, number: int, act: str, people: Cast, speaker: str) -> tuple[str, float]:
    """The speaker whom a sentence is about, and a weight from 0 to 1.

    A question or a sentence with "you" is about the listener, unless the claim is reported speech.
    """
    source, sentence = index.reading, index.sentences[number]
    forms, tags = (
        source.forms[sentence.body : sentence.stop],
        source.tags[sentence.body : sentence.stop],
    )
    asks, listener = "?" in forms[-2:], people.listener(sentence.label)
    if act in ("asks", "urges"):
        return sentence.label, 1 if asks or act == "urges" else 0.5
    if act == "answers" and asks and listener:
        return listener, 0.6
    if act:
        return sentence.label, 0.3 if asks else 1
    words = words_of(source, sentence)
    if any(name in words for name, each in people.by_name.items() if each == speaker):
        return speaker, 1  # the sentence names that speaker
    if sentence.label.startswith(_SERVICE_ROLES) and sentence.label != speaker and listener:
        return listener, 0.3
    marked = zip(forms, tags, (*tags[1:], ""), strict=True)
    subjects = {form for form, tag, after in marked if tag == "NP" and after not in ("JKB", "JC")}
    honours = any(
        tag[0] == "E" and form in _HONORIFIC_ENDINGS for form, tag in zip(forms, tags, strict=True)
    )
    if "주" in forms[-3:] and honours and not asks:  # a request concerns both speakers
        return sentence.label, 0.3
    if subjects & _I or not (asks or honours or subjects & _YOU):
        return sentence.label, 1
    return (listener, 0.6) if listener else (sentence.label, 0.3)


def _subject(summary: Reading, clause: Clause, people: Cast, act: str) -> re.Match[str] | None:
    """The speaker who is the clause's subject. It may stand earlier in the sentence."""
    start, end = span_of(summary, clause)
    actor, after_and = None, -1
    for each in people.mention.finditer(summary.text, clause.sentence.start, end):
        if each[2] in _AND:
            after_and = each.end() + 1
        elif not each[2].startswith(_TO) and (each[2] != "의" or not actor):
            if actor and actor.start() >= start and actor[2] != "의":
                break
            actor = None if each.start() == after_and else each
    if not actor or actor.start() >= start:
        return actor
    places = range(max(clause.first, clause.sentence.body), clause.stop)
    has_subject = any(summary.marks_subject(place) for place in places)
    return None if actor[2] == "의" or (has_subject and not act) else actor


def _speech_act(summary: Reading, clause: Clause, people: Cast) -> str:
    """The kind of the clause's reporting verb, or of a later one that may govern it."""
    sentence = clause.sentence
    following = people.mention.search(summary.text, span_of(summary, clause)[1], sentence.end)
    stop = clause.stop if following and following[2] in "은는이가" else sentence.stop
    places = [*range(clause.stop - 1, clause.first, -1), *range(clause.stop, stop)]
    return next(
        (_SPEECH_ACTS[summary.forms[p]] for p in places if summary.forms[p] in _SPEECH_ACTS), ""
    )
