"""A challenge is a folder: challenge.toml, public/ and private/."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.display import data_in_use
from grader.display.blocks import Block, Displayable, Grid, Heading, Stamp
from grader.errors import Refusal, listing
from grader.reading.tables import read_table
from grader.scoring.answers import AnswerKey, AskedRows
from grader.scoring.folds import Fold, make_folds
from grader.scoring.ranking import Ranking, rank
from grader.scoring.report import Report, score_predictions
from grader.scoring.spec import Spec
from grader.scoring.submission import read_submission

if TYPE_CHECKING:
    import pandas as pd


class Challenge(Displayable):
    """An opened challenge folder: its tables, and the grader for its test rows.

    Parameters
    ----------
    folder : str or Path
        The folder that holds challenge.toml, or its public/ alone, which can cross-validate but not grade.

    Attributes
    ----------
    spec : Spec
        What challenge.toml says: the target, the classes, the metric and so on.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> task = open_challenge("glitches-sim")
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> columns = ["peakFreq", "snr", "duration"]
    >>> tree = DecisionTreeClassifier(max_depth=6).fit(task.train[columns], task.train["label"])
    >>> report = task.grade(tree.predict(task.test[columns]))
    >>> report.metrics["f1_micro"].value > 0.6
    True
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        self.public = self.folder / "public" if (self.folder / "public").is_dir() else self.folder
        """Where the tables and any attached files are. A participant may have that folder alone."""
        definitions = [place / "challenge.toml" for place in (self.folder, self.public)]
        found = [path for path in definitions if path.is_file()]
        if not found:
            raise Refusal(f"{folder} is not a challenge folder: it has no challenge.toml.")
        self.spec = Spec.read(found[0])
        data_in_use.record(self.spec.data)

    @property
    def data(self) -> str:
        """Whether the rows are "real" or "simulated"."""
        return self.spec.data

    @property
    def features(self) -> list[str]:
        """The names of the columns that a model may use."""
        return list(self.spec.features)

    @property
    def train(self) -> pd.DataFrame:
        """The training rows, with the target. A fresh copy on each use."""
        return self._public("train.csv")

    @property
    def test(self) -> pd.DataFrame:
        """The test rows, without the target. A fresh copy on each use."""
        return self._public("test.csv")

    @property
    def files(self) -> dict[str, Path]:
        """What participants get, by its path in public/. A link could lead to private/, so none counts."""
        root = self.public.resolve()
        found = {
            path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if path.is_file()
        }
        return {
            name: path for name, path in found.items() if path.resolve() == path and "/." not in f"/{name}"
        }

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
            return {name: pd.read_csv(self.public / name, low_memory=False, **options) for name in names}

        given = {self.spec.id, self.spec.target} if self.spec.classes else {self.spec.id}
        tables = read(given)
        # A column that is text in one table is text in both, even if the other leaves it empty.
        train, test = (set(table.select_dtypes(exclude="number")) - given for table in tables.values())
        return tables if train == test else read(given | train | test)

    @cached_property
    def asked(self) -> AskedRows:
        """What a submission is checked against. Its `ids` are those of test.csv, in that order."""
        ids = _ids_in(self.public / "test.csv", self.spec.id)
        return AskedRows(
            self.spec, ids, training_ids=lambda: set(_ids_in(self.public / "train.csv", self.spec.id))
        )

    @cached_property
    def key(self) -> AnswerKey:
        """The answers in the order of test.csv, whatever that of private/solution.csv."""
        spec = self.spec
        path = self.folder / "private" / "solution.csv"
        if not path.is_file():
            raise Refusal(
                f"{self.folder} has no private/solution.csv, so only its organiser can grade.\n"
                "To score a model on the training rows, use `glitchlab run MODEL --cv`."
            )
        table = read_table(path, [spec.id, spec.target])
        asked = self.asked
        ids = table.require(spec.id)
        if not ids or len(set(ids)) < len(ids) or (ids != asked.ids and sorted(ids) != sorted(asked.ids)):
            raise Refusal(f"{path} must hold each id of test.csv exactly once. Put the old ids back.")
        order = (
            np.arange(len(ids)) if ids == asked.ids else np.argsort([asked.positions[each] for each in ids])
        )
        key = AnswerKey.from_table(spec, table, order, asked)
        return replace(key, metric_file=path.with_name(spec.metric_file)) if spec.metric_file else key

    def grade(self, submission: Any, name: str | None = None) -> Report:
        """Score predictions for all the test rows.

        Parameters
        ----------
        submission : path, DataFrame, Series or array
            A file or DataFrame with the id and the target, a Series indexed by id, or an array in the order
            of `test`. Probabilities have a column for each class, and error bars the columns of the target
            and `sigma`.
        name : str, optional
            What the report calls it. By default, the file's name.

        Returns
        -------
        Report
        """
        default = Path(submission).name if isinstance(submission, str | PathLike) else "submission"
        return score_predictions(self.key, read_submission(submission, self.key), name or default)

    def submit(self, predictions: Any) -> Displayable:
        """Hand in `predictions`, in any form that `grade` takes.

        A hosted event returns a receipt. Where the answers are on this machine, it returns the `Report`.
        """
        return self.grade(predictions)

    def rank(self, submissions: Mapping[str, Any]) -> Ranking:
        """A `Ranking` of `submissions`, a dict by name. One that is refused stops none of the others."""
        key = self.key
        reports = []
        refused = {}
        for name, submission in submissions.items():
            try:
                reports.append(score_predictions(key, read_submission(submission, key), name))
            except Refusal as refusal:
                reason = str(refusal)
                if isinstance(submission, Path) and reason.startswith(
                    (f"{submission.name}:", f"{submission.name} ")
                ):
                    reason = name + reason.removeprefix(submission.name)
                refused[name] = reason if reason.startswith(name) else f"{name}: {reason}"
        return rank(key.spec, reports, refused)

    @cached_property
    def _training_key(self) -> AnswerKey:
        from grader.scoring.frames import from_frame

        # The organiser's own metric is run only where it is kept.
        metric_file = self.folder / "private" / self.spec.metric_file
        spec = self.spec if metric_file.is_file() else self.spec.without_own_metric()
        columns = [name for name in (spec.id, spec.target, spec.weight, spec.group) if name]
        table = from_frame(self._tables["train.csv"][list(dict.fromkeys(columns))], "train.csv")
        key = AnswerKey.from_table(
            spec, table, np.arange(len(table.rows)), AskedRows(spec, table.require(spec.id))
        )
        return replace(key, metric_file=metric_file) if spec.metric_file else key

    def folds(self, count: int = 5) -> list[Fold]:
        """Divide `train` for cross-validation, as the test rows were divided from it.

        A group is never on both sides. In a time series, each fold predicts rows later than it fits.

        Parameters
        ----------
        count : int
            How many folds.

        Returns
        -------
        list of (array, array)
            For each fold, the positions of the rows to fit and of those to predict. scikit-learn's `cv=`
            takes it.
        """
        return make_folds(self.spec, self._training_key.units, count)

    def grade_folds(self, predictions: Sequence[Any], name: str = "cross-validation") -> Report:
        """Score a cross-validation on the training rows. It needs no answers to the test rows.

        Parameters
        ----------
        predictions : list of arrays or DataFrames
            One for each of `folds()`, with a prediction for each row that the fold holds out, in that order.
            Several columns of a DataFrame are told apart by their names.
        name : str
            What the report calls it.

        Returns
        -------
        Report

        Examples
        --------
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> from challenge import open_challenge
        >>> task = open_challenge("glitches-sim")
        >>> X = task.train[["peakFreq", "snr", "duration"]]
        >>> y = task.train["label"]
        >>> by_fold = []
        >>> for fitted, held_out in task.folds():
        ...     tree = DecisionTreeClassifier().fit(X.iloc[fitted], y.iloc[fitted])
        ...     by_fold.append(tree.predict(X.iloc[held_out]))
        >>> task.grade_folds(by_fold).metrics["f1_micro"].value > 0.6
        True
        """
        from grader.scoring.frames import as_rows

        predicted_rows = np.concatenate([rows for _, rows in self.folds(len(predictions))])
        if len(predicted_rows) != sum(map(len, predictions)):
            raise Refusal("Give one array for each of task.folds(), with a prediction for each of its rows.")
        keep = np.zeros(len(self._training_key.ids), dtype=bool)
        keep[predicted_rows] = True
        key = self._training_key.subset(keep)
        in_order = np.concatenate([as_rows(each) for each in predictions])[np.argsort(predicted_rows)]
        return score_predictions(key, read_submission(in_order, key), name, "held-out training row")

    def blocks(self) -> list[Block]:
        spec = self.spec
        rows = [
            ["Predict", spec.target + (f", one of {len(spec.classes)} classes" if spec.classes else "")],
            ["Features", listing(spec.features, 8)],
            ["Rows", f"{len(self.train):,} to train on, {len(self.test):,} to predict"],
            ["Ranked by", spec.titles[spec.metric]],
        ]
        rows += [
            [role, column]
            for role, column in [("Grouped by", spec.group), ("Weighted by", spec.weight)]
            if column
        ]
        return [Heading(spec.title), Stamp(spec.data), Grid(["Challenge", spec.name], rows)]


def _ids_in(path: Path, column: str) -> list[str]:
    """One column of a table that the kit wrote, without the time that the others would take."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            position = next(csv.reader(file)).index(column)
            cells = np.loadtxt(file, object, None, ",", usecols=position, ndmin=1, quotechar='"')
    except (OSError, ValueError, StopIteration) as error:
        raise Refusal(f"{path} is missing, or no longer as it was made. Restore it.") from error
    return list(map(str.strip, cells.tolist()))
