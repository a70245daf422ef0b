"""The layouts that other tools and data sets use. A new one is an entry in LAYOUTS."""

from collections.abc import Callable
from dataclasses import dataclass

from koeval._input.known import lines, nested
from koeval._input.layout import LINE, MAP_KEY, MAP_VALUE, Format, Layout, Records, Table
from koeval._input.sample import Sample, sampled


@dataclass(frozen=True)
class Known:
    """Each part is a field path; `a|b` is the first that the file has.

    A part that is not given here, or not in the file, is found by its usual names.
    """

    name: str
    marks: str = ""  # the fields that tell this layout, with spaces between them
    fits: Callable[[Table, list[str], Layout], bool] | None = None  # or a test of a file's lines
    reshape: Callable[[Table, Layout], Records] | None = None  # if a record is not one row
    prediction: str = ""
    reference: str = ""
    answer: str = ""  # the prediction in a submission, and the reference in a gold file
    source: str = ""
    question: str = ""
    conversation: str = ""
    id: str = ""
    variant: str = ""  # tells apart the runs of one system that share a file
    may_go_unanswered: bool = False  # a gold row with no prediction gets an empty one


LAYOUTS = [
    Known("fairseq log", fits=lines.is_fairseq, reshape=lines.fairseq),
    Known("sclite transcript", fits=lines.SCLITE.fits, reshape=lines.SCLITE.records),
    Known("Kaldi transcript", fits=lines.KALDI.fits, reshape=lines.KALDI.records),
    Known("map from ids to answers", MAP_KEY, id=MAP_KEY, answer=MAP_VALUE),
    Known(
        "AI말평",
        "input.conversation[].utterance|input.question|output.answer",
        answer="output.answer",
        source="input.conversation|input.context|input.question",
        question="input.question",
    ),
    Known("AI Hub 문서요약", "text[][].sentence", source="text[][].sentence"),
    Known(
        "AI Hub 대화 요약",
        "body.dialogue|body.summary|header.dialogueInfo.dialogueID",
        answer="body.summary",
        source="body.dialogue",
        id="header.dialogueInfo.dialogueID",
    ),
    Known(
        "AI Hub 요약문 및 레포트",
        "Meta(Refine).passage|Meta(Refine).passage_id|Annotation.summary1",
        answer="Annotation.summary1",
        source="Meta(Refine).passage",
        id="Meta(Refine).passage_id",
    ),
    Known("Upstage", "fname summary"),
    Known("Dacon", "article_original"),
    Known(
        "SQuAD or KorQuAD",
        "paragraphs[].qas|qas[].question",
        reshape=nested.squad,
        reference="answers[].text|answers.text|answer.text",
        may_go_unanswered=True,
    ),
    Known("SQuAD rows", "question answers", reference="answers.text|answers[].text|answers"),
    Known("SQuAD predictions", "prediction_text", prediction="prediction_text"),
    Known("LogicKor", "questions[0] outputs[0]", reshape=nested.logickor, answer="output"),
    Known(
        "lm-evaluation-harness",
        "doc_id filtered_resps",
        prediction="filtered_resps[0]",
        id="doc_id",
        variant="filter",
    ),
    Known(
        "OpenAI batch output",
        "custom_id response.status_code|error.code",
        reshape=nested.answered_requests,
        prediction="response.body.choices[0].message|response.body.choices[0].text"
        "|response.body.output[-1]",
        id="custom_id",
    ),
    Known("OpenAI batch input", "custom_id body.messages", conversation="body.messages"),
    Known("chat completion", "choices[0].message", prediction="choices[0].message"),
    Known("LLaMA-Factory", "prompt predict label", prediction="predict", reference="label"),
    Known("LLaMA-Factory", "predict", prediction="predict"),
    Known(
        "deepeval",
        "actual_output|expected_output",
        prediction="actual_output",
        reference="expected_output",
    ),
    Known("ragas", "question|user_input contexts|retrieved_contexts", reference="ground_truths"),
]


def recognised(table: Table, layout: Layout, warnings: list[str]) -> tuple[Known, Sample, Table]:
    """The table's layout, and the table with a record for each row."""
    sample, table = sampled(table)
    is_lines = table.format is Format.LINES and LINE not in layout.names()
    texts = list(filter(None, sample.texts(LINE))) if is_lines else []
    for known in LAYOUTS:
        if known.fits:
            fits = bool(texts) and known.fits(table, texts, layout)
        else:
            fits = all(any(map(sample.has, mark.split("|"))) for mark in known.marks.split())
        if fits:
            if known.reshape and "prediction" not in sample.columns:  # else it has its rows already
                sample, table = sampled(table._replace(records=known.reshape(table, layout)))
            return known, sample, table
    warnings += lines.doubts(table, texts)
    return Known(table.format.value), sample, table
