"""The main exercises of lessons 01 to 08, answered in several sound ways and with each usual mistake.

Each generator yields the words that the check should say, or `SOUND`, and then the check's arguments.
"""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from scipy import stats
from sklearn import model_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, StackingClassifier, VotingClassifier
from sklearn.ensemble import RandomForestClassifier as Forest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as Neighbours
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier as Tree
from sklearn.utils.class_weight import compute_sample_weight

from challenge import glitches
from challenge.course.lessons import exercises_of
from challenge.glitches import FEATURES

SOUND = None
SHAPES = FEATURES[1:]


def fit(model, rows, columns=FEATURES):
    return model.fit(rows[columns], rows["label"])


def split(table, stratify=False):
    labels = table["label"] if stratify else None
    return selection.train_test_split(table, test_size=0.25, random_state=0, stratify=labels)


def saved(task, labels, **options):
    task.test[["id"]].assign(label=labels).to_csv("entry.csv", **options)
    return "entry.csv"


def my_submission(task, seed):
    def rule(glitch):
        return "Koi_Fish" if glitch["snr"] > 50 + seed else "Blip"

    labels = task.test.apply(rule, axis=1)
    yield SOUND, saved(task, labels, index=False), rule, task
    yield SOUND, saved(task, labels), rule, task
    task.test.assign(label=labels)[::-1].to_csv("whole.csv")
    yield SOUND, "whole.csv", rule, task
    yield "not what `rule` says", saved(task, "Blip"), rule, task
    yield "not what `rule` says", saved(task, task.train.apply(rule, axis=1)), rule, task
    yield "returns `None`", None, rule, task
    yield "no file", "absent.csv", rule, task
    yield "file's name", task.test, rule, task


def voters(task, seed):
    train, validation = split(task.train)

    def scored(count, fit_on=train, score_on=validation, average="macro", prepare=np.log10):
        model = Neighbours(count).fit(prepare(fit_on[SHAPES]), fit_on["label"])
        predicted = model.predict(prepare(score_on[SHAPES]))
        return model, f1_score(score_on["label"], predicted, average=average), train, validation

    yield SOUND, *scored(3 + 3 * seed)
    yield SOUND, *scored(14 - 2 * seed, prepare=lambda rows: np.log10(rows.to_numpy()))
    piped = fit(make_pipeline(FunctionTransformer(np.log10), Neighbours(5 + seed)), train, SHAPES)
    score = f1_score(validation["label"], piped.predict(validation[SHAPES]), average="macro")
    yield SOUND, piped, round(score, 3), train, validation
    yield "single neighbour", *scored(1)
    yield "Keep the validation rows out", *scored(5, fit_on=task.train)
    yield "rows of `validation`", *scored(5, fit_on=validation)
    yield "rows that it learned from", *scored(5, score_on=train)
    yield "micro", *scored(5, average="micro")
    yield "weighted", *scored(15, average="weighted")
    yield "logarithms", *scored(5, prepare=lambda rows: rows)
    yield "`fit`", Neighbours(), 0.6, train, validation


def my_forest(task, seed):
    def forest(trees=50, **settings):
        return Forest(trees, random_state=seed, **settings)

    rows = task.train
    yield SOUND, fit(forest(), rows, SHAPES), rows
    yield SOUND, forest(min_samples_leaf=3).fit(rows[FEATURES].to_numpy(), rows["label"]), rows
    detector = make_column_transformer((OneHotEncoder(), ["ifo"]), remainder="passthrough")
    yield SOUND, fit(make_pipeline(detector, forest(class_weight="balanced")), rows, [*FEATURES, "ifo"]), rows
    rejoined = pd.concat(split(rows))
    yield SOUND, fit(forest(), rejoined), rows
    yield "uses 1 of the columns", fit(forest(10), rejoined, ["GPStime"]), rows
    yield "no logarithms", fit(forest(10), rejoined.assign(snr=np.log10(rejoined["snr"]))), rows
    yield "uses 1 of the columns", fit(forest(), rows, ["GPStime"]), rows
    yield "grow deep", fit(forest(10, max_depth=3), rows), rows
    yield "no logarithms", forest(5).fit(np.log10(rows[FEATURES]), rows["label"]), rows
    yield "use them all", fit(forest(5), rows[:3349]), rows
    yield "new rows do not offer", fit(forest(2), rows.assign(code=1), ["snr", "code"]), rows
    yield "right target", forest(2).fit(rows[FEATURES], rows["ifo"]), rows
    yield "`fit`", forest(), rows
    yield "should be a", fit(Tree(), rows), rows


def tuned_tree(task, seed):
    X, y, folds = task.train[FEATURES], task.train["label"], task.folds()

    def tree(size):
        return Tree(min_samples_leaf=size, random_state=seed)

    def tried(sizes=(1, 4, 12, 40), cv=folds, scoring="f1_macro"):
        return {n: selection.cross_val_score(tree(n), X, y, cv=cv, scoring=scoring).mean() for n in sizes}

    def best(scores, rows=task.train):
        return fit(tree(max(scores, key=scores.get)), rows), scores, X, y, folds

    scores = tried()
    yield SOUND, *best(scores)
    yield SOUND, *best(tried((2, 5, 10, 20), selection.KFold(4, shuffle=True, random_state=seed)))
    yield SOUND, *best(tried((1, 10, 25, 50), 5))
    yield "looks like the accuracy", *best(tried(scoring=None))
    on_fitted = {n: f1_score(y, tree(n).fit(X, y).predict(X), average="macro") for n in scores}
    yield "was fitted on", *best(on_fitted)
    splits = {n: Tree(min_samples_split=n, random_state=seed) for n in (2, 5, 20, 50)}
    by_split = {
        n: selection.cross_val_score(each, X, y, cv=folds, scoring="f1_macro") for n, each in splits.items()
    }
    yield "another setting", *best({n: each.mean() for n, each in by_split.items()})
    yield "smaller leaves", *best(tried((35, 40, 45, 50)))
    yield "on all of", *best(scores, task.train[:3000])
    yield "same score", *best(dict.fromkeys(scores, 0.6))
    yield "best score is for", tree(40).fit(X, y), scores, X, y, folds
    yield "`fit`", tree(1), scores, X, y, folds


def my_search(task, seed):
    untidy = task.train.copy()
    untidy.loc[untidy.sample(frac=0.1, random_state=0).index, "duration"] = np.nan
    train, validation = split(untidy)
    halves = selection.KFold(2, shuffle=True, random_state=seed)

    def search(numbers="passthrough", text=None, model=None, kind=selection.GridSearchCV, **options):
        prepare = make_column_transformer((numbers, FEATURES), (text or OneHotEncoder(), ["ifo"]))
        last = Forest(15, random_state=seed) if model is None else model
        pipeline = Pipeline([("prepare", prepare), ("model", last)])
        grid = options.pop("grid", {"model__min_samples_leaf": [1, 4, 9]})
        return kind(pipeline, grid, cv=halves, **{"scoring": "f1_macro"} | options)

    def answer(model, rows=train, columns=(*FEATURES, "ifo")):
        return fit(model, rows, list(columns)), train, validation

    yield SOUND, *answer(search(SimpleImputer(strategy="median")))
    yield SOUND, *answer(search(kind=selection.RandomizedSearchCV, n_iter=3, random_state=seed))
    scorer, extra = (
        make_scorer(f1_score, average="macro", pos_label=None),
        ExtraTreesClassifier(25, random_state=seed),
    )
    yield SOUND, *answer(search(SimpleImputer(), model=extra, scoring=scorer))
    yield SOUND, *answer(search(), columns=train.columns)  # the pipeline drops `id` and `label` unread
    leaky = search(model=Tree())
    leaky.estimator["prepare"].transformers.append(
        ("answer", OneHotEncoder(handle_unknown="ignore"), ["label"])
    )
    yield "new rows do not offer", *answer(leaky, columns=train.columns)
    yield "another score", *answer(search(model=Tree(), scoring=None))
    yield "ignores the detector", *answer(search(text="drop"))
    yield "Keep the validation rows out", *answer(search(model=Tree()), untidy)
    yield "small leaves", *answer(search(model=Tree(), grid={"model__max_depth": [1, 2, 3]}))
    yield "three combinations", *answer(search(model=Tree(), grid={"model__max_depth": [9]}))
    bare = selection.GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=halves, scoring="f1_macro")
    yield "as it is", *answer(bare, columns=FEATURES)
    yield "one model", *answer(search(model=Tree()).estimator)
    yield "`fit`", search(), train, validation


def booster(task, seed):
    table = task.train.assign(label=LabelEncoder().fit_transform(task.train["label"]))
    train, validation = split(table)
    held_out = validation[FEATURES], validation["label"].to_numpy()

    def trained(rows=train, watch=validation, columns=FEATURES, **settings):
        usual = {"n_estimators": 300, "early_stopping_rounds": 10, "subsample": 0.8, "random_state": seed}
        model = xgb.XGBClassifier(**usual | settings)
        model.fit(rows[columns], rows["label"], eval_set=[(watch[columns], watch["label"])], verbose=False)
        return model, *held_out

    yield SOUND, *trained()
    yield SOUND, *trained(max_depth=3, min_child_weight=5, gamma=1, colsample_bytree=0.6)
    yield SOUND, *trained(eval_metric="merror", learning_rate=0.1, early_stopping_rounds=20)
    matrices = [xgb.DMatrix(rows[FEATURES], rows["label"]) for rows in (train, validation)]
    settings = {"objective": "multi:softprob", "num_class": 22, "subsample": 0.9, "seed": seed}
    watching = {"evals": [(matrices[1], "validation")], "early_stopping_rounds": 10, "verbose_eval": False}
    yield SOUND, xgb.train(settings, matrices[0], 300, **watching), *held_out
    yield "did not stop early", *trained(early_stopping_rounds=None, n_estimators=5)
    yield "those very rows", *trained(watch=train, n_estimators=60)
    yield "those very rows", *trained(rows=table, n_estimators=60)
    yield "used up", *trained(n_estimators=5)
    yield "all the columns", *trained(columns=["snr", "peakFreq"])
    yield "`fit`", xgb.XGBClassifier(), *held_out


def my_entry(task, seed):
    for model in [Tree(random_state=seed), Forest(10, random_state=seed)]:
        labels = fit(model, task.train).predict(task.test[FEATURES])
        yield SOUND, saved(task, labels), task
    yield "agree", saved(task, np.random.default_rng(seed).permutation(labels)), task
    yield "agree", saved(task, "Blip"), task
    yield "class numbers", saved(task, LabelEncoder().fit_transform(labels)), task
    yield "no class `blip`", saved(task, "blip"), task
    yield "empty", saved(task, pd.Series(labels[:9])), task
    yield "two columns", saved(task, labels, header=False), task
    task.train.to_csv("train.csv")
    yield "ids of `task.test`", "train.csv", task


def my_finder(task, seed):
    train, validation = split(task.train, stratify=True)

    def trained(model, rows=train, weighted=False, wanted="Light_Modulation"):
        is_wanted = rows["label"] == wanted
        options = {"sample_weight": compute_sample_weight("balanced", is_wanted)} if weighted else {}
        return model.fit(rows[FEATURES], is_wanted, **options), train, validation

    def forest(**settings):
        return Forest(60, random_state=seed, **settings)

    boosted = xgb.XGBClassifier(n_estimators=30, max_depth=3, subsample=0.9, random_state=seed)
    yield SOUND, *trained(boosted, weighted=True)
    yield SOUND, *trained(forest(min_samples_leaf=20, class_weight="balanced"))
    yield SOUND, *trained(selection.FixedThresholdClassifier(forest(min_samples_leaf=10), threshold=0.1))
    yield "Its recall", *trained(forest())
    yield "Its recall", *trained(xgb.XGBClassifier())
    yield "false alarms", *trained(selection.FixedThresholdClassifier(forest(), threshold=0.01))
    copied = pd.concat([train, *[train[train["label"] == "Light_Modulation"]] * 15])
    yield SOUND, *trained(forest(min_samples_leaf=20), copied)
    yield "never have seen", *trained(xgb.XGBClassifier(), task.train)
    eager = selection.FixedThresholdClassifier(forest(min_samples_leaf=10), threshold=0.1)
    yield "rows of `task.train`", *trained(eager, task.train)
    yield "rows of `validation`", *trained(forest(min_samples_leaf=20), validation, weighted=True)
    yield "that class", *trained(Tree(), wanted="Tomte")
    yield "`fit`", forest(), train, validation


def my_stack(task, seed):
    train, validation = split(task.train, stratify=True)
    forest, extra = Forest(20, random_state=seed), ExtraTreesClassifier(20, random_state=seed)
    neighbours = make_pipeline(FunctionTransformer(np.log10), StandardScaler(), Neighbours())

    def stack(*members, judge=None, rows=train, cv=None):
        cv = cv or selection.PredefinedSplit(rows.groupby("label").cumcount() % 3)
        named = [(str(number), member) for number, member in enumerate(members)]
        return fit(StackingClassifier(named, judge, cv=cv), rows), train, validation

    yield SOUND, *stack(forest, extra, judge=LogisticRegression(C=3, max_iter=500))
    yield SOUND, *stack(forest, neighbours, cv=3)
    yield SOUND, *stack(extra, Tree(max_depth=8, random_state=seed), judge=forest)
    yield "one kind", *stack(Tree(max_depth=2), make_pipeline(StandardScaler(), Tree(max_depth=3)))
    yield "strong member", *stack(Tree(max_depth=2), GaussianNB())
    yield "Keep the validation rows out", *stack(Tree(max_depth=2), GaussianNB(), rows=task.train)
    yield "memorised", *stack(fit(forest, train), fit(extra, train), cv="prefit")
    yield "second model", fit(VotingClassifier([("a", Tree())]), train), train, validation
    yield "`fit`", StackingClassifier([("a", forest)]), train, validation


def later_glitches(task, seed):
    ordered = task.train.sort_values("GPStime")

    def compared(past, future, second=SHAPES, **settings):
        models, right = [], []
        for columns in [FEATURES, second]:
            models.append(fit(Forest(20, random_state=seed, **settings), past, columns))
            right.append(models[-1].predict(future[columns]) == future["label"])
        wins, losses = sum(right[0] > right[1]), sum(right[0] < right[1])
        return *models, min(2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5), 1), task.train

    sound = compared(ordered[:2977], ordered[2977:])
    yield SOUND, *sound
    yield SOUND, *compared(*selection.train_test_split(ordered, test_size=0.33, shuffle=False))
    yield SOUND, *compared(ordered[:2947], ordered[2947:], min_samples_leaf=3)
    yield "without shuffling", *compared(*selection.train_test_split(ordered, test_size=0.33, random_state=0))
    yield "two thirds of all", *compared(ordered[:2200], ordered[2200:])
    yield "just these columns", *compared(ordered[:2977], ordered[2977:], FEATURES)
    yield "not their p-value", *sound[:2], 1e-30, task.train
    yield "`fit`", Forest(), *sound[1:]


ANSWERS = {
    my_submission: "meet_the_glitches",
    voters: "measuring",
    my_forest: "random_forest",
    tuned_tree: "overfitting_and_tuning",
    my_search: "pipelines_and_searches",
    booster: "xgboost",
    my_entry: "xgboost",
    my_finder: "rare_classes",
    my_stack: "ensembles",
    later_glitches: "is_my_score_real",
}


@pytest.mark.filterwarnings("ignore:The least populated", "ignore:Number of classes", "ignore:lbfgs")
@pytest.mark.parametrize("answers", ANSWERS, ids=lambda answers: answers.__name__)
def test_sound_answers_pass_and_each_mistake_is_named(answers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exercise = exercises_of(ANSWERS[answers])[answers.__name__]
    for words, *arguments in answers(glitches.load("simulated"), seed=0):
        with warnings.catch_warnings(action="error"):
            outcome = exercise.check(*arguments)
        assert outcome.status == ("wrong" if words else "right"), (words, outcome)
        assert (words or "") in outcome.message
        assert exercise.check(..., *arguments[1:]).status == "not tried"


@pytest.mark.parametrize("leaf", [1, 4])
@pytest.mark.parametrize("by_number", [False, True])
def test_a_forests_out_of_bag_accuracy_is_scikit_learns_in_any_order_of_the_rows(leaf, by_number):
    table = glitches.load("simulated").train
    check = exercises_of("random_forest")["my_forest"].check
    for rows, allowed in [(table, 0.0005), (table.sort_values("label"), 0.015)]:
        labels = np.unique(rows["label"], return_inverse=True)[1] if by_number else rows["label"]
        forest = Forest(30, min_samples_leaf=leaf, oob_score=True, random_state=0).fit(rows[FEATURES], labels)
        told = re.search(r"accuracy is (0\.\d+)", check(forest, table).message)[1]
        assert float(told) == pytest.approx(forest.oob_score_, abs=allowed)
