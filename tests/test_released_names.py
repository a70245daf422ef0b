"""Every name, member, argument and flag of a release must still be there.

At a release, save its list: python tests/test_released_names.py > tests/releases/X.Y.Z/names.txt
"""

import dataclasses
import importlib
import inspect
from pathlib import Path

import pytest
import typer

from koeval._cli.app import app
from koeval._run import tasks
from koeval._run.settings import Options
from koeval._text.tokenizer import MODES
from koeval.metrics._registry import registered, usual_names

RELEASES = sorted((Path(__file__).parent / "releases").glob("*/names.txt"))
MODULES = ("koeval", "koeval.metrics", "koeval.decoding", "koeval.integrations")
SPECIAL = ("__call__", "__float__", "__getitem__", "__iter__", "__len__")


def arguments(function):
    """`1:name` may be given in that place, `name` by keyword, and `name=` may be left out."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    for place, each in enumerate(p for p in parameters if p.name not in ("self", "cls")):
        if each.kind is each.VAR_POSITIONAL:
            yield "*"
        elif each.kind is each.VAR_KEYWORD:
            if "Options" in str(each.annotation):
                yield from (name + end for name in Options.__annotations__ for end in ("", "="))
        else:
            yield each.name
            if each.kind is not each.KEYWORD_ONLY:
                yield f"{place}:{each.name}"
            if each.default is not each.empty:
                yield f"{each.name}="


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("koeval")]
    names = {name for base in ours for name in vars(base)}
    names |= (
        {each.name for each in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else set()
    )
    return sorted(name for name in names if name in SPECIAL or not name.startswith("_"))


def library_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield from (f"{path} {each}" for each in ("exists", *arguments(value)))
            for member in members(value) if inspect.isclass(value) else ():
                found = getattr(value, member, None)
                listed = arguments(found) if inspect.isroutine(found) else ()
                yield from (f"{path}.{member} {each}" for each in ("exists", *listed))


def command_names():
    group = typer.main.get_command(app)
    for name, command in {"koeval": group, **group.commands}.items():
        flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]
        yield from (f"command:{name} {flag}" for flag in flags if flag[0] == "-")
        yield f"command:{name} exists"
    yield from (f"mode {mode}" for mode in MODES)
    yield from (f"metric {name}" for cls in registered() for name in usual_names(cls))
    for kind, table in (("task", tasks.TASKS), ("profile", tasks.PROFILES)):
        for name, specs in table.items():
            keys = [getattr(tasks, "RELEASED_KEYS", {}).get(spec, spec) for spec in specs]
            yield from (f"{kind}:{name} {key}" for key in keys)


def names():
    """Pairs of an owner and something that it has."""
    return {tuple(line.split()) for line in (*library_names(), *command_names())}


@pytest.mark.parametrize("path", RELEASES, ids=lambda path: path.parent.name)
def test_all_that_a_release_had_is_still_there(path):
    lines = map(str.split, path.read_text(encoding="utf-8").splitlines())
    released = {(owner, each) for owner, *rest in lines for each in rest}
    assert len(released) > 1000
    assert sorted(released - names()) == []


def test_a_check_gives_its_spans():
    from koeval.metrics import Batch, Echo, ForeignScript, Leftover, MixedSpeech, Repetition

    asked = "내일 서울의 날씨가 어떤지 알려 주세요."
    replies = [
        "좋아요</s>",
        "내일은 天气很好 맑아요.",
        asked,
        "비가 와요. " * 5,
        "비가 옵니다. 우산 챙겨라.",
    ]
    batch = Batch.of(replies, sources=[asked] * 5, mode="morpheme")
    for row, check in enumerate([Leftover(), ForeignScript(), Echo(), Repetition(), MixedSpeech()]):
        assert [bool(spans) for spans in check.spans(batch)] == [n == row for n in range(5)]
    assert Leftover().spans(batch)[0] == [(3, 7)]


if __name__ == "__main__":
    by_owner = {}
    for owner, each in sorted(names()):
        by_owner.setdefault(owner, []).append(each)
    for owner, listed in by_owner.items():
        print(owner, *listed)
