# %% [markdown]
# # Random forests
#
# A LIGO scientist sorts glitches by rules of thumb: *loud and near 100 Hz is probably a Koi Fish*.
# Can a computer find such rules by itself, for all 22 classes at once?
#
# After this lesson you can explain how a decision tree chooses its questions, why a crowd of
# imperfect trees beats any one of them, and which settings of a forest matter.
#
# *About 45 minutes. Builds on the F-measures of "Measuring a classifier".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from challenge import glitches, start_lesson
from challenge.glitches.exercises import random_forest as exercises

start_lesson()
task = glitches.load("auto")
task

# %% [markdown]
# As before, we put a quarter of the training rows aside for validation, and grade on the test rows once, at
# the very end. `glitches.FEATURES` names the six numerical features, with `GPStime` first.

# %%
from sklearn.model_selection import train_test_split

features = glitches.FEATURES
train, validation = train_test_split(task.train, test_size=0.25, random_state=0)
train.head(3)

# %% [markdown]
# ## One tree
#
# Start small, with three classes and two features. Where would you draw two straight lines, each
# parallel to an axis, to keep the colours apart?

# %%
three = train[train["label"].isin(["Blip", "Koi_Fish", "Scattered_Light"])]
ax = sns.scatterplot(three, x="peakFreq", y="snr", hue="label", style="label", s=14, linewidth=0)
ax.set(xscale="log", yscale="log", xlabel="peak frequency (Hz)", ylabel="signal-to-noise ratio")
plt.show()

# %% [markdown]
# Scattered light sits at low frequency, and Koi Fish lie above Blips: they are louder. A **decision
# tree** finds such cuts by brute force. It tries every threshold on every feature, keeps the one that
# leaves the two sides least mixed, and then does the same on each side. "Mixed" is measured by the
# **Gini impurity**, the chance that two glitches drawn from a group are of different classes:
#
# $$G = 1 - \sum_k p_k^2,$$
#
# where $p_k$ is the share of class $k$ in the group.
#
# **Exercise.** Write `gini(counts)` for an array that holds the number of glitches in each class.


# %%
def gini(counts):
    # BEGIN SOLUTION
    shares = counts / counts.sum()
    return 1 - (shares**2).sum()
    # END SOLUTION


exercises.gini.check(gini)

# %% [markdown]
# Now let scikit-learn find the cuts. This tree may have three end points, or **leaves**.

# %%
from sklearn.tree import DecisionTreeClassifier, plot_tree

small_tree = DecisionTreeClassifier(max_leaf_nodes=3, random_state=0)
small_tree.fit(three[["peakFreq", "snr"]], three["label"])
plot_tree(small_tree, feature_names=["peakFreq", "snr"], class_names=small_tree.classes_, fontsize=9)
plt.show()
# %% [markdown]
# Read it from the top, going left when the answer is yes. `value` counts the Blips, Koi Fish and
# scattered-light glitches that reach a box, and a leaf predicts its commonest class. Compare the two
# thresholds with your lines. Now let a tree use all the classes and features, and grow without limit.
# `score` gives the share of right answers, which is the micro F-measure.

# %%
tree = DecisionTreeClassifier(random_state=0).fit(train[features], train["label"])
print("leaves:    ", tree.get_n_leaves())
print("training:  ", round(tree.score(train[features], train["label"]), 3))
print("validation:", round(tree.score(validation[features], validation["label"]), 3))

# %% [markdown]
# It is perfect on the rows that it has seen and much worse on new ones. It has built private leaves for
# individual glitches, and learned their accidents along with the physics. That is **overfitting**.
#
# ## Many trees
#
# You would beat down noise in a measurement by repeating it and averaging. We have only one training
# set, but we can imitate repeats: draw $n$ rows from its $n$ rows *with replacement*, so that some come
# twice and some not at all. Growing one tree on each such **bootstrap sample** is called **bagging**.

# %%
votes = pd.DataFrame(index=validation.index)
for number in range(25):
    sample = train.sample(frac=1, replace=True, random_state=number)
    tree = DecisionTreeClassifier(random_state=0).fit(sample[features], sample["label"])
    votes[f"tree {number}"] = tree.predict(validation[features])

print("average single tree:", round(votes.eq(validation["label"], axis=0).mean(axis=None), 3))
five_trees = votes.iloc[:, :5]
five_trees[five_trees.nunique(axis=1) > 2].head(4)

# %% [markdown]
# Each row is a difficult glitch, and each column is one tree's opinion. Every tree has learned
# different accidents, so they go wrong in different ways. Let them vote.
#
# **Exercise.** Write `majority(votes)`, which returns the commonest label in each row of such a table.


# %%
def majority(votes):
    # BEGIN SOLUTION
    return votes.mode(axis=1)[0]
    # END SOLUTION


exercises.majority.check(majority, votes, validation["label"])

# %% [markdown]
# How far can voting go? If $B$ estimates each have variance $\sigma^2$, and any two have correlation
# $\rho$, their average has variance
#
# $$\rho\,\sigma^2 + \frac{1-\rho}{B}\,\sigma^2 .$$
#
# More trees remove the second term, but the first stays, like a systematic error. A **random forest**
# attacks $\rho$: at every split, a tree may choose only among a few features drawn at random. That
# makes the trees less alike. (In scikit-learn they vote with probabilities, not with single labels.)
#
# A forest also checks itself. Each row is missing from some bootstrap samples, and the trees grown on
# those can judge it as a new glitch. The result is the **out-of-bag** score.
#
# **Exercise.** Write `out_of_bag_share(n)`: the chance that a given row is never picked in $n$ draws,
# with replacement, from $n$ rows.


# %%
def out_of_bag_share(n):
    # BEGIN SOLUTION
    return (1 - 1 / n) ** n
    # END SOLUTION


exercises.out_of_bag_share.check(out_of_bag_share)

# %%
from sklearn.ensemble import RandomForestClassifier

forest = RandomForestClassifier(oob_score=True, n_jobs=-1, random_state=0)
forest.fit(train[features], train["label"])
print("out of bag:", round(forest.oob_score_, 3))
print("validation:", round(forest.score(validation[features], validation["label"]), 3))

# %% [markdown]
# The forest is well ahead of the single tree, and the two estimates roughly agree. One minus the first is
# the out-of-bag error, which cost us no rows at all. (`n_jobs=-1` grows the trees on all your processor's
# cores.)
#
# ## Five settings
#
# | Parameter | Meaning | Default |
# |---|---|---|
# | `n_estimators` | Number of trees | 100 |
# | `criterion` | How "mixed" is measured: `"gini"`, or `"entropy"`, $-\sum_k p_k \log p_k$ | `"gini"` |
# | `max_depth` | Most questions from the top to a leaf | no limit |
# | `min_samples_split` | Fewest rows that a group needs to be split | 2 |
# | `min_samples_leaf` | Fewest rows in a leaf | 1 |
#
# We change one at a time. Guess first: which will hurt the rare classes most?

# %%
from sklearn.metrics import f1_score


def validate(model, fit_on=train, score_on=validation):
    predicted = model.fit(fit_on[features], fit_on["label"]).predict(score_on[features])
    return {
        average: f1_score(score_on["label"], predicted, average=average) for average in ["micro", "macro"]
    }


# %%
changes = [{}, {"n_estimators": 3}, {"n_estimators": 300}, {"criterion": "entropy"}]
changes += [{"max_depth": 5}, {"min_samples_split": 50}, {"min_samples_leaf": 20}]

scores = {}
for change in changes:  # ** passes a dictionary as named arguments, such as max_depth=5
    scores[str(change)] = validate(RandomForestClassifier(n_jobs=-1, random_state=0, **change))
pd.DataFrame(scores).T.rename(index={"{}": "defaults"}).round(3)

# %% [markdown]
# Three trees are too few, but past a hundred little changes, and the criterion hardly matters. The last
# three settings make trees coarser, and they cost more macro than micro F1: a class with ten rows can
# never fill a leaf of twenty. They earn their keep when labels are noisy, because a forest *can* overfit.
# Adding trees is never the cause; deep trees that all learn the same wrong labels are.
#
# ## What does the forest look at?
#
# The **impurity importance** of a feature adds up the Gini impurity that its splits removed in training.
# The **permutation importance** is an experiment: shuffle that column in the validation set, and see
# how far the score falls. As a control, we add a column of pure noise.

# %%
from sklearn.inspection import permutation_importance

random = np.random.default_rng(0)
padded_train = train[features].assign(noise=random.normal(size=len(train)))
padded_validation = validation[features].assign(noise=random.normal(size=len(validation)))
padded = RandomForestClassifier(n_jobs=-1, random_state=0).fit(padded_train, train["label"])
shuffled = permutation_importance(padded, padded_validation, validation["label"], random_state=0)

# %%
importance = pd.DataFrame(
    {"impurity": padded.feature_importances_, "permutation": shuffled.importances_mean}, padded_train.columns
)
importance.sort_values("permutation").plot.barh(xlabel="importance", legend="reverse")
plt.axvline(0, color="black", linewidth=0.8)
plt.show()
# %% [markdown]
# Impurity gives credit even to noise, which deep trees use to memorise rows. Permutation puts it near zero,
# where it belongs. Peak frequency leads, and `GPStime` matters too, because glitches of one kind come in
# episodes. Take care with near copies, such as `bandwidth` and `centralFreq`: when one is shuffled, the
# forest still has the other. Before you call both useless, fit again without them.
#
# ## Missing values
#
# Real tables have holes. This one has none, so we punch some: a fifth of the peak frequencies. We can
# fill them with the training median, or leave them to the trees, which learn at each split which way to
# send a missing value. A **pipeline** chains the filling and the forest into one model.

# %%
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

holed = [
    rows.assign(peakFreq=rows["peakFreq"].mask(random.random(len(rows)) < 0.2))
    for rows in [train, validation]
]
plain = RandomForestClassifier(n_jobs=-1, random_state=0)
filling = make_pipeline(SimpleImputer(strategy="median"), plain)
scores = {
    "no holes": validate(plain),
    "median": validate(filling, *holed),
    "left as NaN": validate(plain, *holed),
}
pd.DataFrame(scores).T.round(3)

# %% [markdown]
# Both cope, and neither gets the lost information back. What you must not do is
# drop such rows from the test set: every one needs a prediction.
#
# ## Your submission
#
# **Exercise.** Make `my_forest`, a random forest with at least 200 trees, and fit it to `features` on
# *all* of `task.train`. The choosing is over, so the validation rows can now help to train.

# %%
# BEGIN SOLUTION
my_forest = RandomForestClassifier(n_estimators=300, n_jobs=-1, random_state=0)
my_forest.fit(task.train[features], task.train["label"])
# END SOLUTION

exercises.my_forest.check(my_forest, task.train)

# %% [markdown]
# Until your answer is right, the next cell hands in the earlier forest.

# %%
passed = exercises.my_forest.check(my_forest, task.train).status == "right"
final = my_forest if passed else forest
submission = task.test[["id"]].assign(label=final.predict(task.test[final.feature_names_in_]))
submission.to_csv("random_forest.csv", index=False)
task.grade("random_forest.csv")

# %% [markdown]
# Macro F1 is lower than micro F1 and has a much wider interval, because it hangs on classes with a
# handful of test rows. In the heat map, look along the rows with a pale diagonal to see where those
# classes go. Many end up in the column of a common class.
#
# **To discuss.** The forest leans on `GPStime`. Is that physics, or cheating? What would happen to it on
# glitches recorded a year later?
#
# ## Recap
#
# - A tree asks the threshold questions that lower impurity most. Unchecked, it memorises.
# - Bagging averages away the trees' separate mistakes, and random features keep them separate.
# - The out-of-bag score is validation for free.
# - Use enough trees, keep leaves small when classes are rare, and measure importance by permutation.
#
# **Further reading.** L. Breiman, "Random Forests", *Machine Learning* 45, 5 (2001), and the
# [scikit-learn guide to ensembles](https://scikit-learn.org/stable/modules/ensemble.html).
