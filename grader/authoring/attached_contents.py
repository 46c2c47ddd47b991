"""Looks inside the files that an organiser attaches, for the answers."""

import tarfile
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from grader.authoring.columns import texts
from grader.authoring.examples import Examples
from grader.authoring.leaks import Suspect
from grader.authoring.skill import Answers
from grader.errors import Refusal, abbreviate
from grader.reading.damage import refusing
from grader.reading.limits import MAX_OWN_BYTES
from grader.reading.tables import read_table

_TABLES = {".csv", ".tsv", ".txt", ".dat", ".gz", ".xlsx", ".parquet", ".pq", ".root"}
_MOST_VALUES_CHECKED = 200
"""For each row. An entry with more is a picture or a signal, and no list of answers."""


def read_arrays(file: Path) -> dict[str, np.ndarray]:
    """Those of an .npz by name, the one of an .npy under "", and none of any other file."""
    with refusing(
        f"{abbreviate(file.name)} is damaged, or holds Python objects. Save plain arrays with NumPy."
    ):
        if file.suffix.lower() == ".npy":
            return {"": np.load(file, mmap_mode="r")}
        if file.suffix.lower() == ".npz":
            with np.load(file) as archive:
                return dict(archive)
    return {}


def refuse_telling_array(
    name: str, key: str, array: np.ndarray, rows: range, examples: Examples, answers: Answers
) -> None:
    """Refuse an array whose entries, one for each of those `rows`, are the test targets in some form."""
    entries = array.reshape(len(array), -1)
    if rows.stop < len(examples) or entries.shape[1] > _MOST_VALUES_CHECKED:
        return
    if rows.start:  # it covers the test table alone, so one half of that stands in for the training rows
        local = answers.test - rows.start
        answers = Answers(answers.values[rows.start :], answers.classes, local[::2], local[1::2])
        target = examples.options.target
        options = replace(examples.options, group="")
        examples = replace(examples, options=options, columns={target: examples.targets[rows.start :]})
    if entries.dtype.names:
        columns = [entries[field].reshape(len(array), -1)[:, 0] for field in entries.dtype.names]
    else:
        columns = list(entries.T)
        if entries.shape[1] == answers.classes:  # which may mark the class with a 1 among zeros
            columns.append(entries.argmax(axis=1))
    for column in columns:
        numeric = column.dtype.kind in "biuf" and not np.isinf(column).any()
        suspect = Suspect(
            name, column.astype(float) if numeric else texts(list(map(str, column))), examples, answers
        )
        if suspect.says_anything() and (suspect.copies_target() or suspect.predicts_perfectly()):
            place = f"The array {abbreviate(key)} in {abbreviate(name)}" if key else abbreviate(name)
            raise Refusal(
                f"{place} gives {examples.options.target} away. Attach the measurements without it."
            )


def refuse_hidden_answers(file: Path, examples: Examples) -> None:
    """Refuse a file that would be published whole, if it holds the target or is laid out by row."""
    name = abbreviate(file.name)
    ending = file.suffix.lower()
    if ending in (".h5", ".hdf5", ".hdf") and _has_dataset_of_length(file, len(examples)):
        raise Refusal(
            f"{name} has an entry for each row, in the table's order, which participants never see.\n"
            "Save those arrays as .npy or .npz, which are divided along with the rows."
        )
    if (ending == ".zip" and zipfile.is_zipfile(file)) or tarfile.is_tarfile(file):
        raise Refusal(
            f"{name} is an archive, whose names may hold the answers. Unpack it, and attach the folder."
        )
    table = None
    if ending in _TABLES:
        with suppress(Refusal):  # as for a table without the target
            table = read_table(file, [examples.options.target], MAX_OWN_BYTES, examples.options.encoding)
    # A list of the classes, with a line about each, is shorter.
    if table and table.title_of(examples.options.target) and len(table.rows) >= 0.1 * len(examples):
        is_legend = len(table.rows) <= len(set(examples.targets.tolist())) < len(examples) / 5
        if not is_legend:
            raise Refusal(f"{name} has a column called {examples.options.target}, so it cannot be public.")


def _has_dataset_of_length(file: Path, length: int) -> bool:
    import h5py

    def has_length(_name: str, item: object) -> bool | None:
        return (isinstance(item, h5py.Dataset) and length in (item.shape or ())) or None

    with refusing(f"{abbreviate(file.name)} is not a readable HDF5 file."), h5py.File(file, "r") as opened:
        return bool(opened.visititems(has_length))
