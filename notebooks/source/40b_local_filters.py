# %% [markdown]
# # Which hours go into a filter?
#
# A filter describes the hours that it was fitted to. Each hour gives one equation, and we are free to choose
# among the equations. That one freedom lets us cope with gaps in the data, and ask whether the ring current
# is really a ring.
#
# After this lesson you can deal with gaps without biasing a fit, and let a filter's coefficients vary with
# place, with the state of the system, or with time.
#
# *About 40 minutes. Builds on "Linear filters and the ring current".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import dst, start_lesson
from challenge.dst.exercises import local_filters as exercises

start_lesson()
station = dst.load_station(dst.TRAINING_YEARS, data="auto")
station["root_p"] = np.sqrt(station["pressure"])
omni = station.drop(columns=["h", "delta_h", "local_time"])

# %% [markdown]
# As before, `omni` holds the solar wind and Dst, hour by hour. `station` adds the readings of one observatory
# on the ground. Today we read the coefficients of our fits and score no predictions, so we use all three
# years.
#
# ## Gaps
#
# Spacecraft drop out. `LinearFilter` first lines each hour up with its past, and only then omits the
# incomplete equations. It is tempting to **interpolate** instead: to draw a straight line across each gap. To
# see what that does, we remove every other day ourselves, first from the input and then from the output.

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
    fir = dst.LinearFilter(ma=16).fit(treat(omni["vbs"]), omni["dst"])
    arx = dst.LinearFilter(ar=1).fit(omni["vbs"], treat(omni["dst"]))
    left.plot(fir.impulse_response(12), style)
    right.plot(arx.impulse_response(24), style, label=f"{name}: τ = {arx.decay_time_:.0f} h")
left.set(title="FIR filter, gaps in VBs", xlabel="lag (hours)", ylabel="response (nT per mV/m)")
right.set(title="ARX filter, gaps in Dst", xlabel="lag (hours)")
right.legend()
plt.show()

# %% [markdown]
# The circles are the fit to all the data. The crosses, with the gaps omitted, scatter about them: fewer rows
# make a noisier fit, but not a wrong one. The triangles, with the gaps interpolated, are off in one
# direction. That is a **bias**, and more data would not cure it.
#
# On the left, the response is smeared out and too weak. On the right, half of the Dst values are straight
# lines that we drew ourselves. Along such a line each hour is almost the same as the last, whatever the wind
# does. The filter fits those invented hours too, so it finds too long a decay time and too small an effect of
# VBs.
#
# **Exercise.** After `dropna()`, the row above is not always an hour ago. Write `hour_before(series)`: for
# each timestamp of `series`, its value one hour earlier, or NaN if that hour is not there.
# `series.shift(freq="1h")` makes every timestamp an hour later, and `reindex(times)` looks up the values at
# the given times.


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
# $\Delta H$ is its horizontal field minus that of the month's quietest days. The simplest filter from Dst to
# $\Delta H$ has no memory at all:
#
# $$\Delta H = b_0\,\mathrm{Dst} + c.$$
#
# As the Earth turns, San Juan passes under every part of the current. Its **local time** says where it is:
# facing the Sun at 12 h, and facing away at 0 h. If the current were a perfect ring, $b_0$ would be the same
# all day. We compare dawn with dusk. `np.polyfit(x, y, 1)` fits a straight line, and returns its slope and
# its constant.

# %%
known = station.dropna(subset=["dst", "delta_h"])
for name, hour, marker in [("dawn", 5, "o"), ("dusk", 18, "x")]:
    rows = known[np.floor(known["local_time"]) == hour]
    slope, constant = np.polyfit(rows["dst"], rows["delta_h"], 1)
    plt.plot(rows["dst"], rows["delta_h"], marker, markersize=4, label=f"{name}: slope {slope:.2f}")
plt.gca().set(xlabel="Dst (nT)", ylabel="ΔH at San Juan (nT)")
plt.legend()
plt.show()

# %% [markdown]
# Each dot is an hour. Both clouds follow a line, but the line is steeper at dusk: the same storm is felt more
# strongly there. A single fit to all hours would have averaged that away. Fitting each group of hours apart
# is called **localising** the filter.
#
# **Your turn.** Write `daily_slopes(table)`, for a table with the columns `dst`, `delta_h` and `local_time`
# of `station`, gaps and all. Return 24 values of $b_0$: the first for local times from 0 h up to 1 h, and so
# on. The check plants a daily pattern in new data, and you must recover it.


# %%
def daily_slopes(table):
    # BEGIN SOLUTION
    known = table.dropna(subset=["dst", "delta_h"])
    groups = known.groupby(np.floor(known["local_time"]))
    return [np.polyfit(rows["dst"], rows["delta_h"], 1)[0] for _, rows in groups]
    # END SOLUTION


exercises.daily_slopes.check(daily_slopes)

# %% [markdown]
# `dst.BinnedFilter` does this for any filter. You give it a column, and the edges of the groups, or **bins**.

# %%
one_point = dst.LinearFilter(ma={"dst": 1})
by_hour = dst.BinnedFilter(one_point, {"local_time": range(25)}).fit(station, station["delta_h"])
b0 = by_hour.coefficients_["dst(t)"]

plt.plot(b0.index.mid, b0, "o-")
plt.gca().set(xlabel="local time at San Juan (hours)", ylabel="$b_0$", xticks=range(0, 25, 6))
plt.show()
print(f"b0 runs from {b0.min():.2f} to {b0.max():.2f}. It is {b0[5]:.2f} at 5 h, and {b0[18]:.2f} at 18 h.")

# %% [markdown]
# A storm is much deeper in the afternoon and at dusk than at dawn. Fresh ions arrive from the night side and
# drift west, and many leave before they complete a turn. They make a **partial ring current** over the
# evening sky.
#
# ## Localising in state and in time
#
# Bins need not be hours of the day. Does the bucket leak at the same rate in calm and in storm? One linear
# filter cannot say, because it has only one decay time. But we can sort the hours by the strength of the
# driver, and fit a filter to each bin. The lags are built first, so each hour keeps its own past, even if
# that past falls in another bin.

# %%
arx = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]})
by_drive = dst.BinnedFilter(arx, {"vbs": [0, 0.5, 1.5, 4, np.inf]}).fit(omni, omni["dst"])
decay = -1 / np.log(by_drive.coefficients_["dst(t-1)"])
pd.DataFrame({"decay time (h)": decay.round(1), "hours": by_drive.n_rows_})

# %% [markdown]
# A linear system, such as the simulated one, gives about the same time in every row. The real ring current
# decays faster the harder it is driven.
#
# Last, we can choose hours by their date. A **sliding** filter is fitted again every day, on the last 30 days
# only.

# %%
one_year = omni.loc["2003"]
sliding = dst.SlidingFilter(arx, window=30 * 24, step=24).fit(one_year, one_year["dst"])
kept = sliding.coefficients_.loc["2003-02":, "dst(t-1)"]

ax = kept.plot(figsize=(8, 3), xlabel="UTC", ylabel="AR coefficient")
ax.axhline(arx.fit(one_year, one_year["dst"]).coef_[0], color="0.5", linestyle="--")
plt.show()

# %% [markdown]
# The coefficient wanders about the dashed value for the whole year, and jumps when a large storm enters or
# leaves the window. Such a filter can follow a system that changes, but it is hard to tell that change from
# noise.
#
# **To discuss.** The sliding coefficient wanders. How would you find out whether the ring current itself is
# changing?
#
# <details><summary>A model answer</summary>
#
# Find out how much it wanders when nothing changes. Simulate Dst from the same solar wind, with one fixed
# filter and noise of the measured size, and run the sliding fit on that. Only wandering beyond this needs an
# explanation. Even then, the system may not have changed with time: if strong storms decay faster, a stormy
# month will differ from a calm one.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** A series has gaps. In which order should you work?
#
# - **a.** Drop the missing hours, and then build the lags.
# - **b.** Build the lags, and then drop the incomplete rows.
# - **c.** Interpolate the gaps, and then build the lags.

# %%
# BEGIN SOLUTION
gap_order = "b"
# END SOLUTION

exercises.gap_order.check(gap_order)

# %% [markdown]
# **Question 2.** You interpolate the gaps in Dst, and get too long a decay time. Will ten more years of such
# data cure it?
#
# - **a.** Yes, because the errors of a fit shrink with more rows.
# - **b.** Yes, because the gaps fall at other times in each year.
# - **c.** No, because the same share of the rows is still invented.

# %%
# BEGIN SOLUTION
more_years = "c"
# END SOLUTION

exercises.more_years.check(more_years)

# %% [markdown]
# **Question 3.** You go from 4 bins of VBs to 400. What happens to the decay time in each?
#
# - **a.** It gets noisier, because each bin has fewer hours.
# - **b.** It gets more exact, because each bin is closer to linear.
# - **c.** It stays the same, because the total of hours is the same.

# %%
# BEGIN SOLUTION
finer_bins = "a"
# END SOLUTION

exercises.finer_bins.check(finer_bins)

# %% [markdown]
# ## Recap
#
# - Build the lags first, and then omit the gaps. Interpolation smears a response, and lengthens a decay time.
# - A filter for each local time, state or month shows what one filter averages away.
# - Smaller groups give more detail, and more noise.
#
# **Further reading.** The studies follow P. O'Brien's lecture *Linear Prediction Filters and Neural Networks*
# (UCLA, 1999).
