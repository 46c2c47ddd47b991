import numpy as np
from scipy.signal import periodogram
from sklearn.metrics import precision_score, recall_score
from sklearn.preprocessing import minmax_scale
from sklearn.tree import DecisionTreeClassifier

from challenge import lhc
from challenge.lhc.exercises import bpm_anomalies, faulty_bpms
from tests.helpers import assert_checks


def test_faulty_bpms():
    cases = {
        "peak_tune": (
            lambda s: periodogram(s)[0][periodogram(s)[1].argmax()],
            {
                "closed orbit": lambda s: np.abs(np.fft.rfft(s)).argmax() / len(s),
                "bin's number": lambda s: periodogram(s)[1].argmax(),
            },
        ),
        "has_exact_zero": (
            lambda t: ~t.all(axis=1),
            {"per turn": lambda t: (t == 0).any(), "`any`": lambda t: (t == 0).all(axis=1)},
        ),
        "safe_scale": (
            lambda v, least: minmax_scale(v) * min(1, np.ptp(v) / least),
            {
                "Tiny": lambda v, _: minmax_scale(v),
                "whichever is larger": lambda v, least: (v - v.min()) / least,
            },
        ),
        "is_core": (
            lambda d, eps, n: np.sort(d)[:, n - 1] <= eps,
            {"itself": lambda d, eps, n: (d <= eps).sum(1) > n, "Compare": lambda d, e, n: (d <= e).sum(1)},
        ),
    }
    assert_checks(faulty_bpms, cases, elsewhere=["outliers"])


def test_bpm_anomalies():
    task = lhc.load("simulated")
    train = task.train.query("ring < 6")
    validation = task.train.query("ring >= 6")

    def tree(columns):
        return DecisionTreeClassifier(max_depth=7, random_state=0).fit(train[columns], train["label"])

    cases = {
        "two_rates": (
            lambda f, t: (recall_score(t, f), 1 - recall_score(~t, ~f)),
            {
                "precision": lambda f, t: (precision_score(t, f), 0),
                "number of good": lambda f, t: (recall_score(t, f), (f & ~t).mean()),
            },
        ),
        "rebuild_error": (
            lambda a, b: np.linalg.norm(a - b, axis=1) / np.sqrt(a.shape[1]),
            {"root": lambda a, b: ((a - b) ** 2).mean(1), "per row": lambda a, b: (a - b).std()},
        ),
        "beating": (
            lambda a, b: a**2 / b / np.mean(a**2 / b) - 1,
            {"kick": lambda a, b: a**2 / b - 1, "square": lambda a, b: a / b**0.5 / np.mean(a / b**0.5) - 1},
        ),
        "my_classifier": (
            (tree(task.features), train, validation),
            {
                "Add more": (tree(["amplitude"]), train, validation),
                "`fit` method": (DecisionTreeClassifier(), train, validation),
            },
        ),
    }
    assert_checks(bpm_anomalies, cases)
