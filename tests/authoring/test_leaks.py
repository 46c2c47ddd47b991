import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.neighbors import KNeighborsClassifier

from challenge import open_challenge
from grader import Challenge
from tests.authoring.tables import events, runs


@pytest.mark.parametrize(("name", "rows"), [("Weight", 100), ("Weight", 5000), ("k", 300), ("evtWeight", 30)])
def test_forgotten_weights(new, name, rows):
    table = events(rows).rename(columns={"Weight": name})
    assert f"--weight '{name}'" in new(table)
    assert name in new(table, "--keep", name).features


def test_weights_that_follow_a_numeric_target(new):
    table = events().assign(y=lambda t: np.exp(t["mass"] + t["angle"] * 2), Weight=lambda t: t["y"] ** -2.0)
    assert "--weight 'Weight'" in new(table)


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize(("count", "size"), [(200, 2), (60, 8), (24, 50)])
def test_forgotten_groups(new, count, size, numbers):
    table = runs(count, size, numbers=numbers)
    assert "--group 'run'" in new(table)
    assert "--group 'run'" in new(table, "--drop", "run")
    assert "--group 'plate'" in new(table.rename(columns={"run": "plate"}))
    assert "--group 'plate'" in new(table.assign(plate="P" + table.pop("run").astype(str) + "x"))
    assert "near copy" in new(table)
    assert isinstance(new(table, "--keep-similar"), Challenge)


def test_overlapping_runs_show_in_the_order_of_the_table(new):
    assert "near copy" in new(runs(50, 20, features=3, noise=0.1).drop(columns="run"))


@pytest.mark.real_data("glitches")
def test_the_real_glitches_are_taken(new):
    table = open_challenge("glitches").train.rename(columns={"label": "y"})
    assert isinstance(new(table), Challenge)
    assert isinstance(new(table.sort_values("y")), Challenge)


def test_with_groups_neighbours_learn_nothing_from_random_labels(new):
    task = new(runs(300), "--group", "run")
    model = KNeighborsClassifier(1).fit(task.train[task.features], task.train["y"])
    assert task.grade(model.predict(task.test[task.features])).score.value < 0.65


def test_group_names_that_tell_are_replaced(new):
    table = runs().assign(y=lambda t: np.where(t["run"] < 30, "a", "b"))
    task = new(table, "--group", "run")
    both = pd.concat([task.train, task.test]).merge(table, on=["x0", "x1"])
    assert "secret" in task.said and both["run_x"].str.startswith("g").all()
    assert both["run_x"].nunique() == len(both.drop_duplicates(["run_x", "run_y"])) == 60


def bundled(load):
    return lambda random: load(as_frame=True).frame.rename(columns={"target": "y"})


def made(features, targets):
    return pd.DataFrame(features).add_prefix("x").assign(y=targets)


def strong(random):
    y = random.integers(2, size=3000)
    return made(random.normal(size=(3000, 3)) + np.outer(y, [4.5, 0, 0]), y)


def coarse(random):
    x = random.integers(60, size=(3000, 2))
    return made(x, x[:, 0] + random.normal(0, 3, 3000))


def category(random):
    site = random.integers(8, size=1000)
    y = np.where(random.random(1000) < 0.93, site % 2, 1 - site % 2)
    return made(random.normal(size=(1000, 2)), y).assign(site=np.array(list("ABCDEFGH"))[site])


def chessboard(random):
    x = random.uniform(0, 6, (2000, 2))
    return made(x, x.astype(int).sum(axis=1) % 2)


def penguins(random):
    y = random.integers(3, size=340)
    return made(random.normal(size=(340, 2)), y).assign(weight=random.normal(3700 + 600 * y, 450).round(-1))


SOUND = {
    "iris": bundled(datasets.load_iris),
    "two irises": lambda random: bundled(datasets.load_iris)(random)[:100],
    "wine": bundled(datasets.load_wine),
    "digits": bundled(datasets.load_digits),
    "cancer": bundled(datasets.load_breast_cancer),
    "diabetes": bundled(datasets.load_diabetes),
    "blobs": lambda random: made(*datasets.make_blobs(1500, 8, centers=22, random_state=0)),
    "friedman": lambda random: made(*datasets.make_friedman1(500, random_state=0)),
} | {each.__name__: each for each in [strong, coarse, category, chessboard, penguins]}


@pytest.mark.parametrize("name", SOUND)
def test_sound_tables_are_taken(new, name):
    table = SOUND[name](np.random.default_rng(0))
    for ordered in [table, table.sort_values("y"), table.sort_values(table.columns[0])]:
        task = new(ordered)
        assert isinstance(task, Challenge), task
        assert len(task.features) == table.shape[1] - 1
