import hashlib
import shutil
import socket
import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from challenge import downloading, paths, registry
from challenge.choice import choose
from grader import Refusal

CONTENT = b"measured\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The data set `toy`, on a loopback server. Its first address is gone, and its second is this file."""
    (tmp_path / "www").mkdir()
    (path := tmp_path / "www/a.txt").write_bytes(CONTENT)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=path.parent))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    urls = [f"http://127.0.0.1:{server.server_port}/{name}" for name in ["gone.txt", "a.txt"]]
    file = registry.File("toy", "toy/a.txt", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), urls)
    monkeypatch.setattr(registry, "datasets", lambda: {"toy": registry.Dataset("A toy", [file])})
    monkeypatch.setenv("GLITCHLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GLITCHLAB_OFFLINE")
    yield path
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served):
    (path,) = registry.fetch("toy")
    served.unlink()
    assert registry.fetch("toy") == [path]
    assert path.read_bytes() == CONTENT and path.is_relative_to(paths.cache())


def test_a_block_page_leads_to_the_next_address_and_then_to_the_stand_in(served, capsys):
    served.with_name("gone.txt").write_bytes(b"<html>log in</html>")
    assert registry.fetch("toy")[0].read_bytes() == CONTENT
    registry.fetch("toy")[0].unlink()
    served.write_bytes(b"<html>log in</html>")
    assert choose("auto", lambda: registry.fetch("toy"), lambda: "stand-in") == "stand-in"
    assert "want a login" in capsys.readouterr().err
    with pytest.raises(Refusal, match="wrong checksum"):
        registry.fetch("toy")
    assert not [path for path in paths.cache().rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("status", "asked", "waited"), [(429, "7", 7), (503, "3600", downloading.LONGEST_WAIT)]
)
def test_a_busy_host_is_asked_again_when_it_says(served, monkeypatch, status, asked, waited):
    serve_file, waits = SimpleHTTPRequestHandler.do_GET, []

    def busy_at_first(handler):
        if len(waits) >= 2:
            return serve_file(handler)
        handler.send_response(status)
        handler.send_header("Retry-After", asked)
        return handler.end_headers()

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", busy_at_first)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    del registry.files("toy")[0].urls[0]
    assert registry.fetch("toy")[0].read_bytes() == CONTENT
    assert waits == [waited, waited]


def test_a_lecturers_mirror_is_asked_first_and_checked_alike(served, monkeypatch):
    urls = registry.files("toy")[0].urls
    (copy := served.parent / "toy/a.txt").parent.mkdir()
    copy.write_bytes(b"tampered")
    monkeypatch.setenv("GLITCHLAB_MIRROR", urls[0].removesuffix("gone.txt"))
    assert registry.fetch("toy")[0].read_bytes() == CONTENT
    registry.fetch("toy")[0].unlink()
    served.rename(copy)
    assert registry.fetch("toy")[0].read_bytes() == CONTENT


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_a_certificate_that_is_not_trusted_is_named(served, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=toy -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served.parent)
    ) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        registry.files("toy")[0].urls[:] = [f"https://127.0.0.1:{server.server_port}/a.txt"]
        with pytest.raises(registry.Unavailable, match=r"not trusted.*REQUESTS_CA_BUNDLE"):
            registry.fetch("toy")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert registry.fetch("toy")[0].read_bytes() == CONTENT
        server.shutdown()


def test_offline_opens_no_connection(served, monkeypatch):
    attempts = []
    monkeypatch.setenv("GLITCHLAB_OFFLINE", "1")
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: attempts.append(address))
    with pytest.raises(registry.Unavailable, match="glitchlab data fetch toy"):
        registry.fetch("toy")
    assert attempts == []


def test_a_server_that_never_answers_is_given_up(served, monkeypatch, capsys):
    monkeypatch.setattr(downloading, "ANSWER_WITHIN", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        registry.files("toy")[0].urls[:] = [f"http://127.0.0.1:{silent.getsockname()[1]}/a.txt"]
        assert choose("auto", lambda: registry.fetch("toy"), lambda: "stand-in") == "stand-in"
    assert "Using SIMULATED data" in capsys.readouterr().err


def test_copy_for_a_room_then_verify(served, glitchlab, tmp_path, monkeypatch):
    assert "missing" in glitchlab("data").out
    assert glitchlab("data", "verify").status == 1
    assert glitchlab("data", "copy", tmp_path / "stick").status == 0
    monkeypatch.setenv("GLITCHLAB_DATA", str(tmp_path / "stick"))
    assert registry.fetch("toy") == [tmp_path / "stick/toy/a.txt"]
    assert glitchlab("data", "verify").status == 0

    (tmp_path / "stick/toy/a.txt").write_bytes(CONTENT[:3])
    assert "wrong checksum" in glitchlab("data", "verify").err
    assert "damaged" in glitchlab("data", "list").out
    assert "no data set called tyo" in glitchlab("data", "fetch", "tyo").err


def test_copy_keeps_a_file_that_is_in_its_way(served, glitchlab, tmp_path):
    mine = tmp_path / "stick/toy/a.txt"
    mine.parent.mkdir(parents=True)
    mine.write_text("my own")
    refused = glitchlab("data", "copy", tmp_path / "stick")
    assert refused.status == 1 and "already exists" in refused.err and mine.read_text() == "my own"
    assert "missing" in glitchlab("data").out  # refused before any download

    mine.unlink()
    assert [glitchlab("data", "copy", tmp_path / "stick").status for _ in range(2)] == [0, 0]
    assert list(mine.parent.iterdir()) == [mine] and mine.read_bytes() == CONTENT


@pytest.mark.real_data
def test_the_registry_describes_the_real_files():
    for name in registry.datasets():
        assert [path.stat().st_size for path in registry.fetch(name)] == [
            f.bytes for f in registry.files(name)
        ]
