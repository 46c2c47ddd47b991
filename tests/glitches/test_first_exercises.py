"""Right answers here take another route than the lessons' solutions, through a library where one exists."""

import numpy as np
from sklearn import metrics

from challenge import glitches
from challenge.glitches.exercises import (
    measuring,
    meet_the_glitches,
)
from tests.helpers import assert_checks


def test_meet_the_glitches():
    train = glitches.simulate()[:300]
    by_id = train.set_index("id")["label"]
    cases = {
        "loudest": (
            (sorted(train["snr"])[-1], train),
            {"average": (train["snr"].mean(), train), "`()`": (train["snr"].max, train)},
        ),
        "lower_edge": (
            lambda rows: rows.eval("centralFreq - 0.5 * bandwidth"),
            {"half": lambda r: r.eval("centralFreq - bandwidth"), "each row": lambda r: train["snr"]},
        ),
        "class_shares": (
            (lambda rows: rows.groupby("label").size() / len(rows), train),
            {"counts": (lambda rows: rows["label"].value_counts(), train)},
        ),
        "my_rule": (
            (lambda glitch: by_id[glitch["id"]], train),
            {
                "biggest loss": (lambda glitch: "Blip", train),
                "mean `Koi_Fish`": (lambda glitch: "koi fish", train),
                "may not read": (lambda glitch: glitch["label"], train),
                "peakfreq": (lambda glitch: glitch["peakfreq"], train),
            },
        ),
    }
    assert_checks(meet_the_glitches, cases, elsewhere=["my_submission"])


def test_measuring():
    def by(metric, **options):
        return lambda counts: metric(
            *np.indices(counts.shape).reshape(2, -1), sample_weight=counts.ravel(), **options
        )

    cases = {
        "error_rate": (
            by(metrics.zero_one_loss),
            {"accuracy": by(metrics.accuracy_score), "[[8, 2], [4, 1]]": lambda counts: 8 / 27},
        ),
        "precisions": (
            by(metrics.precision_score, average=None),
            {"That is recall": by(metrics.recall_score, average=None)},
        ),
        "two_averages": ((0.12, 0.4), {"macro average": (0.4, 0.12), "plain mean": (13 / 106, 1.6)}),
        "macro_f1": (
            by(metrics.f1_score, average="macro"),
            {f"is {how} F1": by(metrics.f1_score, average=how) for how in ["micro", "weighted"]},
        ),
    }
    assert_checks(measuring, cases, elsewhere=["voters"])
