"""The entry point."""

import io
import sys
from typing import Annotated

import typer

from koeval._cli import fitting, inspecting, scoring
from koeval._cli.options import expanded
from koeval._errors import InputError, printable
from koeval._version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    scoring.score,
    scoring.compare,
    scoring.correlate,
    inspecting.tokenize,
    inspecting.explain,
    inspecting.metrics,
    fitting.fit,
):
    app.command()(expanded(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"koeval {__version__}")
        raise typer.Exit


@app.callback()
def koeval(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Evaluate Korean text generation, by words or by morphemes."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would be in a code page
            stream.reconfigure(
                errors="backslashreplace", encoding=None if stream.isatty() else "utf-8"
            )
    try:
        app(arguments, prog_name="koeval")
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
