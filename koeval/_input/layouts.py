"""The layouts that other tools and data sets use. To add one, add an entry to LAYOUTS."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from koeval._input import names
from koeval._input.table import (
    ABSENT,
    HISTORY_LENGTH,
    LINE,
    MAP_KEY,
    MAP_VALUE,
    Format,
    Place,
    ReadOptions,
    Record,
    Records,
    Table,
    parse_list,
    value_at,
)
from koeval._text.validation import plain_value
from koeval._util.errors import InputError, first_few, shortened
from koeval._util.messages import _


@dataclass(frozen=True)
class Layout:
    """Each part is a field path, and `a|b` is the first of them that the file has.

    A part that is not given here, or not in the file, is found by its usual names.
    """

    name: str
    marks: str = ""  # the fields that a file in this layout has, with spaces between them
    fits: Callable[[Table, ReadOptions], bool] | None = None  # a further test
    reshape: Callable[[Table, ReadOptions], Records] | None = None  # if a record is not one row
    prediction: str = ""
    reference: str = ""
    answer: str = ""  # the prediction in a submission, and the reference in a gold file
    source: str = ""
    question: str = ""
    conversation: str = ""
    id: str = ""
    variant: str = ""  # tells apart the runs of one system that share a file
    may_go_unanswered: bool = False  # a gold row with no prediction gets an empty one
    is_segments: bool = False  # the rows are pieces of one recording


def recognise(table: Table, options: ReadOptions, warnings: list[str]) -> tuple[Table, Layout]:
    """The table with one record for each row, and its layout."""
    for layout in LAYOUTS:
        has_marks = all(any(map(table.has, mark.split("|"))) for mark in layout.marks.split())
        if has_marks and (layout.fits is None or layout.fits(table, options)):
            if layout.reshape and "prediction" not in table.columns:  # else it has its rows already
                table = table.with_records(layout.reshape(table, options))
            return table, layout
    warnings += _possible_ids(table, _lines(table, options))
    return table, Layout(table.format.value)


# Text files whose lines hold more than the text.

_SIGNS = r"_./:#+=@\\-"
_ID = rf"[A-Za-z0-9][A-Za-z0-9{_SIGNS}]{{0,200}}|\w{{1,50}}_[\w{_SIGNS}]{{0,150}}[0-9]"
_DATE_OR_TIME = re.compile(r"[0-9]{4}([-./][0-9]{1,2}){2}\.?|[0-9]{1,2}(:[0-9]{2})+")
# No word of a sentence looks like spk1_a, spk1-utt2, utt07 or 0001. GPT-4 and A380 are words.
_SURELY_AN_ID = re.compile(
    r"_.*[0-9]|[0-9].*_|[0-9].*[A-Za-z].*[0-9]|[A-Za-z]0[0-9]|(?<![0-9.:])0[0-9]{2}|[0-9]-[0-9]{3}"
    r"|[A-Za-z][0-9]+-[0-9]"
)
_MANY_IDS = 10
_TIMED_LINE = re.compile(r"\[([0-9:.,]+)s? ?-+> ?[0-9:.,]+s?\]\s*(.*)")
_FAIRSEQ_LINE = re.compile(r"([STHD])-([0-9]+)(?:\t(.*))?")
_FAIRSEQ_OUTPUT = re.compile(r"[HD]-[0-9]+\t(-?[0-9.e+-]+|-inf|nan)(\t|$)")


def _lines(table: Table, options: ReadOptions) -> list[str]:
    """The first lines of a text file, unless the user asked for whole lines."""
    is_lines = table.format is Format.LINES and LINE not in options.columns()
    return list(filter(None, table.texts(LINE))) if is_lines else []


def _some_line(pattern: re.Pattern[str]) -> Callable[[Table, ReadOptions], bool]:
    return lambda table, options: any(map(pattern.match, _lines(table, options)))


@dataclass(frozen=True)
class _Transcript:
    """Lines that each have an utterance's id and its text."""

    pattern: re.Pattern[str]
    shape: str  # as a message shows it
    suffix: str | None = None

    def candidates(self, lines: Sequence[str]) -> list[re.Match[str]]:
        """The lines that could have ids, if most lines could."""
        found = [match for match in map(self.pattern.fullmatch, lines) if match]
        found = [each for each in found if re.search("[0-9_]", each["id"])]
        are_different = 2 * len({each["id"] for each in found}) > len(found)
        has_texts = any(each["text"] for each in found)
        return found if 3 * len(found) >= 2 * len(lines) and are_different and has_texts else []

    def fits(self, table: Table, options: ReadOptions) -> bool:
        lines = _lines(table, options)
        has_suffix = self.suffix and table.name.endswith(self.suffix)
        if has_suffix and lines and self.pattern.fullmatch(lines[0]):
            return True
        if not (found := self.candidates(lines)):
            return False
        is_marked = options.id == "id" or all("\t" in (each["gap"] or "\t") for each in found)
        return (is_marked and len(found) == len(lines)) or _are_ids([each["id"] for each in found])

    def records(self, table: Table, options: ReadOptions) -> Records:
        for place, record in table.records:
            if match := self.pattern.fullmatch(line := record[LINE].strip()):
                yield place, {"id": match["id"], LINE: (match["text"] or "").strip()}
            elif line:
                problem = _(
                    "{place} is not {shape!r}, as other lines are: {line}. To read whole lines, "
                    "give --prediction-column line.",
                    place=place.within(table.name),
                    shape=self.shape,
                    line=shortened(line),
                )
                raise InputError(problem)


_KALDI = _Transcript(re.compile(rf"(?P<id>{_ID})(?:(?P<gap>\s+::\s*|\s+)(?P<text>.*))?"), "id text")
_SCLITE = _Transcript(
    re.compile(rf"(?P<text>.*?)(?P<gap>\s?)\((?P<id>{_ID})\)"), "text (id)", ".trn"
)


def _are_ids(ids: Sequence[str]) -> bool:
    if any(map(_DATE_OR_TIME.match, ids)):
        return False
    if len(ids) == 1:  # H2O2 and 010-1234-5678 may begin one sentence, but not every one
        return bool(re.search("[A-Za-z_].*[0-9]{3}", ids[0]) and _SURELY_AN_ID.search(ids[0]))
    if all(map(_SURELY_AN_ID.search, ids)):
        return True
    if not all(re.match("[A-Za-z]", each) for each in ids):
        return False
    stems = {re.sub("[0-9]+", "", each) for each in ids}
    is_series = len(stems) == 1 and len(set(ids)) > (1 if ids[0].islower() else 2)  # utt1, utt2
    return is_series or len(set(ids)) >= _MANY_IDS


def _possible_ids(table: Table, lines: Sequence[str]) -> Iterator[str]:
    """Warns of a file of plain lines that might have ids after all."""
    found = _KALDI.candidates(lines) or _SCLITE.candidates(lines)
    if found and len(found) == len(lines) and (len(found) > 1 or found[0]["id"].islower()):
        yield _(
            "{path}: each line has a word such as {words}, which is scored as text. If these are "
            "ids, give --id-column id.",
            path=table.name,
            words=first_few([match["id"] for match in found[:3]]),
        )


def _timed_lines(table: Table, options: ReadOptions) -> Records:
    """What Whisper prints: `[00:00.000 --> 00:02.500] text`, among lines of its log."""
    for place, record in table.records:
        if match := _TIMED_LINE.match(record[LINE].strip()):
            yield place, {"start": match[1], LINE: match[2]}


def _fairseq(table: Table, options: ReadOptions) -> Records:
    """The best hypothesis of each sentence, detokenized (D) if it was, in the input's order."""
    sentences: list[tuple[int, Place, dict[str, str]]] = []
    for place, record in table.records:
        if match := _FAIRSEQ_LINE.fullmatch(record[LINE]):
            kind, number, text = match[1], int(match[2]), match[3] or ""
            if not sentences or sentences[-1][0] != number or kind == "S":
                sentences.append((number, place, {}))
            sentences[-1][2].setdefault(kind, text.partition("\t")[2] if kind in "HD" else text)
    columns = {"S": "source", "T": "reference", "H": "prediction", "D": "prediction"}
    for number, place, texts in sorted(sentences, key=lambda each: each[0]):
        yield place, {"id": number, **{columns[k]: texts[k] for k in columns if k in texts}}


# JSON in which a record is not simply one row.

_ONE_TURN = re.compile(r"(?:outputs|references|questions)\[(-?[0-9]{1,9})\]")


def _is_one_recording(table: Table, options: ReadOptions) -> bool:
    """A list of many recordings has times too, but it also names them or has other texts."""
    others = [column for column in table.columns if column != "id"]
    is_counted = not table.has("id") or table.texts("id")[0] in ("0", "1")
    is_list = any(names.is_output(c) or names.is_id_like(c) for c in others)
    is_timed = table.has("start") or not isinstance(table.first("timestamp"), str)  # not a date
    return is_timed and is_counted and not is_list and not options.records


def _squad(table: Table, options: ReadOptions) -> Records:
    """An article has paragraphs, and a paragraph has questions. KorQuAD 2 has no paragraphs."""
    for place, article in table.records:
        is_split = "paragraphs" in article
        for paragraph in (
            _list(table, place, article, "paragraphs", dict) if is_split else [article]
        ):
            shared = {"title": article.get("title"), "context": paragraph.get("context")}
            for question in _list(table, place, paragraph, "qas", dict):
                yield place, {**shared, **question}


def _logickor(table: Table, options: ReadOptions) -> Records:
    """A row for each turn, unless a column such as `outputs[0]` chooses one."""
    chosen = {int(m[1]) for m in map(_ONE_TURN.fullmatch, options.columns()) if m}
    if len(chosen) > 1:
        raise InputError(
            _("{path}: name the columns of one turn, or none for all turns.", path=table.name)
        )
    for number, (place, record) in enumerate(table.records, 1):
        questions, outputs = (_list(table, place, record, key) for key in ("questions", "outputs"))
        gold = _list(table, place, record, "references") if record.get("references") else None
        gold = gold or [None] * len(outputs)
        if not len(questions) == len(outputs) == len(gold):
            raise table.error(place, _("questions, outputs and references differ in number."))
        if not all(-len(outputs) <= turn < len(outputs) for turn in chosen):
            raise table.error(place, _("there are only {count} turns.", count=len(outputs)))
        id = record.get("id", number)
        messages = [
            {"role": role, "content": text}
            for pair in zip(questions, outputs, strict=True)
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ]
        for turn in [each % len(outputs) for each in chosen] or range(len(outputs)):
            row = {**record, "output": outputs[turn], "turn": turn + 1, "question": questions[turn]}
            row |= {"messages": messages[: 2 * turn + 1], HISTORY_LENGTH: 2 * turn + 1}
            row |= {} if options.reference else {"references": gold[turn]}
            yield place, row if chosen else {"group": id, **row, "id": f"{id}#{turn + 1}"}


def _names_no_turn(table: Table, options: ReadOptions) -> bool:
    return not any("turns" in column for column in options.columns())


def _mt_bench(table: Table, options: ReadOptions) -> Records:
    """A row for each turn, from a file of answers or from the file of questions."""
    has_answers = table.has("choices[0].turns")
    for place, record in table.records:
        id = record.get("question_id")
        # Each file has ids of its own for its answers and model, which must not be compared.
        kept = {
            k: v for k, v in record.items() if not names.is_id_like(k) or options.names_column(k)
        }
        kept = {k: v for k, v in kept.items() if k not in ("choices", "turns")}
        turns = _list(table, place, record, "choices[0].turns" if has_answers else "turns")
        gold = _list(table, place, record, "reference") if record.get("reference") else []
        for turn, said in enumerate(turns):
            text = said.get("content") if isinstance(said, dict) else said  # as in Arena-Hard
            reference = next(iter(gold[turn:]), None) or None
            texts = {"answer": text} if has_answers else {"question": text, "reference": reference}
            yield place, {**kept, **texts, "id": f"{id}#{turn + 1}", "group": id, "turn": turn + 1}


def _promptfoo(table: Table, options: ReadOptions) -> Records:
    """Results are saved in the order in which they came back, so sort them by test."""
    results = list(table.records)
    for place, result in results:
        if not all(str(result.get(key)).isdecimal() for key in ("promptIdx", "testIdx")):
            raise table.error(place, _("there is no {name!r}.", name="testIdx"))
        if value_at(result, "response.output") in (ABSENT, None):
            raise _failed(table, place, result["testIdx"], result.get("error"))
    results.sort(key=lambda each: (int(each[1]["promptIdx"]), int(each[1]["testIdx"])))
    providers = {str(result["promptIdx"]): _provider(result) for place, result in results}
    are_distinct = len(set(providers.values())) == len(providers)
    for place, result in results:
        row = {key: value for key, value in result.items() if not names.is_id_like(key)}
        if len(providers) > 1:  # each pair of a provider and a prompt is a system
            number = int(result["promptIdx"]) + 1
            row["run"] = _provider(result) + ("" if are_distinct else f" ({number})")
        yield place, row


def _provider(result: Record) -> str:
    found = (value_at(result, path) for path in ("provider.label", "provider.id"))
    return next((each for each in found if each and isinstance(each, str)), "prompt")


def _batch_output(table: Table, options: ReadOptions) -> Records:
    for place, record in table.records:
        causes = (value_at(record, path) for path in ("error", "response.body.error"))
        if cause := next((each for each in causes if each and each is not ABSENT), None):
            raise _failed(table, place, record.get("custom_id"), cause)
        _fill_missing_reply(value_at(record, "response.body"))
        yield place, record


def _fill_missing_reply(body: Any) -> None:
    """A model that was cut off while it reasoned, or was filtered, has given an empty reply."""
    if isinstance(output := value_at(body, "output"), list):
        replies = [item for item in output if value_at(item, "role") == "assistant"]
        body["output"] = replies or [{"role": "assistant", "content": ""}]
    if isinstance(message := value_at(body, "choices[0].message"), dict):
        message["content"] = message.get("content") or message.get("refusal") or ""


def _failed(table: Table, place: Place, request: object, cause: object) -> InputError:
    """A request that failed has no answer to score, not even an empty one."""
    problem = _(
        "the request {id} failed ({reason}). Send it again, or delete the row.",
        id=shortened(request),
        reason=shortened(cause, 200),
    )
    return table.error(place, problem)


def _list(table: Table, place: Place, record: Record, path: str, of: type = object) -> list[Any]:
    found = parse_list(plain_value(value_at(record, path)))
    if not isinstance(found, list) or not all(isinstance(item, of) for item in found):
        value = shortened(None if found is ABSENT else found)
        problem = _("{name!r} is not the list that was expected: {value}.", name=path, value=value)
        raise table.error(place, problem)
    return found


# The first layout that fits is taken.
LAYOUTS = [
    Layout(_("fairseq log"), fits=_some_line(_FAIRSEQ_OUTPUT), reshape=_fairseq),
    Layout(
        _("timed segments"), fits=_some_line(_TIMED_LINE), reshape=_timed_lines, is_segments=True
    ),
    Layout(
        _("timed segments"),
        "line|text start|timestamp|timestamps",
        fits=_is_one_recording,
        is_segments=True,
    ),
    Layout(_("sclite transcript"), fits=_SCLITE.fits, reshape=_SCLITE.records),
    Layout(_("Kaldi transcript"), fits=_KALDI.fits, reshape=_KALDI.records),
    Layout(_("map from ids to answers"), MAP_KEY, id=MAP_KEY, answer=MAP_VALUE),
    Layout(
        "AI말평",
        "input.conversation[].utterance|input.question|output.answer",
        answer="output.answer",
        source="input.conversation|input.context|input.question",
        question="input.question",
    ),
    Layout("AI Hub 문서요약", "text[][].sentence", source="text[][].sentence"),
    Layout(
        "AI Hub 대화 요약",
        "body.dialogue|body.summary|header.dialogueInfo.dialogueID",
        answer="body.summary",
        source="body.dialogue",
        id="header.dialogueInfo.dialogueID",
    ),
    Layout(
        "AI Hub 요약문 및 레포트",
        "Meta(Refine).passage|Meta(Refine).passage_id|Annotation.summary1",
        answer="Annotation.summary1",
        source="Meta(Refine).passage",
        id="Meta(Refine).passage_id",
    ),
    Layout("Upstage", "fname summary"),
    Layout("Dacon", "article_original"),
    Layout(
        "SQuAD, KorQuAD",
        "paragraphs[].qas|qas[].question",
        reshape=_squad,
        reference="answers[].text|answers.text|answer.text",
        may_go_unanswered=True,
    ),
    Layout("SQuAD", "question answers", reference="answers.text|answers[].text|answers"),
    Layout("SQuAD", "prediction_text", prediction="prediction_text"),
    Layout("LogicKor", "questions[0] outputs[0]", reshape=_logickor, answer="output"),
    Layout("MT-Bench", "question_id choices[0].turns|turns[0]", _names_no_turn, _mt_bench),
    Layout(
        "promptfoo",
        "testIdx promptIdx",
        reshape=_promptfoo,
        prediction="response.output",
        variant="run",
    ),
    Layout(
        "lm-evaluation-harness",
        "doc_id filtered_resps",
        prediction="filtered_resps[0]",
        id="doc_id",
        variant="filter",
    ),
    Layout("Inspect", "epoch target output.choices", prediction="output.choices[0].message"),
    Layout(
        _("OpenAI batch output"),
        "custom_id response.status_code|error.code",
        reshape=_batch_output,
        prediction="response.body.choices[0].message|response.body.choices[0].text"
        "|response.body.output[-1]",
        id="custom_id",
    ),
    Layout(_("OpenAI batch input"), "custom_id body.messages", conversation="body.messages"),
    Layout("chat completion", "choices[0].message", prediction="choices[0].message"),
    Layout("LLaMA-Factory", "prompt predict label", prediction="predict", reference="label"),
    Layout("LLaMA-Factory", "predict", prediction="predict"),
    Layout("deepeval", "actual_output", prediction="actual_output", reference="expected_output"),
    Layout("AutoRAG", "qid generation_gt|generated_texts|retrieved_contents", id="qid"),
    Layout("ragas", "question|user_input contexts|retrieved_contexts"),
    Layout(_("questions and answers"), "Q A", answer="A", question="Q"),
    Layout(_("questions and answers"), "user assistant", answer="assistant", question="user"),
]
