"""The commonest nouns and predicates, each with a vector for what it is about."""

import functools
import hashlib
import io
from importlib import resources

import numpy as np

from koeval._arrays import Floats


@functools.cache
def _file() -> bytes:
    """Made from Kiwi's own model by benchmarks/topic_vectors.py."""
    return resources.files(__package__).joinpath("topics.npz").read_bytes()


@functools.cache
def digest() -> str:
    return hashlib.sha256(_file()).hexdigest()


@functools.cache
def places() -> dict[str, int]:
    """Of each word in `vectors`, by its dictionary form."""
    words = np.load(io.BytesIO(_file()))["words"].tobytes().decode().split()
    return {word: place for place, word in enumerate(words)}


@functools.cache
def vectors() -> Floats:
    return np.asarray(np.load(io.BytesIO(_file()))["vectors"])
