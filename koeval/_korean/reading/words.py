"""Word lists, which read as plain text in the source and in the files beside it."""

import functools
from importlib import resources


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def lines_of(name: str) -> list[str]:
    """A list that ships with the package. A change to one changes KoScore."""
    listing = resources.files(__package__).joinpath(name).read_text("utf-8")
    return [line for line in listing.splitlines() if not line.startswith("#")]


@functools.cache
def synonyms() -> dict[str, str]:
    """For each listed word, the first of its group."""
    groups = (group.split() for line in lines_of("synonyms.txt") for group in line.split(";"))
    return {word: group[0] for group in groups for word in group}


@functools.cache
def rewordings() -> dict[str, str]:
    """As `synonyms`, with the looser groups added. A word stays in the first group that has it."""
    usual = dict(synonyms())
    for group in (each.split() for line in lines_of("rewordings.txt") for each in line.split(";")):
        head = usual.get(group[0], group[0])
        for word in group:
            usual.setdefault(word, head)
    return usual
