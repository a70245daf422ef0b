"""English, or Korean from the catalogue korean.json, which is keyed by the English."""

import functools
import json
import re
from importlib.resources import files

from koeval._errors import checked_language as checked_language


@functools.cache
def _catalogue() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = json.loads(
        files("koeval._output").joinpath("korean.json").read_bytes()
    )
    return found


class Speaker:
    """`say("{n} rows", n=3)`. Whatever the catalogue lacks stays in English."""

    def __init__(self, lang: str) -> None:
        catalogue = _catalogue() if checked_language(lang) == "ko" else {}
        self.messages = catalogue.get("messages", {})
        self._metrics = catalogue.get("metrics", {})
        self._remarks = catalogue.get("remarks", {})

    def __call__(self, message: str, /, **values: object) -> str:
        return self.messages.get(message, message).format(**values)

    def about(self, name: str, summary: str) -> str:
        """One line on the metric of this name."""
        return self._metrics.get(name, summary)

    def remark(self, text: str) -> str:
        """A remark or a warning, which a result holds in English with its values filled in."""
        for english, korean in self._remarks.items():
            if match := re.fullmatch(
                re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(english)), text
            ):
                values = match.groupdict().items()
                return korean.format(**{name: self._remarks.get(v, v) for name, v in values})
        return text
