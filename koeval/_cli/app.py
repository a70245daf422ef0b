"""The entry point: the language, errors and exit statuses."""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import Annotated, Any, NoReturn

import typer

from koeval._cli.commands import COMMANDS
from koeval._cli.help import Command, Group
from koeval._cli.options import Lang, expanded
from koeval._util.errors import InputError, checked_language, hiding, os_reason
from koeval._util.messages import _, language, speaking
from koeval._util.progress import tell
from koeval._version import __version__

# Status 1 is kept for a failed gate.
_BAD_INPUT = 2
_CRASH = 3
_CLOSED_PIPE = 141  # as a shell reports it
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Typer does not export this class, and its module differs between Typer's releases.
_UsageError: Any = typer.BadParameter.__base__

app = typer.Typer(
    cls=Group,
    help=_("Evaluate Korean text generation, by words or by morphemes."),
    epilog="koeval compare summaries.jsonl --task summarization --report report.html",
    invoke_without_command=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for function, description, examples in COMMANDS:
    app.command(cls=Command, help=description, epilog="\n".join(examples))(expanded(function))


@app.callback()
def koeval(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help=_("Show the version."))] = False,
    lang: Lang = "en",
) -> None:
    if version:
        print(f"koeval {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help(), file=sys.stderr)
        raise typer.Exit(_BAD_INPUT)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # We own the process, and it makes few cycles, so collect rarely.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # On Windows, a pipe would use a code page.
            stream.reconfigure(
                errors="backslashreplace", encoding=None if stream.isatty() else "utf-8"
            )
    # --lang and --mask are read before the other options, because they also apply to their errors.
    given = sys.argv[1:] if arguments is None else arguments
    options = list(takewhile(lambda word: word != "--", given))
    with speaking(_language_among(options)), hiding(_mask_among(options)):
        _stop(*_run(arguments))


def _language_among(options: list[str]) -> str:
    words = [part for word in options for part in word.split("=", 1)]
    return next((value for name, value in reversed([*pairwise(words)]) if name == "--lang"), "en")


def _mask_among(options: list[str]) -> Callable[[str], str] | None:
    if "--mask" not in options:
        return None
    from koeval._masking import mask_text  # slow to import

    return mask_text


def _run(arguments: list[str] | None) -> tuple[int, str]:
    """The exit status, and an error message or ""."""
    if sys.stdout is None:
        return _BAD_INPUT, _("Standard output is closed.")
    try:
        try:
            checked_language(language.get())
            return app(arguments, prog_name="koeval", standalone_mode=False) or 0, ""
        finally:
            sys.stdout.flush()
    except InputError as error:
        return _BAD_INPUT, str(error)
    except _UsageError as error:
        command = error.ctx.command_path if error.ctx else "koeval"
        return _BAD_INPUT, _misuse(error) + " " + _("See {command} --help.", command=command)
    except BrokenPipeError:
        return _CLOSED_PIPE, ""
    except OSError as error:
        return _BAD_INPUT, os_reason(error) + (f": {error.filename}." if error.filename else ".")
    except SystemExit as exit:
        if isinstance(exit.__context__, BrokenPipeError):  # Typer and Rich would exit with 1.
            return _CLOSED_PIPE, ""
        raise
    except Exception:
        for line in traceback.format_exc().splitlines():
            tell(line)
        return _CRASH, _("koeval stopped unexpectedly. Please report it, with the lines above.")


def _misuse(error: Any) -> str:
    """Typer's own messages are in English only, so the common ones are worded here."""
    kind = type(error).__name__
    if kind == "NoSuchOption":
        message = _("No such option: {name}.", name=error.option_name)
        if error.possibilities:
            message += " " + _("Did you mean {name!r}?", name=error.possibilities[0])
        return message
    if kind == "BadOptionUsage":
        return _("{name} lacks its value, or takes none.", name=error.option_name)
    if (parameter := getattr(error, "param", None)) is None:
        return str(error.format_message())
    name = parameter.metavar if parameter.param_type_name == "argument" else parameter.opts[0]
    if kind == "MissingParameter":
        return _("Missing {name}.", name=name.removesuffix("..."))
    if choices := getattr(type(parameter.default), "__members__", None):
        return _("{name} takes one of {choices}.", name=name, choices=", ".join(choices))
    if isinstance(parameter.default, int):
        return _("{name} takes a whole number.", name=name)
    return str(error.format_message())


def _stop(status: int, message: str) -> NoReturn:
    if message:
        with suppress(OSError):
            tell(_("Error: {text}", text=message))
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would flush again as it exits, and print a second error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
