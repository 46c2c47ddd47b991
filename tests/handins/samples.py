"""A small lesson, and ways to make hand-ins of it."""

import contextlib
import csv
import io
import json
import textwrap

import pytest

from challenge import cli
from grader.handins import confinement

SOURCE = """\
# %%
import numpy as np

rows = np.loadtxt("counts.csv")

# %%
# BEGIN CHECKS
from challenge.course.lessons import exercise
from grader.exercises.checks import close, expect, require


@exercise(hint="Multiply.")
def area(answer):
    require(not close(answer(2, 3), 5), "That is the sum.")
    expect(answer, (2, 3), 6, "Width times height.")
    # BEGIN HIDDEN TESTS
    require(close(answer(1234, 2), 2468), "Large fields fail.")
    # END HIDDEN TESTS
    return "Well measured."


@exercise(hint="Add up.")
def total(answer, rows):
    require(close(answer, rows.sum()), "Use every row.")
    return "All counted."
# END CHECKS


# %%
def area(width, height):
    # BEGIN SOLUTION
    return height * width
    # END SOLUTION


exercises.area.check(area)  # points: 2

# %%
# BEGIN SOLUTION
total = np.add.reduce(rows)
# END SOLUTION

exercises.total.check(total, rows)


# %%
# BEGIN SOLUTION
def double(x):
    return x + x
# END SOLUTION


# %%
# points: 4
assert double(1) == 2
# BEGIN HIDDEN TESTS
assert double(-4321) == -8642, "Try a negative number."
# END HIDDEN TESTS
"""

needs_confinement = pytest.mark.skipif(bool(confinement.why_unavailable()), reason="this system has none")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def run(*arguments):
    """What a command prints. Unlike the `glitchlab` fixture, it can serve a whole module."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert cli.main(list(map(str, arguments))) == 0
    return out.getvalue()


def assign(folder, source):
    run("assign", write(folder / "w.py", source), "--out", folder / "a")
    return folder / "a"


def table(text):
    return {row["student"]: row for row in csv.DictReader(io.StringIO(text.lstrip("\ufeff")))}


def edited(notebook, replacements=(), after=None):
    """A notebook's text, with some code replaced, and new cells under the cells that hold some words."""
    book = json.loads(notebook)
    cells = []
    for cell in book["cells"]:
        original = cell["source"] = "".join(cell["source"])
        for old, new in dict(replacements).items():
            cell["source"] = cell["source"].replace(old, new)
        cells.append(cell)
        for words, code in (after or {}).items():
            if words in original:
                cells.append({"cell_type": "code", "source": code, "metadata": {}, "id": f"new{len(cells)}"})
    return json.dumps(book | {"cells": cells})
