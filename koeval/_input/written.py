"""Lists that were saved into one cell, by json.dumps, pandas or NumPy."""

import ast
import json
import re
from contextlib import suppress
from typing import Any
from warnings import catch_warnings, simplefilter

_START = re.compile(r"""\s*(?:array\(|[\[(])[\[\s]*(?:['"{\]]|np\.|None|nan|null)""")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
# NumPy prints an array without commas.
_ITEM_END = re.compile(rf"""({_STRING}|[}})]|None|nan)(\s*(?=['"{{]|None|nan|np\.))?""")
_WRAPPERS = ("array", "np.array", "np.str_", "np.float64", "np.int64")


def written_list(cell: object) -> list[Any] | None:
    """The texts, nulls or objects that a cell lists. `[속보] 비` and `[1, 2]` are no such lists."""
    if not isinstance(cell, str) or not _START.match(cell):
        return None
    found = _parsed(cell.strip())
    is_list = isinstance(found, list) and all(isinstance(i, str | dict | None) for i in found)
    return found if is_list else None


def as_object_if_written(cell: Any) -> Any:
    is_object = isinstance(cell, str) and cell.lstrip().startswith("{")
    return found if is_object and isinstance(found := _parsed(cell.strip()), dict) else cell


def as_list_if_written(cell: Any) -> Any:
    found = written_list(cell)
    return cell if found is None else found


def _parsed(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    code = _ITEM_END.sub(lambda end: end[1] if end[2] is None else f"{end[1]},", cell)
    with (
        suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError),
        catch_warnings(),
    ):
        simplefilter("ignore")  # of a backslash that starts no escape
        tree = ast.parse(code, mode="eval").body
        # ("네" "아니요") is a text in brackets; a tuple has its own commas.
        return None if cell.startswith("(") and code != cell else _value(tree)
    return None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(function, [wrapped]) if ast.unparse(function) in _WRAPPERS:
            return _value(wrapped)
        case ast.Name("nan") | None:
            return None
    return ast.literal_eval(node)
