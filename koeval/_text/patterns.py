"""What counts as a mask, as punctuation and as a decoder leftover, for every mode alike."""

import re

MASK = re.compile(r"#(?:[A-Za-z][A-Za-z0-9_]{0,40}|@[가-힣A-Za-z0-9_]{1,20})#")

# A character class in the syntax of the regex package. Per cent signs carry meaning, so they stay;
# Korean writes ~, <> and ㆍ as punctuation, and Markdown does so with ` and |.
PUNCTUATION = r"[[\p{P}~～∼<>`|ㆍ]--[%‰]]"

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
