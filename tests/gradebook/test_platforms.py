import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import Refusal
from grader.gradebook.canvas import canvas_import
from grader.gradebook.moodle import Worksheet
from grader.gradebook.students import Grade

ENGLISH = """\
Identifier,Full name,ID number,Email address,Status,Group,Grade,Maximum Grade,Last modified (grade)
Participant 501,Ana Silva,s1,ana@example.org,Submitted,Red,,10.00,-
Participant 502,Zoë O'Neil,s2,zoe@example.org,Submitted,Blue,,10.00,"Monday, 4 May"
Participant 503,Ana Silva,s3,other@example.org,No submission,Blue,7.00,10.00,-
"""


def grades_in(content, column=6, delimiter=","):
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=delimiter))
    return [row[column] for row in rows[1:]]


@pytest.mark.parametrize(
    ("grade", "column"),
    [
        (Grade("Ana Silva", 4, platform_id="501"), ["4", "", "7.00"]),
        (Grade("Participant", 4, platform_id="502"), ["", "4", "7.00"]),
        (Grade("A. Silva", 4, email="Other@example.org"), ["", "", "4"]),
        (Grade("A. Silva", 4, id="s1"), ["4", "", "7.00"]),
        (Grade("Zoe\u0308 ONeil", 0), ["", "0", "7.00"]),
        (Grade("Blue", 4, platform_id="501"), ["", "4", "4"]),
        (Grade("Ana Silva", None, platform_id="503"), ["", "", "7.00"]),
    ],
)
def test_a_student_is_found_by_what_is_known(grade, column):
    content, notes = Worksheet(ENGLISH.encode()).fill([grade], 10)
    assert grades_in(content) == column and not notes


def test_no_grade_is_guessed():
    grades = [Grade("Ana Silva", 1), Grade("Zoë O'Neil", 2), Grade("Zoe", 3, id="s2")]
    content, notes = Worksheet(ENGLISH.encode()).fill(grades, 10)
    assert content == ENGLISH.encode()
    assert "Ana Silva" in notes[0] and "Zoë" in notes[1]


@given(st.floats(-5, 9))
def test_another_language_keeps_every_other_byte_and_stays_in_range(points):
    sheet = "\ufeffID;Name;Status;Bewertung;Bestwertung\r\nTeilnehmer/in7;Jörg;=1;{};100,00\r\n"
    content, notes = Worksheet(sheet.format("100,00").encode()).fill([Grade("J", points, platform_id="7")], 4)
    (grade,) = grades_in(content, 3, ";")
    assert content == sheet.format(grade).encode() and "scaled" in notes[0]
    assert float(grade.replace(",", ".")) == pytest.approx(min(max(25 * points, 0), 100), abs=1e-5)


@pytest.mark.parametrize("text", ["", "id,label\n1,a\n", ENGLISH.replace("10.00", "Good"), ENGLISH + '"x'])
def test_another_file_is_refused(text):
    with pytest.raises(Refusal, match="Download grading worksheet"):
        Worksheet(text.encode())


def test_canvas_gets_its_own_columns_and_one_more():
    grades = [Grade("silvaana", 0.1 + 0.2, platform_id="101"), Grade("absent", None), Grade("Ben", 2.0)]
    rows, notes = canvas_import(grades, "Week 1", 4.0)
    assert rows == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Week 1"],
        ["Points Possible", "", "", "", "", 4],
        ["silvaana", "101", "", "", "", 0.3],
        ["Ben", "", "", "", "", 2],
    ]
    assert "Ben" in notes[0]
