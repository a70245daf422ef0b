"""The work of tokenize, explain and metrics."""

import dataclasses
import math
import typing
from typing import Any, Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from koeval._api import Explanation
from koeval._output import terminal
from koeval._output.findings import around, evidence_label, kind_name
from koeval._output.legend import direction, metric_summary
from koeval._output.tables import mode_name
from koeval._output.terminal import Grid
from koeval._saved.storage import to_json
from koeval._text.analysis import Token
from koeval._text.analyzer import AnalysisCache
from koeval._text.jamo import readable
from koeval._text.tokenizer import MODES, TextView, Tokenizer
from koeval._text.validation import checked_text
from koeval._util.errors import shown, unknown
from koeval._util.messages import _, join, translate
from koeval.metrics._base import NEEDS, Metric
from koeval.metrics._options import as_written, option_types
from koeval.metrics._registry import lookup, registered, request, usual_names

_NAME_CELLS = 16
_ARROWS = {True: "↑", False: "↓", None: " "}


def require_format(format: str, *others: str) -> None:
    if format not in ("table", "json", *others):
        raise unknown(_("format"), format, ("table", "json", *others))


def tokens(text: str, modes: list[str] | None, options: dict[str, Any], format: str) -> None:
    require_format(format)
    cache = AnalysisCache()
    by_mode = {}
    for mode in modes or MODES:
        view = TextView(Tokenizer(mode, **options), cache)
        cleaned = view.clean([checked_text(text, _("The text"))])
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
        table.add_row(mode, Text(" ").join(map(_token_text, found)))
    console = Console()
    console.print(table)
    if "capped" in by_mode:
        console.print(Text("\n" + shown(_("(Parentheses) mark what the cap dropped.")), "dim"))


def _token_text(token: Token) -> Text:
    form = shown(readable(token.form) if token.tag else token.form)
    return Text(form) if token.kept else Text(f"({form})", "dim red")


def explanation(prediction: str, spec: str, found: Explanation, format: str) -> None:
    require_format(format)
    if format == "json":
        print(to_json(found._asdict() | {"notes": [note._asdict() for note in found.notes]}))
        return
    metric = request(spec).metric
    card = metric.describe()
    parts = [[name, _rounded(value)] for name, value in found.parts.items()]
    blocks: list[terminal.Block] = [Grid([spec, _rounded(found.value)], parts)]
    if not parts:
        blocks = [f"{spec}  {_rounded(found.value)}", ""]
    rows = [
        [kind_name(note.kind), readable(translate(note.text)), readable(translate(note.reference))]
        for note in found.notes
    ]
    table = Grid(["", _("output"), _("reference")], rows, 3)
    if card.family == "summary" or card.reports_findings or table.width > Console().width:
        label = evidence_label(card.family)
        for note, (kind, text, reference) in zip(found.notes, rows, strict=True):
            before, after = around(prediction, note.text, note.start)
            text = f"{before}«{text}»{after}" if before or after else text
            is_quoted = note.end > note.start or note.text in prediction  # a judge's reason is not
            lines = [(_("output") if is_quoted else _("note"), text), (label, reference)]
            blocks += [terminal.Quote(kind, [one for one in lines if one[1]]), ""]
    elif rows:
        blocks.append(table)
    notes = [metric_summary(metric) + " " + direction(card.higher_is_better)]
    if card.family == "summary":
        notes.append(_("The check misses errors: a claim that passes may still be wrong."))
    fields = found.signature.replace("|", " | ")  # so that a line breaks between them
    terminal.show([*blocks, *map(terminal.Note, [*notes, fields])])


def _rounded(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_rounded, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def metrics(names: list[str], format: str) -> None:
    require_format(format, "markdown")
    cards = list(map(_card, [lookup(name)[0] for name in names] or registered()))
    if format == "json":
        print(to_json(cards))
    elif format == "markdown":
        print("\n".join(map(_markdown, cards)), end="")
    elif names:
        terminal.show(block for card in cards for block in (_whole(card), ""))
    else:
        _list(cards)


def _list(cards: list[dict[str, Any]]) -> None:
    console = Console()
    names = [", ".join(card["names"]) for card in cards]
    for name, card in zip(names, cards, strict=True):
        line = Text.assemble(
            (name.ljust(_NAME_CELLS), "bold"),
            f" {_ARROWS[card['higher_is_better']]} {shown(card['summary'])}",
        )
        console.print(line, no_wrap=True, overflow="ellipsis")
    note = _("↑ higher is better, ↓ lower is better. koeval metrics NAME says more.")
    terminal.show(["", terminal.Note(note)])


def _whole(card: dict[str, Any]) -> terminal.Quote:
    fields: list[tuple[str, str]] = [
        (_("summary"), card["summary"]),
        (_("range"), _facts(card)),
        (_("use"), card["use"]),
        (_("limits"), card["limits"]),
        (_("options"), "; ".join(card["options"])),
    ]
    return terminal.Quote(", ".join(card["names"]), [each for each in fields if each[1]])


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
    """An option with its possible values, the default first."""
    choices = typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
    values = dict.fromkeys(map(as_written, [default, *choices]))
    return f"{name}={'|'.join(values)}"


def _facts(card: dict[str, Any]) -> str:
    low, high = card["range"]
    if math.isinf(low):
        span = _("any number")
    elif math.isinf(high):
        span = _("{low:g} and up", low=low)
    else:
        span = _("{low:g} to {high:g}", low=low, high=high)
    return _(
        "{span}. {direction} Unit: {mode}. Needs: {needs}.",
        span=span,
        direction=direction(card["higher_is_better"]),
        mode=mode_name(card["mode"]),
        needs=join(", ", (NEEDS[need] for need in card["needs"])) or _("predictions alone"),
    )


def _markdown(card: dict[str, Any]) -> str:
    summary = shown(card["summary"]).replace("<", r"\<")
    facts = [
        _("Range: {text}", text=_facts(card)),
        _("Use: {text}", text=card["use"]),
        _("Limits: {text}", text=card["limits"]),
    ]
    if card["options"]:
        facts.append(_("Options: {text}", text=", ".join(f"`{each}`" for each in card["options"])))
    heading = f"### {', '.join(card['names'])}"
    return "\n".join([heading, "", summary, "", *(f"- {shown(fact)}" for fact in facts)]) + "\n"
