"""Right answers here take another route than the lessons' solutions, through a library where one exists."""

import numpy as np
from scipy import stats
from sklearn.model_selection import train_test_split

from challenge.glitches.exercises import (
    is_my_score_real,
)
from tests.helpers import assert_checks


def test_is_my_score_real():
    results = np.repeat([[1, 0, 1], [0, 1, 1]], [2, 9, 30], axis=1).astype(bool)
    cases = {
        "rows_needed": (
            lambda p, margin: np.ceil((stats.norm.ppf(0.975) * stats.bernoulli.std(p) / margin) ** 2),
            {"one standard error": lambda p, margin: p * (1 - p) / margin**2},
        ),
        "interval": (
            lambda scores: tuple(np.sort(scores)[[100, -100]]),
            {
                "90%": lambda scores: np.quantile(scores, [0.05, 0.95]),
                "symmetric": lambda scores: stats.norm.interval(0.95, scores.mean(), scores.std()),
            },
        ),
        "mcnemar": (
            (lambda a, b: 2 * stats.binom.cdf(min(sum(a > b), sum(b > a)), sum(a ^ b), 0.5), *results),
            {"every row": (lambda a, b: stats.binomtest(sum(a > b), len(a)).pvalue, *results)},
        ),
        "split_by_time": (
            lambda table: train_test_split(table.sort_values("GPStime"), test_size=0.33, shuffle=False),
            {"Sort": lambda table: (table[:60], table[60:]), "exactly one": lambda table: (table, table)},
        ),
    }
    assert_checks(is_my_score_real, cases, elsewhere=["later_glitches"])
