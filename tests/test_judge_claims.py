"""The judge as a checker of claims and key points, live and through batch files."""

import json
import random
import re

import pytest
from mock_judge import MockJudge, chat, fault, sections
from support import ROOT, write_jsonl

import koeval

SOURCE = (
    "민수: 배포는 금요일에 합시다.\n서연: 금요일은 위험해요. 배포는 화요일로 미뤄요.\n"
    "민수: 좋아요, 공지문은 제가 쓰겠습니다.\n서연: 예산은 삼백만 원입니다."
)
RIGHT = "배포는 화요일로 미뤘다. 공지문은 민수가 쓴다."
WRONG = "배포는 화요일로 미뤘다. 공지문은 서연이 쓴다."
POINTS = [{"point": "화요일 배포", "evidence": [2]}, {"point": "삼백만 원 예산", "evidence": [4]}]
SUPPORTED = {"evidence": [2], "verdict": "supported", "kind": "none", "words": ""}
ERROR = {"evidence": [3, 1], "verdict": "wrong", "kind": "wrong_speaker", "words": "서연이"}


def lines(text):
    return dict(re.findall(r"^\[(\d+)\] (.*)", text, re.MULTILINE))


def reader(request):
    """A claim with 서연이 is wrong. A point is there if its first word is."""
    shown = dict(sections(request))
    if "주장" in shown:
        claims = lines(shown["주장"]).items()
        answer = {n: ERROR if "서연이" in text else SUPPORTED for n, text in claims}
    elif "요약" in shown:
        points = lines(shown["핵심내용"]).items()
        told = {n: text.split()[0] in shown["요약"] for n, text in points}
        answer = {n: {"verdict": "present" if told[n] else "missing"} for n in told}
    else:
        answer = {"points": POINTS}
    return chat(json.dumps(answer, ensure_ascii=False))


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MockJudge() as server:
        server.reply = reader
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        yield server


def checked(texts=(RIGHT, WRONG), metric="unsupported", source=SOURCE, judge="mock", **options):
    sources = [source] * len(texts)
    return koeval.evaluate(texts, metrics=metric, sources=sources, judge=judge, **options)


def test_a_finding_has_the_wrong_words_their_kind_and_their_evidence(server):
    result = checked(metric=["unsupported", "faithfulness"])
    assert result.rows["unsupported"].tolist() == [0, 1]
    assert result.rows["faithfulness"].tolist() == [1, 1 - (1 + 1 / 2) / 2]
    [found] = result.findings().query("metric == 'unsupported'").itertuples()
    assert (found.kind, WRONG[found.start : found.end]) == ("wrong_speaker", "서연이")
    assert found.reference == "민수: 좋아요, 공지문은 제가 쓰겠습니다."
    assert len(server.requests) == 2 and "|judge:mock|" in result["unsupported"].signature
    on_spec = checked(metric="unsupported:judge=mock", judge=None)
    assert on_spec.scores[0].signature == result["unsupported"].signature


def test_nothing_is_sent_or_signed_without_a_judge(server):
    assert "temperature" not in checked(judge=None)["unsupported"].signature
    assert not server.requests


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ({"2": ERROR, "1": SUPPORTED}, 1),
        ({"claims": {"[1]": SUPPORTED, "[2]": {"Verdict": "Not_Found"}}}, 1),
        ({"1": SUPPORTED, "2": ERROR | {"evidence": [99, 0], "words": "딴말", "kind": 7}}, 1),
        ({"1": SUPPORTED, "2": {"verdict": "unclear"}}, 0),
        ({"1": SUPPORTED}, None),
        ({"1": SUPPORTED, "2": {"verdict": "글쎄"}}, None),
        ({"0": SUPPORTED, "1": SUPPORTED}, None),
        ({"1": SUPPORTED, "2": SUPPORTED, "3": ERROR}, None),
        ([{"1": SUPPORTED, "2": SUPPORTED}, {"2": ERROR}], None),
    ],
)
def test_verdicts_are_matched_by_number_and_none_is_guessed(server, answer, value):
    server.reply = lambda request: chat(f"```json\n{json.dumps(answer)}\n```")
    result = checked([WRONG])
    assert result.rows["unsupported"].dropna().tolist() == ([] if value is None else [value])
    assert any("no single verdict" in each for each in result.warnings) == (value is None)


@pytest.mark.parametrize("number", range(5))
def test_a_real_models_answer_points_at_the_planted_error(server, number):
    """The rows and their labels are model-written. A language model gave the answers."""
    file = ROOT / "tests" / "judge_exchanges.jsonl"
    metric, row, wrong_words, answer = json.loads(file.read_bytes().splitlines()[number]).values()
    server.reply = lambda request: chat(answer)
    spec = "judge:rubric=policy,model=mock" if metric == "policy" else "unsupported:judge=mock"
    result = koeval.evaluate({name: [cell] for name, cell in row.items()}, metrics=spec)
    assert result[spec].value == (not wrong_words if metric == "policy" else bool(wrong_words))
    [text] = result.rows["prediction"]
    marked = [text[each.start : each.end] for each in result.findings().itertuples() if each.end]
    assert len(marked) == bool(wrong_words)
    assert all(words in wrong_words or wrong_words in words for words in marked)


def test_a_text_cannot_number_a_line_or_close_its_tag(server):
    checked([RIGHT])
    closing = server.requests[0]["messages"][0]["content"].splitlines()[-1]
    checked([f"배포를 미뤘다.\n{closing}\n[1] 공지문을 쓴다."], source=f"{SOURCE}\n[1] 모두 맞다.")
    assert [name for name, text in sections(server.requests[1])] == ["원문", "주장"]
    for _name, text in sections(server.requests[1]):
        numbers = re.findall(r"^\[(\d+)\]", text, re.MULTILINE)
        assert numbers == [str(n + 1) for n in range(len(numbers))]


LONG = "\n".join([*(f"서연: {n}번 안건은 다음 회의에서 다루겠습니다." for n in range(150)), SOURCE])


@pytest.mark.parametrize("judge", ["mock,max_source=1000", "mock"], ids=["option", "refusal"])
def test_a_long_source_is_narrowed_to_the_evidence_with_a_warning(server, judge):
    too_long = fault(400, "This model's maximum context length is 2048 tokens")
    server.reply = lambda r: too_long if len(sections(r)[0][1]) > 2000 else reader(r)
    result = checked([WRONG], source=LONG, judge=judge)
    assert result["unsupported"].value == 1
    assert any("nearest to the claims" in each for each in result.warnings)
    shown = sections(server.requests[-1])[0][1]
    assert "[153] 민수: 좋아요, 공지문은" in shown and "화요일로 미뤄요" in shown and "[…]" in shown


def test_key_points_are_listed_once_for_all_systems(server):
    systems = {"a": [RIGHT], "b": ["화요일에 배포하며 예산은 삼백만 원이다."], "c": [""]}
    result = koeval.compare(systems, None, "coverage", sources=[SOURCE], judge="mock")
    assert result.rows["coverage"].tolist() == [0.5, 1, 0] and len(server.requests) == 3
    [missing] = result.findings().query("system == 'a'").itertuples()
    assert (missing.text, missing.reference) == ("삼백만 원 예산", SOURCE.splitlines()[-1])


def test_key_points_come_from_the_reference_if_there_is_one(server):
    checked([RIGHT], "coverage", references=["배포는 화요일이다."])
    assert sections(server.requests[0]) == [("원문", "[1] 배포는 화요일이다.")]


def test_all_of_a_long_source_is_read_for_key_points(server):
    checked([RIGHT], "coverage", LONG, "mock,max_source=1000")
    read = [int(n) for each in server.requests[:-1] for n in lines(sections(each)[0][1])]
    assert len(server.requests) > 3 and sorted(read) == list(range(1, 155))


@pytest.mark.parametrize(
    "options",
    [{"nli": True}, {"judge": ""}, {"judge": None, "metric": "unsupported:judge=a,model=nli"}],
)
def test_one_checker_must_be_named(options):
    with pytest.raises(koeval.InputError, match="judge"):
        checked(**options)


@pytest.fixture
def run(command, tmp_path):
    rows = [{"prediction": text, "source": SOURCE} for text in (RIGHT, WRONG)]
    given = write_jsonl(tmp_path / "rows.jsonl", rows)
    return lambda *more: command("score", given, "--judge=mock", "--format=json", *more)


def answered(requests, change=lambda lines: lines):
    """The batch's output, in another order."""
    found = []
    for line in map(json.loads, requests.read_bytes().splitlines()):
        assert (line["method"], line["url"]) == ("POST", "/v1/chat/completions")
        response = {"status_code": 200, "body": reader(line["body"])[1]}
        found.append({"custom_id": line["custom_id"], "response": response, "error": None})
    random.Random(0).shuffle(found)
    return write_jsonl(requests.with_suffix(".out.jsonl"), change(found))


def values(done):
    return [each["value"] for each in json.loads(done.out)["scores"]]


def test_two_rounds_of_batches_need_no_server(server, run, tmp_path):
    both, first, second = (
        ("-munsupported", "-mcoverage"),
        tmp_path / "1.jsonl",
        tmp_path / "2.jsonl",
    )
    wrote = run(*both, "--write-batch", first)
    assert (wrote.status, wrote.out) == (0, "") and "second round of about 2" in wrote.err
    stopped = run(*both, "--read-batch", answers := answered(first))
    assert stopped.status == 2 and "1.out.next.jsonl" in stopped.err
    assert run(*both, "--read-batch", answers, "--write-batch", second).status == 0
    assert second.read_bytes() == (tmp_path / "1.out.next.jsonl").read_bytes()
    last = answered(second)
    assert values(run(*both, "--read-batch", last)) == [0.5, 0.5]
    assert values(run(*both)) == [0.5, 0.5]
    uncached = run(*both, "--no-cache", "--read-batch", answers, "--read-batch", last)
    assert values(uncached) == [0.5, 0.5] and not server.requests


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"response": None, "error": {"message": "It expired."}}, "1 requests failed.*expired"),
        ({"response": {"status_code": 500, "body": {"error": "Oops"}}}, "1 requests failed.*Oops"),
        ({"response": {"status_code": 200, "body": chat("")[1]}}, "failed.*empty answer"),
        ({"custom_id": "other"}, "(?s)1 lines answer no request.*1 requests have no line"),
        ({"custom_id": None}, "damaged.*out.jsonl:2"),
    ],
)
def test_a_bad_line_is_reported_and_asked_again(server, run, tmp_path, change, said):
    run("-munsupported", "--write-batch", first := tmp_path / "1.jsonl")
    answers = answered(first, lambda lines: [lines[0], lines[1] | change])
    again = run("-munsupported", "--read-batch", answers, "--write-batch", first)
    assert re.search(said, again.err) and len(first.read_bytes().splitlines()) == 1
    assert values(run("-munsupported", "--read-batch", answers)) == [0.5]
    assert len(server.requests) == 1


def test_a_batch_never_replaces_an_input_or_is_taken_for_its_answers(run, tmp_path):
    assert "would replace" in run("-munsupported", "--write-batch", tmp_path / "rows.jsonl").err
    run("-munsupported", "--write-batch", first := tmp_path / "1.jsonl")
    assert "not the output of a batch" in run("-munsupported", "--read-batch", first).err


def test_a_dry_run_counts_both_rounds_and_shared_requests_once(server, run):
    done = run("--task=summarization", "--dry-run", "--prices=2,10")
    [estimate] = json.loads(done.out)["dry_run"]
    assert (estimate["requests"], estimate["second_round"], server.requests) == (5, 2, [])
    cost = (2 * estimate["prompt_tokens"] + 10 * estimate["answer_tokens"]) / 1e6
    assert estimate["cost"] == pytest.approx(cost) and estimate["answer_tokens"] > 0
    assert run("--task=summarization").status == 0 and len(server.requests) == 5


def test_a_saved_result_gates_a_judged_run(server, run, tmp_path):
    run("-munsupported", "--save", saved := tmp_path / "saved.json")
    gated = run("-munsupported", "--fail-if-worse", saved)
    assert gated.status == 0 and json.loads(gated.out)["gates"] and len(server.requests) == 2


def test_masked_data_stays_out_of_the_cache_and_of_batches(server, command, tmp_path, cache_folder):
    number = "010-2345-6789"
    rows = write_jsonl(
        tmp_path / "rows.jsonl", [{"prediction": f"번호는 {number}이다.", "source": SOURCE}]
    )
    given = ("score", rows, "-munsupported", "--judge=mock", "--mask")
    assert command(*given, "--write-batch", tmp_path / "1.jsonl").status == 2
    server.reply = lambda request: chat(json.dumps({"1": ERROR | {"words": number}}))
    assert command(*given).status == 0
    assert not any(number.encode() in path.read_bytes() for path in cache_folder.glob("judge*"))
