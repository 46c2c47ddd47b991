"""Tells the lesson's data from the student's work, by following a source's statements in their order."""

import ast
from collections.abc import Iterable, Iterator

from grader.exercises.statements import altered, bound, defines_function, read

_LOOKS = {"head", "tail", "describe", "info", "plot", "hist", "boxplot", "min", "max", "mean", "std", "sum"}
"""Methods that a notebook calls only to show what they give."""


class Origins:
    """Whose each name is, after the statements that it has followed. `imported` are the libraries' names."""

    def __init__(self, imported: Iterable[str]) -> None:
        self._imported = set(imported)
        self._made_by: dict[str, str] = {}
        """The fingerprint of the statement that made each of the lesson's names."""
        self._students: set[str] = set()
        """What a solution has bound or altered."""
        self._derived: set[str] = set()
        """What the lesson has made from that."""
        self._functions: dict[str, set[str]] = {}
        """The names that each function reads."""
        self.inputs: dict[str, list[str]] = {}
        """The lesson's names that each of its statements reads, by the statement's fingerprint."""
        self._ever_made: set[str] = set()
        self._ever_altered: set[str] = set()

    @property
    def constants(self) -> set[str]:
        """The lesson's names whose values no solution alters in place."""
        return self._ever_made - self._ever_altered

    def follow(self, mark: str, statement: ast.stmt, is_solution: bool) -> None:
        names = set(bound(statement))
        if is_solution:
            in_place = {*altered(statement), *self._worked_on(statement)} - self._imported
            self._ever_altered |= in_place
            self._students |= names | in_place
        else:
            inputs = set() if defines_function(statement) else self._with_functions(read(statement))
            lessons = inputs & self._made_by.keys() - self._students - self._imported
            if lessons and (names or altered(statement)):
                self.inputs[mark] = sorted(lessons)
            self._students -= names - inputs  # an answer stays one after `tau = float(tau)`
            self._made_by |= dict.fromkeys(names, mark)
            self._ever_made |= names
            if inputs & (self._students | self._derived):
                self._derived |= names | altered(statement) - self._imported
            else:
                self._derived -= names
        for name in names:
            self._functions.pop(name, None)
            if defines_function(statement):
                self._functions[name] = set() if is_solution else read(statement)

    def split(self, test: list[ast.stmt]) -> tuple[list[str], dict[str, str]]:
        """The names that a test is about, and the lesson's data that it reads, each with its statement."""
        names: set[str] = set()
        own: set[str] = set()
        for statement in test:
            names |= read(statement) - own
            own.update(bound(statement))
        names = self._with_functions(names)
        # A test must be about something. If it reads no answer, then it is about what was made from one,
        # or else about a value that a solution alters in a way that its code does not show.
        tested = names & self._students or names & self._derived or names & self._made_by.keys()
        return sorted(tested), {
            name: self._made_by[name] for name in sorted(names - tested & {*self._made_by})
        }

    def _with_functions(self, names: set[str]) -> set[str]:
        """And all that the lesson's functions among them read."""
        more = names.union(*(self._functions.get(name, ()) for name in names))
        return names if more == names else self._with_functions(more)

    def _worked_on(self, statement: ast.stmt) -> Iterator[str]:
        """A call whose result is dropped is there to alter something: `fit.migrad()`, `clean(table)`."""
        for node in ast.walk(statement):
            match node:
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), method))) if method not in _LOOKS:
                    yield from {owner} & read(statement)
                case ast.Expr(ast.Call(ast.Name(function), arguments)) if function in self._functions:
                    yield from {each.id for each in arguments if isinstance(each, ast.Name)} & read(statement)
