import io
import re
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from grader.event.store import Event
from grader.event.teams import Member
from grader.event.web import create_app
from tests.helpers import make_challenge


@pytest.fixture
def event(tmp_path):
    """300 rows in three classes, and the teams A, B and C."""
    event = Event(
        make_challenge(tmp_path / "event", {f"r{row}": "abc"[row % 3] for row in range(300)}).folder
    )
    event.tokens = event.teams.register({"A": [Member("one"), Member("two")], "B": [], "C": []})
    return event


@pytest.fixture
def entry(event):
    def csv(public=0, private=0, start=0):
        """A file with that many mistakes in each part."""
        parts = [event.is_public.nonzero()[0][start:][:public], (~event.is_public).nonzero()[0][:private]]
        wrong = {*parts[0], *parts[1]}
        return (
            "id,label\n" + "".join(f"r{row},{'abc'[(row + (row in wrong)) % 3]}\n" for row in range(300))
        ).encode()

    return csv


@pytest.fixture
def web(event):
    """The application in this process, with a browser's cookies and a team's API calls."""
    app = create_app(event)
    client = app.test_client()

    def bearer(team):
        return {"Authorization": f"Bearer {event.tokens.get(team, team)}"}

    def upload(team, content, **fields):
        data = {"file": (io.BytesIO(content), "p.csv"), **fields}
        return app.test_client().post("/api/submissions", data=data, headers=bearer(team))

    def form(path, **fields):
        csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/team").text)[1]
        return client.post(path, data={"csrf": csrf, **fields}, follow_redirects=True)

    def board():
        return client.get("/api/leaderboard").json["rows"]

    def as_organiser():
        return form("/organiser/sign-in", token=event.teams.replace_organiser_token())

    return SimpleNamespace(**{k: v for k, v in locals().items() if k != "event"}, get=client.get)


@pytest.fixture
def serve(event):
    """Starts `glitchlab serve` on a free loopback port. The process has `.url`."""
    started = []

    def start(*options, folder=event.task.folder):
        command = [sys.executable, "-m", "challenge", "serve", folder, "--port", "0", *options]
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        started.append(process)
        process.url = process.stdout.readline().split()[-1]
        return process

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()
        process.wait()
        process.stdout.close()
