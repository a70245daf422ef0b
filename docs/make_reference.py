"""Write the generated pages: api.md from the docstrings, and the end of metrics.md from the cards.

Run `python docs/make_reference.py` after you change a public docstring or a card.
"""

import ast
import dataclasses
import functools
import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import koeval

DOCS = Path(__file__).parent
MODULES = [koeval, koeval.integrations, koeval.metrics, koeval.decoding]
WIDTH = 100
UNLISTED = ("", "self", "cls")
FIRST = ["compute", "evaluate", "compare"]
API_HEAD = """# Python API

`python docs/make_reference.py` makes this page from the docstrings. Each built-in metric also has a
class in `koeval.metrics`. Its keywords are the options in the [metric reference](metrics.md).
"""


def metrics_page() -> str:
    """In a new process, where only the built-in metrics are registered."""
    command = [sys.executable, "-X", "utf8", "-m", "koeval", "metrics", "--format", "markdown"]
    cards = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    written_by_hand = (DOCS / "metrics.md").read_text("utf-8").partition("\n### ")[0]
    return f"{written_by_hand}\n{cards}"


def api_page() -> str:
    blocks = [API_HEAD.strip()]
    for module in MODULES:
        first = [name for name in FIRST if name in module.__all__]
        found = [(name, getattr(module, name)) for name in dict.fromkeys(first + module.__all__)]
        functions = [(name, each) for name, each in found if inspect.isfunction(each)]
        classes = [(name, each) for name, each in found if inspect.isclass(each)]
        blocks.append(f"## {module.__name__}")
        for name, function in functions:
            blocks += [f"### {name}", code(signature(function)), prose(function.__doc__)]
        for name, cls in classes:
            if not hasattr(cls, "card"):
                blocks += [f"### {name}", *described_class(cls)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def described_class(cls: type) -> list[str]:
    """From the source, which reads the same in every version of Python."""
    node = definition(cls)
    bases = ", ".join(map(ast.unparse, node.bases))
    lines = [f"class {cls.__name__}({bases}):" if bases else f"class {cls.__name__}:"]
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        fields = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
        public = [field for field in fields if not field.startswith("_") or "KW_ONLY" in field]
        lines += [f"    {field.partition(' = field(')[0]}" for field in public]
    elif "Args:" in (cls.__doc__ or ""):
        lines.append(textwrap.indent(signature(cls.__init__, WIDTH - 4), "    "))
    members = []
    for each in node.body:
        if isinstance(each, ast.FunctionDef) and not each.name.startswith("_"):
            is_property = isinstance(vars(cls)[each.name], property | functools.cached_property)
            call = "" if is_property else f"({', '.join(parameters(each))})"
            returned = f" -> {ast.unparse(each.returns)}" if each.returns else ""
            words = prose(ast.get_docstring(each))
            entry = f"`{each.name}{call}{returned}`" + (f": {words}" if words else "")
            members.append("- " + textwrap.indent(entry, "  ").lstrip())
    if len(lines) == 1:
        lines[0] += " ..."
    return [code("\n".join(lines)), prose(ast.get_docstring(node)), "\n".join(members)]


def definition(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def parameters(node: ast.FunctionDef) -> list[str]:
    """Split at the commas that are outside brackets."""
    parts = [""]
    for piece in ast.unparse(node.args).split(", "):
        is_open = sum(map(parts[-1].count, "[(")) > sum(map(parts[-1].count, "])"))
        parts += [f"{parts.pop()}, {piece}"] if is_open else [piece]
    return [re.sub(r"(: [^=]+)=", r"\1 = ", part) for part in parts if part not in UNLISTED]


def signature(function, width: int = WIDTH) -> str:
    node = definition(function)
    returned = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    text = f"def {node.name}({', '.join(parameters(node))}){returned}: ..."
    if len(text) > width:
        listed = "".join(f"    {each},\n" for each in parameters(node))
        text = f"def {node.name}(\n{listed}){returned}: ..."
    return text


def prose(docstring: str | None) -> str:
    """A docstring as Markdown: examples become code, and a section's entries become a list."""
    blocks = []
    for block in inspect.cleandoc(docstring or "").split("\n\n"):
        if section := re.match(r"([A-Z][\w ]*):\n(?=\s)", block):
            blocks.append(f"**{section[1]}**")
            block = block[section.end() :]
        is_code = section[1] == "Example" if section else block.startswith("    ")
        block = textwrap.dedent(block)
        if is_code:
            block = code(block)
        elif section:
            block = re.sub(r"^([*\w][*\w, ]*): ", r"- `\1`: ", block, flags=re.MULTILINE)
            block = re.sub(r"^ +", "  ", block, flags=re.MULTILINE)
        blocks.append(block)
    return "\n\n".join(blocks)


def code(text: str) -> str:
    """Not marked as Python, which the tests would run and ruff would format."""
    return f"```text\n{text}\n```"


PAGES = {"api.md": api_page, "metrics.md": metrics_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make(), "utf-8")
