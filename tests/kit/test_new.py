import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from challenge import glitches, open_challenge
from challenge.models import NAMES
from grader import Challenge


@pytest.fixture
def table():
    """Sorted by class, as tables often are."""
    random = np.random.default_rng(0)
    kind = np.repeat(["None", "muon", "pion"], 100)
    energy = (np.unique(kind, return_inverse=True)[1] * 5 + random.normal(size=300)).round(4)
    when = pd.date_range("2024-01-01", periods=300, freq="h")[random.permutation(300)]
    holed = np.where(random.random(300) < 0.1, np.nan, energy + random.normal(0, 0.3, 300)).round(4)
    return pd.DataFrame(
        {"energy": energy, "holed": holed, "site": ["NA", "EU"] * 150, "when": when, "kind": kind}
    )


@pytest.fixture
def new(glitchlab, tmp_path):
    def make(table, *options, name="event", **saved):
        table.to_csv(tmp_path / "table.csv", **saved)
        result = glitchlab("new", tmp_path / name, "--from", tmp_path / "table.csv", *options)
        assert (tmp_path / name).exists() == (result.status == 0)
        return result.err if result.status else Challenge(tmp_path / name)

    return make


def test_neither_order_nor_ids_give_the_target_away(new, table):
    task = new(table.assign(id=range(300)), "--target", "Kind")
    assert list(task.test) == ["id", "energy", "holed", "site", "when"]
    _, expected = train_test_split(table, test_size=0.33, random_state=7)
    assert sorted(task.test["energy"]) == sorted(expected["energy"])
    truth = np.array(task.key.targets())
    assert np.mean(truth == expected["kind"]) < 0.5
    for labels in (truth, truth[np.argsort(task.key.ids)]):
        assert np.mean(labels[1:] == labels[:-1]) < 0.5
    assert new(table.assign(id=range(300)), "--target", "kind", name="again").key.ids == task.key.ids


def test_a_european_spreadsheet_gives_the_same_challenge(new, table):
    plain = new(table, "--target", "energy", index=False)
    local = new(
        table, "--target", "energy", name="local", sep=";", decimal=",", encoding="utf-16", na_rep="n/a"
    )
    frames = [task.train.drop(columns="id").sort_values("when", ignore_index=True) for task in (plain, local)]
    pd.testing.assert_frame_equal(*frames)
    assert (
        local.spec.kind == "regression" and local.train["holed"].hasnans and "NA" in set(local.train["site"])
    )


def test_a_split_by_time(new, table):
    task = new(table, "--target", "energy", "--time", "when", "--test-size", "0.25")
    assert task.train["when"].max() < task.test["when"].min() and task.test["when"].is_monotonic_increasing
    assert (len(task.test), task.spec.block) == (75, None)


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"key": [f"e{n}" for n in range(300)]}, ["--id", "key"], "in place of --id"),
        ({"number": range(1, 301)}, [], "--drop 'number'"),
        ({"code": np.repeat([2, 0, 1], 100)}, [], "target kind in another form"),
        ({"number": [f"S{n + n // 9:04}" for n in range(300)]}, [], "--drop 'number'"),
        ({"code": ["", *np.repeat(list("xyz"), 100)[1:]]}, [], "target kind in another form"),
        ({"kind": ["#N/A", *"ab" * 149, "a"]}, [], "error value in row 2"),
        ({"site": ["EU"] * 299 + ["Total"]}, [], "summary row"),
        ({"when": ["01.2020", "12.2019"] * 150}, ["--time", "when"], "year first"),
        ({"key": "same"}, ["--id", "key"], "repeats same"),
        ({"kind": ["", *"ab" * 149, "a"]}, [], "empty in row 2"),
        ({"kind": ["Muon", "muon", "pion"] * 100}, [], "differ only in case"),
        ({"kind": "muon"}, [], "1 different value"),
        ({"energy": ["high", *np.arange(299) / 7]}, [], '"high" in row 2'),
        ({"when": "01/02/2024"}, ["--time", "when"], "year first"),
        ({}, ["--drop", "enrgy"], "no column is called enrgy"),
        ({}, ["--deadline", "2099-01-01 12:00"], "named time zone"),
        ({}, ["--deadline", "2001-01-01 12:00 UTC"], "already passed"),
    ],
)
def test_refusals_leave_no_folder(new, table, columns, options, words):
    assert words in new(table.assign(**columns), "--target", "kind", *options)


@pytest.mark.parametrize("junk", ["", "inf", "overflow"])
def test_a_copy_of_a_numeric_target_is_found_among_junk(new, table, junk):
    copy = (table["energy"] * 1000).round().astype(str).mask(table.index % 4 == 0, junk)
    assert "target energy in another form" in new(table.assign(mev=copy), "--target", "energy")


def test_rows_longer_than_a_cell_may_be(new):
    """Python's csv module takes 131,072 characters in a cell."""
    notes = {f"note{n}": [f"{row % 3} {'x' * 1400}" for row in range(12)] for n in range(100)}
    task = new(pd.DataFrame(notes).assign(kind=["a", "b"] * 6), "--target", "kind")
    assert set(task.train["note99"]) == set(notes["note99"]) and len(task.features) == 100


def test_harmless_ids_are_kept(new, table):
    keys = [f"{n:03}" for n in np.random.default_rng(1).permutation(300)]
    task = new(table.assign(key=keys), "--target", "kind", "--id", "key")
    assert {*task.train["key"], *task.test["key"]} == set(keys)


@pytest.mark.parametrize("model", NAMES)
@pytest.mark.parametrize(("target", "metric"), [("kind", "f1_micro"), ("energy", "r2")])
def test_built_in_models_run_on_an_own_table(new, glitchlab, table, model, target, metric):
    task = new(table, "--target", target)
    result = json.loads(glitchlab("run", model, "--challenge", task.folder, "--json").out)
    assert result["metrics"][metric]["value"] > 0.85


def test_a_note_in_one_row_and_a_note_above_the_table(new, glitchlab, table, tmp_path):
    text = table.assign(note=["checked", *[""] * 299]).to_csv(index=False)
    (tmp_path / "noted.csv").write_text("Target,kind\n" + text)
    assert glitchlab("new", tmp_path / "e", "--from", tmp_path / "noted.csv", "--target", "kind").status == 0
    assert glitchlab("run", "random-forest", "--challenge", tmp_path / "e").status == 0


def test_a_built_in_with_another_seed(glitchlab, tmp_path):
    assert "glitchlab data fetch" in glitchlab("new", tmp_path / "real").err
    assert "look up" in glitchlab("new", tmp_path / "a", "--challenge", "glitches-sim", "--seed", "3").out
    assert not set(Challenge(tmp_path / "a").key.ids) & set(open_challenge("glitches-sim").key.ids)
    assert "not empty" in glitchlab("new", tmp_path / "a", "--challenge", "glitches-sim").err


def test_a_sealed_challenge_cannot_be_learned_from_the_kit(glitchlab, tmp_path):
    for name in "ab":
        assert "look up" not in glitchlab("new", tmp_path / name, "--sealed").out
    task, other = Challenge(tmp_path / "a"), Challenge(tmp_path / "b")
    assert task.data == "simulated" and not set(task.key.ids) & set(other.key.ids)

    def score(rows):
        forest = RandomForestClassifier(30, random_state=0).fit(rows[glitches.FEATURES], rows["label"])
        return task.grade(forest.predict(task.test[glitches.FEATURES])).metrics["f1_micro"].value

    assert score(task.train) > max(0.7, score(glitches.simulate()) + 0.05)
