"""Test sets drawn from known populations, for every metric: independent, grouped or drifting rows."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr, softmax

from grader import Spec
from grader.scoring.answers import AnswerKey

GLITCH_LIKE = np.array(
    [1200, 470, 410, 300, 290, 280, 230, 200, 190, 180, 150, 120, 110, 100, 70, 50, 40, 30, 25, 20, 15, 4]
)
"""Class sizes as uneven as the glitches'."""


@dataclass(frozen=True)
class Structure:
    """How a row's hidden difficulty, a standard normal number, is shared with its neighbours."""

    group_size: int = 0
    memory: float = 0
    """The correlation between one row and the next."""

    def difficulty(self, random: np.random.Generator, rows: int) -> np.ndarray:
        own = random.normal(size=rows)
        if self.group_size:
            shared = random.normal(size=rows // self.group_size + 1)[np.arange(rows) // self.group_size]
            return np.sqrt(0.5) * (own + shared)
        own[0] /= np.sqrt(1 - self.memory**2)
        return lfilter([np.sqrt(1 - self.memory**2)], [1, -self.memory], own)


@dataclass(frozen=True)
class Problem:
    kind: str
    metric: str
    sizes: tuple[float, ...] = ()
    wrong: float = 0.15
    """For class names, the share of the rows that an entry can only guess."""
    weighted: bool = False
    long_tails: bool = False

    def spec(self, structure: Structure) -> Spec:
        classes = [f"c{code}" for code in range(len(self.sizes))]
        return Spec(
            "bench", "Bench", self.kind, "simulated", "id", "y", [], self.metric, classes,
            split={"method": "time" if structure.memory else "random"},
            group="run" if structure.group_size else "",
            weight="weight" if self.weighted else "",
            signal="c1" if self.metric == "ams" else "",
            totals={"c0": 20_000, "c1": 300} if self.metric == "ams" else {},
        )  # fmt: skip

    def draw_key(self, random: np.random.Generator, structure: Structure, rows: int) -> AnswerKey:
        spec = self.spec(structure)
        if self.sizes:
            truth = random.choice(len(self.sizes), rows, p=np.divide(self.sizes, sum(self.sizes)))
        else:
            truth = 2 * structure.difficulty(random, rows)
        weights = random.lognormal(0, 0.7, rows) if self.weighted else np.ones(rows)
        groups = (np.arange(rows) // structure.group_size).tolist() if structure.group_size else None
        return AnswerKey(spec, list(map(str, range(rows))), truth, weights, spec.units(rows, groups))

    def draw_entry(
        self, random: np.random.Generator, structure: Structure, key: AnswerKey, errors: float = 1
    ) -> np.ndarray:
        """One entry's predictions. `errors` scales how much it gets wrong."""
        rows = len(key.truth)
        difficulty = structure.difficulty(random, rows)
        if self.kind == "classification":
            guesses = random.choice(len(self.sizes), rows, p=np.divide(self.sizes, sum(self.sizes)))
            return np.where(ndtr(-difficulty) < errors * self.wrong, guesses, key.truth)
        if self.kind == "probabilities":
            evidence = random.normal(size=(rows, len(self.sizes))) + np.log(self.sizes)
            evidence[np.arange(rows), key.truth] += 2 / errors - difficulty
            return softmax(evidence, axis=1)
        spread = np.sqrt(random.exponential(size=rows)) if self.long_tails else 1  # Laplace's, or Gaussian
        guess = key.truth + errors * difficulty * spread
        return guess if self.kind == "regression" else np.column_stack([guess, np.full(rows, errors)])


STRUCTURES = {
    "independent": Structure(),
    "groups of 20": Structure(group_size=20),
    "groups of 150": Structure(group_size=150),
    "drift, 0.9": Structure(memory=0.9),
    "drift, 0.98": Structure(memory=0.98),
}
PROBLEMS = {
    "22 classes, 85% right": Problem("classification", "f1_macro", tuple(GLITCH_LIKE)),
    "22 classes, 60% right": Problem("classification", "f1_macro", tuple(GLITCH_LIKE), wrong=0.45),
    "22 classes, 98% right": Problem("classification", "f1_macro", tuple(GLITCH_LIKE), wrong=0.02),
    "2 classes, weighted": Problem("classification", "ams", (2, 1), weighted=True),
    "2 probabilities, weighted": Problem("probabilities", "auc", (9, 1), weighted=True),
    "5 probabilities": Problem("probabilities", "log_loss", (50, 25, 15, 8, 2)),
    "numbers, long tails": Problem("regression", "rmse", long_tails=True),
    "error bars, weighted": Problem("error_bars", "crps", weighted=True),
}
