"""Exercises that a student checks in a notebook: `.check(answer)`, `.hint()` and `.solution()`."""

import functools
import inspect
from collections.abc import Callable, Sized
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from types import FunctionType
from typing import Any, Literal

import numpy as np

from grader.display.messages import callout
from grader.errors import abbreviate

OUTCOME_TYPE = "application/vnd.glitchlab.outcome+json"
"""The MIME type under which an executed notebook holds each check's result."""

Status = Literal["not tried", "wrong", "right"]

_LOOKS = {
    "not tried": ("Not tried yet", "#888888"),
    "wrong": ("Not right yet", "#e68c00"),
    "right": ("Right", "#0072b2"),
}


@dataclass(frozen=True, repr=False)
class Outcome:
    """What `Exercise.check` says of an answer. Jupyter shows it as a coloured box.

    Attributes
    ----------
    exercise : str
        The exercise's name.
    status : str
        "not tried", "wrong" or "right".
    message : str
        What the student reads.

    Examples
    --------
    A lesson's later cells must run even if the exercise is not done, so they look at the status.

    >>> from challenge.course.exercises import primer as exercises
    >>> centre = ...  # as the student's notebook has it
    >>> exercises.centre.check(centre).status
    'not tried'
    """

    exercise: str
    status: Status
    message: str

    def __repr__(self) -> str:
        return f"{_LOOKS[self.status][0]}. {self.message}"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        title, colour = _LOOKS[self.status]
        return {"text/html": callout(title, self.message, colour), OUTCOME_TYPE: vars(self)}


@dataclass(frozen=True, repr=False)
class Note:
    """Markdown, shown as such in Jupyter."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


class Wrong(Exception):
    """Raise it in a check to fail the answer. The student reads its message, which should name the mistake.

    `require` raises it too, and is shorter wherever there is a condition.

    Examples
    --------
    >>> from challenge.course.lessons import exercise
    >>> from grader.exercises.checks import Wrong
    >>> @exercise(hint="Is there a rate if no time has passed?")
    ... def rate(answer):
    ...     try:
    ...         answer(0, 0)
    ...     except ZeroDivisionError:
    ...         raise Wrong("It divides by zero if no time has passed. Return NaN then.")
    ...     return "An empty run has no rate."
    >>> rate.check(lambda counts, seconds: counts / seconds)
    Not right yet. It divides by zero if no time has passed. Return NaN then.
    """


class _NotTried(BaseException):
    """Not an Exception, so that it passes through whatever library a check calls the answer from."""


def require(condition: Any, otherwise: str) -> None:
    """Fail the answer unless the condition holds.

    Parameters
    ----------
    condition : bool
        True for a right answer.
    otherwise : str
        What the student reads. It should name the likely mistake. Backticks mark code.

    Examples
    --------
    >>> from grader.exercises.checks import require
    >>> share = 25
    >>> require(share <= 1, "That is a percentage. Give a share.")
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: That is a percentage. Give a share.
    """
    if not condition:
        raise Wrong(otherwise)


def close(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Whether an answer is numbers of the expected shape and values, to a relative tolerance.

    Parameters
    ----------
    answer : object
        Whatever the student gave. What is not numbers is not close.
    expected : float or array
        The right values. NaN matches NaN.
    tolerance : float
        The largest error, as a share of each expected value.

    Returns
    -------
    bool

    Examples
    --------
    >>> from grader.exercises.checks import close
    >>> close([0.333, 1], [1 / 3, 1], tolerance=0.01), close("a third", 1 / 3)
    (True, False)
    """
    try:
        found = np.asarray(answer, dtype=float)
        wanted = np.asarray(expected, dtype=float)
    except (TypeError, ValueError):
        return False
    floor = 1e-3 * tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0) or 1e-12
    return found.shape == wanted.shape and np.allclose(found, wanted, tolerance, floor, equal_nan=True)


def expect(
    answer: Callable[..., Any], arguments: tuple, expected: Any, advice: str, tolerance: float = 1e-6
) -> None:
    """Require the right result for these arguments. The message shows the case, for the student to try.

    Parameters
    ----------
    answer : callable
        The student's function.
    arguments : tuple
        It is called with a copy of these.
    expected : float or array
        The right result.
    advice : str
        What the student reads before the case.
    tolerance : float
        As for `close`.

    Examples
    --------
    >>> from grader.exercises.checks import expect
    >>> expect(lambda x: 2 * x, (3,), 9, "That is not the square.")
    Traceback (most recent call last):
    grader.exercises.checks.Wrong: That is not the square.
    For `x=3` it should give `9`, and yours gives `6`.
    """
    found = answer(*deepcopy(arguments))
    if close(found, expected, tolerance):
        return
    if _is_rounded(found, expected):
        advice = "That is the right result, rounded. Return it with all its digits, and round only to print."
    case = _case(answer, arguments, {})
    raise Wrong(f"{advice}\n{case} it should give `{_brief(expected)}`, and yours gives `{_brief(found)}`.")


def _is_rounded(found: Any, expected: Any) -> bool:
    wanted = np.asarray(expected, dtype=float)
    return any(
        np.round(wanted, digits).all() and close(found, np.round(wanted, digits), 1e-12)
        for digits in range(2, 7)
    )


def _case(function: Callable[..., Any], arguments: tuple, keywords: dict[str, Any]) -> str:
    """The start of a sentence that shows what the function was called with."""
    named = dict(zip(inspect.signature(function).parameters, arguments, strict=False)) | keywords
    given = ", ".join(f"{name}={_brief(value)}" for name, value in named.items())
    return f"For `{given}`" if given and "…" not in given else "For the check's test data"


def _brief(value: Any) -> str:
    """On one line, to five digits, and cut short if long."""
    if isinstance(value, dict | str) or not isinstance(value, Sized) or not np.iterable(value):
        return f"{value:.5g}" if isinstance(value, float | np.floating) else abbreviate(value, 100)
    return abbreviate(f"[{', '.join(map(_brief, islice(getattr(value, 'values', value), 30)))}]", 100)


def _watched(function: FunctionType) -> Callable[..., Any]:
    """The student's function, which is untouched as long as it returns the placeholder."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        case = _case(function, args, kwargs)  # now, since the function may change its arguments
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            vars(error)["case"] = case  # the error stays as it is, since a check may expect it
            raise
        if result is ...:
            raise _NotTried
        require(result is not None, "Your function returns `None`. Is a `return` missing?")
        return result

    return call


class Exercise:
    """An exercise, as the student meets it. `exercise` and `question` make one.

    Parameters
    ----------
    name : str
        What the lesson and the gradebook call it.
    judge : callable
        Takes what `check` is given. It raises `Wrong`, or returns a sentence on what a right answer teaches.
    hint : str
        In Markdown.
    solution : callable
        Takes nothing, and returns the solved cell's code.

    Examples
    --------
    >>> from challenge.course.exercises import primer as exercises
    >>> exercises.centre.check(lambda values: values - values.mean())
    Not right yet. That subtracts one mean of all the numbers. Give `mean` an `axis`.
    >>> exercises.centre.check(lambda values: values - values.mean(axis=0))
    Right. Centring the columns is the first step in preparing data for many models.
    """

    def __init__(self, name: str, judge: Callable[..., str], hint: str, solution: Callable[[], str]) -> None:
        self.name = name
        self._judge = judge
        self._hint = hint
        self._solution = solution

    def __repr__(self) -> str:
        return f"Exercise {self.name}: call .check(answer), .hint() or .solution()"

    def check(self, *answers: Any) -> Outcome:
        """Say whether an answer is right. An error in the answer makes it wrong, so Run All carries on.

        Parameters
        ----------
        *answers : object
            The student's answer, and then whatever else the judge takes. It counts as not tried if any of
            them is `...`, or is a function that returns `...`.

        Returns
        -------
        Outcome
        """
        try:
            if not answers or any(answer is ... for answer in answers):
                raise _NotTried
            watched = [_watched(each) if isinstance(each, FunctionType) else each for each in answers]
            return Outcome(self.name, "right", self._judge(*watched))
        except _NotTried:
            call = f"exercises.{self.name}"
            advice = f"Replace `...` with your code. Stuck? Run `{call}.hint()`, then `{call}.solution()`."
            return Outcome(self.name, "not tried", advice)
        except Wrong as wrong:
            return Outcome(self.name, "wrong", str(wrong))
        except Exception as error:
            where = f"{error.case} your function" if hasattr(error, "case") else "Trying your answer"
            return Outcome(self.name, "wrong", f"{where} raised {type(error).__name__}: {error}")

    def hint(self) -> Note:
        """Returns the hint, for Jupyter to show."""
        return Note(f"**Hint.** {self._hint}")

    def solution(self) -> Note:
        """Returns the solved cell, for Jupyter to show. A lecturer's needs `assign --with-solutions`."""
        return Note(f"```python\n{self._solution()}\n```")
