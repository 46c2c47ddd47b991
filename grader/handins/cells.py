"""One cell of a handed-in notebook."""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from grader.exercises.statements import fingerprint, statements


@dataclass(frozen=True)
class Cell:
    number: int
    """Its place in the notebook. Ids may be missing, or come twice."""
    id: str
    is_code: bool
    source: str
    attachments: dict[str, dict[str, Any]]
    outputs: list[dict[str, Any]]
    """What the student saved under it, each by media type. No check looks at these."""

    @classmethod
    def from_json(cls, number: int, stored: dict[str, Any]) -> Self:
        about = stored.get("metadata", {})
        cell_id = about.get("nbgrader", {}).get("grade_id") or stored.get("id") or about.get("id", "")
        attachments = {name: _mapping(each) for name, each in _mapping(stored.get("attachments")).items()}
        saved = stored["outputs"] if isinstance(stored.get("outputs"), list) else []
        outputs = [_mapping(_mapping(each).get("data")) for each in saved]
        is_code = stored["cell_type"] == "code"
        return cls(number, str(cell_id), is_code, "".join(stored["source"]), attachments, outputs)

    @cached_property
    def fingerprints(self) -> set[str]:
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return set(map(fingerprint, statements(self.source))) if self.is_code else set()
        return set()


def _mapping(stored: object) -> dict[str, Any]:
    """A damaged output or attachment does not keep a notebook from being marked."""
    return stored if isinstance(stored, dict) else {}
