"""A rubric says what the judge must look for, and what it is shown of a row."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from koeval._errors import InputError, shortened, unknown
from koeval._files import open_text
from koeval._text.clean import clean

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
SCORES = ("1", "2", "3", "4", "5")
PARTS = ("source", "conversation", "references")
NEEDS = (*PARTS, "source or references")

_BUILT_IN = Path(__file__).with_name("rubrics")
_FIELDS = ("format", "criteria", "scale", "needs", "optional")


@dataclass(frozen=True)
class Rubric:
    name: str
    criteria: str
    scale: tuple[tuple[str, str], ...] = ()  # scores, with what each means
    needs: tuple[str, ...] = ()  # a row without one of these is not judged
    optional: tuple[str, ...] = ()  # shown if the row has them

    def shows(self, part: str) -> bool:
        return any(part in each.split(" or ") for each in (*self.needs, *self.optional))


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def read_rubric(wanted: str | os.PathLike[str]) -> Rubric:
    """By the name of a built-in one, or from a file."""
    path = _BUILT_IN / f"{wanted}.toml" if wanted in built_in_names() else Path(wanted)
    if not path.suffix:
        raise unknown("rubric", str(wanted), [*built_in_names(), "FILE.toml", "FILE.txt"])
    if path.suffix.lower() not in (".toml", ".txt", ".md"):
        raise InputError(f"A rubric file is .toml, .txt or .md, and {path} is none of these.")
    with open_text(path) as file:
        text = file.read()
    try:
        if path.suffix.lower() != ".toml":
            return Rubric(path.stem, _text("The text", text), optional=PARTS)
        return _of_fields(path.stem, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The rubric {path} is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"In the rubric {path}: {error}") from None


def _of_fields(name: str, fields: dict[str, Any]) -> Rubric:
    if (format := fields.get("format", FORMAT)) != FORMAT:
        raise InputError(f"This koeval reads format = {FORMAT}, not {shortened(format)}.")
    for field in fields.keys() - _FIELDS:
        raise unknown("field", field, _FIELDS)
    scale = fields.get("scale", {})
    if not isinstance(scale, dict):
        raise InputError('Write the scale as [scale], and then lines such as 5 = "..."')
    for score in scale.keys() - SCORES:
        if score in _FIELDS:  # TOML puts all that follows a heading under it
            raise InputError(f"Move {score} above [scale].")
        raise InputError(f"The scale runs from 1 to 5, so it cannot have {shortened(score)}.")
    return Rubric(
        name,
        _text("criteria", fields.get("criteria")),
        tuple((score, _text(f"Score {score}", scale[score])) for score in sorted(scale)),
        _chosen("needs", fields.get("needs", []), NEEDS),
        _chosen("optional", fields.get("optional", []), PARTS),
    )


def _text(what: str, value: object) -> str:
    """How an editor saves the file must not change the prompt, nor so the signature."""
    if not isinstance(value, str) or not clean(value).strip():
        raise InputError(f"{what} must be text that is not empty.")
    lines = clean(value).strip().splitlines()
    return "\n".join(line.rstrip() for line in lines)


def _chosen(field: str, value: object, choices: tuple[str, ...]) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    for each in listed:
        if each not in choices:
            raise unknown(f"value of {field}", each, choices)
    return tuple(each for each in choices if each in listed)
