"""Which module may import which. The source is read, so imports in functions and for typing count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

GRADER_LAYERS = [
    "errors",
    "drafts",
    "reading",
    "display",
    "figures",
    "scoring",
    "authoring",
    "exercises",
    "gradebook",
    "handins",
    "event",
    "exports",
]
"""Each imports only from those before it."""

INSTRUMENTS = {path.parent.name for path in ROOT.glob("challenge/*/simulator.py")}


def imported_names(path, package):
    """The dotted name of everything that a file imports, be it a module or a name in one."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def import_graph(root):
    """For each module of the two packages, those of them that it imports."""
    files = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for package in ["challenge", "grader"]
        for path in root.glob(f"{package}/**/*.py")
    }
    graph = {}
    for module, path in files.items():
        names = imported_names(path, ".".join(path.parent.relative_to(root).parts))
        modules = {name if name in files else name.rpartition(".")[0] for name in names}
        graph[module] = modules & files.keys()
    return graph


GRAPH = import_graph(ROOT)
IMPORTS = sorted((module, imported) for module in GRAPH for imported in GRAPH[module])


def folder_of(module):
    """`scoring` for `grader.scoring.report`, and nothing for `grader` itself."""
    return module.partition(".")[2].partition(".")[0]


def test_a_hidden_cycle_is_found(tmp_path):
    (tmp_path / "grader").mkdir()
    (tmp_path / "grader/a.py").write_text("def f():\n    from grader import b")
    (tmp_path / "grader/b.py").write_text("if TYPE_CHECKING:\n    from .c import C")
    (tmp_path / "grader/c.py").write_text("import os, grader.a")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path)).prepare()


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(GRAPH)  # a CycleError names the modules


def test_challenge_imports_grader_and_never_the_reverse():
    packages = {(module.split(".")[0], imported.split(".")[0]) for module, imported in IMPORTS}
    assert ("challenge", "grader") in packages
    assert ("grader", "challenge") not in packages


def test_each_part_of_the_grader_imports_only_from_those_above_it():
    layers = [*GRADER_LAYERS, ""]  # the package itself gathers the public names, so it comes last
    assert {folder_of(module) for module in GRAPH if module.startswith("grader")} == set(layers)
    upward = [
        (module, imported)
        for module, imported in IMPORTS
        if module.startswith("grader") and layers.index(folder_of(imported)) > layers.index(folder_of(module))
    ]
    assert upward == []


def test_instruments_keep_to_themselves_but_for_the_glitch_time_series():
    assert {"glitches", "ligo", "lhc", "dst", "hawc"} <= INSTRUMENTS
    across = [
        (module, imported)
        for module, imported in IMPORTS
        if len({folder_of(module), folder_of(imported)} & INSTRUMENTS) == 2
    ]
    with_strain = {"series", "morphologies", "clips.noise", "clips.whitening"}
    for module, imported in across:
        assert module.removeprefix("challenge.glitches.") in with_strain, (module, imported)
        assert folder_of(imported) == "ligo", (module, imported)
