"""The entry point: help, errors and exit statuses."""

import atexit
import dataclasses
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from koeval._cli import commands, options
from koeval._cli.options import expanded
from koeval._errors import InputError, printable
from koeval._version import __version__

_TOPICS = {
    options.RunOptions: "What to measure",
    options.OutputOptions: "What to show and save",
    options.GateOptions: "When to fail",
    options.InputOptions: "How to read the files",
    options.TokenizerOptions: "How to split the text",
}
_TOPIC_OF = {each.name: topic for cls, topic in _TOPICS.items() for each in dataclasses.fields(cls)}
_ORDER = ["Arguments", "Options", *_TOPICS.values()]


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records: dict[str, list[tuple[str, str]]] = {topic: [] for topic in _ORDER}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                topic = _TOPIC_OF.get(parameter.name or "", "Options")
                records["Arguments" if is_argument else topic].append(record)
        for topic in filter(records.get, _ORDER):
            with formatter.section(topic):
                formatter.write_dl(records[topic])


_BAD_INPUT = 2  # 1 is for a failed gate alone
_CLOSED_PIPE = 141  # as a shell reports it
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    commands.score,
    commands.compare,
    commands.correlate,
    commands.tokenize,
    commands.explain,
    commands.metrics,
    commands.fit,
    commands.cache,
):
    app.command(cls=GroupedCommand)(expanded(command))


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
    """Evaluate Korean text generation, by words or by morphemes.

    \b
    Example:
      koeval compare summaries.jsonl --task summarization --report report.html
    """


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is ours, and little of what it makes is garbage in cycles
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would be in a code page
            stream.reconfigure(
                errors="backslashreplace", encoding=None if stream.isatty() else "utf-8"
            )
    if sys.stdout is None:
        _stop(_BAD_INPUT, "Standard output is closed.")
    try:
        try:
            app(arguments, prog_name="koeval")
        finally:
            sys.stdout.flush()
    except InputError as error:
        _stop(_BAD_INPUT, str(error))
    except BrokenPipeError:
        _stop(_CLOSED_PIPE)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        _stop(_BAD_INPUT, f"{error.strerror or error}{where}.")
    except SystemExit as exit:
        if isinstance(exit.__context__, BrokenPipeError):  # Typer and Rich would exit with 1
            _stop(_CLOSED_PIPE)
        raise


def _stop(status: int, message: str = "") -> NoReturn:
    if message:
        with suppress(OSError):
            print(f"Error: {printable(message)}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and print a second error
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
