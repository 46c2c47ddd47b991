"""A challenge is a folder: challenge.toml, public/ and private/."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.answers import AnswerKey, parse_targets
from grader.display import Block, Displayable, Grid, Heading, Origin
from grader.errors import Refusal, listing
from grader.ranking import Ranking, rank
from grader.report import Report, score_predictions
from grader.score import on_all_cores
from grader.spec import Spec
from grader.submission import read_submission
from grader.tables import read_table

if TYPE_CHECKING:
    import pandas as pd


class Challenge(Displayable):
    """An opened challenge folder: its tables, and the grader for its test rows."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        if not (self.folder / "challenge.toml").is_file():
            raise Refusal(f"{folder} is not a challenge folder: it has no challenge.toml.")
        self.spec = Spec.read(self.folder / "challenge.toml")

    @property
    def data(self) -> str:
        """Whether the rows are "real" or "simulated"."""
        return self.spec.data

    @property
    def features(self) -> list[str]:
        return list(self.spec.features)

    @property
    def train(self) -> pd.DataFrame:
        """The training rows, with the target. A fresh copy on each use."""
        return self._public("train.csv")

    @property
    def test(self) -> pd.DataFrame:
        """The test rows, without the target. A fresh copy on each use."""
        return self._public("test.csv")

    def _public(self, name: str) -> pd.DataFrame:
        frame = self._tables[name].copy()
        frame.attrs["data"] = self.data
        return frame

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        import pandas as pd

        def read(text: set[str]) -> dict[str, pd.DataFrame]:
            options = {"dtype": dict.fromkeys(text, "str"), "keep_default_na": False, "na_values": [""]}
            names = ["train.csv", "test.csv"]
            return {
                name: pd.read_csv(self.folder / "public" / name, low_memory=False, **options)
                for name in names
            }

        given = {self.spec.id, self.spec.target} if self.spec.classes else {self.spec.id}
        tables = read(given)
        # A column that is text in one table is text in both, even if the other leaves it empty.
        train, test = (set(table.select_dtypes(exclude="number")) - given for table in tables.values())
        return tables if train == test else read(given | train | test)

    @cached_property
    def key(self) -> AnswerKey:
        spec, path = self.spec, self.folder / "private" / "solution.csv"
        if not path.is_file():
            raise Refusal(f"{self.folder} has no private/solution.csv, so only its organiser can grade.")
        table = read_table(path, [spec.id, spec.target])
        ids = table.require(spec.id)
        key = AnswerKey(
            spec, ids, parse_targets(table, ids, table.require(spec.target), spec), self._training_ids
        )
        if not ids or len(set(ids)) < len(ids):
            raise Refusal(f"{path} must hold each test id exactly once. Make the challenge again.")
        return key

    def _training_ids(self) -> set[str]:
        return set(self.train[self.spec.id])

    def grade(self, submission: Any, name: str | None = None) -> Report:
        """Score a CSV, TSV or xlsx file, a DataFrame, a Series indexed by id, or an array in test order."""
        default = Path(submission).name if isinstance(submission, str | PathLike) else "submission"
        return score_predictions(self.key, read_submission(submission, self.key), name or default)

    def rank(self, submissions: Mapping[str, Any]) -> Ranking:
        """Grade several submissions, given by name. One that is refused stops none of the others."""
        key, read, refused = self.key, {}, {}
        for name, submission in submissions.items():
            try:
                read[name] = read_submission(submission, key)
            except Refusal as refusal:
                refused[name] = str(refusal) if str(refusal).startswith(name) else f"{name}: {refusal}"
        return rank(
            key.spec, on_all_cores(lambda name: score_predictions(key, read[name], name), read), refused
        )

    def blocks(self) -> list[Block]:
        spec = self.spec
        rows = [
            ["Predict", spec.target + (f", one of {len(spec.classes)} classes" if spec.classes else "")],
            ["Features", listing(spec.features, 8)],
            ["Rows", f"{len(self.train):,} to train on, {len(self.test):,} to predict"],
            ["Ranked by", spec.titles[spec.metric]],
        ]
        return [Heading(spec.title), Origin(spec.data), Grid(["Challenge", spec.name], rows)]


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
    targets = train[spec.target]
    baseline = targets.mode().iloc[0] if spec.classes else targets.mean()
    tables = {
        "public/train.csv": train,
        "public/test.csv": test.drop(columns=spec.target),
        "public/sample_submission.csv": test[[spec.id]].assign(**{spec.target: baseline}),
        "private/solution.csv": test[[spec.id, spec.target]],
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
        f"**{Origin(spec.data).text}.**",
        about.strip(),
        f"Learn from `train.csv`, and predict `{spec.target}` for every row of `test.csv`. Hand in a table "
        f"with the columns `{spec.id}` and `{spec.target}`, like `sample_submission.csv`. "
        f"Entries are ranked by {spec.titles[spec.metric]}.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
