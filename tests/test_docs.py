"""The examples in the docs and the notebooks run, and the docs match the code."""

import importlib.util
import re
import runpy
import shlex
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from support import RESOURCES, ROOT

PAGES = [*ROOT.glob("README*.md"), *sorted((ROOT / "docs").rglob("*.md"))]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, command, tmp_path, monkeypatch):
    """Blocks marked `py` or `shell` need a download or the user's own files, and are not run."""
    shutil.copytree(RESOURCES, tmp_path / "resources")
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "(?:sh|bash)"):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("koeval "):
                ran = command(*shlex.split(line, comments=True)[1:])
                fails = re.search(r"# (exits with|종료 코드) 1$", line)
                assert ran.status == (1 if fails else 0), (line, ran.err)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(block, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8"))
    for name, heading in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not heading or heading in anchors(target), f"{name}#{heading}"


@pytest.mark.parametrize("name", ["api.md", "metrics.md"])
def test_a_generated_page_is_current(name):
    make = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["PAGES"][name]
    page = (ROOT / "docs" / name).read_text("utf-8")
    assert page == make(), "Run python docs/make_reference.py"


@pytest.mark.slow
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
