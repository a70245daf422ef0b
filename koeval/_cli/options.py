"""The groups of options that commands share."""

import dataclasses
import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from koeval._util.errors import InputError, shortened
from koeval._util.messages import _

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help=_(
            "CSV, TSV, xlsx, JSON, JSON Lines, Parquet, text, a folder of JSON, or - for "
            "standard input. Each is a system, unless it has a system column."
        ),
    ),
]
Modes = Annotated[
    list[str] | None,
    Option(
        "--mode",
        metavar="MODE",
        help=_(
            "word, morpheme, capped, content, syllable, jamo or pretokenized. Repeat it to see "
            "several side by side."
        ),
    ),
]
JudgeName = Annotated[
    str | None,
    Option(metavar="NAME", help=_("Check claims with a language model. Texts go to its server.")),
]
Nli = Annotated[
    bool, Option("--nli", help=_("Check summaries with an inference model too. Needs [neural]."))
]
Mask = Annotated[
    bool, Option("--mask", help=_("Hide personal data in all that is printed or written."))
]
Lang = Annotated[
    str, Option(metavar="en|ko", help=_("The language of results, warnings, errors and help."))
]
Labels = Annotated[
    list[Path] | None,
    Option(metavar="SHEET", help=_("Correct the scores by this filled sheet; repeatable.")),
]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin", metavar="FILE", help=_("Run this Python file, which registers your metrics.")
    ),
]


class Format(str, Enum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


FormatOption = Annotated[
    Format,
    Option(
        "--format", metavar="NAME", help=_("What to print: table, json, csv, markdown or latex.")
    ),
]


def _column(description: str, *names: str) -> Any:
    return Option(*names, metavar="NAME", help=description)


@dataclass
class InputOptions:
    references: Annotated[
        list[str] | None,
        Option("--references", "-r", metavar="FILE", help=_("Joined on ids. Repeat it for more.")),
    ] = None
    sources: Annotated[str | None, Option(metavar="FILE", help=_("Documents or prompts."))] = None
    prediction_column: Annotated[
        list[str] | None,
        _column(_("The column or field path of predictions; one a system.")),
    ] = None
    reference_column: Annotated[
        list[str] | None, _column(_("The column of references. It may be repeated."))
    ] = None
    source_column: Annotated[str | None, _column(_("The column of sources."))] = None
    id_column: Annotated[str | None, _column(_("The column of ids."))] = None
    system_column: Annotated[str | None, _column(_("The column of system names."))] = None
    group_column: Annotated[
        str | None,
        _column(
            _("The column of documents, whose rows are resampled together."),
            "--group-column",
            "--group",
        ),
    ] = None
    turns: Annotated[
        str, Option(metavar="last|all", help=_("Which replies of a conversation to score."))
    ] = "last"
    records: Annotated[str | None, Option(metavar="PATH", help=_("The list of rows in JSON."))] = (
        None
    )
    sheet: Annotated[str | None, Option(metavar="NAME", help=_("The sheet of a workbook."))] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help=_("If not UTF-8, UTF-16 or CP949."))
    ] = None


@dataclass
class TokenizerOptions:
    particle_cap: Annotated[
        str | None,
        Option(metavar="N", help=_("Particles a text keeps in capped mode: 1, or none for all.")),
    ] = None
    ending_cap: Annotated[str | None, Option(metavar="N", help=_("The same for endings."))] = None
    cap_by: Annotated[
        str | None, Option(metavar="WHAT", help=_("class (the default), or form to cap each form."))
    ] = None
    analyzer: Annotated[
        str | None, Option(metavar="NAME", help=_("kiwi (the default) or mecab."))
    ] = None
    user_dictionary: Annotated[
        str | None, Option(metavar="FILE", help=_("Words for Kiwi to keep whole."))
    ] = None
    unwrap: Annotated[
        bool, Option(help=_("Take off a chat model's reasoning, Markdown and announcements."))
    ] = True

    def keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"particle_cap", "ending_cap"}:
            try:
                given[name] = None if given[name].lower() == "none" else int(given[name])
            except ValueError:
                cap = shortened(given[name])
                raise InputError(
                    _("{name} must be a whole number or none, not {value}.", name=name, value=cap)
                ) from None
        return given


@dataclass
class RunOptions:
    task: Annotated[
        str | None,
        Option(
            help=_("summarization, dialog, qa, translation, asr or classification."), metavar="NAME"
        ),
    ] = None
    metric: Annotated[
        list[str] | None,
        Option(
            "--metric", "-m", metavar="SPEC", help=_("name[@mode][:key=value,...]; repeatable.")
        ),
    ] = None
    mode: Modes = None
    profile: Annotated[
        str | None,
        Option(metavar="NAME", help=_("malpyeong, dacon, korquad or sacrebleu-ko-mecab.")),
    ] = None
    nli: Nli = False
    judge: JudgeName = None
    expect: Annotated[
        Path | None,
        Option(metavar="FILE.toml", help=_("What every reply must and must not hold.")),
    ] = None
    mask: Mask = False
    plugin: Plugins = None
    cache: Annotated[
        bool, Option(help=_("Keep analyses and models' answers on disk, and use them again."))
    ] = True
    dry_run: Annotated[
        bool, Option("--dry-run", help=_("Show what a judge would be asked, and send nothing."))
    ] = False
    prices: Annotated[
        str | None,
        Option(metavar="IN,OUT", help=_("For --dry-run: prices of a million tokens in and out.")),
    ] = None
    write_batch: Annotated[
        Path | None,
        Option(metavar="OUT", help=_("Write the judge's requests as an OpenAI batch, and stop.")),
    ] = None
    read_batch: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help=_("Take the judge's answers from a batch's output.")),
    ] = None
    intervals: Annotated[bool, Option(help=_("Give 95% intervals."))] = True
    resamples: Annotated[int, Option(metavar="N", help=_("For intervals and tests."))] = 1000
    seed: Annotated[int, Option(metavar="N", help=_("For the resampling."))] = 0
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help=_("Work on this Dask cluster."))
    ] = None


@dataclass
class OutputOptions:
    format: FormatOption = Format.table
    all: Annotated[
        bool, Option("--all", help=_("Print every metric, with intervals and tests."))
    ] = False
    rows: Annotated[
        Path | None,
        Option(metavar="OUT", help=_("Write each row's values: .csv, .xlsx, .jsonl, ...")),
    ] = None
    report: Annotated[Path | None, Option(metavar="OUT.html", help=_("Write the report."))] = None
    save: Annotated[
        list[Path] | None,
        Option(
            metavar="OUT",
            help=_("Write the result: .json, .xlsx, .csv, .md, .tex or .xml (JUnit)."),
        ),
    ] = None
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help=_("Also score by this column, or by length.")),
    ] = None
    signatures: Annotated[bool, Option("--signatures", help=_("Print them under the table."))] = (
        False
    )


@dataclass
class GateOptions:
    fail_under: Annotated[
        list[str] | None,
        Option(metavar="SPEC=VALUE", help=_("Exit 1 if a score is lower. Rates are from 0 to 1.")),
    ] = None
    fail_over: Annotated[
        list[str] | None, Option(metavar="SPEC=VALUE", help=_("Exit 1 if a score is higher."))
    ] = None
    fail_if_worse: Annotated[
        Path | None,
        Option(
            metavar="SAVED.json", help=_("Exit 1 if significantly worse than this saved result.")
        ),
    ] = None
    gate_system: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=_("Hold only this system to them; repeatable.")),
    ] = None


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each field of its option groups.

    Every command also gets --lang, which `main` has already read.
    """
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
    flat.append(Parameter("lang", Parameter.KEYWORD_ONLY, default="en", annotation=Lang))

    @functools.wraps(command)
    def run(lang: str, **values: Any) -> None:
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
            raise InputError(_("--plugin takes a Python file, and {path} is none.", path=path))
        # Dataclasses and pickle look a class's module up by name.
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            raise InputError(
                _("The plugin {path} failed: {error}", path=path, error=repr(error))
            ) from error
