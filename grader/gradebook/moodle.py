"""Fills in the grades of Moodle's offline grading worksheet, and changes no other cell.

The headers are in the lecturer's language, so the columns are known by their place and by what they hold.
"""

import codecs
import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from grader.errors import Refusal, listing
from grader.gradebook.students import Grade, plain

_IDENTIFIER = re.compile(r"\D+?(\d+)\s*")
_DECIMAL = re.compile(r"\d+[.,]\d+")
_DOWNLOAD = 'Use the file from "Download grading worksheet", as Moodle wrote it.'


def _letters(text: str) -> str:
    """What is left of a name in every spelling: Moodle drops punctuation from the names of folders."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text).casefold()))


class Worksheet:
    """A lecturer's worksheet. Opening it refuses a wrong file, so do that before any long work."""

    def __init__(self, content: bytes, name: str = "The worksheet") -> None:
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        # Bytes that are not UTF-8 go back out as they came in.
        text = content.removeprefix(self._mark).decode("utf-8", "surrogateescape")
        first_line = text.partition("\n")[0]
        self._delimiter = max(",;\t", key=first_line.count)
        self._line_end = "\r\n" if first_line.endswith("\r") else "\n"
        try:
            self._rows = list(
                csv.reader(io.StringIO(text, newline=""), delimiter=self._delimiter, strict=True)
            )
        except csv.Error as error:
            raise Refusal(f"{name} cannot be read as CSV ({error}). {_DOWNLOAD}") from error
        self._students = {
            number: row for number, row in enumerate(self._rows) if number and any(map(str.strip, row))
        }
        regular = all(
            len(row) == len(self._rows[0]) > 2 and _IDENTIFIER.fullmatch(row[0])
            for row in self._students.values()
        )
        if not self._students or not regular:
            raise Refusal(f'{name} needs a header, then rows that start like "Participant 501". {_DOWNLOAD}')
        self._grade_column = self._maximum_column(name) - 1
        self._maximum = next(iter(self._students.values()))[self._grade_column + 1].strip()

    def _maximum_column(self, name: str) -> int:
        """It follows the grade, and is the last column with one and the same decimal number in every row."""
        for column in reversed(range(2, len(self._rows[0]))):
            first, *others = {row[column].strip() for row in self._students.values()}
            named = _letters(self._rows[0][column]) == "maximumgrade"
            if not others and (_DECIMAL.fullmatch(first) or (named and first.isdecimal())):
                return column
        raise Refusal(f"{name} has no Maximum Grade. The assignment must be graded in points. {_DOWNLOAD}")

    def fill(self, grades: Sequence[Grade], out_of: float) -> tuple[bytes, list[str]]:
        """The filled-in file, and notes for the lecturer. `out_of` points earn the Maximum Grade."""
        maximum = float(self._maximum.replace(",", "."))
        claims: dict[int, list[Grade]] = defaultdict(list)
        unknown = []
        for grade in grades:
            found = self._rows_of(grade)
            for number in found:
                claims[number].append(grade)
            if not found:
                unknown.append(grade.name)

        rows = [list(row) for row in self._rows]
        contested = []
        for number, (grade, *rivals) in claims.items():
            if rivals:
                contested.append(grade.name)
            elif grade.points is not None:
                # Moodle skips a grade outside its range without a word.
                scaled = min(max(grade.points / out_of, 0), 1) * maximum if out_of else 0
                separator = "," if "," in self._maximum else "."
                rows[number][self._grade_column] = f"{plain(scaled):.10g}".replace(".", separator)

        notes = []
        if maximum != out_of:
            notes.append(f"Grades are scaled: {out_of:g} points make Moodle's Maximum Grade of {maximum:g}.")
        if unknown:
            notes.append(f"No grade, since no one row of the worksheet is theirs: {listing(unknown, 20)}.")
        if contested:
            notes.append(f"No grade, since several results fit their row: {listing(contested, 20)}.")
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter, lineterminator=self._line_end).writerows(rows)
        return self._mark + text.getvalue().encode("utf-8", "surrogateescape"), notes

    def _rows_of(self, grade: Grade) -> list[int]:
        """The student's row, by the surest thing that is known of them, or the rows of a group's members."""

        def holding(value: str, columns: slice) -> list[int]:
            wanted = value.strip().casefold()
            return [
                number
                for number, row in self._students.items()
                if wanted and wanted in (cell.strip().casefold() for cell in row[columns])
            ]

        def named(columns: slice) -> list[int]:
            name = _letters(grade.name)
            return [
                number
                for number, row in self._students.items()
                if name and name in map(_letters, row[columns])
            ]

        details = slice(2, self._grade_column)
        if grade.platform_id:
            numbered = [
                number
                for number, row in self._students.items()
                if re.findall(r"\d+", row[0]) == [grade.platform_id]
            ]
            if set(numbered) & set(named(slice(1, 2))):
                return numbered
            # A group's work carries the group's number, which may also be that of some participant.
            return named(details) or numbered
        for found in [holding(grade.email, details), holding(grade.id, details), named(slice(1, 2))]:
            if len(found) == 1:
                return found
        return []
