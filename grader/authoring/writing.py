"""Writes a new challenge folder."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from arro3.core import Array, DataType, Table
from arro3.io import write_csv

from grader.authoring.attachments import Writer, copies_of
from grader.authoring.columns import is_text
from grader.display.blocks import Stamp
from grader.drafts import draft_of
from grader.errors import Refusal, abbreviate
from grader.reading.time_formats import in_one_format
from grader.scoring.folder import Challenge
from grader.scoring.own_metric import describe
from grader.scoring.spec import Spec

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, np.ndarray]
"""By title: numbers, with NaN for a hole, or Python strings."""


def write_challenge(
    folder: str | Path,
    spec: Spec,
    train: pd.DataFrame,
    test: pd.DataFrame,
    about: str = "",
    attach: Sequence[str | Path] = (),
    metric_file: str | Path | None = None,
) -> Challenge:
    """Make a new challenge folder, whole or not at all.

    Nothing is checked for leaks. `glitchlab new --from` does that, and makes the split too.

    Parameters
    ----------
    folder : str or Path
        Where to make it. It must not hold anything yet.
    spec : Spec
        Its definition.
    train, test : DataFrame
        Both hold the id, the features, the target, and any group and weight that `spec` names. They are
        written in the order given.
    about : str
        Markdown for the participants' README.
    attach : list of paths
        Files and folders that are copied to public/ as they are.
    metric_file : path, optional
        A Python file that defines `score(truth, predicted)`. It goes to private/.

    Returns
    -------
    Challenge

    Examples
    --------
    >>> import pandas as pd
    >>> from grader import Spec, write_challenge
    >>> table = pd.DataFrame({"id": [f"sim-{n}" for n in range(40)], "x": range(40), "y": range(0, 80, 2)})
    >>> table = table.sample(frac=1, random_state=0)
    >>> spec = Spec(
    ...     "line", "A straight line", kind="regression", data="simulated", id="id", target="y",
    ...     features=["x"], metric="rmse", split={"method": "random"},
    ... )
    >>> task = write_challenge("line", spec, table[:30], table[30:])
    >>> task.grade(2 * task.test["x"].to_numpy() + 1).score.value
    1.0
    """
    metric_file = Path(metric_file) if metric_file else None
    if metric_file:
        spec = replace(spec, **describe(metric_file))
    return write_folder(
        Path(folder), spec, _columns(train), _columns(test), about, copies_of(attach), metric_file
    )


def _columns(frame: pd.DataFrame) -> Columns:
    def plain(column: pd.Series) -> np.ndarray:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            return column.to_numpy()
        return np.where(column.isna(), "", column.astype(str).to_numpy(dtype=object))

    return {str(title): plain(column) for title, column in frame.items()}


def refuse_used_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} already exists and is not empty. Choose a new folder.")


def write_folder(
    folder: Path,
    spec: Spec,
    train: Columns,
    test: Columns,
    about: str,
    attached: Sequence[tuple[str, Writer]],
    metric_file: Path | None,
    source_rows: Columns | None = None,
) -> Challenge:
    """What `write_challenge` does, without pandas."""
    refuse_used_folder(folder)
    if spec.metric_file and not metric_file:
        raise Refusal(f"The challenge is ranked by {spec.metric_file}. Pass its path as metric_file.")
    train, test = _with_times_alike(spec, train, test)
    tables = _tables(spec, train, test)
    if source_rows:
        ids = _times_alike(source_rows["id"], keep_distinct=True)
        tables["private/source_rows.csv"] = source_rows | {"id": ids}
    spec = with_totals(spec, [train, test])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(folder) as draft:
        public = draft / "public"
        public.mkdir(parents=True)
        (draft / "private").mkdir(mode=0o700)
        spec.write(draft / "challenge.toml")
        spec.for_participants().write(public / "challenge.toml")
        (public / "README.md").write_text(_readme(spec, about), encoding="utf-8")
        for name, columns in tables.items():
            write_csv(
                Table.from_pydict({title: _arrow(column) for title, column in columns.items()}), draft / name
            )
        if metric_file:
            shutil.copyfile(metric_file, draft / "private" / spec.metric_file)
        _attach(public, attached, metric_file)
        Challenge(draft).grade(public / "sample_submission.csv")  # refuses a broken table or metric
        if folder.exists():
            folder.rmdir()
    return Challenge(folder)


def _with_times_alike(spec: Spec, train: Columns, test: Columns) -> tuple[Columns, Columns]:
    """Each column of times in one format, which is the same in both tables. Classes keep their names."""
    train = dict(train)
    test = dict(test)
    for title in (train.keys() & test.keys()) - {spec.target}:
        if is_text(train[title]) and is_text(test[title]):
            both = _times_alike(np.concatenate([train[title], test[title]]), title in (spec.id, spec.group))
            train[title], test[title] = np.split(both, [len(train[title])])
    return train, test


def _times_alike(column: np.ndarray, keep_distinct: bool) -> np.ndarray:
    """With `keep_distinct`, a column is left alone if two of its names would become one."""
    cells = column.tolist()
    alike = in_one_format(cells)
    if alike is cells or (keep_distinct and len(set(alike)) < len(set(cells))):
        return column
    return np.array(alike, dtype=object)


def _tables(spec: Spec, train: Columns, test: Columns) -> dict[str, Columns]:
    scored = list(filter(None, [spec.id, spec.target, spec.weight, spec.group]))
    for name in scored:
        if name not in train or name not in test:
            raise Refusal(f"The training and the test table both need the column {abbreviate(name)}.")
    guess = spec.prediction.constant(train[spec.target], train.get(spec.weight))
    rows = len(test[spec.id])
    sample = {
        title: np.full(rows, value, object if isinstance(value, str) else float)
        for title, value in guess.items()
    }
    return {
        "public/train.csv": train,
        "public/test.csv": {title: test[title] for title in test if title not in (spec.target, spec.weight)},
        "public/sample_submission.csv": {spec.id: test[spec.id]} | sample,
        "private/solution.csv": {title: test[title] for title in scored},
    }


def with_totals(spec: Spec, tables: list[Columns]) -> Spec:
    """With each class's weight summed over the tables, if a metric needs that and none is given."""
    if spec.totals or not any(metric.counts_events for metric in spec.built_in_metrics.values()):
        return spec
    targets = np.concatenate([table[spec.target] for table in tables]).astype(str)
    weights = (
        np.concatenate([table[spec.weight] for table in tables]) if spec.weight else np.ones(len(targets))
    )
    return replace(spec, totals={name: float(weights[targets == name].sum()) for name in spec.classes})


def _arrow(column: np.ndarray) -> Array:
    if is_text(column):
        return Array(column.tolist(), DataType.string())
    numbers = Array.from_numpy(np.ascontiguousarray(column))
    holes = np.isnan(column)
    if not holes.any():
        return numbers
    # An empty cell is written for a null. NaN cast to an integer is null, and so is what is taken at it.
    positions = np.where(holes, np.nan, np.arange(len(column)))
    return numbers.take(Array.from_numpy(positions).cast(DataType.int64()))


def _attach(public: Path, attached: Sequence[tuple[str, Writer]], metric_file: Path | None) -> None:
    # Without case, as on the participants' Windows and macOS.
    own = {path.name.casefold() for path in public.iterdir()} | {"private"}
    taken = set()
    for name, write in attached:
        if name.casefold() in taken or name.split("/")[0].casefold() in own:
            raise Refusal(f"Two files would be public/{abbreviate(name, 200)}. Rename the attached one.")
        taken.add(name.casefold())
        path = public / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)
        if metric_file and path.suffix == ".py" and path.read_bytes() == metric_file.read_bytes():
            raise Refusal(
                f"{abbreviate(name, 200)} is the metric's file, which stays private. Do not attach it."
            )


def _readme(spec: Spec, about: str) -> str:
    paragraphs = [
        f"# {spec.title}",
        f"**{Stamp(spec.data).text}.**",
        about.strip(),
        f"Learn from `train.csv`, and predict `{spec.target}` for every row of `test.csv`. Hand in a table "
        f"like `sample_submission.csv`, with each row's `{spec.id}`. {spec.prediction.instructions} "
        f"Entries are ranked by {spec.titles[spec.metric]}.",
    ]
    if spec.group:
        paragraphs.append(
            f"Rows with one `{spec.group}` belong together, and none is in both tables. That column is not a "
            "feature. Keep its rows together when you validate, too."
        )
    if spec.weight:
        paragraphs.append(
            f"Each row counts in the score by its `{spec.weight}`. That column is not a feature, and "
            "`test.csv` does not have it."
        )
    return "\n\n".join(filter(None, paragraphs)) + "\n"
