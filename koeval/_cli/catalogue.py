"""Prints the metrics' cards."""

import dataclasses
import math
import typing
from typing import Any, Literal

from rich.console import Console
from rich.text import Text

from koeval._cli.showing import require_format
from koeval._errors import printable
from koeval._output import terminal
from koeval._output.language import Speaker
from koeval._saved.storage import to_json
from koeval.metrics._base import Metric
from koeval.metrics._options import as_written, option_types
from koeval.metrics._registry import lookup, registered, usual_names

_DIRECTIONS = {True: "higher is better", False: "lower is better", None: "no direction"}
_NAME_CELLS = 16
_ARROWS = {True: "↑", False: "↓", None: " "}


def show(names: list[str], format: str, lang: str) -> None:
    require_format(format, "markdown")
    say = Speaker(lang)
    cards = list(map(_card, [lookup(name)[0] for name in names] or registered()))
    if format == "json":
        print(to_json(cards))
    elif format == "markdown":
        print("\n".join(map(_markdown, cards)), end="")
    elif names:
        terminal.show(block for card in cards for block in (_whole(card, say), ""))
    else:
        _list(cards, say)


def _list(cards: list[dict[str, Any]], say: Speaker) -> None:
    console = Console()
    names = [", ".join(card["names"]) for card in cards]
    for name, card in zip(names, cards, strict=True):
        line = Text.assemble(
            (name.ljust(_NAME_CELLS), "bold"),
            f" {_ARROWS[card['higher_is_better']]} {printable(_summary(card, say))}",
        )
        console.print(line, no_wrap=True, overflow="ellipsis")
    note = say("↑ higher is better, ↓ lower is better. koeval metrics NAME says more.")
    terminal.show(["", terminal.Note(note)])


def _whole(card: dict[str, Any], say: Speaker) -> terminal.Quote:
    fields = {
        "summary": _summary(card, say),
        "range": _facts(card),
        "use": card["use"],
        "limits": card["limits"],
        "options": "; ".join(card["options"]),
    }
    return terminal.Quote(", ".join(card["names"]), [each for each in fields.items() if each[1]])


def _summary(card: dict[str, Any], say: Speaker) -> str:
    return say.about(card["name"].removesuffix("N"), card["summary"])


def _card(cls: type[Metric]) -> dict[str, Any]:
    defaults = {each.name: each.default for each in dataclasses.fields(cls)}
    options = [_option(name, defaults[name], hint) for name, hint in option_types(cls).items()]
    card = cls.card
    kept = ("name", "family", "summary", "use", "limits", "range", "higher_is_better", "needs")
    described = {name: getattr(card, name) for name in kept}
    return described | {
        "names": usual_names(cls),
        "mode": card.mode or card.unit,
        "options": options,
    }


def _option(name: str, default: object, hint: Any) -> str:
    """With the default first."""
    choices = typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
    values = dict.fromkeys(map(as_written, [default, *choices]))
    return f"{name}={'|'.join(values)}"


def _facts(card: dict[str, Any]) -> str:
    low, high = card["range"]
    span = f"{low:g} and up" if math.isinf(high) else f"{low:g} to {high:g}"
    span = "any number" if math.isinf(low) else span
    needs = " and ".join(card["needs"]) or "predictions alone"
    return f"{span}; {_DIRECTIONS[card['higher_is_better']]}; unit: {card['mode']}; needs {needs}"


def _markdown(card: dict[str, Any]) -> str:
    lines = [f"### {', '.join(card['names'])}", "", card["summary"].replace("<", r"\<"), ""]
    lines += [f"- Range: {_facts(card)}.", f"- Use: {card['use']}", f"- Limits: {card['limits']}"]
    if card["options"]:
        lines.append("- Options: " + ", ".join(f"`{option}`" for option in card["options"]))
    return "\n".join(lines) + "\n"
