"""Hangul letters."""

import functools
import unicodedata


@functools.cache
def _letters() -> dict[int, str]:
    """Each initial, vowel and final, as the free-standing letter that people type."""
    codes = [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
    names = {code: unicodedata.name(chr(code)).split()[-1] for code in codes}
    return {code: unicodedata.lookup(f"HANGUL LETTER {name}") for code, name in names.items()}


@functools.cache
def _spellings() -> dict[int, str]:
    syllables = range(ord("가"), ord("힣") + 1)
    return {code: readable(unicodedata.normalize("NFD", chr(code))) for code in syllables}


def readable(form: str) -> str:
    """A morpheme as people write it. Analysers write ㄴ다 with a 받침 code that fonts lack."""
    return form.translate(_letters())


def spell(text: str) -> str:
    """한글 as ㅎㅏㄴㄱㅡㄹ."""
    return text.translate(_spellings())


def has_final(character: str) -> bool:
    """Whether a syllable ends in a consonant, which decides between 이 and 가."""
    return "가" <= character <= "힣" and (ord(character) - ord("가")) % 28 != 0
