"""Every command but `serve` and `submit`, as a process, at the usual size and at ten times it.

`python benchmarks/bench_commands.py [new] [grade] [run] [organise] [install]` runs only those groups.
The peers are plain pandas and scikit-learn scripts. They check nothing, and give no intervals, ties or pages.
"""

import os
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from timing import GLITCHLAB, process_seconds, report, seconds

from challenge import paths
from grader import Challenge
from grader.authoring.own_table import challenge_from_table

SPLIT = """
import sys, pandas as pd
from sklearn.model_selection import train_test_split
train, test = train_test_split(pd.read_csv(sys.argv[1]), test_size=0.33)
train.to_csv("train.csv"), test.drop(columns="y").to_csv("test.csv"), test["y"].to_csv("solution.csv")
"""
RANK = """
import sys, pandas as pd
from sklearn.metrics import f1_score, root_mean_squared_error as rmse
truth, scores = pd.read_csv(sys.argv[1], index_col="id")["y"], {}
for file in sys.argv[2:]:
    y = pd.read_csv(file, index_col="id")["y"][truth.index]
    scores[file] = rmse(truth, y) if y.dtype == float else f1_score(truth, y, average="macro")
print(pd.Series(scores).sort_values())
"""
# Trains in no time and imports nothing, so that what is timed is the kit.
MODEL = """
class Commonest:
    def fit(self, X, y): self.label = y.mode()[0]
    def predict(self, X): return [self.label] * len(X)
make_model = Commonest
"""
MARK = """
import sys, runpy, pandas as pd
from sklearn.metrics import f1_score
names = ["public/train", "public/test", "private/solution"]
train, test, truth = (pd.read_csv(f"{sys.argv[1]}/{name}.csv") for name in names)
(model := runpy.run_path("model.py")["make_model"]()).fit(train.drop(columns="y"), train["y"])
print(f1_score(truth["y"], model.predict(test), average="macro"))
"""
random, _names = np.random.default_rng(0), count()


def fresh() -> Path:
    return Path(f"made-{next(_names)}")


def timed(what: str, *arguments: object, peer: float | None = None, repeats: int = 3) -> None:
    """An argument that is `fresh` becomes a new path on each run."""

    def job() -> None:
        process_seconds(GLITCHLAB, *(fresh() if each is fresh else each for each in arguments), repeats=1)

    report(what, seconds(job, repeats), peer)


def table(rows: int, numbers: int = 8, texts: int = 1, classes: int = 22, decimals: int = 5) -> Path:
    """A CSV with a time, features with some holes, and the target y. With no classes, y is a number."""
    words = np.array([f"{word} seen in run {n}, twice" for word in ["Arc", "Hum"] for n in range(5000)])
    columns = {"when": pd.date_range("2020", periods=rows, freq="h")}
    columns |= {f"x{n}": random.lognormal(size=rows).round(decimals) for n in range(numbers)}
    columns |= {f"note{n}": random.choice(words, rows) for n in range(texts)}
    columns["y"] = random.geometric(0.2, rows) % classes if classes else random.normal(size=rows).round(3)
    frame = pd.DataFrame(columns)
    frame.assign(y="c" + frame["y"].astype(str) if classes else frame["y"]).to_csv(
        path := fresh(), index=False
    )
    return path


def challenge(rows: int, classes: int = 22) -> Challenge:
    return challenge_from_table(fresh(), table(rows, classes=classes), "y", time="" if classes else "when")


def new() -> None:
    timed("new --challenge glitches-sim", "new", fresh, "--challenge", "glitches-sim")
    timed("new --sealed", "new", fresh, "--sealed")
    for scale, repeats in [(1, 3), (10, 1)]:
        for what, rows, shape, options in [
            ("10 columns, classes", 7000, {}, []),
            ("10 columns, numbers by time", 7000, {"classes": 0}, ["--time", "when"]),
            ("10 columns of text", 7000, {"numbers": 0, "texts": 9}, []),
            (f"{100 * scale:,} columns", 7000 // scale, {"numbers": 100 * scale - 2}, []),
        ]:
            path = table(rows * scale, **shape)
            peer = process_seconds(sys.executable, "-c", SPLIT, path, repeats=repeats)
            arguments = ["new", fresh, "--from", path, "--target", "y", *options]
            timed(f"new --from, {rows * scale:,} rows, {what}", *arguments, peer=peer, repeats=repeats)
    path = table(250_000, numbers=28, texts=0, decimals=17)
    peer = process_seconds(sys.executable, "-c", SPLIT, path, repeats=1)
    arguments = ["new", fresh, "--from", path, "--target", "y"]
    timed("new --from, 250,000 rows, 30 columns at full precision", *arguments, peer=peer, repeats=1)


def grade() -> None:
    for classes in [22, 0]:
        for rows, files in [(7000, 8), (7000, 80), (70_000, 8)]:
            task, folder = challenge(rows, classes), fresh()
            truth = np.array(task.key.targets())
            folder.mkdir()
            for number, right in enumerate(random.uniform(0.7, 0.9, files)):
                y = np.where(random.random(len(truth)) < right, truth, random.permutation(truth))
                entry = pd.DataFrame({"id": task.key.ids, "y": y}).sample(frac=1, random_state=number)
                entry.to_csv(folder / f"{number}.csv", index=False)
            solution = task.folder / "private/solution.csv"
            peer = process_seconds(sys.executable, "-c", RANK, solution, *folder.iterdir(), repeats=1)
            kind = "classes" if classes else "numbers in blocks"
            what = f"grade --html, {files} files of {len(truth):,} {kind}"
            timed(what, "grade", folder, "--challenge", task.folder, "--html", "out.html", peer=peer)


def run() -> None:
    Path("model.py").write_text(MODEL)
    for rows in [70_000, 7000]:
        on = ["--challenge", challenge(rows, classes=4).folder]
        timed(f"run xgboost, {rows:,} rows", "run", "xgboost", *on, repeats=1)
        peer = process_seconds(sys.executable, "-c", MARK, on[1], repeats=3)
        timed(f"run model.py, {rows:,} rows", "run", "model.py", *on, peer=peer)
    notebook = next(paths.NOTEBOOKS.glob("*random_forest.ipynb"))
    timed("run the forest lesson", "run", notebook, "--challenge", "glitches-sim", repeats=1)
    for students in [30, 300]:
        (folder := fresh()).mkdir()
        for number in range(students):
            (folder / f"{number}.py").write_text(MODEL)
        timed(f"run a folder of {students} model files", "run", folder, *on, "--gradebook", fresh, repeats=1)


def organise() -> None:
    for rows, teams in [(7000, 80), (70_000, 800)]:
        folder, roster = challenge(rows).folder, fresh()
        roster.write_text("team,members\n" + "".join(f"T{n},a{n}; b{n}; c{n}\n" for n in range(teams)))
        timed(f"teams, {teams} new teams, {rows:,} rows", "teams", folder, roster, repeats=1)
        for to in ["kaggle", "codabench"]:
            timed(f"export --to {to}, {rows:,} rows", "export", folder, "--to", to, "--out", fresh)


def install() -> None:
    timed("data list", "data", "list")
    if paths.mirror():
        timed("data verify", "data", "verify")
        timed("data copy", "data", "copy", fresh)
    timed("doctor", "doctor", repeats=1)
    timed("lab --copy-only", "lab", fresh, "--copy-only")


if mirror := paths.mirror():
    os.environ["GLITCHLAB_DATA"] = str(mirror.resolve())
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for group in [new, grade, run, organise, install]:
        if group.__name__ in sys.argv[1:] or not sys.argv[1:]:
            group()
    os.chdir(Path.home())
