"""The grader against scikit-learn, from Python and as a process."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from populations import GLITCH_LIKE, Problem, Structure
from scipy.special import erf
from sklearn import metrics
from timing import GLITCHLAB, process_seconds, report, seconds

from grader import Challenge, compare, write_challenge

PEER_SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import classification_report, confusion_matrix
rows = pd.read_csv(sys.argv[1]).merge(pd.read_csv(sys.argv[2]), on="id", validate="1:1")
truth, predicted = rows["y_x"], rows["y_y"]
print(classification_report(truth, predicted), confusion_matrix(truth, predicted))
"""
RESAMPLES = 2000
random = np.random.default_rng(0)


def ams(truth: np.ndarray, called: np.ndarray) -> float:
    b, s = metrics.confusion_matrix(truth, called, normalize="true")[:, 1] * [20_000, 300]
    return np.sqrt(2 * ((s + b + 10) * np.log1p(s / (b + 10)) - s))


def crps(truth: np.ndarray, predicted: np.ndarray) -> float:
    """scikit-learn has none, so this is the closed form beside its RMSE."""
    z = (truth - predicted[:, 0]) / predicted[:, 1]
    metrics.root_mean_squared_error(truth, predicted[:, 0])
    return np.mean(
        predicted[:, 1] * (z * erf(z / 2**0.5) + np.exp(-z * z / 2) * (2 / np.pi) ** 0.5 - np.pi**-0.5)
    )


# On integer codes, which is scikit-learn's fastest case.
PEERS: dict[Problem, Callable] = {
    Problem("classification", "f1_macro", tuple(GLITCH_LIKE)): lambda *pair: metrics.f1_score(
        *pair, average="macro"
    ),
    Problem("classification", "error_rate", (2, 1)): metrics.zero_one_loss,
    Problem("classification", "ams", (2, 1)): ams,
    Problem("probabilities", "auc", (2, 1)): lambda truth, given: metrics.roc_auc_score(truth, given[:, 1]),
    Problem("probabilities", "log_loss", (5, 4, 3, 2, 1)): metrics.log_loss,
    Problem("regression", "rmse"): metrics.root_mean_squared_error,
    Problem("regression", "r2"): metrics.r2_score,
    Problem("error_bars", "crps"): crps,
}


def bench(problem: Problem, structure: Structure, rows: int, folder: Path) -> None:
    key = problem.draw_key(random, structure, rows)
    predicted, rival = (problem.draw_entry(random, structure, key) for _ in range(2))
    ids = [f"g{row:09x}" for row in random.permutation(rows)]
    table = pd.DataFrame({"id": ids, "y": key.targets(), "run": key.units.of_row})
    task = write_challenge(folder / "task", key.spec, table[:50], table)
    submission = pd.DataFrame({"id": ids, **key.spec.prediction.to_columns(predicted)}).sample(
        frac=1, random_state=0
    )
    members = np.arange(rows // (structure.group_size or 1) * (structure.group_size or 1))
    members = members.reshape(-1, structure.group_size or 1)

    def resample() -> None:
        picks = members[random.integers(len(members), size=len(members))].ravel()
        PEERS[problem](key.truth[picks], predicted[picks])

    loops, repeats = (100, 9) if rows < 100_000 else (5, 3)  # the loop is timed in part, and scaled
    loop = seconds(lambda: [resample() for _ in range(loops)], 3) * RESAMPLES / loops
    what = f"{problem.metric}, {rows:,} rows{', grouped' if structure.group_size else ''}"
    in_order = submission.sort_index().drop(columns="id").to_numpy()
    report(f"{what}: report of an array", seconds(lambda: task.grade(in_order).to_dict(), repeats), loop)
    report(f"{what}: of shuffled ids", seconds(lambda: task.grade(submission).to_dict(), repeats), loop)
    if problem.metric != "f1_macro" or structure.group_size:
        return
    pair = task.grade(submission), task.grade(np.array(key.spec.classes)[rival])
    report(f"{what}: paired comparison", seconds(lambda: compare(*pair), repeats))
    report(f"{what}: opening the challenge", seconds(lambda: Challenge(task.folder).key, repeats))
    submission.to_csv(file := folder / "entry.csv", index=False)
    report(
        f"{what}: glitchlab grade",
        process_seconds(GLITCHLAB, "grade", file, "--challenge", task.folder, repeats=repeats),
        process_seconds(
            sys.executable, "-c", PEER_SCRIPT, task.folder / "private/solution.csv", file, repeats=3
        ),
    )


for rows in map(int, sys.argv[1:] or [2201, 22_010, 1_000_000]):
    for problem in PEERS:
        for structure in [Structure(), Structure(group_size=20)]:
            with tempfile.TemporaryDirectory() as scratch:
                bench(problem, structure, rows, Path(scratch))
if not sys.argv[1:]:
    report("glitchlab --help", process_seconds(GLITCHLAB, "--help"))
    with tempfile.TemporaryDirectory() as scratch:
        report(
            "glitchlab demo",
            process_seconds(GLITCHLAB, "demo", "--html", Path(scratch, "demo.html"), repeats=1),
        )
