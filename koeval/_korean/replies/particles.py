"""Particles in the wrong form for the sound before them: 상품를, 서울으로, 3를."""

import re
from enum import Flag

from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set
from koeval._korean.replies.topics import word_places
from koeval._korean.replies.turns import HIDDEN, Exchange
from koeval._text.jamo import spell


class Sound(Flag):
    """A word that can be read in several ways has several."""

    VOWEL = 1
    RIEUL = 2  # ㄹ takes 을 as consonants do, but 로 as vowels do
    CONSONANT = 4
    ANY = 7


_V, _L, _C = Sound.VOWEL, Sound.RIEUL, Sound.CONSONANT
_IN_KOREAN = (_C, _L, _V, _C, _V, _V, _C, _L, _L, _V)  # 영 or 십, 일, 이, 삼 and so on
_IN_ENGLISH = (_V | _C, _C, _V, _V, _V, _V, _V, _C, _V | _C, _C)
_LETTERS = {"l": _L, "r": _L | _V, "m": _C, "n": _C}
_UNITS = {
    **dict.fromkeys(("m", "mm", "cm", "km", "nm", "l", "ml", "cal", "kcal"), _V),
    **dict.fromkeys(("g", "mg", "kg", "t"), _V | _C),  # 그램, or 킬로 for short
}
_SIGNS = {"%": _V, "℃": _V}
_WORD_ENDINGS = (
    (re.compile(r"le?$"), _L),
    (re.compile(r"(?:[mn]e?|ng|mb)$"), _C),
    (re.compile(r"(?:[aeiouy]|c)[bcgkpt]$|[bp][pt]$|gue$|[kp]e$|[aeiou]d$"), Sound.ANY),  # 맵, 토크
)
_LONGEST = 40  # characters of a word that are looked at
_LAST_WORD = re.compile(r"[A-Z]?[a-z]+$|[A-Z]+$")
_LAST_NUMBER = re.compile(r"\d(?:[\d,.]*\d)?$")
# Read with words that are not written: 4분의 3, 10시 30분, 5달러, x의 제곱, 1월 2일.
_UNSPOKEN = re.compile(r"(?:[/:$€£¥₩^]|\d{4}[-.] ?\d\d?[-.] ?)$")
_MODEL_NAME = re.compile(r"(?:[A-Za-z][- ]?|[가-힣]|(?:시즌|시리즈|파트|아이폰|윈도우?) )$")
# After a bare noun, as in 노트 9, a number may be read in English. These nouns count in Korean.
_AFTER_NAME = re.compile(
    r"[가-힣](?<![은는이가을를에의와과도서면고])(?<!숫자|번호|정답|점수|문제|그림|보기) $"
)
_UNIT_BEFORE = re.compile(r"\d ?(?P<other>[A-Za-z]{1,4}[·⋅ㆍ/*-]?)?$")  # 350 or 350N·
_GLOSS = re.compile(r"\([^()]*\)$")
_CLOSING_MARKS = "\"'”’」』》〉>]*"


def last_sound(text: str, end: int) -> Sound:
    """The last sound, when read aloud, of the word that ends at `end`."""
    word = text[max(0, end - _LONGEST) : end].rstrip(_CLOSING_MARKS)
    last = word[-1:]
    if "가" <= last <= "힣":
        letter = spell(last)[-1]
        return _V if "ㅏ" <= letter <= "ㅣ" else _L if letter == "ㄹ" else _C
    if gloss := _GLOSS.search(word):  # the standard skips it, and many writers do not
        return last_sound(word, gloss.start()) | last_sound(word, len(word) - 1)
    if number := _LAST_NUMBER.search(word):
        return _of_number(number[0], word[: number.start()])
    if latin := _LAST_WORD.search(word):
        return _of_latin(latin[0], word[: latin.start()])
    return _SIGNS.get(last, Sound.ANY)


def _of_number(number: str, before: str) -> Sound:
    if _UNSPOKEN.search(before) or number.replace(",", "").endswith("0" * 12):  # 조
        return Sound.ANY
    digit = int(number[-1])
    if _MODEL_NAME.search(before):  # MP3 is 엠피스리, and A3 is 에이삼 too
        return _IN_KOREAN[digit] | _IN_ENGLISH[digit] | (Sound.ANY if len(number) > 1 else _V)
    if len(number) == 1 and _AFTER_NAME.search(before):
        return _IN_KOREAN[digit] | _IN_ENGLISH[digit]
    return _IN_KOREAN[digit]


def _of_latin(word: str, before: str) -> Sound:
    lower = word.lower()
    if before[-1:].isalpha() and before[-1] > "z" and not "가" <= before[-1] <= "힣":
        return Sound.ANY  # the tail of a word with an accent
    by_letter = _LETTERS.get(lower[-1], _V)
    if unit := _UNIT_BEFORE.search(before):
        if unit["other"] or lower not in _UNITS:  # N·m is 뉴턴미터, and dB is 데시벨
            return Sound.ANY
        return _UNITS[lower] | (by_letter if word.isupper() or lower == "ml" else _V)
    if len(word) == 1 or (word.isupper() and not re.search("[AEIOUY].", word)):
        return by_letter
    as_word = next((sound for ending, sound in _WORD_ENDINGS if ending.search(lower)), _V)
    if not re.search("[aeiouy]", lower):  # short for a word: txt, px
        return Sound.ANY
    return as_word | by_letter if word.isupper() or len(word) <= 3 else as_word


# The form after a vowel, and after a consonant.
_PAIRS = {
    "를": "을", "는": "은", "가": "이", "와": "과", "로": "으로", "랑": "이랑",
    "예요": "이에요", "였": "이었", "라는": "이라는",
}  # fmt: skip
_NO_CHOICE = ("예요", "였", "라는", "랑")  # the long form may follow a vowel too
_AFTER_CONSONANT = {long: short for short, long in _PAIRS.items() if short not in _NO_CHOICE}
_OTHER_FORM = _PAIRS | _AFTER_CONSONANT
_PARTICLE = re.compile(
    r"(?<=[^\s(/])(?:(?P<stacks>으로|(?<!으)로|[와과랑])(?:[는도만의]|[서써]는?|부터)?"
    r"|[을를은는이가]|예요|라는|(?P<past>였)[가-힣]{1,5})(?![\w(/])"
)
_WORD_BEFORE = re.compile(r"\S{1,30}$")
_VOWEL_OR_RIEUL = Sound.VOWEL | Sound.RIEUL
_ANY_FINAL = Sound.CONSONANT | Sound.RIEUL
_NOMINALS = word_set("NNG NNP NNB NP NR XSN ETN SL SN SSC SW")
# No Korean word ends in these, so they are particles whatever their tag.
_ALWAYS_PARTICLES = ("를", "으로")
# After the listed nouns, these are suffixes: a price, a department, a road.
_SUFFIXES = {
    "가": word_set(
        "할인 정상 최종 회원 공급 적용 예상 기준 시장 낙찰 입찰 분양 매입 상한 하한 평균 희망 권장 "
        "구입 납품 예약 혜택 체감 공연 여행 운동 활동 전략 분석 수집 이론 평론 비평 탐험 모험 등반"
    ),
    "과": word_set("복지 총무 세무 인사 회계 관리 지도 위생 비뇨기 소아 피부 청소 조사 수사 형사"),
    "로": word_set("진입 진출 탐방 등산 산책 통행 보행 순환 통학 대피 이동 접근 중앙 해안 강변"),
}
_ENDS_SENTENCE = ("예요", "였")
_SENTENCE_GOES_ON = re.compile(r"[가-힣]{0,3},? ?[^\s.?!~ㄱ-ㅣ,]|[가-힣]{0,3}\s*$")
_NUMBER_FOLLOWS = re.compile(r" ?:? ?(?:약 )?\d")
_TITLE_FOLLOWS = re.compile(r" (?:님|씨|고객님|선생님)")
_ABOUT_GRAMMAR = re.compile("조사|맞춤법|문법|받침|틀린|고쳐")


def wrong_particles(exchange: Exchange) -> list[Finding]:
    reply = exchange.reply
    text = reply.text
    found = []
    for match in _PARTICLE.finditer(reply.prose):
        start, end = match.span(match.lastgroup or 0)
        particle = text[start:end]
        if last_sound(text, start) & _sounds_before(particle):
            continue
        word = _WORD_BEFORE.search(text, max(0, start - 30), start)
        if not word or reply.prose[start - 1] == HIDDEN:
            continue
        if _is_particle(reply.reading, particle, start):
            better = word[0] + _OTHER_FORM[particle] + text[end : match.end()]
            found.append(Finding(word.start(), match.end(), better))
    if found and _ABOUT_GRAMMAR.search(exchange.prompt.text):  # a lesson cites the mistake
        cited = set(re.findall(r"\S+", exchange.prompt.text))
        own = reply.own_words
        return [f for f in found if own[f.end - 1] != HIDDEN and text[f.start : f.end] not in cited]
    return found


def _sounds_before(particle: str) -> Sound:
    if particle in ("로", "으로"):
        return Sound.CONSONANT if particle == "으로" else _VOWEL_OR_RIEUL
    return Sound.VOWEL if particle in _PAIRS else _ANY_FINAL


def _is_particle(reading: Reading, particle: str, start: int) -> bool:
    """Whether the syllable is a particle, and not the end of a word such as 마을 or 전문가.

    An analyser seldom tags a particle in the wrong form as a particle. So it counts as one if a
    noun ends before it, and the two together make no word.
    """
    if particle in _ALWAYS_PARTICLES:
        return True
    text, end = reading.text, start + len(particle)
    host = reading.place(start - 1)
    noun, tag = text[reading.starts[host] : start], reading.tags[host]
    if not "가" <= noun[-1] <= "힣":
        if particle == "라는":  # after a quotation it has one form
            return False
        # 종로 3가 is a street, and 2과 a lesson.
        return particle not in ("가", "과") or tag != "SN" or _is_tagged_particle(reading, start)
    if tag[0] == "J" and reading.ends[host] == start:
        return particle == "은"  # 에서은
    known = word_places()
    if tag not in _NOMINALS or noun + particle in known:
        return False
    if reading.ends[host] > start:  # one word to the analyser, which may have guessed
        return tag == "NNG" and len(noun) > 1 and noun in known and particle not in _SUFFIXES
    if _TITLE_FOLLOWS.match(text, end) and tag == "NNP":  # 김서은 님
        return False
    if particle in _SUFFIXES and (noun in _SUFFIXES[particle] or _NUMBER_FOLLOWS.match(text, end)):
        return particle == "과" and noun not in _SUFFIXES[particle]
    # A lone syllable is as often a piece of a word that the analyser does not know.
    is_whole = len(noun) > 1 or tag in ("NP", "NNB", "XSN") or _is_tagged_particle(reading, start)
    return is_whole and (particle in _ENDS_SENTENCE or bool(_SENTENCE_GOES_ON.match(text, end)))


def _is_tagged_particle(reading: Reading, start: int) -> bool:
    return reading.tags[reading.place(start)].startswith(("J", "VCP"))
