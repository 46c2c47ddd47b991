"""A student's points, as every way of earning them gives them to Moodle and Canvas."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grade:
    """Who, and how many points. Give whichever of the ways to know the student you have."""

    name: str
    points: float | None
    """`None` leaves the student's grade as it is."""
    id: str = ""
    """The institution's number: Moodle's "ID number", and Canvas's "SIS User ID"."""
    email: str = ""
    platform_id: str = ""
    """The platform's own number: Moodle's participant, or Canvas's user."""


def plain(points: float) -> float | int:
    """Points as they are written down: 3 and not 3.0, and 0.3 and not 0.30000000000000004."""
    rounded = round(float(points), 5)
    return int(rounded) if rounded.is_integer() else rounded
