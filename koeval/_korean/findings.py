"""What a check finds, whether it is a rule, a model or a judge."""

from typing import NamedTuple

SURE = 0.5  # the confidence from which a rule raises a flag


class Finding(NamedTuple):
    """Words of a prediction, from `start` to `end`, that may be wrong."""

    start: int
    end: int
    expected: str = ""  # what should stand in their place, if that is known
    confidence: float = 1.0  # from 0 to 1, that they are wrong
    kind: str = ""  # left empty by a check that has only one kind
    evidence: tuple[int, int] | None = None  # a start and an end in the source or reference
