"""Every format gives what the plain CSV gives, under the same limits."""

import gzip
import io
import subprocess
import sys
import zipfile

import arro3.core
import arro3.io
import awkward
import numpy as np
import pandas as pd
import pytest
import uproot

from grader import Refusal
from grader.reading import limits
from grader.reading.tables import parse_table, read_table

FRAME = pd.DataFrame(
    {
        "id": ["007", "é", "c"],
        "y": [0.1, -2.5e-9, 3.0],
        "single": np.array([0.1, 2, 1e10], dtype="f4"),
        "count": [2**60 + 1, 0, -4],
        "flag": [True, False, True],
    }
)
CSV = FRAME.to_csv(index=False).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def parquet(frame, **more):
    def array(column):
        if column.dtype.kind == "O":
            return arro3.core.Array(column.tolist(), arro3.core.DataType.string())
        return arro3.core.Array.from_numpy(column.to_numpy().copy())

    table = arro3.core.Table.from_pydict({name: array(frame[name]) for name in frame} | more)
    arro3.io.write_parquet(table, saved := io.BytesIO(), compression="snappy")
    return saved.getvalue()


def root(path, trees, form="mktree", **more):
    with uproot.recreate(path) as file:
        for title, frame in trees.items():
            branches = {
                name: awkward.Array(column.tolist()) if column.dtype.kind == "O" else column.to_numpy()
                for name, column in frame.items()
            }
            getattr(file, form)(title, branches | more)
    return path.read_bytes()


FORMATS = {
    "gzip": lambda frame, path: gzip.compress(frame.to_csv(index=False).encode()),
    "zip": lambda frame, path: zipped({"a/p.csv": frame.to_csv(index=False), "__MACOSX/a/._p.csv": "\0"}),
    "parquet": lambda frame, path: parquet(frame),
    "TTree": lambda frame, path: root(path, {"events": frame}),
    "RNTuple": lambda frame, path: root(path, {"events": frame}, "mkrntuple"),
}


@pytest.fixture(params=FORMATS)
def save(request, tmp_path):
    return lambda frame: FORMATS[request.param](frame, tmp_path / "t.root")


def test_it_reads_like_the_csv(save):
    plain, table = (parse_table(content, "p", ["id"]) for content in (CSV, save(FRAME)))
    for name in ["id", "count", "flag"]:
        assert table.require(name) == plain.require(name)
    for name in ["y", "single"]:
        assert table.numbers(name).tolist() == plain.numbers(name).tolist()


def test_a_hole_is_refused_with_its_row(save):
    table = parse_table(save(FRAME.assign(y=[1, np.nan, 2])), "p", ["id"])
    with pytest.raises(Refusal, match=f"empty y: row {table.rows[1]}"):
        table.numbers("y")


def test_limits_hold_for_what_it_unpacks_to(save, monkeypatch):
    content = save(pd.DataFrame({"id": ["x" * 500] * 4000}))
    with pytest.raises(Refusal, match="unpacks to over the limit of 1 MB"):
        parse_table(content, "p", ["id"], limit=1_000_000)
    monkeypatch.setattr(limits, "MAX_ROWS", 3999)
    with pytest.raises(Refusal, match="over the limit of 3,999 rows"):
        parse_table(content, "p", ["id"])


def test_a_cut_off_file_is_refused(save):
    content = save(FRAME)
    for length in [8, len(content) // 20 + 8]:
        with pytest.raises(Refusal, match="p is a damaged"):
            parse_table(content[:length], "p", ["id"])


def test_a_zip_holds_one_table():
    with pytest.raises(Refusal, match=r"holds 2 files: a\.csv, b\.csv"):
        parse_table(zipped({"a.csv": CSV, "b.csv": CSV}), "p", ["id"])
    with pytest.raises(Refusal, match="unusual method"):
        parse_table(zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "p", ["id"])


@pytest.mark.parametrize("form", ["mktree", "mkrntuple"])
def test_trees_and_jagged_branches(tmp_path, form):
    path = tmp_path / "t.root"
    trees = {"a": FRAME, "deep/b": FRAME[::-1], "runs": FRAME[["count"]]}
    root(path, trees, form, jets=awkward.Array([[{"pt": 1.0}], [], [{"pt": 2.0}] * 2]), p=np.ones((3, 4)))
    with pytest.raises(Refusal, match=r"several trees: a, deep/b\.\n.*t\.root:a"):
        read_table(path, ["id"])
    with pytest.raises(Refusal, match="no tree called c"):
        read_table(f"{path}:c", ["id"])
    table = read_table(f"{path}:deep/b", ["id"])
    assert table.require("id") == ["c", "é", "007"]
    assert set(table.header) - {"njets"} == set(FRAME)
    with pytest.raises(Refusal, match=r"holds many values: jets.*, p"):
        table.require("p")


def test_lists_in_parquet_are_left_out():
    lists = arro3.core.Array.from_numpy(np.ones((3, 4)))
    table = parse_table(parquet(FRAME, hits=lists), "p", ["id"])
    assert table.header == list(FRAME) and "hits" in table.notes[0]


def test_a_small_csv_needs_no_slow_import(tmp_path):
    (tmp_path / "p.csv").write_bytes(CSV)
    code = "import sys, grader.reading.tables as t; t.read_table(sys.argv[1], ['id']); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, tmp_path / "p.csv"], text=True).split()
    assert not {"pandas", "bs4", "arro3", "uproot", "openpyxl"} & set(imported)


def test_a_header_of_millions_of_commas_is_refused_before_memory_is_set_aside():
    with pytest.raises(Refusal, match="100,000 columns"):
        parse_table(b"id,y" + b"," * 2_000_000 + b"\na,1\n", "wide.csv", ["id", "y"])
