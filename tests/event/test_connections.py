"""A real server under a rush, stalled connections, large uploads, and a second server."""

import gzip
import io
import socket
import time
import zipfile
from contextlib import ExitStack
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
import requests

from grader import Refusal
from grader.event.rules import update_rules
from grader.event.store import Event


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)


def upload_bytes(token, content):
    request = requests.Request("POST", "http://127.0.0.1/", files={"file": content}).prepare()
    headers = {**request.headers, "Authorization": f"Bearer {token}", "Connection": "close"}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST /api/submissions HTTP/1.1\r\nHost: 127.0.0.1\r\n{head}\r\n".encode() + request.body


def test_a_rush_counts_and_an_upload_finished_late_does_not(serve, event, entry):
    server = serve("--no-baselines")
    uploads = [upload_bytes(event.tokens["ABC"[number % 3]], entry(number)) for number in range(81)]
    requests.get(server.url, timeout=60)
    deadline = time.time() + 1.4
    update_rules(
        event.task.folder, daily_quota=99, deadline=f"{datetime.fromtimestamp(deadline, UTC):%F %T.%f} UTC"
    )
    with ExitStack() as stack:
        late, *punctual = [stack.enter_context(connect(server)) for _ in uploads]
        late.sendall(uploads[0][:-1])
        for connection, upload in zip(punctual, uploads[1:], strict=True):
            connection.sendall(upload)
        assert {connection.recv(12) for connection in punctual} == {b"HTTP/1.1 201"}
        time.sleep(max(0, deadline - time.time()))
        late.sendall(uploads[0][-1:])
        assert late.recv(12) == b"HTTP/1.1 403"


def test_others_get_in_while_a_thousand_connections_stall(serve):
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    server = serve("--no-baselines")
    with ExitStack() as stack:
        for _ in range(1100):
            stack.enter_context(connect(server)).sendall(b"GET / HTTP/1.1\r\n")
        assert requests.get(server.url, timeout=30).ok


@pytest.mark.parametrize("chunked", [False, True])
def test_a_far_too_large_upload_gets_the_kits_own_message(serve, event, chunked):
    headers = {
        "Authorization": f"Bearer {event.tokens['A']}",
        "Content-Type": "multipart/form-data; boundary=b",
    }
    parts = [b"x" * 1_000_000] * 25
    url = f"{serve('--no-baselines').url}/api/submissions"
    answer = requests.post(url, iter(parts) if chunked else b"".join(parts), headers=headers, timeout=60)
    assert answer.status_code == 413 and "limit of 5 MB" in answer.json()["error"]


def test_only_formats_that_the_limit_bounds_are_read(web, entry):
    def zipped(content):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("p.csv", content)
        return packed.getvalue()

    assert [web.upload("A", pack(entry())).status_code for pack in (gzip.compress, zipped)] == [201, 200]
    for start in [b"PAR1\x15", b"root\x00"]:
        for content in [start, gzip.compress(start), zipped(start)]:
            assert "only CSV and xlsx" in web.upload("A", content).json["error"]
        assert "not a table of text" in web.upload("A", gzip.compress(gzip.compress(start))).json["error"]
    for encoding, start in [("utf-8", ""), ("utf-16", ""), ("utf-8", ',"' + "\n" * 60 + '"')]:
        wide = ("id,label" + start + "," * 20_000 + "\nr0,a\n").encode(encoding)
        assert "over 2,000 columns" in web.upload("A", wide).json["error"]
    assert "unpacks to over" in web.upload("A", gzip.compress(b"0" * 50_000_000)).json["error"]


def test_one_server_to_a_folder_and_one_set_of_answers(serve, event, entry, glitchlab):
    server, team = serve("--no-baselines"), event.teams.named("A")
    event.submit(team, entry(15), "p.csv")
    (event.task.folder / "private/solution.csv").write_bytes(entry(15))
    assert "already being served" in glitchlab("serve", event.task.folder, "--port", "0").err
    assert event.entries(team)[0]["public_score"] < 1
    server.kill()
    server.wait()
    assert requests.get(serve("--no-baselines").url, timeout=60).ok
    assert Event(event.task.folder).entries(team)[0]["public_score"] == 1
    with pytest.raises(Refusal, match="corrected"):
        event.submit(team, entry(16), "p.csv")
