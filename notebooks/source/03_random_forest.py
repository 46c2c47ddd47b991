# %% [markdown]
# # Random forests
#
# A LIGO scientist sorts glitches by rules of thumb: *loud and near 100 Hz is probably a Koi Fish*.
# Can a computer find such rules by itself, for all 22 classes at once?
#
# After this lesson you can train a random forest, and explain how a decision tree chooses its questions and
# why a crowd of imperfect trees beats any one of them.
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
# It is perfect on the rows that it has seen and much worse on new ones. Only the second number says how
# good it is. The tree has given single glitches leaves of their own, and so has learned their accidents
# along with the physics. That is **overfitting**.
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
# `votes.mode(axis=1)` gives a table of the commonest, with further columns where labels tie.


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
# More trees remove the second term, but the first stays, like a systematic error. To lower it, the trees
# must be less alike. So in a **random forest**, each question may use only one of a few features that are
# drawn at random for it. (In scikit-learn the trees vote with probabilities, not with single labels.)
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


def validate(model):
    predicted = model.fit(train[features], train["label"]).predict(validation[features])
    return {how: f1_score(validation["label"], predicted, average=how) for how in ["micro", "macro"]}


# %%
changes = [{}, {"n_estimators": 3}, {"n_estimators": 300}, {"criterion": "entropy"}]
changes += [{"max_depth": 5}, {"min_samples_split": 50}, {"min_samples_leaf": 20}]

scores = {}
for change in changes:  # ** passes a dictionary as named arguments, such as max_depth=5
    scores[str(change)] = validate(RandomForestClassifier(n_jobs=-1, random_state=0, **change))
pd.DataFrame(scores).T.rename(index={"{}": "defaults"}).round(3)

# %% [markdown]
# Three trees are too few, but past a hundred little changes, and the criterion hardly matters. The last
# three settings make the trees coarser, and they cost more macro than micro F1: a class with ten rows can
# never fill a leaf of twenty. Coarser trees do help when many labels are wrong, because deep trees would
# all learn those wrong labels. So a forest *can* overfit, but never because it has too many trees.
#
# ## What does the forest look at?
#
# The **impurity importance** of a feature adds up the Gini impurity that its questions removed in training.
# The **permutation importance** is an experiment: shuffle that column in the validation set, and see how
# far the score falls. As a control, we add a column of pure noise.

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
# ## Your own forest
#
# The choosing is over, so the validation rows can now help to train. The out-of-bag score lets us judge the
# result all the same.
#
# **Your turn.** Train the forest that you will hand in, and call it `my_forest`.
#
# 1. Make a `RandomForestClassifier`, with the settings that you think best.
# 2. Pick its columns from `features`.
# 3. Fit it on *all* of `task.train`, with the column `"label"` as the answers.
#
# The check lets each row be predicted by the trees that never saw it. Reach an out-of-bag accuracy of 0.78.

# %%
# BEGIN SOLUTION
my_forest = RandomForestClassifier(n_estimators=300, n_jobs=-1, random_state=0)
my_forest.fit(task.train[features], task.train["label"])
# END SOLUTION

exercises.my_forest.check(my_forest, task.train)

# %% [markdown]
# Now we predict the test rows, with the columns that the forest learned from, and grade them once. Until
# your answer is right, this cell hands in the earlier forest.

# %%
passed = exercises.my_forest.check(my_forest, task.train).status == "right"
final = my_forest if passed else forest
columns = getattr(final, "feature_names_in_", features)
submission = task.test[["id"]].assign(label=final.predict(task.test[columns]))
submission.to_csv("random_forest.csv", index=False)
task.grade("random_forest.csv")

# %% [markdown]
# Macro F1 is lower than micro F1 and has a much wider interval, because it depends on classes with a
# handful of test rows. In the confusion matrix, find the rows with a small number on the diagonal, and see
# where those classes go. Many end up in the column of a common class. Here are some classes that are easily
# mixed up.

# %%
glitches.plot_gallery(["Tomte", "Blip", "Koi_Fish", "Extremely_Loud"], "auto")
plt.show()

# %% [markdown]
# All four classes are a single click. A Tomte is a Blip at lower frequency, a Koi Fish is a louder one, and
# Extremely Loud is louder still. Nature draws no sharp line between them, so some of these mistakes will
# stay whatever the model.

# %% [markdown]
# **To discuss.** The forest leans on `GPStime`. Is that physics, or cheating? What would happen to it on
# glitches recorded a year later?
#
# <details><summary>A model answer</summary>
#
# It is no cheating here: the time is known for every test glitch, and faults really do come in episodes.
# But it helps only because the test rows come from the same months as the training rows. A year later,
# every glitch would fall on the late side of every question about the time, and be treated as if it came on
# the last training day. The lesson "Is my score real?" measures what is lost on later glitches.
#
# </details>
#
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.

# %% [markdown]
# **Question 1.** A tree gets every training row right. What does that say about new glitches?
#
# - **a.** It will get nearly all of them right too.
# - **b.** Very little, until it is tried on rows that it has not seen.
# - **c.** It will do no better than guessing, since it has overfitted.

# %%
# BEGIN SOLUTION
perfect_tree = "b"
# END SOLUTION

exercises.perfect_tree.check(perfect_tree)

# %% [markdown]
# **Question 2.** Why does a forest beat one of its own trees?
#
# - **a.** Each tree corrects the mistakes of the tree before it.
# - **b.** Each tree is more accurate for seeing fewer of the rows.
# - **c.** The trees make different mistakes, which the vote removes.

# %%
# BEGIN SOLUTION
why_vote = "c"
# END SOLUTION

exercises.why_vote.check(why_vote)

# %% [markdown]
# **Question 3.** You go from 300 trees to 3,000. What do you expect of the validation score?
#
# - **a.** It stays about the same.
# - **b.** It falls, since the forest overfits.
# - **c.** It rises as much as from 3 trees to 30.

# %%
# BEGIN SOLUTION
more_trees = "a"
# END SOLUTION

exercises.more_trees.check(more_trees)

# %% [markdown]
# **Question 4.** A column of pure noise gets an impurity importance above zero. Why?
#
# - **a.** The noise helps to predict new glitches.
# - **b.** Deep trees use it to separate training rows.
# - **c.** The forest has too few trees to average it out.

# %%
# BEGIN SOLUTION
noise_importance = "b"
# END SOLUTION

exercises.noise_importance.check(noise_importance)

# %% [markdown]
# ## Recap
#
# - A tree asks the threshold questions that lower impurity most. Unchecked, it memorises.
# - Bagging averages away the trees' separate mistakes, and random features keep them separate.
# - The out-of-bag score is validation that costs no rows.
# - Use enough trees, keep leaves small when classes are rare, and measure importance by permutation.
#
# **Further reading.** L. Breiman, "Random Forests", *Machine Learning* 45, 5 (2001), and the [scikit-learn
# guide to ensembles](https://scikit-learn.org/stable/modules/ensemble.html). The lesson follows R.
# Corizzo's *Glitch Classification Data Challenge* (Data Science School, Braga, 2019).
