"""Write the generated pages: api.md from the docstrings, and the end of metrics.md from the cards.

Run `python docs/make_reference.py` after you change a public docstring or a card.
"""

import dataclasses
import functools
import inspect
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import koeval

DOCS = Path(__file__).parent
MODULES = [koeval, koeval.integrations, koeval.metrics, koeval.decoding]
WIDTH = 100
FIRST = ["evaluate", "compute", "compare"]
SHARE_KEYWORDS = ["compute", "compare", "correlate", "explain", "sample"]
API_HEAD = """# Python API

`python docs/make_reference.py` makes this page from the docstrings. `help()` also shows types and
examples. A signature that ends in `...` also takes some or all of the keywords of `evaluate`.

Each built-in metric has a class in `koeval.metrics`, whose keywords are its [options](metrics.md).
"""
FAMILIES = {
    "summary": "Summaries and claims",
    "meaning": "Meaning and content",
    "overlap": "Overlap",
    "edit": "Edits",
    "diversity": "Diversity",
    "model": "Models",
    "fluency": "Fluency",
    "check": "Checks",
    "label": "Classification",
}
ARROWS = {True: "", False: " ↓", None: " ↔"}
SHARED_BY = 3  # an option that so many metrics have is listed once


def metrics_page() -> str:
    """In a new process, where only the built-in metrics are registered."""
    command = [sys.executable, "-X", "utf8", "-m", "koeval", "metrics", "--format", "json"]
    cards = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    shared = shared_options(cards)
    listed = {option for options in shared.values() for option in options}
    blocks = [(DOCS / "metrics.md").read_text("utf-8").partition("\n### ")[0].strip()]
    for family in [*FAMILIES, None]:
        own = [c for c in cards if FAMILIES.get(c["family"]) == FAMILIES.get(family)]
        rows = [metric_row(card, listed) for card in own]
        header = ["Metric", "Measures", "Limits", "Unit", "Needs"]
        blocks += [f"### {FAMILIES.get(family, 'Others')}", table(header, rows)] if rows else []
    rows = [[quoted(options), ", ".join(names)] for names, options in shared.items()]
    return "\n\n".join([*blocks, "### Shared options", table(["Options", "Metrics"], rows)]) + "\n"


def shared_options(cards: list[dict]) -> dict[tuple[str, ...], list[str]]:
    """The common options, by the names of the metrics that have them."""
    shared: dict[tuple[str, ...], list[str]] = {}
    for option in dict.fromkeys(option for card in cards for option in card["options"]):
        names = tuple(card["name"] for card in cards if option in card["options"])
        if len(names) >= SHARED_BY:
            shared.setdefault(names, []).append(option)
    return shared


def metric_row(card: dict, shared: set[str]) -> list[str]:
    low, high = card["range"]
    about = card["summary"]
    if low is None:
        about += " Any number."
    elif (low, high) != (0, 1):
        about += f" From {low:g} " + ("up." if high is None else f"to {high:g}.")
    if options := [option for option in card["options"] if option not in shared]:
        about += " " + quoted(options)
    names = quoted(card["names"]) + ARROWS[card["higher_is_better"]]
    return [names, about, card["limits"], card["mode"], ", ".join(card["needs"])]


def quoted(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([re.sub(r"([|<])", r"\\\1", cell) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def api_page() -> str:
    blocks = [API_HEAD.strip()]
    for module in MODULES:
        first = [name for name in FIRST if name in module.__all__]
        found = [(name, getattr(module, name)) for name in dict.fromkeys(first + module.__all__)]
        blocks.append(f"## {module.__name__}")
        for name, each in sorted(found, key=lambda pair: inspect.isclass(pair[1])):
            if inspect.isfunction(each):
                arguments = parameters(each)
                if module is koeval and name in SHARE_KEYWORDS:
                    arguments = without_shared(arguments)
                blocks += [f"### {name}", call(name, arguments), prose(each.__doc__)]
            elif inspect.isclass(each) and not hasattr(each, "card"):
                blocks += [f"### {name}", *described_class(each)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def without_shared(arguments: list[str]) -> list[str]:
    """Leaves out the keywords that `evaluate` has too."""
    shared, keywords = parameters(koeval.evaluate), arguments.index("*") + 1
    return [*arguments[:keywords], *(a for a in arguments[keywords:] if a not in shared), "..."]


def described_class(cls: type) -> list[str]:
    members, undescribed = [], []
    for name, member in vars(cls).items():
        is_property = isinstance(member, property | functools.cached_property)
        if name.startswith("_") or not (is_property or inspect.isroutine(member)):
            continue
        name += "" if is_property else f"({', '.join(parameters(getattr(cls, name)))})"
        if words := prose(member.__doc__):
            members.append(f"- `{name}`: {' '.join(words.split())}")
        else:
            undescribed.append(name)
    members += [f"- {quoted(undescribed)}"] if undescribed else []
    about = cls.__doc__ if not cls.__doc__.startswith(f"{cls.__name__}(") else ""
    is_data = dataclasses.is_dataclass(cls) or issubclass(cls, tuple)
    has_signature = (is_data and not inspect.isabstract(cls)) or "Args:" in about
    signature = call(cls.__name__, parameters(cls)) if has_signature else ""
    return [signature, prose(about), "\n".join(members)]


def parameters(function) -> list[str]:
    """With their defaults, and without their types."""
    found = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(name[0] == "*" for name in found):
            found.append("*")
        is_plain = each.default is each.empty or isinstance(each.default, str | int | float | None)
        shown = each.replace(annotation=each.empty, default=each.default if is_plain else ...)
        found += [str(shown).replace("=Ellipsis", "=...")] if each.name != "self" else []
    return found


def call(name: str, arguments: list[str]) -> str:
    return code(textwrap.fill(f"{name}({', '.join(arguments)})", WIDTH, subsequent_indent="    "))


def prose(docstring: str | None) -> str:
    """A docstring as Markdown, without its examples. Its arguments become a list."""
    blocks = []
    for block in inspect.cleandoc(docstring or "").split("\n\n"):
        title, _, body = block.partition(":\n")
        if title == "Args":
            body = re.sub(r"^    ([*\w][*\w, ]*): ", r"- `\1`: ", body, flags=re.MULTILINE)
            blocks.append(re.sub(r"^ +", "  ", body, flags=re.MULTILINE))
        elif title in ("Returns", "Raises"):
            blocks.append(f"{title}: {' '.join(body.split())}")
        elif title != "Example" and block != "The other arguments are those of `evaluate`.":
            blocks.append(code(textwrap.dedent(block)) if block.startswith("    ") else block)
    return "\n\n".join(blocks)


def code(text: str) -> str:
    """Not marked as Python, which the tests would run and ruff would format."""
    return f"```text\n{text}\n```"


PAGES = {"api.md": api_page, "metrics.md": metrics_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make(), "utf-8")
