"""Data flows one way, and imports point back along it."""

import ast
from graphlib import TopologicalSorter

from support import ROOT

FLOW = [
    "_util", "_text", "_input", "_kernels", "_korean", "_models", "_claims", "_judge", "metrics",
    "_stats", "_run", "_explain", "_saved", "_output", "_report", "_labels", "_result", "_api",
    "_fitting", "_training", "integrations", "_cli",
]  # fmt: skip


def imports():
    """Each module's own imports from koeval, those inside functions too."""
    modules = {
        ".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in ROOT.glob("koeval/**/*.py")
    }
    graph = {}
    for module, path in modules.items():
        nodes = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom)]
        names = {
            name for n in nodes for name in (n.module, *(f"{n.module}.{a.name}" for a in n.names))
        }
        graph[module] = names & modules.keys()
    del graph["koeval.__init__"], graph["koeval.__main__"]
    return graph


def stage(module):
    name = module.split(".")[1]
    return FLOW.index(name) if name in FLOW else -1


def test_there_is_no_import_cycle():
    graph = imports()
    assert set(TopologicalSorter(graph).static_order()) == graph.keys()


def test_no_stage_imports_a_later_one():
    edges = [(module, other) for module, others in imports().items() for other in others]
    assert [(a, b) for a, b in edges if 0 <= stage(a) < stage(b)] == []
