"""What the benchmark scripts share."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

GLITCHLAB = str(Path(sys.executable).with_name("glitchlab"))


def seconds(job: Callable[[], object], repeats: int = 5) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process_seconds(*command: object, repeats: int = 5) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True), repeats)


def report(what: str, ours: float, peer: float | None = None) -> None:
    versus = f"   peer {peer:9.4f} s   {peer / ours:7.1f} times faster" if peer else ""
    print(f"{what:62}{ours:9.4f} s{versus}", flush=True)
