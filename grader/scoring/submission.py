"""Matches a submission's rows to the test rows by id. All of them, or it is refused."""

import re
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.labels import FROM_PROBABILITIES
from grader.reading.tables import Table, match_key, read_table
from grader.scoring.answers import AnswerKey, parse_targets
from grader.scoring.spec import SIMULATED_ID_PREFIX


def read_submission(submission: Any, key: AnswerKey) -> np.ndarray:
    """Predictions in the order of `key`, from a path, `Table`, DataFrame, Series, dict or array."""
    if isinstance(submission, str | PathLike):
        table = read_table(Path(submission).expanduser(), [key.spec.id, key.spec.target])
    elif isinstance(submission, Table):
        table = submission
    else:
        from grader.scoring.frames import as_table  # pandas is slow to import, and files do not need it

        table = as_table(submission, key)
    ids = _id_column(table, key)
    cells = _target_column(table, ids, key)
    positions = np.arange(len(ids)) if ids == key.ids else _positions(table, ids, key)
    values = parse_targets(table, ids, cells, key.spec)
    predicted = np.empty_like(key.truth)
    predicted[positions] = values
    if len(clashes := np.flatnonzero(predicted[positions] != values)):
        rows = np.asarray(table.rows)
        clashing = np.unique(positions[clashes])
        places = listing(f"{abbreviate(key.ids[p])} (rows {listing(rows[positions == p])})" for p in clashing)
        raise Refusal(
            f"{table.name}: {counted(len(clashing), 'id has', 'ids have')} conflicting predictions: "
            f"{places}.\nKeep one row for each id."
        )
    return predicted


def _id_column(table: Table, key: AnswerKey) -> list[str]:
    if table.column(key.spec.id) is None and not table.header[0]:
        # pandas writes an unnamed index under an empty header. Numbers there may be mere row numbers.
        first = table.text_at(0)
        if any(not cell.isdigit() and cell in key.positions for cell in first):
            return first
    return table.require(key.spec.id, "Rows are matched by id, never by position: copy it from test.csv.")


def _target_column(table: Table, ids: list[str], key: AnswerKey) -> list[str]:
    spec = key.spec
    if (cells := table.column(spec.target)) is not None:
        return cells
    known = {"", "index", *map(match_key, spec.features)}
    others = [
        (match_key(title), cells)
        for title, cells in zip(table.header, table.texts(), strict=True)
        if cells is not ids and match_key(title) not in known and not title.startswith("Unnamed: ")
    ]
    # Class names speak for themselves. Numbers need a title such as "prediction", or pandas' own 0.
    if len(others) == 1 and (
        spec.classes or re.search(rf"pred|hat|^[0y]$|{re.escape(match_key(spec.target))}", others[0][0])
    ):
        return others[0][1]
    if spec.classes and len(others) == len(spec.classes):
        raise Refusal(
            f"{table.name} has no {spec.target} column, but one column for each of the "
            f"{len(others)} classes, like probabilities.\n{FROM_PROBABILITIES}"
        )
    return table.require(spec.target)


def _positions(table: Table, ids: list[str], key: AnswerKey) -> np.ndarray:
    """For each submitted row, its test row. Every test row is among them."""
    positions = np.fromiter(map(key.positions.get, ids, repeat(-1)), dtype=np.intp, count=len(ids))
    for index in np.flatnonzero(positions < 0):  # an id 7 comes out of a column of floats as 7.0
        positions[index] = key.positions.get(ids[index].removesuffix(".0"), -1)
    if len(strangers := np.flatnonzero(positions < 0)):
        raise _unknown_ids(table, ids, strangers.tolist(), key)
    if len(missing := np.flatnonzero(np.bincount(positions, minlength=len(key.ids)) == 0)):
        raise Refusal(
            f"{table.name}: {len(missing):,} of {len(key.ids):,} test ids "
            f"{'is' if len(missing) == 1 else 'are'} missing: {listing(key.ids[p] for p in missing)}.\n"
            "Did a dropna() remove them? Every row of test.csv needs a prediction."
        )
    return positions


def _unknown_ids(table: Table, ids: list[str], strangers: list[int], key: AnswerKey) -> Refusal:
    def refusal(indices: list[int], problem: str, fix: str) -> Refusal:
        places = listing(f'"{abbreviate(ids[index])}" in row {table.rows[index]}' for index in indices)
        return Refusal(
            f"{table.name}: {counted(len(indices), 'id is', 'ids are')} {problem}: {places}.\n{fix}"
        )

    if empty := [index for index in strangers if not ids[index]]:
        return refusal(empty, "empty", "Give each row its id, and delete rows of notes or totals.")
    training = key.training_ids()
    if trained := [index for index in strangers if ids[index] in training]:
        return refusal(trained, "from train.csv", "Predict the rows of test.csv, and only those.")
    return refusal(strangers, "not in test.csv", _likely_cause(ids[strangers[0]], key))


def _likely_cause(stranger: str, key: AnswerKey) -> str:
    simulated = stranger.startswith(SIMULATED_ID_PREFIX)
    if simulated and key.spec.data == "real":
        return f"These ids are of simulated data. Grade them with --challenge {key.spec.name}-sim."
    if not simulated and key.ids[0].startswith(SIMULATED_ID_PREFIX):
        return f"{key.spec.name} is simulated, and its ids start with sim-. Is the file for the real data?"
    for known in key.ids:
        if known.casefold() == stranger.casefold():
            return f"Ids are case-sensitive: test.csv has {abbreviate(known)}. Copy them unchanged."
        if known.lstrip("0") == stranger:
            return (
                f"Leading zeros were lost: test.csv has {abbreviate(known)}. "
                "Read ids as text, with dtype=str."
            )
    return f"Copy the {key.spec.id} column of this challenge's test.csv, and add no rows of notes or totals."
