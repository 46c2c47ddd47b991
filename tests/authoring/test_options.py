import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import median_absolute_error, roc_auc_score

from grader import Challenge, Refusal, write_challenge
from grader.authoring.options import ranking_metrics
from grader.scoring.kinds import KINDS
from grader.scoring.metrics import METRICS
from tests.authoring.tables import events, runs
from tests.helpers import make_spec


def test_the_folder_with_weights_and_groups(new):
    table = events().assign(run=np.arange(900) // 3)
    task = new(table, "--weight", "weight", "--group", "Run", "--metric", "auc")
    solution = pd.read_csv(task.folder / "private/solution.csv")
    assert list(task.train) == ["id", "mass", "angle", "run", "Weight", "y"]
    assert list(task.test) == ["id", "mass", "angle", "run"]
    assert list(solution) == ["id", "y", "Weight", "run"]
    assert Challenge(task.folder / "public").features == task.features == ["mass", "angle"]

    source = task.test.merge(table, on=["mass", "angle"], how="left")
    signal = 1 / (1 + np.exp(-task.test["mass"]))
    report = task.grade(pd.DataFrame({"id": task.test["id"], "s": signal, "b": 1 - signal}))
    expected = roc_auc_score(source["y"] == "s", signal, sample_weight=source["Weight"])
    assert report.score.value == pytest.approx(expected)


@pytest.mark.parametrize("metric", ranking_metrics())
def test_a_metric_implies_its_kind(new, metric):
    kind = METRICS[metric].kinds[0]
    table = events(90) if KINDS[kind].has_classes else events(90).assign(y=np.arange(90) % 4)
    spec = new(table, "--weight", "Weight", "--metric", metric).spec
    assert (spec.kind, spec.metric) == (kind, metric)


def test_totals_are_those_of_the_whole_experiment(new):
    table, held = events(), events(300, seed=1)
    for source, test in [(table, None), (held, held)]:
        task = new(table, "--weight", "Weight", "--metric", "ams", "--signal", "S", test=test)
        assert task.spec.totals == pytest.approx(source.groupby("y")["Weight"].sum().to_dict())
        assert task.spec.signal == "s"


def test_an_own_metric_stays_private(new, tmp_path):
    path = tmp_path / "typical.py"
    path.write_text("from sklearn.metrics import median_absolute_error as score\nlower_is_better = True\n")
    table = runs(90, 1, numbers=True)
    task = new(table, "--metric", path)
    expected = median_absolute_error(task.key.truth, task.test["x0"])
    assert task.grade(task.test["x0"].to_numpy()).metrics["typical"].value == pytest.approx(expected)
    assert list(task.folder.rglob("*.py")) == [task.folder / "private/typical.py"]
    assert "stays private" in new(table, "--metric", path, "--attach", path)


@pytest.mark.parametrize("seed", range(5))
def test_a_group_is_on_one_side(new, seed):
    table = runs(90, seed=seed).sample(frac=0.6, random_state=seed)
    table["run"] = np.where(table.index % 2, "Run ", "run") + table["run"].astype(str)
    task = new(table, "--group", "run", "--seed", str(seed))
    train, test = (set(part["run"].str[3:].astype(int)) for part in (task.train, task.test))
    assert not train & test and len(task.train) + len(task.test) == len(table)
    assert len(task.test) == pytest.approx(0.33 * len(table), abs=5)


@pytest.mark.parametrize("overlap", [0, 12])
def test_groups_and_time_together(new, overlap):
    table = runs().assign(t=lambda t: t["run"] * 8 + t.index % 8 * (1 + overlap / 8))
    task = new(table, "--group", "run", "--time", "t")
    assert task.train["t"].max() < task.test["t"].min() and task.test["t"].is_monotonic_increasing
    assert not set(task.train["run"]) & set(task.test["run"])
    left_out = len(table) - len(task.train) - len(task.test)
    assert f"Left out: {left_out} rows" in task.said if overlap else left_out == 0


def test_too_few_units_are_told(new):
    assert "no intervals" in new(runs(9), "--group", "run").said
    assert "interval" not in new(runs(90), "--group", "run").said


def test_an_own_test_table(new):
    table, held = events(), events(200, seed=1).sort_values("y")
    task = new(table, "--weight", "Weight", test=held[held.columns[::-1]].rename(columns={"mass": "Mass"}))
    assert sorted(task.train["mass"]) == sorted(table["mass"])
    assert sorted(zip(task.test["mass"], task.key.targets(), strict=True)) == sorted(
        zip(held["mass"], held["y"], strict=True)
    )
    assert np.count_nonzero(np.diff(task.key.truth)) > 50


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda held, table: held.drop(columns="x0"), [], "lacks x0"),
        (lambda held, table: held.drop(columns="y"), [], "no column is called y"),
        (lambda held, table: held.assign(z=1), [], "has z"),
        (lambda held, table: held.assign(x0="high"), [], 'text such as "high"'),
        (lambda held, table: pd.concat([held, table[:2]]), [], "same features: row 42, 43"),
        (lambda held, table: held, ["--group", "run"], "Both tables have the run 0"),
        (lambda held, table: held, ["--id", "run"], "Both tables have the run 0"),
        (lambda held, table: held, ["--test-size", "0.2"], "Keep one"),
    ],
)
def test_a_test_table_that_is_refused(new, change, options, words):
    table = runs(80, 1)
    assert words in new(table, *options, test=change(runs(40, 1, seed=1), table))


def test_coarse_rows_may_coincide(new):
    table = pd.DataFrame(np.random.default_rng(0).integers(3, size=(300, 4)), columns=list("abcy"))
    assert len(new(table[:200], test=table[200:]).test) == 100


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"Weight": [1, -1] * 45}, [], "negative in row 3"),
        ({"Weight": [1, np.inf] * 45}, [], "not a finite number"),
        ({"Weight": [1, None] * 45}, [], "empty Weight: row 3"),
        ({"Weight": 0}, [], "0 in every row"),
        ({"run": [1, None] * 45}, ["--group", "run"], "run is empty in row 3"),
        ({"run": 1}, ["--group", "run"], "No rows are left"),
        ({"run": [*"abc"] * 30, "t": range(90)}, ["--group", "run", "--time", "t"], "overlap too much"),
        ({}, ["--group", "Weight"], "both as --group and as --weight"),
        ({}, ["--signal", "higgs"], "Its classes are b, s"),
        ({"y": ["u", "v"] * 45}, ["--metric", "ams"], "--signal"),
        ({}, ["--metric", "acu"], "Use one of"),
        ({}, ["--metric", "absent.py"], "cannot be read"),
        ({}, ["--metric", "rmse"], "not a number"),
        ({}, ["--block", "5"], "--time"),
    ],
)
def test_options_that_are_refused(new, columns, options, words):
    assert words in new(events(90).assign(**columns), "--weight", "Weight", *options)


DAYS = pd.date_range("2023-10-01", periods=90, freq="5D")


@pytest.mark.parametrize("layout", ["%d%m%Y", "%m%d%Y", "%d%m%y", "%m%Y", "%m.%Y", "%Y.{month}", "%Y{month}"])
def test_dates_that_look_like_numbers_are_refused(new, layout):
    days = [day.strftime(layout).format(month=day.month) for day in DAYS]
    assert "numbers or dates" in new(runs(90, 1).assign(day=days), "--time", "day")


@pytest.mark.parametrize(
    "layout", ["%Y%m%d", "%Y.%m", "%Y-%m", "%Y/{month}/%d", "%Y-%m-%dT%H:%M+02:00", "%Y.%j"]
)
def test_dates_in_a_certain_order(new, layout):
    days = [day.strftime(layout).format(month=day.month) for day in DAYS]
    task = new(runs(90, 1).assign(day=days)[::-1], "--time", "day", "--block", "3")
    assert task.train["run"].max() < task.test["run"].min() and task.spec.block == 3


def test_accents_in_either_form_are_one_class(new):
    task = new(runs(90, 1).assign(y=["\u00e9lectron", "e\u0301lectron", "muon"] * 30), "--drop", "run")
    assert task.spec.classes == ["muon", "\u00e9lectron"]


def test_the_encoding_is_told_and_can_be_set(glitchlab, tmp_path):
    runs(40, 1).assign(by="Łukasz").to_csv(tmp_path / "t.csv", encoding="cp1250")
    given = ["--from", tmp_path / "t.csv", "--target", "y"]
    assert 'windows-1252, which gives "£ukasz"' in glitchlab("new", tmp_path / "a", *given).out
    assert "windows" not in glitchlab("new", tmp_path / "b", *given, "--encoding", "cp1250").out
    assert set(Challenge(tmp_path / "b").train["by"]) == {"Łukasz"}


@pytest.mark.parametrize("rows", [60, 6000])
def test_cells_arrive_unchanged(new, rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "exact": random.lognormal(0, 20, rows).astype(str),
            "holed": random.choice(["1.5", "-2.25", ""], rows),
            "count": random.integers(-5, 5, rows).astype(str),
            "padded": random.choice(["007", "120", ""], rows),
            "long": random.choice(["12345678901234567891", "5"], rows),
            "note": random.choice(['a, "b"', "NA", "", "é"], rows),
            "y": random.choice(["a", "b"], rows),
        }
    )
    task = new(table)
    written = pd.read_csv(task.folder / "public/train.csv", dtype=str, keep_default_na=False)
    source_rows = pd.read_csv(task.folder / "private/source_rows.csv", index_col="id")["row_in_table"]
    source = table.iloc[source_rows[written.pop("id")] - 2]
    assert list(map(float, written.pop("exact"))) == list(map(float, source["exact"]))
    assert written.to_numpy().tolist() == source.drop(columns="exact").to_numpy().tolist()


def test_write_challenge_with_all_its_options(tmp_path):
    table = events(60).rename(columns={"mass": "x", "y": "label"}).assign(id=range(60))
    (tmp_path / "notes.txt").write_text("Hello")
    (tmp_path / "mine.py").write_text("def score(truth, predicted, sample_weight): return len(truth)")
    given = [make_spec(["b", "s"], weight="Weight"), table[:40], table[40:]]
    task = write_challenge(
        tmp_path / "a", *given, attach=[tmp_path / "notes.txt"], metric_file=tmp_path / "mine.py"
    )
    assert task.grade(["b"] * 20).metrics["mine"].value == 20 and "Weight" not in task.test
    assert (task.folder / "public/notes.txt").read_text() == "Hello"
    with pytest.raises(Refusal, match="nothing to attach"):
        write_challenge(tmp_path / "b", *given, attach=[tmp_path / "absent"])
    assert not (tmp_path / "b").exists()
