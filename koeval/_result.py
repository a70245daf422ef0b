"""What a run gives back."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from koeval._explain.correction import disagreements
from koeval._explain.rows import finding_table, row_table, turn_table
from koeval._explain.slices import slice_table, usual_slices
from koeval._explain.tokens import length_table, mark_table, token_table
from koeval._masking import masked, masked_table
from koeval._output import markup, spreadsheets, terminal
from koeval._output.findings import read_findings
from koeval._output.gates import junit
from koeval._output.legend import flag_remarks, warning_lines
from koeval._output.markup import document
from koeval._output.screen import screen
from koeval._output.verdict import verdict
from koeval._record import Record, Score, as_frame, own_copy
from koeval._run.floors import floor_table
from koeval._run.measured import MeasuredCorpus
from koeval._run.scores import scores
from koeval._run.settings import Settings
from koeval._run.warnings import warnings_of
from koeval._saved import storage
from koeval._saved.rescoring import passage_table, statistic_table
from koeval._util.arrays import pd
from koeval._util.errors import InputError, checked_language, require_whole_number, shown, unknown
from koeval._util.files import replacing, write_text
from koeval._util.messages import _, speaking, translate
from koeval.metrics._base import Metric
from koeval.metrics._registry import spec_of, with_mode

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULT_SUFFIXES = (".json", ".html", ".xlsx", ".csv", ".md", ".tex", ".xml")
_INTERNAL_TABLES = ("marks", "statistics", "turns", "passages")


class _NoSuchScoreError(InputError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class Result:
    """Scores by spec: `result["bleu"]`, or `result["tuned", "bleu"]` with several systems."""

    def __init__(
        self,
        record: Record,
        measured: MeasuredCorpus | None = None,
        settings: Settings | None = None,
    ) -> None:
        self._record = record
        self._measured = measured
        self._settings = settings
        self._is_masked = False

    @property
    def scores(self) -> list[Score]:
        return list(self._record.scores)

    @property
    def systems(self) -> list[str]:
        return self._record.systems

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    @property
    def layout(self) -> str:
        """One line on how files or frames were read. It is empty for lists."""
        return self._record.layout

    @property
    def rows(self) -> pd.DataFrame:
        """A row for each prediction: its input, then a column for each row-level metric."""
        return self._own("rows")

    def __getitem__(self, key: str | tuple[str, str]) -> Score:
        try:
            if not isinstance(key, tuple) and len(self.systems) > 1:
                example = (self.systems[0], key)
                raise InputError(
                    _("There are several systems. Name one: result[{example}].", example=example)
                )
            system, spec = key if isinstance(key, tuple) else (self.systems[0], key)
            if system not in self.systems:
                raise unknown(_("system"), system, self.systems)
            return self._record.by_key()[self._key(spec)][self.systems.index(system)]
        except InputError as error:
            raise _NoSuchScoreError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._record.by_key())

    def __len__(self) -> int:
        return len(self._record.by_key())

    def to_frame(self) -> pd.DataFrame:
        """A row for each system and metric, on the natural scale."""
        return self._record.frame()

    def to_flat_dict(self, prefix: str = "", *, intervals: bool = False) -> dict[str, float]:
        """Plain floats under names that Weights & Biases and MLflow accept."""
        return _flat_dict(self._record, prefix, intervals)

    def verdict(self, *, lang: str | None = None) -> str:
        """In plain words: the best system, how sure that is, and the commonest faults."""
        with self._reading(lang) as record:
            lines = [*verdict(record, read_findings(record)), *flag_remarks(record)]
            return "\n".join(map(shown, lines))

    def to_markdown(self, *, lang: str | None = None) -> str:
        """Bold marks the best score, and those that cannot be told from it."""
        with self._reading(lang) as record:
            return markup.markdown(*document(record))

    def to_latex(self, *, lang: str | None = None) -> str:
        """Tables for the booktabs package. Hangul needs kotex."""
        with self._reading(lang) as record:
            return markup.latex(*document(record))

    def save(self, path: str | PathLike[str], *, lang: str | None = None) -> None:
        """Write .json (for `koeval.load`), .html (the report), .xlsx, .csv, .md, .tex or .xml."""
        with self._reading(lang) as record:
            _save(record, Path(path))

    def save_rows(self, path: str | PathLike[str]) -> None:
        """Write `rows` as .csv, .tsv, .xlsx, .jsonl, .json or .parquet."""
        spreadsheets.save_table(self._record.table("rows"), Path(path))

    def plot(self, *metrics: str) -> Figure:
        """Each system's score with its interval, a panel a metric."""
        from koeval._output import plots

        with self._reading() as record:
            return plots.intervals(record, list(map(self._key, metrics)))

    def plot_checkpoints(self, *metrics: str) -> Figure:
        """Each metric with its interval, over systems with names such as step-200 and step-1000."""
        from koeval._output import plots

        with self._reading() as record:
            return plots.over_checkpoints(record, list(map(self._key, metrics)))

    def plot_tradeoff(self, quality: str | None = None, diversity: str | None = None) -> Figure:
        """The systems by quality and diversity: by default, the first metric of each kind."""
        from koeval._output import plots

        keys = [None if spec is None else self._key(spec) for spec in (quality, diversity)]
        with self._reading() as record:
            return plots.tradeoff(record, *keys)

    def by(self, column: str = "length") -> pd.DataFrame:
        """Scores for each value of an input column, or by the reference's length in characters."""
        if self._measured is not None:
            table = slice_table(self._measured, [column])
        else:
            stored = self._record.table("slices")
            table = stored[stored["column"] == column].reset_index(drop=True)
            if table.empty:
                raise unknown(_("stored slice"), column, stored["column"].unique())
        return self._as_shown(table).drop(columns="column")

    def lengths(self) -> pd.DataFrame:
        """Each system's mean length, and its ratio to that of the references."""
        return self._own("lengths")

    def token_errors(self) -> pd.DataFrame:
        """The morphemes that each system most often misses or adds, with the number of rows."""
        return self._own("tokens")

    def chance_floors(self) -> pd.DataFrame:
        """Each overlap score beside what the system scores against shuffled references."""
        if self._measured is not None and self._settings is not None:
            floors = floor_table(self._measured, self._settings, asked=True)
            self._record.tables["floors"] = self._as_shown(floors)
            self._settings = None  # once is enough
        return self._own("floors")

    def findings(self) -> pd.DataFrame:
        """What the checks found: the words, their kind and place, and the evidence against them."""
        return self._own("findings")

    def corrected(self) -> pd.DataFrame:
        """For each labelled metric and system: its own value, the estimate, and their agreement."""
        return own_copy(self._labelled().table("corrected"))

    def disagreements(self) -> pd.DataFrame:
        """The labelled rows where a metric and its label disagree."""
        return disagreements(self._labelled())

    def __repr__(self) -> str:
        with self._reading() as record:
            text = terminal.as_text(screen(record, terminal.WIDTH, keep=list(self)))
            return "\n".join([text, *map(shown, warning_lines(record))])

    def _repr_html_(self) -> str:
        with self._reading() as record:
            opening, grids, notes = document(record)
            return markup.html(opening, grids, [*notes, *warning_lines(record)])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or pickle holds what a saved result holds."""
        return type(self), (self._record.complete(),)

    @contextmanager
    def _reading(self, lang: str | None = None) -> Iterator[Record]:
        """The record, for a block that shows it in `lang` or in the result's own language."""
        with speaking(self._record.lang if lang is None else checked_language(lang)):
            yield self._record

    def _labelled(self) -> Record:
        if "corrected" not in self._record.table_names:
            raise InputError(_("This result holds no labels. Draw a sheet with koeval.sample."))
        return self._record

    def _mask(self) -> None:
        self._record, self._is_masked = masked(self._record), True

    def _as_shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """For a table that comes from the measurements, and not from the record."""
        return masked_table(table) if self._is_masked else table

    def _own(self, name: str) -> pd.DataFrame:
        return own_copy(self._record.table(name))

    def _key(self, spec: object) -> str:
        first = {key: of_key[0] for key, of_key in self._record.by_key().items()}
        if isinstance(spec, str) and spec in first:
            return spec
        spec = spec_of(spec) if isinstance(spec, Metric) else spec
        found = [key for key, s in first.items() if spec in (s.metric, with_mode(s.metric, s.mode))]
        if len(found) > 1:
            raise InputError(
                _(
                    "{spec!r} ran in several modes. Name one of {keys}.",
                    spec=spec,
                    keys=", ".join(found),
                )
            )
        if not found:
            raise unknown(_("metric in this result"), spec, first)
        return found[0]


class Comparison(Result):
    """A result whose scores also hold their difference from the baseline, with a paired test."""

    @property
    def baseline(self) -> str:
        return self.systems[0]

    def differences(self, metric: str | None = None, count: int = 10) -> pd.DataFrame:
        """For each system, the `count` rows where it is furthest from the baseline."""
        return own_copy(_largest_differences(self._record, metric and self._key(metric), count))


def result_of(measured: MeasuredCorpus, settings: Settings, baseline: str | None = None) -> Result:
    found = scores(measured, settings, baseline)
    makers = {
        "rows": partial(row_table, measured),
        "slices": partial(usual_slices, measured, settings.slices),
        "lengths": partial(length_table, measured),
        "tokens": partial(token_table, measured),
        "floors": partial(floor_table, measured, settings),
        "marks": partial(mark_table, measured),
        "statistics": partial(statistic_table, measured),
    }
    if any(row.history for row in measured.rows or ()):
        makers["turns"] = partial(turn_table, measured)
    if any(row.source_items or row.source_is_question for row in measured.rows or ()):
        makers["passages"] = partial(passage_table, measured)
    record = Record(
        found,
        warnings_of(measured, found, settings.intervals, baseline),
        baseline,
        {"resamples": settings.resamples, "seed": settings.seed},
        {**(makers if measured.rows else {}), "findings": partial(finding_table, measured)},
        layout=measured.layout,
        found_nothing=not any(measured.notes.values()),
    )
    return (Result if baseline is None else Comparison)(record, measured, settings)


def _save(record: Record, path: Path) -> None:
    suffix = spreadsheets.suffix_of(path, RESULT_SUFFIXES)
    if suffix == ".json":
        write_text(path, storage.to_json(storage.whole(record)) + "\n")
    elif suffix == ".html":
        save_report(record, path)
    elif suffix == ".xml":
        write_text(path, junit(record))
    elif suffix == ".csv":
        spreadsheets.save_table(record.frame(), path)
    elif suffix == ".xlsx":
        sheets = {"scores": record.frame()}
        sheets |= {n: record.table(n) for n in record.table_names if n not in _INTERNAL_TABLES}
        sheets["warnings"] = as_frame({"warning": list(map(translate, record.warnings))})
        with replacing(path) as draft:
            spreadsheets.write_workbook(sheets, draft)
    else:
        writer = markup.markdown if suffix == ".md" else markup.latex
        write_text(path, writer(*document(record)))


def save_report(record: Record, path: Path) -> None:
    from koeval._report.page import report

    write_text(path, report(record))


def _flat_dict(record: Record, prefix: str, intervals: bool) -> dict[str, float]:
    """MLflow takes only letters, digits and a few signs in a name."""
    flat: dict[str, float] = {}
    for score in record.scores:
        parts = [score.system, score.key] if len(record.systems) > 1 else [score.key]
        name = prefix + "/".join(re.sub(r"[^\w.-]", "_", p.replace("+", "p")) for p in parts)
        while name in flat:
            name += "_"
        flat[name] = score.value
        more = {"low": score.low, "high": score.high} if intervals else {}
        more |= {"delta": score.delta, "p_value": score.p_value}
        flat |= {f"{name}_{part}": value for part, value in more.items() if not math.isnan(value)}
    return flat


def _largest_differences(record: Record, key: str | None, count: int) -> pd.DataFrame:
    require_whole_number("count", count, 1)
    rows = record.table("rows")
    keys = [each for each in record.by_key() if each in rows.columns]
    if not keys or (key is not None and key not in keys):
        raise InputError(
            _(
                "{metrics}: a row has no value of its own.",
                metrics=key or ", ".join(record.by_key()),
            )
        )
    key = key or keys[0]
    base = rows[rows["system"] == record.baseline].set_index("id")
    others = rows[rows["system"] != record.baseline]
    columns = [
        name for name in ("system", "id", "prediction", "references", "source") if name in rows
    ]
    table = others[columns].assign(value=others[key], baseline_value=others["id"].map(base[key]))
    table.insert(2, "delta", table["value"] - table["baseline_value"])
    table.insert(4, "baseline_prediction", others["id"].map(base["prediction"]))
    ranked = table.sort_values("delta", key=abs, ascending=False, kind="stable")
    return ranked.groupby("system").head(count).reset_index(drop=True)
