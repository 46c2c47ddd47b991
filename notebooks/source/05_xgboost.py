# %% [markdown]
# # Boosted trees with XGBoost
#
# A forest's trees never talk to each other, so they all stumble over the same hard glitches. What if
# each new tree were told where the others went wrong?
#
# After this lesson you can explain what gradient boosting minimises, get data into XGBoost, stop it
# from overfitting, and make it care about rare classes.
#
# *About 50 minutes. Builds on "Random forests" and "Overfitting and tuning".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xgboost as xgb
from sklearn.model_selection import train_test_split

from challenge import glitches, start_lesson
from challenge.glitches.exercises import xgboost as exercises
from grader.figures import stamp

start_lesson()
task = glitches.load("auto")
train, validation = train_test_split(task.train, test_size=0.25, random_state=0)

# %% [markdown]
# ## Fit the residuals, and repeat
#
# Boosting is easiest to see on a curve, so we make up a noisy, ringing mirror. We start from a prediction
# of zero, fit a tiny tree to the **residuals** (data minus prediction), add a fraction $\eta$ of that tree
# to the prediction, and repeat. The fraction is the **learning rate**. Predicting a number in place of a
# class is called **regression**, and such a tree's leaf answers with the mean of its rows.

# %%
from sklearn.tree import DecisionTreeRegressor

time = np.linspace(0, 1, 150).reshape(-1, 1)
ringing = np.exp(-2 * time[:, 0]) * np.sin(15 * time[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 150)
stages = [np.zeros(150)]
for _ in range(500):
    tree = DecisionTreeRegressor(max_depth=2).fit(time, ringing - stages[-1])
    stages.append(stages[-1] + 0.3 * tree.predict(time))

# %%
figure, axes = plt.subplots(1, 3, figsize=(10, 3), sharey=True)
for ax, trees in zip(axes, [2, 20, 500], strict=True):
    ax.plot(time, ringing, ".", color="0.6")
    ax.plot(time, stages[trees])
    ax.set(title=f"{trees} trees", xlabel="time (s)")
stamp(axes[0], "simulated").set(ylabel="displacement (arbitrary units)")
plt.show()

# %% [markdown]
# Two trees give a few crude steps, twenty follow the oscillation, and five hundred chase every noisy
# point. Unlike a forest, a boosted model *does* overfit as trees are added.
#
# ## The objective
#
# XGBoost turns this into the minimisation of a **loss** $\ell$, the price of predicting $\hat y$ when the
# truth is $y$, plus a penalty on every tree for its number of leaves $T$ and the values $w_j$ in them:
#
# $$\sum_\text{rows} \ell(y_i, \hat y_i)
#   + \sum_\text{trees} \Big(\gamma T + \tfrac12 \lambda \sum_j w_j^2\Big).$$
#
# Expand the loss to second order around the current prediction, as you would a potential, with slope
# $g_i$ and curvature $h_i$ for row $i$. Giving a leaf the value $w$ then changes the objective by
#
# $$w \sum_i g_i + \tfrac12 w^2 \Big(\lambda + \sum_i h_i\Big),$$
#
# summed over the rows in that leaf. For the loss $\frac12(\hat y - y)^2$, the slope is minus the residual,
# which is why fitting residuals worked. Following the slope of any loss is **gradient boosting**.
#
# **Exercise.** Minimise that parabola. Write `leaf_value(slopes, curvatures, penalty)`, which returns
# the best $w$ from the arrays of $g_i$ and $h_i$ and the number $\lambda$.


# %%
def leaf_value(slopes, curvatures, penalty):
    # BEGIN SOLUTION
    return -slopes.sum() / (curvatures.sum() + penalty)
    # END SOLUTION


exercises.leaf_value.check(leaf_value)

# %% [markdown]
# To classify, each **round** grows one tree per class. A class's trees add up to a score $z_k$, and the
# **softmax** $p_k = e^{z_k} / \sum_j e^{z_j}$ turns the scores into probabilities, like Boltzmann factors.
# The loss is $-\log p$ of the true class, the **log loss**. It punishes confident mistakes hardest.
#
# ## Numbers in
#
# XGBoost wants the classes as 0, 1, 2, and so on. That is **label encoding**. For a *feature* that is a
# category, such numbers would invent an order, so we use **one-hot encoding**: one column of zeros and
# ones for each value. Here that lets us add the detector, `ifo`.

# %%
from sklearn.preprocessing import LabelEncoder, OneHotEncoder

classes = LabelEncoder().fit(task.spec.classes)
detectors = OneHotEncoder(sparse_output=False).set_output(transform="pandas").fit(train[["ifo"]])


def encode(rows):
    return rows[glitches.FEATURES].join(detectors.transform(rows[["ifo"]]))


# %%
X_train, y_train = encode(train), classes.transform(train["label"])
X_validation, y_validation = encode(validation), classes.transform(validation["label"])
X_train.assign(label=train["label"], code=y_train).head(3)

# %% [markdown]
# (XGBoost can also split on a pandas `category` column directly, with `enable_categorical=True`.)
#
# Its own container for data is the `DMatrix`. Other people's data often comes as CSV, or in the
# **LibSVM** format, where a line holds the label and then `column:value` pairs, with zeros left out.
# Older tutorials pass a file name, `xgb.DMatrix("train.svm?format=libsvm")`. That is deprecated since
# XGBoost 3.1, so we read the files with pandas and scikit-learn.

# %%
from pathlib import Path

from sklearn.datasets import dump_svmlight_file, load_svmlight_file

X_train.assign(code=y_train).to_csv("xgboost_train.csv", index=False)
dump_svmlight_file(X_train, y_train, "xgboost_train.svm")
print(Path("xgboost_train.svm").read_text().splitlines()[0])

# %%
table = pd.read_csv("xgboost_train.csv")
from_csv = xgb.DMatrix(table.drop(columns="code"), label=table["code"])
from_libsvm = xgb.DMatrix(*load_svmlight_file("xgboost_train.svm"))
print("values held:", from_csv.num_nonmissing(), "from CSV,", from_libsvm.num_nonmissing(), "from LibSVM")

# %% [markdown]
# The counts differ by one per row: the zero of the other detector. XGBoost takes a value that is left
# out as *missing*, not as zero, so train and predict from the same format.
#
# ## Training, and when to stop
#
# `xgb.train` takes a dictionary of parameters, and a number of rounds, and records the loss on the sets
# named in `evals`. `"multi:softprob"` asks for the softmax with the log loss, and `eta` is the learning
# rate.

# %%
parameters = {"objective": "multi:softprob", "num_class": len(classes.classes_), "eta": 0.3}
watched = [(from_csv, "training"), (xgb.DMatrix(X_validation, label=y_validation), "validation")]
history = {}
booster = xgb.train(parameters, from_csv, 150, evals=watched, evals_result=history, verbose_eval=False)

losses = pd.DataFrame({name: record["mlogloss"] for name, record in history.items()})
losses.plot(xlabel="round", ylabel="log loss", style=["-", "--"], ylim=(0, 1.2))
plt.show()

# %% [markdown]
# The training loss falls towards zero. The validation loss reaches a minimum within a few dozen rounds,
# and then creeps up as the model grows sure of things that are not true. **Early stopping** ends the
# training once the validation loss has gone `patience` rounds in a row without a new low.
#
# **Exercise.** Write `best_round(losses, patience)`. Go through the list in order, stop as just
# described, and return the position of the lowest loss that you saw.


# %%
def best_round(losses, patience):
    # BEGIN SOLUTION
    best = 0
    for position, loss in enumerate(losses):
        if loss < losses[best]:
            best = position
        if position - best >= patience:
            break
    return best
    # END SOLUTION


exercises.best_round.check(best_round)

# %% [markdown]
# `XGBClassifier` is the same engine with scikit-learn's `fit` and `predict`, so it works in pipelines
# and searches. There `eta` is called `learning_rate`, and the number of rounds `n_estimators`. With
# early stopping we can ask for far too many.

# %%
from sklearn.metrics import f1_score


def validate(weights=None, **settings):
    model = xgb.XGBClassifier(n_estimators=1000, early_stopping_rounds=15, random_state=0, **settings)
    model.fit(X_train, y_train, sample_weight=weights, eval_set=[(X_validation, y_validation)], verbose=False)
    predicted = model.predict(X_validation)
    scores = {average: f1_score(y_validation, predicted, average=average) for average in ["micro", "macro"]}
    return {"rounds": model.best_iteration + 1, "log loss": model.best_score, **scores}


# %% [markdown]
# ## Two ways to control overfitting
#
# 1. **Simpler trees.** `max_depth` limits the questions, `min_child_weight` is the least total curvature
#    that a leaf may hold, and `gamma` is the $\gamma$ above: the gain that a split must bring.
# 2. **Randomness**, as in a forest. Each tree sees a share `subsample` of the rows and a share
#    `colsample_bytree` of the columns.
#
# Smaller steps go well with either, at the price of more rounds.

# %%
simpler = {"max_depth": 4, "min_child_weight": 2, "gamma": 0.2}
random = {"subsample": 0.8, "colsample_bytree": 0.7}
careful = {**random, "learning_rate": 0.1}
trials = {"defaults": {}, "simpler": simpler, "random": random, "random, small steps": careful}
pd.DataFrame([validate(**settings) for settings in trials.values()], list(trials)).round(3)

# %% [markdown]
# Early stopping has already done most of the work, so the differences are modest. Randomness with small
# steps takes the most rounds and reaches the lowest loss. Do not read much into the macro column: one
# glitch of a rare class can move it by several hundredths.
#
# ## Rare classes
#
# The loss is a sum over rows, so a class with ten rows hardly counts. Macro F1 counts every class
# equally. To bring the two closer, give rare rows more **weight** in the sum. (`scale_pos_weight`, which
# you may meet elsewhere, is for two classes only.)
#
# **Exercise.** Write `balanced_weights(codes)` for an array of class numbers like `y_train`. It returns one
# weight per row, such that every class has the same total weight, and the average weight is 1.


# %%
def balanced_weights(codes):
    # BEGIN SOLUTION
    weights = 1 / np.bincount(codes)[codes]
    return weights / weights.mean()
    # END SOLUTION


exercises.balanced_weights.check(balanced_weights)

# %%
from sklearn.utils.class_weight import compute_sample_weight

balanced = compute_sample_weight("balanced", y_train)
powers = {"none": 0, "square root": 0.5, "balanced": 1}
results = pd.DataFrame([validate(balanced**power, **careful) for power in powers.values()], list(powers))
results.round(3)

# %% [markdown]
# Weights are a trade. The model calls more glitches rare, which finds more of the rare ones and
# mislabels some common ones: macro F1 tends to rise, while micro F1 hardly moves. Full balancing lets a
# single odd row of a tiny class weigh as much as hundreds of Blips, so the square root is a usual compromise.
#
# ## Your submission
#
# We take the weighting with the best validation macro F1 and its number of rounds, and train again on
# all the training rows. The predictions come out as codes, and must be turned back into names.

# %%
chosen = results["macro"].idxmax()
codes = classes.transform(task.train["label"])
weights = compute_sample_weight("balanced", codes) ** powers[chosen]
final = xgb.XGBClassifier(n_estimators=results.loc[chosen, "rounds"], random_state=0, **careful)
final.fit(encode(task.train), codes, sample_weight=weights)

names = classes.inverse_transform(final.predict(encode(task.test)))
task.test[["id"]].assign(label=names).to_csv("xgboost.csv", index=False)
task.grade("xgboost.csv")

# %% [markdown]
# Compare this with your forest. The two macro intervals overlap, so they alone cannot say which is better.
# In a terminal, `glitchlab grade random_forest.csv xgboost.csv` makes the sharper, row-by-row comparison.
# On simulated data, add `--challenge glitches-sim`.
#
# **To discuss.** We used the validation rows to stop the training, and again to pick the settings. Is
# the best validation score still a fair estimate of the test score?
#
# ## Recap
#
# - Boosting adds small trees, each a Newton step on the loss. Too many overfit.
# - Label-encode the classes, one-hot-encode categorical features, and decode before you submit.
# - Stop early on validation data. Then try simpler trees, randomness and smaller steps.
# - Sample weights trade the common classes against the rare ones.
#
# **Further reading.** T. Chen and C. Guestrin, "XGBoost: A Scalable Tree Boosting System",
# arXiv:1603.02754, and XGBoost's
# [notes on tuning](https://xgboost.readthedocs.io/en/stable/tutorials/param_tuning.html).
