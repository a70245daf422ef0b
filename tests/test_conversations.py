"""Chat logs become rows with histories. The texts are model-written."""

import json
import pickle
import re

import pandas as pd
import pytest
from support import write_jsonl

from koeval import InputError
from koeval._corpus import History, Turn
from koeval._input import ReadOptions, corpus_of, frame_of, read_corpus, turns_of

TURNS = (
    Turn("system", "짧게 답하세요."),
    Turn("user", "우산 필요해?"),
    Turn("assistant", "오후에 비가 와요."),
    Turn("user", "내일은?"),
    Turn("assistant", "내일은 맑아요."),
)
MESSAGES = [{"role": role, "content": text} for role, text in TURNS]
SHARE_GPT = {"system": "system", "user": "human", "assistant": "gpt"}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "weather"}}]}
BLOCKS = [
    {"role": "assistant", "content": [{"type": "tool_use", "name": "weather", "input": {}}]},
    {"role": "user", "content": [{"type": "tool_result", "content": "맑음"}]},
]


def parts(text):
    return [{"type": "thinking", "thinking": "음"}, {"type": "text", "text": text}]


def rows_of(*records, **layout):
    corpus = read_corpus({"bot": pd.DataFrame(list(records))}, options=ReadOptions(**layout))
    rows = corpus.rows = list(corpus.rows)
    for turns in ("last", layout.get("turns", "last")):
        again = corpus_of(frame_of(corpus), turns=turns).rows
        assert [r._replace(extras={}) for r in again] == [r._replace(extras={}) for r in rows]
    return rows


RECORDS = {
    "messages": {"messages": MESSAGES},
    "sharegpt": {"conversations": [{"from": SHARE_GPT[r], "value": t} for r, t in TURNS]},
    "parts": {"messages": [{"role": role, "content": parts(text)} for role, text in TURNS]},
    "tools": {"messages": [*MESSAGES[:4], CALL, {"role": "tool", "content": "맑음"}, MESSAGES[4]]},
    "tool blocks": {"messages": [*MESSAGES[:4], *BLOCKS, MESSAGES[4]]},
    "unanswered end": {"messages": [*MESSAGES, {"role": "user", "content": "고마워"}, CALL]},
    "prediction": {"messages": MESSAGES[:4], "prediction": TURNS[4].text},
    "response": {"messages": MESSAGES[:4], "response": TURNS[4].text},
    "trl": {"prompt": MESSAGES[:4], "completion": MESSAGES[4:]},
    "system apart": {"system": TURNS[0].text, "messages": MESSAGES[1:], "label": 1},
    "question apart": {"history": MESSAGES[:3], "query": "내일은?", "answer": TURNS[4].text},
}


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
@pytest.mark.parametrize("form", ["frame", "jsonl", "csv", "parquet", "arrays", "arrays in csv"])
def test_every_form_gives_the_same_turns(tmp_path, record, form):
    origin = frame = pd.DataFrame([record])
    if form == "jsonl":
        origin = write_jsonl(tmp_path / "a.jsonl", [record])
    if form in ("parquet", "arrays", "arrays in csv"):
        if record is RECORDS["tool blocks"]:
            pytest.skip("Parquet cannot hold texts and lists in one field.")
        frame.to_parquet(origin := tmp_path / "a.parquet")
        frame = pd.read_parquet(origin)
        origin = origin if form == "parquet" else frame
    if form.endswith("csv"):
        frame.to_csv(origin := tmp_path / "a.csv")
    corpus = corpus_of(origin)
    [row] = corpus.rows
    assert (row.history[:4], row.prediction, row.references) == (TURNS[:4], TURNS[4].text, ())
    assert {turn.role for turn in row.history[4:]} <= {"tool_call", "tool"}
    assert corpus.warnings == []


ARGUMENTS = {"city": "서울", "days": 1}
TOOL_USES = {
    "openai": [
        {
            "role": "assistant",
            "tool_calls": [{"function": {"name": "weather", "arguments": json.dumps(ARGUMENTS)}}],
        },
        {"role": "tool", "tool_call_id": "1", "content": "맑음"},
    ],
    "responses": [
        {"type": "function_call", "name": "weather", "arguments": json.dumps(ARGUMENTS)},
        {"type": "function_call_output", "output": "맑음"},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "name": "weather", "input": ARGUMENTS}],
        },
        {"role": "user", "content": [{"type": "tool_result", "content": [{"text": "맑음"}]}]},
    ],
    "gemini": [
        {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "weather", "response": "맑음"}}]},
    ],
}


@pytest.mark.parametrize("use", TOOL_USES.values(), ids=TOOL_USES)
def test_tool_calls_and_results_stay_in_the_history(use):
    [row] = rows_of({"messages": [*MESSAGES[:4], *use, MESSAGES[4]]})
    call = ("tool_call", 'weather({"city": "서울", "days": 1})')
    assert row.history == (*TURNS[:4], call, ("tool", "맑음"))
    assert row.question == row.previous_turn == "내일은?"


def test_passages_stay_apart_and_keep_their_numbers():
    [row] = rows_of({"question": "언제?", "contexts": ["가\n나", None, "다"], "answer": "내일"})
    assert (row.passages, row.question) == (("가\n나", "", "다"), "언제?")
    assert (row.source, row.source_is_question) == ("가\n나\n다", False)
    assert corpus_of(["네"], sources=[["가", "나"]]).rows[0].passages == ("가", "나")
    assert corpus_of(["네"], sources=["가"]).rows[0].passages == ("가",)


def test_a_question_is_no_passage():
    [row] = rows_of({"question": "언제?", "answer": "내일"})
    assert (row.source, row.question, row.passages, row.history) == ("언제?", "언제?", (), ())
    [row] = rows_of({"system_prompt": TURNS[0].text, "question": TURNS[1].text, "answer": "네"})
    assert row.history == TURNS[:2] and row.source_is_question


@pytest.mark.parametrize("written", [dict, json.dumps, repr])
def test_expectations_are_an_object_in_any_file(written):
    expect = {"contains": ["환불"], "max_sentences": 2}
    [row] = rows_of({"prediction": "네", "expect": written(expect), "latency_ms": 30})
    assert row.extras == {"expect": expect, "latency_ms": 30}


def test_a_file_may_hold_bare_lists_of_messages(tmp_path):
    for count in (1, 2):
        rows = corpus_of(write_jsonl(tmp_path / "a.jsonl", [MESSAGES] * count)).rows
        assert [row.history for row in rows] == [TURNS[:4]] * count


def test_all_turns_are_rows_of_one_group():
    rated = [*MESSAGES[:2], MESSAGES[2] | {"human": 0.5}, *MESSAGES[3:]]
    first, last = rows_of(
        {"id": "c", "messages": rated, "ref": "맑음", "topic": "날씨"}, turns="all"
    )
    assert first[1:6] == ("c#1", TURNS[2].text, (), None, "c")
    assert last[1:6] == ("c#2", TURNS[4].text, ("맑음",), None, "c")
    assert (first.history, last.history) == (TURNS[:2], TURNS[:4])
    assert first.extras == {"turn": 1, "topic": "날씨", "human": 0.5}
    assert last.extras == {"turn": 2, "topic": "날씨", "human": None}


def test_a_frame_of_last_replies_can_still_give_all_turns():
    rated = pd.DataFrame([{"messages": [*MESSAGES[:4], MESSAGES[4] | {"human": 1}]}])
    rows = corpus_of(frame_of(corpus_of(rated)), turns="all").rows
    assert rows == corpus_of(rated, turns="all").rows
    assert [row.extras["human"] for row in rows] == [None, 1]


def test_histories_beside_a_list():
    histories = [MESSAGES[:4], TURNS[:4], "안녕", None, json.dumps(MESSAGES[:2])]
    rows = corpus_of(["네"] * 5, histories=histories).rows
    assert [row.history for row in rows] == [*[TURNS[:4]] * 2, (("user", "안녕"),), (), TURNS[:2]]
    rows = corpus_of(["네"], histories=histories[:1], turns="all").rows
    assert [(row.id, row.prediction) for row in rows] == [("0#1", TURNS[2].text), ("0#2", "네")]
    with pytest.raises(InputError, match="but histories has 5"):
        corpus_of(["네"], histories=histories)


def test_a_gold_conversation_gives_the_reference_and_the_history():
    gold = pd.DataFrame([{"messages": MESSAGES}])
    [row] = corpus_of(pd.DataFrame({"prediction": ["맑아요"]}), gold).rows
    assert (row.references, row.history) == ((TURNS[4].text,), TURNS[:4])
    both = {"messages": MESSAGES, "prediction": "맑아요"}
    assert "ends with a reply" in corpus_of(pd.DataFrame([both])).warnings[0]
    assert rows_of(both, reference=["messages"])[0][2:] == row[2:]


def test_messages_may_be_the_source_of_a_summary():
    [row] = rows_of({"messages": MESSAGES[3:], "summary": "날씨를 물었다."}, source="messages")
    assert (row.source, row.history) == ("user: 내일은?\nassistant: 내일은 맑아요.", ())


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("안녕", "'messages' must be a list of messages"),
        (None, "'messages' has no assistant turn"),
        (MESSAGES[:2], "'messages' has no assistant turn"),
        ([MESSAGES[1], "네"], "'messages', turn 2 must have a role"),
        ([MESSAGES[1], {"content": "네"}], "'messages', turn 2 must have a role"),
        ([MESSAGES[1], {"role": "asistant", "content": "네"}], "'messages', turn 2 has the role"),
        ([{"role": "user"}, MESSAGES[2]], "'messages', turn 1 has no content"),
        ([{"role": "assistant", "content": [{"type": "text"}]}], "'messages', turn 1, the text"),
        ([{"role": "assistant", "content": {"answer": "네"}}], "'messages', turn 1 has a part"),
        ([{"role": "assistant", "content": True}], "'messages', turn 1 is bool"),
        ([{"role": "assistant", "content": "네" * 200_001}], "'messages', turn 1 has 200,001"),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.parametrize("line", [1, 2])
def test_a_malformed_conversation_names_its_row_and_turn(tmp_path, messages, cause, line):
    records = [{"messages": MESSAGES}] * 2
    records[line - 1] = {"messages": messages}
    with pytest.raises(InputError, match=re.escape(f"line {line}: {cause}")):
        corpus_of(write_jsonl(tmp_path / "a.jsonl", records))


def test_turns_must_be_known_and_have_conversations():
    with pytest.raises(InputError, match=re.escape("histories[0], turn 1")):
        corpus_of(["네"], histories=[["안녕"]])
    with pytest.raises(InputError, match="Did you mean 'all'"):
        corpus_of(["네"], turns="al")
    for plain in (["네"], pd.DataFrame({"prediction": ["네"]})):
        with pytest.raises(InputError, match="Scoring all turns needs"):
            corpus_of(plain, turns="all")


def test_the_rows_of_a_long_conversation_share_its_turns():
    sizes = []
    for length in (500, 2000):
        corpus = corpus_of(pd.DataFrame([{"messages": MESSAGES[1:3] * length}]), turns="all")
        again = corpus_of(frame_of(corpus)).rows
        assert len({id(row.history.turns) for row in again}) == 1
        sizes.append(len(stored := pickle.dumps(corpus.rows)))
        assert pickle.loads(stored)[-1] == again[-1]
    assert sizes[1] < 5 * sizes[0]


def test_a_history_is_the_tuple_of_its_turns():
    history = History(TURNS, 3)
    assert history == TURNS[:3] and hash(history) == hash(TURNS[:3])
    assert (history[-1], history[1:], history[::-1]) == (TURNS[2], TURNS[1:3], TURNS[2::-1])
    with pytest.raises(IndexError):
        history[3]


@pytest.mark.parametrize("turns", ["last", "all"])
def test_a_whole_conversation_counts_against_the_limit(turns):
    long = [{"role": role, "content": "가" * 100_001} for role in ["user", "assistant"] * 5]
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        corpus_of(pd.DataFrame([{"messages": long}]), turns=turns)
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        corpus_of(["네"], histories=[long], turns=turns)


def test_a_reply_that_is_logged_twice_is_not_its_own_history():
    [row] = rows_of({"messages": MESSAGES, "response": TURNS[4].text})
    assert row.history == TURNS[:4]


def test_the_messages_of_langchain_and_of_the_responses_api():
    kinds = {"system": "system", "user": "human", "assistant": "ai"}
    saved = [{"type": kinds[r], "data": {"type": kinds[r], "content": t}} for r, t in TURNS]
    for messages in (saved, [*MESSAGES[:4], {"type": "reasoning", "summary": []}, MESSAGES[4]]):
        assert rows_of({"messages": messages})[0].history == TURNS[:4]


@pytest.mark.parametrize(
    ("cited", "expected"),
    [({"citations": [{"cited_text": "9시"}]}, "찾아볼게요.\n문은 아홉 시에 열어요."), ({}, None)],
)
def test_parts_that_citations_split_are_one_sentence(cited, expected):
    texts = [
        {"type": "text", "text": text} for text in ("찾아볼게요.", "문은 ", "아홉 시", "에 열어요.")
    ]
    search = {"type": "server_tool_use", "name": "search", "input": {}}
    content = [texts[0], search, texts[1], texts[2] | cited, texts[3]]
    said = turns_of([{"role": "assistant", "content": content}], "messages")[0].text
    assert said == (expected or "\n".join(part["text"] for part in texts))
