"""Make texts that look the same be the same."""

import re
import unicodedata

import regex

# Anything outside printable ASCII and whole Hangul syllables takes the slow path.
_UNUSUAL = re.compile(r"[^\n -~가-힣]")
_LINE_END = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
_SPACE = re.compile(r"[^\S\n ]")
_INVISIBLE = regex.compile(
    r"[[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]--[\n\u200d]]", regex.VERSION1
)
_JOINER_OUTSIDE_EMOJI = regex.compile(
    r"(?<![\p{Extended_Pictographic}\p{Emoji_Modifier}])\u200d|\u200d(?!\p{Extended_Pictographic})"
)
_FULL_WIDTH = re.compile(r"[\uff01-\uff5e]")


def clean(text: str) -> str:
    """NFC, one kind of space and of line end, no invisible characters, no full-width ASCII."""
    if not _UNUSUAL.search(text):
        return text
    text = _SPACE.sub(" ", _LINE_END.sub("\n", text))
    text = _JOINER_OUTSIDE_EMOJI.sub("", _INVISIBLE.sub("", text))
    text = _FULL_WIDTH.sub(lambda sign: chr(ord(sign[0]) - 0xFEE0), text)
    return unicodedata.normalize("NFC", text)
