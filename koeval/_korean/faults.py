"""The five meaning checks, by name."""

from collections.abc import Callable, Sequence

from koeval._korean.antonyms import antonym_faults
from koeval._korean.names import name_faults
from koeval._korean.negation import negation_faults
from koeval._korean.numbers import number_faults
from koeval._korean.reading import Fault, Reading
from koeval._korean.roles import role_faults

CHECKS: dict[str, Callable[[Reading, Sequence[Reading]], list[Fault]]] = {
    "number_error": number_faults,
    "negation_flip": negation_faults,
    "name_error": name_faults,
    "role_swap": role_faults,
    "antonym": antonym_faults,
}
