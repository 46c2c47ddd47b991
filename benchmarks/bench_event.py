"""A real `glitchlab serve` on loopback, with 200 teams and 10,000 stored entries."""

import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import requests
from timing import GLITCHLAB, process_seconds, report, seconds

from challenge.glitches.folders import build_simulated
from grader.event.rules import update_rules
from grader.event.store import Event

TEAMS, EACH = 200, 50
random = np.random.default_rng(0)


def entry(event: Event, right: float) -> bytes:
    truth = np.array(event.key.targets())
    labels = np.where(random.random(len(truth)) < right, truth, random.permutation(truth))
    return "\n".join(["id,label", *map(",".join, zip(event.key.ids, labels, strict=True))]).encode()


def fill(event: Event) -> list[str]:
    """Each team makes two real entries. The rest are copies of its first."""
    tokens = event.teams.register({f"Team {number}": [] for number in range(TEAMS)})
    for team in event.teams.all():
        first, _ = event.submit(team, entry(event, random.uniform(0.5, 0.8)), "first.csv")
        with event.db.transaction():
            for copy in range(EACH - 2):
                columns = "team, received, file_name, digest, public_score"
                insert = (
                    f"INSERT INTO entries (receipt, {columns}) SELECT receipt || ?, {columns} FROM entries"
                )
                new = event.db.one(f"{insert} WHERE id = ? RETURNING id", copy, first)[0]
                insert = "INSERT INTO contents SELECT ?, public_metrics, predictions, upload FROM contents"
                event.db.all(f"{insert} WHERE entry = ?", new, first)
        event.submit(team, entry(event, random.uniform(0.7, 0.88)), "second.csv")
    return list(tokens.values())


def bench(event: Event, tokens: list[str], url: str) -> None:
    def upload(token: str, content: bytes) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        assert (
            requests.post(f"{url}/api/submissions", files={"file": content}, headers=headers).status_code
            == 201
        )

    def settle() -> None:
        while requests.get(f"{url}/api/leaderboard").json()["ties_pending"]:
            time.sleep(0.25)

    def page(path: str = "/") -> None:
        requests.get(url + path).raise_for_status()

    report("ties of 200 teams, from a cold start", seconds(settle, 1))
    files = [entry(event, 0.85) for _ in range(95)]
    report("one upload", seconds(lambda: upload(tokens[0], files.pop()), 15))
    together = threading.Barrier(80)

    def at_once(token: str, content: bytes) -> float:
        together.wait()
        return seconds(lambda: upload(token, content), 1)

    with ThreadPoolExecutor(80) as pool:
        report("80 uploads at once, the slowest", max(pool.map(at_once, tokens[1:81], files)))
    settle()
    time.sleep(5)
    report("the board", seconds(page, 15))
    report("GET /api/leaderboard", seconds(lambda: page("/api/leaderboard"), 15))
    after = []
    for right in np.linspace(0.9, 0.98, 7):
        upload(tokens[-1], entry(event, right))
        after.append(seconds(page, 1))
    report("the board, just after a new leader", float(np.median(after)))
    settle()
    (file := event.task.folder / "entry.csv").write_bytes(entry(event, 0.8))
    report(
        "glitchlab submit", process_seconds(GLITCHLAB, "submit", file, "--server", url, "--token", tokens[2])
    )
    update_rules(event.task.folder, deadline="2001-01-01 00:00 UTC")
    report("the final board, first view", seconds(page, 1))


with tempfile.TemporaryDirectory() as scratch:
    event = Event(build_simulated(Path(scratch, "event")).folder)
    update_rules(event.task.folder, daily_quota=100)
    tokens = fill(event)
    command = [sys.executable, "-m", "challenge", "serve", event.task.folder, "--port", "0", "--no-baselines"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            bench(event, tokens, server.stdout.readline().split()[-1])
        finally:
            server.kill()
