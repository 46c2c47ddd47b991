"""The CSV that Canvas's gradebook imports."""

from collections.abc import Sequence
from typing import Any

from grader.errors import listing
from grader.gradebook.students import Grade, plain


def canvas_import(
    grades: Sequence[Grade], assignment: str, out_of: float
) -> tuple[list[list[Any]], list[str]]:
    """Rows for `spreadsheet.save`, and notes for the lecturer.

    `assignment` is its title in Canvas. Any further column would become a new assignment, so there is none.
    A student with no points gets no row, because an empty cell would remove the grade that they have.
    """
    rows: list[list[Any]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", assignment],
        ["Points Possible", "", "", "", "", plain(out_of)],
    ]
    by_name_only = []
    for grade in grades:
        if grade.points is None:
            continue
        rows.append([grade.name, grade.platform_id, grade.id, grade.email, "", plain(grade.points)])
        if not (grade.platform_id or grade.id or grade.email):
            by_name_only.append(grade.name)
    note = f"Canvas may ask who these are, since they have no id: {listing(by_name_only, 20)}."
    return rows, [note] if by_name_only else []
