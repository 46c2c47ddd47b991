"""Classes that are numbers sort one way as numbers and another as text. No column is ever mistaken."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict

from grader import Refusal, write_challenge
from grader.scoring.kinds.probabilities import Probabilities
from tests.helpers import make_spec

PDG_CODES = [-211, -11, 13, 321, 2212]


def particles(folder, codes, **options):
    """The challenge, and its test rows with their answers."""
    random = np.random.default_rng(0)
    which = random.integers(len(codes), size=400)
    table = pd.DataFrame({"id": [f"r{row}" for row in range(400)], "x": which + random.normal(0, 0.6, 400)})
    table["label"] = np.array(codes)[which]
    spec = make_spec(sorted(map(str, codes)), kind="probabilities", metric="log_loss")
    return write_challenge(folder / "task", spec, table[:250], table[250:], **options), table[250:]


@given(
    st.lists(st.integers(-30, 30) | st.sampled_from([0.5, 10.5, 1e-7]), min_size=2, max_size=5, unique=True)
)
def test_a_bare_array_is_taken_only_where_every_reading_gives_one_order(codes):
    names = list(map(str, codes))
    by_text = np.unique(names).tolist()
    by_number = [names[position] for position in np.argsort(codes)]
    for classes in (by_text, by_number):
        kind = Probabilities("label", classes, "")
        array = np.eye(len(codes))
        if by_text == by_number:
            assert list(kind.from_array(array)) == by_number
        else:
            with pytest.raises(Refusal, match=r"(?s)as numbers, but .* as text.*prediction\.ask"):
                kind.from_array(array)


@pytest.mark.parametrize("read_as", [int, str])
def test_both_remedies_give_scikit_learns_score(tmp_path, read_as):
    task, test = particles(tmp_path, PDG_CODES)
    X, y = task.train[["x"]], task.train["label"].astype(read_as)
    model = LogisticRegression().fit(X, y)
    bare = model.predict_proba(test[["x"]])
    expected = pytest.approx(log_loss(test["label"].astype(read_as), bare))
    with pytest.raises(Refusal, match="which column is which class"):
        task.grade(bare)
    assert task.grade(task.spec.prediction.ask(model, test[["x"]])).score.value == expected
    named = pd.DataFrame(bare, index=test["id"], columns=model.classes_)
    assert task.grade(named).score.value == expected
    assert task.grade(named[::-1].reset_index().to_dict("records")).score.value == expected

    held_out = cross_val_predict(LogisticRegression(), X, y, cv=task.folds(), method="predict_proba")
    by_fold = [held_out[rows] for _, rows in task.folds()]
    with pytest.raises(Refusal, match="which column is which class"):
        task.grade_folds(by_fold)
    report = task.grade_folds([pd.DataFrame(each, columns=model.classes_) for each in by_fold])
    assert report.score.value == pytest.approx(log_loss(y, held_out))


def test_a_model_file_needs_no_remedy(tmp_path, glitchlab):
    task, test = particles(tmp_path, PDG_CODES)
    file = tmp_path / "model.py"
    file.write_text("from sklearn.linear_model import LogisticRegression as make_model")
    X, y = task.train[["x"]], task.train["label"].astype(int)
    held_out = cross_val_predict(LogisticRegression(), X, y, cv=task.folds(), method="predict_proba")
    tested = LogisticRegression().fit(X, y).predict_proba(test[["x"]])
    for options, expected in [([], log_loss(test["label"], tested)), (["--cv"], log_loss(y, held_out))]:
        printed = json.loads(glitchlab("run", file, "--challenge", task.folder, "--json", *options).out)
        assert printed["metrics"]["log_loss"]["value"] == pytest.approx(expected)


def test_a_model_that_does_not_list_its_classes_is_refused():
    class Even:
        def predict_proba(self, rows):
            return np.full((len(rows), 2), 0.5)

    with pytest.raises(Refusal, match=r"self\.classes_"):
        Probabilities("label", ["11", "2"], "").ask(Even(), [[0]])


@pytest.mark.parametrize(("codes", "peer"), [(PDG_CODES, log_loss), ([2, 11], roc_auc_score)])
def test_an_organisers_metric_gets_the_columns_in_scikit_learns_order(tmp_path, codes, peer):
    file = tmp_path / "own.py"
    file.write_text(f"from sklearn.metrics import {peer.__name__} as score")
    task, test = particles(tmp_path, codes, metric_file=file)
    model = LogisticRegression().fit(task.train[["x"]], task.train["label"].astype(int))
    bare = model.predict_proba(test[["x"]])
    report = task.grade(task.spec.prediction.ask(model, test[["x"]]))
    assert report.score.value == pytest.approx(peer(test["label"], bare if len(codes) > 2 else bare[:, 1]))
