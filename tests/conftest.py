import json
import os
import shutil
import uuid
from pathlib import Path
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


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    """No test sees the user's cache or key. A judge that is given no server has no address."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", "")
        patch.setenv("KOEVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def cache_folder(_own_environment, monkeypatch):
    """Each test starts with an empty cache, or it might compare a stored value with itself."""
    folder = Path(os.environ["KOEVAL_CACHE"], uuid.uuid4().hex)
    monkeypatch.setenv("KOEVAL_CACHE", str(folder))
    return folder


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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    path = next(found, None) or pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A tab in Chromium. An error in it, or a request to the network, fails the test."""
    page, faults, local = browser.new_page(), [], ("file:", "data:", "blob:")
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda each: each.url.startswith(local) or faults.append(each))
    yield page
    page.close()
    assert not faults
