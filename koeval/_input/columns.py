"""Step 2: decide which column is what, from the names and from the table's first rows."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from koeval._input import names
from koeval._input.conversations import is_conversation, text_key
from koeval._input.layouts import Layout
from koeval._input.table import ABSENT, LINE, ReadOptions, Table, parse_list, value_at
from koeval._util.errors import InputError, first_few
from koeval._util.messages import _

PASSED_OVER = "so it is not read as"  # marks the warnings that explain a missing part

# The roles that a column can have (its `part`), with their names in messages.
PARTS = {
    "prediction": _("prediction"),
    "reference": _("reference"),
    "source": _("source"),
    "passages": _("passages"),
    "question": _("question"),
    "conversation": _("conversation"),
    "system_prompt": _("system prompt"),
    "id": "id",
    "system": _("system"),
    "variant": _("variant"),
    "group": _("group"),
}


@dataclass(frozen=True)
class Purpose:
    """What a table is read for."""

    holds: str  # "predictions", "references" or "sources"
    beside: Collection[str] = ()  # what the other tables hold
    predictions: Sequence[str] = ()  # the first few, if another table holds them
    id: str | None = None  # the id column of that table


@dataclass
class Columns:
    """The column of each part. A conversation may also give its last reply as an output."""

    prediction: list[str] = field(default_factory=list)  # with several, each is a system
    reference: list[str] = field(default_factory=list)
    source: str | None = None
    passages: str | None = None  # the same source as a list, in a frame from `read`
    question: str | None = None
    conversation: str | None = None
    system_prompt: str | None = None
    id: str | None = None
    system: str | None = None
    variant: str | None = None
    group: str | None = None

    def by_part(self) -> dict[str, list[str]]:
        parts = {part: paths for part, paths in vars(self).items() if paths}
        return {part: [paths] if isinstance(paths, str) else paths for part, paths in parts.items()}

    def used(self) -> set[str]:
        return {path for paths in self.by_part().values() for path in paths}


class ColumnFinder:
    """Finds each part's column: the user's choice, else the layout's, else one with a known name.

    Wherever it guesses between columns, it says so in `warnings`.
    """

    def __init__(self, table: Table, layout: Layout, options: ReadOptions, purpose: Purpose):
        self.warnings: list[str] = []
        self._table = table
        self._layout = layout
        self._options = options
        self._purpose = purpose
        self._predictions = purpose.predictions
        self._columns = [*table.columns, *_known_nested_fields(table)]
        self._taken = set(filter(options.names_column, self._columns))
        self._found = Columns()

    def find(self) -> Columns:
        found, holds = self._found, self._purpose.holds
        found.conversation = self._conversation()
        if holds == "predictions":
            found.prediction = self._prediction()
            self._predictions = self._table.texts(found.prediction[0])
            self._taken.update(found.prediction)
        if holds != "sources":
            found.reference = self._reference()
            self._taken.update(found.reference)
        found.id = self._name("id", self._layout.id or self._purpose.id or "")
        if found.id and self._layout.id:
            self._taken.add(found.id)
        found.group = self._name("group", "")
        if holds == "predictions":
            self._find_system()
        self._find_source()
        self._find_system_prompt()
        self._warn_of_vague_names()
        return found

    def _conversation(self) -> str | None:
        options, table = self._options, self._table
        found = self._of_layout(self._layout.conversation)
        predictions = options.prediction or names.find(self._columns, "prediction", "answer")
        for column in names.find(self._columns, "messages"):
            if column == options.source or column in options.keep:
                continue
            has_objects = any(
                "{" in str(cell) or not _is_flat(cell) for cell in table.values(column)
            )
            if has_objects or not set(predictions) - {column}:
                found.append(column)
            elif table.is_filled(column):
                self._warn(_("{name!r} has no roles, so it is no history.", name=column))
        others = names.find(self._columns, "history")
        others += [c for c in self._columns if names.plain(c) in ("conversation", "chat", "turns")]
        others += names.find(self._columns, "question", "prompt")
        found += [c for c in others if c not in self._taken and is_conversation(table.first(c))]
        for path in filter(table.has, (*options.prediction, *options.reference)):
            if is_conversation(table.first(path)) and len(table.first(path)) > 1:
                found.append(path)
        self._taken.update(found[:1])
        return _first(found)

    def _prediction(self) -> list[str]:
        if self._found.conversation or self._by_known_name("reference"):
            self._taken.update(
                self._by_known_name("label")
            )  # then a label is a class, not an answer
        if named := self._named(self._options.prediction, required=True):
            return named
        found = self._by_known_name("prediction") or self._of_layout(self._layout.prediction)
        # Beside `ai_summary`, a plain `summary` is the reference, unless another column is that.
        if not found and not (self._by_known_name("reference") and self._by_known_name("answer")):
            found = self._by_known_name("likely prediction")
        return self._first_abstract([self._only("prediction", found or self._vague_prediction())])

    def _vague_prediction(self) -> list[str]:
        """The columns that may hold the predictions, where none has a clear name."""
        found = self._answers()
        if texts := [path for path in found if not names.is_a(path, "label")]:
            self._predictions = self._table.texts(texts[0])
            found = [path for path in found if not self._holds_classes(path)]
        conversation = self._found.conversation
        found = found or ([conversation] if conversation else self._by_known_name("text"))
        unknown = self._unknown_texts(found, words=1)
        likely = self._by_known_name("likely prediction") + list(
            filter(names.may_be_predictions, unknown)
        )
        has_reference = self._by_known_name("reference", "likely reference") or self._purpose.beside
        if found or not (self._by_known_name("source") and has_reference):
            return found + likely
        # Beside a source and a reference, the column that is left holds the predictions.
        found = likely or [column for column in unknown if not names.is_note(column)]
        if len(found) == 1:
            self._warn(
                _("{name!r} is read as the prediction, as no other column can be.", name=found[0])
            )
        return found

    def _reference(self) -> list[str]:
        is_gold = self._purpose.holds == "references"
        if self._options.reference and not self._is_lines():
            return self._named(self._options.reference, required=is_gold)
        found = self._by_known_name("reference") or self._of_layout(self._layout.reference)
        if not found and (likely := self._by_known_name("likely reference")):
            found = [c for c in likely if names.unnumbered(c) == names.unnumbered(likely[0])]
            self._warn_of_alternatives(
                "reference", found, likely[len(found) :] + self._by_known_name("answer")
            )
        # In a table of summaries and answers, neither can be told to be the reference.
        is_alone = "references" not in self._purpose.beside
        if not found and (is_gold or (is_alone and self._has_clear_prediction())):
            answers = self._answers()
            found = [path for path in answers if not self._holds_classes(path)]
            for path in [] if found else answers:
                self._warn_skipped(path, _("classes"), "reference")
        if is_gold and not found:
            conversation = self._found.conversation
            found = [conversation] if conversation else self._by_known_name("text")
        if (is_gold and not found) or len(set(map(names.unnumbered, found))) > 1:
            self._only("reference", found)
        return self._first_abstract(found)

    def _find_system(self) -> None:
        found, table = self._found, self._table
        if self._options.system:
            found.system = _first(self._named([self._options.system]))
            return
        usual = [
            c for c in self._by_known_name("system") if self._in_first_row(c) and table.is_filled(c)
        ]
        vague = [column for column in usual if names.plain(column) in ("system", "시스템")]
        found.system_prompt = _first([c for c in vague if _are_prompts(table.texts(c))])
        usual = [column for column in usual if column != found.system_prompt]
        found.system = self._only("system", usual) if usual else None
        found.variant = _first(self._of_layout(self._layout.variant))

    def _find_source(self) -> None:
        """Sets the source, and the question that was asked about it."""
        found, table = self._found, self._table
        given = self._named([self._options.source] if self._options.source else [])
        given = given or self._of_layout(self._layout.source)
        questions = self._of_layout(self._layout.question) + self._by_known_name("question")
        questions = [path for path in questions if path not in self._taken]
        prompts = self._by_known_name("prompt")
        passages = list(filter(table.is_filled, self._by_known_name("passages")))
        if not given and not (passages and (questions or prompts or found.conversation)):
            given = self._longest_source() or passages or questions[:1]
            is_question = bool(given) and given[0] in questions + prompts
            unread = names.find(self._columns, "passages") + self._lists_of_texts() * is_question
            unread = [c for c in dict.fromkeys(unread) if c not in passages and table.is_filled(c)]
            self._warn_of_alternatives("source", given, unread)
        found.source = source = _first(given or passages)
        if source is None and not found.conversation and self._purpose.holds == "sources":
            found.source = self._only("source", self._by_known_name("text"))
        if found.conversation and names.is_a(found.conversation, "history"):
            found.question = _first(questions + prompts)
        elif source:
            asked = questions + (prompts if names.is_a(source, "passages") else [])
            found.question = _first([path for path in asked if path != source])
            if found.conversation and not self._repeats_source(found.question):
                found.question = None  # the conversation has it already
        if source == "source" and "passages" in passages and self._repeats_source("passages"):
            found.passages = "passages"

    def _longest_source(self) -> list[str]:
        table, id, system = self._table, self._found.id, self._found.system
        found = self._by_known_name("source")
        for path in self._by_known_name("origin"):
            items = len(set(table.texts(id))) if id else len(table.head)
            items //= len(set(table.texts(system))) if system and not id else 1
            if _are_names(table.texts(path), self._predictions, items):
                found.remove(path)
                self._warn_skipped(path, _("names"), "source")
        found.sort(key=lambda path: -sum(map(len, table.texts(path))))
        alternatives = [
            c for c in found[1:] if not names.is_a(c, "question") and table.is_filled(c)
        ]
        self._warn_of_alternatives("source", found[:1], alternatives)
        return found[:1]

    def _find_system_prompt(self) -> None:
        """A system prompt starts the history, so it needs a conversation or a question."""
        found = self._found
        if not (prompt := found.system_prompt or _first(self._by_known_name("system prompt"))):
            return
        is_asked = found.source and names.is_a(found.source, "question", "prompt")
        if not found.conversation and (is_asked or found.source == self._layout.question):
            found.question = found.question or found.source
        found.system_prompt = prompt if found.conversation or found.question else None
        if not found.system_prompt and not found.system and names.is_a(prompt, "system"):
            self._warn_skipped(prompt, _("prompts"), "system")

    def _name(self, part: str, preferred: str) -> str | None:
        given = getattr(self._options, part)
        usual = filter(self._in_first_row, self._of_layout(preferred) + self._by_known_name(part))
        return _first(self._named([given] if given else []) or list(usual))

    # Ways to look for columns.

    def _named(self, paths: Sequence[str], *, required: bool = False) -> list[str]:
        """Columns that were given by name, spelled as in the table. Another table may have them."""
        present = list(filter(self._table.has, paths))
        if absent := [path for path in paths if path not in present]:
            if self._is_lines():
                return []
            if required or not self._purpose.beside:
                table, absent_names = self._table.name, first_few(absent)
                raise self._missing(
                    _("{table} has no column {names}.", table=table, names=absent_names)
                )
        spelled = {names.plain(column): column for column in self._columns}
        return [p if p in self._columns else spelled.get(names.plain(p), p) for p in present]

    def _of_layout(self, choices: str) -> list[str]:
        """The first of `a|b` that the table has."""
        return self._named([p for p in choices.split("|") if p and self._table.has(p)][:1])

    def _by_known_name(self, *kinds: str) -> list[str]:
        """The unassigned columns with a known name of these kinds, if they hold text."""
        found = [c for c in names.find(self._columns, *kinds) if c not in self._taken]
        is_source = kinds[0] in ("source", "passages")
        return [column for column in found if _is_readable(self._table.first(column), is_source)]

    def _answers(self) -> list[str]:
        """The columns that could hold either the predictions or the references."""
        of_layout = [c for c in self._of_layout(self._layout.answer) if c not in self._taken]
        found = list(dict.fromkeys([*self._by_known_name("answer", "label"), *of_layout]))
        has_answer = any(not names.is_a(column, "label") for column in found)
        return found if has_answer else found + self._by_known_name("likely answer")

    def _unknown_texts(self, used: Collection[str], *, words: int) -> list[str]:
        """The unassigned columns with an unknown name, and `words` words or more in row 1."""
        return [
            column
            for column, value in self._table.head[0].items()
            if column not in used and column not in self._taken and not names.is_known(column)
            if type(value) is str and len(value.split()) >= words and any(map(str.isalpha, value))
        ]

    def _lists_of_texts(self) -> list[str]:
        """The unassigned columns that hold lists of sentences, as retrieved passages are."""
        cells = {c: parse_list(cell) for c, cell in self._table.head[0].items()}
        return [
            column
            for column, cell in cells.items()
            if column not in self._taken and not names.is_known(column) and isinstance(cell, list)
            if cell and all(text_key(item) or " " in str(item) for item in cell)
            if _is_readable(cell, True) and not self._layout.reshape
        ]

    def _first_abstract(self, paths: list[str]) -> list[str]:
        """AI Hub's summary is the first item of `abstractive`."""
        lists = [path for path in paths if isinstance(self._table.first(path), list)]
        return [f"{p}[0]" if p in lists and names.plain(p) == "abstractive" else p for p in paths]

    def _is_lines(self) -> bool:
        return set(self._columns) - {"id", "start"} == {LINE}

    def _in_first_row(self, path: str) -> bool:
        return value_at(self._table.head[0], path) is not ABSENT

    def _has_clear_prediction(self) -> bool:
        path = self._found.prediction[0]
        is_named = bool(self._options.prediction) or path in self._layout.prediction.split("|")
        return is_named or names.is_a(path, "prediction", "likely prediction")

    def _holds_classes(self, path: str) -> bool:
        return names.is_a(path, "label") and _are_classes(
            self._table.texts(path), self._predictions
        )

    def _repeats_source(self, path: str | None) -> bool:
        """Whether a column has the source's words again, as in a frame from `read`."""
        if not path or not self._found.source or not self._table.is_filled(path):
            return False
        cells = (parse_list(value_at(record, path)) for record in self._table.head)
        texts = (" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells)
        pairs = zip(texts, self._table.texts(self._found.source), strict=True)
        return all(a.split() == b.split() for a, b in pairs if a and isinstance(a, str))

    # Errors and warnings.

    def _only(self, part: str, found: list[str]) -> str:
        if len(found) == 1:
            return found[0]
        table, advice = self._table.name, _("Name one with {option}.", option=f"--{part}-column")
        if not found:
            problem = _("{table} has no column of {part}s.", table=table, part=PARTS[part])
            raise self._missing(problem + " " + advice)
        problem = _(
            "the {part} could be in any of {names}.", part=PARTS[part], names=first_few(found)
        )
        raise InputError(table + ": " + problem + " " + advice)

    def _missing(self, problem: str) -> InputError:
        columns = first_few(list(filter(None, self._table.columns)), 30) or _("none")
        problem += " " + _("Columns found: {names}.", names=columns)
        for warning in self.warnings:
            problem += " " + warning
        return InputError(problem)

    def _warn(self, problem: str) -> None:
        self.warnings.append(self._table.name + ": " + problem)

    def _warn_of_alternatives(
        self, part: str, taken: Sequence[str], alternatives: Sequence[str]
    ) -> None:
        if taken and alternatives:
            problem = _(
                "{name!r} is read as the {part}, and not {others}. {option} names another.",
                name=taken[0],
                part=PARTS[part],
                others=first_few(alternatives),
                option=f"--{part}-column",
            )
            self._warn(problem)

    def _warn_of_vague_names(self) -> None:
        found, layout = self._found, self._layout
        others = self._unknown_texts(found.used(), words=2)
        is_vague = found.prediction and not self._has_clear_prediction()
        if is_vague and found.conversation not in found.prediction and not layout.marks:
            self._warn_of_alternatives("prediction", found.prediction, others)
        if not self._options.reference and not layout.reference:
            self._warn_of_alternatives("reference", names.find(found.reference, "label"), others)

    def _warn_skipped(self, path: str, content: str, part: str) -> None:
        problem = _(
            "{name!r} seems to hold {content} ({examples}), so it is not read as the {part}. "
            "If it is the {part}, give {option}.",
            name=path,
            content=content,
            examples=first_few(list(dict.fromkeys(filter(None, self._table.texts(path))))[:2]),
            part=PARTS[part],
            option=f"--{part}-column {path}",
        )
        self._warn(problem)


def _first(paths: Sequence[str]) -> str | None:
    return next(iter(paths), None)


def _known_nested_fields(table: Table) -> list[str]:
    """Fields of objects that count as columns, such as `inputs.question`."""
    objects = {top: cell for top, cell in table.head[0].items() if isinstance(cell, Mapping)}
    paths = (f"{top}.{key}" for top, cell in objects.items() for key in cell)
    return list(filter(names.is_known, paths))


# What a column holds.

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?|true|false", re.IGNORECASE)
_SENTENCE = re.compile(
    r"([.!?。！？]|니다|[이한는된]다|[하해어아여]라|시오|[요줘해야것])$|\n"
    r"|^(당신은|너는|You|Answer|Respond|Reply|Act|Be|Please|Translate|Summarize|Write) "
)
_IDENTIFIER = re.compile(r"[\w./:?=&%#+~-]+", re.ASCII)  # wiki-ko, a path or a URL


def _is_flat(cell: object) -> bool:
    items = cell if isinstance(cell, list) else [cell]
    return not any(isinstance(item, Mapping | list | tuple) for item in items)


def _is_readable(cell: object, as_source: bool) -> bool:
    if as_source and isinstance(cell, list) and all(map(text_key, cell)):
        return True
    return is_conversation(cell if isinstance(cell, list) else [cell]) or _is_flat(cell)


def _are_classes(labels: Sequence[str], predictions: Sequence[str]) -> bool:
    """Whether a label column holds categories of the rows, and not the correct answers."""
    if not (given := list(filter(None, labels))):
        return False
    numeric = all(map(_NUMBER.fullmatch, given))
    few = 2 * len(set(given)) <= len(given) and all(_is_short(each, 3) for each in given)
    if not any(predictions):
        return numeric or few
    if not few and not all(_is_short(each, 1) for each in given):
        return False
    if set(given) & set(predictions):  # a classifier's output
        return False
    if any(map(_NUMBER.fullmatch, predictions)) if numeric else _mean_words(predictions) <= 1:
        return False
    pairs = zip(labels, predictions, strict=False)
    quoted = fmean(bool(label) and label in prediction for label, prediction in pairs)
    return quoted <= 0.5 if numeric or few else not quoted


def _are_prompts(texts: Sequence[str]) -> bool:
    """Whether a column called `system` holds system prompts, and not names of systems."""
    words = [(len(text.split()), text) for text in set(texts)]
    return any(count >= 8 or (count > 1 and _SENTENCE.search(text)) for count, text in words)


def _are_names(texts: Sequence[str], predictions: Sequence[str], items: int) -> bool:
    """Whether a column called `source` holds names of corpora or sites, and not texts."""
    given = set(filter(None, texts))
    if not given or _mean_words(predictions) < 2:
        return False
    if all(map(_IDENTIFIER.fullmatch, given)):
        return True
    is_name = (_is_short(each, 2) and not _SENTENCE.search(each) for each in given)
    is_shorter = max(map(len, given)) < max(map(len, predictions))
    return len(given) < items and all(texts) and all(is_name) and is_shorter


def _is_short(text: str, words: int) -> bool:
    return len(text) <= 30 and len(text.split()) <= words


def _mean_words(texts: Sequence[str]) -> float:
    return fmean([len(text.split()) for text in texts if text] or [0])
