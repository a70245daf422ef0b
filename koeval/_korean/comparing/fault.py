"""What a check finds."""

from typing import NamedTuple

from koeval._korean.comparing.mentions import Mention

SURE = 0.5


class Fault(NamedTuple):
    """Suspect words in a prediction. With nothing `expected`, they were merely not found."""

    start: int
    end: int
    expected: str = ""  # what the evidence has in their place
    strength: float = 1.0  # a check flags it from `SURE` on; a summary's score weighs all
    place: int | None = None  # of that evidence


def contradiction(span: tuple[int, int], rival: Mention, strength: float) -> Fault:
    return Fault(*span, rival.words(), strength, rival.first)
