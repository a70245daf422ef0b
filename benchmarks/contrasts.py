"""Break one fact in a real sentence, by editing its surface.

The edits share no code with the checks. The opposites are model-written, and some are on purpose
absent from the checks' own list.
"""

import random
import re
from collections.abc import Callable

from koeval._text.analysis import Analysis
from koeval._text.kiwi import _kiwi

Edit = Callable[[Analysis, random.Random], str | None]

NUMERALS = ["두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉"]
NAMES = [
    "김민준",
    "박서연",
    "부산",
    "독일",
    "브라질",
    "네이버",
    "제임스",
    "마리아",
    "캐나다",
    "대전",
]
OPPOSITE_NOUNS = (
    "증가-감소 상승-하락 성공-실패 찬성-반대 시작-종료 승리-패배 확대-축소 강화-약화 허용-금지 "
    "수출-수입 오전-오후 최대-최소 이상-이하 남자-여자 남성-여성 공격-방어 구매-판매 도착-출발 "
    "안전-위험 추가-삭제 과거-미래 내부-외부 공개-은폐 건설-파괴 질문-대답 사망-생존 생산-소비"
)
OPPOSITE_STEMS = (
    "높-낮 많-적 좋-나쁘 크-작 길-짧 쉽-어렵 빠르-느리 열-닫 오르-내리 늘-줄 사-팔 이기-지 웃-울 "
    "앉-서 켜-끄 넓-좁 무겁-가볍 덥-춥 얻-잃 살-죽 입-벗 멀-가깝 묶-풀 숨기-드러내 던지-잡"
)
PARTICLES = [("이", "가"), ("을", "를"), ("은", "는"), ("과", "와"), ("으로", "로")]


def _both_ways(pairs: str) -> dict[str, str]:
    listed = [pair.split("-") for pair in pairs.split()]
    return {one: other for pair in listed for one, other in (pair, pair[::-1])}


def _replace(text: str, start: int, end: int, noun: str) -> str:
    """Put a noun in, and make the particle after it agree."""
    rest = text[end:]
    closed = "가" <= noun[-1] <= "힣" and (ord(noun[-1]) - ord("가")) % 28 > 0
    for pair in PARTICLES:
        if particle := re.match(rf"(?:{'|'.join(pair)})\b", rest):
            return text[:start] + noun + pair[not closed] + rest[particle.end() :]
    return text[:start] + noun + rest


def _places(text: Analysis, *tags: str) -> list[int]:
    return [place for place, tag in enumerate(text.tags) if tag in tags]


def _conjugate(text: Analysis, place: int, morphemes: list[tuple[str, str]]) -> str | None:
    """Put morphemes in for one predicate stem, and let Kiwi spell the rest of the word."""
    end = place + 1
    while end < len(text.tags) and text.tags[end][0] == "E":
        end += 1
    if end == place + 1:
        return None
    endings = list(zip(text.forms[place + 1 : end], text.tags[place + 1 : end], strict=True))
    word = _kiwi("").join(morphemes + endings)
    return text.text[: text.starts[place]] + word + text.text[text.ends[end - 1] :]


def change_number(text: Analysis, chance: random.Random) -> str | None:
    spelled = rf"\b(?:{'|'.join(NUMERALS)})(?= ?(?:명|개|마리|번|시|대|살))"
    found = list(re.finditer(rf"(?<![\w.,])\d+|(?<=\d)[천만억]|{spelled}", text.text))
    if not found:
        return None
    old = chance.choice(found)
    if old[0].isdigit():
        new = str(int(old[0]) + chance.randint(1, 9))
    else:
        new = chance.choice(
            [n for n in ("천만억" if old[0] in "천만억" else NUMERALS) if n != old[0]]
        )
    return text.text[: old.start()] + new + text.text[old.end() :]


def flip_negation(text: Analysis, chance: random.Random) -> str | None:
    if short := re.search(r"\b[안못] (?=[가-힣])", text.text):
        return text.text[: short.start()] + text.text[short.end() :]
    places = _places(text, "VV", "VA", "XSV", "XSA", "VX")
    if not places:
        return None
    place = places[-1]
    form, tag = text.forms[place], text.tags[place]
    if form in ("않", "못하", "말"):
        return None
    if form in ("있", "없") and tag != "VX":
        return _conjugate(text, place, [("없" if form == "있" else "있", "VA")])
    if tag in ("VV", "VA") and text.text[text.starts[place] - 1] == " " and chance.random() < 0.3:
        return text.text[: text.starts[place]] + "안 " + text.text[text.starts[place] :]
    return _conjugate(text, place, [(form, tag), ("지", "EC"), ("않", "VX")])


def change_name(text: Analysis, chance: random.Random) -> str | None:
    places = [place for place in _places(text, "NNP") if len(text.forms[place]) > 1]
    if not places:
        return None
    place = chance.choice(places)
    name = chance.choice([name for name in NAMES if name not in text.text])
    return _replace(text.text, text.starts[place], text.ends[place], name)


def swap_roles(text: Analysis, chance: random.Random) -> str | None:
    """Exchange the last words of a subject and of the object or dative that follows it."""
    found = re.search(
        r"([가-힣]{2,})[이가은는] (?:\S+ ){0,3}?([가-힣]{2,})(?:을|를|에게) ", text.text
    )
    if not found or found[1] == found[2]:
        return None
    nouns = {place + 1 for place in _places(text, "NNG", "NNP", "NP", "XSN")}
    cases = _places(text, "JKS", "JX", "JKO", "JKB")
    particles = {text.starts[place] for place in cases if place in nouns}
    if not {found.end(1), found.end(2)} <= particles:
        return None
    return _replace(_replace(text.text, *found.span(2), found[1]), *found.span(1), found[2])


def use_opposite(text: Analysis, chance: random.Random) -> str | None:
    nouns, stems = _both_ways(OPPOSITE_NOUNS), _both_ways(OPPOSITE_STEMS)
    places = [place for place in _places(text, "NNG") if text.forms[place] in nouns]
    places += [place for place in _places(text, "VV", "VA") if text.forms[place] in stems]
    if not places:
        return None
    place = chance.choice(places)
    form, tag = text.forms[place], text.tags[place]
    if tag == "NNG":
        return _replace(text.text, text.starts[place], text.ends[place], nouns[form])
    return _conjugate(text, place, [(stems[form], tag)])


EDITS: dict[str, Edit] = {
    "number_error": change_number,
    "negation_flip": flip_negation,
    "name_error": change_name,
    "role_swap": swap_roles,
    "antonym": use_opposite,
}
