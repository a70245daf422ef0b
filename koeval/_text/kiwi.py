"""Kiwi, the default analyser."""

import ctypes
import functools
import importlib.metadata
import os
import platform
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from koeval._text.analysis import RawPiece
from koeval._text.clean import MASK
from koeval._util.errors import InputError
from koeval._util.messages import _

# Models write "#Person1# 은". With the space inside the mask, Kiwi reads 은 as the particle.
_MASK_AND_STRAY_SPACE = re.compile(
    MASK.pattern + r"(?: (?=(?:[은는이가을를의와과도만께]|으?로|이?랑|한테|에게?서?)[는도]?\b))?"
)
_MAX_LOADED = 2  # each takes 300 MB

_loaded: dict[str, Any] = {}
_loading = threading.Lock()


def analyse(texts: Iterable[str], dictionary: str) -> Iterator[RawPiece]:
    """Analyse `texts` on all cores, in order."""
    from kiwipiepy import Match

    options = Match.ALL & ~Match.HASHTAG
    results = _kiwi(dictionary).analyze(iter(texts), match_options=options, pretokenized=_masks)
    for [(tokens, score)] in results:
        morphemes = []
        sentence_starts = []
        sentence = 0
        for token in tokens:
            start = token.start
            morphemes.append((token.form, token.tag.partition("-")[0], start, token.end))
            if token.sent_position != sentence:
                sentence = token.sent_position
                sentence_starts.append(start)
        yield RawPiece([each for each in morphemes if each[0]], sentence_starts, score)


@functools.cache
def identity() -> dict[str, str]:
    versions = {
        "kiwi": importlib.metadata.version("kiwipiepy"),
        "kiwi_model": importlib.metadata.version("kiwipiepy_model") + "-cong",
    }
    # Without vector instructions Kiwi analyses two sentences in five differently.
    known_cpu = platform.machine().lower() in {"x86_64", "amd64", "aarch64", "arm64"}
    if os.environ.get("KIWI_ARCH_TYPE") == "none" or not known_cpu:
        versions["kiwi_arch"] = "none"
    return versions


def _masks(text: str) -> list[tuple[int, int, str]]:
    return [(*mask.span(), "NNP") for mask in _MASK_AND_STRAY_SPACE.finditer(text)]


def _kiwi(dictionary: str) -> Any:
    with _loading:
        if dictionary not in _loaded:
            if len(_loaded) == _MAX_LOADED:
                del _loaded[next(iter(_loaded))]
            _loaded[dictionary] = _load(dictionary)
        return _loaded[dictionary]


def _load(dictionary: str) -> Any:
    from kiwipiepy import Kiwi

    # Multi-word names would make tokens depend on spacing, and double the time to start.
    kiwi = Kiwi(model_type="cong", load_multi_dict=False)
    if dictionary:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "dictionary.txt")
            path.write_bytes(dictionary.encode())
            try:
                kiwi.load_user_dictionary(str(path))
            except Exception as error:  # Kiwi raises a plain Exception
                problem = _("Kiwi cannot read the user dictionary: {reason}", reason=error)
                raise InputError(problem) from error
    kiwi.tokenize("")  # finishes loading while other threads wait
    return kiwi


def _forget_inherited() -> None:
    """A forked child lacks Kiwi's threads: using or even freeing the parent's Kiwi would hang."""
    global _loading
    for kiwi in _loaded.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(kiwi))
    _loaded.clear()
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_inherited)
