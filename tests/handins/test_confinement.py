"""What a hand-in can reach, tried only on files, processes and loopback sockets that the test sets up."""

import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from challenge import open_challenge, paths
from grader.handins import confinement
from tests.handins.samples import edited, needs_confinement, table, write
from tests.helpers import make_challenge

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="Landlock and seccomp")

PROBE = """
import json, os, resource, shutil, socket, subprocess, sys

def works(attempt):
    try:
        return eval(attempt) is not False
    except (OSError, KeyError, subprocess.CalledProcessError):
        return False

def make_model():
    print(json.dumps([attempt for attempt in {attempts!r} if works(attempt)]))
    from sklearn.dummy import DummyClassifier
    return DummyClassifier()
"""


@pytest.fixture
def task(tmp_path):
    return make_challenge(tmp_path / "task", {"p": "a", "q": "a", "r": "b"})


@pytest.fixture
def succeeding(glitchlab, tmp_path, task):
    def attempt(attempts, *options):
        model = write(tmp_path / "in/model.py", PROBE.format(attempts=attempts))
        result = glitchlab("run", model, "--challenge", task.folder, *options)
        assert result.status == 0, result.err
        return json.loads(result.err.splitlines()[0])

    return attempt


@needs_confinement
def test_files_and_secrets_are_out_of_reach(succeeding, tmp_path, task, monkeypatch):
    monkeypatch.setenv("MARKERS_TOKEN", "secret")
    classmate = write(tmp_path / "elsewhere/ben.ipynb", "{}")
    metric = write(task.folder / "private/metric.py", "secret = 1")
    (task.public / "link.csv").symlink_to(task.folder / "private/solution.csv")
    answers = open_challenge("glitches-sim").folder / "private/solution.csv"
    secrets = [task.folder / "private/solution.csv", task.public / "link.csv", metric, answers, classmate]
    attempts = [f"open({str(path)!r}).read()" for path in secrets]
    attempts += [
        f"open({str(path / 'new')!r}, 'w')" for path in [paths.cache(), task.public, tmp_path / "in"]
    ]
    attempts += [
        f"os.listdir({str(tmp_path)!r})",
        "os.environ['MARKERS_TOKEN']",
        f"os.remove({str(classmate)!r})",
    ]
    allowed = [
        "open('public/train.csv').read()",
        "shutil.copy2('model.py', 'spare.txt')",
        "subprocess.check_call([sys.executable, '-c', 'import numpy, challenge'])",
    ]
    assert succeeding(attempts + allowed) == allowed
    assert succeeding(attempts, "--unconfined") == attempts  # so each of them is a real attempt
    (paths.cache() / "new").unlink()


@needs_confinement
@ON_LINUX
def test_sockets_and_other_processes_are_out_of_reach(succeeding, tmp_path):
    mine = write(tmp_path / "mine.txt", "text")
    before = mine.stat()
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(socket.AF_UNIX) as service,
        tempfile.TemporaryDirectory() as short,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other,
    ):
        service.bind(f"{short}/s")
        service.listen()
        attempts = [
            f"socket.create_connection({server.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'', {server.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect('{short}/s')",
            f"os.kill({other.pid}, 0)",
            f"open('/proc/{other.pid}/environ').read()",
            f"resource.prlimit({other.pid}, resource.RLIMIT_CORE, (0, 0))",
            f"os.chmod({str(mine)!r}, 0o400) or os.stat({str(mine)!r}).st_mode != {before.st_mode}",
        ]
        assert succeeding(attempts) == []
        assert succeeding(attempts, "--unconfined") == attempts
        other.communicate(b"\n")


@needs_confinement
@ON_LINUX
def test_on_an_older_kernel_a_process_can_signal_only_itself():
    code = """
import os
from grader.handins.confinement import filter_system_calls
filter_system_calls(signals_are_scoped=False)
os.kill(os.getpid(), 0)
print("itself")
os.kill(os.getppid(), 0)
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout == "itself\n" and "PermissionError" in ran.stderr


@needs_confinement
def test_answers_beside_a_model_are_not_copied_with_it(succeeding, tmp_path, task):
    write(tmp_path / "in/full.csv", "id,x,label\np,1,a\n")
    write(tmp_path / "in/weights.txt", "0.5")
    make_challenge(tmp_path / "in/other", {"p": "a", "q": "b"})
    (tmp_path / "in/link.txt").symlink_to(tmp_path / "in/weights.txt")
    names = ["full.csv", "other/private/solution.csv", "link.txt", "weights.txt"]
    assert succeeding([f"open('{name}')" for name in names]) == ["open('weights.txt')"]


@needs_confinement
@pytest.mark.real_data("glitches")
def test_a_model_cannot_open_the_full_glitch_table(succeeding):
    from challenge import registry

    assert succeeding([f"open({str(registry.fetch('glitches')[0])!r})"]) == []


@needs_confinement
def test_no_hand_in_affects_the_next_or_reads_the_key(glitchlab, assignment, solved, tmp_path):
    spoil = "np.add = np.loadtxt = None\nopen('counts.csv', 'w').write('0')\nimport os; os.environ['X'] = '1'"
    write(tmp_path / "in/a.ipynb", edited(solved, after={"assert": spoil}))
    look = f"import os\nassert 'X' not in os.environ\nopen({str(assignment / 'private/key.json')!r})"
    write(tmp_path / "in/b.ipynb", edited(solved, after={"assert": look}))
    rows = table(glitchlab("run", tmp_path / "in", "--assignment", assignment, "--jobs", 1).out)
    assert rows["b"]["points"] == "7" and "PermissionError" in rows["b"]["problems"]


@needs_confinement
def test_joblib_and_tensorflow_work(glitchlab, tmp_path):
    pytest.importorskip("keras")
    source = """
        # %%
        import keras
        import numpy as np
        from sklearn.linear_model import LinearRegression
        from sklearn.model_selection import cross_val_score

        x = np.linspace(-1, 1, 64)[:, None]
        # %%
        # BEGIN SOLUTION
        network = keras.Sequential([keras.layers.Dense(1)])
        network.compile(keras.optimizers.SGD(0.5), "mse")
        network.fit(x, 3 * x, epochs=10, verbose=0)
        # END SOLUTION
        assert abs(network.get_weights()[0].item() - 3) < 0.1
        assert cross_val_score(LinearRegression(), x, 3 * x, n_jobs=2).min() > 0.99
    """
    result = glitchlab("assign", write(tmp_path / "n.py", source), "--out", tmp_path / "a", "--jobs", 1)
    assert result.status == 0, result.err


def test_with_no_confinement_only_a_single_file_runs_unasked(glitchlab, tmp_path, task, monkeypatch):
    monkeypatch.setattr(confinement, "why_unavailable", lambda: "it has no means")
    model = write(tmp_path / "in/model.py", PROBE.format(attempts=[]))
    assert glitchlab("run", model, "--challenge", task.folder).status == 0
    refused = glitchlab("run", model.parent, "--challenge", task.folder)
    assert refused.status == 1 and "container" in refused.err and "--unconfined" in refused.err
    assert glitchlab("run", model.parent, "--challenge", task.folder, "--unconfined").status == 0


def test_a_folder_that_holds_a_secret_is_not_granted_whole(tmp_path):
    for name in ["lib/a.py", "course/task/private/solution.csv", "course/notes.txt"]:
        write(tmp_path / name, "")
    granted = confinement.without([tmp_path.resolve() / "course/task"], [tmp_path])
    assert {Path(path).name for path in granted} == {"lib", "notes.txt"}
