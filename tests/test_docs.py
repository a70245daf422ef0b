"""The examples in the docs and the notebooks run, and the docs match the code."""

import importlib.util
import re
import shlex
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from support import RESOURCES, ROOT

PAGES = [*ROOT.glob("README*.md"), *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, command, tmp_path, monkeypatch):
    """Blocks marked `py` or `shell` need a download or the user's own files, and are not run."""
    shutil.copytree(RESOURCES, tmp_path / "resources")
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "(?:sh|bash)"):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("koeval "):
                ran = command(*shlex.split(line, comments=True)[1:])
                assert ran.status == 0, (line, ran.err)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(block, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_metric_reference_is_what_the_cards_say(command):
    cards = command("metrics", "--format=markdown").out.split("### ")
    own = [
        card.strip()
        for card in cards
        if not card.startswith(("longer_than", "hangul_share", "paid"))
    ]
    page = (ROOT / "docs" / "metrics.md").read_text("utf-8")
    assert [card for card in own if card not in page] == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_outputs_and_runs(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in code) and any(cell.outputs for cell in code)
    if any("import torch" in cell.source for cell in code) and not importlib.util.find_spec(
        "torch"
    ):
        pytest.skip("needs the [neural] extra")
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": path.parent}}).execute()
