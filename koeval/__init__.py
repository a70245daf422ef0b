"""Evaluate Korean text generation, by words or by morphemes."""

import importlib
from typing import TYPE_CHECKING

from koeval._util.errors import InputError, ScoreWarning
from koeval._version import __version__

if TYPE_CHECKING:
    from koeval import decoding, integrations, metrics
    from koeval._api import (
        Explanation,
        compare,
        compute,
        correlate,
        evaluate,
        explain,
        load,
        read,
        sample,
    )
    from koeval._fitting import fit
    from koeval._record import Score
    from koeval._result import Comparison, Result
    from koeval._text.tokenizer import Tokenizer

__all__ = [
    "Comparison",
    "Explanation",
    "InputError",
    "Result",
    "Score",
    "ScoreWarning",
    "Tokenizer",
    "__version__",
    "compare",
    "compute",
    "correlate",
    "decoding",
    "evaluate",
    "explain",
    "fit",
    "integrations",
    "load",
    "metrics",
    "read",
    "sample",
]

# Names are imported on first use, so that the command starts at once.
_HOMES = {
    **dict.fromkeys(("compare", "compute", "correlate", "evaluate", "explain"), "_api"),
    **dict.fromkeys(("Explanation", "load", "read", "sample"), "_api"),
    "Score": "_record",
    "fit": "_fitting",
    "Comparison": "_result",
    "Result": "_result",
    "Tokenizer": "_text.tokenizer",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _HOMES:
            return getattr(importlib.import_module(f"koeval.{_HOMES[name]}"), name)
        if name in __all__:
            return importlib.import_module(f"koeval.{name}")
        raise AttributeError(f"module 'koeval' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
