"""The commands and their arguments. Each imports its work only when it runs, so help is quick."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from koeval._cli.options import (
    Files,
    Format,
    FormatOption,
    GateOptions,
    InputOptions,
    JudgeName,
    Labels,
    Mask,
    Modes,
    Nli,
    OutputOptions,
    Plugins,
    RunOptions,
    TokenizerOptions,
    load_plugins,
)
from koeval._util import cache as disk_cache
from koeval._util.errors import InputError, hide, shown, unknown
from koeval._util.messages import _

Json = Annotated[str, Option("--format", metavar="table|json", help=_("What to print."))]


def score(
    files: Files,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    output: OutputOptions,
    gating: GateOptions,
    inputs: InputOptions,
    labels: Labels = None,
) -> None:
    from koeval._cli import scoring

    scoring.score(files, inputs, run, tokenizer, output, gating, labels or [])


def compare(
    files: Files,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    output: OutputOptions,
    gating: GateOptions,
    inputs: InputOptions,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help=_("If not the first system."))
    ] = None,
    labels: Labels = None,
) -> None:
    from koeval._cli import scoring

    scoring.score(
        files,
        inputs,
        run,
        tokenizer,
        output,
        gating,
        labels or [],
        compared=True,
        baseline=baseline,
    )


def sample(
    files: Files,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="OUT", help=_(".xlsx, .csv, or .html for a browser.")),
    ],
    inputs: InputOptions,
    metric: Annotated[
        list[str] | None,
        Option("--metric", "-m", metavar="SPEC", help=_("What to label; unsupported by default.")),
    ] = None,
    n: Annotated[
        int, Option("-n", metavar="N", help=_("How many items. Each has a line for every system."))
    ] = 100,
    seed: Annotated[int, Option(metavar="N", help=_("For the draw."))] = 0,
    add_to: Annotated[
        Path | None, Option(metavar="SHEET", help=_("Keep this sheet's lines, and add others."))
    ] = None,
    mask: Mask = False,
    plugin: Plugins = None,
) -> None:
    from koeval._cli import scoring

    load_plugins(plugin)
    scoring.sample(files, inputs, metric or ["unsupported"], n, seed, add_to, output, mask)


def correlate(
    files: Files,
    human: Annotated[str, Option(metavar="COLUMN", help=_("The column of ratings."))],
    run: RunOptions,
    tokenizer: TokenizerOptions,
    inputs: InputOptions,
    format: FormatOption = Format.table,
) -> None:
    from koeval._cli import scoring

    scoring.correlate(files, inputs, run, tokenizer, human, format)


def tokenize(
    text: Annotated[str, Argument(metavar="TEXT")],
    tokenizer: TokenizerOptions,
    mode: Modes = None,
    format: Json = "table",
) -> None:
    from koeval._cli import inspection

    inspection.tokens(text, mode, tokenizer.keywords(), format)


def explain(
    prediction: Annotated[str, Argument(metavar="PREDICTION")],
    tokenizer: TokenizerOptions,
    references: Annotated[list[str] | None, Argument(metavar="[REFERENCE]...")] = None,
    metric: Annotated[
        str | None,
        Option(
            "--metric", "-m", metavar="SPEC", help=_("koscore; faithfulness with a source alone.")
        ),
    ] = None,
    source: Annotated[str | None, Option(metavar="TEXT", help=_("The document or prompt."))] = None,
    nli: Nli = False,
    judge: JudgeName = None,
    mask: Mask = False,
    format: Json = "table",
    plugin: Plugins = None,
) -> None:
    from koeval._api import explain, explained_by_default
    from koeval._cli import inspection

    load_plugins(plugin)
    metric = metric or explained_by_default(references or None, source)
    options: dict[str, Any] = tokenizer.keywords() | {"nli": nli, "judge": judge, "mask": mask}
    found = explain(prediction, references or None, metric, source=source, **options)
    inspection.explanation(hide.get()(prediction), metric, found, format)


def metrics(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help=_("Only these."))] = None,
    format: Annotated[
        str, Option("--format", metavar="table|json|markdown", help=_("What to print."))
    ] = "table",
    plugin: Plugins = None,
) -> None:
    from koeval._cli import inspection

    load_plugins(plugin)
    inspection.metrics(names or [], format)


def fit(
    spec: Annotated[
        str,
        Argument(
            metavar="KIND",
            help=_(
                "bleurt, ngram, adversarial or baseline (for BERTScore), with any options as in "
                "a metric's spec: ngram@word:order=4."
            ),
        ),
    ],
    files: Files,
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help=_("Where to save it."))],
    tokenizer: TokenizerOptions,
    inputs: InputOptions,
    human: Annotated[str, Option(metavar="COLUMN", help=_("For bleurt: the ratings."))] = "human",
    fakes: Annotated[
        str | None,
        Option(metavar="FILE", help=_("For adversarial: fakes, in place of corruptions.")),
    ] = None,
) -> None:
    from koeval._cli import scoring

    scoring.fit(spec, files, output, inputs, tokenizer, human, fakes)


def cache(
    action: Annotated[str, Argument(metavar="[show|clear]")] = "show",
    kind: Annotated[
        list[str] | None, Option(metavar="NAME", help=_("Clear only this kind, such as vectors."))
    ] = None,
    clear: Annotated[bool, Option("--clear", help=_("The same as clear."))] = False,
) -> None:
    if action not in (actions := ("show", "clear")):
        raise unknown(_("action"), action, actions)
    if clear or action == "clear":
        disk_cache.clear(kind or ())
    elif kind:
        raise InputError(_("--kind goes with koeval cache clear."))
    print(shown(_("Folder: {path}", path=disk_cache.folder())))
    sizes = disk_cache.sizes()
    for name, (count, size) in sizes.items():
        entries = _("unreadable") if count is None else _("{n:,} entries", n=count)
        print(shown(f"{name}: " + entries + f", {size / 1e6:,.1f} MB"))
    if not sizes:
        print(shown(_("The cache is empty.")))


# Each command's function, description and examples.
COMMANDS: list[tuple[Callable[..., None], str, list[str]]] = [
    (
        score,
        _("Score one or more systems."),
        [
            "koeval score replies.jsonl --task dialog --lang ko",
            "koeval score new.csv -r answers.csv -m chrf --fail-if-worse old.json",
        ],
    ),
    (
        compare,
        _("Test each system's difference from a baseline. The files may be saved results."),
        [
            "koeval compare summaries.jsonl --task summarization --report report.html",
            "koeval compare base.txt tuned.txt -r answers.txt -m chrf -m bleu",
        ],
    ),
    (
        sample,
        _("Draw rows to label. With --labels, score and compare then estimate the true rate."),
        ["koeval sample summaries.jsonl -m unsupported -n 100 -o sheet.xlsx"],
    ),
    (
        correlate,
        _("Correlate metrics with human ratings."),
        ["koeval correlate rated.csv --human rating -m koscore -m chrf"],
    ),
    (tokenize, _("Show a text in each mode, and what the cap drops."), []),
    (
        explain,
        _("Show one text's score with its claims, edits, matches or flags."),
        ['koeval explain "매출은 50억 원이다." --source "올해 매출은 30억 원이다."'],
    ),
    (
        metrics,
        _("List the metrics, or show the cards of those named: range, use, limits and options."),
        [],
    ),
    (fit, _("Fit a model to your texts or ratings."), []),
    (cache, _("Show or clear the cache of analyses, judges' answers and models' outputs."), []),
]
