"""The five meaning checks, by name."""

from collections.abc import Callable, Sequence

from koeval._korean.comparing.antonyms import antonym_faults
from koeval._korean.comparing.copies import copied_passages
from koeval._korean.comparing.fault import SURE, Fault
from koeval._korean.comparing.names import name_faults
from koeval._korean.comparing.negation import negation_faults
from koeval._korean.comparing.numbers import number_faults
from koeval._korean.comparing.roles import role_faults
from koeval._korean.reading.passages import passage_of, passages
from koeval._korean.reading.text import Reading

CHECKS: dict[str, Callable[[Reading, Sequence[Reading]], list[Fault]]] = {
    "number_error": number_faults,
    "negation_flip": negation_faults,
    "name_error": name_faults,
    "role_swap": role_faults,
    "antonym": antonym_faults,
}


def sure_faults(check: str, prediction: Reading, evidence: Sequence[Reading]) -> list[Fault]:
    """Those worth a flag. A sentence that is copied from the evidence has none."""
    if not evidence or prediction in evidence:
        return []
    faults = [each for each in CHECKS[check](prediction, evidence) if each.strength >= SURE]
    if not faults:
        return []
    copied = set().union(*(copied_passages(prediction, text) for text in evidence))
    own = prediction.once(passages)
    return [
        f for f in faults if own[passage_of(prediction, prediction.place(f.start))] not in copied
    ]
