# %% [markdown]
# # Glitches as time series
#
# So far each glitch has been a handful of numbers that someone else's program measured. The detector
# records something richer: the **strain**, the relative change in the length of its arms, thousands of
# times a second. Can a network learn from that directly? And would it know a real gravitational wave?
#
# After this lesson you can whiten a signal, read a spectrogram, and train convolutional networks on both.
#
# *About 60 minutes. Builds on "A neural network in Keras".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal

from challenge import ligo, start_lesson
from challenge.classroom import quiet_tensorflow, stamp_figures
from challenge.glitches import series
from challenge.glitches.exercises import time_series as exercises
from grader.figures import stamp

start_lesson()
quiet_tensorflow()
rate = series.SAMPLE_RATE
hanford = series.resample(ligo.load_strain("GW150914", "H1", "auto"))

# %% [markdown]
# ## Where the noise is
#
# These 32 seconds surround GW150914, the first merger of black holes ever observed. We look at them in
# time, and in frequency. The **power spectral density** (PSD) says how much of the variance lies in each
# hertz. `signal.welch` estimates it by averaging the squared Fourier transforms of short segments.

# %%
seconds = hanford.times - ligo.EVENTS["GW150914"]
frequencies, psd = signal.welch(hanford.values, rate, nperseg=2 * rate)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3))
left.plot(seconds, hanford.values)
left.set(xlim=(-1, 1), xlabel="time from the merger (s)", ylabel="strain")
right.loglog(frequencies, np.sqrt(psd))
right.set(xlim=(5, 450), ylim=(1e-24, 1e-18), xlabel="frequency (Hz)", ylabel="√PSD (strain / √Hz)")
plt.show()

# %% [markdown]
# On the left there is no trace of a merger, only a slow wobble. The right panel says why: the noise
# amplitude below 10 Hz is about ten thousand times that near 150 Hz, where the signal is. The spikes are
# steady tones, such as the mains at 60 Hz.
#
# **Whitening** divides each Fourier component by the noise amplitude at its frequency,
#
# $$\tilde w(f) = \tilde h(f) \,/\, \sqrt{\mathrm{PSD}(f)},$$
#
# so that quiet frequencies count as much as loud ones. It is standardising, with frequencies for features.
#
# **Exercise.** Write `flatten(values, psd)`, which returns the whitened time series. `psd` has one entry
# for each of `np.fft.rfft(values)`, and `np.fft.irfft` transforms back.


# %%
def flatten(values, psd):
    # BEGIN SOLUTION
    return np.fft.irfft(np.fft.rfft(values) / np.sqrt(psd))
    # END SOLUTION


exercises.flatten.check(flatten)

# %% [markdown]
# `ligo.whiten` does the same with three refinements: it fades the ends of the series, keeps only 20 to
# 400 Hz, and scales the noise to a standard deviation of one.

# %%
white = ligo.whiten(hanford.values, rate)
plt.figure(figsize=(9, 2.5))
plt.plot(seconds, white, linewidth=1)
plt.gca().set(xlim=(-0.3, 0.2), xlabel="time from the merger (s)", ylabel="whitened strain (σ)")
plt.show()

# %% [markdown]
# There it is, just before time zero: a few swings that grow and quicken as the black holes spiral in. Such
# a signal is called a **chirp**.
#
# ## A training set
#
# The labelled strain behind our glitch table is not public, so we simulate. Each **clip** is 4 s of noise
# with Hanford's spectrum, plus one of eight classes: six kinds of glitch, a chirp, or nothing. Like real
# data, some clips have gaps, filled with NaN. One NaN would spread through a Fourier transform to the whole
# clip, and from there to every weight of a network, so those clips must go.
#
# **Exercise.** `strain` has one row per clip. Return True for each clip that has no NaN.


# %%
def complete(strain):
    # BEGIN SOLUTION
    return ~np.isnan(strain).any(axis=1)
    # END SOLUTION


exercises.complete.check(complete)

# %% [markdown]
# A loud glitch would spoil a PSD taken from its own short clip, so we measure the noise on a longer
# stretch. After whitening we keep the middle second.


# %%
def prepare(strain, noise):
    return ligo.whiten(strain, rate, noise)[..., 3 * rate // 2 : 5 * rate // 2]


clips = series.simulate(per_class=400, seed=0)
stamp_figures(clips.data)
keep = np.isfinite(clips.strain.sum(axis=1))
table = clips.table[keep].reset_index(drop=True)
waves = prepare(clips.strain[keep], noise=ligo.simulate_strain(32, rate, seed=1).values)
print(f"discarded {(~keep).sum()} clips, and kept {len(waves)} with {waves.shape[1]} samples each")

# %% [markdown]
# ## Spectrograms
#
# A **spectrogram** slides a short window along the series, and shows the spectrum at each position. Here
# is a loud example of each class, as a series and as a spectrogram.


# %%
def spectrogram(waves, window=64):
    f, t, power = signal.spectrogram(waves, rate, "hann", window, window * 3 // 4, detrend=False)
    return t - 0.5, f[f <= 400], np.log1p(400 * power[..., f <= 400, :])  # noise has a power near 1 / 400


def draw(wave, title, top, bottom):
    top.plot(np.linspace(-0.5, 0.5, len(wave)), wave, linewidth=0.6)
    top.set_title(title)
    bottom.pcolormesh(*spectrogram(wave), vmin=0, vmax=5)


# %%
examples = table[table["snr"] < 300].groupby("label")["snr"].idxmax()
figure, axes = plt.subplots(4, 4, figsize=(11, 7), sharex=True)
for (label, row), top, bottom in zip(examples.items(), axes[::2].flat, axes[1::2].flat, strict=True):
    draw(waves[row], label, top, bottom)
plt.setp(axes[::2, 0], ylabel="whitened (σ)")
plt.setp(axes[1::2, 0], ylabel="frequency (Hz)")
plt.setp(axes[-1], xlabel="time (s)")
plt.show()

# %% [markdown]
# Brighter means more power. A Blip is a short, broad flash, and a Tomte is its low-pitched cousin. The
# Chirp sweeps upwards, a Whistle dips and rises again, and a Power_Line hums at 60 Hz. Scattered_Light is a
# long, low rumble, and Extremely_Loud spills over everything near it.
#
# The window is a compromise: one of $T$ seconds blurs time by $T$, and frequency by $1/T$. At 1,024 samples
# a second, the 64 above last 1/16 s. Here it has 256.


# %%
def compare_windows(window):
    _, axes = plt.subplots(1, 3, figsize=(10, 2.5), sharey=True)
    for ax, label in zip(axes, ["Blip", "Power_Line", "Whistle"], strict=True):
        ax.pcolormesh(*spectrogram(waves[examples[label]], window), vmin=0, vmax=5)
        ax.set(title=label, xlabel="time (s)")
    axes[0].set_ylabel("frequency (Hz)")


compare_windows(256)
plt.show()

# %% [markdown]
# The hum is now a thin line, but the Blip is smeared over a quarter of a second. Use the slider to find the
# best window for each. No single one suits both.

# %%
from ipywidgets import SelectionSlider

from challenge.classroom import live

live(window=SelectionSlider(options=[16, 32, 64, 128, 256]))(compare_windows)

# %% [markdown]
# ## Convolutions
#
# A dense layer would have to learn each shape again at every position in time. A **convolutional** layer
# learns one short pattern $k$, its **kernel** or filter, and tries it everywhere:
#
# $$y_i = \sum_j k_j \, x_{i+j}.$$
#
# **Exercise.** Write that sum for every $i$ at which the whole kernel lies inside the series.


# %%
def slide(values, kernel):
    # BEGIN SOLUTION
    return np.array([values[i : i + len(kernel)] @ kernel for i in range(len(values) - len(kernel) + 1)])
    # END SOLUTION


exercises.slide.check(slide)

# %% [markdown]
# A convolutional neural network (CNN) stacks such layers. `Conv1D(16, 32)` has 16 filters, each 32 samples
# wide and with one bias added to its sum. Their 16 output series are the next layer's **channels**, and
# each filter there has a kernel for every channel.
#
# Two things thin the series out, so that later filters span more time: `strides=4` tries only every fourth
# position, and **pooling** keeps the largest of each few neighbouring values. The last pooling keeps only
# each filter's strongest response, wherever it occurred.
#
# We build one network for the series and one for the spectrograms, whose kernels slide in two directions.
# That one pools over time but not over frequency, because it matters *which* frequency is bright.

# %%
import keras
from keras import layers

keras.utils.set_random_seed(0)
names = sorted(table["label"].unique())
cnn_1d = [
    layers.Conv1D(16, 32, strides=4, activation="relu"),
    layers.MaxPooling1D(2),
    layers.Conv1D(32, 8, strides=2, activation="relu"),
    layers.Conv1D(32, 8, strides=2, activation="relu"),
    layers.GlobalMaxPooling1D(),
]
cnn_2d = [
    layers.Conv2D(12, (3, 5), strides=(1, 2), padding="same", activation="relu"),
    layers.Conv2D(24, (3, 5), strides=2, padding="same", activation="relu"),
    layers.MaxPooling2D((1, 15)),
    layers.Flatten(),
]

# %% [markdown]
# **Exercise.** How many numbers does `Conv1D(filters, width)` learn, if its input has `channels` channels?


# %%
def weight_count(filters, width, channels):
    # BEGIN SOLUTION
    return filters * (width * channels + 1)
    # END SOLUTION


exercises.weight_count.check(weight_count)

# %% [markdown]
# The loudest glitches are hundreds of times the noise, so the series go through `arcsinh`, a logarithm that
# copes with either sign. From the spectrograms we subtract 0.6, to put the noise near zero. Keras wants a
# last axis for the channels, of which we have one.

# %%
from sklearn.model_selection import train_test_split

bodies = {"1D": cnn_1d, "2D": cnn_2d}
inputs = {"1D": lambda w: np.arcsinh(w / 3)[..., None], "2D": lambda w: spectrogram(w)[2][..., None] - 0.6}
y = np.searchsorted(names, table["label"])
rest, test = train_test_split(table.index, test_size=0.2, random_state=0)
train, validation = train_test_split(rest, test_size=0.15, random_state=0)

# %%
networks, curves = {}, {}
for name, body in bodies.items():
    x = inputs[name](waves)
    head = [layers.Dropout(0.1), layers.Dense(len(names), activation="softmax")]
    network = networks[name] = keras.Sequential([keras.Input(x.shape[1:]), *body, *head])
    network.compile(keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy", steps_per_execution=16)
    stop = keras.callbacks.EarlyStopping(patience=6, restore_best_weights=True)
    options = {"validation_data": (x[validation], y[validation]), "callbacks": [stop], "verbose": 0}
    curves[name] = network.fit(x[train], y[train], epochs=25, **options).history

# %%
figure, axes = plt.subplots(1, 2, figsize=(9, 3), sharey=True)
for ax, (name, curve) in zip(axes, curves.items(), strict=True):
    curve = pd.DataFrame(curve).set_axis(["training", "validation"], axis=1)
    curve.plot(ax=ax, title=f"{name} CNN", xlabel="epoch", ylabel="log loss", style=["-", "--"])
plt.show()

# %% [markdown]
# Both losses fall far below that of guessing, $\ln 8 \approx 2.1$, and each network keeps the weights of
# its best epoch. Now the test clips, once.

# %%
from sklearn.metrics import ConfusionMatrixDisplay


def probabilities(name, waves):
    return pd.DataFrame(networks[name](inputs[name](waves)).numpy(), columns=names)


figure, axes = plt.subplots(1, 2, figsize=(11, 5), sharey=True)
for ax, name in zip(axes, networks, strict=True):
    truth, predicted = table["label"][test].to_numpy(), probabilities(name, waves[test]).idxmax(axis=1)
    ConfusionMatrixDisplay.from_predictions(truth, predicted, ax=ax, cmap="Blues", colorbar=False)
    ax.set_title(f"{name} CNN: {(truth == predicted).mean():.1%} right")
    ax.tick_params("x", rotation=90)
plt.show()

# %% [markdown]
# Nearly everything is on the diagonal. Look at what is not: quiet signals that sink into the noise, and
# short ones that resemble each other. The spectrogram hands the 2D network its frequencies ready-made, but
# throws away the phase, which the 1D network can use.
#
# ## Out of the simulator
#
# That score says how well the networks know *our simulator*. So we show them GW150914 in both detectors,
# a quiet moment before it, and the glitch that struck Livingston a second before the neutron stars of
# GW170817 merged. Each is whitened with its own detector's noise.

# %%
moments = {
    "GW150914, H1": ("GW150914", "H1", ligo.EVENTS["GW150914"]),
    "GW150914, L1": ("GW150914", "L1", ligo.EVENTS["GW150914"]),
    "5 s earlier, H1": ("GW150914", "H1", ligo.EVENTS["GW150914"] - 5),
    "GW170817 glitch, L1": ("GW170817", "L1", ligo.GLITCH),
}
found = []
for event, detector, time in moments.values():
    strain = series.resample(ligo.load_strain(event, detector, hanford.data))
    found.append(prepare(series.cut(strain, time), noise=strain.values))

figure, axes = plt.subplots(2, 4, figsize=(11, 4), sharex=True)
for wave, title, top, bottom in zip(found, moments, *axes, strict=True):
    draw(wave, title, top, bottom)
    bottom.set_xlabel("time (s)")
axes[0, 0].set_ylabel("whitened (σ)")
axes[1, 0].set_ylabel("frequency (Hz)")
stamp(axes[0, 0], hanford.data)
plt.show()

# %%
verdicts = pd.DataFrame(index=list(moments))
for name in networks:
    belief = probabilities(name, np.array(found)).set_axis(verdicts.index)
    verdicts[f"{name} CNN says"], verdicts[f"{name} probability"] = belief.idxmax(axis=1), belief.max(axis=1)
verdicts.round(3)

# %% [markdown]
# Read the table against the pictures. The right answers are Chirp, Chirp, No_Glitch and, for a glitch that
# towers over the noise, Extremely_Loud. A heavy merger lasts only a few cycles, so a wrong answer for it is
# most likely Blip or Tomte. Real searches have the same trouble, and demand a signal in two detectors.
#
# Whatever the networks said, four clips are an anecdote and not a score. If the figure is stamped as
# simulated, they came from the stand-in, and test even less. Nor is a high probability a guarantee: a
# softmax shares its belief among the classes that it knows, and cannot say "none of these".
#
# If you have the labelled series of the 2019 data science school in Braga, `series.read("folder")` gives
# clips like ours. Merge its `table` with `glitches.load_table()` on `id` for the labels, and whiten with
# `noise=None`.
#
# **To discuss.** Real noise drifts, and real glitches have more shapes than ours. What would you change in
# the training set to make the step to real data safer, without a single new label?
#
# ## Recap
#
# - Whitening divides out the noise spectrum. Without it, low frequencies hide everything else.
# - A spectrogram trades sharpness in time for sharpness in frequency.
# - A convolution tries the same few weights at every position, in one dimension or in two.
# - A score on simulated data measures the simulator too. Only labelled real data can replace it.
#
# **Further reading.** Zevin et al., *Gravity Spy* (2017), arXiv:1611.04596, and Goodfellow, Bengio and
# Courville, *Deep Learning* (2016), chapter 9.
