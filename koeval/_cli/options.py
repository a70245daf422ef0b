"""The groups of options that commands share."""

import dataclasses
import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from koeval._errors import InputError, shortened

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet, text, a folder of JSON, or - for "
        "standard input. Each is a system, unless it has a system column.",
    ),
]
Modes = Annotated[
    list[str] | None,
    Option(
        "--mode",
        metavar="MODE",
        help="word, morpheme, capped, content, syllable, jamo or pretokenized. Repeat it to see "
        "several side by side.",
    ),
]
Nli = Annotated[
    bool, Option("--nli", help="Check summaries with an inference model too. Needs [neural].")
]
Lang = Annotated[str, Option(metavar="en|ko", help="The language of what people read.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="Run this Python file, which registers your metrics."),
]


class Format(str, Enum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


FormatOption = Annotated[Format, Option("--format", help="What to print.")]


def _column(what: str, *names: str) -> Any:
    return Option(*names, metavar="NAME", help=f"The column or field path of {what}.")


@dataclass
class InputOptions:
    references: Annotated[
        list[str] | None,
        Option("--references", "-r", metavar="FILE", help="Joined on ids. Repeat it for more."),
    ] = None
    sources: Annotated[str | None, Option(metavar="FILE", help="Documents or prompts.")] = None
    prediction_column: Annotated[list[str] | None, _column("predictions; repeat for systems")] = (
        None
    )
    reference_column: Annotated[list[str] | None, _column("references; may be repeated")] = None
    source_column: Annotated[str | None, _column("sources")] = None
    id_column: Annotated[str | None, _column("ids")] = None
    system_column: Annotated[str | None, _column("system names")] = None
    group_column: Annotated[
        str | None,
        _column("documents, whose rows are resampled together", "--group-column", "--group"),
    ] = None
    turns: Annotated[
        str, Option(metavar="last|all", help="Which replies of a conversation to score.")
    ] = "last"
    records: Annotated[str | None, Option(metavar="PATH", help="The list of rows in JSON.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or CP949.")
    ] = None


@dataclass
class TokenizerOptions:
    particle_cap: Annotated[
        str | None,
        Option(metavar="N", help="Particles a text keeps in capped mode: 1, or none for all."),
    ] = None
    ending_cap: Annotated[str | None, Option(metavar="N", help="The same for endings.")] = None
    cap_by: Annotated[
        str | None, Option(metavar="WHAT", help="class (the default), or form to cap each form.")
    ] = None
    analyzer: Annotated[str | None, Option(metavar="NAME", help="kiwi (the default) or mecab.")] = (
        None
    )
    user_dictionary: Annotated[
        str | None, Option(metavar="FILE", help="Words for Kiwi to keep whole.")
    ] = None
    unwrap: Annotated[
        bool, Option(help="Take off a chat model's reasoning, Markdown and announcements.")
    ] = True

    def keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"particle_cap", "ending_cap"}:
            try:
                given[name] = None if given[name].lower() == "none" else int(given[name])
            except ValueError:
                cap = shortened(given[name])
                raise InputError(f"{name} must be a whole number or none, not {cap}.") from None
        return given


@dataclass
class RunOptions:
    task: Annotated[
        str | None,
        Option(
            help="summarization, dialog, qa, translation, asr or classification.", metavar="NAME"
        ),
    ] = None
    metric: Annotated[
        list[str] | None,
        Option("--metric", "-m", metavar="SPEC", help="name[@mode][:key=value,...]; repeatable."),
    ] = None
    mode: Modes = None
    profile: Annotated[
        str | None, Option(metavar="NAME", help="malpyeong, dacon, korquad or sacrebleu-ko-mecab.")
    ] = None
    nli: Nli = False
    plugin: Plugins = None
    cache: Annotated[
        bool, Option(help="Keep analyses and models' answers on disk, and use them again.")
    ] = True
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what a judge would be asked, and send nothing.")
    ] = False
    intervals: Annotated[bool, Option(help="Give 95% intervals.")] = True
    resamples: Annotated[int, Option(metavar="N", help="For intervals and tests.")] = 1000
    seed: Annotated[int, Option(metavar="N", help="For the resampling.")] = 0
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None


@dataclass
class OutputOptions:
    format: FormatOption = Format.table
    all: Annotated[bool, Option("--all", help="Print every metric, with intervals and tests.")] = (
        False
    )
    lang: Lang = "en"
    rows: Annotated[
        Path | None, Option(metavar="OUT", help="Write each row's values: .csv, .xlsx, .jsonl, ...")
    ] = None
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write the report.")] = None
    save: Annotated[
        list[Path] | None,
        Option(metavar="OUT", help="Write the result: .json, .xlsx, .csv, .md or .tex."),
    ] = None
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Also score by this column, or by length.")
    ] = None
    signatures: Annotated[bool, Option("--signatures", help="Print them under the table.")] = False


@dataclass
class GateOptions:
    fail_under: Annotated[
        list[str] | None,
        Option(metavar="SPEC=VALUE", help="Exit 1 if a score is lower. Rates are from 0 to 1."),
    ] = None
    fail_over: Annotated[
        list[str] | None, Option(metavar="SPEC=VALUE", help="Exit 1 if a score is higher.")
    ] = None
    fail_if_worse: Annotated[
        Path | None,
        Option(metavar="SAVED.json", help="Exit 1 if significantly worse than this saved result."),
    ] = None
    gate_system: Annotated[
        list[str] | None, Option(metavar="NAME", help="Hold only this system to them; repeatable.")
    ] = None


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it: with each group's fields as parameters of its own."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation
        for name, each in parameters.items()
        if dataclasses.is_dataclass(each.annotation)
    }
    flat = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, own in parameters.items()
        for each in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [own]
        )
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        made = {
            name: group(**{each.name: values.pop(each.name) for each in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**made, **values)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def load_plugins(paths: Iterable[Path] | None) -> None:
    for path in paths or ():
        name = f"koeval_plugin_{path.stem}"
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None or not path.is_file():
            raise InputError(f"--plugin takes a Python file, and {path} is none.")
        # Dataclasses and pickle look a class's module up by name.
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:  # an uncaught one would exit with 1, as a failed gate does
            raise InputError(f"The plugin {path} failed: {error!r}") from error
