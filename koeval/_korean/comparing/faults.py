"""The five meaning checks, by name."""

from collections.abc import Callable, Sequence

from koeval._korean.comparing.antonyms import antonym_faults
from koeval._korean.comparing.names import name_faults
from koeval._korean.comparing.negation import negation_faults
from koeval._korean.comparing.numbers import number_faults
from koeval._korean.comparing.roles import role_faults
from koeval._korean.reading.text import Fault, Reading

CHECKS: dict[str, Callable[[Reading, Sequence[Reading]], list[Fault]]] = {
    "number_error": number_faults,
    "negation_flip": negation_faults,
    "name_error": name_faults,
    "role_swap": role_faults,
    "antonym": antonym_faults,
}
