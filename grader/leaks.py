"""Finds the columns of an organiser's table that would give the test targets away."""

import re

import numpy as np
import pandas as pd

from grader.errors import Refusal
from grader.spec import Kind


def refuse_leaks(
    train: pd.DataFrame, test: pd.DataFrame, target: str, own_id: str | None, kind: Kind
) -> None:
    """The frames' index is each row's place in the organiser's file."""
    both = pd.concat([train, test]).sort_index()
    truth = both[target]
    for name in both.columns.drop(target):
        column, numbers = both[name], pd.to_numeric(both[name], errors="coerce")
        if _copies(column, numbers, truth, kind):
            raise Refusal(
                f"The column {name} is the target {target} in another form.\nLeave it out: --drop {name!r}"
            )
        if name == own_id or _counts_rows(column):
            order = numbers if numbers.notna().all() else column.str.replace(r"\d+", _padded, regex=True)
            if _neighbours_tell(order, truth, both.index.isin(test.index), kind):
                fix = f"Use --drop {name!r} in place of --id" if name == own_id else f"Add --drop {name!r}"
                raise Refusal(
                    f"Neighbours in {name} have nearly the same {target}, so the training "
                    f"rows would give the test rows away.\n{fix}. For a time series, split with --time."
                )


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


def _counts_rows(column: pd.Series) -> bool:
    """1, 2, 3 or S001, S002, S003, in any order, and with some rows deleted."""
    if not (column.is_unique and column.str.fullmatch(r"[^\d.-]*-?\d{1,15}").all()):
        return False
    numbers = column.str.extract(r"(\d+)")[0].astype("int64")
    return bool(numbers.max() - numbers.min() < 5 * len(numbers))


def _copies(column: pd.Series, numbers: pd.Series, truth: pd.Series, kind: Kind) -> bool:
    """Even if rounded, in another unit, or with holes."""
    if (filled := column != "").mean() < 0.5:
        return False
    if kind == "regression":
        varied = numbers.nunique() > 2 and truth.nunique() > 2
        return bool(varied and abs(numbers.corr(truth)) > 0.9999)
    column, truth = column[filled], truth[filled]
    return 1 < column.nunique() == truth.nunique() == len(set(zip(column, truth, strict=True)))


def _neighbours_tell(order: pd.Series, truth: pd.Series, is_test: np.ndarray, kind: Kind) -> bool:
    """Whether copying from the training row just before, in this order, is far better than chance."""
    positions = np.argsort(order.to_numpy(), kind="stable")
    truth, is_test = truth.iloc[positions], is_test[positions]
    guess, actual = truth.where(~is_test).ffill().bfill()[is_test], truth[is_test]
    if guess.nunique() < 2 or actual.nunique() < 2:
        return False
    if kind == "regression":
        agreement = guess.corr(actual, method="spearman")
    else:  # Cohen's kappa
        chance = (guess.value_counts(normalize=True) * actual.value_counts(normalize=True)).sum()
        agreement = ((guess == actual).mean() - chance) / (1 - chance)
    return bool(agreement > min(0.8, max(0.3, 4 / np.sqrt(len(actual)))))
