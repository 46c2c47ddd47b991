import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from grader.exercises import models
from grader.exercises.checks import Exercise, Wrong, expect
from grader.exercises.questions import multiple_choice

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
TRUTH = np.where(ROWS["a"] > 0, "up", "down")
CODES = (TRUTH == "up").astype(int)


def test_any_sound_way_gives_the_classes():
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression()), {"logisticregression__C": [99]}
    )
    for model in [
        search.fit(ROWS, TRUTH),
        RandomForestClassifier(9).fit(ROWS[["b", "a"]], CODES),
        RandomForestClassifier(9).fit(ROWS.to_numpy(), TRUTH),
    ]:
        assert (models.classes_from(model, ROWS, TRUTH, ["down", "up"]) == TRUTH).mean() > 0.95
    assert models.find(search, StandardScaler) is search.best_estimator_[0]


@pytest.mark.parametrize(
    ("words", "model"),
    [
        ("Add brackets", LogisticRegression),
        ("not learned anything", LogisticRegression()),
        ("not its predictions", TRUTH),
        ("column leak", LogisticRegression().fit(ROWS.assign(leak=CODES), TRUTH)),
        ("from 1 columns", LogisticRegression().fit(ROWS[["a"]].to_numpy(), TRUTH)),
        ("not a regressor", LinearRegression().fit(ROWS, CODES)),
        ("right target", LogisticRegression().fit(ROWS, np.where(CODES, "H1", "L1"))),
    ],
)
def test_the_usual_mistakes_are_named(words, model):
    with pytest.raises(Wrong, match=words):
        models.classes_from(model, ROWS, TRUTH)


def test_a_question_explains_each_option():
    check = Exercise("q", multiple_choice("b", {"a": "Not so.", "b": "So."}), "", str).check
    assert [(check(each).status, check(each).message) for each in ["a", " B.", "(b)"]] == [
        ("wrong", "Not so."),
        ("right", "So."),
        ("right", "So."),
    ]
    assert all("one letter" in check(each).message for each in ["ab", ["a", "b"], 1, "c"])


def test_a_rounded_answer_and_one_that_raises_are_told_so():
    check = Exercise("third", lambda answer: expect(answer, (3,), 1 / 3, "Divide."), "", str).check
    assert "rounded" in check(lambda n: round(1 / n, 3)).message
    assert "Divide." in check(lambda n: 0).message
    assert check(lambda n: n[0]).message.startswith("For `n=3` your function raised TypeError")
