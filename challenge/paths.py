"""Where the kit's own files, and the user's cache, are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# The wheel carries data/ and notebooks/ inside the package. In a checkout they lie beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"
SOURCES = NOTEBOOKS / "source"


def cache() -> Path:
    """Holds downloads and the built-in challenges. Safe to delete."""
    return Path(os.environ.get("GLITCHLAB_CACHE") or platformdirs.user_cache_dir("glitchlab")).expanduser()


def mirror() -> Path | None:
    """The folder that GLITCHLAB_DATA names. It is only ever read."""
    folder = os.environ.get("GLITCHLAB_DATA")
    return Path(folder).expanduser() if folder else None
