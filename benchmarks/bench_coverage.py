"""How often the 95% intervals hold the true score, and how often a ranking parts equal or unequal entries."""

import sys

import numpy as np
from populations import PROBLEMS, STRUCTURES, Problem, Structure
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import confusion_matrix

from challenge import glitches
from grader.scoring.answers import AnswerKey
from grader.scoring.ranking import difference, merit, tied_groups
from grader.scoring.report import estimate, with_intervals

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
ROWS = 2201
random = np.random.default_rng(1)


def heading(title: str, columns: list[str]) -> None:
    print(f"\n{title:44}" + "".join(f"{column:>15}" for column in columns))


def line(title: str, shares: list[float]) -> None:
    print(f"{title:44}" + "".join(f"{share:15.1%}" for share in shares), flush=True)


def coverage(problem: Problem, structure: Structure, true: dict[str, float]) -> dict[str, float]:
    """Among the test sets that get an interval, and as "no interval" the share that do not."""
    held: dict[str, list[bool]] = {name: [] for name in true}
    for _ in range(TRIALS):
        key = problem.draw_key(random, structure, ROWS)
        for name, score in with_intervals(
            key.spec, estimate(key, problem.draw_entry(random, structure, key))
        ).items():
            if score.has_interval:
                held[name].append(score.low <= true[name] <= score.high)
    return {name: np.mean(hits) for name, hits in held.items()} | {
        "no interval": 1 - len(held[problem.metric]) / TRIALS
    }


def every_metric() -> None:
    heading(f"Coverage on {ROWS:,} rows", list(STRUCTURES))
    for title, problem in PROBLEMS.items():
        key = problem.draw_key(random, Structure(), 2_000_000)
        endless = key.rows(problem.draw_entry(random, Structure(), key))
        true = {name: metric.formula(endless)[0] for name, metric in key.spec.built_in_metrics.items()}
        results = [coverage(problem, structure, true) for structure in STRUCTURES.values()]
        for name in results[0]:
            line(f"{title}: {name}", [each[name] for each in results])


def glitch_forest() -> None:
    """Rows drawn from a forest's out-of-bag confusions on the glitches, where one class has 2 rows."""
    task = glitches.load("auto")
    train = task.train
    forest = RandomForestClassifier(oob_score=True, random_state=1).fit(
        train[glitches.FEATURES], train["label"]
    )
    cells = confusion_matrix(train["label"], forest.classes_[forest.oob_decision_function_.argmax(1)]) / len(
        train
    )
    shares = cells.sum(1)
    true = np.mean(2 * cells.diagonal() / (cells.sum(0) + shares))

    def entry(truth: np.ndarray, errors: float = 1) -> np.ndarray:
        chances = errors * cells / shares[:, None] + (1 - errors) * np.eye(22)
        return (random.random((len(truth), 1)) > chances.cumsum(1)[truth, :-1]).sum(1)

    heading(
        f"A forest on the {task.data} glitches, macro F1",
        ["coverage", "width", "false wins", "1/5 fewer errors"],
    )
    for rows in [300, 1100, ROWS, 22_010]:
        results = []
        for _ in range(TRIALS):
            key = AnswerKey(
                task.spec, [], random.choice(22, rows, p=shares), np.ones(rows), task.spec.units(rows)
            )
            first, equal, better = (estimate(key, entry(key.truth, errors)) for errors in (1, 1, 0.8))
            score = with_intervals(task.spec, first)["f1_macro"]
            gaps = [difference(other["f1_macro"], first["f1_macro"]) for other in (equal, better)]
            results.append(
                [
                    score.low <= true <= score.high,
                    score.high - score.low,
                    not gaps[0].may_be_zero,
                    gaps[1].low > 0,
                ]
            )
        line(f"{rows:,} rows", list(np.mean(results, axis=0)))


def rankings(problem: Problem, structure: Structure) -> list[float]:
    """Of 40 entries: that equal ones form one group, and that a better one is clear of a given rival."""
    results = []
    for _ in range(TRIALS // 5):
        key = problem.draw_key(random, structure, ROWS)
        *equal, fifth, half = (
            estimate(key, problem.draw_entry(random, structure, key, errors))[problem.metric]
            for errors in [1] * 40 + [0.8, 0.5]
        )
        best_first = sorted(equal, key=lambda each: -merit(key.spec, each.value))
        pairs = [(fifth, 2), (fifth, 40), (half, 40)]
        clear = [not difference(better, equal[0], entries).may_be_zero for better, entries in pairs]
        results.append([max(tied_groups(best_first)) == 1, *clear])
    return list(np.mean(results, axis=0))


def every_ranking() -> None:
    heading("Rankings", ["40 in one group", "-20%, of 2", "-20%, of 40", "-50%, of 40"])
    for title in [
        "22 classes, 85% right",
        "2 classes, weighted",
        "2 probabilities, weighted",
        "numbers, long tails",
    ]:
        for name in ["independent", "groups of 20", "drift, 0.9"]:
            line(f"{PROBLEMS[title].metric}, {name}", rankings(PROBLEMS[title], STRUCTURES[name]))


glitch_forest()
every_metric()
every_ranking()
