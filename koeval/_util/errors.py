"""The one error and the one warning that users see, and helpers that word them."""

import difflib
import errno
import importlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from types import ModuleType

from koeval._util.messages import LANGUAGES, Message, _, translate

# Control codes could drive a terminal, and direction marks could reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


# With --mask, this is the function that hides personal data in errors and notices.
hide: ContextVar[Callable[[str], str]] = ContextVar("hide", default=lambda text: text)


class InputError(ValueError):
    """Input that koeval cannot score. The message names the cause and, if there is one, the row."""

    def __str__(self) -> str:
        # Return the message itself, so that `str(error)` can still be translated.
        message = self.args[0] if len(self.args) == 1 else None
        return message if isinstance(message, Message) else super().__str__()


class ScoreWarning(UserWarning):
    """A score may not mean what it seems to: it is undefined, or rows were empty or left out.

    `result.warnings` holds these and the milder warnings. To stop at one:

        warnings.simplefilter("error", koeval.ScoreWarning)
    """


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that is not among `known`, with the nearest one as a suggestion."""
    choices = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).lower()[:100], choices, n=1, cutoff=0.5)
    message = _("Unknown {kind} {name}.", kind=kind, name=shortened(name))
    if nearest:
        message += " " + _("Did you mean {name!r}?", name=choices[nearest[0]])
    listed = ", ".join(choices.values()) or _("none")
    return InputError(message + " " + _("Choices: {names}.", names=listed))


def os_reason(error: OSError) -> str:
    """The system's reason for an error. The common ones can be translated."""
    reasons = {
        errno.ENOENT: _("No such file or directory"),
        errno.EACCES: _("Permission denied"),
        errno.EISDIR: _("Is a directory"),
        errno.ENOTDIR: _("Not a directory"),
        errno.ENOSPC: _("No space left on device"),
        errno.EROFS: _("Read-only file system"),
    }
    return reasons.get(error.errno or 0) or error.strerror or str(error)


def checked_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise unknown(_("language"), lang, LANGUAGES)
    return lang


@contextmanager
def hiding(mask: Callable[[str], str] | None) -> Iterator[None]:
    """Within the block, errors and notices pass through `mask`, if one is given."""
    token = hide.set(mask or hide.get())
    try:
        yield
    finally:
        hide.reset(token)


def shortened(value: object, width: int = 60) -> str:
    text = hide.get()(repr(value))  # before the cut, which could leave half of a number
    return text if len(text) <= width else text[: width - 1] + "…"


def printable(text: str) -> str:
    """The text on one line, with what cannot be shown written as an escape."""
    return _UNPRINTABLE.sub(lambda sign: ascii(sign[0])[1:-1], text)


def shown(text: str) -> str:
    """The text for display: in the user's language, and printable."""
    return printable(translate(text))


def first_few(values: Sequence[object], count: int = 5) -> str:
    names = ", ".join(shortened(value) for value in values[:count])
    more = len(values) - count
    return names if more <= 0 else _("{names} and {more:,} more", names=names, more=more)


def require_whole_number(name: str, value: object, low: int, high: int | None = None) -> None:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_whole and low <= (number := int(str(value))) and (high is None or number <= high)):
        bounds = (
            _("of {low} or more", low=low)
            if high is None
            else _("from {low} to {high:,}", low=low, high=high)
        )
        raise InputError(
            _(
                "{name} must be a whole number {bounds}, not {value}.",
                name=name,
                bounds=bounds,
                value=shortened(value),
            )
        )


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            _(
                "This needs koeval's [{extra}] extra ({error}). "
                'In the koeval folder, run: pip install ".[{extra}]"',
                extra=extra,
                error=error,
            )
        ) from error
