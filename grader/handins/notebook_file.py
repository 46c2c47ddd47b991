"""Reads a handed-in notebook, has it run against its lesson's key, and makes marks of what comes back."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from grader.errors import Refusal, escape_controls
from grader.exercises.key import Key
from grader.exercises.statements import fingerprint, statements
from grader.handins.cells import Cell
from grader.handins.collect import HandIn
from grader.handins.marks import Mark, Marks
from grader.handins.process import Ending, Job, Runner
from grader.handins.written_answers import Redrawn, cells_of, mark_for_a_human
from grader.reading.limits import MAX_BYTES

ATTEMPTS = 6
"""How often a notebook is run, each time without the step that hung or crashed the time before."""

_STATUSES = ["right", "partly right", "wrong", "not tried"]


@dataclass(frozen=True)
class Notebook:
    lesson: str
    """What its metadata says, which some editors drop."""
    cells: list[Cell]

    @property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.is_code)

    def overlap(self, key: Key) -> int:
        """How many of the lesson's statements it has."""
        own = set().union(*(cell.fingerprints for cell in self.cells))
        calls = [fingerprint(statements(item.code)[0]) for item in key.items if item.kind == "check"]
        return len(own & {*key.given, *key.blanks, *calls})


@dataclass(frozen=True)
class Setting:
    """What every notebook is given besides its own files. `Job` explains the last three."""

    data: str = ""
    prepare: str = ""
    """`module:function`, called in the notebook's process before its first cell."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """The lecturer's files, which replace the student's of the same name."""
    links: Mapping[str, Path] = field(default_factory=dict)
    readable: Sequence[Path] = ()
    variables: Mapping[str, str] = field(default_factory=dict)


def read_notebook(path: Path, name: str) -> Notebook:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"{name} is over the limit of {MAX_BYTES // 10**6} MB. Clear its outputs.")
        stored = json.loads(path.read_bytes())
        cells = [Cell.from_json(number, cell) for number, cell in enumerate(stored["cells"])]
        return Notebook(str(stored.get("metadata", {}).get("glitchlab", {}).get("lesson", "")), cells)
    except (
        json.JSONDecodeError,
        UnicodeError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise Refusal(f"{name} is not a readable notebook. Save it again from JupyterLab.") from error


def mark_notebook(hand_in: HandIn, notebook: Notebook, key: Key, setting: Setting, runner: Runner) -> Marks:
    """Mark every item of the key. A cell that fails, hangs or crashes stops no other."""
    name = PurePosixPath(hand_in.name)
    # Jupyter runs a notebook in the folder where it lies.
    above = "".join(f"{part}/" for part in name.parent.parts)
    files = dict(hand_in.files) | {above + each: path for each, path in setting.files.items()}
    arguments = {"key": replace(key, hidden=[]).to_dict(), "cells": _cells_to_run(notebook, key)}
    arguments |= {"prepare": setting.prepare, "folder": str(name.parent)}
    imports = [*key.imports, *(path.rpartition(".")[0] for path in key.imports), "matplotlib.pyplot"]
    job = Job("grader.handins.replay:replay", {}, files, setting.links, setting.readable, setting.variables)
    job = replace(job, imports=[setting.prepare.partition(":")[0], *imports], stepwise=True)

    stopped: dict[str, str] = {}
    endings: list[Ending] = []
    seconds = runner.limits.seconds
    while len(endings) < ATTEMPTS and seconds > 0:
        endings.append(runner.run(replace(job, arguments=arguments | {"stopped": list(stopped)}), seconds))
        seconds -= endings[-1].seconds
        fatal = _texts(endings[-1].events, "fatal")
        if fatal:
            raise Refusal(f"{name.name} cannot be marked on this machine. {fatal[0]}")
        if not endings[-1].failure:
            break
        steps = _texts(endings[-1].events, "step")
        if not steps:
            cause = (_texts(endings[-1].events, "error") or [f"It {endings[-1].failure}"])[0]
            raise Refusal(f"{name.name} could not be started. {cause}")
        is_new = steps[-1] not in stopped
        stopped[steps[-1]] = endings[-1].failure
        if not is_new:
            break
    return _marks(hand_in, notebook, key, setting.data, endings, stopped)


def _cells_to_run(notebook: Notebook, key: Key) -> list[dict[str, Any]]:
    """Each code cell, with the items that stand in it. Of several cells with one id, the last counts."""
    by_id = {cell.id: cell for cell in notebook.cells}
    places: dict[str, Cell | None] = {}
    for item in key.items:
        alike = (cell for cell in notebook.cells if item.visible and cell.fingerprints >= set(item.visible))
        places[item.name] = by_id.get(item.cell) or next(alike, None)
    written = {cell.number for item in key.items for cell in cells_of(item, notebook.cells, key)}
    cells = []
    for cell in notebook.cells:
        here = [item for item in key.items if places[item.name] is cell]
        source = cell.source if cell.is_code else None
        if cell.id in key.locked and by_id[cell.id] is cell:
            source = key.locked[cell.id]
        elif any(item.kind == "nbgrader" for item in here):
            source = ""
        if source is not None:
            names = [item.name for item in here]
            is_drawn = cell.number in written
            cells.append({"number": cell.number, "source": source, "items": names, "is_drawn": is_drawn})
    return cells


def _texts(events: Iterable[dict[str, Any]], name: str) -> list[str]:
    return [event[name] for event in events if event.get(name) and isinstance(event[name], str)]


def _marks(
    hand_in: HandIn, notebook: Notebook, key: Key, data: str, endings: list[Ending], stopped: dict[str, str]
) -> Marks:
    def fit_to_show(text: object) -> str:
        censored = str(text)
        for line in key.hidden:
            if len(line) > 10:
                censored = censored.replace(line, "[hidden]")
        return escape_controls(censored if len(censored) <= 600 else f"{censored[:600]}…")

    # An attempt that ran out of time may have come less far than the one before it.
    events = (
        [event for ending in endings for event in ending.events]
        if endings[-1].failure
        else endings[-1].events
    )
    verdicts = {str(event.get("item")): event for event in events if event.get("status") in _STATUSES}
    redrawn = _redrawn(events)
    marks = []
    for item in key.items:
        if item.kind == "by hand":
            marks.append(mark_for_a_human(item, cells_of(item, notebook.cells, key), hand_in, redrawn))
            continue
        verdict = verdicts.get(item.name, {"status": "not tried", "message": "It was never reached."})
        share = verdict.get("share")
        earned = item.points * share if isinstance(share, int | float) and 0 <= share <= 1 else 0
        marks.append(
            Mark(item.name, verdict["status"], fit_to_show(verdict.get("message")), earned, item.points)
        )
    errors = [f"{step.splitlines()[0]} {why}" for step, why in stopped.items()]
    errors += list(dict.fromkeys(_texts(events, "error")))[:5]
    notes = list(dict.fromkeys(_texts(events, "note")))[:10]
    if data and "simulated" in _texts(events, "data"):  # a lesson that simulates even where data is real
        data = "simulated"
    name = PurePosixPath(hand_in.name).name
    return Marks(name, key.lesson, data, marks, list(map(fit_to_show, errors)), list(map(fit_to_show, notes)))


def _redrawn(events: Iterable[dict[str, Any]]) -> dict[int, Redrawn]:
    """By the number of the cell."""
    cells: dict[int, Redrawn] = defaultdict(Redrawn)
    for event in events:
        if isinstance(event.get("cell"), int):
            if "figure" in event:
                cells[event["cell"]].figures[str(event.get("number"))] = event["figure"]
            else:
                cells[event["cell"]].has_failed = True
    return cells
