"""The grader against scikit-learn, from Python and as a process."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from timing import GLITCHLAB, process_seconds, report, seconds

from grader import Challenge, Spec, compare, write_challenge

PEER_SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import classification_report, confusion_matrix
rows = pd.read_csv(sys.argv[1]).merge(pd.read_csv(sys.argv[2]), on="id", validate="1:1")
truth, predicted = rows["label_x"], rows["label_y"]
print(classification_report(truth, predicted), confusion_matrix(truth, predicted))
"""
CLASSES = np.array([f"Class_{code:02}" for code in range(22)])
random = np.random.default_rng(0)


def bench(rows: int, folder: Path) -> None:
    shares = 0.78 ** np.arange(22)
    truth, *guesses = random.choice(22, (3, rows), p=shares / shares.sum())
    predicted, rival = (np.where(random.random(rows) < 0.85, truth, guess) for guess in guesses)
    table = pd.DataFrame({"id": [f"g{row:09x}" for row in random.permutation(rows)], "label": CLASSES[truth]})
    spec = Spec(
        "bench", "Bench", "classification", "simulated", "id", "label", [], "f1_macro", CLASSES.tolist()
    )
    task = write_challenge(folder / "task", spec, table[:1], table)
    submission = table.assign(label=CLASSES[predicted]).sample(frac=1, random_state=0)
    submission.to_csv(file := folder / "entry.csv", index=False)

    def resample() -> None:  # on integer codes, which is scikit-learn's fastest case
        picks = random.integers(rows, size=rows)
        f1_score(truth[picks], predicted[picks], average="macro")

    # At a million rows the loop is timed over 20 resamples, and scaled to 2,000.
    loops, repeats = (2000, 7) if rows < 100_000 else (20, 3)
    loop = seconds(lambda: [resample() for _ in range(loops)], 1) * 2000 / loops
    report(
        f"{rows:,} rows: full report from a DataFrame",
        seconds(lambda: task.grade(submission).to_dict(), repeats),
        loop,
    )
    pair = task.grade(submission), task.grade(CLASSES[rival])
    report(f"{rows:,} rows: paired comparison", seconds(lambda: compare(*pair), repeats))
    report(f"{rows:,} rows: opening the challenge", seconds(lambda: Challenge(task.folder).key, repeats))
    report(
        f"{rows:,} rows: glitchlab grade",
        process_seconds(GLITCHLAB, "grade", file, "--challenge", task.folder, repeats=repeats),
        process_seconds(
            sys.executable, "-c", PEER_SCRIPT, task.folder / "private/solution.csv", file, repeats=3
        ),
    )


for rows in [2201, 22_010, 1_000_000]:
    with tempfile.TemporaryDirectory() as scratch:
        bench(rows, Path(scratch))
report("glitchlab --help", process_seconds(GLITCHLAB, "--help"))
with tempfile.TemporaryDirectory() as scratch:
    report(
        "glitchlab demo", process_seconds(GLITCHLAB, "demo", "--html", Path(scratch, "demo.html"), repeats=1)
    )
