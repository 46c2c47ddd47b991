"""The course's lessons: their sources, their exercises, and the student notebooks made from them.

`python -m challenge.course.lessons [NAME...]` writes notebooks/*.ipynb from notebooks/source/*.py.
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from challenge import paths
from grader.exercises.checks import Exercise
from grader.exercises.questions import HINT, multiple_choice


def sources() -> dict[str, Path]:
    """Each lesson's source, in teaching order, by its name: the file's without the number."""
    return {path.stem.partition("_")[2]: path for path in sorted(paths.SOURCES.glob("[0-9]*.py"))}


def exercise(hint: str) -> Callable[[Callable[..., str]], Exercise]:
    """Make a function that checks an answer into an `Exercise` of the same name.

    Parameters
    ----------
    hint : str
        What the student's `.hint()` shows, in Markdown.

    Returns
    -------
    decorator
        For a function that takes the student's answer, and whatever else the lesson passes to `.check`. It
        fails the answer through `require` or `expect`, or returns a sentence on what the answer teaches.

    Examples
    --------
    >>> from challenge.course.lessons import exercise
    >>> from grader.exercises.checks import expect
    >>> @exercise(hint="Each half-life halves what is left.")
    ... def remaining(answer):
    ...     expect(answer, (2, 1), 0.25, "Two half-lives leave a quarter.")
    ...     return "Only the ratio of the times matters."
    >>> remaining.check(lambda t, half_life: 0.5 * t / half_life)
    Not right yet. Two half-lives leave a quarter.
    For `t=2, half_life=1` it should give `0.25`, and yours gives `1`.
    >>> remaining.check(lambda t, half_life: 0.5 ** (t / half_life))
    Right. Only the ratio of the times matters.
    """

    def decorate(judge: Callable[..., str]) -> Exercise:
        return Exercise(judge.__name__, judge, hint, lambda: _solution(judge.__module__, judge.__name__))

    return decorate


def _solution(module: str, name: str) -> str:
    """The solved cell of the exercise that this module defines."""
    if module.startswith("challenge."):  # the kit's modules of checks are named after their lessons
        from grader.exercises.notebooks import solutions

        lesson = module.rpartition(".")[2]
        return solutions(sources()[lesson])[name]
    # `glitchlab assign --with-solutions` leaves this file beside a lecturer's module.
    stored = Path(sys.modules[module].__file__ or "").with_suffix(".solutions.json")
    given = json.loads(stored.read_bytes()) if stored.is_file() else {}
    return str(given.get(name, "# Your lecturer has not given this solution out."))


def question(right: str) -> Callable[[Callable[[], dict[str, str]]], Exercise]:
    """Make a multiple-choice question. The function gives, for each letter, why it is right or wrong.

    Parameters
    ----------
    right : str
        The letter of the right option.

    Returns
    -------
    decorator
        Makes that function into an `Exercise`.

    Examples
    --------
    >>> from challenge.course.lessons import question
    >>> @question(right="b")
    ... def after_two_half_lives():
    ...     return {"a": "Half of the rest stays.", "b": "A quarter is left."}
    >>> after_two_half_lives.check("a")
    Not right yet. Half of the rest stays.
    >>> after_two_half_lives.check("b")
    Right. A quarter is left.
    """

    def decorate(reasons: Callable[[], dict[str, str]]) -> Exercise:
        judge = multiple_choice(right, reasons())
        name = reasons.__name__
        return Exercise(name, judge, HINT, lambda: _solution(reasons.__module__, name))

    return decorate


def exercises_of(lesson: str) -> dict[str, Exercise]:
    """A lesson's exercises by name, from whichever instrument holds them."""
    instruments = [path.parts[-3] for path in Path(__file__).parents[1].glob(f"*/exercises/{lesson}.py")]
    modules = [import_module(f"challenge.{name}.exercises.{lesson}") for name in instruments]
    return {
        name: each for module in modules for name, each in vars(module).items() if isinstance(each, Exercise)
    }


def student_notebook(source: Path) -> str:
    """The text of the .ipynb file. Its terms are linked to the glossary, which the start page has whole."""
    import nbformat

    from challenge.course.glossary import add_glossary
    from grader.exercises.notebooks import build_notebook

    notebook = build_notebook(source)
    add_glossary(notebook, whole=source.stem == "00_start")
    return nbformat.writes(notebook) + "\n"


if __name__ == "__main__":
    for name in sys.argv[1:] or sources():
        source = sources()[name]
        (paths.NOTEBOOKS / f"{source.stem}.ipynb").write_text(student_notebook(source), encoding="utf-8")
