"""koeval score, compare and correlate."""

from typing import Annotated

from typer import Option

from koeval._cli.options import (
    Files,
    Format,
    FormatOption,
    GateOptions,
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
    gating: GateOptions,
    inputs: InputOptions,
) -> None:
    """Score one or more systems.

    \b
    Examples:
      koeval score replies.jsonl --task dialog --lang ko
      koeval score new.csv -r answers.csv -m chrf --fail-if-worse old.json
    """
    from koeval._cli import running

    running.score(files, inputs, run, tokenizer, output, gating)


def compare(
    files: Files,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    output: OutputOptions,
    gating: GateOptions,
    inputs: InputOptions,
    baseline: Annotated[str | None, Option(metavar="NAME", help="If not the first system.")] = None,
) -> None:
    """Test each system's difference from a baseline. The files may be saved results.

    \b
    Examples:
      koeval compare summaries.jsonl --task summarization --report report.html
      koeval compare base.txt tuned.txt -r answers.txt -m chrf -m bleu
    """
    from koeval._cli import running

    running.score(files, inputs, run, tokenizer, output, gating, compared=True, baseline=baseline)


def correlate(
    files: Files,
    human: Annotated[str, Option(metavar="COLUMN", help="The column of ratings.")],
    run: RunOptions,
    tokenizer: TokenizerOptions,
    inputs: InputOptions,
    format: FormatOption = Format.table,
) -> None:
    """Correlate metrics with human ratings.

    \b
    Example:
      koeval correlate rated.csv --human rating -m koscore -m chrf
    """
    from koeval._cli import running

    running.correlate(files, inputs, run, tokenizer, human, format)
