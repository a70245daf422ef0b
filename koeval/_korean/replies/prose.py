"""Hide the parts of a reply that are not its own prose. Places do not move."""

import re

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|https?://\S+", re.DOTALL)
_QUOTED = re.compile(
    r'"[^"\n]{1,500}"|“[^“”\n]{1,500}”|‘[^‘’\n]{1,500}’|[「『][^「『」』\n]{1,500}[」』]'
    r"|(?<!\w)'[^'\n]{1,200}'|\([^()\n]{1,200}\)"
)
HIDDEN = "\0"


def without_code(text: str) -> str:
    return _CODE.sub(_hide, text)


def without_quotes(text: str) -> str:
    """Quotations and parentheses go, unless they are all that there is."""
    rest = _QUOTED.sub(_hide, text)
    return rest if any(map(str.isalpha, rest)) else text


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])
