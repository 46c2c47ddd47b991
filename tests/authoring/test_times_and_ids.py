"""Times and long ids, as spreadsheets, Parquet and pandas hand them over."""

from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest
from arro3.core import Array, Table
from arro3.io import write_parquet
from hypothesis import given
from hypothesis import strategies as st

from grader import Challenge, Refusal, write_challenge
from grader.reading.time_formats import in_one_format
from tests.helpers import make_challenge, make_spec


def readings(times):
    random = np.random.default_rng(0)
    return pd.DataFrame({"when": times, "x": random.normal(size=90), "y": random.normal(size=90)})


def save(table, path):
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    else:
        columns = {title: Array.from_numpy(np.ascontiguousarray(cells)) for title, cells in table.items()}
        write_parquet(Table.from_pydict(columns), path)
    return path


@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)), min_size=1, max_size=6), st.randoms()
)
def test_pandas_reads_back_the_same_times(moments, random):
    times = pd.Series([pd.Timestamp(each).floor(random.choice(["D", "min", "s", "us"])) for each in moments])
    cells = [
        each.isoformat(random.choice("T ")).removesuffix(" 00:00:00").removesuffix(":00") for each in times
    ]
    assert pd.to_datetime(["", *in_one_format(cells)])[1:].tolist() == times.tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["NA", "2026-03-01", "", "2026-03-01 01:00"], ["NA", "2026-03-01 00:00", "", "2026-03-01 01:00"]),
        ([str(time(1)), str(time(1, 0, 0, 5000))], ["01:00:00.000000", "01:00:00.005000"]),
        (["01:00Z", "01:00:01+01:00"], ["01:00:00+00:00", "01:00:01+01:00"]),
        (["2026-03-01", "2026-03-02"], ["2026-03-01", "2026-03-02"]),
        (["a note", "2026-03-01", "2026-03-01 01:00"], ["a note", "2026-03-01", "2026-03-01 01:00"]),
    ],
)
def test_only_times_change(cells, expected):
    assert in_one_format(cells) == expected


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
@pytest.mark.parametrize("step", ["D", "h", "250ms"])
@pytest.mark.parametrize("options", [[], ["--id", "when"]])
def test_a_column_of_times_has_one_format(glitchlab, tmp_path, ending, step, options):
    table = readings(pd.date_range("2026-03-01", periods=90, freq=step))
    source = save(table, tmp_path / f"table.{ending}")
    folder = tmp_path / "task"
    assert not glitchlab("new", folder, "--from", source, "--target", "y", "--time", "when", *options).status
    task = Challenge(folder)
    published = pd.concat([task.train, task.test])
    assert pd.to_datetime(published["when"]).tolist() == table["when"].tolist()
    assert pd.read_csv(folder / "private/source_rows.csv")["id"].tolist() == published[task.spec.id].tolist()
    if options:
        answers = table[["when", "y"]][len(task.train) :]
        for entry in [answers, save(answers, tmp_path / "p.xlsx"), save(answers, tmp_path / "p.parquet")]:
            assert task.grade(entry).score.value == pytest.approx(0)


def test_training_and_test_rows_share_the_format(tmp_path):
    table = readings(pd.date_range("2026-03-01", periods=90)).rename(columns={"when": "id", "y": "label"})
    table.loc[89, "id"] += pd.Timedelta("1ms")
    task = write_challenge(tmp_path / "task", make_spec(), table[:60], table[60:])
    assert pd.to_datetime(pd.concat([task.train, task.test])["id"]).tolist() == table["id"].tolist()


def test_a_folder_with_mixed_formats_still_takes_both(tmp_path):
    task = make_challenge(tmp_path / "task", {"midnight": 1.0, "2026-03-01 01:00:00": 2.0})
    for path in task.folder.rglob("*.csv"):
        path.write_text(path.read_text().replace("midnight", "2026-03-01"))
    for ids in (["2026-03-01", "2026-03-01 01:00:00"], ["2026-03-01T00:00:00", "2026-03-01T01:00:00"]):
        assert Challenge(task.folder).grade({"id": ids, "label": [1, 2]}).score.value == 0


def test_two_ids_for_one_time_stay_apart(tmp_path):
    task = make_challenge(tmp_path / "task", {"2026-03-01": 1.0, "2026-03-01 00:00": 2.0})
    assert task.asked.ids == ["2026-03-01", "2026-03-01 00:00"]
    with pytest.raises(Refusal, match=r"not in test\.csv"):
        task.grade({"id": ["2026-03-01", "2026-03-01 00:00:00"], "label": [1, 2]})


@pytest.mark.parametrize("rewritten", ["01/03/2026 12:00", "1 Mar 2026 12:00", "46082.5"])
def test_times_that_a_spreadsheet_rewrote_are_refused_with_the_cause(tmp_path, rewritten):
    task = make_challenge(tmp_path / "task", {"2026-03-01 12:00:00": 1.0})
    with pytest.raises(Refusal, match="A spreadsheet rewrites them"):
        task.grade({"id": [rewritten], "label": [1]})


ROUNDINGS = {
    "floats": float,
    "floats made whole again": lambda number: int(float(number)),
    "a spreadsheet's CSV": lambda number: f"{number:.5E}",
    "the same with a decimal comma": lambda number: f"{number:.5E}".replace(".", ","),
    "fifteen digits": lambda number: str(number)[:15] + "0000",
}
OBJECT_IDS = [1237648720693755918 + 977 * row for row in range(40)]


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
def test_rounded_ids_are_refused_with_the_cause(tmp_path, rounded):
    task = make_challenge(tmp_path / "task", dict.fromkeys(map(str, OBJECT_IDS), 1.0))
    entry = pd.DataFrame({"id": list(map(rounded, OBJECT_IDS)), "label": 1.0})
    for given_as in [entry, save(entry, tmp_path / "p.xlsx")]:
        with pytest.raises(Refusal, match=r"(?s)ids are rounded.*spreadsheet.*as text"):
            task.grade(given_as)


def test_other_long_ids_are_not_called_rounded(tmp_path):
    task = make_challenge(tmp_path / "task", dict.fromkeys(map(str, OBJECT_IDS), 1.0))
    with pytest.raises(Refusal, match=r"not in test\.csv"):
        task.grade({"id": [number + 1 for number in OBJECT_IDS], "label": 1.0})


def test_an_organisers_rounded_ids_are_refused_with_the_cause(new):
    table = readings([f"{OBJECT_IDS[0]:.5E}"] * 90)
    assert "rounded, as a spreadsheet does" in new(table, "--id", "when")
