"""Fitted models as JSON, which cannot run code when it is opened."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

from koeval._util.errors import InputError
from koeval._util.files import open_text, write_text
from koeval._util.messages import _

FORMAT = 1


def write(path: str | PathLike[str], kind: str, content: Mapping[str, Any]) -> None:
    document = {"format": FORMAT, "kind": kind, **content}
    write_text(path, json.dumps(document, ensure_ascii=False) + "\n")


def read(path: str | PathLike[str], kind: str) -> dict[str, Any]:
    with open_text(path, "utf-8") as file:
        text = file.read()
    with damage_named(path):
        content: dict[str, Any] = json.loads(text)
        if (found := content.pop("kind")) != kind:
            raise InputError(
                _(
                    "{path} holds a fitted {found!r}, not {kind!r}.",
                    path=path,
                    found=found,
                    kind=kind,
                )
            )
        if (version := content.pop("format")) != FORMAT:
            raise InputError(
                _(
                    "{path} has format {found}; this koeval reads {known}. Upgrade it.",
                    path=path,
                    found=repr(version),
                    known=FORMAT,
                )
            )
    return content


@contextmanager
def damage_named(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(
            _("{path} is not a model that koeval fitted ({error}).", path=path, error=repr(error))
        ) from error


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def require_same_tokens(fitted: Mapping[str, object], now: Mapping[str, object]) -> None:
    if fitted != now:
        then, here = (", ".join(f"{k}={v}" for k, v in each.items()) for each in (fitted, now))
        raise InputError(
            _("The model was fitted with {then}, but this run has {here}.", then=then, here=here)
        )
