"""The argument parser of every verb. It refuses an option that is given twice."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace
from typing import Any


class _Once(Action):
    """Stores an option's value. A parser reads only one command line, so the action can remember."""

    given = False

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, option: str | None = None
    ) -> None:
        if self.given:
            raise ArgumentError(self, "was given twice. Give it once.")
        self.given = True
        setattr(args, self.dest, self.const if self.nargs == 0 else value)


class _FlagOnce(_Once):
    def __init__(self, default: Any = False, **settings: Any) -> None:
        super().__init__(nargs=0, const=True, default=default, **settings)


class Parser(ArgumentParser):
    """An option that is meant to repeat says so, with `action="append"`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.color = False  # Python 3.14 would colour the help, with escapes that the command does not pass
        self.register("action", None, _Once)
        self.register("action", "store", _Once)
        self.register("action", "store_true", _FlagOnce)
