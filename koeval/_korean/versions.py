"""A set of rules is a model too: it has a version, and a digest for the signature."""

import functools
import hashlib
from dataclasses import dataclass
from importlib import resources


@dataclass(frozen=True)
class Rules:
    """The digest covers the weights and all files of the rooms, since word lists are in both."""

    version: int
    rooms: tuple[str, ...]
    weights: tuple[object, ...] = ()

    def identity(self) -> dict[str, object]:
        contents = repr((self.weights, list(map(_digest_of_room, self.rooms))))
        return {"version": self.version, "rules": hashlib.sha256(contents.encode()).hexdigest()[:8]}


@functools.cache
def _digest_of_room(room: str) -> str:
    files = resources.files(f"{__package__}.{room}").iterdir()
    texts = [file.read_text("utf-8") for file in files if file.name.endswith((".py", ".txt"))]
    return hashlib.sha256("".join(sorted(texts)).encode()).hexdigest()
