"""Runs a notebook's statements as Jupyter would, but shows nothing and waits for nobody."""

import ast
import builtins
import inspect
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|micromamba|uv|apt|apt-get)\b.*\b(install|uninstall|add)\b")


class Kernel:
    """`note` is told of what was skipped."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self.on_figure: Callable[[Any], None] | None = None
        """Given each matplotlib figure that Jupyter would show."""
        settings = Config({"HistoryManager": {"enabled": False}})
        shell = self._shell = InteractiveShell.instance(config=settings, ipython_dir=tempfile.mkdtemp())
        self.names: dict[str, Any] = shell.user_ns
        # So that `%matplotlib inline` and `exit()` are harmless, and `display` formats nothing.
        vars(shell).update(ask_exit=lambda: None, system=self._skipping_installs(shell.system))
        vars(shell).update(getoutput=self._skipping_installs(shell.getoutput))
        vars(shell.display_formatter).update(format=self._display)
        shell.register_magic_function(lambda line: None, magic_name="matplotlib")
        for installer in ["pip", "conda", "mamba", "micromamba", "uv"]:
            shell.register_magic_function(self._skip_install, magic_name=installer)
        vars(builtins).update(input=_refuse_input)
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot:
            vars(pyplot).update(show=lambda *_, **__: self.end_cell())

    def _skip_install(self, line: str = "") -> None:
        self._note(
            "A line that installs packages was skipped. Marking uses those that are installed already."
        )

    def _skipping_installs(self, run: Callable[..., Any]) -> Callable[..., Any]:
        def run_command(command: str, *more: Any, **options: Any) -> Any:
            return self._skip_install() if _INSTALLS.search(command) else run(command, *more, **options)

        return run_command

    def as_python(self, cell: str) -> str:
        return self._shell.transform_cell(cell)

    def parse(self, cell: str) -> tuple[list[ast.stmt], str]:
        """The cell's statements, and the name under which `inspect` finds their text."""
        code = self.as_python(cell)
        return ast.parse(code).body, self._shell.compile.cache(code)

    def run(self, statement: ast.stmt, filename: str, names: dict[str, Any]) -> Any:
        """Run it with the variables `names`. Returns the value, if the statement is an expression."""
        compiler = self._shell.compile
        with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            if isinstance(statement, ast.Expr):
                code = compiler(ast.Expression(statement.value), filename, "eval")
            else:
                code = compiler(ast.Module([statement], []), filename, "exec")
        with self._shell.builtin_trap:
            value = eval(code, names)
            return self._shell.loop_runner(value) if code.co_flags & inspect.CO_COROUTINE else value

    def show(self, value: object) -> None:
        """What a cell displays, or ends in. Only a figure is of interest."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        if self.on_figure and pyplot and isinstance(value, pyplot.Figure):
            self.on_figure(value)

    def _display(self, value: object, *_: Any, **__: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        self.show(value)
        return {}, {}

    def show_open_figures(self) -> None:
        pyplot = sys.modules.get("matplotlib.pyplot")
        if self.on_figure and pyplot and pyplot.get_fignums():
            current = pyplot.gcf()
            for number in pyplot.get_fignums():
                self.show(pyplot.figure(number))
            pyplot.figure(current)

    def end_cell(self) -> None:
        """Close the figures, as Jupyter does once it has drawn them."""
        self.show_open_figures()
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot:
            pyplot.close("all")


def _refuse_input(prompt: object = "") -> str:
    raise EOFError(
        "it calls input(), and nobody is there to type during marking. Write the value in the code."
    )
