import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
import requests
from urllib3 import Retry

from challenge import paths
from challenge.commands import doctor
from tests.helpers import make_challenge

ROOT = Path(__file__).parents[2]
ANSWERS = {f"r{row}": "ab"[row % 2] for row in range(60)}


@pytest.fixture
def task(tmp_path):
    return make_challenge(tmp_path / "task", ANSWERS)


def hand_in(path, mistakes):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [f"{name},{'ab'[(row + (row < mistakes)) % 2]}" for row, name in enumerate(ANSWERS)]
    path.write_text("\n".join(["id,label", *rows]))
    return path


def test_grade_one_file(glitchlab, task, tmp_path):
    arguments = ["grade", hand_in(tmp_path / "p.csv", 6), "--challenge", task.folder]
    result = json.loads(glitchlab(*arguments, "--json", "--html", tmp_path / "r.html").out)
    assert (result["challenge"], result["data"]) == ("toy", "real")
    assert result["confusion"] == {"labels": ["a", "b"], "counts": [[27, 3], [3, 27]]}
    assert "0.900" in (tmp_path / "r.html").read_text("utf-8") and "0.900" in glitchlab(*arguments).out
    assert glitchlab(*arguments, "--html", tmp_path / "p.csv").status == 2


def test_a_folder_is_ranked_and_a_bad_file_stops_nothing(glitchlab, task, tmp_path):
    for name, mistakes in {"c/p.csv": 2, "b/p.csv": 30, "a.csv": 3, ".hidden.csv": 0}.items():
        hand_in(tmp_path / "in" / name, mistakes)
    (tmp_path / "in/essay.pdf").write_bytes(b"%PDF\0")
    run = glitchlab("grade", tmp_path / "in", "--challenge", task.folder, "--json")
    result = json.loads(run.out)
    assert run.status == 0 and list(result) == ["c/p.csv", "a.csv", "b/p.csv", "essay.pdf"]
    assert [result[name]["against_best"]["f1_macro"]["verdict"] for name in ["a.csv", "b/p.csv"]] == [
        "tied",
        "worse",
    ]
    assert "not a table" in result["essay.pdf"]["error"]


def test_names_survive_a_windows_pipe(task, tmp_path):
    command = [sys.executable, "-m", "challenge", "grade", hand_in(tmp_path / "Ирина.csv", 2)]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*command, "--challenge", task.folder], env=environment).decode()
    assert "Ирина.csv" in printed and "??" not in printed


def test_files_of_the_same_name_are_both_graded(glitchlab, task, tmp_path):
    files = [hand_in(tmp_path / team / "p.csv", 1) for team in "ab"]
    assert len(json.loads(glitchlab("grade", *files, "--challenge", task.folder, "--json").out)) == 2


def test_grade_never_turns_to_the_stand_in(glitchlab, tmp_path):
    run = glitchlab("grade", hand_in(tmp_path / "p.csv", 0))
    assert (run.status, run.out) == (1, "")
    assert "glitchlab data fetch glitches" in run.err and "--challenge glitches-sim" in run.err


def test_nothing_heavy_is_imported_until_it_is_needed(task, tmp_path):
    def imported(code):
        code += "; import sys; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    arguments = ["grade", str(hand_in(tmp_path / "p.csv", 0)), "--challenge", str(task.folder)]
    assert "numpy" not in imported("import challenge.cli")
    assert not {"pandas", "sklearn", "matplotlib"} & imported(
        f"from challenge.cli import main; main({arguments})"
    )
    packages = [path.parent.name for path in (ROOT / "challenge").glob("*/__init__.py")]
    assert not {"tensorflow", "xgboost"} & imported(
        "; ".join(f"import challenge.{name}" for name in packages)
    )


def test_lab_never_overwrites_a_students_work(glitchlab, tmp_path):
    glitchlab("lab", tmp_path, "--copy-only")
    edited, deleted, *_ = tmp_path.glob("*.ipynb")
    edited.write_text("my work")
    deleted.unlink()
    assert "Copied 1 file " in glitchlab("lab", tmp_path, "--copy-only").out
    assert edited.read_text() == "my work" and deleted.exists()


def test_lab_serves_the_lessons_behind_a_token_and_asks_nothing_about_news(tmp_path):
    home = {name: str(tmp_path / "home") for name in ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR"]}
    command = [sys.executable, "-m", "challenge", "lab", tmp_path / "work", "--no-browser"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | home) as lab:
        try:
            address = next(line for line in lab.stderr if "http://127.0.0.1" in line).split()[-1]
            root = address.partition("/lab")[0]
            token = address.partition("?")[2]
            patient = requests.Session()  # the address is printed just before the server listens
            patient.mount("http://", requests.adapters.HTTPAdapter(max_retries=Retry(9, backoff_factor=0.1)))
            listed = patient.get(f"{root}/api/contents?{token}", timeout=30).json()["content"]
            assert {entry["name"] for entry in listed} > {
                path.name for path in paths.NOTEBOOKS.glob("*.ipynb")
            }
            assert requests.get(f"{root}/api/contents", timeout=30).status_code == 403
            plugin = "@jupyterlab/apputils-extension:notification"
            settings = patient.get(f"{root}/lab/api/settings/{plugin}?{token}", timeout=30).json()
            assert settings["schema"]["properties"]["fetchNews"]["default"] == "false"
        finally:
            lab.kill()


def test_doctor_names_each_fix(glitchlab, monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "LIBRARIES", ["numpy"])
    healthy = glitchlab("doctor")
    assert healthy.status == 0 and "glitchlab data fetch" in healthy.out
    monkeypatch.setattr(doctor, "why_unavailable", lambda: "its kernel is old")
    unconfined = glitchlab("doctor")
    assert unconfined.status == 0 and "cannot be confined here: its kernel is old" in unconfined.out
    monkeypatch.setattr(doctor, "LIBRARIES", ["no_such_library"])
    monkeypatch.setenv("GLITCHLAB_DATA", str(tmp_path / "typo"))
    sick = glitchlab("doctor")
    assert sick.status == 1 and "2 problems" in sick.out
    assert "Reinstall" in sick.out and "not a folder" in sick.out


def test_the_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    def run(*arguments):
        environment = os.environ | {
            "PYTHONPATH": str(tmp_path / "site"),
            "GLITCHLAB_CACHE": str(tmp_path / "cache"),
        }
        command = [sys.executable, "-m", "challenge", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True
        )

    assert str(tmp_path / "site") in run("data").stdout
    run("lab", "mine", "--copy-only")
    assert len(list(tmp_path.glob("mine/*.ipynb"))) == len(list(paths.NOTEBOOKS.glob("*.ipynb")))
    demo = run("demo", "--json")
    results = json.loads(demo.stdout)
    assert {"random-forest", "xgboost", "mlp"} <= set(results)
    assert all(
        r["data"] == "simulated" and r["metrics"]["f1_micro"]["value"] > 0.75 for r in results.values()
    )
    assert "SIMULATED" in demo.stderr and "SIMULATED" in (tmp_path / "glitchlab-report.html").read_text()
