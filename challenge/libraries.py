"""Imports the two large libraries that some machines cannot load, and says what to do there."""

from importlib import import_module
from types import ModuleType

from grader.errors import Refusal, abbreviate

REINSTALL = "Reinstall: delete .venv and run `make install`, or use `pip install --force-reinstall`."


class Missing(Refusal):
    """A library is not installed, or cannot be loaded."""


def fix_for(error: str) -> str:
    """What to do about the text of an error that an import raised."""
    return "Install OpenMP: brew install libomp" if "libomp" in error else REINSTALL


def load(name: str) -> ModuleType:
    try:
        return import_module(name)
    except Exception as error:  # XGBoost raises a ValueError of its own for a missing system library
        cause = abbreviate(str(error).strip().partition("\n")[0], 120)
        raise Missing(f"{name} cannot be loaded ({cause}).\n{fix_for(str(error))}") from error
