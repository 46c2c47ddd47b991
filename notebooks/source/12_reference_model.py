# %% [markdown]
# # Bonus: the reference model
#
# Forests, boosting and stacks all end up within a few hundredths of each other. Is that the limit of this
# table, or have we not yet told them all that we know about the instrument?
#
# After this lesson you can explain the model behind `glitchlab run reference`, build features from other
# rows' labels without leaking, and set out to beat it.
#
# *About 60 minutes. Builds on "Ensembles" and "Is my score real?".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from challenge import glitches, start_lesson
from challenge.glitches.exercises import reference_model as exercises

start_lesson(needs="xgboost")
task = glitches.load("auto")
train, validation = train_test_split(task.train, test_size=0.25, random_state=0)

# %% [markdown]
# We will keep the model fixed, and change only what it is shown. The model is a forest of **extra trees**,
# which pick their thresholds at random between a feature's smallest and largest value. So for a fair start
# they get logarithms.


# %%
def f_measures(predicted, rows=validation):
    return {how: f1_score(rows["label"], predicted, average=how) for how in ["micro", "macro"]}


def validate(x_train, x_validation):
    trees = ExtraTreesClassifier(80, max_features=0.4, n_jobs=-1, random_state=0)
    return f_measures(trees.fit(x_train, train["label"]).predict(x_validation))


six = [np.log(rows[glitches.FEATURES[1:]]).assign(time=rows["GPStime"]) for rows in [train, validation]]
scores = {"six features": validate(*six)}

# %% [markdown]
# ## Ask how the numbers were made
#
# A tree cuts along one feature at a time, so a ratio or a difference is hard for it to find. We can hand
# it the band's two edges, the number of cycles (duration times frequency), and so on.
#
# One more feature hides in the time stamp. The glitches were found by a program called Omicron. It cuts the
# plane of time and frequency into rectangles, called tiles, and reports the time at the centre of the loudest
# one. It tries long tiles and short ones. Long tiles are spaced by, say, a quarter of a second, and short
# ones by a thousandth.
#
# A steady hum fits a long tile best, so its time ends in a round fraction such as .250 or .875. A click fits
# a short tile, and its time can end in anything, such as .347. So the decimals of the time say something
# about the glitch's shape.
#
# **Exercise.** Write `halvings(time)`: the smallest $k$ from 0 to 7 for which `time` is a whole multiple of
# $2^{-k}$ seconds, or 8 if there is none. Times are rounded to the millisecond, so allow 0.0006 s.


# %%
def halvings(time):
    # BEGIN SOLUTION
    for k in range(8):
        step = 2.0**-k
        if abs(time - step * round(time / step)) < 0.0006:
            return k
    return 8
    # END SOLUTION


exercises.halvings.check(halvings)

# %% [markdown]
# `describe` computes this and the other features that a glitch gives by itself.

# %%
from challenge.glitches.reference_features import describe

own_train = describe(train)
own_validation = describe(validation)
print(", ".join(own_train.columns))

five = ["Low_Frequency_Lines", "Scattered_Light", "Low_Frequency_Burst", "Power_Line", "Blip"]
grid = pd.crosstab(train["label"], own_train["time_halvings"], normalize="index").loc[five]
plt.figure(figsize=(7, 2.6))
ax = sns.heatmap(
    100 * grid, annot=True, fmt=".0f", cmap="Blues", cbar_kws={"label": "share of the class (%)"}
)
ax.set(xlabel="halvings of a second", ylabel="")
plt.show()

# %% [markdown]
# In real data the rows differ. Low-frequency lines and bursts, which our models keep confusing, peak in
# different columns. In simulated data all the rows look alike, because the simulator knows nothing of
# tiles. A simulation holds only what its author thought of.
#
# The frequency hides even more. Omicron has a few sets of tiles, each with its own **quality factor** $Q$:
# roughly, the number of cycles that a tile lasts. Each set has its own list of frequencies, so the decimals
# of `peakFreq` show which set won. `qualities` looks them up.

# %%
from challenge.glitches.reference_features import band_edges
from challenge.glitches.tiles import qualities

found = qualities(train["peakFreq"].to_numpy(), *band_edges(train))
found["peak Q"].groupby(train["label"].to_numpy()).median()[five].round()

# %% [markdown]
# A real Blip is over in a few cycles, and scattered light hums for dozens. That is most of what the eye takes
# from a spectrogram, and no column of the table said so. Simulated frequencies are on no list, and give NaN.
#
# ## Ask the neighbours
#
# Glitches come in episodes. How often does a glitch share its class with the one before it in the same
# detector?

# %%
ordered = train.sort_values("GPStime")
before = ordered.groupby("ifo")[["GPStime", "label"]].shift()
gaps = pd.cut(ordered["GPStime"] - before["GPStime"], [0, 10, 100, 1e3, 1e4, np.inf])
same = (ordered["label"] == before["label"]).groupby(gaps, observed=True).mean()
same.index = ["under 10", "10 to 100", "100 to 1,000", "1,000 to 10,000", "more"]
same.plot.bar(rot=0, xlabel="time since the last glitch (s)", ylabel="share with the same class")
plt.show()

# %% [markdown]
# The closer in time, the likelier the same class. A tree would need two cuts on `GPStime` for each episode.
# It is better to let the training glitches vote, with a weight that falls with the gap $\Delta t$:
#
# $$w = \frac{1}{1 + (\Delta t / \tau)^2}.$$
#
# Each class's share of the vote is a new feature. But features made from labels are dangerous. A training
# glitch is its own closest neighbour, so its own label would leak into its features. It must be left out
# of its own vote, which is called **leave-one-out**.
#
# **Exercise.** Write `blip_share(times, is_blip, tau)` for two arrays. For each glitch, it returns the
# weighted share of Blips among all the *other* glitches.


# %%
def blip_share(times, is_blip, tau):
    # BEGIN SOLUTION
    weights = 1 / (1 + ((times[:, None] - times) / tau) ** 2)
    np.fill_diagonal(weights, 0)
    return weights @ is_blip / weights.sum(axis=1)
    # END SOLUTION


exercises.blip_share.check(blip_share)

# %% [markdown]
# **Your turn.** Make such votes for every class, with a $\tau$ of 300 s. Put them beside `own_train` and
# `own_validation`, as `my_train` and `my_validation`, and fit `my_model` to the first. Get 85% of the
# validation rows right. Think about who may vote for a training row, and who for a validation row.
# `pd.get_dummies(train["label"])` has a column for each class.

# %%
# BEGIN SOLUTION
times = train["GPStime"].to_numpy()
one_hot = pd.get_dummies(train["label"]).to_numpy(float)
among_train = 1 / (1 + ((times[:, None] - times) / 300) ** 2)
np.fill_diagonal(among_train, 0)
from_train = 1 / (1 + ((validation[["GPStime"]].to_numpy() - times) / 300) ** 2)

my_train = np.hstack([own_train, among_train @ one_hot / among_train.sum(axis=1, keepdims=True)])
my_validation = np.hstack([own_validation, from_train @ one_hot / from_train.sum(axis=1, keepdims=True)])
my_model = ExtraTreesClassifier(80, max_features=0.4, n_jobs=-1, random_state=0).fit(my_train, train["label"])
# END SOLUTION

exercises.voting_model.check(my_model, my_validation, train, validation)

# %% [markdown]
# The kit's `Neighbours` does the same for several $\tau$. It also gives more weight to a neighbour whose
# shape is similar. We use three, and also try the mistake of letting glitches vote for themselves.

# %%
from challenge.glitches.reference_features import Neighbours, shares

neighbours = Neighbours(train, train["label"])


def with_votes(own, survey):
    return np.hstack([own, *(shares(survey[name]) for name in ["shape, 5 min", "shape, 3 h", "shape, 9 d"])])


x_validation = with_votes(own_validation, neighbours.survey(validation))
scores["own features"] = validate(own_train, own_validation)
scores["and votes"] = validate(with_votes(own_train, neighbours.survey()), x_validation)
scores["and votes, leaking"] = validate(with_votes(own_train, neighbours.survey(train)), x_validation)
pd.DataFrame(scores).T.round(3)

# %% [markdown]
# Better features gain more than all our tuning did. The leak throws the gain away. The trees learn to copy
# a vote that is nearly always right in training, and is much less so on new glitches.
#
# ## Several opinions
#
# The reference averages the probabilities of seven models, chosen to be unlike each other. There are extra
# trees and boosted trees, whose borders are steps. Two others have smooth borders: a network, and **kernel
# ridge regression**, which adds up a small hill for each training glitch, with heights that are fitted.
#
# All see $Q$. Four see votes as well, each with its own idea of what makes a neighbour. Two see neither the
# time nor the detector.

# %%
from challenge.glitches.reference import ReferenceModel

reference = ReferenceModel().fit(train[task.features], train["label"])
opinions = reference.opinions(validation[task.features])
opinions["average"] = reference.predict_proba(validation[task.features])
scores = {name: f_measures(reference.classes_[each.argmax(axis=1)]) for name, each in opinions.items()}
pd.DataFrame(scores).T.round(3)

# %% [markdown]
# The average is close to the best member, and is a safer bet than picking a winner on so few rows.
#
# ## Favour the rare classes
#
# The most probable class gives the best accuracy, but the challenge is ranked by macro F1. There, finding
# one more glitch of a rare class is worth several mistakes on Blips. So before choosing, the reference
# divides each probability by the size of its class to a small power, `rarity`.
#
# **Exercise.** Write `choose(probabilities, sizes, rarity)`. `probabilities` has a row per glitch and a
# column per class, and `sizes` one number per class. Return the winning column's position for each row.


# %%
def choose(probabilities, sizes, rarity):
    # BEGIN SOLUTION
    return (probabilities / sizes**rarity).argmax(axis=1)
    # END SOLUTION


exercises.choose.check(choose)

# %%
sizes = train["label"].value_counts()[reference.classes_].to_numpy()
powers = np.linspace(0, 1.5, 16)
tilted = [np.argmax(opinions["average"] * sizes**-power, axis=1) for power in powers]
curve = pd.DataFrame([f_measures(reference.classes_[each]) for each in tilted], powers)
curve.plot(xlabel="rarity", ylabel="F1", style=["--", "-"]).axvline(reference.rarity, color="0.5")
plt.show()

# %% [markdown]
# A small power costs next to no micro F1, and a large one harms both scores. Single glitches can move the
# macro curve, so the reference's value, at the grey line, was not read from one such
# curve: like the rest of its design, it was chosen by cross-validation on the training rows.
#
# ## What about tomorrow?
#
# Votes from the same afternoon are no use for next year's glitches. Worse, a model that has learned to lean
# on them meets something that it never saw in training: no neighbours at all. Let us move the validation
# glitches into the future, change nothing else, and ask each member again. The shifts are whole days, which
# leaves the decimals of the time alone.

# %%
shares_right = {}
for days in [0, 10, 100, 1000]:
    moved = validation.assign(GPStime=validation["GPStime"] + days * 86_400)
    asked = reference.opinions(moved) | {"average": reference.predict_proba(moved)}
    shares_right[f"{days} days later"] = {
        name: np.mean(reference.classes_[each.argmax(axis=1)] == moved["label"])
        for name, each in asked.items()
    }
pd.DataFrame(shares_right).round(2)

# %% [markdown]
# The members with votes lose their lead, and the two for any run do not move. So the reference changes its
# weights: the further a glitch is from every training glitch, the less it trusts the members that know the
# time. `reference.trust(moved)` shows them. A year away, only the last two are left.
#
# Notice the middle columns. Ten days on, most of the moved glitches are still among training glitches, but
# the wrong ones, and no weights can know that. Real later glitches also differ in shape, as the detectors
# change. The honest test for them is a split by time.

# %%
from challenge.glitches.models import random_forest

earlier, later = train_test_split(task.train.sort_values("GPStime"), test_size=0.33, shuffle=False)
by_time = {}
for name, model in {"forest": random_forest(), "reference": ReferenceModel(trees=200)}.items():
    model.fit(earlier[task.features], earlier["label"])
    by_time[name] = f_measures(model.predict(later[task.features]), later)
pd.DataFrame(by_time).T.round(3)

# %% [markdown]
# The reference is still ahead, but both fall a long way. Its high score is for filling in labels within a
# run, and should be quoted as that.
#
# ## The score to beat

# %%
predicted = reference.fit(task.train[task.features], task.train["label"]).predict(task.test[task.features])
task.test[["id"]].assign(label=predicted).to_csv("reference.csv", index=False)
task.grade("reference.csv")

# %% [markdown]
# Look at what is still confused. Whether a Blip repeats is plain in a spectrogram, and hardly shows in
# six numbers. To beat the reference, look for information that it lacks before you look for a bigger
# model. Choose by cross-validation, and use `compare` to see whether your lead is real.
#
# **To discuss.** The decimals of `GPStime` describe the search program as much as the glitch. Is it wise to
# rely on them? What would you check before using this model on a later observing run?
#
# <details><summary>A model answer</summary>
#
# It is fair, since every new glitch comes with its time. But it is fragile: if someone changes Omicron's
# tiles, or rounds the times differently, the feature changes its meaning without any warning. Before a later
# run, compare the distribution of each feature with the training rows', and have a sample of the new glitches
# labelled to measure the score.
#
# </details>
#
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** Whose labels may vote in the features of a validation row?
#
# - **a.** Those of all the other rows, training and validation alike
# - **b.** Those of all the training rows
# - **c.** None, since a feature must never be made from labels

# %%
# BEGIN SOLUTION
who_votes = "b"
# END SOLUTION

exercises.who_votes.check(who_votes)

# %% [markdown]
# **Question 2.** You let each training glitch vote for itself. What happens to the validation score?
#
# - **a.** It rises, and gives a false picture of the model
# - **b.** Nothing, since the validation rows' features are the same as before
# - **c.** It falls, since the model has learned to trust the vote too much

# %%
# BEGIN SOLUTION
own_vote = "c"
# END SOLUTION

exercises.own_vote.check(own_vote)

# %% [markdown]
# **Question 3.** The reference scores 0.92 on the fixed split. What should you expect on next month's
# glitches?
#
# - **a.** Clearly less, since no labelled glitch will be near them in time
# - **b.** About 0.92, since the test rows were never used in training
# - **c.** A little more, since it can then be trained on the test rows as well

# %%
# BEGIN SOLUTION
next_month = "a"
# END SOLUTION

exercises.next_month.check(next_month)

# %% [markdown]
# ## Recap
#
# - Knowing how the data were made is worth more than tuning.
# - Features built from labels must leave each row's own label out.
# - Average models that differ, and fit the final choice to the score that counts.
# - A model is only to be trusted on the kind of rows that it was trained on. Say which split a score is for.
#
# **Further reading.** F. Robinet and others, "Omicron: a tool to characterize transient noise in
# gravitational-wave detectors", arXiv:2007.11374. The table and its split are those of R. Corizzo's Glitch
# Classification Data Challenge (Data Science School, Braga, 2019).
