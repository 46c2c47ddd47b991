"""The checks of the LHC lessons' main exercises, with sound answers and the usual mistakes."""

import pytest
from sklearn.cluster import DBSCAN
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from challenge import lhc
from challenge.course.diagrams import monitor_ring
from challenge.lhc.exercises.bpm_anomalies import my_classifier
from challenge.lhc.exercises.faulty_bpms import outliers
from tests.verdicts import assert_verdicts

on_both_optics = pytest.mark.parametrize(
    "data", ["simulated", pytest.param("auto", marks=pytest.mark.real_data("lhc"))]
)


@on_both_optics
def test_outliers(data):
    def clusters(table, eps=0.15):
        return DBSCAN(eps, min_samples=20).fit_predict(lhc.scale(table))

    sound = [lambda table: clusters(table) == -1, lambda table: lhc.dbscan_faults(table, 0.1, 5).sort_index()]
    wrong = {
        "clusters' numbers": clusters,
        "upside down": lambda table: clusters(table) != -1,
        "Raise `eps`": lambda table: clusters(table, 0.03) == -1,
        "lower `eps`": lambda table: clusters(table, 0.5) == -1,
        "order of the table": lambda table: clusters(table)[::-1] == -1,
        "each BPM": lambda table: clusters(table[table["arc"]]) == -1,
    }
    assert_verdicts(outliers, sound, wrong, lhc.load_model(data))


@on_both_optics
def test_my_classifier(data):
    task = lhc.load(data)
    rows = task.train[task.features]
    labels = task.train["label"]
    tree = DecisionTreeClassifier(random_state=0)
    sound = [
        RandomForestClassifier(10, random_state=0).fit(rows.to_numpy(), labels),
        GridSearchCV(tree, {"max_depth": [7]}, cv=task.folds(2)).fit(rows, labels),
    ]
    wrong = {
        "among its columns": DecisionTreeClassifier().fit(rows.assign(label=labels == "good"), labels),
        "Give `fit` a table": DecisionTreeClassifier(max_depth=1).fit(rows.to_numpy()[:, :6], labels),
        "as it stands": DecisionTreeClassifier(max_depth=1).fit(rows, labels == "good"),
        # It knows the validation rings by heart, which must not help it.
        "Add more": tree.fit(rows[["tune_offset", "amplitude", "phase_beating"]], labels),
    }
    assert_verdicts(my_classifier, sound, wrong, task.train.query("ring < 6"), task.train.query("ring >= 6"))


def test_the_drawing_has_eight_insertions_and_four_experiments():
    regions = [text for text in monitor_ring.draw().texts if text.get_text().startswith("IR")]
    experiments = [text.get_text()[:3] for text in regions if text.get_weight() == "bold"]
    assert len(regions) == 8 and experiments == ["IR1", "IR2", "IR5", "IR8"]
