"""Checks for the lesson "Random forests"."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge.course.lessons import exercise, question
from challenge.glitches.data import FEATURES
from challenge.glitches.exercises.judging import predictions, rows_fitted
from grader.exercises.checks import close, expect, require
from grader.exercises.models import columns_used, find, require_score, require_trained


@exercise(
    hint="Divide `counts` by `counts.sum()` to get the shares. Then square, add up, and subtract from 1."
)
def gini(answer: Callable[..., Any]) -> str:
    counts = np.array([6, 3, 1])
    found = answer(counts.copy())
    require(np.ndim(found) == 0, "Return one number for the whole group: add up over the classes.")
    require(not close(found, -45), "Those are squared counts. Divide by the total first, to get shares.")
    require(not close(found, 0.46), "That is the chance of drawing the same class twice. Subtract it from 1.")
    require(not close(found, 0), "That is always zero. Square each share before you add them up.")
    for group, right in [(counts, 0.54), (np.array([5, 5]), 0.5), (np.array([0, 9, 0, 0]), 0)]:
        expect(answer, (group,), right, "The impurity is one minus the sum of the squared shares.")
    return (
        "A pure group scores 0, and an even mix of two classes 0.5. A tree picks the cut that lowers it most."
    )


@exercise(
    hint="`votes.mode(axis=1)` finds each row's commonest values. Its column `0` holds the first of them."
)
def majority(answer: Callable[..., Any], votes: pd.DataFrame, truth: pd.Series) -> str:
    found = np.asarray(answer(votes.copy()))
    require(found.shape[-1:] != votes.shape[1:], "That is one label per tree. Vote along each row: `axis=1`.")
    require(
        found.shape == (len(votes),),
        f"Return one label per glitch, not the shape {found.shape}. Where labels tie, keep the first.",
    )
    most = votes.apply(lambda row: row.value_counts().max(), axis=1)
    beaten = (votes.eq(found, axis=0).sum(axis=1) < most).sum()
    require(beaten == 0, f"In {beaten} rows another label has more votes than the one that you return.")
    single = votes.eq(truth, axis=0).mean(axis=None)
    voted = (truth == found).mean()
    return f"The average tree scores {single:.3f}, and their vote {voted:.3f}, from the very same data."


@exercise(hint="One draw misses the row with probability 1 - 1/n, and the n draws are independent.")
def out_of_bag_share(answer: Callable[..., Any]) -> str:
    found = answer(4)
    require(not close(found, 0.75), "That is the chance that one draw misses the row. All `n` must miss it.")
    require(not close(found, 1 - 0.75**4), "That is the chance that the row is picked. We want the opposite.")
    require(not close(found, np.exp(-1), 0.01), "That is the limit for large `n`. Give the exact chance.")
    for rows in (2, 4, 1000):
        expect(answer, (rows,), (1 - 1 / rows) ** rows, "Each of the `n` draws must miss the row.")
    return "It tends to 1/e, so about 37 of every 100 trees have never seen a given glitch."


_CHANGED_COLUMNS = (
    "Did you change the columns, or their order, before `fit`? Give them as they are: trees need no "
    "logarithms or scaling."
)


def _as_the_trees_see_them(model: Any, rows: pd.DataFrame) -> np.ndarray:
    model = getattr(model, "best_estimator_", model)
    inputs = rows[columns_used(model) or FEATURES]
    if len(getattr(model, "steps", [])) > 1:
        inputs = model[:-1].transform(inputs)
    return np.asarray(inputs, dtype="float32")


def _was_fitted_in_this_order(forest: Any, inputs: np.ndarray) -> bool:
    """Whether the rows at the positions of its first tree's sample fill that tree's leaves as they did."""
    tree = forest.estimators_[0]
    sample = np.unique(forest.estimators_samples_[0])
    leaves, sizes = np.unique(tree.apply(inputs[sample]), return_counts=True)
    return np.array_equal(sizes, tree.tree_.n_node_samples[leaves])


def _out_of_bag_accuracy(forest: Any, inputs: np.ndarray, truth: pd.Series) -> float:
    """The accuracy when each row is predicted by the trees whose samples lack it."""
    from sklearn.base import clone

    knows_numbers = forest.classes_.dtype.kind in "iuf"
    labels = np.unique(truth, return_inverse=True)[1] if knows_numbers else truth.to_numpy()
    if not _was_fitted_in_this_order(forest, inputs):
        # A forest knows its samples only by position. So one with the same settings stands in for it.
        twin = clone(forest).fit(inputs, labels)
        with warnings.catch_warnings(action="ignore"):  # that these inputs have no column names
            is_as_good = forest.score(inputs, labels) > twin.score(inputs, labels) - 0.03
        require(is_as_good, f"It knows its training rows less well than it should. {_CHANGED_COLUMNS}")
        forest = twin
    votes = np.zeros((len(inputs), len(forest.classes_)))
    for tree, sample in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.bincount(sample, minlength=len(inputs)) == 0
        votes[unseen] += tree.predict_proba(inputs[unseen])
    judged = votes.any(axis=1)
    right = forest.classes_[votes.argmax(axis=1)] == labels
    return float(right[judged].mean())


@exercise(
    hint="Make the forest on one line. On the next, call its `fit` with `task.train[features]` and "
    '`task.train["label"]`.'
)
def my_forest(answer: Any, training: pd.DataFrame) -> str:
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    require_trained(answer)
    forest = find(answer, RandomForestClassifier, ExtraTreesClassifier)
    require(forest is not None, "`my_forest` should be a `RandomForestClassifier(...)`.")
    require(forest.bootstrap, "Without bootstrap samples no row is out of bag. Set `bootstrap=True`.")
    rows = training.drop(columns="label")
    truth = training["label"]
    # This names wrong columns, or a wrong target.
    predicted = predictions(answer, rows if hasattr(answer, "feature_names_in_") else rows[FEATURES], truth)
    require(
        np.mean(predicted == truth) >= truth.value_counts(normalize=True).max(),
        f"On its own training rows it does worse than always giving one answer. {_CHANGED_COLUMNS}",
    )
    seen = rows_fitted(forest) or 0
    require(
        0.99 * len(rows) < seen <= len(rows),
        f"It learned from {seen:,} rows. `task.train` has {len(rows):,}: use them all.",
    )
    score = _out_of_bag_accuracy(forest, _as_the_trees_see_them(answer, rows), truth)
    advice = (
        f"It has {len(forest.estimators_)} trees and uses {forest.n_features_in_} of the columns. "
        "Give it all of `features` and a hundred trees or more, and let them grow deep."
    )
    require_score("out-of-bag accuracy", score, 0.78, advice)
    return f"Its out-of-bag accuracy is {score:.3f}. Expect about the same on the test rows."


@question(right="b")
def perfect_tree() -> dict[str, str]:
    return {
        "a": "Our full-grown tree was perfect in training, and wrong on about one validation row in five.",
        "b": "A deep tree can memorise any labels, even random ones. Only unseen rows tell.",
        "c": "It learned the real patterns as well as the accidents, and still beat the baseline by far.",
    }


@question(right="c")
def why_vote() -> dict[str, str]:
    return {
        "a": "That is boosting, which comes later. A forest's trees are grown independently.",
        "b": "A tree on a bootstrap sample is, if anything, worse than one on all the rows.",
        "c": "That is why a forest works to make its trees differ, with random rows and random features.",
    }


@question(right="a")
def more_trees() -> dict[str, str]:
    return {
        "a": "The part of the variance that more trees can remove is already nearly gone. You only wait "
        "longer.",
        "b": "More trees only make the average steadier. Each tree is as deep as before.",
        "c": "The removable variance falls as 1/B. By 300 trees little of it is left.",
    }


@question(right="b")
def noise_importance() -> dict[str, str]:
    return {
        "a": "Shuffling it left the validation score about where it was, so it does not help.",
        "b": "Impurity is measured on the training rows, so memorising earns credit.",
        "c": "Every tree gives it some credit, so the average stays above zero however many there are.",
    }
