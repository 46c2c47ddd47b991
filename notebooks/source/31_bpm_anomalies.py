# %% [markdown]
# # Anomaly detection for beam optics
#
# A faulty beam position monitor (BPM) looks like an error in the LHC's magnets, and correcting an error
# that is not there makes the machine worse. Which method finds the most faults, and what is that worth to
# the measurement?
#
# After this lesson you can use an isolation forest and an autoencoder, turn clusters into probabilities,
# and say which faults each method is blind to.
#
# *About 45 minutes. Builds on "Finding faulty beam position monitors" and "A neural network in Keras".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from challenge import lhc, start_lesson
from challenge.classroom import quiet_tensorflow
from challenge.lhc.exercises import bpm_anomalies as exercises

start_lesson()
quiet_tensorflow()
rings = lhc.load_acquisitions("simulated")
turns, model, kind = rings[0].x, rings[0].model, rings[0].faults["x"]
kind.value_counts()

# %% [markdown]
# Real data come with no answers, so this lesson uses a simulated ring. No method will see `kind`: we keep
# it to mark them. "Out of step" is a BPM that reports one turn early or late, and "wrong gain" one that
# multiplies every reading by a constant.
#
# **Exercise.** Write `two_rates(flagged, faulty)` for two Series of True and False. Return the **recall**,
# the share of faulty BPMs that are flagged, and then the share of good BPMs that are flagged.


# %%
def two_rates(flagged, faulty):
    # BEGIN SOLUTION
    return flagged[faulty].mean(), flagged[~faulty].mean()
    # END SOLUTION


exercises.two_rates.check(two_rates)

# %% [markdown]
# ## Isolation forest
#
# Pick a feature at random, cut it at a random value, and keep the side that holds your point. Repeat until
# the point is alone. One in the middle of a crowd takes many cuts, and an outlier very few. An **isolation
# forest** averages the number of cuts $h$ over many such trees, and reports
#
# $$s = 2^{-\bar h / c},$$
#
# where $c$ is the number that a typical point needs. Ordinary points score 0.5 or less, and outliers near 1.
# Unlike DBSCAN it needs no radius, and it ranks the BPMs. We use the last lesson's three scaled features.

# %%
from sklearn.ensemble import IsolationForest

table = lhc.features(turns, model, "x")
points = lhc.scale(table)
isolation = pd.Series(0.0, points.index)
for _, region in points.groupby(table["arc"]):
    isolation[region.index] = -IsolationForest(random_state=0).fit(region).score_samples(region)


# %%
def show_scores(scores, limit, label, scale="linear"):
    order = ["good", *(each for each in lhc.FAULTS if each in set(kind[scores.index]))]
    ax = sns.stripplot(x=scores, y=kind[scores.index], order=order, size=4, alpha=0.7)
    ax.axvline(limit, color="black", linestyle="--", linewidth=1)
    ax.set(xlabel=label, ylabel="", xscale=scale)
    plt.show()


show_scores(isolation, 0.6, "isolation score")

# %% [markdown]
# Each dot is a BPM, and we flag those to the right of the line. Faults that move the phase stand out. Exact
# zeros and extra noise mostly hide among the good BPMs, because they hardly change the three features. Flat
# BPMs are missing: they have no tune or phase at all, which gives them away.
#
# ## An autoencoder on the features
#
# An **autoencoder** is a network trained to return its own input, through a middle layer too narrow to
# carry all of it. It has to learn what the inputs have in common. Most BPMs are good, so it learns good
# BPMs, and rebuilds the others badly.

# %%
import keras


def rebuild(rows, width, bottleneck, epochs):
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(units, "tanh") for units in [width, bottleneck, width]]
    network = keras.Sequential([keras.Input(rows.shape[1:]), *hidden, keras.layers.Dense(rows.shape[1])])
    network.compile(keras.optimizers.Adam(0.005), "mae", steps_per_execution=16)
    network.fit(rows, rows, epochs=epochs, verbose=0)
    return np.asarray(network(rows))


# %% [markdown]
# The loss is the mean *absolute* error. A squared error would reward the network most for learning the very
# outliers that we want it to miss.
#
# **Exercise.** Write `rebuild_error(rows, rebuilt)`: the root-mean-square difference in each row of two
# arrays.


# %%
def rebuild_error(rows, rebuilt):
    # BEGIN SOLUTION
    return np.sqrt(((rows - rebuilt) ** 2).mean(axis=1))
    # END SOLUTION


exercises.rebuild_error.check(rebuild_error)

# %%
centred = (points - points.groupby(table["arc"]).transform("median")).to_numpy()
missed = centred - rebuild(centred, width=8, bottleneck=1, epochs=40)
feature_error = pd.Series(np.linalg.norm(missed, axis=1), points.index)
feature_error /= feature_error.median()
show_scores(feature_error, 8, "error in rebuilding the features (median = 1)", "log")

# %% [markdown]
# With one number to spend, the network keeps the amplitude, in which good BPMs differ most. A strange phase
# does not fit through. The blind spots are much the same as the forest's: no method can find what
# the features have thrown away.
#
# ## A deep autoencoder on the turns
#
# So skip the features, and feed in all 250 readings. Every good signal is a mix of the same sine and cosine,
# so a bottleneck of three numbers is ample. We scale each signal to the same size for training, so that the
# loudest do not dominate, and scale the errors back afterwards.

# %%
live = turns.loc[table.index]
sizes = live.std(axis=1)
shapes = live.sub(live.mean(axis=1), axis=0).div(sizes, axis=0).to_numpy()
turn_error = sizes * (shapes - rebuild(shapes, width=32, bottleneck=3, epochs=40)).std(axis=1)
turn_error /= turn_error.median()
show_scores(turn_error, 2, "error in rebuilding the turns (median = 1)", "log")

# %% [markdown]
# The picture has flipped. Noise and large spikes now stand out, with no feature designed for them. But
# reversed polarity and a turn out of step look normal. Each is a perfect signal *for some other place in
# the ring*, and this network was never told where a BPM is.
#
# ## From clusters to probabilities
#
# DBSCAN says only yes or no, and needs a whole ring at once. We can use its verdicts on other acquisitions as
# labels for a random forest, which then gives any BPM a probability.

# %%
from sklearn.ensemble import RandomForestClassifier

others = [lhc.simulate(turns=250, seed=seed) for seed in range(4)]
earlier = [lhc.features(ring.x, ring.model, "x") for ring in others]
verdicts = pd.concat(lhc.dbscan_faults(each) for each in earlier)
pupil = RandomForestClassifier(random_state=0).fit(pd.concat(earlier), verdicts)
probability = pd.Series(pupil.predict_proba(table)[:, 1], table.index)
show_scores(probability, 0.5, "probability of being flagged")

# %% [markdown]
# Dots between 0 and 1 are the cases worth a human's look. Read the axis with care: this is the probability
# that *DBSCAN would flag* the BPM. The pupil inherits the teacher's blind spots, and is confident about them.
#
# ## All together
#
# `find_faults` combines what each method is good at with one more piece of physics. Two BPMs fix the beam's
# position and angle, so its neighbours predict what a BPM should read, in size and in phase.

# %%
flags = {
    "classical": lhc.classical_cleaning(turns)["faulty"],
    "DBSCAN": lhc.dbscan_faults(table),
    "isolation\nforest": isolation > 0.6,
    "feature\nauto-\nencoder": feature_error > 8,
    "deep\nauto-\nencoder": turn_error > 2,
    "classifier": probability > 0.5,
    "find_faults": lhc.find_faults(turns, model, "x")["faulty"],
}
flags = pd.DataFrame({name: each.reindex(kind.index, fill_value=True) for name, each in flags.items()})
shares = 100 * flags.groupby(kind).mean().loc[[*lhc.FAULTS, "good"]]
plt.figure(figsize=(10, 4))
sns.heatmap(shares, annot=True, fmt=".0f", cmap="Blues", cbar_kws={"label": "flagged (%)"}).set(ylabel="")
plt.show()

# %% [markdown]
# A perfect method would be dark everywhere but in the last row. Each kind has only five or six BPMs, so read
# the pattern, not the digits. The single methods fail in *different* rows, which is why a combination wins.
#
# ## What cleaning is worth
#
# The point of it all is the **beta-beating**, $\Delta\beta/\beta$: how far the machine's beta function is
# from the model's. The amplitude at a BPM is $A = \sqrt{2J\beta}$, where $2J$ is the strength of the
# kick. We do not know that, so we take it to be the mean of $A^2/\beta_\text{model}$ around the ring.
#
# **Exercise.** Write `beating(amplitude, beta)`, for arrays of the amplitudes and the model's betas.


# %%
def beating(amplitude, beta):
    # BEGIN SOLUTION
    action = amplitude**2 / beta
    return action / action.mean() - 1
    # END SOLUTION


exercises.beating.check(beating)

# %%
lines = lhc.harmonics(turns)
measured = 100 * lhc.beta_beating(lines, model, "x")
lhc.plot_ring(measured.clip(upper=100), model, flags["find_faults"], "beta-beating (%), capped at 100")
plt.show()

# %% [markdown]
# The band is the machine's own beating, and the points far outside it are faults. A BPM with no signal claims
# that beta is zero. Many flagged BPMs sit inside the band, for a wrong phase does not change an
# amplitude. The simulator knows the true beta, so we can measure the error that each cleaning leaves.

# %%
truth = rings[0].true_beta["x"] / model["BETX"] - 1
print(f"true beta-beating: {100 * truth.std():.1f}% RMS")
errors = {}
for name, dropped in flags.assign(none=False)[["none", "classical", "DBSCAN", "find_faults"]].items():
    error = 100 * (lhc.beta_beating(lines[~dropped], model, "x") - truth).dropna()
    errors[name] = {"RMS error (%)": (error**2).mean() ** 0.5, "worst error (%)": error.abs().max()}
pd.DataFrame(errors).T.round(1)

# %% [markdown]
# Uncleaned, the error is larger than the beating that we set out to measure. A few surviving faults are
# enough to keep it large. What remains in the last row is the calibration and noise of good BPMs.
#
# ## Your submission
#
# The challenge `bpm-faults` has true labels for eight simulated rings, and asks about sixteen others. BPMs
# of one ring share a kick and a noise level, so we hold out whole rings for validation.

# %%
from sklearn.metrics import f1_score

task = lhc.load()
train, validation = task.train.query("ring < 6"), task.train.query("ring >= 6")
three = ["tune_offset", "amplitude", "phase_beating"]
baseline = RandomForestClassifier(random_state=0).fit(train[three], train["label"])
predicted = baseline.predict(validation[three])
print("validation:", round(f1_score(validation["label"], predicted, average="macro"), 3))
train[[*task.features, "label"]].head(3)

# %% [markdown]
# The score is the macro F-measure, for which 1 is perfect and calling every BPM good earns less than 0.5.
#
# **Exercise.** Fit `my_classifier` on `train`, so that it scores at least 0.93 on the validation rings. The
# heat map tells you what the three features miss, and `task.features` lists what else there is.

# %%
# BEGIN SOLUTION
my_classifier = RandomForestClassifier(random_state=0).fit(train[task.features], train["label"])
# END SOLUTION

exercises.my_classifier.check(my_classifier, train, validation)

# %% [markdown]
# Now grade on the test rings, once. Until your answer is right, this hands in the baseline.

# %%
passed = exercises.my_classifier.check(my_classifier, train, validation).status == "right"
final = my_classifier if passed else baseline
submission = task.test[["id"]].assign(label=final.predict(task.test[final.feature_names_in_]))
submission.to_csv("bpm_faults.csv", index=False)
task.grade("bpm_faults.csv")

# %% [markdown]
# Look at both kinds of mistake. A level of noise that is a fault in one ring is normal in another, and a
# model that reads one row at a time cannot know. To go further, compare each BPM's noise, and its
# amplitude over $\sqrt\beta$, with those of its neighbours in the same ring and plane.
#
# **To discuss.** Your classifier has met nine kinds of fault, all of our own invention. The real LHC may
# have a tenth. Which of today's methods would you trust to find it, and how would you know?
#
# ## Recap
#
# - An isolation forest ranks points by how easily random cuts set them apart.
# - An autoencoder flags what it cannot rebuild. On raw turns it needs no features, but it knows no optics.
# - A classifier trained on clusters predicts the clustering, not the truth.
# - Judge a cleaning by kind of fault, and by the measurement that it is for.
#
# **Further reading.** These methods are the "future tasks" of E. Fol and R. Tomás García, "Detection of
# faulty Beam Position Monitors", SLAC (2018). See also the
# [scikit-learn guide to outlier detection](https://scikit-learn.org/stable/modules/outlier_detection.html).
