"""Writes a new challenge folder."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from grader.display.blocks import Stamp
from grader.errors import Refusal
from grader.scoring.folder import Challenge
from grader.scoring.spec import Spec

if TYPE_CHECKING:
    import pandas as pd


def write_challenge(
    folder: str | Path, spec: Spec, train: pd.DataFrame, test: pd.DataFrame, about: str = ""
) -> Challenge:
    """Make a new challenge folder, whole or not at all.

    Both tables hold the target, and are written in the order given. `about` is Markdown for the
    participants' README.
    """
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} already exists and is not empty. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    weights = train[spec.weight] if spec.weight else None
    tables = {
        "public/train.csv": train,
        "public/test.csv": test.drop(columns=list(filter(None, [spec.target, spec.weight]))),
        "public/sample_submission.csv": test[[spec.id]].assign(
            **spec.prediction.constant(train[spec.target], weights)
        ),
        "private/solution.csv": test[list(filter(None, [spec.id, spec.target, spec.weight, spec.group]))],
    }
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "challenge")
        (draft / "public").mkdir(parents=True)
        (draft / "private").mkdir(mode=0o700)
        spec.write(draft / "challenge.toml")
        for name, table in tables.items():
            table.to_csv(draft / name, index=False, lineterminator="\n")
        (draft / "public" / "README.md").write_text(_readme(spec, about), encoding="utf-8")
        Challenge(draft).grade(draft / "public" / "sample_submission.csv")  # refuses a broken table
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    return Challenge(folder)


def _readme(spec: Spec, about: str) -> str:
    paragraphs = [
        f"# {spec.title}",
        f"**{Stamp(spec.data).text}.**",
        about.strip(),
        f"Learn from `train.csv`, and predict `{spec.target}` for every row of `test.csv`. Hand in a table "
        f"with the columns `{spec.id}` and `{spec.target}`, like `sample_submission.csv`. "
        f"Entries are ranked by {spec.titles[spec.metric]}.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
