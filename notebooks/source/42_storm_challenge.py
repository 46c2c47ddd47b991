# %% [markdown]
# # The storm challenge
#
# A spacecraft upstream measures the solar wind. From that alone, with no magnetometer on the ground, how well
# can we tell the depth of a magnetic storm?
#
# After this lesson you can give a model a memory, validate it on a later year, and tell a true forecast from
# one that has used the future.
#
# *About 50 minutes. Builds on "Linear filters and the ring current" and "A small network for the ring
# current".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import dst, start_lesson
from challenge.classroom import quiet_tensorflow
from challenge.dst.exercises import storm_challenge as exercises

start_lesson()
quiet_tensorflow()
task = dst.load("auto")
task

# %% [markdown]
# The test rows hold no Dst at all. If they held the last hour's, each row would give away its neighbour's
# answer. They also come from later years than the training rows. We validate in the same way: we fit on 2000
# and 2001, and choose between models on 2003. Each id ends in its date and hour, which we make the index.

# %%
hours = task.train.set_index(dst.times_of(pd.Index(task.train["id"])))
test = task.test.set_index(dst.times_of(pd.Index(task.test["id"])))
train = hours.loc[:"2001"]
validation = hours.loc["2003"]


def scores(predictions):
    squares = pd.DataFrame(predictions).sub(validation["dst"], axis=0) ** 2
    parts = {"all hours": squares.mean(), "storm hours": squares[validation["dst"] < -100].mean()}
    return pd.DataFrame(parts).pow(0.5).round(1).rename_axis("RMSE (nT)")


# %% [markdown]
# Entries are ranked by the root of the mean squared error, the **RMSE**. Storm hours, below -100 nT, are
# scored apart as well, because there are too few of them to count for much in the total.
#
# ## The physics to beat
#
# Burton and colleagues published the leaky bucket in 1975, with a fixed decay time. In 2000, O'Brien and
# McPherron let that time shorten as VBs grows. Neither needs training. Our own ARX filter joins them, running
# free. It gives no answer in a gap, and the challenge wants every hour, so `ffill` repeats its last one.


# %%
def drivers(table):
    return pd.DataFrame({"vbs": table["vbs"], "root_p": np.sqrt(table["pressure"])})


arx = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]}).fit(drivers(train), train["dst"])
validated = {"Burton": dst.burton(validation), "O'Brien-McPherron": dst.obrien(validation)}
validated["ARX"] = arx.run(drivers(validation)).ffill().fillna(train["dst"].mean())
scores(validated)

# %% [markdown]
# On real data every model is several times worse in storms than over all hours. That is partly because the
# wind data have a gap in the great storm of October 2003, and it must be predicted all the same. Burton's
# score is the one that you will have to beat.
#
# ## Memory as features
#
# An ordinary regressor sees one row at a time, so the row must carry its own past. An **exponential average**
# does that: it averages an input over all earlier hours, with weights that halve after each **half-life**. It
# is a leaky bucket, and pandas computes it with `ewm`.
#
# First we must fill the gaps without looking ahead. We keep the last value for three hours, and then assume a
# quiet wind.


# %%
def filled(table):
    return drivers(table).ffill(limit=3).fillna({"vbs": 0, "root_p": 1.4})


vbs = filled(train)["vbs"]
averages = pd.DataFrame({f"half-life {span} h": vbs.ewm(halflife=span).mean() for span in [2, 10, 50]})

# %%
deepest = train["dst"].idxmin()
storm = slice(deepest - pd.Timedelta("1D"), deepest + pd.Timedelta("3D"))
figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(8, 4.5))
averages.loc[storm].plot(ax=top, style=[":", "-", "--"], ylabel="VBs (mV/m)")
(-train["dst"]).loc[storm].plot(ax=bottom, color="0.5", xlabel="UTC", ylabel="minus Dst (nT)")
plt.show()

# %% [markdown]
# The short average follows each gust, and the long one barely notices the storm's end. The middle one already
# looks like the storm itself, which is drawn below it, upside down. Given several averages, a linear model
# can mix them into a response with a fast part and a slow tail.
#
# Every feature must be **causal**: built from this hour and earlier ones. A centred window or an
# interpolation reads the future, and earns a score that no working service could match.
#
# **Exercise.** Write `recent_peak(vbs)`: for each hour of an unbroken Series, the largest value of that hour
# and the five before it. Skip any NaN, and use what there is at the start. `vbs.rolling(n)` makes windows of
# `n` hours that end at each hour. With `min_periods=1`, one known value in a window is enough.


# %%
def recent_peak(vbs):
    # BEGIN SOLUTION
    return vbs.rolling(6, min_periods=1).max()
    # END SOLUTION


exercises.recent_peak.check(recent_peak)

# %% [markdown]
# ## Memory that is learned
#
# An **Elman network** chooses its own buckets. Its hidden units see the inputs, and also their own values of
# an hour ago:
#
# $$h_t = \tanh(W x_t + U h_{t-1} + b), \qquad y_t = v \cdot h_t + c.$$
#
# **Exercise.** Write the Elman layer in NumPy. `x` has one row per hour. Start from $h = 0$, and return one
# row of hidden units per hour. As in Keras, multiply from the right: `x[t] @ W` and `h @ U`.


# %%
def elman_states(x, W, U, b):
    # BEGIN SOLUTION
    states = [np.zeros(len(b))]
    for row in x:
        states.append(np.tanh(row @ W + states[-1] @ U + b))
    return np.array(states[1:])
    # END SOLUTION


exercises.elman_states.check(elman_states)

# %% [markdown]
# In Keras that is a `SimpleRNN` layer, followed by a `Dense` one, and `dst.elman` builds the pair. It starts
# $U$ so that each unit keeps 0.9 of its last value. That is a strong hint: it is a decay time of about ten
# hours.
#
# We train on unbroken stretches of five days. The units start each stretch knowing nothing, so its first day
# gets no weight in the loss. Networks learn best on numbers near 1, so we scale the inputs, and count Dst in
# units of 50 nT.

# %%
from sklearn.preprocessing import StandardScaler

scaler = StandardScaler().fit(drivers(train))
scaled = pd.DataFrame(scaler.transform(drivers(train)), train.index)
x, y = dst.sequences(scaled, train["dst"] / 50, length=120, step=24)
warmed_up = np.tile(np.arange(120) >= 24, (len(x), 1)).astype("float32")
print(x.shape, "stretches, hours, inputs")

# %%
import keras

elman = dst.elman(inputs=2, hidden=8)
rate = keras.optimizers.schedules.CosineDecay(0.01, decay_steps=60 * len(x) // 32)  # ever smaller steps
optimiser = keras.optimizers.Adam(rate, clipnorm=1)  # a gradient through many hours can explode, so cap it
elman.compile(optimiser, "mse", steps_per_execution=32, jit_compile=True)
elman.fit(x, y, sample_weight=warmed_up, epochs=60, verbose=0)

whole_year = scaler.transform(filled(validation))[None]  # a batch of one long stretch
validated["Elman"] = pd.Series(50 * elman.predict(whole_year, verbose=0).ravel(), validation.index)
scores(validated)

# %% [markdown]
# The network ends up close to the ARX filter, for far more work. It had to learn from a few dozen storms what
# the filter was told in one equation.
#
# ## Your entry
#
# Any scikit-learn regressor has `fit(features, target)` and `predict(features)`. A good first choice is
# `Ridge`, in `sklearn.linear_model`. It is least squares with a small price on large coefficients, which
# keeps similar columns from cancelling each other wildly.
#
# **Your turn.** Build features, and fit a model on `train`. Then define a function `my_entry(table)` that
# returns a prediction of Dst for every row of a table like `test`. It must be causal, and beat Burton's RMSE
# on the validation year.

# %%
# BEGIN SOLUTION
from sklearn.linear_model import Ridge


def memories(table):
    wind = filled(table)
    wind["root_vbs"] = np.sqrt(wind["vbs"])
    averages = [wind.ewm(halflife=span).mean().add_suffix(f" {span} h") for span in [1, 3, 9, 27, 81]]
    return pd.concat([wind, *averages], axis=1)


ridge = Ridge().fit(memories(train), train["dst"])


def predict_dst(table):
    return ridge.predict(memories(table))


my_entry = predict_dst

# END SOLUTION

exercises.my_entry.check(my_entry, train, validation)

# %% [markdown]
# To improve it, compare ideas on the validation year. A dense wind couples more strongly, which suggests
# `np.sqrt(vbs * pressure)` as an input. The kit's reference model goes further. It fits an equation that uses
# the speed, the density and the whole magnetic field, and lets small networks and trees learn what is left
# over.

# %%
validated["reference"] = dst.reference_model().fit(train[task.features], train["dst"]).predict(validation)
scores(validated)

# %% [markdown]
# On real data the reference is well ahead. On simulated data the ARX filter is already the true equation, and
# the best that others can do is to match it.
#
# When you have finished choosing, grade on the test years, once. Until your answer is right, this cell hands
# in Burton's model.

# %%
passed = exercises.my_entry.check(my_entry, train, validation).status == "right"
predicted = my_entry(test) if passed else dst.burton(test)
test[["id"]].assign(dst=np.ravel(predicted)).to_csv("storm_challenge.csv", index=False)
task.grade("storm_challenge.csv")

# %% [markdown]
# **MAE** is the mean absolute error, which a few large misses move less than the RMSE. **R²** is one minus
# the ratio of your squared error to that of the best constant, so it is negative if a constant does better.
# It does not apply to storm hours. They were picked by their true Dst, so the best constant for them
# already knows that there is a storm, which no model is told.
#
# Mind the width of the intervals. An error in one hour is much like that in the next, so the grader resamples
# whole blocks of time. When a few great storms hold most of the squared error, another two years could give a
# very different score.
#
# ## A true forecast
#
# All of these use the wind of the very hour that they describe. A **forecast** for the next hour may use only
# what is known now, but that includes the latest Dst. Its baseline is **persistence**: no change.

# %%
forecaster = dst.forecast_model().fit(train[task.features], train["dst"])
forecasts = {
    "persistence": validation["dst"].shift(freq="1h").reindex(validation.index),
    "forecast model": forecaster.predict(validation[task.features], validation["dst"]),
}
scores(forecasts)

# %% [markdown]
# Persistence knows no physics, yet over all hours it beats every model above. So these numbers cannot be
# compared with the challenge's, and a forecast means little until it is set beside persistence.
#
# **Exercise.** Write `skill(measured, forecast)` for two arrays of consecutive hours: one minus the ratio of
# the forecast's mean squared error to that of persistence. Leave the first hour out of both.


# %%
def skill(measured, forecast):
    # BEGIN SOLUTION
    return 1 - np.mean((forecast[1:] - measured[1:]) ** 2) / np.mean(np.diff(measured) ** 2)
    # END SOLUTION


exercises.skill.check(skill)

# %% [markdown]
# **To discuss.** The wind takes about an hour to get from the spacecraft to the Earth. What would you have to
# measure to warn of a storm a day ahead?
#
# <details><summary>A model answer</summary>
#
# Something that leaves the Sun and reaches us before the wind does: light. Images show a cloud of plasma as
# it erupts, and give its speed and direction, a day or more ahead. But the depth of the storm depends on how
# far south the cloud's magnetic field points, which images hardly tell. So we can warn that a storm may come,
# long before we can say how deep it will be.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** Which of these features could a live service compute for the present hour?
#
# - **a.** VBs, with each gap bridged by a straight line.
# - **b.** The mean of VBs over five hours centred on this one.
# - **c.** VBs, with each gap filled by the last known value.

# %%
# BEGIN SOLUTION
causal_feature = "c"
# END SOLUTION

exercises.causal_feature.check(causal_feature)

# %% [markdown]
# **Question 2.** Why validate on a later year, and not on a random third of the hours?
#
# - **a.** Random hours have near-copies among the training hours.
# - **b.** A later year has more storms than random hours have.
# - **c.** Random hours are too few to give a precise score.

# %%
# BEGIN SOLUTION
later_year = "a"
# END SOLUTION

exercises.later_year.check(later_year)

# %% [markdown]
# **Question 3.** A forecast that uses the last hour's Dst has an RMSE of 8 nT. Is it a good one?
#
# - **a.** Yes, because it beats every entry in the challenge.
# - **b.** That depends on the RMSE of persistence in those hours.
# - **c.** Yes, because storms are more than ten times as deep.

# %%
# BEGIN SOLUTION
beside_persistence = "b"
# END SOLUTION

exercises.beside_persistence.check(beside_persistence)

# %% [markdown]
# ## Recap
#
# - Validate a time series on a later stretch of time, and keep every feature causal.
# - Memory can come from averages that you choose, from recurrent units, or from an equation.
# - Report the rare hours that matter apart from the rest.
# - Call it a forecast only if it uses nothing from the hour that it predicts. Compare it with persistence.
#
# **Further reading.** The Elman network follows P. O'Brien's lecture *Linear Prediction Filters and Neural
# Networks* (UCLA, 1999). The equations are from Burton, McPherron and Russell, J. Geophys. Res. 80, 4204
# (1975), and O'Brien and McPherron, J. Geophys. Res. 105, 7707 (2000).
