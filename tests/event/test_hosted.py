"""From a notebook to the board, against a server on loopback."""

import json
import shutil

import nbformat
import pytest
import requests
from nbclient import NotebookClient

from challenge import open_challenge, paths
from challenge.course.lessons import sources
from grader import Refusal
from grader.event.store import Event
from grader.exercises.notebooks import build_notebook
from tests.helpers import outcomes


def test_an_event_is_a_task_and_outlives_the_network(serve, event, glitchlab):
    public = event.task.public
    (public / "challenge.toml").unlink()  # as in a folder from release 0.1
    (public / "pictures").mkdir()
    (public / "pictures/é #1.txt").write_text("old")
    server, token = serve("--no-baselines"), event.tokens["A"]
    with pytest.raises(Refusal, match="token is missing, wrong"):
        open_challenge(server.url, token="gl0")
    open_challenge(server.url)
    (public / "pictures/é #1.txt").write_text("newer")
    task = open_challenge(server.url + "/", token=token)
    assert task.train.equals(event.task.train) and task.test.equals(event.task.test)
    assert task.features == ["x"] and (task.public / "pictures/é #1.txt").read_text() == "newer"
    assert task.submit(event.key.targets()).score.value == 1 and task.receipt().private is None
    with pytest.raises(Refusal, match="stay on the server"):
        task.grade(event.key.targets())
    assert not any(token.encode() in path.read_bytes() for path in task.folder.rglob("*") if path.is_file())
    assert task.folder.is_relative_to(paths.cache().resolve())

    event.schedule.close_now()
    receipt = task.receipt()
    assert receipt.private.keys() == receipt.metrics.keys() and receipt.private["f1_macro"].value == 1
    assert "private test rows" in str(receipt) and "Confusion matrix" in receipt._repr_html_()
    assert receipt.to_dict()["private"]["per_class"]["a"]["recall"] == 1
    assert "not ranked" in str(task.submit(["a"] * 300, practice=True))
    server.kill()
    server.wait()
    offline = open_challenge(server.url, token=token)
    assert offline.train.equals(task.train)
    with pytest.raises(Refusal, match="Sending again is safe"):
        offline.submit(event.key.targets())
    printed = glitchlab("run", "random-forest", "--cv", "--challenge", offline.public, "--json")
    assert json.loads(printed.out)["rows"] == 300


def test_the_starter_notebook_makes_an_entry_and_keeps_no_token(serve, event, tmp_path, monkeypatch):
    server = serve("--no-baselines")
    monkeypatch.setenv("GLITCHLAB_TOKEN", event.tokens["A"])
    notebook = nbformat.reads(requests.get(f"{server.url}/starter.ipynb", timeout=60).text, 4)
    nbformat.validate(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    (entry,) = event.entries(event.teams.named("A"))
    assert entry["receipt"] in (saved := nbformat.writes(notebook)) and event.tokens["A"] not in saved


def test_the_solved_capstone_enters_an_event(serve, tmp_path):
    event = Event(shutil.copytree(open_challenge("showers").folder, tmp_path / "showers"))
    token = event.teams.register({"A": []})["A"]
    server = serve("--no-baselines", folder=event.task.folder)
    notebook = build_notebook(sources()["capstone"], solved=True)
    (cell,) = [cell for cell in notebook.cells if 'task = open_challenge("showers")' in cell.source]
    cell.source = cell.source.replace('"showers"', f'"{server.url}", token="{token}"')
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert {outcome.status for outcome in outcomes(notebook).values()} == {"right"}
    assert len(event.entries(event.teams.named("A"))) == 1
