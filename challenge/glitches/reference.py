"""The reference model of the glitch challenge: the score to beat. docs/glitches.md gives its design."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from challenge import libraries
from challenge.estimators import fit_briefly
from challenge.glitches.reference_features import Neighbours, checked, describe, shares
from grader.errors import Refusal, counted

MAX_ROWS = 30_000
"""The limit on training rows. Every glitch is compared with every other, so the work grows as the square."""

_FOR_TREES = ["shape, 10 s", "shape, 3 h", "shape, 9 d", "same peak", "same low"]
_FOR_NETWORK = ["shape, 5 min", "shape, 3 h", "shape, 2 d", "same peak", "same low"]
_NEAREST = ["gap", "distance"]

Survey = dict[str, np.ndarray]


class ReferenceModel(ClassifierMixin, BaseEstimator):
    """Extra trees, boosted trees and a network, averaged. Each sees the votes of nearby training glitches.

    Takes a DataFrame with the six features and `ifo`, and class names. `predict` divides each probability
    by its class's size to the power `rarity`, which trades micro F1 for macro F1.
    """

    def __init__(self, rarity: float = 0.2, trees: int = 400, random_state: int = 7) -> None:
        self.rarity, self.trees, self.random_state = rarity, trees, random_state

    def fit(self, X: pd.DataFrame, y: Any) -> "ReferenceModel":
        rows, labels = _in_fixed_order(checked(X), np.asarray(y))
        self.neighbours_ = Neighbours(rows, labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        own, survey = describe(rows).to_numpy(), self.neighbours_.survey()
        seed = self.random_state

        self.forest_ = ExtraTreesClassifier(self.trees, max_features=0.3, n_jobs=-1, random_state=seed)
        self.forest_.fit(_for_trees(own, survey), codes)

        pairs, row, candidate = _pairs(own, survey, self.neighbours_.sizes)
        self.booster_ = libraries.load("xgboost").XGBClassifier(
            n_estimators=self.trees,
            learning_rate=12 / max(self.trees, 40),
            max_depth=8,
            min_child_weight=0.5,
            subsample=0.8,
            colsample_bynode=0.15,
            max_bin=128,
            enable_categorical=True,
            feature_types=["q"] * (pairs.shape[1] - 1) + ["c"],
            random_state=seed,
        )
        self.booster_.fit(pairs, codes[row] == candidate)

        self.network_ = make_pipeline(
            make_column_transformer((StandardScaler(), slice(own.shape[1])), remainder="passthrough"),
            MLPClassifier(
                (128, 128),
                alpha=0.05,
                batch_size=min(128, len(rows)),
                learning_rate_init=0.002,
                max_iter=40,
                random_state=seed,
            ),
        )
        fit_briefly(self.network_, _for_network(own, survey), codes)
        return self

    def opinions(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        """Each member's probabilities, with a column for each of `classes_`."""
        check_is_fitted(self)
        own, survey = describe(X).to_numpy(), self.neighbours_.survey(X)
        pairs, row, candidate = _pairs(own, survey, self.neighbours_.sizes)
        boosted = np.zeros((len(own), len(self.classes_)))
        boosted[row, candidate] = self.booster_.predict_proba(pairs)[:, 1]
        return {
            "extra trees": self.forest_.predict_proba(_for_trees(own, survey)),
            "boosted trees": boosted / boosted.sum(axis=1, keepdims=True),
            "network": self.network_.predict_proba(_for_network(own, survey)),
        }

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return np.mean(list(self.opinions(X).values()), axis=0)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        tilted = self.predict_proba(X) / self.neighbours_.sizes**self.rarity
        return self.classes_[tilted.argmax(axis=1)]


def _in_fixed_order(rows: pd.DataFrame, labels: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Sorted, so that the order in which the training rows came cannot change the model."""
    if len(rows) > MAX_ROWS:
        raise Refusal(f"The reference model learns from at most {MAX_ROWS:,} rows, not {len(rows):,}.")
    if labels.shape != (len(rows),) or pd.isna(labels).any() or len(set(labels)) < 2:
        raise Refusal(f"Give one label for each of the {counted(len(rows), 'row')}, in two or more classes.")
    table = rows.assign(label=labels).reset_index(drop=True)
    order = table.sort_values(list(table.columns)).index
    return rows.iloc[order], labels[order]


def _for_trees(own: np.ndarray, survey: Survey) -> np.ndarray:
    return np.hstack([own, *(shares(survey[name]) for name in _FOR_TREES)])


def _for_network(own: np.ndarray, survey: Survey) -> np.ndarray:
    return np.hstack([own, *(np.sqrt(shares(survey[name])) for name in _FOR_NETWORK)], dtype=np.float32)


def _pairs(own: np.ndarray, survey: Survey, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One line of features for each glitch and each class that it may be in, then their two indices.

    One model answers "is it this class?" for all classes, so the rare ones share what the common ones teach.
    """
    portions = np.array([shares(votes) for name, votes in survey.items() if name not in _NEAREST])
    totals = [survey[name] for name in ["shape", "shape, 5 min", "shape, 3 h", "shape, 9 d"]]
    totals += [survey[name] / (sizes + 1) for name in ["shape", "shape, 9 d"]]
    nearest = np.log([survey["gap"] + 0.1, survey["distance"] + 0.01])
    lead = nearest - nearest.min(axis=2, keepdims=True)
    evidence = np.concatenate([portions, np.log(np.array(totals) + 1e-9), nearest, lead])
    # A class is a candidate if any vote gives it 2%, or if it holds the closest shape.
    row, candidate = np.nonzero((portions.max(axis=0) > 0.02) | (lead[1] == 0))
    lines = np.column_stack([evidence[:, row, candidate].T, own[row], sizes[candidate], candidate])
    return lines, row, candidate
