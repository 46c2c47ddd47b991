# %% [markdown]
# # Autoencoders as detectors
#
# One morning LIGO starts to make a kind of glitch that nobody has seen before. A classifier will file it
# under one of the old names. Can we build something that says "this is new" instead?
#
# After this lesson you can detect anomalies by reconstruction error, set a threshold with a known
# false-alarm rate, recognise a class from its own examples alone, and cluster glitches without labels.
#
# *About 50 minutes. Builds on "Autoencoders as feature extractors".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from challenge import glitches, start_lesson
from challenge.classroom import quiet_tensorflow
from challenge.glitches.exercises import autoencoder_detectors as exercises

start_lesson()
quiet_tensorflow()
task = glitches.load("auto")

# %% [markdown]
# ## Hide a class
#
# An autoencoder rebuilds well only what resembles its training rows. So a large reconstruction error marks
# an **anomaly**: something unlike what came before. To test that, we pretend that two classes have not been
# discovered yet. The known glitches go three ways: to train on, to set a threshold, and to check it.

# %%
hidden = ["Whistle", "Tomte"]
is_new = task.train["label"].isin(hidden)
known, new = task.train[~is_new], task.train[is_new]
train, rest = train_test_split(known, test_size=0.4, random_state=0)
calibration, validation = train_test_split(rest, test_size=0.5, random_state=0)


def shape(rows):
    lower_edge = rows["centralFreq"] - rows["bandwidth"] / 2
    return np.log10(rows[glitches.FEATURES[1:]].assign(lower_edge=lower_edge))


scaler = StandardScaler().fit(shape(train))

# %% [markdown]
# Even the scaler has not seen the hidden classes. The network is the deep one of the last lesson.

# %%
import keras
from keras.layers import Dense


def learn(rows, epochs=40):
    keras.utils.set_random_seed(0)
    encoder = keras.Sequential([Dense(64, "relu"), Dense(32, "relu"), Dense(2)])
    decoder = keras.Sequential([Dense(32, "relu"), Dense(64, "relu"), Dense(6)])
    network = keras.Sequential([keras.Input((6,)), encoder, decoder])
    network.compile(keras.optimizers.Adam(0.005), "mse", steps_per_execution=64, jit_compile=True)
    x = scaler.transform(shape(rows))
    network.fit(x, x, epochs=epochs, batch_size=64, verbose=0)
    return network


def errors(network, rows):
    x = scaler.transform(shape(rows))
    return ((x - network(x).numpy()) ** 2).mean(axis=1)


# %%
detector = learn(train)
arrivals = pd.concat([validation.assign(kind="known"), new.assign(kind=new["label"])])
arrivals["error"] = errors(detector, arrivals)


def show_errors():
    bars = {"stat": "percent", "common_norm": False, "element": "step", "bins": 30, "log_scale": True}
    ax = sns.histplot(arrivals, x="error", hue="kind", hue_order=["known", *hidden], fill=False, **bars)
    ax.set(xlabel="reconstruction error", ylabel="share of each kind (%)")
    return ax


show_errors()
plt.show()

# %% [markdown]
# Most Whistles lie well to the right of the known glitches: the network has met little like them. The
# Tomtes are just as new, but they sit among shapes that it knows, and most are rebuilt with ease.
# This method finds what is *far from the data*, which is not the same as everything new.
#
# ## Choosing the threshold
#
# An alarm needs a threshold. We cannot tune it on the anomalies, because in real life we have none yet.
# What we can choose is the **false-alarm rate**, the share of ordinary glitches that we are willing to
# inspect in vain. Gravitational-wave searches rank their candidates by the same logic.
#
# **Exercise.** Write `threshold_for(ordinary_errors, rate)`: the error that only a share `rate` of ordinary
# glitches exceed.


# %%
def threshold_for(ordinary_errors, rate):
    # BEGIN SOLUTION
    return np.quantile(ordinary_errors, 1 - rate)
    # END SOLUTION


exercises.threshold_for.check(threshold_for)

# %% [markdown]
# We take those errors from the calibration rows, since a network tends to do better on its own training
# rows. Then we count the alarms among glitches that played no part in either step.

# %%
ordinary = errors(detector, calibration)


def alarms(rate):
    threshold = np.percentile(ordinary, 100 - 100 * rate)
    return threshold, (arrivals["error"] > threshold).groupby(arrivals["kind"]).mean()


pd.DataFrame({f"aiming at {rate:.0%}": alarms(rate)[1] for rate in [0.01, 0.05, 0.2]}).round(3)

# %% [markdown]
# The known glitches raise alarms at about the rate that we aimed for. A lower threshold catches more of
# the new ones, and costs more false alarms. The slider moves it.

# %%
from ipywidgets import FloatLogSlider

from challenge.classroom import live


@live(rate=FloatLogSlider(0.05, min=-2.5, max=-0.3, readout_format=".1%"))
def explore(rate):
    threshold, shares = alarms(rate)
    ax = show_errors()
    ax.axvline(threshold, color="black")
    ax.set_title("alarms: " + ", ".join(f"{kind} {share:.0%}" for kind, share in shares.items()))


# %% [markdown]
# The **ROC curve** shows all thresholds at once: recall against the false-alarm rate. The area under it,
# the **AUC**, is the chance that a new glitch has a larger error than a known one. Guessing gives 0.5. As a
# baseline we add the simplest detector there is, the distance from the mean of the training rows.

# %%
from sklearn.metrics import RocCurveDisplay

arrivals["distance"] = np.linalg.norm(scaler.transform(shape(arrivals)), axis=1)
figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True)
for ax, name in zip(axes, hidden, strict=True):
    rows = arrivals[arrivals["kind"].isin(["known", name])]
    for score in ["error", "distance"]:
        RocCurveDisplay.from_predictions(rows["kind"] == name, rows[score], name=score, ax=ax)
    ax.plot([0, 1], [0, 1], ":", color="0.5")
    ax.set(title=name, xlabel="false-alarm rate", ylabel="recall")
plt.show()

# %% [markdown]
# A good detector hugs the top left corner. For Whistles the autoencoder beats the plain distance, which
# also raises alarms for familiar extremes such as very loud glitches. Tomtes lie near the middle of the
# data, so the distance does no better than guessing, and the autoencoder is too weak to be of use.
#
# **Exercise.** New kinds are rare. Write `alarm_precision(recall, rate, share_new)`: the share of alarms
# that are really new glitches, if a share `share_new` of all glitches is new and `rate` is the false-alarm
# rate.


# %%
def alarm_precision(recall, rate, share_new):
    # BEGIN SOLUTION
    true_alarms = recall * share_new
    return true_alarms / (true_alarms + rate * (1 - share_new))
    # END SOLUTION


exercises.alarm_precision.check(alarm_precision)

# %% [markdown]
# ## Recognising one class
#
# Turn the idea round. Train an autoencoder on a single class, and accept whatever it rebuilds *well*. This
# is **recognition-based classification**, and it needs no examples of anything else. We train three such
# experts, and set each threshold to accept nine in ten of its own class.

# %%
from sklearn.metrics import precision_score, recall_score

three = ["Blip", "Koi_Fish", "Power_Line"]
experts = {name: learn(train[train["label"] == name], epochs=60) for name in three}
scores = {}
for name, expert in experts.items():
    threshold = np.quantile(errors(expert, calibration[calibration["label"] == name]), 0.9)
    truth, accepted = validation["label"] == name, errors(expert, validation) < threshold
    scores[name] = {"recall": recall_score(truth, accepted), "precision": precision_score(truth, accepted)}
pd.DataFrame(scores).T.round(2)

# %% [markdown]
# Recall is near what we asked for. Precision is left to chance: an expert has never been shown what its
# class is *not*, so it also accepts lookalikes. When you have labels for the other classes, a forest will
# use them better. The gain here is that a new expert can be added without training the others again.
#
# **Exercise.** Let the experts work together. `table` has a row per glitch and a column of errors per expert.
# Write `recognise(table, threshold)`, which returns the name of the best expert for each glitch, or
# `"unknown"` if even that one's error is above the threshold.


# %%
def recognise(table, threshold):
    # BEGIN SOLUTION
    return table.idxmin(axis=1).where(table.min(axis=1) <= threshold, "unknown")
    # END SOLUTION


exercises.recognise.check(recognise)

# %% [markdown]
# ## Clustering
#
# With no labels at all, we can still look for groups. **K-means** places $k$ centres, gives each point to
# the nearest, moves each centre to the mean of its points, and repeats. We try it on three descriptions of
# the glitches: their codes, their six features, and their reconstruction error alone.
#
# Only afterwards do we bring out the labels. The **adjusted Rand index** asks how often two glitches that
# share a cluster also share a class. It is 1 for a perfect match, and 0 for chance.

# %%
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

x = scaler.transform(shape(known))
views = {"codes": detector.layers[0](x).numpy(), "features": x}
views["error"] = np.log(errors(detector, known)).reshape(-1, 1)
clusters = {name: KMeans(10, n_init=5, random_state=0).fit_predict(view) for name, view in views.items()}
pd.Series({name: adjusted_rand_score(known["label"], each) for name, each in clusters.items()}).round(2)

# %% [markdown]
# Two codes group the glitches about as well as six features do. The error alone is nearly useless: it says
# how far a glitch is from the learned surface, but not where. What is in the clusters of codes?

# %%
contents = pd.crosstab(known["label"], clusters["codes"], normalize="index")
contents = contents.loc[contents.idxmax(axis=1).sort_values().index]
plt.figure(figsize=(7, 5.5))
ax = sns.heatmap(100 * contents, cmap="Blues", cbar_kws={"label": "share of the class (%)"})
ax.set(xlabel="cluster", ylabel="")
plt.show()

# %% [markdown]
# A dark cell is a class that stays together. Classes that look alike, such as the two low-frequency ones,
# share a column, while a broad class such as the Blips is cut up. Clusters know nothing of our names. Their
# use is to sort a heap of unlabelled glitches into piles that a person can look through.
#
# **To discuss.** A real gravitational wave is also unlike the glitches in the training set. What would
# happen to it if LIGO threw away everything anomalous? How could the second detector help?
#
# ## Recap
#
# - Reconstruction error finds what is far from the training data, and misses what is new but nearby.
# - Set the threshold by a false-alarm rate, on ordinary rows that were held out.
# - An autoencoder trained on one class recognises it, along with its lookalikes.
# - Clusters are suggestions. Compare every one of these methods with a simple baseline.
#
# **Further reading.** M. Sakurada and T. Yairi, "Anomaly Detection Using Autoencoders with Nonlinear
# Dimensionality Reduction", MLSDA (2014), and scikit-learn's
# [guide to novelty detection](https://scikit-learn.org/stable/modules/outlier_detection.html).
