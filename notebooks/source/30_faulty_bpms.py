# %% [markdown]
# # Finding faulty beam position monitors
#
# Around the Large Hadron Collider, some 500 **beam position monitors** (BPMs) per beam report where the
# protons are, horizontally and vertically, on every turn. Physicists correct the magnets from those
# readings. But up to one signal in ten is wrong, and nobody has a list. How do you find them with no labels?
#
# After this lesson you can measure a tune, clean data in the classical way, and explain why DBSCAN finds
# outliers where K-means does not.
#
# *About 45 minutes. Needs the idea of a Fourier transform, and no earlier lesson.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from challenge import lhc, start_lesson
from challenge.lhc.exercises import faulty_bpms as exercises

start_lesson()
acquisitions = lhc.load_acquisitions("auto")
turns, model = acquisitions[0].y, acquisitions[0].model
acquisitions[0]

# %% [markdown]
# We have three acquisitions, and start with the vertical plane of the first. `turns` has a row per BPM and
# a column per turn, in millimetres. `model` holds the optics as they were designed.
#
# ## From turns to tunes
#
# A magnet shakes the beam, and the quadrupoles keep pulling it back. On turn $n$, monitor $i$ reads
#
# $$y_i(n) = y_{0,i} + A_i \cos 2\pi (Q n + \phi_i) + \text{noise}.$$
#
# The offset $y_{0,i}$ is the **closed orbit**. The **tune** $Q$ is the number of oscillations per turn, of
# which a BPM sees only the fraction. Here are a typical BPM and the one whose readings vary most.

# %%
spread = turns.std(axis=1).sort_values()
figure, panels = plt.subplots(2, 2, figsize=(9, 4.5), sharex="col")
for name, (left, right) in zip(spread.index[[len(spread) // 2, -1]], panels, strict=True):
    signal = turns.loc[name].to_numpy()
    left.plot(signal, linewidth=0.7)
    right.semilogy(np.fft.rfftfreq(len(signal))[1:], 2 * np.abs(np.fft.rfft(signal))[1:] / len(signal))
    left.set(title=name, ylabel="position (mm)")
    right.set(ylabel="amplitude (mm)", ylim=(1e-3, 10))
left.set(xlabel="turn")
right.set(xlabel="frequency (per turn)")
plt.show()

# %% [markdown]
# The upper spectrum has one line, far above the noise: the tune. The lower BPM watches the same beam, so
# whatever else it shows was made in its own electronics.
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
# `harmonics` starts from that peak, and then fits the cosine, for every BPM at once. We ask for each BPM's
# own tune, not pooled with the others, to see how well they agree.

# %%
lines = lhc.harmonics(turns, pool=False)
print("median tune:       ", round(lines["tune"].median(), 6))
print("typical difference:", f"{(lines['tune'] - lines['tune'].median()).abs().median():.0e}")
lines.head(3)

# %% [markdown]
# They agree to a small fraction of a Fourier bin. The other two columns measure the optics. The amplitude
# grows as the root of the **beta function**, which describes how wide the magnets let the beam swing. The
# phase advances from one BPM to the next, and the measured advance less the model's is the
# **phase-advance beating**.

# %%
lhc.plot_ring(lhc.phase_beating(lines, model, "y"), model, label="phase-advance beating (turns)")
plt.show()

# %% [markdown]
# The ring has eight regular **arcs**, and between them eight **interaction regions** (IRs), each with its
# own optics. Most points are near zero. One that is far off may be a faulty BPM, or the *next* BPM, whose
# advance starts from the faulty one. It may also be a place where the model is wrong: the real data are
# from 2024, and their model from 2022.
#
# ## Classical cleaning
#
# First come **cuts** for what no beam can do: stand perfectly still, jump beyond 20 mm, or read exactly zero.
#
# **Exercise.** Write `has_exact_zero(turns)`, which says for each BPM whether any of its readings is 0.


# %%
def has_exact_zero(turns):
    # BEGIN SOLUTION
    return (turns == 0).any(axis=1)
    # END SOLUTION


exercises.has_exact_zero.check(has_exact_zero)

# %% [markdown]
# Next, the **singular value decomposition** (SVD) writes the table as a sum of modes, each a pattern around
# the ring times a pattern in time. The beam passes every BPM, so its modes are spread out. A mode that sits
# on a single BPM cannot be the beam.

# %%
passed = turns[lhc.cuts(turns) == ""]
patterns, strengths, _ = np.linalg.svd(passed.sub(passed.mean(axis=1), axis=0), full_matrices=False)
narrowest = np.abs(patterns[:, :12]).max(axis=0).argmax()
figure, panels = plt.subplots(1, 2, figsize=(9, 2.8), sharey=True)
for mode, ax in zip([0, narrowest], panels, strict=True):
    ax.plot(np.abs(patterns[:, mode]), linewidth=0.8)
    ax.set(title=f"mode {mode + 1}", xlabel="BPM number", ylabel="|U|")
plt.show()

# %% [markdown]
# On the left is the beam, and on the right one BPM's private noise. CERN's software rejects a BPM above
# 0.925 in any of the first 12 modes. Last, a noisy BPM shows in **windows of the spectrum** where the beam
# has no lines. `classical_cleaning` does all three, and also takes a list of `known_bad` names.

# %%
classical = lhc.classical_cleaning(turns)
classical.loc[classical["faulty"], "reason"].value_counts()

# %% [markdown]
# Each rule catches a fault that somebody foresaw. A BPM with its cables swapped gives a clean cosine,
# upside down, and passes them all. To catch the unforeseen, assume only that *most* BPMs are right, and look
# for those unlike the rest. Learning from data with no labels is **unsupervised learning**.
#
# ## BPMs as points
#
# We describe each BPM by three **features**: tune, amplitude and phase beating. Here the beating is taken
# against several neighbours, so that one fault does not accuse two BPMs. To measure distances between
# points, the features need a common scale, and the usual choice stretches each to the range [0, 1].
#
# That hides a trap. Try it on the tunes of the BPMs that agree best.

# %%
table = lhc.features(turns, model, "y")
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
# **K-means** places $k$ centres at random, gives each point to the nearest centre, moves each centre to the
# mean of its points, and repeats. Perhaps the faulty BPMs will get a cluster to themselves? We try the arcs,
# from three random starts.

# %%
from sklearn.cluster import DBSCAN, KMeans

arcs = lhc.scale(table)[table["arc"]]


def show(labels, title, ax):
    points = arcs.assign(group=labels).sort_values("group")
    sns.scatterplot(points, x="amplitude", y="phase_beating", hue="group", style="group", ax=ax)
    ax.set(title=title, xlabel="amplitude (scaled)", ylabel="phase beating (scaled)")
    sns.move_legend(ax, "upper center", bbox_to_anchor=(0.5, -0.22), ncols=3, title=None, frameon=False)


# %%
figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True)
for seed, ax in enumerate(panels):
    clusters = KMeans(n_clusters=3, init="random", n_init=1, random_state=seed).fit_predict(arcs)
    show(clusters.astype(str), f"sizes {np.bincount(clusters).tolist()}", ax)
plt.show()

# %% [markdown]
# The crowd has structure, because BPMs alternate between places of large and small beta, and K-means spends
# its centres on that. Every point must join a cluster, so strays are lumped in with good BPMs unless a
# lucky start gives them a centre. The answer depends on that luck, and on $k$. The deeper trouble is that
# faults do not form a cluster: each is wrong in its own way.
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
# The CERN study chose $\varepsilon = 0.3$ and *MinPts* = 80. We try a smaller and a larger radius beside it.

# %%
figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True)
for eps, ax in zip([0.1, 0.3, 0.6], panels, strict=True):
    noise = DBSCAN(eps=eps, min_samples=80).fit_predict(arcs) == -1
    show(np.where(noise, "noise", "in a cluster"), f"ε = {eps}: {noise.sum()} noise points", ax)
plt.show()

# %% [markdown]
# In the middle panel the crowd is kept and the furthest strays are noise. (Any that seems to sit in the
# crowd is far away in tune, the axis that we cannot see.) Nothing was random, and we never said how many
# clusters to find. But the radius matters: a small one accuses more BPMs, and a large one forgives
# faults.
#
# The decisive test is a ring with no faults at all, which only a simulation can promise.

# %%
healthy = lhc.simulate(turns=250, seed=0, faulty=0)
clean = lhc.features(healthy.y, healthy.model, "y")
print("Accused in a healthy SIMULATED ring of", len(clean))
print("K-means, smallest cluster:", lhc.kmeans_faults(clean).sum())
print("DBSCAN, noise:            ", lhc.dbscan_faults(clean).sum())

# %% [markdown]
# K-means always has a smallest cluster, faults or no faults. DBSCAN leaves a healthy ring almost alone.
#
# ## Three measurements
#
# Faults come and go, so the study calls a BPM bad if it is bad in any one measurement. We apply that rule
# to both methods, and count where they agree.

# %%
by_dbscan = lhc.bad_in_any(lhc.dbscan_faults(lhc.features(each.y, model, "y")) for each in acquisitions)
by_rules = lhc.bad_in_any(lhc.classical_cleaning(each.y)["faulty"] for each in acquisitions)
pd.crosstab(by_rules.rename("classical"), by_dbscan.rename("DBSCAN"))

# %% [markdown]
# The rules flag BPMs that DBSCAN keeps: an exact zero or some extra noise hardly moves our three features.
# The BPMs that only DBSCAN flags have a surprising tune, size or phase. This table is no score,
# because neither method is the truth. In the next lesson we simulate faults, and can mark the answers.
#
# **To discuss.** Suppose that DBSCAN flags three neighbouring BPMs in an IR, in all three acquisitions.
# Are they faulty, or is a magnet there different from the model? What would you lose by throwing them
# out?
#
# ## Recap
#
# - A BPM's turns boil down to a tune, an amplitude and a phase.
# - Cuts, SVD and Fourier noise catch the faults that they were written for.
# - Scaling decides what counts as far. Do not let it magnify noise.
# - K-means divides up the crowd. DBSCAN finds who is outside it.
#
# **Further reading.** E. Fol and R. Tomás García, "Detection of faulty Beam Position Monitors", Machine
# Learning Applications for Particle Accelerators, SLAC (2018), and the
# [scikit-learn guide to clustering](https://scikit-learn.org/stable/modules/clustering.html).
