"""Writes the files of a Kaggle community competition, to the documented format."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from grader.errors import Refusal
from grader.event.store import Event
from grader.exports.scorer import plain
from grader.scoring.spec import LOWER_IS_BETTER

_METRIC = '''

import pandas as pd

CLASSES = {classes!r}


def score(solution: pd.DataFrame, submission: pd.DataFrame, row_id_column_name: str) -> float:
    """The challenge's {metric}. {direction} is better."""
    target = {target!r}
    if target not in submission or row_id_column_name not in submission:
        raise ParticipantVisibleError(f"The columns must be {{row_id_column_name}} and {{target}}.")
    truth = dict(zip(map(plain, solution[row_id_column_name]), map(plain, solution[target])))
    rows = list(zip(map(plain, submission[row_id_column_name]), map(plain, submission[target])))
    check([value for _, value in rows], CLASSES)
    predicted = match(truth, [row for row in rows if row[0] in truth], set(truth))
    return float(scores(list(truth.values()), predicted, CLASSES)[{metric!r}])
'''


def export_kaggle(event: Event, folder: Path) -> None:
    """`data/` is for entrants, and `host/` for the host alone."""
    spec, key = event.spec, event.key
    usage = np.where(event.is_public, "Public", "Private")
    solution = pd.DataFrame({spec.id: key.ids, spec.target: key.targets(), "Usage": usage})
    # The metric gets DataFrames that Kaggle has read, where "None" is a hole and "007" is 7.
    as_read = pd.read_csv(io.StringIO(solution.to_csv(index=False)))
    classes = pd.read_csv(io.StringIO(pd.DataFrame({"class": spec.classes}).to_csv(index=False)))["class"]
    if (
        as_read.isna().any(axis=None)
        or classes.hasnans
        or not (as_read[spec.id].is_unique and classes.is_unique)
    ):
        raise Refusal(
            'Kaggle would misread some ids or classes: "NA" and "None" as holes, or "07" as "7". Rename them.'
        )
    (folder / "data").mkdir(parents=True)
    (folder / "host").mkdir()
    for name in ["train.csv", "test.csv"]:  # copied as text, with the id first
        table = pd.read_csv(event.task.folder / "public" / name, dtype=str, keep_default_na=False)
        table.set_index(spec.id).to_csv(folder / "data" / name, lineterminator="\n")
    for name in ["sample_submission.csv", "README.md"]:
        (folder / "data" / name).write_bytes((event.task.folder / "public" / name).read_bytes())
    solution.to_csv(folder / "host" / "solution.csv", index=False, lineterminator="\n")
    direction = "Lower" if spec.metric in LOWER_IS_BETTER else "Higher"
    metric = _METRIC.format(
        classes=list(map(plain, classes)), metric=spec.metric, target=spec.target, direction=direction
    )
    # Kaggle inspects the annotations of score(), so they must be real classes and not strings.
    shared = Path(__file__).with_name("scorer.py").read_text(encoding="utf-8")
    shared = shared.replace("from __future__ import annotations\n\n", "")
    (folder / "host" / "metric.py").write_text(shared + metric, encoding="utf-8")
