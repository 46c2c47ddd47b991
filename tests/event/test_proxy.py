"""Behind a real nginx on loopback, with HTTPS, under a path, and set up as docs/organisers.md says."""

import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import requests

from challenge import open_challenge

DOCS = Path(__file__).parents[2] / "docs/organisers.md"


@pytest.fixture
def address(serve, tmp_path, monkeypatch):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (nginx and shutil.which("openssl")):
        (pytest.fail if os.environ.get("GLITCHLAB_REQUIRE_DATA") else pytest.skip)("needs nginx and openssl")
    location = re.search(r"```nginx\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1]
    location = location.replace("http://127.0.0.1:8000", serve("--no-baselines").url)
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "cert.pem"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    scratch = "".join(
        f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid;"
        f"events {{}} http {{ access_log off; {scratch} server {{"
        f"listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;"
        f"{location} }} }}"
    )
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        while proxy.poll() is None and not (tmp_path / "nginx.pid").exists():
            time.sleep(0.05)
        yield f"https://127.0.0.1:{port}/course"
        proxy.terminate()


def test_pages_forms_and_notebooks_work_under_a_path(address, event, entry):
    browser = requests.Session()
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get(f"{address}/team").text)[1]
    (cookie,) = browser.cookies
    assert cookie.secure and cookie.path == "/course"
    for role, token in {
        "team": event.tokens["A"],
        "organiser": event.teams.replace_organiser_token(),
    }.items():
        answer = browser.post(f"{address}/{role}/sign-in", data={"csrf": csrf, "token": token})
        assert (answer.status_code, answer.url) == (200, f"{address}/{role}")
    receipt = browser.post(f"{address}/team/entries", data={"csrf": csrf}, files={"file": entry(3)})
    assert "Receipt r" in receipt.text
    for path in ["", "/data", "/team", "/organiser", "/organiser/teams/1"]:
        page = browser.get(address + path).text
        for kind, link in re.findall(r'(href|src|action|data-source)="(?!data:)(.*?)"', page):
            assert link.startswith("/course/")
            assert kind == "action" or browser.get(address + link.removeprefix("/course")).ok
    assert address in browser.get(f"{address}/starter.ipynb").text
    assert open_challenge(address, token=event.tokens["B"]).submit(event.key.targets()).score.value == 1
    large = browser.post(f"{address}/team/entries", data={"csrf": csrf}, files={"file": b"x" * 25_000_000})
    assert "over the limit of 5 MB" in large.text
