"""The sound in which a word ends when it is read aloud, which decides the form of its particle."""

import re
from enum import Flag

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
    """Of the word that ends at `end`."""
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
