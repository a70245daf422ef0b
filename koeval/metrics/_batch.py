"""What a metric sees: a chunk of rows, with each view of their texts made once, on demand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from koeval._corpus import TOOL_ROLES, History, Row, Turn
from koeval._input import corpus_of
from koeval._kernels.pairs import Pairs
from koeval._kernels.sequences import EncodedChunk, Sequences, Vocabulary
from koeval._text.analysis import Analysis, Token
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval._text.transcripts import with_one_spelling
from koeval._text.unwrapping import EVERYTHING, Unwrapped, Wrapping
from koeval._util.arrays import Ints
from koeval._util.errors import InputError
from koeval._util.messages import _

if TYPE_CHECKING:
    from koeval._korean.reading.text import Reading

T = TypeVar("T")

RECENT_TURNS = 100


class Texts:
    """The predictions, references or sources of a batch. Each view has one item a text."""

    def __init__(
        self, raw: list[str], view: TextView, vocabulary: Vocabulary, only: Wrapping = EVERYTHING
    ) -> None:
        self.raw = raw
        self._view = view
        self._vocabulary = vocabulary
        self._only = only

    @cached_property
    def cleaned(self) -> list[str]:
        """The texts, normalized and unwrapped."""
        return self._view.clean(self.raw, self._only)

    def unwrapped(self, place: int) -> Unwrapped:
        """Maps offsets in a cleaned text back to the original text."""
        return self._view.unwrapped(self.raw[place], self._only)

    @cached_property
    def forms(self) -> list[list[str]]:
        """The tokens of the batch's mode."""
        return self._once_each(self._view.forms)

    @cached_property
    def ids(self) -> Sequences:
        """`forms` as integers, the same for all texts of the batch."""
        return self._vocabulary.encode(self.forms)

    @cached_property
    def tokens(self) -> list[list[Token]]:
        """`forms`, with their places in the cleaned text."""
        return self._once_each(self._view.tokens)

    @cached_property
    def sentences(self) -> list[list[list[str]]]:
        return self._once_each(self._view.sentences)

    @cached_property
    def analyses(self) -> list[Analysis]:
        return self._view.analyses(self.cleaned)

    def encoded(self) -> EncodedChunk:
        """`ids` in a form that a set metric can join with those of other chunks."""
        vocabulary = Vocabulary()
        return EncodedChunk(vocabulary.encode(self.forms), "\n".join(vocabulary.forms()))

    def _once_each(self, convert: Callable[[Sequence[str]], list[T]]) -> list[T]:
        distinct = list(dict.fromkeys(self.cleaned))
        converted = dict(zip(distinct, convert(distinct), strict=True))
        return list(map(converted.__getitem__, self.cleaned))


class Batch:
    """Rows in one mode. `references` holds those of all rows; `owner` gives the row of each."""

    def __init__(self, rows: Sequence[Row], view: TextView) -> None:
        self.mode = view.mode
        self._rows = rows
        self._view = view
        self._vocabulary = Vocabulary()
        self._shared: dict[object, Any] = {}
        self._warnings: list[tuple[str, Ints]] = []

    @classmethod
    def of(
        cls,
        predictions: Iterable[str],
        references: Iterable[str | Sequence[str]] | None = None,
        *,
        sources: Iterable[str | None] | None = None,
        histories: Iterable[Sequence[Mapping[str, Any]]] | None = None,
        columns: Mapping[str, Iterable[object]] | None = None,
        mode: str = "capped",
    ) -> "Batch":
        """A batch for testing a metric of your own. The arguments are as in `koeval.evaluate`.

        Example:
            >>> Batch.of(["비가 온다."], ["비가 왔다."], mode="word").predictions.forms
            [['비가', '온다']]
        """
        corpus = corpus_of(
            predictions, references, columns=columns, sources=sources, histories=histories
        )
        return cls(list(corpus.rows), TextView(Tokenizer(mode), AnalysisCache()))

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def rows(self) -> Sequence[Row]:
        """The rows as they were read, each with its `history`, `question`, `passages`, `extras`."""
        return self._rows

    @cached_property
    def predictions(self) -> Texts:
        return self.texts([row.prediction for row in self._rows])

    @cached_property
    def references(self) -> Texts:
        pairs = [(text, row.prediction) for row in self._rows for text in row.references]
        if Wrapping.TRANSCRIPT in self._view.wrapping:
            return self.texts([with_one_spelling(*pair) for pair in pairs])
        return self.texts([text for text, prediction in pairs])

    @cached_property
    def sources(self) -> Texts:
        """A row without a source has an empty one here."""
        return self.texts([row.source or "" for row in self._rows], Wrapping.MARKUP)

    @cached_property
    def histories(self) -> list[Sequence[Turn]]:
        """What was said before each prediction. A plain source counts as one user turn.

        Tool calls and their results are left out here. `rows[i].history` has them.
        """
        return [
            [turn for turn in history if turn.role not in TOOL_ROLES]
            if any(turn.role in TOOL_ROLES for turn in history)
            else history
            for history in self._histories
        ]

    @cached_property
    def _histories(self) -> list[Sequence[Turn]]:
        return [
            row.history or (() if row.source is None else (Turn("user", row.source),))
            for row in self._rows
        ]

    def recent(self, row: int, role: str) -> list[str]:
        """One role's texts among the last 100 turns, latest first."""
        history = self._histories[row]
        turns, end = history.turns if isinstance(history, History) else history, len(history)
        latest = turns[max(0, end - RECENT_TURNS) : end]
        return [turn.text for turn in reversed(latest) if turn.role == role]

    @cached_property
    def prompts(self) -> Texts:
        """The last user turn of each row, which is empty if there is none."""
        return self.texts([prompt or "" for prompt in self._prompts], Wrapping.MARKUP)

    @cached_property
    def has_prompt(self) -> list[bool]:
        return [prompt is not None for prompt in self._prompts]

    @cached_property
    def _prompts(self) -> list[str | None]:
        return [
            turns[-1].text
            if turns and turns[-1].role == "user"
            else next(iter(self.recent(row, "user")), None)
            for row, turns in enumerate(self._histories)
        ]

    @cached_property
    def reference_counts(self) -> Ints:
        return np.array([len(row.references) for row in self._rows])

    @cached_property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.reference_counts)

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs(self.predictions.ids, self.references.ids, self.owner)

    def tokenization(self) -> dict[str, object]:
        """The settings that decide the tokens, for a fitted model to remember."""
        return self._view.settings()

    def distinct_references(self) -> Texts:
        """The references, with those that several systems share for one id taken once."""
        shared = dict.fromkeys((row.id, row.references) for row in self._rows)
        return self.texts([text for _, references in shared for text in references])

    def texts(self, raw: list[str], only: Wrapping = EVERYTHING) -> Texts:
        """Other texts, tokenized in the batch's mode."""
        return Texts(raw, self._view, self._vocabulary, only)

    def by_row(self, of_each_reference: Sequence[T]) -> list[Sequence[T]]:
        """Groups a list with one item for each reference by row."""
        ends = np.cumsum(self.reference_counts).tolist()
        starts = [0, *ends[:-1]]
        return [of_each_reference[start:end] for start, end in zip(starts, ends, strict=True)]

    def column(self, name: str) -> list[object]:
        """The values of another column of the input."""
        for place, row in enumerate(self._rows):
            if name not in row.extras:
                found = ", ".join(row.extras) or _("none")
                raise self.error(
                    place,
                    _("has no column {name!r}. Its other columns: {found}", name=name, found=found),
                )
        return [row.extras[name] for row in self._rows]

    def shared(self, compute: Callable[..., T], *arguments: object) -> T:
        """`compute(batch, *arguments)`, cached so that metrics can share it."""
        key = (compute, arguments)
        if key not in self._shared:
            self._shared[key] = compute(self, *arguments)
        result: T = self._shared[key]
        return result

    def warn(self, rows: ArrayLike, problem: str) -> None:
        """Warn of the rows where the mask is true: "3 of 120 rows <problem>"."""
        if len(places := np.flatnonzero(rows)):
            self._warnings.append((problem, places))

    def warn_each(self, problems: Sequence[str]) -> None:
        """As `warn`, from one problem for each row. An empty one is no problem."""
        for problem in filter(None, dict.fromkeys(problems)):
            self.warn([each == problem for each in problems], problem)

    def warn_of_pairs(self, pairs: ArrayLike, problem: str) -> None:
        """As `warn`, from a mask over the references."""
        self.warn(np.bincount(self.owner, np.asarray(pairs, dtype=float), len(self)), problem)

    def error(self, place: int, problem: str) -> InputError:
        """An error that names a row: "Row <id> <problem>"."""
        return InputError(_("{row} {problem}.", row=self._rows[place].name(), problem=problem))

    def _take_warnings(self) -> list[tuple[str, Ints]]:
        taken, self._warnings = self._warnings, []
        return taken


def readings(batch: Batch, texts: Texts) -> list["Reading"]:
    """One for each text. Equal texts in a batch share a reading, and so its cache."""
    from koeval._korean.reading.text import Reading  # BLEU and the like start without the rules

    known = batch.shared(_reading_cache)
    for analysis in texts.analyses:
        if analysis.text not in known:
            known[analysis.text] = Reading(analysis)
    return [known[text] for text in texts.cleaned]


def _reading_cache(batch: Batch) -> dict[str, "Reading"]:
    return {}
