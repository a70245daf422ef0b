"""Splits Hangul syllables into letters (jamo)."""

import functools
import unicodedata


@functools.cache
def _letters() -> dict[int, str]:
    """Maps conjoining jamo (U+1100) to compatibility jamo, the letters that people type."""
    codes = [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
    names = {code: unicodedata.name(chr(code)).split()[-1] for code in codes}
    return {code: unicodedata.lookup(f"HANGUL LETTER {name}") for code, name in names.items()}


@functools.cache
def _spellings() -> dict[int, str]:
    syllables = range(ord("가"), ord("힣") + 1)
    return {code: readable(unicodedata.normalize("NFD", chr(code))) for code in syllables}


def readable(form: str) -> str:
    """A morpheme for display. Analysers write the ㄴ of ㄴ다 in a code that many fonts lack."""
    return form.translate(_letters())


def spell(text: str) -> str:
    """한글 as ㅎㅏㄴㄱㅡㄹ."""
    return text.translate(_spellings())


def has_final(character: str) -> bool:
    """Whether a syllable ends in a consonant, which decides between 이 and 가."""
    return "가" <= character <= "힣" and (ord(character) - ord("가")) % 28 != 0
