# %% [markdown]
# # Counting photons
#
# HAWC is an array of water tanks on a Mexican volcano. It records the showers of particles that TeV gamma
# rays start in the air, and far more showers started by cosmic rays. No single event can be told from that
# background with certainty. So how do you discover a source, and measure how bright it is?
#
# After this lesson you can write down a Poisson likelihood, find its best fit with a minimiser, and turn the
# result into a significance.
#
# *About 50 minutes. Needs no earlier lesson. The likelihood that you meet here is the same idea as the loss
# function of a machine-learning model.*

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize, stats

from challenge import hawc, start_lesson
from challenge.course.diagrams import sky_pixels
from challenge.hawc.exercises import counting_photons as exercises
from grader.figures import stamp

start_lesson()
sky_pixels.draw()
plt.show()

# %% [markdown]
# ## Pixels on a sphere
#
# To count events, we cut the sky into pixels. A grid of longitude and latitude would give tiny pixels near
# the poles. **HEALPix** gives every pixel the same area. It starts from the 12 large patches that are
# outlined above, and cuts each into `nside` by `nside` pixels. The dots are the pixels' centres for `nside` =
# 4.
#
# The pixels are numbered along rings, from north to south, so a map is just an array with one count for each
# pixel. HAWC uses `nside` = 1024, which makes over 12 million pixels, each 0.057° across. We load only those
# within three degrees of the Crab Nebula.

# %%
maps = hawc.load_maps("crab", "auto")
response = hawc.load_response(maps.data)
maps

# %% [markdown]
# Events are sorted into nine **analysis bins** by how much of the array they lit up, with one map for each.
# Higher bins hold higher energies, point more sharply, and let in less background. Each pixel has a count,
# and an expected background that is measured from the sky at the same declination. A **transit** is one day's
# passage overhead. Right ascension and declination are the sky's longitude and latitude.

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
# Bin 1 has thousands of events in every pixel, and the source, in the middle, is all but lost among them. The
# background thins towards the north, where the sky passes further from overhead. In bin 9 most pixels are
# empty, and the source is a sharp spot. We need one method that is right for both.
#
# ## The Poisson likelihood
#
# Events arrive independently, so a pixel that expects $\mu$ of them records $N$ with the Poisson probability
# $\mu^N e^{-\mu} / N!$. Read as a function of the model, the probability of the data is called the
# **likelihood**. Pixels are independent too, so their logarithms add:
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
# $\chi^2 = \sum (N_i - \mu)^2 / N_i$. Try it on the simplest problem: many pixels with the same unknown mean.
# The likelihood peaks at the plain average, while χ² gives an average weighted by $1/N$. An empty pixel would
# have no error at all, so we give it an error of one, as people do.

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
# The likelihood is right everywhere. χ² is too low, because a pixel that fluctuates down gets a smaller error
# bar, and so more weight. The loss is a tiny share at large counts, but up to a third of all events at small
# ones. More pixels do not help. This is a **bias**, not noise.
#
# ## Fitting a flux
#
# The brightness of a source is its **flux**, $K$. Our model is that pixel $i$ expects
#
# $$\mu_i = b_i + K s_i$$
#
# events. Here $b_i$ is the background, and $s_i$ is what a source of unit flux would add. The $s_i$ are
# called the **template**. They come from the detector's **response**, which says how many events a source
# gives in each bin, and how they scatter around its true direction.
#
# We take a small disc around the Crab, in three bins. Our unit of flux is $10^{-13}$ per TeV, cm² and second,
# at an energy of 7 TeV. We assume that the flux falls as the energy to the power -2.63.

# %%
patch = maps.select(hawc.DiscRegion(83.63, 22.02, 0.7), bins=[5, 7, 9])
unit_source = hawc.PointSource(83.63, 22.02, hawc.PowerLaw(K=1e-13, index=2.63))
template = hawc.Observation(patch, response).signal([unit_source]).ravel()
counts = patch.counts.ravel()
background = patch.background.ravel()
print(f"{len(counts)} pixels hold {counts.sum():.0f} events, with a background of {background.sum():.0f}")

# %% [markdown]
# The plainest way to fit is to try many fluxes. By custom we draw $-2 \ln L$, so that the best fit is the
# lowest point. `stats.poisson.logpmf` gives each pixel's term of $\ln L$.

# %%
fluxes = np.linspace(0, 4, 81)
costs = np.array([-2 * stats.poisson.logpmf(counts, background + K * template).sum() for K in fluxes])
plt.plot(fluxes, costs - costs.min())
plt.gca().set(
    xlabel="flux K", ylabel="-2 ln L, above its lowest value", title=f"best K: {fluxes[costs.argmin()]:.2f}"
)
plt.show()

# %% [markdown]
# The curve has one clear minimum, and no flux at all is thousands of units worse. A grid is slow and coarse,
# though. A **minimiser** walks to the bottom of a function in a few steps. You give it the function, and the
# range to search. Here it finds the lowest point of a parabola.

# %%
found = optimize.minimize_scalar(lambda x: (x - 3) ** 2 + 1, bounds=(0, 10))
print(f"lowest at x = {found.x:.3f}, where the function is {found.fun:.3f}")

# %% [markdown]
# **Your turn.** Write `best_flux(counts, background, template)`, which returns the flux with the highest
# Poisson likelihood. A flux cannot be negative, and here it is never above 100. The check tries new skies,
# faint and bright, and wants the answer to within 0.002.


# %%
def best_flux(counts, background, template):
    # BEGIN SOLUTION
    def cost(flux):
        return -2 * log_likelihood(counts, background + flux * template)

    return optimize.minimize_scalar(cost, bounds=(0, 100)).x
    # END SOLUTION


exercises.best_flux.check(best_flux)

# %% [markdown]
# `hawc.fit` is the fast version, for any number of parameters. It should agree with your
# `best_flux(counts, background, template)`, apart from the unit.

# %%
unit_source.spectrum.index.fix()
hawc.fit([unit_source], patch, response)

# %% [markdown]
# The kit starts its search from a shortcut. It is a χ² fit that takes each pixel's variance from the
# background, which does not fluctuate, and so has no bias. It is called **Gaussian weighting**, and needs no
# search:
#
# $$\hat K = \frac{\sum_i s_i (N_i - b_i) / b_i}{\sum_i s_i^2 / b_i}.$$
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
# To claim a discovery, compare the best model with a source to the **null hypothesis** of background alone.
# The **test statistic** is
#
# $$\mathrm{TS} = 2 \left( \ln L_\mathrm{source} - \ln L_\mathrm{background} \right).$$
#
# It is how far our curve drops between $K = 0$ and its minimum.
#
# **Exercise.** Write `ts_of(counts, background, signal)`, where a source adds `signal` to each pixel.


# %%
def ts_of(counts, background, signal):
    # BEGIN SOLUTION
    return 2 * np.sum(counts * np.log(1 + signal / background) - signal)
    # END SOLUTION


exercises.ts_of.check(ts_of)

# %% [markdown]
# A free flux can only improve the fit, so even an empty sky gives some TS. How much? **Wilks' theorem** says
# that under the null hypothesis TS follows a χ² law, with one degree of freedom for each extra free
# parameter. With one, $\sqrt{\mathrm{TS}}$ is the significance in Gaussian sigmas. Let us test that. We draw
# two thousand skies from the background alone, and fit a source that is not there.

# %%
skies = (hawc.simulate([], patch, response, seed) for seed in range(2000))
null_ts = np.array([hawc.fit([unit_source], sky, response).ts for sky in skies])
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
# The skies follow *half* of the χ² law, until we run out of them on the right. A flux cannot be negative, so
# whenever the counts fluctuate down, the best flux is zero and so is TS. The other half obey Wilks. That is
# just the upper tail of a Gaussian, so $\sqrt{\mathrm{TS}}$ is still the significance.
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
# One peak towers over the usual threshold for a discovery, TS = 25. Its width is the detector's, not the
# nebula's. The catalogue puts the Crab at right ascension 83.63° and declination 22.02°: compare the pixel in
# the table, which has the highest TS.
#
# **To discuss.** The TS map tested thousands of positions, and neighbouring ones share their events. If the
# highest TS in some other field were 12, would you announce a source? How could simulation tell you the right
# threshold?
#
# <details><summary>A model answer</summary>
#
# No. At one place chosen in advance, TS = 12 happens by chance once in about 4,000 tries. But the map makes
# hundreds of independent tries or more, so such a peak somewhere is no surprise. Simulate many empty skies,
# make the whole map for each, and keep its highest TS. The share of those above 12 is the true chance of a
# false alarm.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** What does HEALPix give that a grid of longitude and latitude does not?
#
# - **a.** Pixels that all have the same shape.
# - **b.** Pixels that all have the same area.
# - **c.** Pixels that all have the same count.

# %%
# BEGIN SOLUTION
why_healpix = "b"
# END SOLUTION

exercises.why_healpix.check(why_healpix)

# %% [markdown]
# **Question 2.** Most pixels in bin 9 are empty. What should a fit do with them?
#
# - **a.** Drop them, since the logarithm of zero is undefined.
# - **b.** Drop them, since they say nothing about the flux.
# - **c.** Keep them, since they count against a high flux.

# %%
# BEGIN SOLUTION
empty_pixels = "c"
# END SOLUTION

exercises.empty_pixels.check(empty_pixels)

# %% [markdown]
# **Question 3.** A source at a place chosen in advance has TS = 9. What does that mean?
#
# - **a.** Background alone gives so high a TS once in about 740 tries.
# - **b.** The chance that the source is not real is about 1 in 740.
# - **c.** The source is nine standard deviations above the background.

# %%
# BEGIN SOLUTION
meaning_of_ts = "a"
# END SOLUTION

exercises.meaning_of_ts.check(meaning_of_ts)

# %% [markdown]
# ## Recap
#
# - HEALPix cuts the sky into pixels of equal area.
# - The Poisson likelihood is right for any count. χ² with errors of $\sqrt{N}$ is biased low.
# - To fit, write $-2 \ln L$ as a function of the parameters, and minimise it.
# - TS compares the fit with the background alone, and Wilks' theorem turns it into a significance.
#
# **Further reading.** This lesson follows the HAWC Collaboration's "A high-level analysis framework for
# HAWC". For the Crab, see A. U. Abeysekara et al., *Astrophysical Journal* 843, 39 (2017).
