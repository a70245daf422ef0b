"""Word lists that read as plain text in the source."""


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())
