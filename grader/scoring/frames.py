"""Turns a DataFrame, Series or array into the same text table that a file gives."""

from typing import Any

import numpy as np
import pandas as pd

from grader.errors import Refusal
from grader.reading.labels import FROM_PROBABILITIES
from grader.reading.tables import Table, cell_text, match_key
from grader.scoring.answers import AnswerKey

NAME = "The submission"


def as_table(submission: Any, key: AnswerKey) -> Table:
    """Rows are numbered from 0, as in Python."""
    spec = key.spec
    if isinstance(submission, dict):
        submission = pd.DataFrame(submission) if spec.id in submission else pd.Series(submission)
    if isinstance(submission, pd.Series):
        if _is_bare(submission, key):
            return _from_array(submission.to_numpy(), key)
        submission = submission.rename(spec.target).rename_axis(spec.id).reset_index()
    if not isinstance(submission, pd.DataFrame):
        return _from_array(submission, key)
    header = [str(title) for title in submission.columns]
    columns = [_texts(submission.iloc[:, index]) for index in range(len(header))]
    if match_key(spec.id) not in map(match_key, header):
        header.insert(0, str(submission.index.name or ""))
        columns.insert(0, _texts(submission.index.to_flat_index().to_series()))
    return Table(NAME, header, columns, range(len(submission)))


def _texts(column: pd.Series) -> list[str]:
    if isinstance(column.dtype, pd.StringDtype):
        return list(map(str.strip, column.to_numpy(dtype=object, na_value="")))
    return list(map(cell_text, column.astype(object).where(column.notna(), None)))


def _is_bare(series: pd.Series, key: AnswerKey) -> bool:
    """Whether a Series has only pandas' row numbers for an index, and so is an array."""
    if series.index.name is not None or not series.index.equals(pd.RangeIndex(len(series))):
        return False
    numbers = list(map(str, range(len(series))))
    if numbers != key.ids and all(number in key.positions for number in numbers):
        raise Refusal(
            f"{NAME} is indexed 0, 1, 2, …, which could be row numbers or this challenge's ids.\n"
            f'Pass a DataFrame with the columns "{key.spec.id}" and "{key.spec.target}".'
        )
    return True


def _from_array(submission: Any, key: AnswerKey) -> Table:
    values = np.asarray(submission, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 0:
        raise Refusal(
            f"{NAME} is of type {type(submission).__name__}, which holds no predictions.\n"
            "Pass a file name, a DataFrame, a Series or the array that model.predict() returns."
        )
    if values.shape != key.truth.shape:
        fix = "Predict every row of the test table, in its order."
        raise Refusal(
            f"{NAME} has the shape {values.shape}, but there are {len(key.ids):,} test rows, with one "
            f"prediction each.\n{FROM_PROBABILITIES if values.ndim > 1 and key.spec.classes else fix}"
        )
    columns = [key.ids, _texts(pd.Series(values))]
    return Table(NAME, [key.spec.id, key.spec.target], columns, range(len(values)))
