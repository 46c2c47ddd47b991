"""One jupytext source gives a lesson's student notebook, its solved notebook and its solutions."""

import ast
import re
import textwrap
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from grader.exercises.checks import OUTCOME_TYPE, Outcome

_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)^ *# END SOLUTION$", re.MULTILINE | re.DOTALL)
_CHECK = re.compile(r"^exercises\.(\w+)\.check\(", re.MULTILINE)


def _solved(cell: str) -> str:
    return _SOLUTION.sub(lambda block: block[2].rstrip("\n"), cell)


def _blanked(cell: str) -> str:
    """A solution in a function becomes `return ...`; one outside, `name = ...` for each name used later."""

    def placeholder(block: re.Match[str]) -> str:
        indent = block[1]
        if indent:
            return f"{indent}return ...  # your code here"
        names = [
            node.id
            for node in ast.walk(ast.parse(textwrap.dedent(block[2])))
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        ]
        needed = [name for name in dict.fromkeys(names) if re.search(rf"\b{name}\b", cell[block.end() :])]
        return "\n".join(f"{name} = ...  # your code here" for name in needed)

    return _SOLUTION.sub(placeholder, cell)


def build_notebook(source: Path, solved: bool = False) -> NotebookNode:
    """The same notebook on every call, with no outputs."""
    notebook = jupytext.read(source, fmt="py:percent")
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", {}
        if cell.cell_type == "code":
            cell.source = (_solved if solved else _blanked)(cell.source).strip("\n")
            if check := _CHECK.search(cell.source):
                cell.id = f"exercise-{check[1]}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata = nbformat.from_dict({"kernelspec": kernel, "glitchlab": {"lesson": source.stem}})
    return nbformat.from_dict(notebook)


def solutions(source: Path) -> dict[str, str]:
    """Each exercise's solved cell, by name, in the lesson's order."""
    cells = build_notebook(source, solved=True).cells
    return {
        cell.id.removeprefix("exercise-"): cell.source for cell in cells if cell.id.startswith("exercise-")
    }


def outcomes(notebook: NotebookNode) -> dict[str, Outcome]:
    """The last result of each check in an executed notebook."""
    shown = (output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
    found = [Outcome(**data[OUTCOME_TYPE]) for data in shown if OUTCOME_TYPE in data]
    return {outcome.exercise: outcome for outcome in found}
