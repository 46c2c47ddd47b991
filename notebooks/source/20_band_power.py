# %% [markdown]
# # From strain to band power
#
# In the summer of 2019, the noise of LIGO Hanford had a bump near 48 Hz whose size kept changing. Something
# in the instrument was causing it. Before we can ask what, we need a number that says how large the bump is
# in each minute. How do we get one from 4,096 samples a second?
#
# After this lesson you can follow the noise in a frequency band through time, free it of lines and glitches,
# and put it on the same clock as the detector's other sensors.
#
# *About 45 minutes. Builds on the lessons on glitches as time series, but recalls what it needs.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import signal

from challenge import ligo, start_lesson
from challenge.ligo.exercises import band_power as exercises

start_lesson()
hanford = ligo.load_strain("GW150914", "H1", "auto")
print(f"{hanford.duration:.0f} s at {hanford.sample_rate:.0f} Hz, spread {hanford.values.std():.1e}")

# %% [markdown]
# ## The spectrum, in bands
#
# LIGO measures **strain**: the relative change in the lengths of its two arms. We practise on 32 s of it,
# recorded at Hanford around the first detection, in 2015. The **power spectral density** (PSD) says how the
# variance of the strain is shared among frequencies, in strain² per hertz.
#
# Welch's method estimates the PSD. It cuts the series into overlapping segments of `nperseg` samples, fades
# the ends of each, and averages their squared Fourier transforms (FFTs). Segments of 5 s give one value, or
# **bin**, every 1/5 Hz. It is usual to plot the square root, the **amplitude spectral density** (ASD).

# %%
rate = hanford.sample_rate
frequencies, psd = signal.welch(hanford.values, rate, nperseg=int(5 * rate))

_, ax = plt.subplots(figsize=(9, 3.5))
ax.loglog(frequencies, np.sqrt(psd), linewidth=0.6)
for number, (low, high) in enumerate(ligo.BANDS):
    ax.hlines(2.4e-24 * 1.3 ** (number % 3), low, high, color="C1", linewidth=4)
ax.set(xlim=(9, 1600), ylim=(1.5e-24, 1e-19), xlabel="frequency (Hz)", ylabel="ASD (strain / √Hz)")
plt.show()

# %% [markdown]
# On the left the noise climbs steeply, because the ground shakes the mirrors and their controls push back. On
# the right it rises gently, as the counting noise of the photons takes over. The bars at the bottom are 23
# bands that LIGO scientists chose for Hanford, some of which overlap. The power in a band is the area under
# the PSD:
#
# $$\mathrm{BLRMS} = \int_{f_\mathrm{low}}^{f_\mathrm{high}} \mathrm{PSD}(f)\, df .$$
#
# The name stands for *band-limited root mean square*, but like the LIGO study of the bump, we take no root.
#
# **Exercise.** Write that integral as a sum over the bins from `low` to `high` hertz. `frequencies` and `psd`
# are arrays as above, evenly spaced, but not always by 0.2 Hz.


# %%
def band_power(frequencies, psd, low, high):
    # BEGIN SOLUTION
    inside = (frequencies >= low) & (frequencies < high)
    return psd[inside].sum() * (frequencies[1] - frequencies[0])
    # END SOLUTION


exercises.band_power.check(band_power)

# %% [markdown]
# ## Band power through time
#
# One spectrum gives one number for the band. To see the noise change, we cut the strain into stretches, and
# take a spectrum of each.
#
# **Your turn.** Write `power_in_time(values, rate, low, high)`. `values` is an array of strain, with `rate`
# samples a second. Return the power between `low` and `high` hertz in each consecutive stretch of 10 s, and
# leave out an incomplete stretch at the end. Your spectra need bins fine enough for a band that is 2 Hz wide.
# The check plants a tone of changing strength in new data, and wants its power to within 10%.


# %%
def power_in_time(values, rate, low, high):
    # BEGIN SOLUTION
    length = int(10 * rate)
    powers = []
    for start in range(0, len(values) - length + 1, length):
        frequencies, psd = signal.welch(values[start : start + length], rate, nperseg=int(5 * rate))
        powers.append(band_power(frequencies, psd, low, high))
    return np.array(powers)
    # END SOLUTION


exercises.power_in_time.check(power_in_time)

# %% [markdown]
# `ligo.blrms` is the fast version, for all 23 bands at once. It takes one FFT of 5 s, adds up each band,
# moves on by 2.5 s, and repeats. Each row is labelled with the time of its middle, in GPS seconds.

# %%
power = ligo.blrms(hanford)
power[["10-13", "47-49", "56-62", "116-174"]].head(4).rename(index="{:.1f}".format)

# %% [markdown]
# Mind the size of those numbers. A 32-bit float cannot go below about $10^{-45}$, so a spectrum of strain in
# single precision is full of zeros, with no warning. `blrms` always works in double precision.
#
# ## Lines
#
# The spikes in the spectrum are **lines**, steady tones: the mains at 60 Hz and its multiples, tones that are
# injected for calibration, and the fibres that hold the mirrors, which ring near 500 Hz like violin strings.
# A line can be so strong that its band tells us about nothing else.
#
# **Exercise.** A band of `width` hertz holds a flat floor with a given `asd`, and one sine wave with a given
# `amplitude`. What share of the band's power is in the line?


# %%
def line_share(amplitude, asd, width):
    # BEGIN SOLUTION
    line = amplitude**2 / 2
    return line / (line + asd**2 * width)
    # END SOLUTION


exercises.line_share.check(line_share)

# %% [markdown]
# To find lines, we compare each bin with the median of its neighbours. A median ignores a few extreme values,
# so it follows the floor and passes under a narrow spike. Bins far above it are left out, and the rest of the
# band is scaled up to stand for them.

# %%
ligo.plot_lines(hanford)
plt.show()

kept = ligo.blrms(hanford, remove_lines=True).mean() / power.mean()
kept.nsmallest(5).round(3).to_frame("share of the power that is left")

# %% [markdown]
# The marked bins are the lines. The table lists the bands that they dominate: around the mains and the
# calibration tones, the floor was a small fraction of what we had measured.
#
# ## Glitches
#
# A line is a spike in frequency. A **glitch** is a spike in time: a short burst of noise. Here is the band
# power of LIGO's other detector, in Livingston, around the merger GW170817.

# %%
livingston = ligo.load_strain("GW170817", "L1", hanford.data)
ligo.plot_glitches(ligo.blrms(livingston)["62-86"])
plt.show()

# %% [markdown]
# A glitch of a fraction of a second lifts the FFTs that contain it far above the rest. It would dominate the
# average of its whole minute. The cure is the same as for lines. In a window of 40 s around each point we
# take the median, and a robust **dispersion**,
#
# $$d = 1.4826 \times \operatorname{median} |x - \operatorname{median} x| ,$$
#
# whose factor makes it the standard deviation if the noise is Gaussian. In the simplest rule, a point that is
# more than $3d$ above the median is replaced by a straight line between its neighbours.
#
# **Exercise.** Return that threshold for the `values` of one window.


# %%
def glitch_threshold(values):
    # BEGIN SOLUTION
    median = np.median(values)
    return median + 3 * 1.4826 * np.median(np.abs(values - median))
    # END SOLUTION


exercises.glitch_threshold.check(glitch_threshold)

# %% [markdown]
# ## Hours of noise
#
# Half a minute is too short to see the noise drift, so we simulate two hours, in which we know the truth. We
# plant a bump at 47-49 Hz whose power wanders, and thirty glitches. Then we cut out five minutes, as if the
# detector had been down.

# %%
from challenge.classroom import stamp_figures

stamp_figures("simulated")
random = np.random.default_rng(0)
bump = 2e-45 * np.exp(0.7 * ligo.slow_noise(121, 1, seed=3)[:, 0])
glitches = dict(zip(random.uniform(0, 7200, 30), random.uniform(100, 600, 30), strict=True))
hours = ligo.simulate_strain(7200, bump=bump, glitches=glitches)
hours.values[5000 * 4096 : 5300 * 4096] = np.nan

# %%
figure, (top, bottom) = plt.subplots(2, figsize=(9, 6.5))
ligo.plot_lines(hours, ax=top)
band = ligo.blrms(hours, remove_lines=True)["47-49"]
ligo.plot_glitches(band, ax=bottom)
plt.show()

# %% [markdown]
# In the upper panel the bump at 48 Hz is not marked. It is wider than a line, so it stays, as it must. In the
# lower panel the tall spikes are gone, the slow swell is intact, and the gap is still a gap. Filling it would
# invent data.
#
# The simplest rule would also cut off the tail of the ordinary scatter, and so lower the average. A power is
# not Gaussian: it strays further up than down. Its cube root is nearly symmetric, so the kit applies the rule
# to that, with four dispersions in place of three.
#
# The ordinary scatter is large. A band of $B$ hertz, watched for $T$ seconds, holds about $BT$ independent
# measurements of the power, so its relative error is about $1/\sqrt{BT}$.

# %%
steady = ligo.blrms(hours, remove_lines=True, remove_glitches=True)[["88-90", "86-96", "186-286"]]
expected = 1 / np.sqrt(5 * np.array([2, 10, 100]))
pd.DataFrame({"measured scatter": steady.std() / steady.mean(), "1 / √(BT)": expected}).round(3)

# %% [markdown]
# The scatter falls as $1/\sqrt{BT}$. It is about 40% larger throughout, because fading the ends of a
# segment wastes part of its 5 s. For a narrow band, the only way to a precise value is a longer time.
#
# ## One value a minute
#
# A longer time suits us, because LIGO's other sensors are stored as **minute trends**, with one value a
# minute. We average the band power over 60 s centred on each minute, so that it is neither early nor late.

# %%
minutes = 60.0 * np.arange(121)
cleaned = ligo.average_onto(ligo.remove_glitches(band), minutes)
floor = 2 * 1.55e-23**2  # 2 Hz of the simulator's noise floor

_, ax = plt.subplots(figsize=(9, 3.5))
ax.semilogy(minutes / 60, ligo.average_onto(band, minutes), "x", color="C3", label="with glitches")
ax.plot(minutes / 60, cleaned, ".", label="without glitches")
ax.plot(minutes / 60, bump + floor, color="0.3", linewidth=1, label="planted bump + floor")
ax.set(xlabel="time (minutes)", ylabel="power at 47-49 Hz (strain²)")
ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
plt.show()

# %% [markdown]
# The dots follow the planted curve, and a minute with a glitch would have been far off. Thirty million
# samples have become about a hundred numbers, and they are the ones we wanted.
#
# For each sensor, LIGO stores the mean and the root mean square (RMS), $\sqrt{\langle x^2 \rangle}$, of every
# minute. The RMS mixes level and shaking. What we want beside the mean is the shaking alone: the standard
# deviation (SD).
#
# **Exercise.** Compute one minute's SD from two numbers, its `mean` and its `rms`.


# %%
def standard_deviation(mean, rms):
    # BEGIN SOLUTION
    return np.sqrt(rms**2 - mean**2)
    # END SOLUTION


exercises.standard_deviation.check(standard_deviation)

# %% [markdown]
# Here is a tilt sensor, sampled 16 times a second. It drifts steadily, and is shaken for ten minutes.

# %%
time = np.arange(0, 3600, 1 / 16)
shaking = np.where(np.abs(time - 2100) < 300, 3, 1)
tilt = pd.Series(time / 600 + shaking * random.normal(size=len(time)), time, name="tilt")
ligo.minute_trends(tilt).plot(style=["-", "--"], xlabel="time (s)", ylabel="tilt (µrad)", figsize=(9, 3))
plt.show()

# %% [markdown]
# The mean sees only the drift, and the SD only the shaking. Either could drive the noise, so in the next
# lesson every sensor gives us two columns.
#
# **To discuss.** Suppose that the cause of the noise acts in bursts of three seconds. What have we just done
# to the evidence, and what would you record instead?
#
# <details><summary>A model answer</summary>
#
# We may have erased it. A burst of three seconds looks like a glitch, so the cleaning removes it, and an
# average over a minute would dilute it twenty times. Keep the band power at its full rate, with the glitches
# left in. Record the times of the bursts, and ask which sensors jump at those times more often than chance
# allows.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** You halve `nperseg`, so that the bins are twice as wide. What happens to the power in a wide
# band of smooth noise?
#
# - **a.** It halves, because the band now holds half as many bins.
# - **b.** It doubles, because each bin now collects twice as much.
# - **c.** It stays the same, because it is an area under the PSD.

# %%
# BEGIN SOLUTION
wider_bins = "c"
# END SOLUTION

exercises.wider_bins.check(wider_bins)

# %% [markdown]
# **Question 2.** Why does the glitch threshold use medians, and not the mean and the standard deviation?
#
# - **a.** A loud glitch would raise those two, and so hide itself.
# - **b.** Medians are more precise when the noise is Gaussian.
# - **c.** Medians smooth the curve, so that no glitch is left in it.

# %%
# BEGIN SOLUTION
why_median = "a"
# END SOLUTION

exercises.why_median.check(why_median)

# %% [markdown]
# **Question 3.** The power in a band of 2 Hz scatters too much from point to point. What halves its relative
# scatter?
#
# - **a.** Sampling the strain four times as fast.
# - **b.** Averaging over four times as long.
# - **c.** Averaging over twice as long.

# %%
# BEGIN SOLUTION
less_scatter = "b"
# END SOLUTION

exercises.less_scatter.check(less_scatter)

# %% [markdown]
# ## Recap
#
# - Band power is the area under the PSD. Computed again and again, it turns noise into a time series.
# - Lines hide the floor in frequency, and glitches hide it in time. A running median finds both.
# - The relative scatter of a band power is about $1/\sqrt{BT}$.
# - Centred averages put it on the clock of the minute trends. Gaps stay gaps.
#
# **Further reading.** D'Onofrio and Vajente, LIGO-T1900398 (2019), whose method this is. For hours of real
# strain, download files from [GWOSC](https://gwosc.org) and pass their paths to `ligo.blrms`.
