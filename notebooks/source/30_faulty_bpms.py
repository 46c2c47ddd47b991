# %% [markdown]
# # Finding faulty beam position monitors
#
# Around the Large Hadron Collider, some 500 **beam position monitors** (BPMs) per beam report where the
# protons are, horizontally and vertically, on every turn. Physicists correct the magnets from those readings.
# But up to one signal in ten is wrong, and nobody has a list. How do you find them with no labels?
#
# After this lesson you can turn a monitor's readings into a few numbers, and use DBSCAN to find the monitors
# that are unlike the rest.
#
# *About 50 minutes. Needs the idea of a Fourier transform, and no earlier lesson.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import lhc, start_lesson
from challenge.course.diagrams import monitor_ring
from challenge.lhc.exercises import faulty_bpms as exercises

start_lesson()
monitor_ring.draw()
plt.show()

# %% [markdown]
# The ring has eight regular **arcs**. Between them lie eight **insertion regions** (IRs), each with its own
# arrangement of magnets. Four of them hold the experiments. The beam swings about its ideal path, and every
# BPM sees the same swing. A BPM that disagrees with all the others is suspect.

# %%
acquisitions = lhc.load_acquisitions("auto")
turns = acquisitions[0].y
model = acquisitions[0].model
acquisitions[0]

# %% [markdown]
# We have three recordings, or **acquisitions**, and start with the vertical readings of the first. `turns`
# has a row per BPM and a column per turn, in millimetres. `model` describes the magnets as they were designed
# for injection, when the beam has just entered the ring.
#
# ## From turns to tunes
#
# A **tune** is a number of oscillations per turn. Left alone, the beam swings at its *natural* tune, which
# the focusing magnets set. For a measurement, another magnet shakes it at a nearby frequency, the *driven*
# tune $Q$. That is the one we see. On turn $n$, monitor $i$ reads
#
# $$y_i(n) = y_{0,i} + A_i \cos 2\pi (Q n + \phi_i) + \text{noise}.$$
#
# The offset $y_{0,i}$ is the **closed orbit**. A BPM looks once a turn, so it sees only the fractional part
# of $Q$. Here are a typical BPM and the one whose readings vary most.

# %%
by_spread = turns.std(axis=1).sort_values().index
typical_and_wildest = [by_spread[len(by_spread) // 2], by_spread[-1]]
figure, panels = plt.subplots(2, 2, figsize=(9, 4.5), sharex="col")
for name, (left, right) in zip(typical_and_wildest, panels, strict=True):
    signal = turns.loc[name].to_numpy()
    frequencies = np.fft.rfftfreq(len(signal))
    amplitudes = 2 * np.abs(np.fft.rfft(signal)) / len(signal)
    left.plot(signal, linewidth=0.7)
    right.semilogy(frequencies[1:], amplitudes[1:])  # frequency 0 is the closed orbit
    left.set(title=name, ylabel="position (mm)")
    right.set(ylabel="amplitude (mm)", ylim=(1e-3, 10))
left.set(xlabel="turn")
right.set(xlabel="frequency (per turn)")
plt.show()

# %% [markdown]
# The upper spectrum has one line, far above the noise: the driven tune. The lower BPM watches the same beam,
# so whatever else it shows was made in its own electronics.
#
# **Exercise.** Write `peak_tune(signal)`: the frequency, per turn, of the strongest oscillation in an array.


# %%
def peak_tune(signal):
    # BEGIN SOLUTION
    spectrum = np.abs(np.fft.rfft(signal - signal.mean()))
    return spectrum.argmax() / len(signal)
    # END SOLUTION


exercises.peak_tune.check(peak_tune)

# %% [markdown]
# ## Cleaning by rules
#
# The classical method has a rule for each known fault. First come **cuts** for what no beam can do: stand
# perfectly still, jump beyond 20 mm, or read exactly zero.
#
# **Exercise.** Write `has_exact_zero(turns)`, which says for each BPM whether any of its readings is 0.


# %%
def has_exact_zero(turns):
    # BEGIN SOLUTION
    return (turns == 0).any(axis=1)
    # END SOLUTION


exercises.has_exact_zero.check(has_exact_zero)

# %% [markdown]
# Two more rules look for noise. The **singular value decomposition** (SVD) splits the table into patterns.
# The beam's patterns are spread around the ring, so one that sits on a single BPM is a fault. And a noisy BPM
# has power at frequencies where the beam has none. `classical_cleaning` applies all the rules.

# %%
classical = lhc.classical_cleaning(turns)
classical.loc[classical["faulty"], "reason"].value_counts()

# %% [markdown]
# Each rule catches a fault that somebody foresaw. A BPM with its cables swapped gives a clean cosine, upside
# down, and passes them all. To catch the unforeseen, assume only that *most* BPMs are right, and look for
# those unlike the rest. Learning from data with no labels is **unsupervised learning**.
#
# ## BPMs as points
#
# We describe each BPM by three numbers, its **features**. Two are the tune $Q$ and the amplitude $A_i$ of the
# cosine that fits its readings best. The third is the **phase beating**: how far its phase $\phi_i$ is from
# what its neighbours and the model predict.

# %%
table = lhc.features(turns, model, "y")
lhc.plot_ring(table["phase_beating"], model, label="phase beating (turns)")
plt.show()
table.head(3)

# %% [markdown]
# Most BPMs are near zero, and a few are far off. Each BPM is now a point in three dimensions. To measure
# distances between points, the features need a common scale. The usual choice stretches each to the range [0,
# 1], but that hides a trap. Try it on the tunes of the BPMs that agree best.

# %%
agreeing = table["tune"][(table["tune"] - table["tune"].median()).abs() < 1e-4]
stretched = (agreeing - agreeing.min()) / (agreeing.max() - agreeing.min())
pd.DataFrame({"tune": agreeing, "stretched": stretched}).agg(["min", "max"])

# %% [markdown]
# A difference in the fourth decimal has become as large as any difference can be. In a healthy ring, this
# scaling would manufacture outliers from noise.
#
# **Exercise.** Write `safe_scale(values, smallest_range)`. It puts the minimum at 0 and divides by the range,
# but never by less than `smallest_range`.


# %%
def safe_scale(values, smallest_range):
    # BEGIN SOLUTION
    return (values - values.min()) / max(values.max() - values.min(), smallest_range)
    # END SOLUTION


exercises.safe_scale.check(safe_scale)

# %% [markdown]
# `lhc.scale` does that, for arcs and IRs apart, because normal means something different in each.
#
# ## K-means
#
# A **cluster** is a group of points that lie close together. **K-means** places $k$ centres at random, gives
# each point to the nearest centre, moves each centre to the mean of its points, and repeats. Perhaps the
# faulty BPMs will get a cluster to themselves? We try the arcs, from three random starts.

# %%
from sklearn.cluster import KMeans

arcs = lhc.scale(table)[table["arc"]]
figure, panels = plt.subplots(1, 3, figsize=(10, 3), sharey=True)
for seed, ax in enumerate(panels):
    clusters = KMeans(n_clusters=3, init="random", n_init=1, random_state=seed).fit_predict(arcs)
    for number, marker in enumerate("ox^"):
        ax.plot("amplitude", "phase_beating", marker, data=arcs[clusters == number], markersize=4)
    ax.set(title=f"sizes {np.bincount(clusters).tolist()}", xlabel="amplitude (scaled)")
panels[0].set_ylabel("phase beating (scaled)")
plt.show()

# %% [markdown]
# Good BPMs form two crowds, because the magnets make the swing alternately wide and narrow. K-means spends
# its centres on those crowds. Every point must join a cluster, so strays are lumped in with good BPMs, unless
# a lucky start gives them a centre. The deeper trouble is that faults do not form a cluster: each is wrong in
# its own way.
#
# ## DBSCAN
#
# **DBSCAN** looks at density. A **core point** has at least *MinPts* points, itself included, within a
# distance $\varepsilon$. Neighbouring core points form a cluster, and other points within reach of one join
# its border. Whatever is left is **noise**, which is just what we are after.
#
# **Exercise.** Write `is_core(distances, eps, min_points)` for a square array of the distances between
# points.


# %%
def is_core(distances, eps, min_points):
    # BEGIN SOLUTION
    return (distances <= eps).sum(axis=1) >= min_points
    # END SOLUTION


exercises.is_core.check(is_core)

# %% [markdown]
# In scikit-learn, $\varepsilon$ is called `eps` and *MinPts* `min_samples`. `fit_predict` gives each point
# the number of its cluster, or -1 for noise. Here are seven points on a line.

# %%
from sklearn.cluster import DBSCAN

line = np.array([[0.0], [0.1], [0.2], [2.0], [5.0], [5.1], [5.2]])
DBSCAN(eps=0.5, min_samples=3).fit_predict(line)

# %% [markdown]
# It finds two clusters, and calls the lone point noise. We never said how many clusters to look for.
#
# ## Choosing the radius
#
# Set *MinPts* above the number of faults that could look alike, and below the size of a crowd of good BPMs.
# We take 20. Then measure how far each BPM must reach to gather 20 points, and sort those distances. A point
# is a core point if its distance is below $\varepsilon$.

# %%
from sklearn.neighbors import NearestNeighbors

for name, region in lhc.scale(table).groupby(table["arc"].map({True: "arcs", False: "IRs"})):
    distances, _ = NearestNeighbors(n_neighbors=20).fit(region).kneighbors(region)
    plt.plot(np.linspace(0, 100, len(region)), np.sort(distances[:, -1]), ".", label=name)
plt.gca().set(xlabel="BPMs, sorted (%)", ylabel="distance to the 20th nearest point")
plt.legend()
plt.show()

# %% [markdown]
# Each curve stays low across the crowd, and then turns sharply upwards at the strays. Put $\varepsilon$ just
# above that bend. A smaller radius accuses good BPMs, and a larger one forgives faults. The IRs are more
# varied than the arcs, so their bend is higher.
#
# **Your turn.** Write `outliers(table)`, for a table like the one from `lhc.features`. Use DBSCAN, and return
# True for each BPM that it calls noise and False for the others, in the table's order. The check tries
# rings simulated from our `model`, whose faults it knows. Find at least 70% of the BPMs with a badly wrong
# phase, and accuse at most 2% of the good ones.


# %%
def outliers(table):
    # BEGIN SOLUTION
    flagged = pd.Series(False, table.index)
    for _, region in lhc.scale(table).groupby(table["arc"]):
        flagged[region.index] = DBSCAN(eps=0.2, min_samples=20).fit_predict(region) == -1
    return flagged
    # END SOLUTION


exercises.outliers.check(outliers, model)

# %% [markdown]
# ## Three measurements
#
# `lhc.dbscan_faults` does the same job with the settings of the CERN study, $\varepsilon = 0.3$ and *MinPts*
# = 80. Faults come and go, so the study calls a BPM bad if it is bad in any one measurement. We apply that to
# both methods, and count where they agree.

# %%
by_dbscan = lhc.bad_in_any(lhc.dbscan_faults(lhc.features(each.y, model, "y")) for each in acquisitions)
by_rules = lhc.bad_in_any(lhc.classical_cleaning(each.y)["faulty"] for each in acquisitions)
pd.crosstab(by_rules.rename("classical"), by_dbscan.rename("DBSCAN"))

# %% [markdown]
# The rules flag BPMs that DBSCAN keeps: an exact zero or some extra noise hardly moves our three features.
# Any BPM that only DBSCAN flags has a surprising tune, size or phase. This table is no score, because
# neither method is the truth. In the next lesson we simulate faults, and can mark the answers.
#
# **To discuss.** Suppose that DBSCAN flags three neighbouring BPMs in an IR, in all three acquisitions. Are
# they faulty, or is a magnet there different from the model? What would you lose by throwing them out?
#
# <details><summary>A model answer</summary>
#
# Three independent faults side by side are unlikely, so suspect a common cause: shared electronics, or a real
# error in a magnet. A magnet error also disturbs the beam further round the ring, and faulty electronics do
# not. If you throw the three out and the magnet is to blame, you lose the very readings that could locate it.
# An outlier is unusual, which is not the same as wrong.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** While the beam is being shaken, what is the strongest line in a good BPM's spectrum?
#
# - **a.** The natural tune, which the focusing magnets set.
# - **b.** The driven tune, at which the beam is being shaken.
# - **c.** The model's tune, which the designers wrote down.

# %%
# BEGIN SOLUTION
which_tune = "b"
# END SOLUTION

exercises.which_tune.check(which_tune)

# %% [markdown]
# **Question 2.** A ring has no faults at all. What happens if you reject the smallest cluster of K-means?
#
# - **a.** Good BPMs are rejected, since some cluster is always smallest.
# - **b.** None is rejected, since the smallest cluster will be empty.
# - **c.** None is rejected, since the clusters will merge into one.

# %%
# BEGIN SOLUTION
healthy_ring = "a"
# END SOLUTION

exercises.healthy_ring.check(healthy_ring)

# %% [markdown]
# **Question 3.** You raise `eps`, and leave `min_samples` as it is. What happens to the number of noise
# points?
#
# - **a.** It rises, since each point is compared with more others.
# - **b.** It stays, since only `min_samples` decides what is noise.
# - **c.** It falls, since more points have enough neighbours.

# %%
# BEGIN SOLUTION
larger_radius = "c"
# END SOLUTION

exercises.larger_radius.check(larger_radius)

# %% [markdown]
# ## Recap
#
# - A BPM's turns boil down to a tune, an amplitude and a phase.
# - Cuts, SVD and Fourier noise catch the faults that they were written for.
# - Scaling decides what counts as far. Do not let it magnify noise.
# - K-means divides up the crowd. DBSCAN finds who is outside it.
# - Read DBSCAN's radius from the bend in the sorted distances.
#
# **Further reading.** This lesson follows E. Fol and R. Tomás García, "Detection of faulty Beam Position
# Monitors", Machine Learning Applications for Particle Accelerators, SLAC (2018). See also the [scikit-learn
# guide to clustering](https://scikit-learn.org/stable/modules/clustering.html).
