"""Divides an organiser's rows into training and test rows, and puts each part in the order to publish."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.authoring.columns import is_text
from grader.authoring.examples import Examples
from grader.authoring.options import TEST_SIZE
from grader.errors import Refusal, counted, listing
from grader.scoring.units import codes_of

_MOST_LEFT_OUT = 0.2


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray
    """Positions among the examples, in the order of train.csv and test.csv."""
    description: dict[str, Any]
    """For challenge.toml."""
    notes: list[str]


def secret_of(examples: Examples) -> np.random.RandomState:
    """Random numbers that only the holder of the whole table can repeat.

    Whoever guesses the seed could undo a seeded shuffle, and a table is often sorted by its target.
    """
    digest = hashlib.sha256(str(examples.options.seed).encode())
    for column in examples.columns.values():
        digest.update("\0".join(column.tolist()).encode() if is_text(column) else column.tobytes())
    return np.random.RandomState(np.frombuffer(digest.digest(), "<u4"))


def secret_names(secret: np.random.RandomState, prefix: str, count: int) -> np.ndarray:
    """That many different names, which say nothing about what they name."""
    while True:
        numbers = secret.randint(16**12, size=count, dtype=np.int64)
        if np.diff(np.sort(numbers)).all():
            return np.array([f"{prefix}{number:012x}" for number in numbers.tolist()], dtype=object)


def split_examples(examples: Examples, secret: np.random.RandomState) -> Split:
    options = examples.options
    share = options.test_size or TEST_SIZE
    size = math.ceil(share * len(examples))
    groups = np.arange(len(examples)) if examples.groups is None else codes_of(examples.groups)
    description: dict[str, Any] = {"method": "group" if options.group else "random"}
    order = secret.permutation(len(examples))
    if examples.times is not None:
        description = {"method": "time", "column": options.time}
        order = order[np.argsort(examples.times[order], kind="stable")]

    notes = []
    if options.test:
        is_test = examples.given_as_test
        is_train = ~is_test
        _refuse_shared(examples, is_test)
        if examples.times is not None and examples.times[is_test].min() <= examples.times[is_train].max():
            notes.append("Some test rows are no later than the last training row, so this is no forecast.")
    elif examples.times is not None:
        is_train, is_test = _by_time(examples.times, groups, size)
        description["test_size"] = share
        notes += _left_out(examples, ~is_train & ~is_test)
    else:
        is_test = _at_random(groups, size, options.seed)
        is_train = ~is_test
        description |= {"test_size": share, "seed": options.seed}
    if not is_train.any():
        raise Refusal(
            "No rows are left to train on. Use a smaller --test-size, or a time or group that varies more."
        )
    return Split(order[is_train[order]], order[is_test[order]], description, notes)


def _at_random(groups: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Whole groups with about `size` rows. With one row in each, those that `train_test_split` takes."""
    sizes = np.bincount(groups)
    drawn = np.random.RandomState(seed).permutation(len(sizes))
    taken = 1 + np.abs(np.cumsum(sizes[drawn]) - size).argmin()
    is_taken = np.zeros(len(sizes), dtype=bool)
    is_taken[drawn[:taken]] = True
    return is_taken[groups]


def _by_time(times: np.ndarray, groups: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are before the cut, and which are in the groups that start at it or later."""
    group_starts = np.full(groups.max() + 1, np.inf)
    np.minimum.at(group_starts, groups, times)
    starts = group_starts[groups]
    cut = np.sort(starts)[-size]
    if cut == starts.min() and (starts > cut).any():  # the first group reaches into the wanted share
        cut = starts[starts > cut].min()
    return times < cut, starts >= cut


def _left_out(examples: Examples, left_out: np.ndarray) -> list[str]:
    """Late rows of early groups fit neither side: they share a group with one, and a time with the other."""
    if examples.groups is None or not left_out.any():
        return []
    rows = counted(int(left_out.sum()), "row")
    names = listing(dict.fromkeys(examples.groups[left_out].tolist()))
    problem = (
        f"in a {examples.options.group} that starts before the test period and goes on into it ({names})"
    )
    if left_out.mean() > _MOST_LEFT_OUT:
        raise Refusal(
            f"The groups overlap too much in time, with {rows} {problem}.\nUse --group or --time alone."
        )
    return [f"Left out: {rows} {problem}."]


def _refuse_shared(examples: Examples, is_test: np.ndarray) -> None:
    options = examples.options
    for name, fix in [
        (options.id, "Delete those rows from one. If they are different rows, use --drop in place of --id."),
        (options.group, "Move each group wholly to one table, or rename those that only share a name."),
    ]:
        if name:
            column = examples.columns[name]
            shared = sorted(set(column[is_test].tolist()) & set(column[~is_test].tolist()))
            if shared:
                raise Refusal(f"Both tables have the {name} {listing(shared)}.\n{fix}")
