# %% [markdown]
# # Convolutional networks
#
# In the last lesson you designed the features of a clip by hand. Can a network find better ones by itself,
# straight from the strain? And would it know a real gravitational wave?
#
# After this lesson you can explain a convolution, and build and train convolutional networks for time series
# and for pictures.
#
# *About 55 minutes. Builds on "Glitches as time series" and "A neural network in Keras".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal
from sklearn.model_selection import train_test_split

from challenge import ligo, start_lesson
from challenge.classroom import quiet_tensorflow
from challenge.course.diagrams import convolution
from challenge.glitches import series
from challenge.glitches.exercises import convolutions as exercises
from grader.figures import stamp

start_lesson()
quiet_tensorflow()
rate = series.SAMPLE_RATE

# %% [markdown]
# We simulate clips of eight classes, whiten them and keep the middle second, as in the last lesson.


# %%
def prepare(strain, noise):
    return ligo.whiten(strain, rate, noise)[..., 3 * rate // 2 : 5 * rate // 2]


clips = series.simulate(per_class=350, seed=0, damaged=0)
waves = prepare(clips.strain, noise=ligo.simulate_strain(32, rate, seed=1).values)
names, y = np.unique(clips.table["label"], return_inverse=True)
waves_train, waves_validation, y_train, y_validation = train_test_split(
    waves, y, test_size=0.2, random_state=0
)

# %% [markdown]
# ## One pattern, tried everywhere
#
# A dense layer has a weight for every sample. It would have to learn the shape of a Blip again at every
# moment at which one can come. A **convolutional** layer learns one short pattern $k$, its **kernel**, and
# slides it along the series $x$. At each position $i$ it multiplies the two and adds up:
#
# $$y_i = \sum_j k_j \, x_{i+j}.$$

# %%
convolution.draw()
plt.show()

# %% [markdown]
# The output is large where the series looks like the kernel. If the bump in the series moves, the peak in the
# output moves with it, and needs no new weights.
#
# **Exercise.** Write that sum for every $i$ at which the whole kernel lies inside the series.


# %%
def slide(values, kernel):
    # BEGIN SOLUTION
    return np.array([values[i : i + len(kernel)] @ kernel for i in range(len(values) - len(kernel) + 1)])
    # END SOLUTION


exercises.slide.check(slide)

# %% [markdown]
# ## The layers
#
# A **convolutional neural network**, or CNN, learns its kernels by gradient descent, like any other weights.
#
# | Layer | What it does |
# |---|---|
# | `Conv1D(16, 32)` | 16 **filters**, each of 32 weights and a bias. Gives 16 series, or **channels** |
# | `Conv1D(16, 32, strides=4)` | Tries only every fourth position, so its output is a quarter as long |
# | `MaxPooling1D(2)` | Keeps the larger of each two neighbouring values, and so halves the length |
# | `GlobalMaxPooling1D()` | Keeps only each channel's largest value, wherever it occurred |
#
# When one convolutional layer follows another, each of its filters has a kernel for every incoming channel.
# So it can respond to a combination, such as a low tone followed by a high one. And since the series has been
# shortened, its kernels span more time.
#
# **Exercise.** How many numbers does `Conv1D(filters, width)` learn, if its input has `channels` channels?


# %%
def weight_count(filters, width, channels):
    # BEGIN SOLUTION
    return filters * (width * channels + 1)
    # END SOLUTION


exercises.weight_count.check(weight_count)

# %% [markdown]
# ## A first CNN
#
# The loudest glitches are hundreds of times the noise, so we pass the series through `arcsinh`, a logarithm
# that copes with either sign. Keras wants a last axis for the channels, of which we have one: `[..., None]`
# adds it.


# %%
def as_series(waves):
    return np.arcsinh(waves / 3)[..., None]


series_train, series_validation = as_series(waves_train), as_series(waves_validation)
print("clips, samples, channels:", series_train.shape)

# %%
import keras
from keras import layers

keras.utils.set_random_seed(0)
body = [layers.Conv1D(8, 32, strides=4, activation="relu"), layers.GlobalMaxPooling1D()]
first = keras.Sequential([keras.Input((1024, 1)), *body, layers.Dense(len(names), activation="softmax")])
first.compile(keras.optimizers.Adam(0.01), loss="sparse_categorical_crossentropy", metrics=["accuracy"])
record = first.fit(
    series_train, y_train, epochs=10, validation_data=(series_validation, y_validation), verbose=0
)
print("share right on the validation clips:", round(record.history["val_accuracy"][-1], 2))

# %%
kernels = first.layers[0].get_weights()[0][:, 0, :]
figure, axes = plt.subplots(2, 4, figsize=(9, 3), sharex=True, sharey=True)
for ax, kernel in zip(axes.flat, kernels.T, strict=True):
    ax.plot(1000 * np.arange(len(kernel)) / rate, kernel)
figure.supxlabel("time (ms)")
figure.supylabel("weight")
plt.show()

# %% [markdown]
# These are its eight kernels. They began as random numbers, and most have become pieces of waves, some slow
# and some fast. The network has taught itself to measure the strength of a few frequencies. But each kernel
# sees only 31 ms, and the pooling forgets the order of events, so it cannot tell a rising tone from a falling
# one.
#
# **Your turn.** Build and train `cnn_1d`, a deeper network that sees longer stretches. Get 90% of the
# validation clips right.

# %%
# BEGIN SOLUTION
cnn_1d = keras.Sequential(
    [
        keras.Input((1024, 1)),
        layers.Conv1D(16, 32, strides=4, activation="relu"),
        layers.MaxPooling1D(2),
        layers.Conv1D(32, 8, strides=2, activation="relu"),
        layers.Conv1D(32, 8, strides=2, activation="relu"),
        layers.GlobalMaxPooling1D(),
        layers.Dense(len(names), activation="softmax"),
    ]
)
cnn_1d.compile(keras.optimizers.Adam(0.003), loss="sparse_categorical_crossentropy")
cnn_1d.fit(series_train, y_train, epochs=15, verbose=0)
# END SOLUTION

exercises.cnn_1d.check(cnn_1d, (series_train, y_train), (series_validation, y_validation))

# %% [markdown]
# ## Spectrograms as pictures
#
# We can also hand the network the frequencies ready-made, as a spectrogram. That is a picture, and a kernel
# can slide over a picture in two directions. We subtract 0.6 from it, to put the noise near zero.


# %%
def spectrogram(waves):
    f, t, power = signal.spectrogram(waves, rate, "hann", 64, 48, detrend=False)
    return t - 0.5, f[f <= 400], np.log1p(400 * power[..., f <= 400, :])


def as_pictures(waves):
    return spectrogram(waves)[2][..., None] - 0.6


pictures_train, pictures_validation = as_pictures(waves_train), as_pictures(waves_validation)
print("clips, frequencies, times, channels:", pictures_train.shape)

# %% [markdown]
# The layers are now called `Conv2D` and `MaxPooling2D`, and each size is a pair: (frequency, time). So
# `Conv2D(12, (3, 5))` has kernels of 3 frequencies by 5 times, and `MaxPooling2D((1, 4))` pools over time
# alone. Before the last `Dense` layer, `Flatten()` lays all that is left out in one row.
#
# One thing differs from a photograph, where a cat is a cat anywhere in the frame. Here it does not matter
# *when* a glitch came, but it does matter at *which frequency*. So pool over time, and keep the frequencies.
#
# **Your turn.** Build and train `cnn_2d` on the pictures. Get 90% of the validation clips right.

# %%
# BEGIN SOLUTION
cnn_2d = keras.Sequential(
    [
        keras.Input(pictures_train.shape[1:]),
        layers.Conv2D(12, (3, 5), strides=(1, 2), padding="same", activation="relu"),
        layers.Conv2D(24, (3, 5), strides=2, padding="same", activation="relu"),
        layers.MaxPooling2D((1, 15)),
        layers.Flatten(),
        layers.Dense(len(names), activation="softmax"),
    ]
)
cnn_2d.compile(keras.optimizers.Adam(0.003), loss="sparse_categorical_crossentropy")
cnn_2d.fit(pictures_train, y_train, epochs=10, verbose=0)
# END SOLUTION

exercises.cnn_2d.check(cnn_2d, (pictures_train, y_train), (pictures_validation, y_validation))

# %%
networks = {"first CNN": (first, as_series)}
verdict = exercises.cnn_1d.check(cnn_1d, (series_train, y_train), (series_validation, y_validation))
if verdict.status == "right":
    networks["your 1D CNN"] = (cnn_1d, as_series)
verdict = exercises.cnn_2d.check(cnn_2d, (pictures_train, y_train), (pictures_validation, y_validation))
if verdict.status == "right":
    networks["your 2D CNN"] = (cnn_2d, as_pictures)

# %% [markdown]
# ## Out of the simulator
#
# Those scores say how well the networks know *our simulator*. So we show them GW150914 in both detectors,
# a quiet moment before it, and the glitch that struck Livingston a second before the neutron stars of
# GW170817 merged. Each is whitened with its own detector's noise.

# %%
moments = {
    "GW150914, H1": ("GW150914", "H1", ligo.EVENTS["GW150914"]),
    "GW150914, L1": ("GW150914", "L1", ligo.EVENTS["GW150914"]),
    "5 s earlier, H1": ("GW150914", "H1", ligo.EVENTS["GW150914"] - 5),
    "GW170817 glitch, L1": ("GW170817", "L1", ligo.GLITCH),
}
found, data = [], ligo.load_strain("GW150914", "H1", "auto").data
for event, detector, time in moments.values():
    strain = series.resample(ligo.load_strain(event, detector, data))
    found.append(prepare(series.cut(strain, time), noise=strain.values))

# %%
figure, axes = plt.subplots(2, 4, figsize=(11, 4), sharex=True)
for wave, title, top, bottom in zip(found, moments, *axes, strict=True):
    top.plot(np.linspace(-0.5, 0.5, len(wave)), wave, linewidth=0.6)
    top.set_title(title)
    bottom.pcolormesh(*spectrogram(wave), vmin=0, vmax=5)
    bottom.set_xlabel("time (s)")
axes[0, 0].set_ylabel("whitened (σ)")
axes[1, 0].set_ylabel("frequency (Hz)")
stamp(axes[0, 0], data)
plt.show()

# %%
verdicts = pd.DataFrame(index=list(moments))
for name, (network, as_input) in networks.items():
    belief = network.predict_on_batch(as_input(np.array(found)))
    verdicts[name] = [f"{names[each.argmax()]} ({each.max():.0%})" for each in belief]
verdicts

# %% [markdown]
# Read the table against the pictures. It has a column for each network that has passed its check. The right
# answers are Chirp, Chirp, No_Glitch and, for a glitch that towers over the noise, Extremely_Loud. A heavy
# merger lasts only a few cycles, so a wrong answer for it is most likely Blip or Tomte. Real searches have
# the same trouble, and demand a signal in two detectors.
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
# <details><summary>A model answer</summary>
#
# Add the simulated glitches to stretches of real noise, from several days and both detectors. Draw the shapes
# from wider ranges than you think are needed, and shift, stretch and flip them. The network can then rely
# only on what all those versions share. You still need some labelled real glitches to find out whether it
# worked.
#
# </details>
#
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** You feed a `Conv1D` layer clips that are twice as long. How many weights does it have now?
#
# - **a.** As many as before
# - **b.** Twice as many
# - **c.** Four times as many

# %%
# BEGIN SOLUTION
longer_clips = "a"
# END SOLUTION

exercises.longer_clips.check(longer_clips)

# %% [markdown]
# **Question 2.** Why does the 2D network take the maximum over time, but not over frequency?
#
# - **a.** There are more times than frequencies, so time must be thinned first
# - **b.** Pooling can work along only one axis of a picture
# - **c.** A glitch is the same class at any time, but not at any frequency

# %%
# BEGIN SOLUTION
why_keep_frequency = "c"
# END SOLUTION

exercises.why_keep_frequency.check(why_keep_frequency)

# %% [markdown]
# **Question 3.** A network gets 98% of simulated test clips right. What can you say of its score on real
# glitches?
#
# - **a.** It will be near 98%, since the test clips were held out
# - **b.** Very little, until you try it on labelled real ones
# - **c.** It will be high wherever the network gives a high probability

# %%
# BEGIN SOLUTION
simulated_score = "b"
# END SOLUTION

exercises.simulated_score.check(simulated_score)

# %% [markdown]
# ## Recap
#
# - A convolution tries the same few weights at every position, in one dimension or in two.
# - Strides and pooling shorten the series, so that later layers see longer stretches.
# - Pool over what should not matter, and over nothing else.
# - A score on simulated data measures the simulator too. Only labelled real data can replace it.
#
# **Further reading.** Goodfellow, Bengio and Courville, *Deep Learning* (2016), chapter 9. The lesson follows
# the time-series part of R. Corizzo's Glitch Classification Data Challenge (Data Science School, Braga,
# 2019).
