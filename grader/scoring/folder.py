"""A challenge is a folder: challenge.toml, public/ and private/."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.display import data_in_use
from grader.display.blocks import Block, Displayable, Grid, Heading, Stamp
from grader.errors import Refusal, listing
from grader.reading.tables import read_table
from grader.scoring.answers import AnswerKey, parse_targets
from grader.scoring.ranking import Ranking, rank
from grader.scoring.report import Report, score_predictions
from grader.scoring.score import on_all_cores
from grader.scoring.spec import Spec
from grader.scoring.submission import read_submission

if TYPE_CHECKING:
    import pandas as pd


class Challenge(Displayable):
    """An opened challenge folder: its tables, and the grader for its test rows."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        if not (self.folder / "challenge.toml").is_file():
            raise Refusal(f"{folder} is not a challenge folder: it has no challenge.toml.")
        self.spec = Spec.read(self.folder / "challenge.toml")
        data_in_use.record(self.spec.data)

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
        return [Heading(spec.title), Stamp(spec.data), Grid(["Challenge", spec.name], rows)]
