"""The types of the public functions' arguments, and the way from keywords to options."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, ParamSpec, TypeVar, Union

from koeval._errors import InputError, unknown
from koeval._messages import _, language, speaking, translate
from koeval._pandas import pd

P = ParamSpec("P")
T = TypeVar("T")

Table = Union["pd.DataFrame", PathLike[str], Mapping[str, Iterable[Any]]]
Messages = Sequence[Mapping[str, Any]]
Predictions = Iterable[str] | Iterable[float] | Table  # numbers are class labels
References = Iterable[str | Sequence[str] | None] | Iterable[float] | Table
Sources = Iterable[str | Sequence[str] | None] | Table
Names = Iterable[str | int]


def suggesting_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """A misspelt keyword gets an InputError with the nearest name, in place of a TypeError.

    With `lang="ko"`, the function's errors and warnings are in Korean.
    """
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        with speaking(str(keywords.get("lang", language.get()))):
            try:
                for name in keywords.keys() - known.keys():
                    raise unknown(_("option"), name, known)
                return function(*arguments, **keywords)
            except InputError as error:
                error.args = (translate(str(error)),)
                raise

    return checked


def changed(
    function: Callable[..., object], arguments: Mapping[str, Any], names: Iterable[str]
) -> dict[str, Any]:
    """Those of a call's `arguments` that are among `names`, and are not at their default."""
    defaults = inspect.unwrap(function).__kwdefaults__
    given = {name: arguments[name] for name in names if name in defaults}
    return {
        name: value
        for name, value in given.items()
        if type(value) is not type(defaults[name]) or value != defaults[name]
    }
