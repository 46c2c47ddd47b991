"""The image's entry point as a JupyterHub single-user server, against a hub on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import requests

# The test talks to the hub and to the user's server directly, so the proxy has nothing to do.
CONFIG = """
from jupyterhub.proxy import Proxy

class NoProxy(Proxy):
    should_start = False
    async def add_route(self, *route): pass
    async def delete_route(self, route): pass
    async def get_all_routes(self): return {{}}

c.JupyterHub.proxy_class = NoProxy
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub}"
c.JupyterHub.authenticator_class = "null"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {home!r}
c.Spawner.cmd = [{start!r}, "jupyterhub-singleuser", "--allow-root"]
c.Spawner.env_keep = ["PATH"]
c.Spawner.port, c.Spawner.http_timeout = {user}, 120
c.JupyterHub.services = [{{"name": "test", "api_token": "token-of-the-test"}}]
scopes = ["admin:users", "servers", "access:servers"]
c.JupyterHub.load_roles = [{{"name": "test", "services": ["test"], "scopes": scopes}}]
"""


def patiently(method, url):
    for _ in range(600):
        with suppress(requests.ConnectionError):
            return requests.request(
                method, url, headers={"Authorization": "token token-of-the-test"}, timeout=120
            )
        time.sleep(0.2)
    raise TimeoutError(url)


@pytest.mark.skipif(os.name != "posix", reason="JupyterHub does not run on Windows")
def test_a_hub_starts_a_server_with_the_lessons(tmp_path):
    with ExitStack() as held:
        hub, user = (
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "12"
        )
    start = str(Path(__file__).parents[2] / "docker/start")
    config = CONFIG.format(hub=hub, user=user, start=start, home=str(tmp_path / "home"))
    (tmp_path / "jupyterhub_config.py").write_text(config)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    process = psutil.Popen(
        [sys.executable, "-m", "jupyterhub"], cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL
    )
    try:
        assert patiently("POST", f"http://127.0.0.1:{hub}/hub/api/users/student").status_code == 201
        assert patiently("POST", f"http://127.0.0.1:{hub}/hub/api/users/student/server").ok
        contents = f"http://127.0.0.1:{user}/user/student/api/contents"
        assert "03_random_forest.ipynb" in [
            entry["name"] for entry in patiently("GET", contents).json()["content"]
        ]
        assert requests.get(contents, timeout=60).status_code == 403
    finally:
        for each in [*process.children(recursive=True), process]:
            each.kill()
        process.wait()
