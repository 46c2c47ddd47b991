"""One source gives a lesson's student notebook, its solved notebook and its solutions.

A source is a notebook, or a script in jupytext's percent format. It may be one that was made for nbgrader.
"""

import ast
import re
import textwrap
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from grader.errors import Refusal, abbreviate
from grader.exercises import regions
from grader.exercises.regions import CHECKS, HIDDEN, SCHEME, SOLUTION, Region
from grader.exercises.statements import as_python

_CHECK = re.compile(r"^\w+\.(\w+)\.check\(", re.MULTILINE)
_WRITTEN_STUB = "YOUR ANSWER HERE"
_NBGRADER_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def read_cells(source: Path) -> list[NotebookNode]:
    """The source's cells as they are written, with no outputs, and with the ids of every edition."""
    try:
        text = source.read_text(encoding="utf-8-sig")
        is_script = source.suffix.lower() == ".py"
        written = jupytext.reads(text, fmt="py:percent") if is_script else nbformat.reads(text, 4)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise Refusal(
            f"{source.name} cannot be read ({abbreviate(error)}). Save it again, as UTF-8."
        ) from error
    cells: list[NotebookNode] = []
    for number, old in enumerate(written.cells):
        cell: dict[str, Any] = {"id": f"cell-{number}", "cell_type": old.cell_type, "metadata": {}}
        cell["source"] = old.source.replace("\r\n", "\n")
        if "nbgrader" in old.metadata:
            cell["metadata"] = {"nbgrader": old.metadata.nbgrader}
        if old.cell_type == "code":
            cell |= {"execution_count": None, "outputs": []}
            check = _CHECK.search(old.source)
            if check and all(other.id != f"exercise-{check[1]}" for other in cells):
                cell["id"] = f"exercise-{check[1]}"
        elif old.get("attachments"):
            cell["attachments"] = old.attachments
        cells.append(nbformat.from_dict(cell))
    return cells


def role(cell: NotebookNode) -> dict[str, Any]:
    """What nbgrader's metadata says of the cell: `solution`, `grade`, `task`, `locked` and `points`."""
    return dict(cell.metadata.get("nbgrader", {}))


def checks_module(source: Path) -> str:
    """The name of the module that is made of the checks that stand in the source itself."""
    return "checks_" + re.sub(r"\W", "_", source.stem)


def with_secrets(cell: NotebookNode, source: Path) -> str:
    """The cell as it is marked: solved, and with its hidden tests."""
    return regions.opened(regions.opened(_without_checks(cell, source), SOLUTION), HIDDEN)


def edition(cells: list[NotebookNode], source: Path, solved: bool) -> list[str]:
    """Each cell's text for the students, either blank or as one who has solved it all would have it."""
    texts = [
        regions.removed(regions.removed(_without_checks(cell, source), HIDDEN), SCHEME) for cell in cells
    ]
    finished = []
    for number, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        if solved:
            text = regions.opened(text, SOLUTION)
        else:
            later = [each.source for each in cells[number:] if each.cell_type == "code"]
            text = _blanked(cell, text, "\n".join(later))
        finished.append(text.strip("\n") if cell.cell_type == "code" else text)
    return finished


def _without_checks(cell: NotebookNode, source: Path) -> str:
    return regions.replace(cell.source, CHECKS, lambda _: f"import {checks_module(source)} as exercises")


def _blanked(cell: NotebookNode, text: str, from_here_on: str) -> str:
    if cell.cell_type == "code" and not role(cell).get("solution"):
        if not _CHECK.search(text):  # then what uses the answer is further down, or hidden
            return regions.replace(text, SOLUTION, lambda each: _placeholder(each, from_here_on))
        return regions.replace(text, SOLUTION, _placeholder)
    stub = _NBGRADER_STUB if cell.cell_type == "code" else _WRITTEN_STUB
    if role(cell).get("solution") and not regions.contents(text, SOLUTION):
        return stub
    return regions.replace(text, SOLUTION, lambda region: textwrap.indent(stub, region.indent))


def _placeholder(region: Region, elsewhere: str = "") -> str:
    """A solution in a function becomes `return ...`; one outside, `name = ...` for each name used later."""
    if _is_in_function(region):
        return f"{region.indent}return ...  # your code here"
    names = []
    for node in ast.walk(ast.parse(as_python(textwrap.dedent(region.inside)))):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
    uses = region.after + "\n" + regions.removed(elsewhere, SOLUTION)
    needed = [f"{name} = ..." for name in dict.fromkeys(names) if re.search(rf"\b{name}\b", uses)]
    return "\n".join(f"{region.indent}{line}  # your code here" for line in needed or ["..."])


def _is_in_function(region: Region) -> bool:
    depth = len(region.indent)
    for line in reversed(region.before.splitlines()):
        indent = len(line) - len(line.lstrip())
        opens = re.match(r"\s*(?:async )?(def|class|for|while|if|elif|else|with|try|except|finally)\b", line)
        if opens and indent < depth:
            if opens[1] == "def":
                return True
            depth = indent
    return False


def build_notebook(source: Path, solved: bool = False) -> NotebookNode:
    """The same notebook on every call, with no outputs and no hidden tests."""
    cells = read_cells(source)
    for cell, text in zip(cells, edition(cells, source, solved), strict=True):
        cell.source = text
        for name in [name for name in cell.get("attachments", {}) if name not in text]:
            del cell.attachments[name]  # a picture in a solution
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "glitchlab": {"lesson": source.stem}}
    return nbformat.from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def solutions(source: Path) -> dict[str, str]:
    """Each exercise's solved cell, by name, in the lesson's order."""
    cells = build_notebook(source, solved=True).cells
    return {
        cell.id.removeprefix("exercise-"): cell.source for cell in cells if cell.id.startswith("exercise-")
    }
