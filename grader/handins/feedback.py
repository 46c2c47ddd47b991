"""Each student's page of feedback."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from grader.handins.gradebook import Row


def write_feedback(rows: Sequence[Row], folder: Path) -> None:
    """One page for each student, in a new folder."""
    folder.mkdir()
    taken: Counter[str] = Counter()
    for row in rows:
        name = f"{row.student.name}_{row.student.platform_id}".removesuffix("_")
        stem = "".join(each if each.isalnum() or each in " -" else "_" for each in name)[:60]
        taken[stem.casefold()] += 1
        number = f" ({taken[stem.casefold()]})" if taken[stem.casefold()] > 1 else ""
        row.to_html(folder / f"{stem}{number}.html")
