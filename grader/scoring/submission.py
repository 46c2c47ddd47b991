"""Matches a submission's rows to the test rows by id. All of them, or it is refused."""

import csv
import io
import re
from collections import Counter
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.numbers import looks_rounded
from grader.reading.tables import Table, match_key, read_table
from grader.reading.time_formats import in_one_format
from grader.scoring.answers import AskedRows
from grader.scoring.spec import SIMULATED_ID_PREFIX

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]|$)")


def read_submission(submission: Any, asked: AskedRows) -> np.ndarray:
    """Predictions in the order of the asked ids, from a path, `Table`, DataFrame, Series, dict or array."""
    spec = asked.spec
    kind = asked.spec.prediction
    if isinstance(submission, str | PathLike):
        table = read_table(Path(submission).expanduser(), [spec.id, *kind.headings])
    elif isinstance(submission, Table):
        table = submission
    else:
        from grader.scoring.frames import as_table  # pandas is slow to import, and files do not need it

        table = as_table(submission, asked)
    ids = _id_column(table, asked)
    known = {"", "index", *map(match_key, [spec.id, spec.group, *spec.features])}
    spare = [
        title for title in table.header if match_key(title) not in known and not title.startswith("Unnamed: ")
    ]
    positions = None if ids == asked.ids else _positions(table, ids, asked)
    values = kind.read(table, spare)
    kind.refuse_faults(table, values)
    return values if positions is None else _in_test_order(table, values, positions, asked)


def as_csv(predicted: np.ndarray, asked: AskedRows) -> str:
    """The smallest file that `read_submission` reads as these predictions."""
    columns = {asked.spec.id: asked.ids, **asked.spec.prediction.to_columns(predicted)}
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue()


def _id_column(table: Table, asked: AskedRows) -> list[str]:
    if table.title_of(asked.spec.id) is None and not table.header[0]:
        # pandas writes an unnamed index under an empty header. Numbers there may be mere row numbers.
        first = table.text_at(0)
        if any(not cell.isdigit() and cell in asked.positions for cell in first):
            return first
    return table.require(asked.spec.id, "Rows are matched by id, never by position: copy it from test.csv.")


def _in_test_order(table: Table, values: np.ndarray, positions: np.ndarray, asked: AskedRows) -> np.ndarray:
    """A row may be repeated, if it says the same."""
    predicted = np.empty((len(asked.ids), *values.shape[1:]), values.dtype)
    predicted[positions] = values
    if len(values) == len(predicted):
        return predicted
    differs = (predicted[positions] != values).reshape(len(values), -1).any(axis=1)
    clashing = np.unique(positions[differs])
    if len(clashing):
        rows = np.asarray(table.rows)
        places = listing(
            f"{abbreviate(asked.ids[p])} (rows {listing(rows[positions == p])})" for p in clashing
        )
        raise Refusal(
            f"{table.name}: {counted(len(clashing), 'id has', 'ids have')} conflicting predictions: "
            f"{places}.\nKeep one row for each id."
        )
    return predicted


def _positions(table: Table, ids: list[str], asked: AskedRows) -> np.ndarray:
    """For each submitted row, its test row. Every test row is among them."""
    positions = np.fromiter(map(asked.positions.get, ids, repeat(-1)), dtype=np.intp, count=len(ids))
    for index in np.flatnonzero(positions < 0):  # an id 7 comes out of a column of floats as 7.0
        positions[index] = asked.positions.get(ids[index].removesuffix(".0"), -1)
    unmatched = np.flatnonzero(positions < 0)
    if len(unmatched):
        positions[unmatched] = _positions_as_times([ids[index] for index in unmatched], asked)
    strangers = np.flatnonzero(positions < 0)
    if len(strangers):
        raise _unknown_ids(table, ids, strangers.tolist(), asked)
    missing = np.flatnonzero(np.bincount(positions, minlength=len(asked.ids)) == 0)
    if len(missing):
        raise Refusal(
            f"{table.name}: {len(missing):,} of {len(asked.ids):,} test ids "
            f"{'is' if len(missing) == 1 else 'are'} missing: {listing(asked.ids[p] for p in missing)}.\n"
            "Did a dropna() remove them? Every row of test.csv needs a prediction."
        )
    return positions


def _positions_as_times(ids: list[str], asked: AskedRows) -> list[int]:
    """An id that is a time comes out of a spreadsheet, or of pandas, in another format. -1 for no match."""
    alike = in_one_format([*asked.ids, *ids])
    known = alike[: len(asked.ids)]
    counts = Counter(known)
    positions = {time: position for position, time in enumerate(known) if counts[time] == 1}
    return [positions.get(time, -1) for time in alike[len(asked.ids) :]]


def _unknown_ids(table: Table, ids: list[str], strangers: list[int], asked: AskedRows) -> Refusal:
    def refusal(indices: list[int], problem: str, fix: str) -> Refusal:
        places = listing(f'"{abbreviate(ids[index])}" in row {table.rows[index]}' for index in indices)
        return Refusal(
            f"{table.name}: {counted(len(indices), 'id is', 'ids are')} {problem}: {places}.\n{fix}"
        )

    empty = [index for index in strangers if not ids[index]]
    if empty:
        return refusal(empty, "empty", "Give each row its id, and delete rows of notes or totals.")
    training = asked.training_ids()
    trained = [index for index in strangers if ids[index] in training]
    # Among ids that lie close together, a rounded one may well be a training row's.
    if len(trained) < len(strangers) and _were_rounded([ids[index] for index in strangers], asked):
        return refusal(
            strangers,
            "rounded",
            "A spreadsheet, or a column of floats, cannot hold all the digits of such long ids. Write the "
            f"file as CSV from your program, with {asked.spec.id} copied from test.csv as text (dtype=str), "
            "and do not save it from a spreadsheet.",
        )
    if trained:
        return refusal(trained, "from train.csv", "Predict the rows of test.csv, and only those.")
    return refusal(strangers, "not in test.csv", _likely_cause(ids[strangers[0]], asked))


def _were_rounded(strangers: list[str], asked: AskedRows) -> bool:
    has_long_numbers = any(len(known) >= 12 and known.removeprefix("-").isdigit() for known in asked.ids)
    return has_long_numbers and all(map(looks_rounded, strangers))


def _likely_cause(stranger: str, asked: AskedRows) -> str:
    simulated = stranger.startswith(SIMULATED_ID_PREFIX)
    if simulated and asked.spec.data == "real":
        return f"These ids are of simulated data. Grade them with --challenge {asked.spec.name}-sim."
    if not simulated and asked.ids[0].startswith(SIMULATED_ID_PREFIX):
        return f"{asked.spec.name} is simulated, and its ids start with sim-. Is the file for the real data?"
    if _ISO_DATE.match(asked.ids[0]) and stranger[0].isdigit() and not _ISO_DATE.match(stranger):
        return (
            f"test.csv writes its times like {abbreviate(asked.ids[0])}. A spreadsheet rewrites them when it "
            "saves a CSV, so write the file from your program."
        )
    for known in asked.ids:
        if known.casefold() == stranger.casefold():
            return f"Ids are case-sensitive: test.csv has {abbreviate(known)}. Copy them unchanged."
        if known.lstrip("0") == stranger:
            return (
                f"Leading zeros were lost: test.csv has {abbreviate(known)}. "
                "Read ids as text, with dtype=str."
            )
    return (
        f"Copy the {asked.spec.id} column of this challenge's test.csv, and add no rows of notes or totals."
    )
