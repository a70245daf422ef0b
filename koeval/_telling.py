"""Lines for the person who runs koeval, which are no part of a result."""

import functools
import sys

from koeval._errors import printable


def tell(line: str) -> None:
    if sys.stderr:
        print(printable(line), file=sys.stderr, flush=True)


tell_once = functools.cache(tell)
