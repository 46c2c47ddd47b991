"""Builds the course as a static site in build/book/html. It needs no network: see `make book`."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from challenge import registry
from challenge.course.lessons import exercises_of, sources
from grader.exercises.notebooks import build_notebook

ROOT = Path(__file__).parents[2]
OUT = ROOT / "build" / "book"
SOURCE, EXECUTED = OUT / "source", OUT / "executed"
_WIDGET = "application/vnd.jupyter.widget-view+json"


def fingerprint(source: Path) -> str:
    """Changes with the lesson, the kit, and the real data at hand."""
    inputs = [source, ROOT / "constraints.txt", *ROOT.glob("challenge/**/*.py"), *ROOT.glob("grader/**/*.py")]
    real = [bool(registry.locate(file)) for name in registry.datasets() for file in registry.files(name)]
    return hashlib.sha256(bytes(real) + b"".join(path.read_bytes() for path in sorted(inputs))).hexdigest()[
        :12
    ]


def executed(source: Path) -> nbformat.NotebookNode:
    saved = EXECUTED / f"{source.stem}.{fingerprint(source)}.ipynb"
    if not saved.exists():
        print(f"Running {source.stem}", flush=True)
        notebook = build_notebook(source, solved=True)
        with tempfile.TemporaryDirectory() as scratch:
            NotebookClient(
                notebook, store_widget_state=False, resources={"metadata": {"path": scratch}}
            ).execute()
        for old in EXECUTED.glob(f"{source.stem}.*"):
            old.unlink()
        nbformat.write(notebook, saved)
    return nbformat.read(saved, 4)


def write_lesson(name: str, source: Path) -> None:
    """An exercise shows as the student sees it, followed by its hint and its solution, folded."""
    notebook, exercises, cells = executed(source), exercises_of(name), []
    for cell, blank in zip(notebook.cells, build_notebook(source).cells, strict=True):
        if cell.id.startswith("exercise-"):
            hint = exercises[cell.id.removeprefix("exercise-")].hint().text.removeprefix("**Hint.** ")
            folded = f"<details><summary>Show the hint</summary>\n\n{hint}\n\n</details>"
            cells += [nbformat.v4.new_code_cell(blank.source), nbformat.v4.new_markdown_cell(folded)]
            cell.metadata = {"tags": ["hide-cell"]}
        for number, output in enumerate(cell.get("outputs", [])):
            if _WIDGET in output.get("data", {}):
                note = {
                    "text/plain": "The slider needs a running notebook: open this lesson with `make lab`."
                }
                cell.outputs[number] = nbformat.v4.new_output("display_data", note)
        cells.append(cell)
    notebook.cells = cells
    notebook.metadata.pop("widgets", None)
    nbformat.write(notebook, SOURCE / "notebooks" / f"{source.stem}.ipynb")


def main() -> int:
    os.environ.update(GLITCHLAB_OFFLINE="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for folder in [SOURCE, OUT / "html"]:
        shutil.rmtree(folder, ignore_errors=True)
    # The same layout as the repository, so that the same links work in both.
    for folder in ["docs", "data", "notebooks"]:
        shutil.copytree(
            ROOT / folder, SOURCE / folder, ignore=shutil.ignore_patterns("book", "source", "*.ipynb*")
        )
    for name in ["LICENSE", "CHANGELOG.md", "CITATION.cff"]:
        shutil.copy(ROOT / name, SOURCE)
    readme, contents = (
        path.read_text(encoding="utf-8") for path in [ROOT / "README.md", ROOT / "docs/book/contents.md"]
    )
    (SOURCE / "README.md").write_text(f"{readme}\n{contents}", encoding="utf-8")
    shutil.copy(ROOT / "docs/book/api.rst", SOURCE)
    EXECUTED.mkdir(exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write_lesson, sources(), sources().values()))
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--fresh-env"]
    status = subprocess.call([*sphinx, "--conf-dir", ROOT / "docs/book", SOURCE, OUT / "html"])
    shutil.copy(OUT / "html/README.html", OUT / "html/index.html")
    print(f"The book is at {OUT / 'html/index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
