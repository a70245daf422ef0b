"""Progress bars, on standard error, for work that turns out to be long."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 2


def track(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar if a person is watching. TQDM_DISABLE=1 turns bars off."""
    if not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        yield from items
        return
    from tqdm import tqdm

    yield from tqdm(items, desc=what, total=total, unit="", delay=_QUIET_SECONDS, leave=False)
