"""A decoded sequence, and how sequences are ranked."""

from collections.abc import Iterable
from dataclasses import dataclass

from koeval.decoding._arguments import check_length_penalty


@dataclass(frozen=True)
class Hypothesis:
    """Generated tokens and their summed log-probability under the model.

    If `finished`, the last token is an end token. Otherwise the length limit cut the sequence.
    """

    tokens: tuple[int, ...]
    log_probability: float
    finished: bool

    def score(self, length_penalty: float = 1.0) -> float:
        """What the searches rank by: `log_probability / len(tokens) ** length_penalty`."""
        check_length_penalty(length_penalty)
        return normalised(self.log_probability, len(self.tokens), length_penalty)


def normalised(log_probability: float, length: int, length_penalty: float) -> float:
    return float(log_probability / float(length) ** float(length_penalty))


def best_first(hypotheses: Iterable[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    """Ties go to the lower token ids, so that every search gives one order."""
    return sorted(hypotheses, key=lambda each: (-each.score(length_penalty), each.tokens))
