# %% [markdown]
# # Linear filters and the ring current
#
# In a magnetic storm, the solar wind pumps ions into orbit around the Earth. Their **ring current** weakens
# the field at the equator, and the hourly index **Dst** says by how many nanotesla. How long does that
# current live?
#
# After this lesson you can measure the memory of a time series, fit a filter to it by least squares, and test
# the filter on a later year.
#
# *About 45 minutes. Needs the idea of a least-squares fit, and no earlier lesson.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal

from challenge import dst, start_lesson
from challenge.dst.exercises import linear_filters as exercises

start_lesson()
omni = dst.load_omni(data="auto")
omni["root_p"] = np.sqrt(omni["pressure"])
train = omni.loc["2000":"2001"]
validation = omni.loc["2003"]

# %% [markdown]
# We fit on the years 2000 and 2001, and keep 2003 to test the fits on.
#
# The wind's energy gets in when its magnetic field points south, against the Earth's. The driver is therefore
# **VBs**, the speed times the southward field, which is zero while the field points north. The wind's
# pressure $P$ also squeezes the Earth's field, and raises Dst in proportion to $\sqrt{P}$. Here is the
# deepest storm of the training years.


# %%
def deepest_storm(table):
    deepest = table["dst"].idxmin()
    return table.loc[deepest - pd.Timedelta("2D") : deepest + pd.Timedelta("4D")]


storm = deepest_storm(train)[["vbs", "pressure", "dst"]]
axes = storm.plot(subplots=True, legend=False, figsize=(8, 5), xlabel="UTC")
for ax, label in zip(axes, ["VBs (mV/m)", "pressure (nPa)", "Dst (nT)"], strict=True):
    ax.set_ylabel(label)
plt.show()

# %% [markdown]
# Dst plunges while VBs is high: the **main phase**. Then the driver stops, and Dst takes days to come back:
# the **recovery**. The system has a memory.
#
# ## Two views of a memory
#
# The **autocorrelation** is the correlation of a series with itself, some hours earlier. That delay is called
# the **lag**. The **power spectrum** says how the variance of a series is shared between slow and fast
# swings. We draw both, for the driver and for Dst.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.3))
for name, style in [("vbs", "--"), ("dst", "-")]:
    series = (train[name] - train[name].mean()) / train[name].std()
    left.plot([series.autocorr(lag) for lag in range(73)], style, label=name)
    frequencies, power = signal.welch(series.fillna(0).to_numpy(), nperseg=512)  # a gap gets the mean
    right.loglog(frequencies[1:-1], power[1:-1], style)
left.set(xlabel="lag (hours)", ylabel="autocorrelation")
right.set(xlabel="frequency (cycles per hour)", ylabel="power (variance = 1)")
left.legend()
plt.show()

# %% [markdown]
# On the left, VBs forgets most of its past within hours, while Dst still resembles itself a day later. On the
# right, Dst has far less of its variance in fast swings than VBs has. These are two views of one fact, for
# the spectrum is the Fourier transform of the autocorrelation. The ring current adds up its driver over many
# hours, and so smooths it.
#
# ## A weighted sum of the past
#
# The plainest model of a memory is a weighted sum of past inputs:
#
# $$y(t) = b_0 x(t) + b_1 x(t-1) + \dots + b_{47} x(t-47) + c.$$
#
# Engineers call this a **finite impulse response** (FIR) filter, and the kit calls it a moving average (MA).
# After a single hour of $x = 1$, the output runs through $b_0, b_1, b_2, \dots$ So the coefficients are the
# **impulse response**, which a physicist knows as the Green's function.
#
# To fit them, we write one equation for each hour. The table of inputs is a **lag matrix**: it has a row for
# each hour and a column for each lag. `shift` makes the columns.

# %%
x = pd.Series([3.0, 1, 4, 1, 5, 9])
pd.DataFrame({lag: x.shift(lag) for lag in range(3)})

# %% [markdown]
# Each row holds the present value and the two before it. The first rows are incomplete, since their past is
# unknown, and NaN marks the holes. A gap in the data makes more such rows. They must be left out, from both
# sides of the equations: `table.notna().all(axis=1)` says which rows are complete.
#
# `np.linalg.lstsq(A, y)` finds the coefficients that bring `A @ coefficients` closest to `y`. A column of
# ones provides the constant $c$. Here it recovers $y = 2x + 7$.

# %%
A = pd.DataFrame({"x": x, "constant": 1.0})
np.linalg.lstsq(A, 2 * x + 7, rcond=None)[0]

# %% [markdown]
# **Your turn.** Write `fit_fir(x, y, lags)`. `x` and `y` are Series with a row for every hour, and either may
# hold NaN. Fit the filter above, with its constant, and return just the `lags` coefficients $b_0, b_1, \dots$
# The check plants a response in new data, and you must recover it.


# %%
def fit_fir(x, y, lags):
    # BEGIN SOLUTION
    matrix = pd.DataFrame({lag: x.shift(lag) for lag in range(lags)}).assign(constant=1.0)
    complete = matrix.notna().all(axis=1) & y.notna()
    coefficients = np.linalg.lstsq(matrix[complete], y[complete], rcond=None)[0]
    return coefficients[:lags]
    # END SOLUTION


exercises.fit_fir.check(fit_fir)

# %% [markdown]
# `dst.LinearFilter` does the same for any number of inputs. Compare its first coefficients with your own
# `fit_fir(train["vbs"], train["dst"], 48)`.

# %%
fir = dst.LinearFilter(ma={"vbs": 48}).fit(train, train["dst"])
response = fir.impulse_response(48)["vbs"]
print("first coefficients:", response.head(4).round(2).tolist())

first_day = response.loc[1:20]
slope, _ = np.polyfit(first_day.index, np.log(-first_day), 1)
print(f"strongest at lag {response.idxmin()} h, and falls by a factor e in {-1 / slope:.1f} h")

# %% [markdown]
# ## A leaky bucket
#
# The response dies away roughly as an exponential. That is how a leaky bucket behaves:
# $dy/dt = q\,x - y/\tau$, where $\tau$ is the **decay time**. From one hour to the next, the bucket keeps a
# share $a = e^{-1/\tau}$ of its content, and gains a little:
#
# $$y(t) = a\,y(t-1) + b\,x(t) + c.$$
#
# A term in the output's own past is **autoregressive** (AR). The usual name for this filter is **ARX**:
# autoregressive, with an external input. Our source and the kit call it ARMA, a name that statisticians keep
# for a model driven by noise. The fit is as before, with one more column in the lag matrix. We also add the
# pressure of this hour and the last.

# %%
arx = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]}).fit(train, train["dst"])
print(arx.formula_)
print(arx.equation())

# %%
ax = response.plot(style="o", markersize=4, label="FIR, 48 coefficients")
arx.impulse_response(48)["vbs"].plot(label="ARX, 2 coefficients")
ax.set(xlabel="lag (hours)", ylabel="Dst (nT) after one hour of 1 mV/m")
ax.legend(loc="lower right")
plt.show()

# %% [markdown]
# Two numbers, $a$ and $b$, do much the same job as 48. On real data they miss two details: the response peaks
# late, and it has a slow tail. The last FIR coefficient is too large, because it also stands in for all the
# older hours that the filter cannot see.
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
# An AR term can be fed the *measured* Dst of an hour ago, for a **one-step** prediction. Or it can be fed the
# filter's *own* last output, which is **free running** and needs only the wind.
#
# We test both on the validation year, which the fit has not seen. The score is the root of the mean squared
# error, or **RMS error**.

# %%
predictions = pd.DataFrame(
    {"one step": arx.predict(validation, validation["dst"]), "free running": arx.run(validation)}
)
storm = deepest_storm(validation)
ax = storm["dst"].plot(color="0.7", linewidth=4, label="measured")
predictions.loc[storm.index].plot(ax=ax, style=["-", "--"], xlabel="UTC", ylabel="Dst (nT)")
ax.legend()
plt.show()

(predictions.sub(validation["dst"], axis=0) ** 2).mean().pow(0.5).round(1).rename("RMS error in 2003 (nT)")

# %% [markdown]
# The one-step curve looks superb, but it is corrected by a measurement every hour. Free running is the harder
# test, because each error is carried on for about a decay time. With $a \ge 1$ errors would never fade, and
# the filter would be **unstable**.
#
# **Exercise.** Write `free_run(a, b, x, start)`, which returns $y(t) = a\,y(t-1) + b\,x(t)$ for every element
# of `x`. `start` is the output before the first one.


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
# **To discuss.** The FIR filter and the ARX filter each gave a decay time. If the two disagree, what does
# that say about the single leaky bucket? Which would you quote?
#
# <details><summary>A model answer</summary>
#
# A true leaky bucket gives the same time both ways, up to noise. If they clearly disagree, the response is
# not one exponential: it may have a fast part and a slow tail, or depend on the size of the storm. The ARX
# fit is set by the change over one hour, and our FIR estimate by the first day. Quote both, each with its
# method, and show the impulse response.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** The autocorrelation of a series falls very slowly with the lag. What does its spectrum look
# like?
#
# - **a.** Most of the variance is at low frequencies.
# - **b.** Most of the variance is at high frequencies.
# - **c.** The variance is the same at all frequencies.

# %%
# BEGIN SOLUTION
long_memory = "a"
# END SOLUTION

exercises.long_memory.check(long_memory)

# %% [markdown]
# **Question 2.** After one pulse of input, how long do the two filters go on responding?
#
# - **a.** Both for as many hours as they have coefficients.
# - **b.** The FIR filter for 48 hours, and the ARX filter for one.
# - **c.** The FIR filter for 48 hours, and the ARX filter without end.

# %%
# BEGIN SOLUTION
fir_or_arx = "c"
# END SOLUTION

exercises.fir_or_arx.check(fir_or_arx)

# %% [markdown]
# **Question 3.** A filter has a small one-step error on a new year. Has it learned how the wind drives Dst?
#
# - **a.** Yes, because it never saw that year in the fit.
# - **b.** Not surely, because repeating the last Dst does well too.
# - **c.** Yes, because a free run only repeats that small step.

# %%
# BEGIN SOLUTION
small_step_error = "b"
# END SOLUTION

exercises.small_step_error.check(small_step_error)

# %% [markdown]
# ## Recap
#
# - The autocorrelation and the spectrum are two views of a series' memory.
# - A lag matrix turns a filter into an ordinary least-squares problem.
# - FIR coefficients are the impulse response. An ARX filter is a leaky bucket.
# - Judge a model of the dynamics by its free run, on a year that it has not seen.
#
# **Further reading.** The studies follow P. O'Brien's lecture *Linear Prediction Filters and Neural Networks*
# (UCLA, 1999). The leaky bucket is from Burton, McPherron and Russell, J. Geophys. Res. 80, 4204 (1975).
