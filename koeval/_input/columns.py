"""Which column plays which part, decided from a table's first records."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from koeval._input import headings
from koeval._input.conversations import is_conversation
from koeval._input.known import Known
from koeval._input.layout import Layout
from koeval._input.lookup import Lookup
from koeval._input.sample import Sample, are_classes, are_names, are_prompts
from koeval._input.values import is_flat


@dataclass(frozen=True)
class Purpose:
    """What a table is read for."""

    holds: str  # "predictions", "references" or "sources"
    beside: Collection[str] = ()  # what the other tables hold
    predictions: Sequence[str] = ()  # the first few, if another table holds them
    id: str | None = None  # the id column of that table


@dataclass(frozen=True, kw_only=True)
class Columns:
    """A conversation that is also the prediction or the reference gives its last reply for it."""

    predictions: Sequence[str] = ()  # several are as many systems
    references: Sequence[str] = ()
    source: str | None = None
    question: str | None = None
    conversation: str | None = None
    system_prompt: str | None = None
    id: str | None = None
    system: str | None = None
    variant: str | None = None
    group: str | None = None

    def by_part(self) -> dict[str, Sequence[str]]:
        parts = {
            part: [paths] if isinstance(paths, str) else paths for part, paths in vars(self).items()
        }
        return {part: paths for part, paths in parts.items() if paths}

    def used(self) -> set[str]:
        return {path for paths in self.by_part().values() for path in paths}


class Finder:
    """A part goes to the column that the user names, the layout gives, or that has a usual name."""

    def __init__(
        self, sample: Sample, table: str, known: Known, layout: Layout, purpose: Purpose
    ) -> None:
        self._sample = sample
        self._table = table
        self._known = known
        self._layout = layout
        self._purpose = purpose
        self._find = Lookup(sample, table, layout, bool(purpose.beside))
        self._predicted = purpose.predictions
        self.doubts = self._find.doubts

    def columns(self) -> Columns:
        layout, holds = self._layout, self._purpose.holds
        conversation = self._conversation()
        predictions = self._predictions(conversation) if holds == "predictions" else []
        references = [] if holds == "sources" else self._references(predictions, conversation)
        self._find.taken.update(references)
        id = self._name(layout.id, self._known.id or self._purpose.id or "", headings.ID)
        self._find.taken.update([id] if id and self._known.id else [])
        system, prompt = self._system(conversation) if predictions else (None, None)
        source, question = self._source(conversation, id, system)
        if holds == "sources" and source is None and conversation is None:
            source = self._find.only("source", self._find.usual(headings.LAST_RESORT))
        is_asked = question or headings.plain(source or "") in (
            *headings.QUESTION,
            *headings.PROMPT,
        )
        prompt = prompt or _first(self._find.usual(("systemprompt", "시스템프롬프트")))
        if prompt and not conversation and not is_asked:
            if not system and headings.plain(prompt) in headings.SYSTEM:
                self._find.pass_over(prompt, "prompts", "system")
            prompt = None
        columns = Columns(
            predictions=predictions,
            references=references,
            source=source,
            question=question,
            conversation=conversation,
            system_prompt=prompt,
            id=id,
            system=system,
            group=self._name(layout.group, "", headings.GROUP),
        )
        if predictions and not layout.system:
            columns = replace(columns, variant=_first(self._find.first_of(self._known.variant)))
        self._doubt_vague_names(columns)
        return columns

    def _conversation(self) -> str | None:
        layout, first = self._layout, self._sample.first
        found = self._find.first_of(self._known.conversation)
        for column in self._find.spelled(headings.MESSAGES):
            if column == layout.source or column in layout.keep:
                continue
            if self._has_objects(column) or not self._has_predictions(column):
                found.append(column)
            elif self._sample.is_filled(column):
                self.doubts.append(f"{self._table}: {column!r} has no roles, so it is no history.")
        others = self._find.spelled(
            [*headings.EARLIER, "conversation", "chat", "turns", "userinput", *headings.PROMPT]
        )
        found += [c for c in others if c not in self._find.taken and is_conversation(first(c))]
        named = filter(self._sample.has, (*layout.prediction, *layout.reference))
        found += [p for p in named if is_conversation(first(p)) and len(first(p)) > 1]
        self._find.taken.update(found[:1])
        return _first(found)

    def _has_objects(self, column: str) -> bool:
        return any(
            "{" in cell if isinstance(cell, str) else not is_flat(cell)
            for cell in self._sample.values(column)
        )

    def _has_predictions(self, conversation: str) -> bool:
        usual = {*self._find.spelled([*headings.PREDICTION, *headings.EITHER], numbered=True)}
        usual -= set(self._find.spelled(headings.LABEL))
        return bool((set(self._layout.prediction) or usual) - {conversation})

    def _predictions(self, conversation: str | None) -> list[str]:
        if conversation or self._find.usual(headings.REFERENCE, numbered=True):
            self._find.taken.update(
                self._find.usual(headings.LABEL)
            )  # then a label is a class, no answer
        found = self._find.named(self._layout.prediction, required=True)
        if not found:
            clear = self._find.usual(headings.PREDICTION, numbered=True)
            found = (
                clear or self._find.first_of(self._known.prediction) or self._vague(conversation)
            )
            found = self._first_abstract([self._find.only("prediction", found)])
        self._find.taken.update(found)
        self._predicted = self._sample.texts(found[0])
        return found

    def _vague(self, conversation: str | None) -> list[str]:
        """Columns that hold the predictions for want of a clearer one."""
        found = self._either()
        if texts := [path for path in found if headings.plain(path) not in headings.LABEL]:
            self._predicted = self._sample.texts(texts[0])
            found = self._without_classes(found, say=False)
        found = found or (
            [conversation]
            if conversation
            else self._find.usual(headings.LAST_RESORT, numbered=True)
        )
        rivals = self._find.unused_texts(found, 1) if found else []
        return found + list(filter(headings.hints_at_predictions, rivals))

    def _references(self, predictions: list[str], conversation: str | None) -> list[str]:
        layout, is_gold = self._layout, self._purpose.holds == "references"
        if layout.reference and not self._find.is_lines():
            return self._find.named(layout.reference, required=is_gold)
        found = self._find.usual(headings.REFERENCE, numbered=True) or self._find.first_of(
            self._known.reference
        )
        # In a table of summaries and answers, neither can be told to be the reference.
        is_clear = is_gold or self._is_clear(predictions[0])
        if not found and is_clear and (is_gold or "references" not in self._purpose.beside):
            found = self._without_classes(self._either(), say=True)
        if is_gold and not found:
            found = (
                [conversation]
                if conversation
                else self._find.usual(headings.LAST_RESORT, numbered=True)
            )
        if is_gold and not found:
            raise self._find.missing("no column of references. Name one with --reference-column")
        if len(set(map(headings.unnumbered, found))) > 1:
            raise self._find.ambiguous("reference", found)
        return self._first_abstract(found)

    def _is_clear(self, prediction: str) -> bool:
        is_named = bool(self._layout.prediction) or prediction in self._known.prediction.split("|")
        return is_named or headings.unnumbered(prediction) in headings.PREDICTION

    def _either(self) -> list[str]:
        nested = [
            path for path in self._find.first_of(self._known.answer) if path not in self._find.taken
        ]
        return list(dict.fromkeys([*self._find.usual(headings.EITHER, numbered=True), *nested]))

    def _without_classes(self, found: list[str], *, say: bool) -> list[str]:
        labels = [path for path in found if headings.unnumbered(path) in headings.LABEL]
        classes = [p for p in labels if are_classes(self._sample.texts(p), self._predicted)]
        if say and classes == found:
            for path in classes:
                self._find.pass_over(path, "classes", "reference")
        return [path for path in found if path not in classes]

    def _system(self, conversation: str | None) -> tuple[str | None, str | None]:
        """The column that names the systems, and the one that holds a conversation's prompt."""
        if self._layout.system:
            return _first(self._find.named([self._layout.system])), None
        found = [
            c
            for c in self._find.usual(headings.SYSTEM)
            if self._find.in_first(c) and self._sample.is_filled(c)
        ]
        vague = [path for path in found if headings.plain(path) in ("system", "시스템")]
        prompts = [path for path in vague if are_prompts(self._sample.texts(path))]
        found = [path for path in found if path not in prompts]
        return self._find.only("system", found) if found else None, _first(prompts)

    def _source(
        self, conversation: str | None, id: str | None, system: str | None
    ) -> tuple[str | None, str | None]:
        """The source, and the question that was asked about it."""
        find = self._find
        given = find.named([self._layout.source] if self._layout.source else [])
        given = given or find.first_of(self._known.source)
        questions = find.first_of(self._known.question) + find.usual(headings.QUESTION)
        prompts = find.usual(headings.PROMPT)
        contexts = list(filter(self._sample.is_filled, find.usual(headings.CONTEXTS)))
        if not given and not (contexts and (questions or prompts or conversation)):
            given = self._longest_source(id, system) or contexts
            unread = [c for c in find.spelled(headings.CONTEXTS) if c not in contexts]
            find.doubt("source", given, list(filter(self._sample.is_filled, unread)))
        source = _first(given or contexts)
        if conversation and headings.plain(conversation) in headings.EARLIER:
            return source, _first(questions + prompts)
        if conversation or source is None:
            return source, None
        asked = questions + (prompts if headings.plain(source) in headings.CONTEXTS else [])
        return source, _first([path for path in asked if path != source])

    def _longest_source(self, id: str | None, system: str | None) -> list[str]:
        found = self._find.usual(headings.SOURCE)
        subjects = len(set(self._sample.texts(id))) if id else len(self._sample.records)
        subjects //= len(set(self._sample.texts(system))) if system and not id else 1
        for path in self._find.usual(headings.ORIGIN):
            if are_names(self._sample.texts(path), self._predicted, subjects):
                found.remove(path)
                self._find.pass_over(path, "names", "source")
        found.sort(key=lambda path: -sum(map(len, self._sample.texts(path))))
        rivals = [path for path in found[1:] if headings.plain(path) not in headings.QUESTION]
        self._find.doubt(
            "source", found[:1], [path for path in rivals if self._sample.is_filled(path)]
        )
        return found[:1]

    def _name(self, given: str | None, preferred: str, usual: Sequence[str]) -> str | None:
        found = self._find.first_of(preferred) + self._find.usual(usual)
        return _first(
            self._find.named([given] if given else []) or list(filter(self._find.in_first, found))
        )

    def _first_abstract(self, paths: list[str]) -> list[str]:
        """AI Hub's summary is the first item of `abstractive`."""
        return [
            f"{path}[0]"
            if headings.plain(path) == "abstractive" and isinstance(self._sample.first(path), list)
            else path
            for path in paths
        ]

    def _doubt_vague_names(self, columns: Columns) -> None:
        """Warns of columns that were taken on a vague name, while others could have been."""
        others = self._find.unused_texts(columns.used(), 2)
        is_vague = columns.predictions and not self._is_clear(columns.predictions[0])
        if is_vague and columns.conversation not in columns.predictions and not self._known.marks:
            self._find.doubt("prediction", columns.predictions, others)
        labels = [path for path in columns.references if headings.plain(path) in headings.LABEL]
        if not self._layout.reference and not self._known.reference:
            self._find.doubt("reference", labels, others)


def _first(paths: Sequence[str]) -> str | None:
    return next(iter(paths), None)
