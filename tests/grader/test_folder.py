import re

import pytest

from grader import Challenge, Refusal
from tests.helpers import make_challenge

ANSWERS = {"a": "<b>$x^$", "b": "[red]y"}


def test_the_public_files_hold_no_test_target(tmp_path):
    task = make_challenge(tmp_path / "new", ANSWERS)
    assert "label" not in task.test
    assert len(set((task.folder / "public/sample_submission.csv").read_text().split()[1:])) == 2
    assert task.grade(task.folder / "public/sample_submission.csv").metrics["f1_micro"].value == 0.5


def test_an_existing_folder_is_never_overwritten(tmp_path):
    (tmp_path / "mine.txt").write_text("work")
    with pytest.raises(Refusal, match="not empty"):
        make_challenge(tmp_path, ANSWERS)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_broken_table_leaves_no_folder(tmp_path):
    with pytest.raises(Refusal, match="empty label"):
        make_challenge(tmp_path / "new", {"a": 1.0, "b": float("nan")})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format = 2", "format = 3", "upgrade"),
        ('"f1_macro"', '"rmse"', "Use one of ams, f1_macro"),
        ("title =", "titel =", "titel"),
        ('"Toy"', "Toy", "line 3"),
    ],
)
def test_a_bad_definition_is_explained(tmp_path, old, new, words):
    path = make_challenge(tmp_path, ANSWERS).folder / "challenge.toml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(Refusal, match=words):
        Challenge(tmp_path)


def test_users_text_stays_text_in_every_view(tmp_path):
    task = make_challenge(tmp_path / "new", ANSWERS, data="simulated")
    ranking = task.rank({"<script>": list(ANSWERS.values()), "<img>": ["<i>", "<i>"]})
    ranking.to_html(tmp_path / "page.html")
    for page in [(tmp_path / "page.html").read_text(), ranking._repr_html_()]:
        assert not re.search(r"<(script|img|b|i)>|https?:|src=", page)
        assert "&lt;script&gt;" in page and "SIMULATED" in page
    assert "[red]y" in str(ranking.reports[0])
    figure = ranking.reports[0].plot_confusion().figure
    figure.canvas.draw()
    assert [text.get_text() for text in figure.texts] == ["SIMULATED data, not a measurement"]


def test_the_order_is_that_of_test_csv_however_the_solution_is_sorted(tmp_path):
    answers = {f"r{row}": "bca"[row % 3] for row in range(30)}
    path = make_challenge(tmp_path, answers).folder / "private/solution.csv"
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([header, *sorted(lines, key=lambda line: line[-1])]))
    task = Challenge(tmp_path)
    assert task.grade(list(answers.values())).score.value == 1
    assert task.key.ids == list(answers)


def test_a_solution_with_other_ids_is_refused(tmp_path):
    path = make_challenge(tmp_path, ANSWERS).folder / "private/solution.csv"
    path.write_text(path.read_text().replace("\na,", "\nz,"))
    with pytest.raises(Refusal, match="each id of test"):
        Challenge(tmp_path).grade(list(ANSWERS.values()))


def test_participants_get_nested_files_but_no_link_and_nothing_hidden(tmp_path):
    task = make_challenge(tmp_path, ANSWERS)
    (task.public / "images").mkdir()
    for name in ["images/a.png", "images/.hidden"]:
        (task.public / name).touch()
    (task.public / "link.csv").symlink_to(tmp_path / "private/solution.csv")
    (task.public / "linked").symlink_to(tmp_path / "private")
    assert [name for name in task.files if not name.endswith(("csv", "md", "toml")) or "link" in name] == [
        "images/a.png"
    ]
