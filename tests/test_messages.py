"""Every message has Korean, and keeps it on its way to the reader."""

import ast
import copy
import functools
import pickle
import re
import string
import warnings

import polib
import pytest
from support import ROOT

import koeval
from koeval import InputError, ScoreWarning
from koeval._cli.commands import COMMANDS
from koeval._util.errors import first_few, unknown
from koeval._util.messages import CATALOGUES, _, join, translate, translations, with_translation
from koeval.metrics._registry import registered

ENTRIES = [
    (path.name, entry.msgid, entry.msgstr)
    for path in sorted(CATALOGUES.glob("*.po"))
    for entry in polib.pofile(str(path), encoding="utf-8")
]


@functools.cache
def modules():
    """The parsed modules that import messages."""
    sources = {path.relative_to(ROOT): path.read_bytes() for path in ROOT.glob("koeval/**/*.py")}
    return {path: ast.parse(code) for path, code in sources.items() if b"._util.messages " in code}


def calls(tree):
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [node for node in nodes if getattr(node.func, "id", "") == "_"]


def keys_in_use():
    found = {
        getattr(call.args[0], "value", None): path
        for path, tree in modules().items()
        for call in calls(tree)
    }
    for path in ROOT.glob("koeval/**/templates/*"):
        found |= dict.fromkeys(re.findall(r'\b_\("([^"]*)"', path.read_text("utf-8")), path.name)
    for cls in registered():
        if cls.__module__.startswith("koeval."):
            texts = (cls.card.summary, cls.card.use, cls.card.limits, cls.card.undefined_when)
            found |= {
                getattr(text, "key", text): f"the card of {cls.card.name}" for text in texts if text
            }
    return found


def placeholders(template):
    return {name for text, name, *rest in string.Formatter().parse(template) if name is not None}


def test_every_message_has_korean():
    known = {english for file, english, korean in ENTRIES if korean}
    missing = [
        f'# {path}\nmsgid "{polib.escape(key)}"\nmsgstr ""\n'
        for key, path in keys_in_use().items()
        if isinstance(key, str) and key not in known
    ]
    if missing:
        pytest.fail("\n".join(["Add these to a file in koeval/_locale/ko:", *missing]), False)


def test_no_korean_is_unused():
    used = keys_in_use()
    assert [(file, english) for file, english, korean in ENTRIES if english not in used] == []


def test_korean_has_the_same_placeholders():
    assert [entry for entry in ENTRIES if placeholders(entry[1]) != placeholders(entry[2])] == []


def test_a_message_has_one_translation():
    chosen = {english: korean for file, english, korean in ENTRIES}
    assert [entry for entry in ENTRIES if chosen[entry[1]] != entry[2]] == []


def test_a_call_has_a_literal_key_and_its_arguments():
    wrong = []
    for path, tree in modules().items():
        for call in calls(tree):
            given = {keyword.arg for keyword in call.keywords}
            is_literal = isinstance(call.args[0], ast.Constant)
            if not is_literal or (None not in given and given != placeholders(call.args[0].value)):
                wrong.append(f"{path}:{call.lineno}")
    assert wrong == []


def test_no_error_or_notice_is_a_plain_string():
    wrong = [
        f"{path}:{node.lineno}"
        for path, tree in modules().items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", "") in ("InputError", "tell", "tell_once")
        and isinstance(node.args[0], ast.Constant | ast.JoinedStr)
    ]
    assert wrong == []


def test_no_function_hides_the_underscore_that_it_calls():
    wrong = [
        f"{path}:{node.lineno}"
        for path, tree in modules().items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef) and calls(function)
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and node.id == "_" and isinstance(node.ctx, ast.Store)
    ]
    assert wrong == []


def test_a_message_is_english_text_that_can_be_given_in_korean():
    message = _("Choices: {names}.", names=first_few(["{a}", "none", 3], 2))
    assert message == translate(message, "en") == "Choices: '{a}', 'none' and 1 more."
    assert translate(message, "ko") == "쓸 수 있는 값: '{a}', 'none' 외 1개."
    assert translate("none", "ko") == "none"  # a user's text is never translated


def test_joined_messages_keep_their_korean():
    message = "<" + join(", ", [_("none"), "{none}", _("language")]) + ">"
    assert (message, translate(message, "ko")) == (
        "<none, {none}, language>",
        "<없음, {none}, 언어>",
    )


@pytest.mark.parametrize("carry", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_an_error_keeps_its_korean_between_processes(carry):
    error = carry(InputError(_("Choices: {names}.", names=unknown(_("language"), "x", []))))
    assert str(error) == "Choices: Unknown language 'x'. Choices: none.."
    assert "알 수 없는 언어입니다" in translate(str(error), "ko")


def test_a_warning_keeps_its_korean():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.warn(_("none"), ScoreWarning, stacklevel=1)
    assert translate(caught[0].message.args[0], "ko") == "없음"


def test_stored_messages_keep_their_korean():
    stored = translations([_("none"), "plain"])
    assert stored == {"none": "없음"}
    texts = [with_translation(text, stored) for text in ("none", "plain")]
    assert [translate(text, "ko") for text in texts] == ["없음", "plain"]
    assert translations(texts) == stored


# Three words in a row that are not a command or the name of a metric.
ENGLISH = re.compile(r"(?<![\w/.-])(?!koeval)[A-Za-z]+ [a-z]+ [a-z]+(?![\w=])")


def english_in(text):
    return ENGLISH.findall(text)


@pytest.mark.parametrize("name", [None, *(each.__name__ for each, *rest in COMMANDS)])
def test_help_is_korean(command, name):
    ran = command(*filter(None, [name]), "--help", "--lang=ko")
    prose = [line for line in ran.out.splitlines() if not line.startswith("  koeval ")]
    assert ran.status == 0 and english_in("\n".join(prose)) == []


@pytest.mark.parametrize(
    "arguments",
    [
        "score",
        "scroe",
        "score a.csv --tsk qa",
        "score a.csv --seed x",
        "score a.csv --format xml",
        "score missing.csv",
        "score a.csv -m rogue1",
        "score a.csv -m rouge1@wrod",
        "score a.csv -m rouge1:measure=x",
        "score a.csv -m wer --by topic",
        "score a.csv -m wer --save a.pdf",
        "score a.csv -m wer --rows a.csv",
        "score a.csv -m wer --report no/a.html",
        "score a.csv -m wer --fail-under wer=0.5",
        "score a.csv -m wer --fail-over wer=0",
        "score a.csv -m wer --particle-cap x",
        "compare a.csv -m wer",
        "correlate a.csv -m wer --human rating",
        "metrics rogue",
        "cache wipe",
    ],
)
def test_errors_are_korean(command, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("prediction,reference\nA1,B1\nA2,\n,B1\n")
    ran = command(*arguments.split(), "--lang", "ko")
    assert ran.status in (1, 2) and re.search("[가-힣]", ran.err)
    assert english_in(ran.out + ran.err) == []


@pytest.mark.parametrize(
    ("file", "task"),
    [("summaries", "summarization"), ("conversations", "dialog"), ("answers", "qa")],
)
def test_a_result_is_korean_even_after_it_was_saved(command, tmp_path, file, task):
    saved, page = tmp_path / "saved.json", tmp_path / "report.html"
    data = ROOT / "resources" / f"{file}.jsonl"
    ran = command("compare", data, "--task", task, "--lang=ko", "--all", "--save", saved)
    assert ran.status == 0 and english_in(ran.out + ran.err) == []
    koeval.load(saved, lang="ko").save(page)
    text = re.sub(r"(?s)<(script|style|code)\b.*?</\1>|<[^>]*>", "|", page.read_text("utf-8"))
    assert english_in(text) == [] and not re.search(r"\b(capped|morpheme|length|ids)\b", text)


def test_python_speaks_korean_when_asked():
    with pytest.raises(InputError, match="알 수 없는"):
        koeval.evaluate(["비"], ["비"], ["wre"], lang="ko")
    with pytest.warns(ScoreWarning, match="비어"):
        result = koeval.evaluate(["비", ""], ["비", "눈"], ["wer"], lang="ko")
    assert "| 지표 |" in result.to_markdown() and "| metric |" in result.to_markdown(lang="en")
    assert all(warning.isascii() for warning in result.warnings)  # data for programs
    with pytest.raises(InputError, match="Unknown language 'kr'"):
        koeval.evaluate(["비"], ["비"], ["wer"], lang="kr")
