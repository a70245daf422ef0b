"""Cut long text into pieces, because Kiwi's time grows with the square of the length."""

import re
from collections.abc import Iterator

PIECE_CHARACTERS = 2000

_LAST_BOUNDARY = [re.compile(rf".*{end}", re.DOTALL) for end in (r"\n", r"[.!?] ", " ")]


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """Each piece with its offset: cut at a line end, or else a sentence end, a space, anywhere."""
    start = 0
    while len(text) - start > PIECE_CHARACTERS:
        limit = start + PIECE_CHARACTERS
        found = (boundary.match(text, start, limit) for boundary in _LAST_BOUNDARY)
        end = next((match.end() for match in found if match), limit)
        yield start, text[start:end]
        start = end
    yield start, text[start:]
