"""Makes a challenge from an organiser's own table."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from grader.authoring import leaks
from grader.authoring.writing import write_challenge
from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.numbers import parse_numbers
from grader.reading.tables import Table, match_key, read_table
from grader.scoring.folder import Challenge
from grader.scoring.spec import MAX_CLASSES, SIMULATED_ID_PREFIX, Spec

MIN_ROWS = 10
_MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", "-", "?"}
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_ERROR = re.compile(r"#N/A|#NAME\?|#[A-Z/0]+!|nan|NaN")
# Meant as a number, even if in a spelling that is then refused, such as (12.50) or 40%.
_NUMERIC = re.compile(
    r"[(€$£]?[+\-−]?(?:\d[\d,'’ \u00a0\u202f]*(?:\.[\d,]*)?|[1-9]\d{0,2}(?:\.\d{3})+[\d,]*|[.,]\d+)"
    r"(?:[eE][+-]?\d+)? ?[)%€-]?"
)


def challenge_from_table(
    folder: Path,
    path: Path,
    target: str,
    id: str | None = None,
    time: str | None = None,
    drop: Sequence[str] = (),
    kind: str | None = None,
    metric: str | None = None,
    test_size: float = 0.33,
    seed: int = 7,
    title: str | None = None,
    simulated: bool = False,
) -> Challenge:
    """Split at random, or with `time` into earlier and later rows. See `glitchlab new --help`."""
    table = read_table(path, [target, *filter(None, [id, time]), *drop])
    target, id, time = (name and _title_of(table, name) for name in (target, id, time))  # type: ignore[assignment]
    if target in (id, time):
        raise Refusal(f"{target} is the target, so it cannot also be the id or the time.")
    if len(table.rows) < MIN_ROWS or not 0 < test_size < 1:
        raise Refusal(f"A challenge needs {MIN_ROWS} rows or more, and a test size between 0 and 1.")
    last = [column[-1] for column in table.texts()]
    if total := [
        cell
        for cell, column in zip(last, table.texts(), strict=True)
        if _TOTAL.fullmatch(cell) and column.count(cell) == 1
    ]:
        raise Refusal(f'{table.name}: row {table.rows[-1]} is marked "{total[0]}". Delete that summary row.')
    unwanted = {target, id, *(_title_of(table, name) for name in drop)}
    # Nameless columns are row numbers that pandas or R wrote, and "id" is about to be replaced.
    features = [t for t in dict.fromkeys(table.header) if t not in unwanted and not _is_index(t, id)]
    if not features:
        raise Refusal(f"{table.name} has no column left to predict {target} from.")
    kind, targets = _targets(table, target, kind)
    # As one block of objects: pandas takes time for every column of its own type, in every chunk it writes.
    cells = np.array([_feature(table, name) for name in features], dtype=object)
    frame = pd.DataFrame(cells.T, columns=features, dtype=object, copy=False)
    frame[target] = targets

    # Whoever guesses the seed could undo a seeded shuffle, and a table is often sorted by its target.
    # So order and ids come from a hash of the whole table, which only the organiser has.
    digest = hashlib.sha256(repr((seed, table.texts())).encode()).digest()
    secret = np.random.RandomState(np.frombuffer(digest, "<u4"))
    prefix, id_name = SIMULATED_ID_PREFIX * simulated, id or ("row" if match_key(target) == "id" else "id")
    ids = _own_ids(table, id) if id else [f"{prefix}r{n:012x}" for n in _distinct(secret, len(frame))]
    frame.insert(0, id_name, ids)
    order, size = secret.permutation(len(frame)), math.ceil(test_size * len(frame))
    if time:
        times = _times(table, time)
        order = order[np.argsort(times[order], kind="stable")]
        is_test = times >= times[order[-size]]
    else:  # the rows that scikit-learn's train_test_split takes
        is_test = frame.index.isin(np.random.RandomState(seed).permutation(len(frame))[:size])
    if is_test.all():
        raise Refusal("No rows are left to train on. Use a smaller --test-size, or a time that varies more.")
    leaks.refuse_leaks(frame, is_test, target, id, kind)
    train, test = (frame.iloc[order[rows[order]]] for rows in (~is_test, is_test))

    spec = Spec(
        name=folder.resolve().name,
        title=title or f"Predict {target}",
        kind=kind,
        data="simulated" if simulated else "real",
        id=id_name,
        target=target,
        features=features,
        metric=metric or ("f1_macro" if kind == "classification" else "rmse"),
        classes=sorted(set(targets)) if kind == "classification" else [],
        split={"test_size": test_size}
        | ({"method": "time", "column": time} if time else {"method": "random", "seed": seed}),
    )
    task = write_challenge(folder, spec, train, test)
    sources = pd.DataFrame({"id": ids, "row_in_table": list(table.rows)})
    sources.to_csv(folder / "private" / "source_rows.csv", index=False)
    return task


def _title_of(table: Table, name: str) -> str:
    cells = table.require(name, "Check the spelling.")
    return next(title for title, column in zip(table.header, table.texts(), strict=True) if column is cells)


def _is_index(title: str, own_id: str | None) -> bool:
    return not title or title.startswith("Unnamed: ") or (own_id is None and match_key(title) == "id")


def _distinct(random: np.random.RandomState, count: int) -> np.ndarray:
    return pd.unique(random.randint(16**12, size=2 * count, dtype=np.int64))[:count]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells[:: 1 + len(cells) // 2000] if cell.casefold() not in _MISSING]
    return bool(values) and sum(map(bool, map(_NUMERIC.fullmatch, values))) >= 0.9 * len(values)


def _feature(table: Table, name: str) -> list[str]:
    """Text as it is, and numbers in one spelling, with holes left empty."""
    cells = table.require(name)
    if not _mostly_numbers(cells):
        return cells
    holes = list(compress(range(len(cells)), map(_MISSING.__contains__, map(str.casefold, cells))))
    filled = cells.copy()
    for hole in holes:
        filled[hole] = "0"
    try:
        numbers = parse_numbers(table, filled)
    except Refusal as refusal:
        raise Refusal(f"{refusal} Or leave the column out, with --drop {abbreviate(name)!r}.") from refusal
    if not all(cell.removeprefix("-").isdigit() for cell in filled):  # those stay: 007, or 20 digits
        spelled = ("%.15g " * len(numbers) % tuple(numbers.tolist())).split()
        # Most were spelled so already. Keeping those strings saves a quarter of the memory.
        filled = [old if old == new else new for old, new in zip(filled, spelled, strict=True)]
    for hole in holes:
        filled[hole] = ""
    return filled


def _targets(table: Table, name: str, kind: str | None) -> tuple[str, Sequence[str] | np.ndarray]:
    cells = table.require(name)
    _refuse_empty(table, name, cells)
    distinct = list(dict.fromkeys(cells))
    if broken := [row for row, cell in zip(table.rows, cells, strict=True) if _ERROR.fullmatch(cell)]:
        raise Refusal(
            f"{table.name}: {name} is an error value in row {listing(broken)}.\nCorrect or delete those rows."
        )
    codes = len(distinct) <= min(30, len(cells) / 5) and all(
        re.fullmatch(r"-?\d+(\.0)?", cell) for cell in distinct
    )
    if kind == "regression" or (kind is None and _mostly_numbers(cells) and not codes):
        return "regression", parse_numbers(table, cells)
    if not 2 <= len(distinct) <= MAX_CLASSES:
        found = counted(len(distinct), "different value")
        raise Refusal(f"{table.name}: {name} has {found}, and a classification needs 2 to {MAX_CLASSES}.")
    keys = Counter(map(match_key, distinct))
    if kind is None and (
        alike := sorted((cell for cell in distinct if keys[match_key(cell)] > 1), key=match_key)
    ):
        raise Refusal(
            f"{table.name}: some classes differ only in case or spacing: {listing(alike, 6)}.\n"
            "Spell each class one way. If they really differ, add --kind classification."
        )
    return "classification", [cell.removesuffix(".0") for cell in cells] if codes else cells


def _refuse_empty(table: Table, name: str, cells: list[str]) -> None:
    if empty := [row for row, cell in zip(table.rows, cells, strict=True) if not cell]:
        raise Refusal(
            f"{table.name}: {name} is empty in row {listing(empty)}.\nFill those cells, or delete the rows."
        )


def _own_ids(table: Table, name: str) -> list[str]:
    cells = table.require(name)
    _refuse_empty(table, name, cells)
    if repeated := [cell for cell, count in Counter(cells).items() if count > 1]:
        raise Refusal(
            f"{table.name}: {name} repeats {listing(repeated)}.\nLeave out --id, and ids are made for you."
        )
    return cells


def _times(table: Table, name: str) -> np.ndarray:
    cells = table.require(name)
    _refuse_empty(table, name, cells)
    if _mostly_numbers(cells) and not all(re.fullmatch(r"[01]?\d\.(19|20)\d\d", cell) for cell in cells):
        return parse_numbers(table, cells)  # but not 01.2020, which is a month
    times = pd.to_datetime(pd.Series(cells), format="ISO8601", utc=True, errors="coerce")
    if len(bad := np.flatnonzero(times.isna())):
        raise Refusal(
            f'{table.name}: "{abbreviate(cells[bad[0]])}" in row {table.rows[bad[0]]} is not an ISO time.\n'
            "Write times year first, as in 2024-03-08 17:41, so that day and month cannot be confused."
        )
    return times.astype("int64").to_numpy()
