"""Finds a text's predicates, and whether each is negated."""

from dataclasses import dataclass

from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import rewordings, word_set

EXISTS = "있"

_LIGHT_VERBS = frozenset({"하", "되", "시키", "못하", "안되"})
# As in 갈 수 없다 and 간 적이 없다, which negate the verb before them.
_MODAL_NOUNS = frozenset({"수", "적", "것", "거", "리", "줄", "필요", "일", "경우", "방법"})
_NEGATIVE_VERBS = frozenset({"않", "못하", "말", "아니하", "안되"})
_NEGATIVE_PREFIXES = frozenset({"불", "부", "비", "미", "무"})
_SIGNS_OF_NEGATION = frozenset({"안", "못", "아니", "없", "없이", "모르"})
_QUESTION_ENDINGS = word_set(
    "? 을래 ᆯ래 을래요 ᆯ래요 을까 ᆯ까 을까요 ᆯ까요 니 나요 냐 습니까 ᆸ니까 ᆫ가요 은가요"
)


@dataclass(slots=True)
class Predicate:
    """A verb, an adjective or a predicate noun, with the auxiliaries from `first` to `last`."""

    stem: str  # synonyms share one stem
    place: int
    first: int
    last: int
    negated: bool = False
    subject: str = ""  # the 재미 of 재미없다
    ending: str = ""

    @property
    def asks(self) -> bool:
        return self.ending in _QUESTION_ENDINGS


def may_negate(reading: Reading) -> bool:
    """A fast filter. If it is false, the text has no negation."""
    words = reading.vocabulary
    return (
        "없" in reading.text
        or not words.isdisjoint(_SIGNS_OF_NEGATION)
        or not words.isdisjoint(_NEGATIVE_VERBS)
        or ("XPN" in reading.tags and not words.isdisjoint(_NEGATIVE_PREFIXES))
    )


def predicates(reading: Reading) -> dict[int, Predicate]:
    """The key is the index of the main morpheme: 공부 in 공부를 하지 않았다."""
    forms, tags = reading.forms, reading.tags
    found: dict[int, Predicate] = {}
    chain: Predicate | None = None  # the predicate that an auxiliary would join
    noun = adverb = -1  # the noun that 하다 would join; an 안 or 못 before its verb
    only = False  # 밖에 with a negation means "only"
    for place, (form, tag) in enumerate(zip(forms, tags, strict=True)):
        if tag[0] == "E" or form == "?":
            if chain and tag != "EP":
                chain.ending = form
            only = only and tag != "EF"
        elif form == "아니" and _means_or(reading, place):
            chain, noun = None, -1
        elif tag[0] == "J" or tag == "XSN":
            noun = -1 if tag == "JKB" else noun
            only = only or form == "밖에"
        elif tag == "MAG" and form != "없이":
            adverb = place if form in ("안", "못") else adverb
        elif tag[0] == "V" or tag in ("XSV", "XSA") or form == "없이":
            if not (chain and _is_auxiliary(reading, place)):
                chain = _new_predicate(reading, place, noun)
                found[chain.place] = chain
            if adverb >= 0 and place - adverb <= 3:
                chain.negated ^= True
                chain.first = min(chain.first, adverb)
            chain.negated ^= _negates(reading, place)
            if only and chain.negated:
                chain.negated = only = False
            chain.last, chain.ending = place, ""
            noun = adverb = -1
        elif not (chain and form in _MODAL_NOUNS and tags[place - 1] == "ETM"):
            chain = None
            noun = place if tag[0] in "NX" or tag in ("SL", "SN") else -1
            if tag == "NNG" and reading.text[reading.ends[place] : reading.ends[place] + 1] in "\n":
                found[place] = _of_noun(reading, place, place)  # memo style: 예산 확정
    return found


def _means_or(reading: Reading, place: int) -> bool:
    """아니면 after a clause means "or"."""
    return reading.words(place, place) in ("아니면", "아님") and reading.tags[place - 1] != "JKC"


def _is_auxiliary(reading: Reading, place: int) -> bool:
    """Whether a verb is an auxiliary of the predicate before it."""
    form, tag = reading.forms[place], reading.tags[place]
    if tag in ("VX", "XSV", "XSA", "VCP", "VCN") or form in _LIGHT_VERBS or form == "않":
        return True
    near = reading.forms[max(0, place - 2) : place]
    return (form in (EXISTS, "없") and not _MODAL_NOUNS.isdisjoint(near)) or (
        form == "말" and "지" in near
    )


def _new_predicate(reading: Reading, place: int, noun: int) -> Predicate:
    form, tag = reading.forms[place], reading.tags[place]
    light = tag[0] == "X" or tag in ("VCP", "VCN") or form in _LIGHT_VERBS or form == "말"
    if noun >= 0 and (light or (form in (EXISTS, "없") and reading.forms[noun] == "필요")):
        return _of_noun(reading, noun, place)
    if form.endswith((EXISTS, "없", "없이")):
        return Predicate(EXISTS, place, place, place, subject=form.removesuffix("이")[:-1])
    stem = {"모르": "알", "못하": "하", "잘하": "하", "안되": "되"}.get(form, form)
    return Predicate(_canonical(stem), place, place, place)


def _of_noun(reading: Reading, noun: int, last: int) -> Predicate:
    prefixed = noun > 0 and reading.tags[noun - 1] == "XPN"
    negated = prefixed and reading.forms[noun - 1] in _NEGATIVE_PREFIXES
    return Predicate(_canonical(reading.forms[noun]), noun, noun - prefixed, last, negated)


def _canonical(stem: str) -> str:
    return rewordings().get(stem, stem)


def _negates(reading: Reading, place: int) -> bool:
    form = reading.forms[place]
    if form == "아니" or form.endswith(("없", "없이")):
        return reading.forms[max(0, place - 1)] not in ("뿐", "만")  # 뿐만 아니라
    if form == "말":  # 가고 말았다 and 김밥을 말다 negate nothing
        return (
            "지" in reading.forms[max(0, place - 2) : place]
            or reading.words(place, place) == "말고"
        )
    if reading.text.startswith("잖", reading.starts[place]):
        return False
    return form in _NEGATIVE_VERBS or form == "모르"
