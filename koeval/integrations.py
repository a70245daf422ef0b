"""Metrics for a Trainer, and rewards for reinforcement learning."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from koeval._corpus import ONLY_SYSTEM, Corpus, Row
from koeval._input import corpus_of_lists
from koeval._judge.server import require_client_and_key
from koeval._result import result_of
from koeval._run.engine import run
from koeval._run.plan import Job, plan, unmet_need, usable_places
from koeval._run.settings import Options, Settings
from koeval._training.arrays import Example, Vocabulary, examples_of
from koeval._training.predictions import (
    Kind,
    Pair,
    answers_of,
    as_lines,
    guess_kind,
    were_given_the_answers,
)
from koeval._training.rollouts import last_said, rows_of
from koeval._util.arrays import Floats
from koeval._util.errors import InputError, ScoreWarning, shortened, unknown
from koeval._util.messages import _, as_message, translate
from koeval._util.progress import tell_once
from koeval.metrics._base import Metric, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._judge import AsksJudge

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "compute_metrics"]

_MAY_BE_PACKED = _(
    "Some rows hold several answers, which were scored as one conversation. If they are packed "
    "examples, give compute_metrics packed=True. If not, give packed=False."
)
_SAMPLE = Row(ONLY_SYSTEM, "sample", "비가 온다", ("비가 온다",), "비가 온다")


class _ComputeMetrics:
    def __init__(self, tokenizer: Any, kind: Kind, packed: bool | None, settings: Settings) -> None:
        self._tokenizer = tokenizer
        self._kind = kind
        self._packed = packed
        self._settings = settings
        self._cache = self._settings.new_analyses()
        self._waiting: list[Example] = []
        self.warnings: list[str] = []

    def __call__(self, evaluation: Any, compute_result: bool = True) -> dict[str, float]:
        """With `batch_eval_metrics`, the Trainer asks for the result at the last batch only."""
        examples, self._waiting = self._waiting, []  # so an error leaves no stale rows
        examples += examples_of(evaluation)
        if not compute_result:
            self._waiting = examples
            return {}
        pairs, notices = self._texts(examples)
        corpus = corpus_of_lists(
            {ONLY_SYSTEM: [each[0] for each in pairs]}, [each[1] for each in pairs]
        )
        result = result_of(run(corpus, self._settings, self._cache), self._settings)
        self.warnings = notices + result.warnings
        return result.to_flat_dict(intervals=self._settings.intervals)

    def _texts(self, examples: list[Example]) -> tuple[list[Pair], list[str]]:
        """The pairs of prediction and reference, and warnings about how they were read."""
        vocabulary = Vocabulary(self._tokenizer)
        kind, other = (
            guess_kind(examples, vocabulary) if self._kind == "auto" else (self._kind, None)
        )
        rows = [answers_of(each, kind, vocabulary) for each in examples]
        pairs = list(chain(*rows) if self._packed else map(as_lines, rows))
        notices: list[str] = []
        if other is not None and [answers_of(each, other, vocabulary) for each in examples] != rows:
            notices.append(
                _(
                    "The predictions were read as {kind!r}, but may be {other!r}. "
                    "Say which with compute_metrics(..., predictions=...).",
                    kind=kind,
                    other=other,
                )
            )
        if kind == "continued" and were_given_the_answers(examples, vocabulary):
            notices.append(
                _(
                    "Every prediction repeats its label and then goes on, so the model's inputs "
                    "probably held the answers. To generate, give it the prompts alone."
                )
            )
        for notice in notices:
            warnings.warn(translate(notice), ScoreWarning, stacklevel=3)
        if self._packed is None and any(len(row) > 1 for row in rows):
            notices.append(_MAY_BE_PACKED)
            tell_once(_MAY_BE_PACKED)  # no ScoreWarning, because conversations are common
        return pairs, notices


def compute_metrics(
    tokenizer: Any,
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    *,
    predictions: Kind = "auto",
    packed: bool | None = None,
    **options: Unpack[Options],
) -> _ComputeMetrics:
    """A picklable `compute_metrics` for transformers' trainers, which returns flat floats.

    Args:
        tokenizer: The model's tokenizer or processor. Of its special tokens, masks such as
            #Person1# stay and control tokens go.
        metrics: Specs or metric objects, as for `koeval.evaluate`.
        predictions: What the trainer's predictions are: "generated" text, a prompt "continued"
            by a causal model, ids or logits "aligned" with the labels, a causal model's ids or
            logits for the "next" token, or the frames of a "ctc" model. "auto" tells from the
            arrays, and warns when it is unsure.
        packed: True scores each answer of a row by itself, as `packing` and `padding_free` need.
            False takes them as the turns of one conversation.
        **options: Those of `koeval.evaluate`.

    Its `warnings` attribute holds the warnings of the last call.
    """
    if predictions not in get_args(Kind):
        raise unknown(_("kind of predictions"), predictions, get_args(Kind))
    settings = Settings.of(metrics, {"intervals": False, **options})
    _checked_jobs(settings, _SAMPLE._replace(source=None))
    return _ComputeMetrics(tokenizer, predictions, packed, settings)


class Reward:
    """One metric's row values as rewards: `Reward("rougeL")(predictions, references)`.

    Higher is always better, so a metric where lower is better is negated. References are analysed
    once, however often they come again.

    Args:
        metric: A spec or a metric object that gives each row a value.
        reference_column: The data set's column that a trainer passes the references in.
        source_column: The same for sources. Without it, a metric that needs one reads the prompt.
        if_undefined: The reward of a row that has no value. By default it is the worst of the
            metric's range, or the batch's lowest if the range has no end. TRL skips a NaN.
        **options: Those of `koeval.evaluate`.
    """

    def __init__(
        self,
        metric: str | Metric,
        *,
        reference_column: str = "reference",
        source_column: str = "source",
        if_undefined: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        if not isinstance(if_undefined, int | float | None):
            raise InputError(
                _("if_undefined must be a number, not {value}.", value=shortened(if_undefined))
            )
        self._settings = Settings.of([metric], {"intervals": False, **options})
        self._cache = self._settings.new_analyses()
        self._job, *others = _checked_jobs(self._settings, _SAMPLE)
        if others or not self._gives_row_values():
            raise InputError(
                _("A reward needs one metric, in one mode, that gives each row a value.")
            )
        self._card = self._job.metric.describe()
        self._reference_column, self._source_column = reference_column, source_column
        self._if_undefined = if_undefined
        self.__name__ = re.sub(r"\W", "_", self._job.spec)  # trainers log rewards by name

    def __call__(
        self, predictions: Any = None, references: Any = None, sources: Any = None, **columns: Any
    ) -> list[float]:
        """A trainer may pass `completions` and `prompts` instead, among a data set's columns."""
        predictions = columns.get("completions") if predictions is None else predictions
        rows = self._rows(predictions, references, sources, columns)
        values = np.full(len(rows), math.nan)
        if usable := usable_places(self._job.metric, rows):
            measured = run(Corpus([rows[n] for n in usable]), self._settings, self._cache)
            values[usable] = measured.row_values[self._job.key]
        return self._rewards(values)

    def _gives_row_values(self) -> bool:
        """A metric of whole sets may or may not, so it is tried on two rows."""
        if not isinstance(self._job.metric, SetMetric):
            return True
        trial = Corpus([_SAMPLE, _SAMPLE._replace(id="other")])
        return self._job.key in run(trial, self._settings, self._cache).row_values

    def _rows(
        self, predictions: Any, references: Any, sources: Any, columns: Mapping[str, Any]
    ) -> list[Row]:
        references = columns.get(self._reference_column, references)
        sources = columns.get(self._source_column, sources)
        prompts = columns.get("prompts")
        if not self._card.reads_references:
            references = None
        given = Row(ONLY_SYSTEM, "", "", () if references is None else ("",))
        has_source = sources is not None or prompts is not None
        if lacking := unmet_need(
            self._job.metric, given._replace(source="" if has_source else None)
        ):
            raise InputError(
                _(
                    "{spec} needs {lacking}, and no column gives them. Name the column with "
                    "reference_column= or source_column=.",
                    spec=self._job.spec,
                    lacking=lacking,
                )
            )
        rows = rows_of(predictions, references, sources, prompts)
        if sources is None:
            rows = [_with_prompt_as_source(row, self._job.metric) for row in rows]
        return rows

    def _rewards(self, values: Floats) -> list[float]:
        """A row with no value gets the worst reward. Otherwise a model could exploit it."""
        sign = -1 if self._card.higher_is_better is False else 1
        rewards, undefined = sign * values, np.isnan(values)
        if undefined.any() and self._if_undefined is None:
            warnings.warn(
                translate(
                    _(
                        "Some rows have no {spec}, and get the lowest reward. They lack a "
                        "reference or a source, or {reason}.",
                        spec=self._job.spec,
                        reason=as_message(self._card.undefined_when),
                    )
                ),
                ScoreWarning,
                stacklevel=3,
            )
            worst = min(sign * end for end in self._card.range)
            lowest = min(rewards[~undefined], default=0)
            rewards[undefined] = worst if math.isfinite(worst) else lowest
        elif undefined.any():
            rewards[undefined] = self._if_undefined
        return list(rewards.tolist())


def _with_prompt_as_source(row: Row, metric: Metric) -> Row:
    return row._replace(source=last_said(row.history, "user")) if unmet_need(metric, row) else row


class _NeedsRowsError(Exception):
    pass


def _no_rows() -> Batch:
    raise _NeedsRowsError


def _checked_jobs(settings: Settings, sample: Row) -> list[Job]:
    """A misspelt spec, a missing file or a missing key must fail now, not after an epoch."""
    jobs = plan(settings, sample, [])
    for job in jobs:
        if job.asks_a_judge and isinstance(job.metric, AsksJudge):
            require_client_and_key(job.metric.endpoint(""))
        with suppress(_NeedsRowsError):
            job.metric.prepare(_no_rows)
    return jobs
