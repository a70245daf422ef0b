"""Unicode normalization, and the patterns that every tokenization mode shares."""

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
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FULL_WIDTH = re.compile(r"[\uff01-\uff5e]")


def clean(text: str) -> str:
    """NFC, one kind of space and of line end, no invisible characters, no full-width ASCII."""
    if not _UNUSUAL.search(text):
        return text
    text = _SPACE.sub(" ", _LINE_END.sub("\n", _TERMINAL_COLOUR.sub("", text)))
    text = _JOINER_OUTSIDE_EMOJI.sub("", _INVISIBLE.sub("", text))
    text = _FULL_WIDTH.sub(lambda sign: chr(ord(sign[0]) - 0xFEE0), text)
    return unicodedata.normalize("NFC", text)


# A placeholder for a name in dialogue corpora, such as #Person1# or #@이름#.
MASK = re.compile(r"#(?:[A-Za-z][A-Za-z0-9_]{0,40}|@[가-힣A-Za-z0-9_]{1,20})#")

# A character class in the syntax of the regex package. Per cent signs carry meaning, so they stay;
# Korean writes ~, <> and ㆍ as punctuation, and Markdown does so with ` and |.
PUNCTUATION = r"[[\p{P}~～∼<>`|ㆍ]--[%‰]]"

# A model's special tokens, such as </s>.
LEFTOVER = re.compile(
    r"</?(?:s|pad|unk|usr|sys|bos|eos|sep|mask|think|unused\d+|extra_id_\d+|(?:start|end)_of_turn)>"
    r"|<\|[\w▁]{1,40}\|>|\[\|\w{1,40}\|\]|\[(?:PAD|UNK|CLS|SEP|EOS|/?INST)\]"
)

_AROUND_MASKS = re.compile(f"({MASK.pattern})")


def fold_case(text: str) -> str:
    """Lower-case everything but masks."""
    if "#" not in text:
        return text.lower()
    parts = _AROUND_MASKS.split(text)
    parts[::2] = [part.lower() for part in parts[::2]]
    return "".join(parts)
