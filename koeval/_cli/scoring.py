"""koeval score, compare and correlate."""

from typing import Annotated

from typer import Option

from koeval._cli.options import (
    Files,
    Format,
    FormatOption,
    InputOptions,
    OutputOptions,
    RunOptions,
    TokenizerOptions,
)


def score(
    files: Files,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    output: OutputOptions,
    inputs: InputOptions,
) -> None:
    """Score one or more systems."""
    from koeval._cli import running

    running.score(files, inputs, run, tokenizer, output)


def compare(
    files: Files,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    output: OutputOptions,
    inputs: InputOptions,
    baseline: Annotated[str | None, Option(metavar="NAME", help="If not the first system.")] = None,
) -> None:
    """Test each system's difference from a baseline. The files may be saved results."""
    from koeval._cli import running

    running.score(files, inputs, run, tokenizer, output, compared=True, baseline=baseline)


def correlate(
    files: Files,
    human: Annotated[str, Option(metavar="COLUMN", help="The column of ratings.")],
    run: RunOptions,
    tokenizer: TokenizerOptions,
    inputs: InputOptions,
    format: FormatOption = Format.table,
) -> None:
    """Correlate metrics with human ratings."""
    from koeval._cli import running

    running.correlate(files, inputs, run, tokenizer, human, format)
