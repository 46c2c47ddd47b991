"""How often the 95% intervals hold the true score, in test sets drawn from a known population."""

import numpy as np
from scipy.signal import lfilter
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import KFold, cross_val_predict

from challenge import glitches
from grader import Spec
from grader.scoring import classification, regression
from grader.scoring.answers import AnswerKey
from grader.scoring.confusion import averaged

TRIALS = 1000
random = np.random.default_rng(1)

task = glitches.load("auto")
train = task.train
folds = KFold(5, shuffle=True, random_state=1)
guesses = cross_val_predict(
    RandomForestClassifier(random_state=1), train[glitches.FEATURES], train["label"], cv=folds
)
forest = confusion_matrix(train["label"], guesses) / len(train)
shares = forest.sum(1)


def noisy(right: float) -> np.ndarray:
    return right * np.diag(shares) + (1 - right) * np.outer(shares, shares)


def tallied(cells: np.ndarray) -> dict[str, np.ndarray]:
    return averaged(np.diagonal(cells, 0, -2, -1), cells.sum(-1), cells.sum(-2))


def draw(cells: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A prediction for each true class, with the population's confusions."""
    return (random.random((len(truth), 1)) > (cells.cumsum(1) / shares[:, None])[truth, :-1]).sum(1)


def percentages(hits: list[list[bool]]) -> str:
    return "".join(f"{share:10.1%}" for share in np.mean(hits, axis=0))


print(f"Class shares of the {task.data} training rows. {TRIALS} test sets a line.")
print(f"{'Coverage':28}{'macro':>10}{'micro':>10}{'weighted':>10}{'plain bootstrap, macro':>24}")
for rows in [300, 2201, 22_010]:
    for name, cells in {"forest": forest, "60% right": noisy(0.55), "98% right": noisy(0.98)}.items():
        true, hits = tallied(cells), []
        for _ in range(TRIALS):
            truth = random.choice(22, rows, p=shares)
            predicted = draw(cells, truth)
            scores = classification.scores(AnswerKey(task.spec, [], truth), predicted)
            counts = np.bincount(22 * truth + predicted, minlength=484)
            plain = tallied(random.multinomial(rows, counts / rows, 400).reshape(-1, 22, 22))["f1_macro"]
            low, high = np.quantile(plain, [0.025, 0.975])
            ours = [
                scores[m].low <= true[m] <= scores[m].high for m in ["f1_macro", "f1_micro", "f1_weighted"]
            ]
            hits.append([*ours, low <= true["f1_macro"] <= high])
        print(f"{f'{name}, {rows:,} rows':28}{percentages(hits)}", flush=True)

print(f"\n{'A winner is declared':28}{'macro':>10}{'micro':>10}   (2,201 rows)")
for name, rival in {"equal models": forest, "a fifth fewer errors": 0.8 * forest + 0.2 * noisy(1)}.items():
    hits = []
    for _ in range(TRIALS):
        truth = random.choice(22, 2201, p=shares)
        gaps = classification.differences(
            AnswerKey(task.spec, [], truth), draw(rival, truth), draw(forest, truth)
        )
        hits.append([not gaps[m].low <= 0 <= gaps[m].high for m in ["f1_macro", "f1_micro"]])
    print(f"{name:28}{percentages(hits)}", flush=True)

print(f"\n{'Coverage, 2,000 rows':28}{'RMSE':>10}{'MAE':>10}{'R2':>10}")
for name, tails, memory, block in [
    ("Gaussian", False, 0, 1),
    ("Laplace", True, 0, 1),
    ("AR(1) 0.9, block 100", False, 0.9, 100),
    ("AR(1) 0.9, no blocks", False, 0.9, 1),
]:
    spec = Spec("bench", "Bench", "regression", "simulated", "id", "y", [], "rmse", block=block)
    expected, hits = {"rmse": 1, "mae": 0.5**0.5 if tails else (2 / np.pi) ** 0.5, "r2": 0.75}, []
    for _ in range(TRIALS):
        white = random.laplace(0, 0.5**0.5, (2, 2200)) if tails else random.normal(size=(2, 2200))
        series, error = lfilter([np.sqrt(1 - memory**2)], [1, -memory], white)[:, 200:]
        scores = regression.scores(AnswerKey(spec, [], 2 * series), 2 * series + error)
        hits.append([scores[m].low <= value <= scores[m].high for m, value in expected.items()])
    print(f"{name:28}{percentages(hits)}", flush=True)
