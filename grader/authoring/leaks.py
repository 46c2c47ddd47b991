"""Finds the columns of an organiser's table that would give the test targets away."""

import re

import numpy as np
import pandas as pd

from grader.errors import Refusal

_COUNTER = re.compile(r"[^\d.-]*-?(\d{1,15})")


def refuse_leaks(
    frame: pd.DataFrame, is_test: np.ndarray, target: str, own_id: str | None, kind: str
) -> None:
    """`frame` is in the order of the organiser's file, and holds text in every column but the target."""
    truth, others = frame[target], frame.drop(columns=target)
    copies = _same_numbers if kind == "regression" else _same_classes
    targets = truth.to_numpy()
    for name, column in zip(others, others.to_numpy(dtype=object).T, strict=True):
        # Even a column with holes may be a copy.
        if (filled := column != "").mean() >= 0.5 and copies(column[filled], targets[filled]):
            raise Refusal(
                f"The column {name} is the target {target} in another form.\nLeave it out: --drop {name!r}"
            )
        if (name == own_id or _counts_rows(column)) and _neighbours_tell(column, truth, is_test, kind):
            fix = f"Use --drop {name!r} in place of --id" if name == own_id else f"Add --drop {name!r}"
            raise Refusal(
                f"Neighbours in {name} have nearly the same {target}, so the training "
                f"rows would give the test rows away.\n{fix}. For a time series, split with --time."
            )


def _counts_rows(column: np.ndarray) -> bool:
    """1, 2, 3 or S001, S002, S003, in any order, and with some rows deleted."""
    numbers = []
    for cell in column:
        if not (match := _COUNTER.fullmatch(cell)):
            return False
        numbers.append(int(match[1]))
    return max(numbers) - min(numbers) < 5 * len(numbers) and len(set(column)) == len(column)


def _same_numbers(column: np.ndarray, truth: np.ndarray) -> bool:
    """Even if rounded, or in another unit."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    pairs = np.array([numbers, truth])[:, np.isfinite(numbers)]
    varied = all(len(pd.unique(values)) > 2 for values in pairs)
    return varied and bool(abs(np.corrcoef(pairs)[0, 1]) > 0.9999)


def _same_classes(column: np.ndarray, truth: np.ndarray) -> bool:
    """Whether each value of the column stands for one class, and each class has one value."""
    names: dict[str, str] = {}
    agree = all(names.setdefault(label, cell) == cell for cell, label in zip(column, truth, strict=True))
    return agree and 1 < len(names) == len(set(names.values()))


def _neighbours_tell(column: np.ndarray, truth: pd.Series, is_test: np.ndarray, kind: str) -> bool:
    """Whether copying from the training row just before, in the column's order, is far better than chance."""
    order = pd.to_numeric(column, errors="coerce")
    if pd.isna(order).any():
        order = np.array(
            [re.sub(r"\d+", lambda digits: digits[0].zfill(20), cell) for cell in column], object
        )
    positions = np.argsort(order, kind="stable")
    truth, is_test = truth.iloc[positions], is_test[positions]
    guess, actual = truth.where(~is_test).ffill().bfill()[is_test], truth[is_test]
    if guess.nunique() < 2 or actual.nunique() < 2:
        return False
    if kind == "regression":  # Spearman's correlation
        agreement = guess.rank().corr(actual.rank())
    else:  # Cohen's kappa
        chance = (guess.value_counts(normalize=True) * actual.value_counts(normalize=True)).sum()
        agreement = ((guess == actual).mean() - chance) / (1 - chance)
    return bool(agreement > min(0.8, max(0.3, 4 / np.sqrt(len(actual)))))
