"""koeval fit."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from koeval._cli.options import Files, InputOptions, TokenizerOptions


def fit(
    spec: Annotated[
        str,
        Argument(
            metavar="KIND",
            help="bleurt, ngram, adversarial or baseline (for BERTScore), with any options as in "
            "a metric's spec: ngram@word:order=4.",
        ),
    ],
    files: Files,
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help="Where to save it.")],
    tokenizer: TokenizerOptions,
    inputs: InputOptions,
    human: Annotated[str, Option(metavar="COLUMN", help="For bleurt: the ratings.")] = "human",
    fakes: Annotated[
        str | None, Option(metavar="FILE", help="For adversarial: fakes, in place of corruptions.")
    ] = None,
) -> None:
    """Fit a model to your texts or ratings."""
    from koeval._cli import running

    running.fit(spec, files, output, inputs, tokenizer, human, fakes)
