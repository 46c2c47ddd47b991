import csv

from grader.handins.gradebook import HandMarks, Row
from grader.handins.marks import Mark, Marks
from grader.handins.platforms import Student
from tests.handins.samples import edited, needs_confinement, table, write

pytestmark = needs_confinement


def type_into(path, changes):
    rows = table(path.read_text())
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows["ana"]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | changes.get(name, {}) for name, row in rows.items())


def test_typed_points_stand_and_the_others_are_marked_anew(glitchlab, assignment, solved, tmp_path):
    def mark(name, *options):
        out = ["--gradebook", tmp_path / f"{name}.csv", "--canvas", tmp_path / f"{name}-canvas.csv"]
        result = glitchlab("run", tmp_path / "in", "--assignment", assignment, *out, *options)
        assert result.status == 0, result.err
        grades = list(csv.reader((tmp_path / f"{name}-canvas.csv").read_text().splitlines()))[2:]
        return {row[0]: row[-1] for row in grades}

    write(tmp_path / "in/ana.ipynb", edited(solved, {"2 * x": "2", "width * height": "0"}))
    for name in ["ben", "cy", "di"]:
        write(tmp_path / f"in/{name}.pdf", "")
    assert mark("first") == {"ana": "1"}
    assert "\n" not in table((tmp_path / "first.csv").read_text())["ana"]["problems"]

    whole = {"week1.area": "2", "week1.total": "0", "week1.double": "3"}
    typed = {"ana": {"week1.double": "1,5"}, "ben": whole, "cy": {"week1.area": "2"}}
    type_into(tmp_path / "first.csv", typed)
    write(tmp_path / "in/ana.ipynb", edited(solved, {"2 * x": "2"}))  # now the area earns its 2 points
    assert mark("second", "--by-hand", tmp_path / "first.csv") == {"ana": "4.5", "ben": "5"}
    assert "ana: 4.5 of 7" in (tmp_path / "second-feedback/ana.html").read_text()
    assert mark("third", "--by-hand", tmp_path / "second.csv") == {"ana": "4.5", "ben": "5"}

    type_into(tmp_path / "third.csv", {"ana": {"week1.area": "20"}})
    refused = glitchlab(
        "run", tmp_path / "in", "--assignment", assignment, "--by-hand", tmp_path / "third.csv"
    )
    assert refused.status == 1 and "ana has 20 for week1.area. Give a number from 0 to 2." in refused.err


def test_feedback_names_the_answer_that_is_blank(glitchlab, assignment, blank, tmp_path):
    result = glitchlab("run", write(tmp_path / "ana.ipynb", blank), "--assignment", assignment)
    assert "Still blank: double." in result.out


def test_typed_points_reach_a_student_whose_name_was_retyped(glitchlab, assignment, blank, tmp_path):
    write(tmp_path / "in/Zoe Li_501_assignsubmission_file/week1.ipynb", blank)
    typed = write(tmp_path / "typed.csv", "Student,ID,Points,Week1.Area\nZoë Li,501.0,0,1.5\n")
    result = glitchlab("run", tmp_path / "in", "--assignment", assignment, "--by-hand", typed)
    assert table(result.out)["Zoe Li"]["points"] == "1.5"


def test_exercises_that_differ_only_in_case_keep_their_own_points(tmp_path):
    typed = write(tmp_path / "typed.csv", "student,points,w.g,w.G,from_checks\nana,2,1,2,w.g=0 | w.G=2\n")
    marks = Marks("w.ipynb", "w", "", [Mark(name, "wrong", "", 0, 2) for name in "gG"])
    cells = HandMarks(typed).added_to(Row(Student("ana"), [marks])).cells()
    assert (cells["w.g"], cells["w.G"]) == (1, 0)
