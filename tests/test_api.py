"""The API reference is made of the docstrings, so each must be enough to call its function unaided."""

import contextlib
import doctest
import inspect
import pkgutil
import re
import sys
import threading
from pathlib import Path

import matplotlib
import pytest
from werkzeug.serving import make_server

from challenge.glitches.folders import build_simulated
from docs.book.api_names import shown
from grader.event.store import Event
from grader.event.web import create_app

ROOT = Path(__file__).parents[1]
SHOWN = {name: pkgutil.resolve_name(name) for name in shown()}
CALLABLE = [pytest.param(member, id=name) for name, member in SHOWN.items() if callable(member)]

OUTSIDE_THE_REFERENCE = (
    "challenge.hawc.exercises.source_shapes.blended_sky",  # a puzzle of lesson 51b
    "challenge.hawc.threeml",  # it has a page of its own, and test_threeml.py runs its example
)


def is_exception(member):
    return inspect.isclass(member) and issubclass(member, Exception)


def is_ours(member):
    return str(getattr(member, "__module__", "")).split(".")[0] in ("challenge", "grader")


def methods(cls):
    """Those that a user calls, inherited ones too, but not scikit-learn's."""
    found = inspect.getmembers(cls, lambda each: callable(each) and inspect.isroutine(each) and is_ours(each))
    return {name: method for name, method in found if not name.startswith("_")}


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def section(text, *titles):
    """The text under a numpy-style heading."""
    parts = re.split(r"^(\w[\w ]*)\n-+\n", text, flags=re.MULTILINE)
    return "\n".join(body for title, body in zip(parts[1::2], parts[2::2], strict=True) if title in titles)


def described(text):
    entries = re.findall(r"^(\S[^:\n]*) :", section(text, "Parameters", "Attributes"), re.MULTILINE)
    return {name.strip("* ") for entry in entries for name in entry.split(",")}


@pytest.mark.parametrize("member", CALLABLE)
def test_every_parameter_and_result_is_described(member):
    text = inspect.getdoc(member)
    if is_exception(member):
        assert member.__doc__  # its own, and not that of its base class
        return
    assert set(parameters(member)) <= described(text)
    if not inspect.isclass(member):
        assert section(text, "Returns", "Yields") or inspect.signature(member).return_annotation in (
            None,
            "None",
        )
        return
    for name, method in methods(member).items():
        # A short method may name its parameters in a sentence, between backticks.
        text = inspect.getdoc(method)
        assert text, name
        assert set(parameters(method)) <= described(text) | set(re.findall(r"`(\w+)`", text)), name


@pytest.fixture
def hosted(tmp_path):
    """An event on a loopback port, for the examples that need one."""
    event = Event(build_simulated(tmp_path / "event").folder)
    server = make_server("127.0.0.1", 0, create_app(event))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield {"address": f"http://127.0.0.1:{server.port}", "token": event.teams.register({"A": []})["A"]}
    server.shutdown()


@pytest.mark.parametrize("member", CALLABLE)
def test_every_example_runs_as_a_reader_would_type_it(member, tmp_path, monkeypatch, request):
    """With no names but those that it imports itself, in an empty folder, on simulated data."""
    monkeypatch.chdir(tmp_path)
    given = request.getfixturevalue("hosted") if "`address`" in member.__doc__ else {}
    examples = doctest.DocTestFinder().find(member, module=sys.modules[member.__module__], globs=given)
    assert any(each.examples for each in examples) or is_exception(member), "It has no example."
    assert not any(line.options.get(doctest.SKIP) for each in examples for line in each.examples)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    with matplotlib.rc_context():
        assert sum(runner.run(each).failed for each in examples) == 0


def names_used(text):
    """The dotted names in a lesson or a page that may be the kit's: written out, or reached by an import."""
    yield from re.findall(r"\b(?:challenge|grader)(?:\.\w+)+", text)
    for module, imported in re.findall(r"from ((?:challenge|grader)[\w.]*) import ([\w, ]+)", text):
        for name, alias in re.findall(r"(\w+)(?: as (\w+))?", imported):
            yield f"{module}.{name}"
            for attribute in re.findall(rf"\b{alias or name}\.(\w+)", text):
                yield f"{module}.{name}.{attribute}"


def missing_from_the_reference(text):
    missing = set()
    for name in set(names_used(text)):
        if name.startswith(OUTSIDE_THE_REFERENCE):
            continue
        with contextlib.suppress(AttributeError):  # a file's name, such as challenge.toml
            member = pkgutil.resolve_name(name)
            is_called = inspect.isfunction(member) or inspect.isclass(member)
            if is_called and not any(member is each for each in SHOWN.values()):
                missing.add(name)
    return missing


def test_a_name_that_the_reference_lacks_is_found():
    text = """Edit challenge.toml, or call `grader.errors.listing` or `grader.compare`.
    from challenge import lhc, paths as places
    from grader.errors import Refusal, counted
    places.cache(), lhc.find_faults()"""
    expected = {"grader.errors.listing", "grader.errors.counted", "challenge.paths.cache"}
    assert missing_from_the_reference(text) == expected


def test_the_reference_has_all_that_a_lesson_or_the_manual_calls():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/**/*.py")]
    missing = {page.name: missing_from_the_reference(page.read_text(encoding="utf-8")) for page in pages}
    assert {page: names for page, names in missing.items() if names} == {}
