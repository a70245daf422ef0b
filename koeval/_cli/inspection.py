"""The work of tokenize, explain and metrics."""

import dataclasses
import math
import typing
from typing import Any, Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from koeval._api import Explanation
from koeval._errors import printable, unknown
from koeval._output import terminal
from koeval._output.findings import around, evidence_label, kind_name
from koeval._output.language import Speaker
from koeval._output.legend import direction
from koeval._output.tables import Grid
from koeval._record import signature_fields
from koeval._saved.storage import to_json
from koeval._text.analysis import Token
from koeval._text.analyzer import AnalysisCache
from koeval._text.jamo import readable
from koeval._text.tokenizer import MODES, TextView, Tokenizer
from koeval._text.validation import checked_text
from koeval.metrics._base import Metric
from koeval.metrics._options import as_written, option_types
from koeval.metrics._registry import lookup, registered, request, usual_names

_DIRECTIONS = {True: "higher is better", False: "lower is better", None: "no direction"}
_NAME_CELLS = 16
_ARROWS = {True: "↑", False: "↓", None: " "}


def require_format(format: str, *others: str) -> None:
    if format not in ("table", "json", *others):
        raise unknown("format", format, ("table", "json", *others))


def tokens(text: str, modes: list[str] | None, options: dict[str, Any], format: str) -> None:
    require_format(format)
    cache = AnalysisCache()
    by_mode = {}
    for mode in modes or MODES:
        view = TextView(Tokenizer(mode, **options), cache)
        cleaned = view.clean([checked_text(text, "The text")])
        [by_mode[mode]] = view.tokens(cleaned, dropped=mode == "capped")
    if format == "json":
        kept = {mode: [t.form for t in found if t.kept] for mode, found in by_mode.items()}
        dropped = [token.form for token in by_mode.get("capped", ()) if not token.kept]
        print(to_json({"tokens": kept, "dropped_by_cap": dropped}))
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for mode, found in by_mode.items():
        table.add_row(mode, Text(" ").join(map(_shown, found)))
    console = Console()
    console.print(table)
    if "capped" in by_mode:
        console.print(Text("\n(Parentheses) mark what the cap dropped.", "dim"))


def _shown(token: Token) -> Text:
    form = printable(readable(token.form) if token.tag else token.form)
    return Text(form) if token.kept else Text(f"({form})", "dim red")


def explanation(prediction: str, spec: str, found: Explanation, format: str, lang: str) -> None:
    require_format(format)
    if format == "json":
        print(to_json(found._asdict() | {"notes": [note._asdict() for note in found.notes]}))
        return
    say, card = Speaker(lang), request(spec).metric.describe()
    parts = [[name, _rounded(value)] for name, value in found.parts.items()]
    blocks: list[terminal.Block] = [Grid([spec, _rounded(found.value)], parts)]
    if not parts:
        blocks = [f"{spec}  {_rounded(found.value)}", ""]
    rows = [[note.kind, readable(note.text), readable(note.reference)] for note in found.notes]
    table = Grid(["", say("output"), say("reference")], rows, 3)
    if card.family == "summary" or card.reports_findings or table.width > Console().width:
        label = evidence_label(card.family, say)
        for note, (kind, text, reference) in zip(found.notes, rows, strict=True):
            before, after = around(prediction, note.text, note.start)
            text = f"{before}«{text}»{after}" if before or after else text
            is_quoted = note.end > note.start or note.text in prediction  # a judge's reason is not
            lines = [(say("output") if is_quoted else say("note"), text), (label, reference)]
            blocks += [terminal.Quote(kind_name(kind, say), [one for one in lines if one[1]]), ""]
    elif rows:
        blocks.append(table)
    about = say.about(signature_fields(found.signature)["metric"], card.summary)
    notes = [f"{about} {direction(card.higher_is_better, say)}"]
    if card.family == "summary":
        notes.append(say("The check misses errors: a claim that passes may still be wrong."))
    fields = found.signature.replace("|", " | ")  # so that a line breaks between them
    terminal.show([*blocks, *map(terminal.Note, [*notes, fields])])


def _rounded(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_rounded, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def metrics(names: list[str], format: str, lang: str) -> None:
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
