import numpy as np
import pytest

from grader.exercises.checks import OUTCOME_TYPE, Exercise, close, expect, require
from grader.exercises.notebooks import build_notebook, solutions

SOURCE = """# %%
def double(x):
    # BEGIN SOLUTION
    return 2 * x
    # END SOLUTION

exercises.double.check(double)

# %%
# BEGIN SOLUTION
half = 2
whole = 2 * half
# END SOLUTION
exercises.whole.check(whole)
"""


def judge(answer):
    require(close(answer(2), 4), "Not <double>.")
    return "Yes."


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (..., "not tried", "exercises.double.hint()"),
        (lambda x: ..., "not tried", "Replace"),
        (lambda x: 2 * x, "right", "Yes."),
        (lambda x: x, "wrong", "Not &lt;double&gt;."),
        (lambda x: None, "wrong", "<code>return</code> missing"),
        (lambda x: x / 0, "wrong", "ZeroDivisionError"),
    ],
)
def test_outcomes(answer, status, words):
    shown = Exercise("double", judge, "", str).check(answer)._repr_mimebundle_()
    assert shown[OUTCOME_TYPE]["status"] == status
    assert words in shown["text/html"]


def test_a_wrong_result_is_shown_with_its_case():
    def doubled(answer, values):
        expect(answer, (values, 2), 2 * values, "Multiply.")
        return "Yes."

    def in_place(values, factor):
        values += factor
        return values

    check = Exercise("doubled", doubled, "", str).check
    assert check(lambda values, factor: values * factor, np.array([1 / 3, 5])).status == "right"
    assert check(in_place, np.array([1 / 3, 5])).message == (
        "Multiply.\nFor `values=[0.33333, 5], factor=2` it should give `[0.66667, 10]`, "
        "and yours gives `[2.3333, 7]`."
    )
    assert len(check(in_place, np.ones((900, 900))).message) < 350


def test_close_is_relative_and_minds_the_shape():
    assert not close(0, 1e-21) and close(1.0000001e-21, 1e-21) and close(1e-16, 0)
    assert not close([1, 1], 1) and not close("one", 1)


def test_one_source_gives_blanks_and_solutions(tmp_path):
    source = tmp_path / "01_lesson.py"
    source.write_text(SOURCE)
    assert [cell.source for cell in build_notebook(source).cells] == [
        "def double(x):\n    return ...  # your code here\n\nexercises.double.check(double)",
        "whole = ...  # your code here\nexercises.whole.check(whole)",
    ]
    assert solutions(source)["whole"] == "half = 2\nwhole = 2 * half\nexercises.whole.check(whole)"
