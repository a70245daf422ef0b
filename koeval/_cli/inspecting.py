"""koeval tokenize, explain and metrics."""

from typing import Annotated

from typer import Argument, Option

from koeval._cli.options import Modes, TokenizerOptions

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
    metric: Annotated[str, Option("--metric", "-m", metavar="SPEC")] = "koscore",
    source: Annotated[str | None, Option(metavar="TEXT", help="The document or prompt.")] = None,
    format: Json = "table",
) -> None:
    """Show one text's score with its edits, matches or flags."""
    from koeval._api import explain
    from koeval._cli import showing

    found = explain(prediction, references or None, metric, source=source, **tokenizer.keywords())
    showing.explanation(metric, found, format)


def metrics(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Only these.")] = None,
    format: Annotated[
        str, Option("--format", metavar="table|json|markdown", help="What to print.")
    ] = "table",
) -> None:
    """List the metrics: range, direction, use, limits and options."""
    from koeval._cli import catalogue

    catalogue.show(names or [], format)
