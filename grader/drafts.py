"""Makes a file or a folder whole, or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A place to make it, in a scratch folder beside `path`. It is moved there unless the block raises."""
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as scratch:
        draft = Path(scratch, f"draft{path.suffix}").resolve()
        yield draft
        draft.rename(path)
