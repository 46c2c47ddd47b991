"""A real `glitchlab serve` on loopback: a large event, then ten times its entries, and ten times its rows.

`python benchmarks/bench_event.py [usual] [entries] [rows]` runs only those.
"""

import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import requests
from timing import GLITCHLAB, process_seconds, report, seconds

from challenge import open_challenge
from grader import write_challenge
from grader.event.rules import update_rules
from grader.event.store import Event
from grader.event.teams import Member

SIZES = {"usual": (200, 50, 1), "entries": (800, 125, 1), "rows": (100, 100, 10)}
"""Teams, the entries of each, and copies of the 2,201 test rows."""
random = np.random.default_rng(0)


def make_event(folder: Path, copies: int) -> Event:
    task = open_challenge("glitches-sim")
    train, test = (
        pd.concat(rows.assign(id=rows["id"] + str(copy)) for copy in range(copies))
        for rows in [task.train, task.test.assign(label=task.key.targets())]
    )
    return Event(write_challenge(folder, replace(task.spec, rules={"daily_quota": 999}), train, test).folder)


def entry(event: Event, right: float) -> bytes:
    truth = np.array(event.key.targets(), dtype=object)
    labels = np.where(random.random(len(truth)) < right, truth, random.permutation(truth))
    return "\n".join(["id,label", *map(",".join, zip(event.key.ids, labels, strict=True))]).encode()


def fill(event: Event, teams: int, each: int) -> list[str]:
    """Each team makes one real entry. Its others are later copies, with 2 kB in place of the upload."""
    tokens = event.teams.register({f"Team {n}": [Member(f"{n}a"), Member(f"{n}b")] for n in range(teams)})
    event.db.all("PRAGMA synchronous = OFF")  # on this connection only
    for team in [event.teams.baseline("reference"), *event.teams.all()[:teams]]:
        event.submit(team, entry(event, random.uniform(0.7, 0.88)), "first.csv")
    copies = f"""(WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < {each - 1})
        SELECT n, n * {teams + 1} AS shift FROM r) ORDER BY 1"""
    event.db.all(f"""INSERT INTO entries SELECT id + shift, receipt || n, team, received + n / 1e3,
        file_name, digest, public_score, 0, 0 FROM entries, {copies}""")
    event.db.all(f"""INSERT INTO contents SELECT entry + shift, public_metrics, predictions, zeroblob(2000)
        FROM contents, {copies}""")
    return list(tokens.values())


@contextmanager
def served(event: Event, what: str) -> Iterator[str]:
    command = [GLITCHLAB, "serve", event.task.folder, "--port", "0", "--no-baselines"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            requests.get(url := server.stdout.readline().split()[-1]).raise_for_status()
            report(what, time.perf_counter() - start)
            yield url
        finally:
            server.kill()


def pages(event: Event, token: str, url: str) -> None:
    browser = requests.Session()
    browser.headers["Authorization"] = f"Bearer {token}"
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get(f"{url}/team").text)[1]
    receipt = browser.get(f"{url}/api/submissions").json()[0]["receipt"]
    forms = {
        "/team/sign-in": {"token": token},
        "/organiser/sign-in": {"token": event.teams.replace_organiser_token()},
        "/team/final": {"receipt": receipt},
        "/organiser/teams/1/withdraw": {"receipt": receipt, "restore": "1"},
        "/organiser/teams": {"name": "Latecomers"},
    }
    paths = """/ /standings /data /files/train.csv /team /team/entries/RECEIPT /api/leaderboard /api/challenge
        /api/submissions /organiser /organiser/teams/1 /organiser/gradebook.csv"""
    for path in [*forms, *paths.split()]:
        method, form = ("POST", forms[path] | {"csrf": csrf}) if path in forms else ("GET", None)

        def ask(method: str = method, path: str = path, form: dict | None = form) -> None:
            address = url + path.replace("RECEIPT", receipt)
            browser.request(method, address, data=form, allow_redirects=False).raise_for_status()

        report(f"{method} {path}", seconds(ask))


def rush(event: Event, tokens: list[str], url: str, count: int, deadline: bool) -> None:
    """Uploads on a connection each: all at once, or evenly from 1 s to 0.05 s before a deadline.

    They are written as bytes beforehand, so that the sender leaves the two cores to the server.
    """
    messages = []
    for number in range(count):
        request = requests.Request("POST", url, files={"file": entry(event, 0.85)}).prepare()
        headers = {**request.headers, "Authorization": f"Bearer {tokens[number % len(tokens)]}"}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        messages.append(f"POST /api/submissions HTTP/1.1\r\nHost: x\r\n{head}\r\n".encode() + request.body)
    start = time.time() + 1
    if deadline:
        update_rules(event.task.folder, deadline=f"{datetime.fromtimestamp(start + 1, UTC):%F %T.%f} UTC")
    (server,) = psutil.Process().children()
    with ExitStack() as stack:
        connections, cpu = [], sum(server.cpu_times()[:2])
        for number, message in enumerate(messages):
            time.sleep(max(0, start + (0.95 * number / count if deadline else 0) - time.time()))
            connections.append(
                stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port), 120))
            )
            connections[-1].sendall(message)
        sent = time.time() - start
        counted = sum(connection.recv(12) == b"HTTP/1.1 201" for connection in connections)
        when = "in the last second" if deadline else "at once"
        report(f"{count} uploads {when}, from the first sent to the last answered", time.time() - start)
        cpu = sum(server.cpu_times()[:2]) - cpu
        print(f"    sent in {sent:.2f} s, {counted} counted, {cpu:.2f} s of the server's CPU")


def uploads(event: Event, tokens: list[str], url: str) -> None:
    def upload(token: str, content: bytes) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        answer = requests.post(f"{url}/api/submissions", files={"file": content}, headers=headers)
        assert answer.status_code == 201

    files = [entry(event, 0.85) for _ in range(15)]
    report("one upload", seconds(lambda: upload(tokens[0], files.pop()), 15))
    rush(event, tokens, url, 80, deadline=False)
    (file := event.task.folder / "entry.csv").write_bytes(entry(event, 0.8))
    submit = [GLITCHLAB, "submit", file, "--server", url, "--token", tokens[2]]
    report("glitchlab submit", process_seconds(*submit, repeats=3))
    after = []
    for right in np.linspace(0.9, 0.98, 5):
        upload(tokens[-1], entry(event, right))
        after.append(seconds(lambda: requests.get(url).raise_for_status(), 1))
    report("the board, just after a new leader", float(np.median(after)))


def bench(folder: Path, teams: int, each: int, copies: int) -> None:
    event = make_event(folder / "event", copies)
    print(f"\n{teams:,} teams, with {teams * each:,} entries of {len(event.key.ids):,} rows", flush=True)
    tokens = fill(event, teams, each)
    with served(event, "glitchlab serve, from its start to the first board") as url:
        time.sleep(3)  # the final scores are worked out in the background
        pages(event, tokens[0], url)
        uploads(event, tokens, url)
        rush(event, tokens, url, 400, deadline=True)
        report("the final board, first view", seconds(lambda: requests.get(url).raise_for_status(), 1))
    with served(event, "glitchlab serve after the close, to the final board"):
        pass
    for to in ["gradebook", "backup"]:
        export = [GLITCHLAB, "export", event.task.folder, "--to", to]
        report(f"glitchlab export --to {to}, after the close", process_seconds(*export, repeats=1))


for size in sys.argv[1:] or SIZES:
    with tempfile.TemporaryDirectory() as scratch:
        bench(Path(scratch), *SIZES[size])
