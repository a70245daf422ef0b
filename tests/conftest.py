import json
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from koeval._cli.app import main
from koeval._text.analyzer import Analyzer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def values(self):
        assert self.status == 0, self.err
        return {(s["system"], s["metric"]): s["value"] for s in json.loads(self.out)["scores"]}


@pytest.fixture
def command(capsys):
    """Runs koeval in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        return Ran(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def analysed(monkeypatch):
    """The texts that reach an analyser."""
    seen = []
    analyse = Analyzer.analyse

    def watched(self, texts):
        seen.extend(texts)
        return analyse(self, texts)

    monkeypatch.setattr(Analyzer, "analyse", watched)
    return seen
