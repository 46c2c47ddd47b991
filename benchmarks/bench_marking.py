"""Marks solved copies of lesson 02 with `glitchlab run`, confined, and with `nbgrader autograde`.

    python benchmarks/bench_marking.py [--source FILE] [--copies 16] [--large 300]

nbgrader gets the same cells, with an assert after each check. It has no option to mark in parallel, so it is
also timed as one process for each core, each with a course folder and a share of the students. Needs the
real glitch data, and Linux or macOS.
"""

import argparse
import csv
import io
import os
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import psutil
from timing import GLITCHLAB

from challenge import open_challenge
from challenge.course.lessons import sources
from grader.exercises.notebooks import build_notebook

NBGRADER = str(Path(sys.executable).with_name("nbgrader"))


def timed(*jobs: tuple[list[object], Path]) -> tuple[float, float, str]:
    """Wall and CPU seconds of commands that run at once, each in its folder, and what the first printed."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, cpu_before = time.perf_counter(), cpu()
    running = [
        subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        for command, folder in jobs
    ]
    printed = [process.communicate()[0] for process in running]
    assert all(process.returncode == 0 for process in running), jobs
    return time.perf_counter() - start, cpu() - cpu_before, printed[0]


def for_nbgrader(source: Path) -> nbformat.NotebookNode:
    notebook = build_notebook(source, solved=True)
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.id.startswith("exercise-"):
            answer, call = re.split(r"^(?=exercises\.\w+\.check\()", cell.source, maxsplit=1, flags=re.M)
            cell.source = answer
            common = {"schema_version": 3, "task": False}
            cell.metadata.nbgrader = common | {"grade_id": cell.id, "solution": True}
            cell.metadata.nbgrader |= {"grade": False, "locked": False}
            test = nbformat.v4.new_code_cell(f'assert {call.strip()}.status == "right"')
            test.metadata.nbgrader = common | {"grade_id": f"test-{cell.id}", "solution": False}
            test.metadata.nbgrader |= {"grade": True, "locked": True, "points": 1}
            cells.append(test)
    notebook.cells = cells
    return notebook


def make_course(folder: Path, source: Path, copies: int) -> Path:
    (folder / "source/lesson").mkdir(parents=True)
    nbformat.write(for_nbgrader(source), folder / "source/lesson/lesson.ipynb")
    timed(([NBGRADER, "generate_assignment", "lesson"], folder))
    for student in range(copies):
        shutil.copytree(folder / "source/lesson", folder / f"submitted/s{student}/lesson")
    return folder


def points_in(course: Path) -> float:
    return sqlite3.connect(course / "gradebook.db").execute("select sum(auto_score) from grade").fetchone()[0]


def make_class(folder: Path, source: Path, copies: int) -> Path:
    folder.mkdir()
    text = nbformat.writes(build_notebook(source, solved=True))
    for student in range(copies):
        (folder / f"s{student}.ipynb").write_text(text, encoding="utf-8")
    return folder


def peak_memory(command: list[object]) -> tuple[float, float]:
    """Seconds, and the most MB that the command and its processes held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [each.memory_full_info() for each in [process, *process.children(recursive=True)]]
            peak = max(peak, sum(getattr(each, "pss", each.uss) for each in family))
        except psutil.Error:
            continue
        time.sleep(0.3)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def main(folder: Path, source: Path, copies: int, large: int) -> None:
    open_challenge("glitches")
    cores = min(os.cpu_count() or 1, 4)
    hand_ins = make_class(folder / "class", source, copies)
    timed(([GLITCHLAB, "assign", source, "--out", "assignment"], folder))
    courses = [make_course(folder / "course", source, copies)]
    courses += [make_course(folder / f"share{core}", source, copies // cores) for core in range(cores)]

    autograde = [NBGRADER, "autograde", "lesson"]
    peer_wall, peer_cpu, _ = timed((autograde, courses[0]))

    def show(what: str, wall: float, cpu: float) -> None:
        ratios = f"{peer_wall / wall:5.1f} and {peer_cpu / cpu:5.1f} times faster than nbgrader"
        print(f"{what:42}{wall:6.1f} s, CPU {cpu:6.1f} s   {ratios}", flush=True)

    show(f"nbgrader autograde, {copies} copies", peer_wall, peer_cpu)
    show(f"  as {cores} processes", *timed(*((autograde, course) for course in courses[1:]))[:2])
    for options in [[], ["--assignment", "assignment"], ["--assignment", "assignment", "--jobs", "1"]]:
        wall, cpu, printed = timed(([GLITCHLAB, "run", hand_ins, *options], folder))
        rows = list(csv.DictReader(io.StringIO(printed)))
        assert all(row["points"] == row["out_of"] for row in rows), printed
        assert sum(float(row["points"]) for row in rows) == points_in(courses[0])
        show(f"glitchlab run {' '.join(each for each in options if each != 'assignment')}", wall, cpu)
    for size in [copies, large] if large else []:
        wall, peak = peak_memory([GLITCHLAB, "run", make_class(folder / f"class{size}", source, size)])
        print(f"glitchlab run, {size} copies: {wall:.1f} s, at most {peak:.0f} MB in all its processes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--source", type=Path, default=sources()["measuring"])
    parser.add_argument("--copies", type=int, default=16)
    parser.add_argument("--large", type=int, default=300, help="the size of the large class, or 0 for none")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), args.source.resolve(), args.copies, args.large)
