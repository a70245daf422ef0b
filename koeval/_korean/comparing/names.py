"""Finds names, weekdays and masks (#Person1#) that were changed or invented."""

import functools
import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

from koeval._korean.comparing.mentions import Conflict, Mention, Mentions, find_conflict
from koeval._korean.findings import Finding
from koeval._korean.reading.sentences import sentence_of, sentences
from koeval._korean.reading.text import Reading, letters
from koeval._korean.reading.words import is_common
from koeval._text.jamo import spell

_WEEKDAYS = frozenset(day + "요일" for day in "월화수목금토일")
_LISTED = [(name, joint) for name in ("NNP", "SL") for joint in ("JC", "SP")]
_LONGEST_LIST = 20  # morphemes
_LONGEST_NAME = 10
_SPELLINGS_TRIED = 30  # so that long texts stay fast
_MAX_SEARCHED = 20_000  # letters. A longer text is indexed, not searched
_EXACT = ("mask", "weekday")  # kinds that have one spelling
# Confidences for a name that the evidence lacks.
_LOW_CONFIDENCE = 0.2
_HIGH_CONFIDENCE = 0.9
_MARGIN = 0.5  # how much closer a rival must be, if the evidence has the name elsewhere
_SAME_CONTEXT = 0.35  # from this closeness, a rival is taken as the correct name


class _Name(NamedTuple):
    form: str
    spelling: str
    place: int
    kind: str  # only names of one kind can replace each other
    sure: bool  # false for TV and ID, which are capitalised but are not names


def name_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    own = prediction.once(_names)
    if not own and not any(text.once(_names) for text in evidence):
        return []
    # A summary omits many names of a document, so an omitted name does not show a change.
    in_document = any(text.is_long for text in evidence)
    replaced = {} if in_document else _dropped_names(prediction, evidence)
    forms = prediction.once(_written_names)
    known = {form for form in forms if any(_has_name(text, form) for text in evidence)}
    faults = []
    for name in own:
        if name.form not in known:
            found = _name_conflict(name, prediction, evidence)
            invented = not _completes_a_name(name, prediction, evidence, known)
            if found.closeness >= (_SAME_CONTEXT if invented else _MARGIN):
                faults.append(_fault(name, prediction, found.rival, 1))
            elif invented and (name.sure or name.kind in replaced):
                doubtful = not replaced and _may_be_common_noun(name, prediction)
                fault = _fault(
                    name, prediction, None, _LOW_CONFIDENCE if doubtful else _HIGH_CONFIDENCE
                )
                faults.append(fault._replace(expected=replaced.get(name.kind, "")))
        elif any(name.form in text.vocabulary for text in evidence):
            found = _name_conflict(name, prediction, evidence)
            if (rival := found.rival) and not _shares_sentence(name, rival):
                # A changed subject needs less evidence than a changed place or object.
                are_subjects = prediction.in_subject(name.place) and rival.reading.in_subject(
                    rival.last
                )
                strength = found.strength(_SAME_CONTEXT if are_subjects else _MARGIN)
                faults.append(_fault(name, prediction, rival, strength))
    if "hangul" in replaced:
        for noun in prediction.once(_rare_nouns):
            if not any(_has_name(text, noun.form) for text in evidence):
                found = _name_conflict(noun, prediction, evidence)
                if strength := found.strength(_MARGIN + _SAME_CONTEXT):
                    faults.append(_fault(noun, prediction, found.rival, strength))
    return faults


def _fault(name: _Name, reading: Reading, rival: Mention | None, strength: float) -> Finding:
    start = reading.starts[name.place]
    fault = Finding(start, start + len(name.spelling), "", strength)
    return fault._replace(expected=rival.value.spelling, evidence=rival.span()) if rival else fault


def _may_be_common_noun(name: _Name, reading: Reading) -> bool:
    """Kiwi takes some rare nouns for names: those that are short, or built on a common word."""
    form = name.form
    if name.kind != "hangul" or is_common(form):
        return False
    if len(form) == 2:
        return not reading.in_subject(name.place)
    looks_like_name = len(form) > 3 or form[0] in SURNAMES or form[-1] in "시군구동읍역산강"
    return is_common(form[:2]) or not looks_like_name


def _shares_sentence(name: _Name, rival: Mention) -> bool:
    """Whether the rival's sentence has this name too. A summary may reorder such names."""
    if not rival.reading.is_long or name.kind == "weekday":
        return False
    sentence = rival.reading.once(sentences)[sentence_of(rival.reading, rival.first)]
    return name.spelling in rival.reading.text[sentence.start : sentence.end] + sentence.label


def _completes_a_name(
    name: _Name, prediction: Reading, evidence: Sequence[Reading], known: set[str]
) -> bool:
    """Whether it only completes a word of the evidence: 넬슨 만델라 for 만델라."""
    forms, place = prediction.forms, name.place
    if name.kind in _EXACT:
        return False
    if place and forms[place - 1] in known:
        return True
    place += 1 + (prediction.tags[place + 1 : place + 2] == ("JKG",))
    if place == len(forms) or prediction.tags[place] not in ("NNG", "NNP"):
        return False
    shared = any(forms[place] in text.vocabulary for text in evidence)
    return forms[place] in known or (shared and is_common(name.form))


def _names(reading: Reading) -> list[_Name]:
    tags, forms = reading.tags, reading.forms
    places = (p for p in reading.content if tags[p] in ("NNP", "SL") or forms[p] in _WEEKDAYS)
    return [name for place in places if (name := _name(reading, place))]


def _name(reading: Reading, place: int) -> _Name | None:
    tags, start, end = reading.tags, reading.starts[place], reading.ends[place]
    if reading.text[start] in SURNAMES:  # Kiwi cuts an unknown 김민서 into 김민 and 서
        for following in range(place + 1, min(place + 3, len(tags))):
            if tags[following] == "NNG" and reading.starts[following] == end < start + 3:
                end = reading.ends[following] if reading.ends[following] == end + 1 else end
    spelling = reading.text[start:end]  # as written, because Kiwi corrects some spellings
    form = spelling.lower()
    if spelling.startswith("#"):
        return _Name(spelling, spelling, place, "mask", True)
    if form in _WEEKDAYS:
        return _Name(form, spelling, place, "weekday", False)
    if len(form) < 2:
        return _Name(form, spelling, place, "surname", False) if form and form in SURNAMES else None
    if tags[place] == "NNP":
        return _Name(form, spelling, place, "latin" if form.isascii() else "hangul", True)
    if not spelling[0].isupper():
        return None
    sure = spelling.istitle() and place + 1 < len(tags) and tags[place + 1][0] == "J"
    return _Name(form, spelling, place, "hangul" if form in ALIASES else "latin", sure)


def _rare_nouns(reading: Reading) -> list[_Name]:
    """An unknown name is often tagged as a common noun."""
    return [
        _Name(form, form, place, "hangul", False)
        for place in reading.content
        if reading.tags[place] == "NNG"
        and len(form := reading.forms[place]) > 1
        and not is_common(form)
    ]


def _dropped_names(prediction: Reading, evidence: Sequence[Reading]) -> dict[str, str]:
    """Of each kind, the first name that the evidence has and the prediction lacks."""
    dropped: dict[str, str] = {}
    for text in evidence:
        for name in {name.form: name for name in text.once(_names)}.values():
            if name.kind not in dropped and not _has_name(prediction, name.form):
                dropped[name.kind] = name.spelling
    return dropped


def _has_name(reading: Reading, form: str) -> bool:
    if form in reading.vocabulary or form[0] == "#":
        return form in reading.vocabulary
    # Analysers cut one name in different ways, and 삼성 stands for 삼성전자.
    if form[:_LONGEST_NAME] in reading.once(_substrings):
        return True
    names = reading.once(_name_forms)
    cuts = range(2, min(len(form), _LONGEST_NAME))
    if ALIASES.get(form) in names or any(form[:n] in names or form[-n:] in names for n in cuts):
        return True
    if len(form) < 2 or form in _WEEKDAYS:
        return False
    return any(same_name(form, other) for other in reading.once(_possible_names))


def _substrings(reading: Reading) -> Container[str]:
    """For substring tests: the text itself, or a set of its substrings if it is long."""
    text = reading.once(letters)
    if len(text) < _MAX_SEARCHED:
        return text
    sizes = range(1, _LONGEST_NAME + 1)
    return {text[start : start + size] for size in sizes for start in range(len(text) - size + 1)}


def _name_forms(reading: Reading) -> set[str]:
    aliases = {ALIASES[form] for form in reading.vocabulary if form in ALIASES}
    return aliases | reading.once(_written_names)


def _written_names(reading: Reading) -> set[str]:
    return {name.form for name in reading.once(_names)}


def _possible_names(reading: Reading) -> list[str]:
    names = [*reading.once(_names), *reading.once(_rare_nouns)]
    forms = (n.form for n in names if n.kind not in _EXACT and len(n.form) <= 2 * _LONGEST_NAME)
    return list(dict.fromkeys(forms))[:_SPELLINGS_TRIED]


def _name_conflict(name: _Name, prediction: Reading, evidence: Sequence[Reading]) -> Conflict:
    alone = all(text.once(_written_names) <= {name.form} for text in evidence)
    if alone or _labels_a_turn(name, prediction):
        return Conflict(None, 0, 0)
    mention, others = _mention(name, prediction), [text.once(_name_mentions) for text in evidence]
    return find_conflict(mention, prediction.once(_name_mentions), others, _agree)


def _agree(name: _Name, other: _Name) -> bool:
    short, long = sorted((name.form, other.form), key=len)
    return short == long or (len(short) > 1 and short in long and name.kind != "mask")


def _labels_a_turn(name: _Name, reading: Reading) -> bool:
    """The label of a speaker's turn is no part of the sentence after it."""
    return reading.text.startswith(":", reading.starts[name.place] + len(name.spelling))


def _is_gloss(name: _Name, reading: Reading) -> bool:
    """Whether it is a Latin spelling in parentheses, as in 스미스(John Smith)."""
    before = reading.text[max(0, reading.starts[name.place] - 30) : reading.starts[name.place]]
    return name.kind == "latin" and before.rfind("(") > before.rfind(")")


def _name_mentions(reading: Reading) -> Mentions:
    names = (name for name in reading.once(_names) if not _labels_a_turn(name, reading))
    names = (name for name in names if not _is_gloss(name, reading))
    return Mentions(_mention(name, reading) for name in names)


def _mention(name: _Name, reading: Reading) -> Mention:
    topic = name.kind if name.kind in _EXACT else "name"
    first, tags = name.place, reading.tags
    last = reading.place(reading.starts[first] + len(name.spelling) - 1)
    # A list's names share one context, so that their order does not matter.
    while name.place - first < _LONGEST_LIST and tags[max(0, first - 2) : first] in _LISTED:
        first -= 2
    while last - name.place < _LONGEST_LIST and tags[last + 1 : last + 3][::-1] in _LISTED:
        last += 2
    return Mention(topic, name, reading, first, last)


_OTHER_NAMES = (
    "한국 대한민국 남한 우리나라 국내 韓 방한 korea, "
    "미국 미합중국 아메리카 美 방미 us usa, 중국 中 china, 일본 日 japan, "
    "북한 북측 北, 영국 잉글랜드 英 uk, 호주 오스트레일리아, 오스트리아, 독일 獨, "
    "터키 튀르키예, 대만 타이완, 태국 타이, 인도 인디아, 베이징 북경, 상하이 상해, "
    "도쿄 동경, 유엔 국제연합 un, 유럽 유럽연합 eu, 로스앤젤레스 엘에이 la, "
    "크리스마스 성탄절, 엘지 lg, 에스케이 sk, 케이티 kt, 케이비에스 kbs, "
    "엠비시 mbc, 에스비에스 sbs"
)
ALIASES = {alias: names[0] for names in map(str.split, _OTHER_NAMES.split(",")) for alias in names}

# Consonant classes, as in Soundex. Vowels and h change too much in transliteration.
_SOUNDS = {
    letter: group[0]
    for group in ("kcgqxㄱㄲㅋ", "tdㄷㄸㅌ", "pbfvㅂㅃㅍ", "szjㅅㅆㅈㅉㅊ", "mㅁ", "nㄴ", "lrㄹ")
    for letter in group
}
_SOFT = re.compile(r"[cg](?=[eiy])|ch|th\b")
_SILENT = re.compile(r"r(?![aeiouy])|ng|gh")
_DOUBLED = re.compile(r"(.)\1+")
SURNAMES = "김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민나"
_MIN_SIMILARITY = 0.75


def same_name(one: str, other: str) -> bool:
    """카바노, 캐버노 and Kavanaugh are one name, as are 카톡 and 카카오톡."""
    short, long = sorted((one, other), key=len)
    if one.isascii() != other.isascii():
        return Levenshtein.normalized_similarity(_sound(one), _sound(other)) >= _MIN_SIMILARITY
    if one.isascii():
        return one.replace(".", "") == other.replace(".", "")
    if len(short) <= 3 and len(long) >= 4 and short[0] == long[0]:
        return LCSseq.similarity(short, long) == len(short)
    if all(is_common(name) or name in ALIASES for name in (one, other)):
        return False
    if len(long) <= 2 or (len(short) == len(long) == 3 and short[0] in SURNAMES):
        # A Korean name has one spelling: 민수 is not 민서.
        return spell(one).replace("ㅐ", "ㅔ") == spell(other).replace("ㅐ", "ㅔ")
    return (len(_sound(one)) > 1 and _sound(one) == _sound(other)) or (
        Levenshtein.normalized_similarity(spell(one), spell(other)) >= _MIN_SIMILARITY
    )


@functools.lru_cache(maxsize=10_000)
def _sound(name: str) -> str:
    heard = _SOFT.sub("s", _SILENT.sub("", name))
    return _DOUBLED.sub(r"\1", "".join(_SOUNDS.get(letter, "") for letter in spell(heard)))
