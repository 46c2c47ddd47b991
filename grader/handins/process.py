"""Runs a job in a child process under time and memory limits, and leaves no process behind.

This guards against accidents. It is no sandbox: the child can do whatever its user can.
"""

import contextlib
import io
import json
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import psutil

from grader.errors import escape_controls
from grader.reading.tables import MAX_BYTES

RESULT = "glitchlab-result.json"
_MARK = "GLITCHLAB_JOB"


@dataclass(frozen=True)
class Limits:
    seconds: float = 600
    gigabytes: float = 4
    threads: int | None = None
    show_output: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)


def hand_back(folder: Path, result: dict[str, Any]) -> None:
    """Called by the child, as often as it likes: the last whole result survives a kill."""
    (draft := folder / f"{RESULT}.draft").write_text(json.dumps(result), encoding="utf-8")
    draft.replace(folder / RESULT)


def run_job(
    module: str, arguments: list[str], folder: Path, limits: Limits, **variables: str
) -> dict[str, Any]:
    """Run `python -m module` in `folder`. Returns what it handed back, with `error` if it did not finish."""
    mark = secrets.token_hex(8)
    variables |= {_MARK: mark, "MPLBACKEND": "agg", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    if limits.threads:
        pools = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"]
        variables |= dict.fromkeys(pools, str(limits.threads))
    child = psutil.Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE if limits.show_output else subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    relay = threading.Thread(target=_relay, args=[child.stdout], daemon=True)
    relay.start()
    family: set[psutil.Process] = {child}
    try:
        failure = _watch(child, family, limits)
    finally:
        _kill(family, mark)
        child.wait()
        relay.join(2)
    result = {}
    with contextlib.suppress(OSError, ValueError, TypeError), (folder / RESULT).open("rb") as file:
        result = dict(json.loads(file.read(MAX_BYTES)))
    return result if result.get("finished") else result | {"error": failure}


def _relay(output: IO[bytes] | None) -> None:
    """Pass on what the child prints as text, so that it cannot drive the terminal."""
    if output is not None:
        with io.TextIOWrapper(output, "utf-8", "replace") as text:
            while line := text.readline(10_000):
                print(escape_controls(line), end="", file=sys.stderr, flush=True)


def _watch(child: psutil.Popen, family: set[psutil.Process], limits: Limits) -> str:
    """Wait for the child to end or to pass a limit. Returns what to say if it left no result."""
    deadline = time.monotonic() + limits.seconds
    while (status := child.poll()) is None:
        memory = 0
        with contextlib.suppress(psutil.Error):
            family.update(child.children(recursive=True))
        for process in family:
            with contextlib.suppress(psutil.Error):
                memory += process.memory_info().rss
        if memory > limits.gigabytes * 1e9:
            return f"stopped at the memory limit of {limits.gigabytes:g} GB (--memory-limit)."
        if time.monotonic() > deadline or limits.cancelled.wait(0.05):
            return f"stopped at the time limit of {limits.seconds:g} s (--time-limit)."
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"crashed or quit before it had finished ({cause})."


def _kill(family: set[psutil.Process], mark: str) -> None:
    """A process that detached itself still carries the job's mark in its environment."""
    for _ in range(20):  # again, in case one forked in the meantime
        marked = {p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(_MARK) == mark}
        for process in family | marked:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if not marked:
            return
        time.sleep(0.01)
