"""Turns a DataFrame, Series or array into the same table that a file gives."""

from typing import Any

import numpy as np
import pandas as pd

from grader.errors import Refusal
from grader.reading.tables import Table, cell_text, match_key
from grader.scoring.answers import AskedRows

NAME = "The submission"


def as_table(submission: Any, asked: AskedRows) -> Table:
    """Rows are numbered from 0, as in Python."""
    spec = asked.spec
    if isinstance(submission, dict):
        submission = pd.DataFrame(submission) if spec.id in submission else pd.Series(submission)
    if isinstance(submission, pd.Series):
        if _is_bare(submission, asked):
            return _from_array(submission.to_numpy(), asked)
        title = submission.name if str(submission.name) in spec.prediction.columns else spec.target
        submission = submission.rename(title).rename_axis(spec.id).reset_index()
    if not isinstance(submission, pd.DataFrame):
        return _from_array(submission, asked)
    if match_key(spec.id) not in (match_key(str(title)) for title in submission.columns):
        index = submission.index
        submission = submission.reset_index(drop=True)
        submission.insert(0, str(index.name or ""), index.to_flat_index(), allow_duplicates=True)
    return from_frame(submission, NAME)


def as_rows(predictions: Any) -> np.ndarray:
    """An array with an entry for each row. A table of several named columns keeps their names, in dicts."""
    is_table = isinstance(predictions, pd.DataFrame) and predictions.shape[1] > 1
    if is_table and not isinstance(predictions.columns, pd.RangeIndex):
        return np.array(predictions.to_dict("records"))
    return np.asarray(predictions)


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    columns = [_cells(column) for _, column in frame.items()]
    return Table(name, [str(title) for title in frame.columns], columns, range(len(frame)))


def _cells(column: pd.Series) -> list[str] | np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return column.to_numpy()
    if isinstance(column.dtype, pd.StringDtype):
        return list(map(str.strip, column.to_numpy(dtype=object, na_value="").tolist()))
    return list(map(cell_text, column.astype(object).where(column.notna(), None)))


def _is_bare(series: pd.Series, asked: AskedRows) -> bool:
    """Whether a Series has only pandas' row numbers for an index, and so is an array."""
    if series.index.name is not None or not series.index.equals(pd.RangeIndex(len(series))):
        return False
    numbers = list(map(str, range(len(series))))
    if numbers != asked.ids and all(number in asked.positions for number in numbers):
        raise Refusal(
            f"{NAME} is indexed 0, 1, 2, …, which could be row numbers or this challenge's ids.\n"
            f'Pass a DataFrame with the columns "{asked.spec.id}" and "{asked.spec.target}".'
        )
    return True


def _from_array(submission: Any, asked: AskedRows) -> Table:
    rows = len(asked.ids)
    if isinstance(submission, tuple) and all(np.shape(part) == (rows,) for part in submission):
        submission = np.column_stack(submission)  # as predict(X, return_std=True) gives them
    values = submission if isinstance(submission, np.ndarray) else np.asarray(submission, dtype=object)
    if values.ndim == 0:
        raise Refusal(
            f"{NAME} is of type {type(submission).__name__}, which holds no predictions.\n"
            "Pass a file name, a DataFrame, a Series or the array that model.predict() returns."
        )
    if len(values) != rows:
        raise Refusal(
            f"{NAME} has the shape {values.shape}, but there are {rows:,} test rows.\n"
            "Predict every row of the test table, in its order."
        )
    if values.ndim == 1 and all(isinstance(row, dict) for row in values):  # which name their own columns
        named = pd.DataFrame(values.tolist())
        if match_key(asked.spec.id) not in (match_key(str(title)) for title in named.columns):
            named.insert(0, asked.spec.id, asked.ids)
        return from_frame(named, NAME)
    columns = asked.spec.prediction.from_array(values)
    cells = [_cells(pd.Series(column).infer_objects()) for column in columns.values()]
    return Table(NAME, [asked.spec.id, *columns], [asked.ids, *cells], range(rows))
