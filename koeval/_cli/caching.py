"""koeval cache."""

from typing import Annotated

from typer import Argument, Option

from koeval import _cache
from koeval._errors import InputError, printable, unknown


def cache(
    action: Annotated[str, Argument(metavar="[show|clear]")] = "show",
    kind: Annotated[
        list[str] | None, Option(metavar="NAME", help="Clear only this kind, such as vectors.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="The same as clear.")] = False,
) -> None:
    """Show or clear the cache of analyses, judges' answers and models' outputs."""
    if action not in (actions := ("show", "clear")):
        raise unknown("action", action, actions)
    if clear or action == "clear":
        _cache.clear(kind or ())
    elif kind:
        raise InputError("--kind goes with koeval cache clear.")
    print(printable(f"Folder: {_cache.folder()}"))
    sizes = _cache.sizes()
    for name, (count, size) in sizes.items():
        entries = "unreadable" if count is None else f"{count:,} entries"
        print(printable(f"{name}: {entries}, {size / 1e6:,.1f} MB"))
    if not sizes:
        print("The cache is empty.")
