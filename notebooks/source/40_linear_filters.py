# %% [markdown]
# # Linear filters and the ring current
#
# In a magnetic storm, the solar wind pumps ions into orbit around the Earth. Their **ring current** weakens
# the field at the equator, and the hourly index **Dst** says by how many nanotesla. How long does that
# current live, and is it really a ring?
#
# After this lesson you can fit a filter to a time series, read it as a differential equation, deal with
# gaps, and let its coefficients vary from place to place.
#
# *About 50 minutes. Needs the idea of a least-squares fit, and no earlier lesson.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import dst, start_lesson
from challenge.dst.exercises import linear_filters as exercises

start_lesson()
station = dst.load_station(data="auto")
station["root_p"] = np.sqrt(station["pressure"])
omni = station[station.index.year.isin(dst.TRAINING_YEARS)]

# %% [markdown]
# The wind's energy gets in when its magnetic field points south, against the Earth's. The driver is
# therefore **VBs**, the speed times the southward field, which is zero while the field points north. The
# wind's pressure $P$ also squeezes the Earth's field, and raises Dst in proportion to $\sqrt{P}$. Here is
# the deepest storm of three years.

# %%
deepest = omni["dst"].idxmin()
storm = omni.loc[deepest - pd.Timedelta("2D") : deepest + pd.Timedelta("4D")]

axes = storm[["vbs", "pressure", "dst"]].plot(subplots=True, legend=False, figsize=(8, 5), xlabel="UTC")
for ax, label in zip(axes, ["VBs (mV/m)", "pressure (nPa)", "Dst (nT)"], strict=True):
    ax.set_ylabel(label)
plt.show()

# %% [markdown]
# Dst plunges while VBs is high: the **main phase**. Then the driver stops, and Dst takes days to come back:
# the **recovery**. The system has a memory.
#
# ## A moving average is a Green's function
#
# The plainest model of a memory is a weighted sum of past inputs, a **moving average** (MA) filter:
#
# $$y(t) = b_0 x(t) + b_1 x(t-1) + \dots + b_{47} x(t-47) + c.$$
#
# Each hour gives one such equation, so there are thousands for 49 unknowns, and least squares solves them.
# After a single hour of $x = 1$, the output runs through $b_0, b_1, b_2, \dots$ The coefficients are the
# **impulse response**, which a physicist knows as the Green's function.

# %%
long_filter = dst.LinearFilter(ma={"vbs": 48}).fit(omni, omni["dst"])
response = long_filter.impulse_response(48)["vbs"]

first_day = response.loc[1:20]
slope, _ = np.polyfit(first_day.index, np.log(-first_day), 1)
print(f"strongest at lag {response.idxmin()} h, and falls by e in {-1 / slope:.1f} h")

# %% [markdown]
# ## An autoregression is a differential equation
#
# An exponential is the Green's function of a leaky bucket, $dy/dt = q\,x - y/\tau$. From one hour to the
# next, the bucket keeps a share $a = e^{-1/\tau}$ of its content and gains a little:
#
# $$y(t) = a\,y(t-1) + b\,x(t) + c.$$
#
# A term in the output's own past is **autoregressive** (AR), and a filter with both kinds is **ARMA**. We
# fit one, and add the pressure of this hour and the last.

# %%
arma = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]}).fit(omni, omni["dst"])
print(arma.formula_)
print(arma.equation())

# %%
ax = response.plot(style="o", markersize=4, label="MA, 48 coefficients")
arma.impulse_response(48)["vbs"].plot(label="ARMA, 2 coefficients")
ax.set(xlabel="lag (hours)", ylabel="Dst (nT) after one hour of 1 mV/m")
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# Two numbers do much the same job as 48. They miss two details of the real response: it peaks an hour late,
# and it has a slow tail. The last MA coefficient also stands in for all the older hours that the filter
# cannot see. In the equation, the pressure acts mainly through its rate of change: it shifts Dst at once,
# and stores nothing.
#
# **Exercise.** Write `decay_time(a, step)`: the time $\tau$ in hours, for a filter with the AR coefficient
# `a` whose samples are `step` hours apart.


# %%
def decay_time(a, step):
    # BEGIN SOLUTION
    return -step / np.log(a)
    # END SOLUTION


exercises.decay_time.check(decay_time)

# %% [markdown]
# ## One step, or running free
#
# An AR term can be fed the *measured* Dst of an hour ago, for a **one-step** prediction. Or it can be fed
# the filter's *own* last output, which is **free running** and needs only the wind.

# %%
predictions = pd.DataFrame({"one step": arma.predict(omni, omni["dst"]), "free running": arma.run(omni)})
ax = storm["dst"].plot(color="0.7", linewidth=4, label="measured")
predictions.loc[storm.index].plot(ax=ax, style=["-", "--"], xlabel="UTC", ylabel="Dst (nT)")
ax.legend()
plt.show()

(predictions.sub(omni["dst"], axis=0) ** 2).mean().pow(0.5).round(1).rename("RMS error (nT)")

# %% [markdown]
# The one-step curve looks superb, but it is corrected every hour. Free running is the harder test, because
# errors pile up for a decay time. With $a \ge 1$ they would pile up for ever, and `fit` would warn that the
# filter is **unstable**.
#
# **Exercise.** Write `free_run(a, b, x, start)`, which returns $y(t) = a\,y(t-1) + b\,x(t)$ for every
# element of `x`. `start` is the output before the first one.


# %%
def free_run(a, b, x, start):
    # BEGIN SOLUTION
    outputs = [start]
    for value in x:
        outputs.append(a * outputs[-1] + b * value)
    return outputs[1:]
    # END SOLUTION


exercises.free_run.check(free_run)

# %% [markdown]
# ## Gaps
#
# Spacecraft drop out. `LinearFilter` first lines each hour up with its past, and only then omits the
# incomplete equations. It is tempting to draw a line across each gap instead. To see what that does, we
# remove every other day ourselves: first from the input, and then from the output.

# %%
lost = np.arange(len(omni)) // 24 % 2 == 1
treatments = {
    "no extra gaps": lambda series: series,
    "gaps omitted": lambda series: series.mask(lost),
    "gaps interpolated": lambda series: series.mask(lost).interpolate(),
}

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), sharey=True)
for (name, treat), style in zip(treatments.items(), ["o-", "x:", "^--"], strict=True):
    moving = dst.LinearFilter(ma=16).fit(treat(omni["vbs"]), omni["dst"])
    leaky = dst.LinearFilter(ar=1).fit(omni["vbs"], treat(omni["dst"]))
    left.plot(moving.impulse_response(12), style)
    right.plot(leaky.impulse_response(24), style, label=f"{name}: τ = {leaky.decay_time_:.0f} h")
left.set(title="MA filter, gaps in VBs", xlabel="lag (hours)", ylabel="response (nT per mV/m)")
right.set(title="ARMA filter, gaps in Dst", xlabel="lag (hours)")
right.legend()
plt.show()

# %% [markdown]
# Omitting costs rows, so the coefficients are noisier, but they scatter about the truth. Interpolating biases
# them, however much data there is. On the left, the response is smeared: it starts more gently and is too
# weak. On the right, the filter has learned our ruler. Along a straight line, each hour is almost the same as
# the last, whatever the wind does. So the decay time grows by more than half, and VBs loses much of its
# effect.
#
# **Exercise.** After `dropna()`, the row above is not always an hour ago. Write `hour_before(series)`: for
# each timestamp of `series`, its value one hour earlier, or NaN if that hour is not there.


# %%
def hour_before(series):
    # BEGIN SOLUTION
    return series.shift(freq="1h").reindex(series.index)
    # END SOLUTION


exercises.hour_before.check(hour_before)

# %% [markdown]
# ## Is it a ring?
#
# Dst is an average over four observatories. One of them is San Juan, in Puerto Rico. Its own disturbance
# $\Delta H$ is the horizontal field minus that of the month's quietest days. If the current were a perfect
# ring, the one-point filter $\Delta H = b_0\,\mathrm{Dst} + c$ would have the same $b_0$ all day, as the
# Earth turns underneath. So we **localise** the filter, and fit one for each hour of local time.

# %%
one_point = dst.LinearFilter(ma={"dst": 1})
by_hour = dst.BinnedFilter(one_point, {"local_time": range(25)}).fit(station, station["delta_h"])
b0 = by_hour.coefficients_["dst(t)"]

plt.plot(b0.index.mid, b0, "o-")
plt.gca().set(xlabel="local time at San Juan (hours)", ylabel="$b_0$", xticks=range(0, 25, 6))
plt.show()
print(f"b0 runs from {b0.min():.2f} to {b0.max():.2f}. It is {b0[5]:.2f} at 5 h, and {b0[18]:.2f} at 18 h.")

# %% [markdown]
# A storm is much deeper in the afternoon and at dusk than at dawn. Fresh ions arrive from the night side
# and drift west, and many leave before they complete a turn. They make a **partial ring current** over the
# evening sky.
#
# ## Localising in state and in time
#
# Bins need not be hours of the day. Bins of the driver ask whether the bucket leaks at the same rate in
# calm and in storm, which is a nonlinear question put to a linear tool.

# %%
by_drive = dst.BinnedFilter(arma, {"vbs": [0, 0.5, 1.5, 4, np.inf]}).fit(omni, omni["dst"])
decay = -1 / np.log(by_drive.coefficients_["dst(t-1)"])
pd.DataFrame({"decay time (h)": decay.round(1), "hours": by_drive.n_rows_})

# %% [markdown]
# A linear system, such as the simulated one, gives about the same time in every row. The real ring current
# decays faster the harder it is driven.
#
# We can also refit every day, on the last 30 days only.

# %%
from sklearn.base import clone

one_year = omni.loc["2003"]
sliding = dst.SlidingFilter(arma, window=30 * 24, step=24).fit(one_year, one_year["dst"])

ax = sliding.coefficients_.loc["2003-02":, "dst(t-1)"].plot(
    figsize=(8, 3), xlabel="UTC", ylabel="AR coefficient"
)
whole_year = clone(arma).fit(one_year, one_year["dst"])
ax.axhline(whole_year.coef_[0], color="0.5", linestyle="--")
plt.show()

# %% [markdown]
# The coefficient wanders about the dashed value for the whole year, and jumps when a large storm enters or
# leaves the window. Such a filter can follow a system that changes, but it is hard to tell that change from
# noise.
#
# **To discuss.** The MA filter and the ARMA filter each gave a decay time. If the two disagree, what does
# that say about the single leaky bucket? Which would you quote?
#
# ## Recap
#
# - MA coefficients are a Green's function. AR coefficients are a differential equation.
# - Judge a model of the dynamics by its free run, not by one step.
# - Lag first, then omit the gaps. Interpolation smears a response, and lengthens a decay time.
# - A filter for each local time, state or month shows what one filter averages away.
#
# **Further reading.** The studies follow P. O'Brien's lecture *Linear Prediction Filters and Neural Networks*
# (UCLA, 1999). The leaky bucket is from Burton, McPherron and Russell, J. Geophys. Res. 80, 4204 (1975).
