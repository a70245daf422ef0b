"""koeval tokenize, explain and metrics."""

from typing import Annotated

from typer import Argument, Option

from koeval._cli.options import Lang, Modes, Nli, Plugins, TokenizerOptions
from koeval._cli.plugins import load_plugins

Json = Annotated[str, Option("--format", metavar="table|json", help="What to print.")]


def tokenize(
    text: Annotated[str, Argument(metavar="TEXT")],
    tokenizer: TokenizerOptions,
    mode: Modes = None,
    format: Json = "table",
) -> None:
    """Show a text in each mode, and what the cap drops."""
    from koeval._cli import showing

    showing.tokens(text, mode, tokenizer.keywords(), format)


def explain(
    prediction: Annotated[str, Argument(metavar="PREDICTION")],
    tokenizer: TokenizerOptions,
    references: Annotated[list[str] | None, Argument(metavar="[REFERENCE]...")] = None,
    metric: Annotated[
        str | None,
        Option("--metric", "-m", metavar="SPEC", help="koscore; faithfulness with a source alone."),
    ] = None,
    source: Annotated[str | None, Option(metavar="TEXT", help="The document or prompt.")] = None,
    nli: Nli = False,
    format: Json = "table",
    lang: Lang = "en",
    plugin: Plugins = None,
) -> None:
    """Show one text's score with its claims, edits, matches or flags.

    \b
    Example:
      koeval explain "매출은 50억 원이다." --source "올해 매출은 30억 원이다."
    """
    from koeval._api import explain, explained_by_default
    from koeval._cli import showing

    load_plugins(plugin)
    metric = metric or explained_by_default(references or None, source)
    options = tokenizer.keywords()
    found = explain(prediction, references or None, metric, source=source, nli=nli, **options)
    showing.explanation(prediction, metric, found, format, lang)


def metrics(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Only these.")] = None,
    format: Annotated[
        str, Option("--format", metavar="table|json|markdown", help="What to print.")
    ] = "table",
    lang: Lang = "en",
    plugin: Plugins = None,
) -> None:
    """List the metrics, or show the cards of those named: range, use, limits and options."""
    from koeval._cli import catalogue

    load_plugins(plugin)
    catalogue.show(names or [], format, lang)
