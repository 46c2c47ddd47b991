"""The gradebook's points, in Moodle's and Canvas's files."""

import base64
import io
import re

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from grader.event.teams import Member

WORKSHEET = (
    "Identifier,Full name,Email address,Grade,Maximum Grade\n"
    "Participant 1,Al Li,c@x.org,,20.00\nParticipant 2,Al Li,b@x.org,,20.00\nParticipant 3,one,,,20.00\n"
)


def test_points_reach_moodle_and_canvas(web, entry, event, glitchlab, tmp_path):
    def export(to, name, *options):
        result = glitchlab("export", event.task.folder, "--to", to, "--out", tmp_path / name, *options)
        return result.err if result.status else pd.read_csv(tmp_path / name)

    event.teams.register({team: [Member("Al Li", email=f"{team.lower()}@x.org")] for team in "BC"})
    for team, wrong in {"A": 0, "B": 1, "C": 60}.items():
        web.upload(team, entry(0, wrong))
    assert "until the event has closed" in export("canvas", "early.csv")
    event.schedule.close_now()
    book = export("gradebook", "book.csv")
    truth = event.keys["private"].targets()
    floor = f1_score(truth, ["a"] * len(truth), average="macro")
    last = 100 * (book["private_f1_macro"].iloc[-1] - floor) / (1 - floor)
    assert list(book["group"]) == [1, 1, 1, 2]
    assert list(book["points"]) == pytest.approx([100, 100, 100, last], abs=0.06)

    (sheet := tmp_path / "sheet.csv").write_text(WORKSHEET)
    assert list(export("moodle", "m.csv", "--worksheet", sheet)["Grade"]) == pytest.approx(
        [last / 5, 20, 20], abs=0.02
    )
    book.assign(points=[1, 2, 3, 4]).to_csv(edited := tmp_path / "edited.csv", index=False)
    assert list(export("canvas", "c.csv", "--assignment", "Lab", "--points", edited)["Lab"]) == [
        100,
        1,
        2,
        3,
        4,
    ]

    web.as_organiser()
    page = web.form("/organiser/grades", file=(io.BytesIO(sheet.read_bytes()), "sheet.csv")).text
    linked = re.search(r'base64,(.*?)"', page)[1]
    assert base64.b64decode(linked) == (tmp_path / "m.csv").read_bytes()
