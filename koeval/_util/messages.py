"""Messages for people, in English and Korean.

`_("Row {row} is empty.", row=3)` is an ordinary English str that also remembers its template and
arguments. It is put into Korean only when it is shown, by `translate`. The Korean is in the gettext
catalogues in `_locale/ko/`, which are read on first use and need no compile step.

An f-string, `str.join` or a slice gives a plain str, which stays in English. To build a longer
message, pass messages as arguments, or use `+` or `join`.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "ko")
CATALOGUES = Path(__file__).parents[1] / "_locale" / "ko"
language = ContextVar("language", default="en")  # of the person who reads what is shown now


class Message(str):
    """English text that can also be given in Korean."""

    key: str
    arguments: dict[str, Any]

    def korean(self) -> str:
        arguments = {
            name: value.korean() if isinstance(value, Message) else value
            for name, value in self.arguments.items()
        }
        return lookup(self.key, "ko").format(**arguments)

    def __add__(self, other: str) -> Message:
        return join("", [self, other]) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> Message:
        return join("", [other, self]) if isinstance(other, str) else NotImplemented


class _Translated(Message):
    """A message from a stored file, which holds its Korean as finished text."""

    translation: str

    def korean(self) -> str:
        return self.translation


class _Literal(Message):
    def korean(self) -> str:
        return lookup(self, "ko")


class _Joined(Message):
    separator: str
    parts: list[str]

    def korean(self) -> str:
        return translate(self.separator, "ko").join(translate(part, "ko") for part in self.parts)


def _(key: str, /, **arguments: object) -> Message:
    """`key` is a literal template for `str.format`. An argument may be a message or an error."""
    arguments = {
        name: str(value) if isinstance(value, BaseException) else value
        for name, value in arguments.items()
    }
    message = Message(key.format(**arguments))
    message.key, message.arguments = key, arguments
    return message


def join(separator: str, parts: Iterable[str]) -> Message:
    """Like `separator.join(parts)`, but messages among them can still be translated."""
    parts = list(parts)
    message = _Joined(separator.join(parts))
    message.separator, message.parts = separator, parts
    return message


@contextmanager
def speaking(lang: str) -> Iterator[None]:
    """Within the block, messages are shown in this language."""
    token = language.set(lang)
    try:
        yield
    finally:
        language.reset(token)


def translate(text: str, lang: str | None = None) -> str:
    """A message in `lang`, or in the current language. A user's text is returned as it is."""
    is_korean = (lang or language.get()) == "ko"
    return text.korean() if is_korean and isinstance(text, Message) else text


def lookup(key: str, lang: str) -> str:
    """The template for `key` in the language `lang`, or the English if there is none."""
    return _catalogue().get(key, key) if lang == "ko" else key


def as_message(text: str) -> str:
    """A text that is its own key in the catalogues, such as a line of a metric's card."""
    return text if isinstance(text, Message) else _Literal(text)


def translations(texts: Iterable[str]) -> dict[str, str]:
    """The Korean of each message among `texts`, by its English, for storing in a file."""
    return {str(text): text.korean() for text in texts if isinstance(text, Message)}


def with_translation(text: str, stored: Mapping[str, str]) -> str:
    """`text` as a message again, if `stored`, which `translations` made, has its Korean."""
    if text not in stored:
        return text
    message = _Translated(text)
    message.translation = stored[text]
    return message


@functools.cache
def _catalogue() -> dict[str, str]:
    import polib

    files = (polib.pofile(str(path), encoding="utf-8") for path in sorted(CATALOGUES.glob("*.po")))
    return {entry.msgid: entry.msgstr for file in files for entry in file.translated_entries()}
