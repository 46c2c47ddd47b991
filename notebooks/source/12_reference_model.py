# %% [markdown]
# # Bonus: the reference model
#
# Forests, boosting and stacks all end up within a few hundredths of each other. Is that the limit of this
# table, or have we not yet told them all that we know about the instrument?
#
# After this lesson you can explain the model behind `glitchlab run reference`, build features from other
# rows' labels without leaking, and set out to beat it.
#
# *About 50 minutes. Builds on "Ensembles" and "Is my score real?".*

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

start_lesson()
task = glitches.load("auto")
train, validation = train_test_split(task.train, test_size=0.25, random_state=0)

# %% [markdown]
# We will keep the model fixed, and change only what it is shown. Extra trees draw their thresholds evenly
# over a feature's range, so for a fair start they get logarithms.


# %%
def f_measures(predicted, rows=validation):
    return {how: f1_score(rows["label"], predicted, average=how) for how in ["micro", "macro"]}


def validate(x_train, x_validation):
    trees = ExtraTreesClassifier(150, max_features=0.4, n_jobs=-1, random_state=0)
    return f_measures(trees.fit(x_train, train["label"]).predict(x_validation))


six = [np.log(rows[glitches.FEATURES[1:]]).assign(time=rows["GPStime"]) for rows in [train, validation]]
scores = {"six features": validate(*six)}

# %% [markdown]
# ## Ask how the numbers were made
#
# A tree cuts along one feature at a time, so a ratio or a difference is hard for it to find. We can hand
# it the band's two edges, the number of cycles (duration times frequency), and so on.
#
# One more feature hides in the time stamp. The glitches were found by a program, Omicron, that covers
# the plane of time and frequency with tiles of many shapes, and reports the centre of the loudest. The tiles
# are spaced by a power of two of a second. So a time that ends in .250 or .875 comes from a long, narrow
# tile, and one that ends in .347 from a short one. The decimals tell a hum from a click.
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

own_train, own_validation = describe(train), describe(validation)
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
# ## Ask the neighbours
#
# Glitches come in episodes. How often does a glitch share its class with the one before it in the same
# detector?

# %%
ordered = train.sort_values("GPStime")
before = ordered.groupby("ifo")[["GPStime", "label"]].shift()
gaps = pd.cut(ordered["GPStime"] - before["GPStime"], [0, 10, 100, 1e3, 1e4, np.inf])
same = (ordered["label"] == before["label"]).groupby(gaps).mean()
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
# `Neighbours` holds such votes for all classes and several $\tau$. Most also weight a neighbour by how
# similar its shape is. We use three, and also try the mistake of letting glitches vote for themselves.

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
# Better features gain more than all our tuning did. The leak throws the gain away: the trees learn to copy
# a vote that is nearly always right in training, and is much less so on new glitches.
#
# ## Three opinions
#
# The reference averages the probabilities of three models, chosen to be unlike each other:
#
# - **Extra trees**, much as above.
# - **A network** with two hidden layers, whose borders are smooth where the trees' are steps.
# - **Boosted trees** that get one row for each glitch and candidate class, and answer "is it this one?".
#   One model serves every class, so a lesson such as "trust a neighbour seconds away" is learned from the
#   common classes and applied to the rare ones.

# %%
from challenge.glitches.reference import ReferenceModel

reference = ReferenceModel().fit(train[task.features], train["label"])
opinions = reference.opinions(validation[task.features])
opinions["average"] = np.mean(list(opinions.values()), axis=0)
scores = {name: f_measures(reference.classes_[each.argmax(axis=1)]) for name, each in opinions.items()}
pd.DataFrame(scores).T.round(3)

# %% [markdown]
# The average is close to the best member, and is a safer bet than picking a winner on so few rows.
#
# ## Lean towards the rare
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
# A gentle tilt costs next to no micro F1, and a strong one harms both scores. Single glitches can move the
# macro curve, so the reference's value, at the grey line, was not read from one such
# curve: like the rest of its design, it was chosen by cross-validation on the training rows.
#
# ## What about tomorrow?
#
# Votes from the same afternoon are no use for next month's glitches. We split the training rows by time,
# and compare with a plain forest.

# %%
from challenge.glitches.models import random_forest

earlier, later = train_test_split(task.train.sort_values("GPStime"), test_size=0.33, shuffle=False)
models = {"forest": random_forest(), "reference": ReferenceModel()}
fitted = {name: model.fit(earlier[task.features], earlier["label"]) for name, model in models.items()}
pd.DataFrame(
    {name: f_measures(m.predict(later[task.features]), later) for name, m in fitted.items()}
).T.round(3)

# %% [markdown]
# The reference is still ahead in micro F1, but both fall a long way. Its high score is for filling in
# labels within a run, and should be quoted as that.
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
# ## Recap
#
# - Knowing how the data were made is worth more than tuning.
# - Features built from labels must leave each row's own label out.
# - Average models that differ, and fit the final choice to the score that counts.
# - Say which split a score belongs to.
#
# **Further reading.** F. Robinet and others, "Omicron: a tool to characterize transient noise in
# gravitational-wave detectors", arXiv:2007.11374.
