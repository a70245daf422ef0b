"""Finds nouns whose roles were swapped, such as subject and object, by their case particles."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading

_ROLE_OF_TAG = {"JKS": "subject", "JKO": "object"}
_ROLE_OF_PARTICLE = {
    particle: role
    for role, particles in {
        "topic": "은 는 ᆫ",
        "to": "에게 한테 께 에 로 으로 까지",
        "from": "에서 부터 에게서 한테서 로부터 으로부터",
        "than": "보다",
    }.items()
    for particle in particles.split()
}
_NOUN_TAGS = frozenset({"XPN", "NNG", "NNP", "NP", "NNB", "SL", "SH", "SN"})
_TITLES = frozenset({"씨", "님", "군", "양", "측"})
_MUTUAL_VERBS = frozenset({"만나", "닮", "마주치", "사귀", "마주", "같"})
_DATIVES = ("에게", "한테", "께")
_QUOTING = ("다고", "라고", "자고", "냐고", "는지")


class _Argument(NamedTuple):
    noun: str
    modifier: str  # tells 원정 팀 from 홈 팀
    role: str
    first: int
    last: int
    verb: str
    verb_place: int


# Two nouns with their roles, and the verb after the later one.
_Frame = tuple[frozenset[tuple[str, str]], str]
_ANY_VERB = "*"
_NO_VERB = ""
_SEVERAL = "several"


def role_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    if not any(_may_swap(prediction, text) for text in evidence):
        return []
    own = prediction.once(_frames)
    faults: dict[int, Finding] = {}
    for frame, arguments in own.items():
        ((one, role), (other, other_role)), verb = frame
        swapped = frozenset([(one, other_role), (other, role)]), verb
        if swapped in own or any(frame in text.once(_frames) for text in evidence):
            continue
        for text in evidence:
            if right := text.once(_frames).get(swapped):
                spelling = {each.role: text.words(each.first, each.last) for each in right}
                for each in arguments:
                    span = prediction.span(each.first, each.last)
                    fault = Finding(
                        *span,
                        spelling[each.role],
                        evidence=text.span(right[0].first, right[0].last),
                    )
                    faults.setdefault(each.first, fault)
    return sorted(faults.values())


def exchanges_arguments(one: Reading, place: int, other: Reading, other_place: int) -> bool:
    """Whether two predicates have their subject and another argument swapped."""
    roles, other_roles = _roles_before(one, place), _roles_before(other, other_place)
    changes = {(role, other_roles.get(noun, role)) for noun, role in roles.items()}
    changes = {(old, new) for old, new in changes if old != new}
    return all("subject" in {change[side] for change in changes} for side in (0, 1))


def _roles_before(reading: Reading, place: int) -> dict[str, str]:
    arguments = reading.once(_arguments)
    end = bisect_left(arguments, place, key=lambda each: each.last)
    return {each.noun: each.role for each in arguments[max(0, end - 3) : end]}


def _may_swap(prediction: Reading, text: Reading) -> bool:
    """A fast filter: two shared nouns changed roles, or one is marked more than once."""
    own, other = prediction.once(_markings), text.once(_markings)
    shared = own.keys() & other.keys()
    return sum((own[noun] != other[noun]) + 2 * (own[noun] == _SEVERAL) for noun in shared) > 1


def _markings(reading: Reading) -> dict[str, str]:
    """The role of each morpheme that has a particle after it."""
    forms = reading.forms
    found: dict[str, str] = {}
    for place, tag in enumerate(reading.tags):
        if tag[0] == "J" and (role := _ROLE_OF_TAG.get(tag) or _ROLE_OF_PARTICLE.get(forms[place])):
            noun = forms[place - 1]
            found[noun] = _SEVERAL if noun in found else role
    return found


def _frames(reading: Reading) -> dict[_Frame, tuple[_Argument, _Argument]]:
    return {frame: pair for pair in _pairs(reading) for frame in _frames_of(*pair)}


def _pairs(reading: Reading) -> Iterator[tuple[_Argument, _Argument]]:
    """Each argument with the nearest one before it in each other role."""
    nearest: dict[str, _Argument] = {}
    for later in reading.once(_arguments):
        for earlier in nearest.values():
            same_sentence = reading.sentence(earlier.last) == reading.sentence(later.last)
            if same_sentence and earlier.role != later.role and later.verb not in _MUTUAL_VERBS:
                yield earlier, later
        nearest[later.role] = later


def _frames_of(earlier: _Argument, later: _Argument) -> Iterator[_Frame]:
    one, other = earlier.noun, later.noun
    if one == other:
        one, other = f"{earlier.modifier} {one}", f"{later.modifier} {other}"
    if one != other:
        nouns = frozenset([(one, earlier.role), (other, later.role)])
        yield nouns, later.verb
        # Another verb can swap other roles (주다, 받다), but seldom the subject and the object.
        transitive = {earlier.role, later.role} == {"subject", "object"}
        if transitive and earlier.verb_place == later.verb_place:
            yield nouns, _ANY_VERB


def _arguments(reading: Reading) -> list[_Argument]:
    """Read from the end, because a Korean verb follows its arguments."""
    forms, tags = reading.forms, reading.tags
    found: list[_Argument] = []
    verb = main_verb = 0  # the next verb, and the next outside a relative or quoted clause
    embedded = False
    later_roles: set[str] = set()  # in the clause
    for place in range(len(forms) - 1, 0, -1):
        form, tag = forms[place], tags[place]
        if tag == "SF":
            verb = main_verb = 0
        elif tag[0] == "E":
            if tag != "EP" and tags[place + 1 : place + 2] != ("VX",):
                embedded = tag in ("ETM", "ETN") or form.endswith(_QUOTING)
        elif tag in ("VV", "VA", "XSV", "XSA") and form != "의하":
            verb, later_roles = place, set()
            main_verb = main_verb if embedded else place
        elif tag[0] == "J" and (role := _ROLE_OF_TAG.get(tag) or _ROLE_OF_PARTICLE.get(form)):
            if role == "topic":  # in 도둑은 경찰이 잡았다 it is the object
                acts = verb == main_verb and tags[verb] in ("VV", "XSV")
                role = "object" if acts and later_roles == {"subject"} else "subject"
            # In reported speech, a noun with 에게 belongs to the main verb.
            governor = main_verb if form in _DATIVES and main_verb else verb
            if argument := _argument(reading, place, role, governor):
                later_roles.add(role)
                found.append(argument)
    return found[::-1]


def _argument(reading: Reading, particle: int, role: str, verb: int) -> _Argument | None:
    forms, tags = reading.forms, reading.tags
    head = particle - 1
    if head and (tags[head] == "XSN" or forms[head] in _TITLES) and tags[head - 1] in _NOUN_TAGS:
        head -= 1
    if tags[head] not in _NOUN_TAGS:
        return None
    start = head
    while (
        start and tags[start - 1] in _NOUN_TAGS and reading.ends[start - 1] == reading.starts[start]
    ):
        start -= 1  # take the whole compound, because Kiwi splits it inconsistently
    noun = "".join(forms[start : head + 1])
    before = start - 1 - (start > 0 and tags[start - 1] == "JKG")
    first = before if before >= 0 and tags[before] in _NOUN_TAGS else start
    modifier = forms[first] if first < start else ""
    return _Argument(noun, modifier, role, first, particle, _verb(reading, verb), verb)


def _verb(reading: Reading, place: int) -> str:
    if not place:
        return _NO_VERB
    form = reading.forms[place]
    if reading.tags[place][0] == "X":  # with 되, the passive is another verb
        return reading.forms[place - 1] + form.replace("하", "")
    lends = form == "빌리" and reading.forms[place + 2 : place + 3] == ("주",)
    return "빌려주" if lends else form
