"""Imports the two large libraries that some machines cannot load, and says what to do there."""

import platform
import sys
from importlib import import_module
from types import ModuleType

from grader.errors import Refusal, abbreviate

REINSTALL = "Reinstall: delete .venv and run `make install`, or use `pip install --force-reinstall`."
NO_TENSORFLOW = (
    "TensorFlow cannot be installed on Python 3.14 or an Intel Mac. For the lessons that use Keras, take "
    "Python 3.11 to 3.13 or the Docker image. The others work without it."
)


class Missing(Refusal):
    """A library is not installed, or cannot be loaded."""


def fix_for(error: str) -> str:
    """What to do about the text of an error that an import raised."""
    if "libomp" in error:
        return "Install OpenMP: brew install libomp"
    return NO_TENSORFLOW if "tensorflow" in error and not tensorflow_exists_here() else REINSTALL


def tensorflow_exists_here() -> bool:
    """As pyproject.toml has it."""
    is_intel_mac = sys.platform == "darwin" and platform.machine() == "x86_64"
    return sys.version_info < (3, 14) and not is_intel_mac


def load(name: str) -> ModuleType:
    try:
        return import_module(name)
    except Exception as error:  # XGBoost raises a ValueError of its own for a missing system library
        cause = abbreviate(str(error).strip().partition("\n")[0], 120)
        raise Missing(f"{name} cannot be loaded ({cause}).\n{fix_for(str(error))}") from error
