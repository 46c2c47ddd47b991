# %% [markdown]
# # Overfitting and tuning
#
# A tenth-order polynomial goes through any eleven points, and predicts nothing. A glitch classifier can
# fail in the same way. How flexible should it be, and how can we find out without fooling ourselves?
#
# After this lesson you can cross-validate, read validation and learning curves, search for good settings
# on a laptop or a cluster, and spot a leak.
#
# *About 55 minutes. Builds on "Random forests".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from challenge import glitches, start_lesson
from challenge.glitches.exercises import overfitting_and_tuning as exercises

start_lesson()
task = glitches.load("auto")
X, y = task.train[glitches.FEATURES], task.train["label"]

# %% [markdown]
# By custom, `X` is the table of features and `y` the labels.
#
# ## Too stiff, too supple
#
# A tree learns its thresholds from the data, but its depth is ours to set. Such a setting is called a
# **hyperparameter**. Below, trees of three depths shade the region where they would answer "Blip".

# %%
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.tree import DecisionTreeClassifier

plane, is_blip = np.log10(X[["duration", "snr"]])[:1000], y[:1000] == "Blip"


def show_tree(depth, ax=None):
    tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(plane, is_blip)
    regions = {"response_method": "predict", "grid_resolution": 250, "cmap": "Blues", "alpha": 0.2}
    ax = DecisionBoundaryDisplay.from_estimator(tree, plane, eps=0.1, ax=ax, **regions).ax_
    dots = {"hue": is_blip.rename("Blip"), "palette": ["0.6", "C0"], "s": 9, "linewidth": 0}
    sns.scatterplot(plane, x="duration", y="snr", **dots, ax=ax)
    ax.set(title=f"depth {depth}", xlabel="log10 duration (s)", ylabel="log10 SNR", ylim=(0.8, 2.5))


# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 4.2), sharey=True)
for ax, depth in zip(axes, [1, 4, 20], strict=True):
    show_tree(depth, ax)
plt.show()

# %% [markdown]
# One question is too few to follow the cloud of Blips. That is **underfitting**, a systematic error or
# **bias**. Twenty carve out slivers around single glitches, and another sample would give other slivers.
# That is overfitting, a statistical error or **variance**. Slide the depth, and see where the slivers begin.

# %%
from ipywidgets import IntSlider

from challenge.classroom import live


@live(depth=IntSlider(6, min=1, max=20))
def explore(depth):
    show_tree(depth)


# %% [markdown]
# ## Cross-validation
#
# To choose by score and not by eye, we need a steady score. One validation set gives a noisy one, and
# wastes rows. **Cross-validation** deals the rows into $k$ parts, or **folds**. Each fold in turn is the
# validation set for a model fitted on all the others, so every row is predicted once.
#
# **Exercise.** Write `split(n, k, fold)`. It returns two arrays of row numbers out of `0, ..., n - 1`: those
# to fit on, and those to validate on, for `fold` = 0, 1, ... or `k - 1`.


# %%
def split(n, k, fold):
    # BEGIN SOLUTION
    rows = np.arange(n)
    return rows[rows % k != fold], rows[rows % k == fold]
    # END SOLUTION


exercises.split.check(split)

# %%
from sklearn.model_selection import KFold, cross_val_score

tree = DecisionTreeClassifier(random_state=0)
folds = KFold(n_splits=4, shuffle=True, random_state=0)
scores = cross_val_score(tree, X, y, cv=folds, scoring="f1_macro")
print("macro F1 of each fold:", scores.round(3), " mean:", scores.mean().round(3))

# %% [markdown]
# One model gets four different scores. Keep that spread in mind whenever a setting wins by a hair.
# (`StratifiedKFold` would give each fold an equal share of every class, but our rarest has too few rows.)
#
# ## Two curves
#
# A **validation curve** varies one hyperparameter. A **learning curve** varies the number of training
# rows. Both show the score on the rows that were fitted and on those held out, with the folds' spread.

# %%
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import LearningCurveDisplay, ValidationCurveDisplay

forest = RandomForestClassifier(n_estimators=25, random_state=0)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True)
depths = {"param_name": "max_depth", "param_range": [1, 2, 4, 6, 8, 10, 13, 16, 20]}
ValidationCurveDisplay.from_estimator(tree, X, y, **depths, cv=folds, ax=left)
LearningCurveDisplay.from_estimator(forest, X, y, train_sizes=[0.05, 0.15, 0.4, 1.0], cv=folds, ax=right)
for ax, title in [(left, "validation curve of a tree"), (right, "learning curve of a forest")]:
    ax.set(title=title, ylabel="accuracy", xscale="linear")
    ax.legend(ax.lines, ["training", "validation"], loc="lower right")
plt.show()

# %% [markdown]
# On the left, shallow trees score badly on both sets: they underfit. Past a depth of about ten the
# training score climbs on, but the validation score does not, so all that is gained there is memorised.
# On the right, the validation score is still rising at the last point. More labelled glitches would help.
#
# | You see | It means | Try |
# |---|---|---|
# | Both scores low and close | Underfitting | A more flexible model, or better features |
# | A wide gap between them | Overfitting | More rows, a stiffer model, or averaging |
#
# A gap is no fault in itself. The best model is the one with the best *validation* score.
#
# ## Pipelines
#
# Let us tune the nearest-neighbour model, and give it the time as well. Distances need comparable units, so
# we **standardise**: from each feature subtract its mean, and divide by its standard deviation. Those two
# numbers are learned from data, which makes the scaler a part of the model. Its `fit` learns them, and its
# `transform` applies them.
#
# A `Pipeline` is a list of `(name, step)` pairs, and every step is fitted afresh within each fold. The
# first step here takes logarithms of all the features but the time.

# %%
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

logs = make_column_transformer(
    (FunctionTransformer(np.log10), glitches.FEATURES[1:]), remainder="passthrough"
)
neighbours = Pipeline([("logs", logs), ("scale", StandardScaler()), ("vote", KNeighborsClassifier())])

# %% [markdown]
# ## Grid search and random search
#
# A **grid search** cross-validates every combination of the values that you list. A setting inside a
# pipeline is named `step__setting`. We vary how many neighbours vote, and whether nearer ones count more.

# %%
from sklearn.model_selection import GridSearchCV

grid = {"vote__n_neighbors": [1, 3, 5, 10, 30], "vote__weights": ["uniform", "distance"]}
grid_search = GridSearchCV(neighbours, grid, cv=folds, scoring="f1_macro").fit(X, y)
results = pd.DataFrame(grid_search.cv_results_).round(3)
results.pivot(index="param_vote__weights", columns="param_vote__n_neighbors", values="mean_test_score")

# %% [markdown]
# (scikit-learn says "test" for the held-out fold. Our test set is untouched.) Thirty neighbours outvote
# any rare class, and weighting by distance limits the damage. Settings interact, so search them together.
#
# **Exercise.** Write `count_fits(grid, k)`: how many models does a grid search fit with `k` folds? Leave
# out the final fit on all the rows.


# %%
def count_fits(grid, k):
    # BEGIN SOLUTION
    return k * np.prod([len(values) for values in grid.values()])
    # END SOLUTION


exercises.count_fits.check(count_fits)

# %% [markdown]
# A **random search** draws a fixed number of combinations instead. Usually only one or two settings
# matter. A grid of three by three tries three values of each, while nine random draws can try nine. We
# search the forest's leaf size, and the share of the features that it may choose from at a split.

# %%
from scipy.stats import randint, uniform
from sklearn.model_selection import RandomizedSearchCV

ranges = {"max_features": uniform(0.2, 0.6), "min_samples_leaf": randint(1, 8)}  # 0.2 to 0.8, and 1 to 7
ranges["class_weight"] = [None, "balanced"]  # "balanced" makes a rare class's rows count for more
search = RandomizedSearchCV(forest, ranges, n_iter=8, cv=folds, scoring="f1_macro", random_state=0).fit(X, y)

results = pd.DataFrame(search.cv_results_).sort_values("rank_test_score")
results.filter(regex="param_|mean_test|std_test").round(3).fillna("None")

# %% [markdown]
# Small leaves lead. Among the leaders the gaps are comparable to the spread between folds, in the last
# column. The winner's score is a little flattering, since it was picked for being high. Only fresh rows
# can give a fair one.
#
# ## The same search on a cluster
#
# The fits of a search do not depend on each other. scikit-learn hands them to the library **joblib**, and
# `n_jobs=-1` spreads them over your cores. joblib can also pass them to **Dask**, which spreads them over
# many machines. Here a tiny cluster inside this notebook stands in for a real one, and the `private`
# settings keep it off the network. `clone` makes an unfitted copy of a model, or of a search.

# %%
import joblib
from distributed import Client, LocalCluster
from sklearn.base import clone

private = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
private["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
cluster = LocalCluster(n_workers=1, threads_per_worker=2, processes=False, memory_limit=0, **private)
with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
    on_cluster = clone(search).set_params(n_jobs=-1).fit(X, y)
print("same best score:", on_cluster.best_score_ == search.best_score_)

# %% [markdown]
# The search itself has not changed. At your institute, leave out `LocalCluster` and give `Client` the
# address of the cluster's scheduler. It pays once a fit takes much longer than sending the data.
#
# ## Leaks
#
# Information **leaks** when held-out rows influence the fit. It usually happens in a harmless-looking step
# before the split. Here is pure noise: 2,000 random "sensor channels" for 200 glitches. We keep the 20
# channels that best tell loud glitches from quiet ones, and then cross-validate.

# %%
from sklearn.feature_selection import SelectKBest

channels = np.random.default_rng(0).normal(size=(200, 2000))
is_loud = X["snr"][:200] > X["snr"][:200].median()

best_channels = SelectKBest(k=20).fit_transform(channels, is_loud)
scores = cross_val_score(KNeighborsClassifier(15), best_channels, is_loud, cv=folds)
print("accuracy:", scores.mean().round(3))

# %% [markdown]
# Far better than a coin, from noise! The selection saw *all* the labels, so it kept channels that happen
# to fit the validation rows too. Scaling before the split leaks in the same way, though far less. Copying
# rare rows before the split is worse, because a row is then validated against its own twin.
#
# **Exercise.** Make `sealed`, a `Pipeline` that selects 20 channels and then classifies, so that the
# selection happens inside each fold. The check cross-validates it on the noise.

# %%
# BEGIN SOLUTION
sealed = Pipeline([("select", SelectKBest(k=20)), ("vote", KNeighborsClassifier(15))])
# END SOLUTION

exercises.sealed.check(sealed, channels, is_loud)

# %% [markdown]
# ## Your submission
#
# We take the better of our two searches, and give a forest more trees now that only one fit is left.

# %%
tuned_forest = clone(search.best_estimator_).set_params(n_estimators=200, n_jobs=-1)
final = tuned_forest if search.best_score_ > grid_search.best_score_ else grid_search.best_estimator_
predicted = final.fit(X, y).predict(task.test[glitches.FEATURES])
task.test[["id"]].assign(label=predicted).to_csv("tuned.csv", index=False)
print("macro F1:", task.grade("tuned.csv").score)

# %% [markdown]
# Your untuned forest from the last lesson probably lies inside this interval. That is usual: tuning
# rescues a bad setting, but seldom transforms a model whose defaults are good.
#
# **To discuss.** You have a week. Would you spend it on a larger search or on labelling more glitches?
# Which figure backs you up?
#
# ## Recap
#
# - Cross-validation predicts every row once, and shows how noisy a score is.
# - A validation curve says how flexible to be, and a learning curve whether more rows would help.
# - Search a few settings on a grid, and many at random. joblib takes either to a cluster.
# - Whatever learns from data belongs inside the pipeline.
#
# **Further reading.** J. Bergstra and Y. Bengio, "Random Search for Hyper-Parameter Optimization", *JMLR* 13,
# 281 (2012), scikit-learn's [common pitfalls](https://scikit-learn.org/stable/common_pitfalls.html), and
# Dask's [page on joblib](https://ml.dask.org/joblib.html).
