import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

from tests.authoring.tables import runs


@pytest.fixture
def table():
    return runs(60, 1).drop(columns="run").sort_values("y", ignore_index=True)


@pytest.fixture
def pictures(table, tmp_path):
    """A file for each row, in a folder for its class. It holds the row's x0."""
    for row in table.itertuples():
        path = tmp_path / "pictures" / row.y / f"{row.Index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(row.x0))
    return tmp_path / "pictures"


@pytest.mark.parametrize(
    ("title", "spelling", "column"),
    [
        ("file", "{y}/{n}.png", "file"),
        ("file", "C:\\mine\\pictures\\{y}\\{n}.png", "file"),
        ("number", "{n}", "number"),
        ("id", "{n}", "pictures_file"),
    ],
)
def test_files_follow_their_rows_under_secret_names(new, table, pictures, title, spelling, column):
    (pictures / "answers.txt").write_text("a, a, b")
    cells = [spelling.format(y=y, n=n) for n, y in enumerate(table["y"])]
    task = new(table.assign(**{title: cells}), "--attach", pictures)
    both = pd.concat([task.train, task.test])
    public = task.folder / "public"
    assert [float((public / path).read_text()) for path in both[column]] == both["x0"].tolist()
    assert {path.name for path in (public / "pictures").iterdir()} == set(both["id"] + ".png")
    assert column not in task.features and "Left out: 1 file" in task.said
    assert f"`{column}`" in (public / "README.md").read_text()


def test_folders_that_are_refused(new, table, pictures):
    assert "No column names the 60 files" in new(table, "--attach", pictures)
    assert "not these: 60" in new(table.assign(file=range(1, 61)), "--attach", pictures)
    assert "--group 'file'" in new(table.assign(file=table.index // 2), "--attach", pictures)
    assert "Unpack it" in new(table, "--attach", shutil.make_archive(pictures, "zip", pictures))
    for path in list((pictures / "a").iterdir()):
        path.rename(path.with_suffix(".jpg"))
    assert "endings" in new(table.assign(file=range(60)), "--attach", pictures)


def test_arrays_are_divided_like_the_rows(new, table, tmp_path):
    clips = table["x0"].to_numpy()[:, None] * np.ones(4)
    np.save(tmp_path / "clips.npy", clips)
    np.savez(tmp_path / "more.npz", clips=clips, axis=np.arange(4))
    task = new(table, "--attach", tmp_path / "clips.npy", "--attach", tmp_path / "more.npz")
    for side, part in [("train", task.train), ("test", task.test)]:
        with np.load(task.folder / f"public/more_{side}.npz") as more:
            assert more["clips"][:, 0].tolist() == part["x0"].tolist() and len(more["axis"]) == 4
        assert np.load(task.folder / f"public/clips_{side}.npy")[:, 3].tolist() == part["x0"].tolist()


def test_an_array_for_each_of_two_tables(new, table, tmp_path):
    parts = {"train": table[::2], "test": table[1::2]}
    for side, part in parts.items():
        np.save(tmp_path / f"x_{side}.npy", part["x0"])
    attach = ["--attach", tmp_path / "x_train.npy", "--attach", tmp_path / "x_test.npy"]
    task = new(parts["train"], *attach, test=parts["test"])
    for side, part in [("train", task.train), ("test", task.test)]:
        assert np.load(task.folder / f"public/x_{side}.npy").tolist() == part["x0"].tolist()
    np.save(tmp_path / "x_test.npy", parts["test"]["y"] == "a")
    assert "gives y away" in new(parts["train"], *attach, test=parts["test"])


def save_hdf5(path, table):
    with h5py.File(path, "w") as file:
        file["deep/x"] = table["x0"]


@pytest.mark.parametrize(
    ("name", "save", "words"),
    [
        ("y.npy", lambda path, table: np.save(path, pd.get_dummies(table["y"])), "gives y away"),
        ("d.npz", lambda path, table: np.savez(path, x=table["x0"], t=list(table["y"])), "array t in d.npz"),
        ("x.npy", lambda path, table: np.save(path, table["x0"][1:]), "has 59 entries"),
        ("o.npy", lambda path, table: np.save(path, table.to_numpy()), "Python objects"),
        ("all.csv", lambda path, table: table.to_csv(path), "column called y"),
        ("x.h5", save_hdf5, "an entry for each row"),
        ("Train.csv", lambda path, table: path.write_text("x"), "Two files would be"),
    ],
)
def test_files_that_are_refused(new, table, tmp_path, name, save, words):
    save(tmp_path / name, table)
    assert words in new(table, "--attach", tmp_path / name)


def test_other_files_are_copied(new, table, tmp_path):
    (tmp_path / "guide").mkdir()
    files = {"a.png": "A", "b.png": "B", "classes.csv": "y,meaning\na,arc\nb,blip\n"}
    for name, text in files.items():
        (tmp_path / "guide" / name).write_text(text)
    task = new(table, "--attach", tmp_path / "guide")
    assert {path.name: path.read_text() for path in (task.folder / "public/guide").iterdir()} == files
