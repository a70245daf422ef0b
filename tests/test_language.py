"""The Korean catalogue holds everything that is said, and nothing else."""

import ast
import json
import re

import pytest
from support import ROOT

import koeval
from koeval._output.findings import KINDS
from koeval._output.language import Speaker
from koeval.metrics import Unsupported
from koeval.metrics._registry import registered

CATALOGUE = json.loads((ROOT / "koeval/_output/korean.json").read_bytes())


def said():
    found = set(KINDS.values())
    for path in ROOT.glob("koeval/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say":
                found |= {each.value for each in node.args if isinstance(each, ast.Constant)}
    for path in ROOT.glob("koeval/_report/templates/*"):
        found |= set(re.findall(r'\bsay\("([^"]*)"', path.read_text("utf-8")))
    return found


def test_every_message_is_in_the_catalogue():
    assert said() == CATALOGUE["messages"].keys()


def test_a_translation_has_the_same_slots():
    for english, korean in (CATALOGUE["messages"] | CATALOGUE["remarks"]).items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", korean)), english


def test_every_metric_is_explained_in_korean():
    own = [cls.card for cls in registered() if cls.__module__.startswith("koeval.")]
    assert {card.name.removesuffix("N") for card in own} - CATALOGUE["metrics"].keys() == set()


@pytest.mark.parametrize("model", [None, "nli"])
def test_what_the_check_misses_is_said_in_korean(model):
    assert not re.search("[a-z]", Speaker("ko").remark(Unsupported(model=model).remark({})))


def test_a_result_speaks_korean():
    systems = {"가": ["비"] * 12, "나": ["눈"] * 12}
    result = koeval.compare(systems, ["비"] * 12, ["rouge1@word"], lang="ko")
    assert result.verdict().startswith("rouge1 기준 1위는 가입니다")
    assert "| 지표 |" in result.to_markdown() and "| metric |" in result.to_markdown(lang="en")
    with pytest.raises(koeval.InputError, match="Unknown language 'kr'"):
        koeval.evaluate(["비"], ["비"], ["wer"], lang="kr")
