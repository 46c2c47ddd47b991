# %% [markdown]
# # Anomaly detection for beam optics
#
# A faulty beam position monitor (BPM) looks like an error in the LHC's magnets, and correcting an error that
# is not there makes the machine worse. Which method finds the most faults, and what is that worth to the
# measurement?
#
# An **anomaly** is a case that is unlike the rest. After this lesson you can give each BPM a score for how
# unusual it is, choose a limit for that score, and test a detector on rings that it has never seen.
#
# *About 50 minutes. Builds on "Finding faulty beam position monitors" and on the first lesson with Keras.*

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
optics = lhc.load_model("auto")
task = lhc.load("auto")  # the challenge at the end of the lesson

# %% [markdown]
# Real data come with no answers, so this lesson simulates them. `optics` is the design of the LHC's magnets,
# or a made-up ring like it if that file cannot be had. The simulator adds small errors to the magnets,
# shakes the beam, and spoils one BPM in ten.

# %%
ring = lhc.simulate(turns=250, seed=2024, model=optics)
turns = ring.x
model = ring.model
kind = ring.faults["x"]
kind.value_counts()

# %% [markdown]
# No method will see `kind`: we keep it to mark them. "Out of step" is a BPM that reports one turn early or
# late, and "wrong gain" one that multiplies every reading by a constant.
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


def isolation_scores(ring):
    table = lhc.features(ring.x, ring.model, "x")
    scores = pd.Series(0.0, table.index)
    for _, region in lhc.scale(table).groupby(table["arc"]):
        scores[region.index] = -IsolationForest(random_state=0).fit(region).score_samples(region)
    return scores


# %% [markdown]
# ## Choosing a limit
#
# A score is not yet a verdict. We must choose a limit, and flag the BPMs above it. A low limit finds more
# faults, and accuses more good BPMs. We choose on a *practice* ring, so that our own ring stays a fair test.

# %%
practice = lhc.simulate(turns=250, seed=1, model=optics)
scores = isolation_scores(practice)
good = practice.faults["x"][scores.index] == "good"
for limit in [0.4, 0.45, 0.5, 0.55, 0.6, 0.65]:
    flagged = scores > limit
    print(f"limit {limit:.2f}: finds {flagged[~good].mean():4.0%}, accuses {flagged[good].mean():5.1%}")

# %% [markdown]
# No row is best at both, so we must decide what we can afford. There are hundreds of BPMs, and losing one
# good one in a hundred does little harm. So our rule is to put the limit where 99% of the practice ring's
# good BPMs lie below it. We then apply that limit to our own ring.


# %%
def flag_and_show(score_of, label, scale="linear"):
    limit = score_of(practice)[good.index[good]].quantile(0.99)
    scores = score_of(ring)
    order = ["good", *(each for each in lhc.FAULTS if each != "flat")]
    ax = sns.stripplot(x=scores, y=kind[scores.index], order=order, size=4, alpha=0.7)
    ax.axvline(limit, color="0.4", linestyle="--")
    ax.set(xlabel=label, ylabel="", xscale=scale, title=f"limit {limit:.2f}")
    plt.show()
    return scores > limit


by_forest = flag_and_show(isolation_scores, "isolation score")

# %% [markdown]
# Each dot is a BPM, and we flag those to the right of the line. Faults that move the phase stand out. Most
# exact zeros hide among the good BPMs, and so do the milder spikes and noise, because they hardly change the
# three features. Flat BPMs are not drawn: they have no tune or phase at all, which gives them away.
#
# ## An autoencoder on the turns
#
# No method can find what the features have thrown away. So let us skip the features, and use all 250
# readings.
#
# An **autoencoder** is a network trained to return its own input, through a middle layer too narrow to carry
# all of it. It has to learn what the inputs have in common. Most BPMs are good, so it learns good BPMs, and
# rebuilds the others badly.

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

# %% [markdown]
# Every good signal is a mix of the same sine and cosine, so a middle layer, or **bottleneck**, of three
# numbers is ample. We scale each signal to the same size for training, so that the loudest do not dominate,
# and scale the errors back afterwards. The limit comes from the same rule as before.


# %%
def rebuild_scores(ring):
    live = ring.x[ring.x.max(axis=1) > ring.x.min(axis=1)]
    sizes = live.std(axis=1)
    centred = live.sub(live.mean(axis=1), axis=0)
    shapes = centred.div(sizes, axis=0).to_numpy()
    misses = shapes - rebuild(shapes, width=32, bottleneck=3, epochs=40)
    errors = sizes * np.sqrt((misses**2).mean(axis=1))
    return errors / errors.median()


by_autoencoder = flag_and_show(rebuild_scores, "error in rebuilding the turns (median = 1)", "log")

# %% [markdown]
# Now noise and large spikes stand out, with no feature designed for them. But reversed polarity and a turn
# out of step look normal. Each is a perfect signal *for some other place in the ring*, and this network was
# never told where a BPM is.
#
# ## All together
#
# The kit's `find_faults` combines several tests with one more piece of physics. Two BPMs fix the beam's
# position and angle, so its neighbours predict what a BPM should read, in size and in phase. We compare all
# the methods, one kind of fault at a time.

# %%
flags = {
    "classical": lhc.classical_cleaning(turns)["faulty"],
    "DBSCAN": lhc.dbscan_faults(lhc.features(turns, model, "x")),
    "isolation forest": by_forest,
    "autoencoder": by_autoencoder,
    "find_faults": lhc.find_faults(turns, model, "x")["faulty"],
}
# A BPM that a method cannot score is flat, and counts as flagged.
flags = pd.DataFrame({name: each.reindex(kind.index, fill_value=True) for name, each in flags.items()})
shares = 100 * flags.groupby(kind).mean().loc[[*lhc.FAULTS, "good"]]
plt.figure(figsize=(9, 4))
sns.heatmap(shares, annot=True, fmt=".0f", cmap="Blues", cbar_kws={"label": "flagged (%)"}).set(ylabel="")
plt.show()

# %% [markdown]
# A perfect method would read 100 in every row but the last, and 0 there. Each kind has only about six BPMs,
# so small differences mean little. The single methods fail in *different* rows, which is why a combination
# wins.
#
# ## What cleaning is worth
#
# The **beta function** $\beta$ describes how wide the magnets let the beam swing at each place. The purpose
# of the measurement is the **beta-beating**, $\Delta\beta/\beta$: how far the machine's beta is from the
# model's, as a share of the model's.
#
# The amplitude at a BPM is $A = \sqrt{2J\beta}$, where $2J$ is the strength of the kick. We do not know that,
# so we take it to be the mean of $A^2/\beta_\text{model}$ around the ring.
#
# **Exercise.** Write `beating(amplitude, beta)`, for arrays of the amplitudes and the model's betas. It
# returns each BPM's beta-beating.


# %%
def beating(amplitude, beta):
    # BEGIN SOLUTION
    action = amplitude**2 / beta
    return action / action.mean() - 1
    # END SOLUTION


exercises.beating.check(beating)

# %% [markdown]
# The simulator knows the true beta, so we can measure the error that each cleaning leaves.

# %%
lines = lhc.harmonics(turns, model=model, plane="x")  # each BPM's tune, amplitude and phase
truth = ring.true_beta["x"] / model["BETX"] - 1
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
# With labels, a classifier can learn its own limits. The challenge `bpm-faults` has true labels for eight
# simulated rings, and asks about sixteen others. It is scored by the **macro F1**, which gives the rare
# faulty class as much weight as the good one. A perfect entry scores 1.
#
# BPMs of one ring share a kick and a noise level. To learn how a model does on a *new* ring, we must hold out
# whole rings. `task.folds()` makes such folds for cross-validation. Here they score a model that calls every
# BPM good.

# %%
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score

rows = task.train[task.features]
labels = task.train["label"]
print("held-out rings:", [task.train["ring"].iloc[held].unique().tolist() for _, held in task.folds()])
dummy_scores = cross_val_score(DummyClassifier(), rows, labels, cv=task.folds(), scoring="f1_macro")
print("macro F1:", dummy_scores.round(2))
rows.head(3)

# %% [markdown]
# The table has our three features, with the tune as a `tune_offset`. It also has each BPM's `noise`, its
# largest `spike`, its count of `zeros`, and the model's `beta` and phase `mu`. Classifiers to try include
# `RandomForestClassifier` and `HistGradientBoostingClassifier`, in `sklearn.ensemble`. Both are made of
# decision trees, and learn with `fit(rows, labels)`.
#
# **Your turn.** Choose a scikit-learn classifier and its columns by cross-validating on whole rings. Look at
# the worst fold as well as the mean, for some models fail badly on one unusual ring. Then fit it to the
# labels of `task.train`, as `my_classifier`. The check trains a copy on six rings, and wants a macro F1 of at
# least 0.93 on the other two.

# %%
train = task.train.query("ring < 6")  # the check trains its copy on these rings
validation = task.train.query("ring >= 6")

# %%
# BEGIN SOLUTION
from sklearn.ensemble import RandomForestClassifier

my_classifier = RandomForestClassifier(n_estimators=50, random_state=0)
print(cross_val_score(my_classifier, rows, labels, cv=task.folds(), scoring="f1_macro").round(3))
my_classifier.fit(rows, labels)
# END SOLUTION

exercises.my_classifier.check(my_classifier, train, validation)

# %% [markdown]
# When you have finished choosing, grade on the test rings, once. Until your answer is right, this cell hands
# in the model that calls every BPM good.

# %%
passed = exercises.my_classifier.check(my_classifier, train, validation).status == "right"
final = my_classifier if passed else DummyClassifier().fit(rows, labels)
columns = getattr(final, "feature_names_in_", task.features)
submission = task.test[["id"]].assign(label=final.predict(task.test[columns]))
submission.to_csv("bpm_faults.csv", index=False)
task.grade("bpm_faults.csv")

# %% [markdown]
# Look at both kinds of mistake. Did one of your folds also score far below the others? Here is why.

# %%
ax = sns.stripplot(
    task.train, x="ring", y="noise", hue="label", hue_order=["good", "faulty"], dodge=True, size=2
)
ax.set(yscale="log", ylabel="noise (mm)")
ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, markerscale=3)
plt.show()

# %% [markdown]
# Find the quietest ring. In the other rings, nearly every BPM as quiet as its good ones is faulty: it is
# flat, or its gain is too low. Trees trained on those rings learn that quiet means faulty, and then accuse
# good BPMs by the hundred. The cure is a better column: each BPM's noise over its own ring's median. To go
# further, compare its amplitude over $\sqrt\beta$ with its neighbours' too.
#
# **To discuss.** Your classifier has met nine kinds of fault, all of our own invention. The real LHC may have
# a tenth. Which of today's methods would you trust to find it, and how would you know?
#
# <details><summary>A model answer</summary>
#
# The classifier knows only the nine kinds, and may pass a tenth with confidence. The forest and the
# autoencoder flag whatever is unusual, so they have a better chance, provided that the fault shows in their
# inputs. To measure that, leave one kind out of the training labels, and count how much of it each method
# finds. On real data, look at the BPMs on which the methods disagree.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** Why did we choose the limits on a practice ring?
#
# - **a.** Because an isolation forest needs labels to be trained.
# - **b.** Because a ring with other faults gives a lower limit.
# - **c.** Because a limit tuned on our ring would flatter the result.

# %%
# BEGIN SOLUTION
choose_limit = "c"
# END SOLUTION

exercises.choose_limit.check(choose_limit)

# %% [markdown]
# **Question 2.** Why does the autoencoder miss a BPM with its cables swapped?
#
# - **a.** An upside-down cosine is a normal signal elsewhere in the ring.
# - **b.** Its bottleneck is too narrow to carry the sign of a signal.
# - **c.** It was not trained for long enough to learn that fault.

# %%
# BEGIN SOLUTION
blind_spot = "a"
# END SOLUTION

exercises.blind_spot.check(blind_spot)

# %% [markdown]
# **Question 3.** Why hold out whole rings, and not random rows?
#
# - **a.** Random rows would leave too few faults in each fold.
# - **b.** Random rows would let the model learn each ring's own noise.
# - **c.** Random rows would give the model fewer rows to train on.

# %%
# BEGIN SOLUTION
whole_rings = "b"
# END SOLUTION

exercises.whole_rings.check(whole_rings)

# %% [markdown]
# ## Recap
#
# - An isolation forest ranks points by how easily random cuts set them apart.
# - An autoencoder flags what it cannot rebuild. It needs no features, but it knows nothing of the magnets.
# - Choose a limit by the false alarms that you can afford, on other data than you test on.
# - Judge a detector by kind of fault, and on whole rings that it has not seen.
#
# **Further reading.** These methods are the "future tasks" of E. Fol and R. Tomás García, "Detection of
# faulty Beam Position Monitors", SLAC (2018). See also the [scikit-learn guide to outlier
# detection](https://scikit-learn.org/stable/modules/outlier_detection.html).
#
# The kit has two more of their ideas: `lhc.autoencoder_faults` works on the three features, and
# `lhc.cluster_classifier` turns DBSCAN's verdicts into probabilities.
