"""What koeval shows on standard error while it works: notices and progress bars."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from koeval._util.errors import hide, shown

T = TypeVar("T")

_QUIET_SECONDS = 2


def tell(line: str) -> None:
    if sys.stderr:
        print(shown(hide.get()(line)), file=sys.stderr, flush=True)


tell_once = functools.cache(tell)


def track(
    items: Iterable[T], what: str, total: int | None = None, size: Callable[[T], int] | None = None
) -> Iterator[T]:
    """Yield `items`, with a bar if a person is watching. TQDM_DISABLE=1 turns bars off."""
    watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if not watched or os.environ.get("TQDM_DISABLE"):
        yield from items
        return
    from tqdm import tqdm

    with tqdm(desc=shown(what), total=total, unit="", delay=_QUIET_SECONDS, leave=False) as bar:
        for item in items:
            yield item
            bar.update(size(item) if size else 1)
