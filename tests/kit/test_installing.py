"""What is declared, what each machine gets, and where install.py fetches it from."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import install
from challenge import libraries
from challenge.course.lessons import sources
from grader.exercises.notebooks import build_notebook
from requirements.floors import ROOT, floors
from tests.test_imports import imported_names

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CPU_BUILDS = re.findall(r"^\w.*", (ROOT / install.CPU_BUILDS).read_text(encoding="utf-8"), re.MULTILINE)
MACHINES = [
    ("linux", "x86_64"),
    ("linux", "aarch64"),
    ("darwin", "arm64"),
    ("darwin", "x86_64"),
    ("win32", "AMD64"),
    ("win32", "ARM64"),
]


def names_in(requirements, **machine):
    parsed = map(Requirement, requirements)
    wanted = [each for each in parsed if not (machine and each.marker) or each.marker.evaluate(machine)]
    return {canonicalize_name(each.name) for each in wanted}


def undeclared(files, declared):
    """The modules that the files import, and that neither Python, the kit nor a declared package provides."""
    providers = packages_distributions()
    modules = {name.partition(".")[0] for file in files for name in imported_names(file, "challenge.a.b.c")}
    own = {
        "challenge",
        "grader",
        "docs",
        "tests",
        "requirements",
        "install",
        "timing",
        "populations",
        "scorer",
    }
    own |= {path.stem for path in ROOT.glob("docs/book/*.py")}
    return {
        module
        for module in modules - own - sys.stdlib_module_names
        if declared.isdisjoint(map(canonicalize_name, [module, *providers.get(module, [])]))
    }


def test_all_that_the_kit_imports_is_declared():
    files = [
        file for folder in ["challenge", "grader", "notebooks"] for file in ROOT.glob(f"{folder}/**/*.py")
    ]
    missing = undeclared(files, names_in(PROJECT["dependencies"]))
    assert missing == {"distributed", "threeML"}  # extras


def test_all_that_tests_and_tools_import_is_declared():
    folders = ["tests", "benchmarks", "docs", "requirements"]
    files = [ROOT / "install.py", *(file for folder in folders for file in ROOT.glob(f"{folder}/**/*.py"))]
    extras = [each for extra in PROJECT["optional-dependencies"].values() for each in extra]
    assert undeclared(files, names_in(PROJECT["dependencies"] + extras)) == set()


def test_every_dependency_has_a_pin_and_a_floor_that_make_oldest_tests():
    pinned = names_in((ROOT / install.PINS).read_text(encoding="utf-8").splitlines())
    assert names_in(floors()) <= pinned
    assert [floor for floor in floors() if not re.match(r"[\w-]+==\d", floor)] == []


def test_colab_keeps_its_own_packages():
    versions = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements/colab.txt").read_text(), re.MULTILINE))
    colab = {"sys_platform": "linux", "platform_machine": "x86_64", "python_version": "3.13"}
    wanted = [each for each in map(Requirement, PROJECT["dependencies"]) if names_in([str(each)], **colab)]
    theirs = [each for each in wanted if each.name in versions]
    assert {"pandas", "tensorflow", "xgboost", "ipywidgets"} <= {each.name for each in theirs}
    assert [each for each in theirs if versions[each.name] not in each.specifier] == []
    assert not [each for each in wanted if each.name.endswith("-cpu")], "it would overwrite Colab's files"


@pytest.mark.parametrize("python", [(3, 11), (3, 13), (3, 14)])
@pytest.mark.parametrize(("system", "processor"), MACHINES)
def test_each_machine_gets_one_build_of_what_exists_there(monkeypatch, system, processor, python):
    machine = {"sys_platform": system, "platform_machine": processor, "python_version": f"3.{python[1]}"}
    without_tensorflow = python == (3, 14) or (system, processor) in [
        ("darwin", "x86_64"),
        ("win32", "ARM64"),
    ]
    large = ["xgboost"] if without_tensorflow else ["tensorflow", "xgboost"]
    plain = names_in(PROJECT["dependencies"], **machine)
    assert {"jupyterlab", "pandas", "scikit-learn", "seaborn", *large} <= plain
    assert ("keras" in plain) == ("tensorflow" in plain) == (not without_tensorflow)
    assert sorted(name.removesuffix("-cpu") for name in names_in(CPU_BUILDS, **machine)) == large
    with monkeypatch.context() as patch:
        patch.setattr(libraries.platform, "machine", lambda: processor)
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "version_info", python)
        fix = libraries.fix_for("No module named 'keras'")
    assert (fix == libraries.NO_TENSORFLOW) == without_tensorflow


@pytest.mark.parametrize("name", sources())
def test_a_lesson_asks_in_its_first_cell_for_what_may_be_missing(name):
    cells = [cell.source for cell in build_notebook(sources()[name]).cells if cell.cell_type == "code"]
    code, first = "\n".join(cells), "\n".join(cells[:1])
    assert not re.search(r"^(import|from) (keras|tensorflow|xgboost)\b", first, re.MULTILINE)
    uses_keras = re.search(r"^(import|from) (keras|tensorflow)\b|\belman\(", code, re.MULTILINE)
    uses_xgboost = re.search(r"^(import|from) xgboost\b|\bReferenceModel\(", code, re.MULTILINE)
    assert not uses_keras or "quiet_tensorflow()" in first
    assert not uses_xgboost or 'needs="xgboost"' in first


def test_uv_fetches_from_where_pip_would(tmp_path):
    pytest.importorskip("pip")
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://general.test/simple\ncert = /institute.pem\nproxy = http://proxy.test\n"
        "trusted-host = a.test\n  b.test\nfind-links = /old\n"
        "[install]\nindex-url = https://ana:a=b@institute.test/simple\n[download]\nno-index = true\n"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_FIND_LINKS": "/one /two"}
    listing = subprocess.check_output(
        [sys.executable, "-m", "pip", "config", "list"], env=environment, text=True
    )
    options, variables = install.for_uv(install.pip_settings(listing), {"HTTP_PROXY": "http://own.test"})
    assert options == ["--find-links=/one", "--find-links=/two"]
    assert variables["UV_DEFAULT_INDEX"] == "https://ana:a=b@institute.test/simple"
    assert variables["SSL_CERT_FILE"] == "/institute.pem" and variables["UV_INSECURE_HOST"] == "a.test b.test"
    assert (variables["HTTP_PROXY"], variables["HTTPS_PROXY"]) == ("http://own.test", "http://proxy.test")
