# %% [markdown]
# # The storm challenge
#
# A spacecraft upstream measures the solar wind. From that alone, with no magnetometer on the ground, how
# well can we tell the depth of a magnetic storm?
#
# After this lesson you can validate a model of a time series, give it a memory in three ways, and tell a
# true forecast from one that has peeked.
#
# *About 50 minutes. Builds on "Linear filters and the ring current" and "Opening a network's black box".*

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
# answer. They also come from other years than the training rows, and we validate in the same way: two years
# to fit, and a third to choose between models. Each id ends in its date and hour.

# %%
hours, test = (table.set_index(dst.times_of(pd.Index(table["id"]))) for table in [task.train, task.test])
train, validation = hours.loc["2001":], hours.loc["2000"]
validated = {}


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
# McPherron let that time shorten as VBs grows. Neither needs training. Our own ARMA filter joins them,
# running free. It gives no answer in a gap, and the challenge wants every hour, so we repeat its last one.


# %%
def drivers(table):
    return pd.DataFrame({"vbs": table["vbs"], "root_p": np.sqrt(table["pressure"])})


arma = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]}).fit(drivers(train), train["dst"])
validated["Burton"] = dst.burton(validation)
validated["O'Brien-McPherron"] = dst.obrien(validation)
validated["ARMA"] = arma.run(drivers(validation)).ffill().fillna(train["dst"].mean())
scores(validated)

# %% [markdown]
# ## Memory as features
#
# An ordinary regressor sees one row at a time, so the row must carry its own past. An **exponential
# average** of an input is a leaky bucket with a half-life of our choice. Given several, a linear model can
# mix them into a response with a fast part and a slow tail. In a gap we keep the last value for three hours,
# and then assume a quiet wind. The averages resemble each other, so we fit a **ridge** regression: least
# squares plus `alpha` times the sum of the squared coefficients, which keeps them from cancelling wildly.


# %%
def memories(table, **more):
    wind = drivers(table).assign(root_vbs=np.sqrt(table["vbs"]), speed=table["speed"], **more)
    wind = wind.ffill(limit=3).fillna({"root_p": 1.4, "speed": 450}).fillna(0)
    averages = [
        wind.ewm(halflife=f"{span}h", times=table.index).mean().add_suffix(f" {span} h")
        for span in [1, 3, 9, 27, 81]
    ]
    return pd.concat([wind, *averages], axis=1)


# %%
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ridge = make_pipeline(StandardScaler(), Ridge(alpha=30)).fit(memories(train), train["dst"])
validated["averages"] = pd.Series(ridge.predict(memories(validation)), validation.index)
scores(validated)

# %% [markdown]
# Over all real hours this beats every single bucket, because the real recovery has more than one time scale.
# On simulated data the ARMA filter is already the true equation, and the best that others can do is match it.
#
# Every feature must be **causal**: built from this hour and earlier ones. A centred window or an
# interpolation reads the future, and earns a score that no working service could match.
#
# **Exercise.** Write `recent_peak(vbs)`: for each hour of an unbroken Series, the largest value of that hour
# and the five before it. Skip any NaN, and use what there is at the start.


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
# In Keras that is a `SimpleRNN` layer, followed by a `Dense` one. Rows can no longer be shuffled, since each
# depends on all before it. We train on unbroken stretches of five days. The units start each stretch knowing
# nothing, so its first day gets no weight in the loss. A gradient that passes back through so many hours
# can explode, so `clipnorm` caps its length, and `CosineDecay` shrinks the steps as training goes on.
# Networks learn best on numbers near 1, so we scale the inputs, and count Dst in units of 50 nT.

# %%
import keras

scaler = StandardScaler().fit(drivers(train))
scaled = pd.DataFrame(scaler.transform(drivers(train)), train.index)
x, y = dst.sequences(scaled, train["dst"] / 50, length=120, step=24)
warmed_up = np.tile(np.arange(120) >= 24, (len(x), 1)).astype("float32")

elman = dst.elman(inputs=2, hidden=8)
rate = keras.optimizers.schedules.CosineDecay(0.01, decay_steps=60 * len(x) // 32)
elman.compile(keras.optimizers.Adam(rate, clipnorm=1), "mse", steps_per_execution=32, jit_compile=True)
elman.fit(x, y, sample_weight=warmed_up, epochs=60, verbose=0)
print(x.shape, "stretches, hours, inputs")

# %% [markdown]
# To predict, we feed it the whole validation year as one long stretch. `[None]` makes a batch of one.

# %%
whole_year = scaler.transform(memories(validation)[["vbs", "root_p"]])
validated["Elman"] = pd.Series(50 * elman.predict(whole_year[None], verbose=0).ravel(), validation.index)
scores(validated)

# %% [markdown]
# With two inputs and no hint of a decay time, it comes close to the ARMA filter. It does not beat it, and in
# storms it is worse. It had to learn from a few dozen storms what the filter was told in one equation.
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
# ## Memory from physics, then corrected
#
# The kit's reference model has three stages. It first fits a ring-current equation, whose driver is a product
# of powers of the speed, the field, the field's direction, the density and the tilt of the Earth's dipole.
# A linear stage adds exponential averages. Small networks and boosted trees then learn what is left over.

# %%
validated["reference"] = dst.reference_model().fit(train[task.features], train["dst"]).predict(validation)
scores(validated)

# %%
deepest = validation["dst"].idxmin()
storm = slice(deepest - pd.Timedelta("1D"), deepest + pd.Timedelta("3D"))
ax = validation.loc[storm, "dst"].plot(color="0.7", linewidth=4, label="measured", figsize=(8, 4))
shown = pd.DataFrame(validated).loc[storm, ["Burton", "Elman", "reference"]]
shown.plot(ax=ax, style=[":", "--", "-"], xlabel="UTC", ylabel="Dst (nT)")
ax.legend()
plt.show()

# %% [markdown]
# On real data the reference is well ahead of the rest: it knows more of the wind than VBs and pressure, and
# leaves the great storms to its equation, which does not saturate.
#
# The figure shows the deepest storm of the validation year. The models agree on when it begins. They differ
# in its depth, and in the recovery, where Burton's short decay time lets go too soon. A network's $\tanh$
# units saturate, so it tends to fall short of the greatest storms.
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
# ## Your submission
#
# Each keyword that you give `memories` becomes a new input, with its own averages. More is not always better:
# the field's strength `b` makes the real validation score worse. Products that have a physical reason help.
# A dense wind couples more strongly, which suggests `np.sqrt(vbs * pressure)`. Storms are also deeper near
# the equinoxes, which suggests `vbs * season`. On real data, try to get below 11 nT. The simulated Dst has
# neither effect, so nothing should help there.


# %%
def my_features(table):
    season = np.cos(4 * np.pi * (table.index.day_of_year.to_numpy() - 80) / 365)  # 1 at each equinox
    return memories(table, season=season)  # change this line


ridge.fit(my_features(train), train["dst"])
validated["yours"] = pd.Series(ridge.predict(my_features(validation)), validation.index)
scores(validated).loc[["averages", "yours", "reference"]]

# %% [markdown]
# When you are content, refit on all three years, and grade once.

# %%
ridge.fit(my_features(hours), hours["dst"])
test[["id"]].assign(dst=ridge.predict(my_features(test))).to_csv("storm_challenge.csv", index=False)
task.grade("storm_challenge.csv")

# %% [markdown]
# **MAE** is the mean absolute error, which a few large misses move less than the RMSE. **R²** is one minus
# the ratio of your squared error to that of the best constant, so it is negative if a constant does better.
#
# On real data, expect a shock in the storm hours. The real ring current responds less than in proportion to
# the strongest driving, but a linear model knows no limit, and overshoots a few great storms by a factor of
# two or more. One validation year holds too few of those to warn you.
#
# The intervals say the same. They resample blocks of 27 days, one turn of the Sun, because an error in one
# hour is much like that in the next. When one or two blocks hold most of the squared error, another two years
# could give a very different score, and the interval stretches far upwards.

# %%
reference = dst.reference_model().fit(hours[task.features], hours["dst"])
rivals = {"Burton": dst.burton, "O'Brien-McPherron": dst.obrien, "reference": reference.predict}
entries = {name: predict(test).to_numpy() for name, predict in rivals.items()}
task.rank({"yours": "storm_challenge.csv", **entries})

# %% [markdown]
# The second table compares each entry with the best on the same blocks, so that the luck they share cancels.
#
# **To discuss.** The wind takes about an hour to get from the spacecraft to the Earth. What would you have to
# measure to warn of a storm a day ahead?
#
# ## Recap
#
# - Validate a time series on a separate stretch of time, and keep every feature causal.
# - Memory can come from averages that you choose, from recurrent units, or from an equation.
# - Report the rare hours that matter apart from the rest.
# - Call it a forecast only if it uses nothing from the hour that it predicts. Compare it with persistence.
#
# **Further reading.** Burton, McPherron and Russell, J. Geophys. Res. 80, 4204 (1975). O'Brien and McPherron,
# J. Geophys. Res. 105, 7707 (2000).
