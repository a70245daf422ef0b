"""The work of score, compare, sample, correlate and fit."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import typer

from koeval._api import (
    apply_labels,
    compare_corpus,
    compare_results,
    correlate_corpus,
    results_among,
)
from koeval._cli import printing
from koeval._cli.options import (
    Format,
    GateOptions,
    InputOptions,
    OutputOptions,
    RunOptions,
    TokenizerOptions,
    load_plugins,
)
from koeval._corpus import Corpus
from koeval._explain.agreement import worth_scoring
from koeval._input import STANDARD_INPUT, ReadOptions, read_corpus, read_texts, system_names
from koeval._judge import asking
from koeval._judge.batches import AnswerFiles
from koeval._labels.reading import read_sheets
from koeval._labels.sampling import draw, masked_sample
from koeval._labels.writing import require_no_labels, save_sample
from koeval._output import spreadsheets
from koeval._output.gates import gate_lines
from koeval._result import RESULT_SUFFIXES, Result, result_of, save_report
from koeval._run.engine import paired
from koeval._run.engine import run as run_corpus
from koeval._run.judges import estimates, exchange_batches, plans
from koeval._run.settings import Settings
from koeval._saved.gates import Gates
from koeval._util.errors import InputError, import_extra, printable
from koeval._util.files import require_folder_of
from koeval._util.messages import _, join, language
from koeval._util.progress import tell

_CONNECT_SECONDS = 10
_READ_IN_FOLDERS = ("*.json*", "*.parquet")


def score(
    files: list[str],
    inputs: InputOptions,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    output: OutputOptions,
    gating: GateOptions,
    labels: list[Path],
    *,
    compared: bool = False,
    baseline: str | None = None,
) -> None:
    load_plugins(run.plugin)
    gates = Gates.of(
        gating.fail_under or (),
        gating.fail_over or (),
        gating.fail_if_worse,
        gating.gate_system or (),
    )
    limited = [limit.spec for limit in gates.limits]
    specs = [*(run.metric or []), *limited]
    others = map(
        str, filter(None, [gating.fail_if_worse, run.expect, *labels, *(run.plugin or ())])
    )
    _require_safe_outputs(
        run, _targets(output), [*_names_read(files, inputs, tokenizer), *others], specs
    )
    named, sheets = system_names(files), read_sheets(labels)
    results = results_among({name: Path(str(file)) for name, file in named.items()})
    if results is not None and not compared:
        raise InputError(
            _("{path} is a saved result. Use koeval compare, or koeval.load.", path=files[0])
        )
    if results is not None and inputs != InputOptions():
        raise InputError(_("Saved results hold their own input, so no option for reading applies."))
    if results is not None and _plans_requests(run):
        raise InputError(_("Saved results are not judged again, so they have no dry run or batch."))
    with _settings(run, tokenizer) as settings:
        settings = replace(settings, slices=output.by or (), also=limited)
        result: Result
        if results is not None:
            result = compare_results(results, settings, baseline)
        else:
            corpus = corpus_of(files, inputs, keep=output.by or ())
            if _plans_requests(run):
                corpus.rows = list(corpus.rows)
                checked = replace(corpus, warnings=[])  # the run gives the warnings
                first = paired(checked, baseline)[1] if compared else None
                if not _handle_requests(run, plans(corpus, settings, first), output.format):
                    return
            needs_texts = _targets(output) or output.by or gates.saved or sheets or run.mask
            if needs_texts:
                corpus.rows = list(corpus.rows)
            if compared:
                result = compare_corpus(corpus, settings, baseline)
            else:
                result = result_of(run_corpus(corpus, settings), settings)
    apply_labels(result, sheets, settings)
    result._record.lang = language.get()
    # If a gate or a file fails, the scores and the other files are still given. Files are written
    # before anything is printed, so that a closed pipe cannot lose them.
    jobs = result._measured.jobs if result._measured else ()
    errors = _errors_of([partial(gates.apply, result._record, jobs, settings)])
    if run.mask:
        result._mask()
    errors += _errors_of(_writers(result, output))
    slices = {column: result.by(column) for column in output.by or ()}
    printing.scores(result._record, slices, output, named=specs)
    for line in gate_lines(result._record):
        tell(line)
    if errors:
        raise InputError(join(" ", errors))
    if not all(gate.passed for gate in result._record.gates):
        raise typer.Exit(1)


def _plans_requests(run: RunOptions) -> bool:
    return bool(run.dry_run or run.write_batch or run.read_batch)


def _handle_requests(run: RunOptions, planned: dict[str, asking.Plan], format: Format) -> bool:
    """Does the dry run, or deals with the batch files. True if the rows are then to be scored."""
    if not run.dry_run:
        return exchange_batches(planned, run.write_batch)
    if run.prices and not re.fullmatch(r"\d*\.?\d+, ?\d*\.?\d+", run.prices):
        raise InputError(_("--prices takes two numbers, such as 2.5,10."))
    prices = list(map(float, run.prices.split(","))) if run.prices else []
    printing.dry_run(list(estimates(planned, prices)), format)
    return False


def _require_safe_outputs(
    run: RunOptions, targets: list[Path], names: list[str | None], specs: Iterable[str]
) -> None:
    batch = [run.write_batch] if run.write_batch else []
    _require_no_overwrite([*targets, *batch], [*names, *map(str, run.read_batch or ())], specs)


def _writers(result: Result, output: OutputOptions) -> Iterator[Callable[[], None]]:
    if output.rows:
        yield partial(result.save_rows, output.rows)
    if output.report:
        yield partial(save_report, result._record, output.report)
    for path in output.save or ():
        yield partial(result.save, path)


def _errors_of(steps: Iterable[Callable[[], None]]) -> list[str]:
    """Runs every step, even after one fails."""
    errors = []
    for step in steps:
        try:
            step()
        except InputError as error:
            errors.append(str(error))
    return errors


def sample(
    files: list[str],
    inputs: InputOptions,
    metrics: list[str],
    n: int,
    seed: int,
    add_to: Path | None,
    output: Path,
    mask: bool,
) -> None:
    _require_no_overwrite([output], _names_read(files, inputs, TokenizerOptions()), metrics)
    if add_to is None or _identity(add_to) != _identity(output):
        require_no_labels(output)
    corpus = corpus_of(files, inputs)
    drawn = draw(corpus, metrics, n, seed, read_sheets(add_to))
    save_sample(masked_sample(drawn) if mask else drawn, output)
    tell(corpus.layout)
    printing.warn(corpus.warnings)
    tell(_("Wrote {count:,} rows to label to {path}.", count=len(drawn.table), path=output))


def correlate(
    files: list[str],
    inputs: InputOptions,
    run: RunOptions,
    tokenizer: TokenizerOptions,
    human: str,
    format: Format,
) -> None:
    load_plugins(run.plugin)
    _require_safe_outputs(run, [], _names_read(files, inputs, tokenizer), run.metric or ())
    with _settings(run, tokenizer) as settings:
        corpus = corpus_of(files, inputs, keep=[human])
        if _plans_requests(run):
            corpus.rows = list(corpus.rows)
            rated = worth_scoring(replace(corpus, warnings=[]), settings, human)
            if not _handle_requests(run, plans(rated, settings, None), format):
                return
        table = correlate_corpus(corpus, settings, human)
    if layout := table.attrs["layout"]:
        tell(layout)
    printing.correlations(table, format)


def fit(
    spec: str,
    files: list[str],
    output: Path,
    inputs: InputOptions,
    tokenizer: TokenizerOptions,
    human: str,
    fakes: str | None,
) -> None:
    from koeval._fitting import TrainingData, fit_data  # slow to import

    data = TrainingData(
        texts=lambda: [text for file in files for text in read_texts(file, _read_options(inputs))],
        corpus=lambda: corpus_of(files, inputs, keep=[human]),
        human=human,
        fakes=None if fakes is None else read_texts(fakes, holds="predictions"),
    )
    _require_no_overwrite([output], [*_names_read(files, inputs, tokenizer), fakes], [spec])
    summary = fit_data(spec, data, output, tokenizer.keywords())
    printing.warn(summary.pop("warnings"))
    for name, value in summary.items():
        print(printable(f"{name}: {value:.4g}" if isinstance(value, float) else f"{name}: {value}"))


def corpus_of(files: list[str], inputs: InputOptions, keep: Sequence[str] = ()) -> Corpus:
    options = _read_options(inputs, keep)
    return read_corpus(system_names(files), inputs.references or (), inputs.sources, options)


def _read_options(inputs: InputOptions, keep: Sequence[str] = ()) -> ReadOptions:
    return ReadOptions(
        prediction=inputs.prediction_column or (),
        reference=inputs.reference_column or (),
        source=inputs.source_column,
        id=inputs.id_column,
        system=inputs.system_column,
        group=inputs.group_column,
        keep=keep,
        records=inputs.records,
        sheet=inputs.sheet,
        encoding=inputs.encoding,
        turns=inputs.turns,
    )


@contextmanager
def _settings(run: RunOptions, tokenizer: TokenizerOptions) -> Iterator[Settings]:
    of_judge = ("dry_run", "prices", "write_batch", "read_batch")
    of_command = ("metric", "plugin", "scheduler", *of_judge)
    options = {name: value for name, value in vars(run).items() if name not in of_command}
    settings = Settings.of(run.metric or None, options | tokenizer.keywords())
    with ExitStack() as stack:
        if run.prices and not run.dry_run:
            raise InputError(_("--prices is for --dry-run."))
        if run.read_batch:
            stack.enter_context(asking.answering_from(AnswerFiles(run.read_batch)))
        if run.scheduler and _plans_requests(run) and not run.dry_run:
            raise InputError(_("A cluster cannot use batch files. Leave out --scheduler."))
        if run.scheduler and not run.dry_run:
            distributed = import_extra("distributed", "dask")
            try:
                client = distributed.Client(run.scheduler, timeout=_CONNECT_SECONDS)
            except (OSError, ValueError) as error:
                raise InputError(
                    _(
                        "No Dask scheduler answers at {address}: {error}",
                        address=run.scheduler,
                        error=error,
                    )
                ) from error
            settings = replace(
                settings, executor=stack.enter_context(client).get_executor(pure=False)
            )
        yield settings


def _names_read(
    files: list[str], inputs: InputOptions, tokenizer: TokenizerOptions
) -> list[str | None]:
    return [*files, *(inputs.references or []), inputs.sources, tokenizer.user_dictionary]


def _targets(output: OutputOptions) -> list[Path]:
    """The output files. Their formats are checked now, before any long work."""
    if output.rows:
        spreadsheets.suffix_of(output.rows, spreadsheets.TABLE_SUFFIXES)
    for path in output.save or ():
        spreadsheets.suffix_of(path, RESULT_SUFFIXES)
    return list(filter(None, [output.rows, output.report, *(output.save or ())]))


def _require_no_overwrite(
    targets: Iterable[Path], names: Iterable[str | None], specs: Iterable[str]
) -> None:
    """Refuses an output that would replace an input or another output, even through a link.

    `names` are the files and folders that are read. A spec may name more in its options.
    """
    in_specs = [value.strip() for spec in specs for value in re.findall("=([^,]*)", spec)]
    taken = {each for name in [*names, *in_specs] if name for each in _identities_read(name)}
    for path in targets:
        require_folder_of(path)
        if (identity := _identity(path)) in taken:
            raise InputError(
                _("Writing {path} would replace an input or another output.", path=path)
            )
        taken.add(identity)


def _identities_read(name: str) -> Iterator[object]:
    if name == STANDARD_INPUT:
        with suppress(OSError, AttributeError):  # it may be closed, or no file
            status = os.fstat(sys.stdin.fileno())
            yield status.st_dev, status.st_ino
        return
    yield _identity(Path(name))
    if os.path.isdir(name):  # noqa: PTH112 - Path's raises for an option too long to be a name
        for pattern in _READ_IN_FOLDERS:
            yield from map(_identity, Path(name).rglob(pattern))


def _identity(path: Path) -> object:
    """A file's device and inode, or its full path if it does not exist yet."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
