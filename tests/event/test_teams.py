"""Rosters, tokens, and changes to teams."""

import html
import io
import re

import pytest

from grader import Refusal
from grader.event.roster import ROSTER_COLUMNS, read_roster
from grader.event.teams import Member
from grader.reading.tables import parse_table


def understood(text, encoding="utf-8"):
    return read_roster(parse_table(text.encode(encoding), "r.csv", ROSTER_COLUMNS))


@pytest.mark.parametrize(
    "text",
    [
        'team,members\nÉchos,"Ünal, A.; Li, B."\n007,\n',
        'Class list\n\n Team ;Members\nÉchos;"Ünal, A.\nLi, B."\n007;\n;\n',
        'name,team\n"Ünal, A.",Échos\n"Li, B.",échos \n,007\n',
        'Team,Name,Team members\nÉchos,nickname,"Ünal, A.; Li, B."\n007,,\n',
        'team,First name,Last name\nÉchos,"Ünal,",A.\nÉchos,"Li,",B.\n007,,\n',
        "team\tMember 1\tMember 2\nÉchos\tÜnal, A.\tLi, B.\n007\n",
        'Team,Name,Surname\nÉchos,"Ünal,",A.\nÉchos,"Li,",B.\n007,,\n',
        "Team name;Captain;Member 2\nÉchos;Ünal, A.;Li, B.\n007;;\n",
        'Email;Team name;Captain;Other members\na@x.org;Échos;Ünal, A.;"Li, B.;"\nb@x.org;007;;\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_rosters_as_saved(text, encoding):
    assert understood(text, encoding).roster == {"Échos": [Member("Ünal, A."), Member("Li, B.")], "007": []}


def test_a_moodle_export_keeps_namesakes_apart(event, web):
    read = understood(
        "First name,Last name,ID number,Email address,Groups\n"
        "Ana,Silva,007,a1@x.org,D\nAna,Silva,008,a2@x.org,D\nTo,Teach,,t@x.org,\n"
    )
    assert "left out: To Teach" in read.notes[0]
    for _ in range(2):
        event.teams.register(read.roster)
    web.as_organiser()
    rows = web.get("/organiser/gradebook.csv").text.splitlines()
    assert [row.split(",")[-2:] for row in rows if "Ana Silva" in row] == [
        ["007", "a1@x.org"],
        ["008", "a2@x.org"],
    ]


def test_each_member_keeps_their_own_address():
    roster = understood("Team,Captain,Captain email,Member 2,Email 2\nD,Al,a@x.org,Bo <b@x.org>,\n").roster
    assert roster == {"D": [Member("Al", email="a@x.org"), Member("Bo", email="b@x.org")]}


def test_a_student_in_two_teams_is_named_with_both(event):
    with pytest.raises(Refusal, match="more than one team: D, E"):
        event.teams.register(understood("team,name,email\nD,Al,a@x.org\nE,Albert,A@x.org\n").roster)
    assert "more than one team: A, D" in event.teams.plan({"D": [Member("One")]})[1][0]
    assert not event.teams.plan(understood("team,name,id\nD,Al,1\nE,Al,2\n").roster)[1]
    assert len(event.teams.all()) == 3


def test_a_roster_is_shown_first_and_applied_once(web, event, glitchlab, tmp_path):
    (path := tmp_path / "r.csv").write_text("team,members,shoe\nD,Al; Bo,9\n")
    assert "D: Al; Bo" in glitchlab("teams", event.task.folder, path, "--dry-run").err
    web.as_organiser()
    preview = web.form("/organiser/roster", file=(io.BytesIO(path.read_bytes()), "r.csv")).text
    assert "Al; Bo" in preview and "not used: shoe" in preview and len(event.teams.all()) == 3
    roster = html.unescape(re.search(r'name="roster" value="(.*?)"', preview)[1])
    first, second = (
        re.findall(r"gl\w{32}", web.form("/organiser/roster/apply", roster=roster).text) for _ in "12"
    )
    assert first == second == re.findall(r"gl\w{32}", glitchlab("teams", event.task.folder, "--tokens").out)
    assert len(first) == 4


def test_a_double_click_replaces_a_token_once(web, entry, event):
    web.as_organiser()
    pages = [web.form("/organiser/teams/1/token", seen=event.tokens["A"]).text for _ in "12"]
    (new,) = set(re.findall(r"gl\w{32}", "".join(pages)))
    assert [web.upload(token, entry()).status_code for token in ["A", new]] == [401, 201]


def test_a_cookie_is_dead_after_signing_out(web, event):
    web.as_organiser()
    web.form("/team/sign-in", token=event.tokens["A"])
    name = web.app.config["SESSION_COOKIE_NAME"]
    old = web.client.get_cookie(name).value
    web.form("/sign-out")
    web.client.set_cookie(name, old)
    assert web.get("/organiser").status_code == 401 and "Sign in" in web.get("/team").text
    web.form("/team/sign-in", token=event.tokens["B"])
    assert web.get("/organiser").status_code == 401


def test_rename_merge_and_remove_keep_tokens_and_entries(web, entry, event, glitchlab):
    def board():
        return [(row["team"], row["entries"]) for row in web.board()]

    code = web.upload("A", entry(3)).json["receipt"]
    web.upload("B", entry(9))
    web.as_organiser()
    assert "Worst confusions" in web.get(f"/organiser/entries/{code}").text
    assert web.get(f"/organiser/entries/{code}/upload").data == entry(3)
    assert "Another team" in web.form("/organiser/teams/1/rename", name="b").text
    glitchlab("teams", event.task.folder, "--rename", "A", "Alpha")
    assert board() == [("Alpha", 1), ("B", 1)]
    assert {web.form("/organiser/teams/1/merge", into="2").status_code for _ in "12"} == {200}
    assert web.upload("A", entry(4)).json["team"] == "B" and board() == [("B", 3)]
    assert event.teams.named("B").members == [Member("one"), Member("two")]
    web.form("/organiser/teams/2/remove")
    assert board() == [] and web.upload("B", entry()).status_code == 401
    glitchlab("teams", event.task.folder, "--add", "B")
    assert web.upload("B", entry()).status_code == 201 and board() == [("B", 4)]
