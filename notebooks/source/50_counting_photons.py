# %% [markdown]
# # Counting photons
#
# HAWC is an array of water tanks on a Mexican volcano. It records the showers of particles that TeV
# gamma rays start in the air, and far more showers started by cosmic rays. No single event can be told
# from that background with certainty. So how do you discover a source, and measure its spectrum?
#
# After this lesson you can write down a Poisson likelihood, explain when a χ² fit goes wrong, turn a
# likelihood ratio into a significance, and fit the spectrum of the Crab Nebula.
#
# *About 45 minutes. Needs no earlier lesson. The likelihood that you meet here is the same idea as the
# loss function of a machine-learning model.*

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

from challenge import hawc, start_lesson
from challenge.hawc.exercises import counting_photons as exercises
from grader.figures import stamp

start_lesson()
maps = hawc.load_maps("crab", "auto")
response = hawc.load_response(maps.data)
maps

# %% [markdown]
# These are maps of a patch of sky six degrees across, cut into pixels of equal area, whose fineness is
# called `nside`. Right ascension and declination are the sky's longitude and latitude. A **transit** is one
# day's passage overhead. Events are sorted into nine **analysis bins** by how much of the array they lit
# up: higher bins hold higher energies, point more sharply, and let in less background. Each pixel has a
# count, and an expected background measured from the sky at the same declination.

# %%
ra, dec = maps.positions
figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True)
for ax, name in zip(panels, ["1", "9"], strict=True):
    dots = ax.scatter(ra, dec, c=maps.select(bins=[name]).counts[0], s=5, marker="D", linewidth=0)
    ax.set(title=f"bin {name}", xlabel="right ascension (deg)", xlim=(ra.max(), ra.min()))
    figure.colorbar(dots, label="events in a pixel")
panels[0].set_ylabel("declination (deg)")
plt.show()

# %% [markdown]
# Bin 1 has thousands of events in every pixel, and the source, in the middle, is all but lost among them.
# The background thins towards the north, where the sky passes further from overhead.
# In bin 9 most pixels are empty, and the source is a sharp spot. We need one method that is right for both.
#
# ## The Poisson likelihood
#
# Events arrive independently, so a pixel that expects $\mu$ of them records $N$ with the Poisson
# probability $\mu^N e^{-\mu} / N!$. Read as a function of the model, the probability of the data is
# called the **likelihood**. Pixels are independent too, so their logarithms add:
#
# $$\ln L = \sum_i \left( N_i \ln \mu_i - \mu_i - \ln N_i! \right).$$
#
# The best model is the one that makes $\ln L$ largest. The last term is the same for every model.
#
# **Exercise.** Write `log_likelihood(counts, expected)` for two arrays, leaving out $\ln N!$.


# %%
def log_likelihood(counts, expected):
    # BEGIN SOLUTION
    return np.sum(counts * np.log(expected) - expected)
    # END SOLUTION


exercises.log_likelihood.check(log_likelihood)

# %% [markdown]
# ## Why not χ²?
#
# The habit from the lab is to give each count the error bar $\sqrt{N}$ and minimise
# $\chi^2 = \sum (N_i - \mu)^2 / N_i$. Try it on the simplest problem: many pixels with the same unknown
# mean. The likelihood peaks at the plain average, while χ² gives an average weighted by $1/N$. An empty
# pixel would have no error at all, so we give it an error of one, as people do.

# %%
random = np.random.default_rng(0)
means = np.geomspace(0.3, 300, 25)
counts = random.poisson(means, size=(20_000, len(means)))
weighted = np.average(counts, weights=1 / np.maximum(counts, 1), axis=0)

plt.semilogx(means, counts.mean(axis=0) / means, "o-", label="Poisson likelihood")
plt.semilogx(means, weighted / means, "s--", label="χ² with errors √N")
plt.gca().set(xlabel="true mean count in a pixel", ylabel="estimate / truth")
stamp(plt.gca(), "simulated").legend()
plt.show()

# %% [markdown]
# The likelihood is right everywhere. χ² is low, because a pixel that fluctuates down gets a smaller
# error bar and so a louder voice. It loses up to about one event in each pixel: a tiny share in bin 1,
# but up to a third of all events in the high bins. More pixels do not help. This is a **bias**, not noise.
#
# There is a better Gaussian shortcut. Take each pixel's variance from its background $b_i$, which does
# not fluctuate. If a source of unit flux would add $s_i$ events, χ² is least at the flux
#
# $$\hat K = \frac{\sum_i s_i (N_i - b_i) / b_i}{\sum_i s_i^2 / b_i}.$$
#
# This is **Gaussian weighting**. It needs no search, so the kit starts every fit from it.
#
# **Exercise.** Write `gaussian_weighting(counts, background, template)`, where `template` holds the $s_i$.


# %%
def gaussian_weighting(counts, background, template):
    # BEGIN SOLUTION
    weights = template / background
    return np.sum(weights * (counts - background)) / np.sum(weights * template)
    # END SOLUTION


exercises.gaussian_weighting.check(gaussian_weighting)

# %% [markdown]
# ## Is there a source?
#
# To claim a discovery, compare the best model with a source to the **null hypothesis** of background
# alone. The **test statistic** is
#
# $$\mathrm{TS} = 2 \left( \ln L_\mathrm{source} - \ln L_\mathrm{background} \right).$$
#
# **Exercise.** Write `ts_of(counts, background, signal)`, where a source adds `signal` to each pixel.


# %%
def ts_of(counts, background, signal):
    # BEGIN SOLUTION
    return 2 * np.sum(counts * np.log(1 + signal / background) - signal)
    # END SOLUTION


exercises.ts_of.check(ts_of)

# %% [markdown]
# A free flux can only improve the fit, so even an empty sky gives some TS. How much? **Wilks' theorem**
# says that under the null hypothesis TS follows a χ² law, with one degree of freedom for each extra free
# parameter. With one, $\sqrt{\mathrm{TS}}$ is the significance in Gaussian sigmas. Let us test that, by
# simulating two thousand empty skies and fitting the flux of a source that is not there.
#
# Its spectrum is a **power law**, $K E^{-\mathrm{index}}$, with the index fixed. The detector's
# **response** turns that into the template: how many events a flux gives in each bin, and how they scatter
# around the true direction. That scatter is the **point spread function**, or PSF.

# %%
patch = maps.select(hawc.DiscRegion(83.63, 22.02, 0.7), bins=[5, 7, 9])
probe = hawc.PointSource(ra=83.63, dec=22.02, spectrum=hawc.PowerLaw(index=2.63))
probe.spectrum.index.fix()

skies = (hawc.simulate([], patch, response, seed) for seed in range(2000))
null_ts = np.array([hawc.fit([probe], sky, response).ts for sky in skies])
print("share with TS = 0:", np.mean(null_ts == 0))

# %%
levels = np.linspace(0.01, 9, 200)
ax = plt.gca()
ax.ecdf(null_ts, complementary=True, label="empty skies")
ax.plot(levels, stats.chi2.sf(levels, 1), ":", label="χ², one degree of freedom")
ax.plot(levels, stats.chi2.sf(levels, 1) / 2, "--", label="half of that")
ax.set(yscale="log", xlim=(0, 9), ylim=(5e-4, 1), xlabel="TS", ylabel="share of skies above this TS")
stamp(ax, "simulated").legend()
plt.show()

# %% [markdown]
# The skies follow *half* of the χ² law, until we run out of them on the right. A flux cannot be
# negative, so whenever the counts fluctuate down, the best flux is zero and so is TS. The other half
# obey Wilks. That is just the upper tail of a Gaussian, so $\sqrt{\mathrm{TS}}$ is still the significance.
#
# **Exercise.** Write `p_value(ts)`: the chance that an empty sky gives more than a positive `ts`.


# %%
def p_value(ts):
    # BEGIN SOLUTION
    return stats.chi2.sf(ts, 1) / 2
    # END SOLUTION


exercises.p_value.check(p_value)

# %% [markdown]
# ## Finding the Crab
#
# Now put a test source at every pixel in turn, and fit its flux.

# %%
sky = hawc.ts_map(maps, response)
hawc.plot_ts_map(sky)
plt.show()
sky.nlargest(1, "ts")

# %% [markdown]
# One peak towers over the usual threshold for a discovery, TS = 25. Its width is the detector's, not
# the nebula's. The catalogue puts the Crab at right ascension 83.63° and declination 22.02°: compare
# the brightest pixel.
#
# ## Its spectrum
#
# The bins respond to different energies, so the way in which the excess is shared among them measures
# the spectrum. We try a **log-parabola**, a power law whose slope changes with energy:
#
# $$\frac{dN}{dE} = K \left( \frac{E}{7\,\mathrm{TeV}} \right)^{-\alpha - \beta \ln (E / 7\,\mathrm{TeV})}.$$

# %%
crab = hawc.PointSource(ra=83.63, dec=22.02, spectrum=hawc.LogParabola(pivot=7), name="Crab")
curved = hawc.fit([crab], maps, response)
curved

# %% [markdown]
# The errors come from how sharply $\ln L$ falls away from its peak. HAWC published
# $K = 2.51 \times 10^{-13}$, $\alpha = 2.63$ and $\beta = 0.15$. Our response is not the one released
# with the Crab maps, and on the real data it puts the flux 11% above the paper's. (The simulated Crab
# is made equally bright.) That is several times our error bar, which knows only about counting.
#
# Is the curvature needed? A power law is the same model with $\beta = 0$, and Wilks applies to any such
# **nested** pair. The plot multiplies each spectrum by $E^2$, to take out most of its steep fall.

# %%
crab.spectrum = hawc.PowerLaw(pivot=7)
straight = hawc.fit([crab], maps, response)
gain = curved.ts - straight.ts
print(f"curvature gains {gain:.1f} in TS, which is {hawc.significance(gain):.1f} sigma")

energy = np.geomspace(1, 37, 50)
ax = hawc.plot_spectrum(curved.spectrum(energy), "log-parabola")
hawc.plot_spectrum(straight.spectrum(energy), "power law", ax=ax)
plt.show()

# %% [markdown]
# The data clearly prefer the curve. Yet the power law has the narrower band: an error band says how
# well a model's parameters are known, and nothing about whether the model is right. For that, look at
# what the fit leaves over.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4))
hawc.plot_radial_profile(hawc.radial_profile(curved, np.arange(0, 1.6, 0.08)), ax=left)
hawc.plot_residuals(hawc.residual_map(curved), curved.sources, ax=right)
plt.show()

# %% [markdown]
# On the left, the excess falls with angle much as the PSF predicts. On the right, the peak is gone.
# Chance alone leaves a mottle of up to three or four standard deviations, and simulated maps show no more.
# The real maps keep a stronger spot beside the Crab, a few per cent of its flux. A second source, or a flaw
# in the PSF of so bright a one? A residual says that the model lacks something, but not what.
#
# Where there is no source, we report an **upper limit**: the flux at which $2 \ln L$ has dropped 2.71
# below its best, for 95% confidence. Here is one, two degrees north of the Crab.

# %%
probe = hawc.PointSource(ra=83.63, dec=24.02, spectrum=hawc.PowerLaw(index=2.63), name="probe")
probe.spectrum.index.fix()
both = hawc.fit([*curved.sources, probe], maps, response)
limit = both.upper_limit("probe.K")
print(f"TS = {both.source_ts('probe'):.1f}, and K < {limit:.1e}: {limit / both['Crab.K']:.1%} of the Crab")

# %% [markdown]
# **To discuss.** The TS map tested thousands of positions, and neighbouring ones share their events.
# If the highest TS in some other field were 12, would you announce a source? How could simulation
# tell you the right threshold?
#
# ## Recap
#
# - The Poisson likelihood is right for any count. χ² with errors of $\sqrt{N}$ is biased low.
# - TS compares two nested models, and Wilks' theorem turns it into a significance.
# - At the boundary of zero flux, half of all empty skies give TS = 0.
# - A fit's errors assume its model and its response. Check the residuals, and doubt the response.
#
# **Further reading.** A. U. Abeysekara et al., "Observation of the Crab Nebula with the HAWC Gamma-Ray
# Observatory", *Astrophysical Journal* 843, 39 (2017).
