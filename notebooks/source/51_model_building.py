# %% [markdown]
# # Model building
#
# Is that blob one source or two? Is it wide, or is the detector blurrier than we thought? Is the faint
# glow around a pulsar real, or a slightly wrong background? Each question is answered in the same way:
# write both possibilities as models, and let the likelihood compare them.
#
# After this lesson you can profile out nuisance parameters, separate a double source, measure the
# halo of Geminga, calibrate a detector on the sky, and combine two instruments in one fit.
#
# *About 45 minutes. Builds on "Counting photons".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import hawc, start_lesson
from challenge.hawc.exercises import model_building as exercises

start_lesson()
maps = hawc.load_maps("crab", "auto")
response = hawc.load_response(maps.data)
crab = hawc.PointSource(ra=83.63, dec=22.02, spectrum=hawc.LogParabola(pivot=7), name="Crab")
alone = hawc.fit([crab], maps, response)
alone

# %% [markdown]
# ## Nuisance parameters
#
# That fit takes the background as exact. To admit doubt, multiply each bin's background by a free
# factor. We do not care about these nine numbers, but we cannot ignore them: they are **nuisance
# parameters**. For every trial of the source's parameters, an inner loop sets them to their best values.
# What is left depends on the source alone, and is called the **profile likelihood**.
#
# **Exercise.** With no source, a bin expects $a\,b_i$ events in pixel $i$. Set the derivative of
# $\sum_i (N_i \ln a b_i - a b_i)$ to zero, and write `best_normalisation(counts, background)`.


# %%
def best_normalisation(counts, background):
    # BEGIN SOLUTION
    return counts.sum() / background.sum()
    # END SOLUTION


exercises.best_normalisation.check(best_normalisation)

# %% [markdown]
# The price of the doubt depends on how much empty sky there is to measure the background from. We
# make it steep, by keeping only the half degree around the Crab.

# %%
close_up = maps.select(hawc.DiscRegion(83.63, 22.02, 0.5))
fluxes = np.linspace(2.2e-13, 3.3e-13, 45)
for label, free, style in [("background fixed", False, "-"), ("background profiled", True, "--")]:
    result = hawc.fit([crab], close_up, response, free_background=free)
    rise = result.profile("K", fluxes)
    plt.plot(fluxes / 1e-13, rise, style, label=f"{label}: ± {result.error('K') / 1e-13:.3f}")
plt.axhline(1, color="0.6", linewidth=0.8)
plt.gca().set(xlabel="K (10⁻¹³ / TeV / cm² / s)", ylabel="rise in −2 ln L", ylim=(0, 9))
plt.legend(loc="upper center", framealpha=1)
plt.show()

# %% [markdown]
# Each curve crosses the grey line at the ends of its 68% interval. The profiled one is wider, because a
# brighter source can be traded for a lower background. Its minimum can move, too: on real data by more
# than the fixed curve's error. In so small a disc, any fault in the PSF's tail can pass for background. Such
# a shift warns that the small error holds only if the background and the PSF are both exactly right.
#
# ## One source or two?
#
# To learn what a method can resolve, give it a sky whose truth you know. We simulate two sources a
# quarter of a degree apart, and first fit them as one. Any parameter can be freed, fixed, bounded or linked.


# %%
def source(name, ra, K=1e-13):
    made = hawc.PointSource(ra, 22.02, hawc.PowerLaw(K, index=2.5), name)
    made.ra.free()
    made.dec.free()
    return made


blend = hawc.simulate([source("A", 83.5, 6e-14), source("B", 83.77, 4e-14)], maps, response, seed=1)
single = hawc.fit([source("one", 83.6)], blend, response)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8))
middle = hawc.DiscRegion(83.63, 22.02, 1.2).pixels(maps.nside)
hawc.plot_ts_map(hawc.ts_map(blend, response).loc[middle], ax=left)
hawc.plot_residuals(hawc.residual_map(single).loc[middle], single.sources, ax=right)
plt.show()

# %% [markdown]
# The TS map shows one blob. The residuals give it away: events are left over at its sides, most of
# all to the east (left), where the fainter source lies. Now fit two sources. They are hard to tell apart,
# so we help by **linking** their spectral indices.

# %%
first, second = source("A", 83.4), source("B", 83.9)
second.spectrum.index.link(first.spectrum.index)
double = hawc.fit([first, second], blend, response)
print(f"the second source gains {double.ts - single.ts:.1f} in TS")
print(f"the fluxes have a correlation of {double.correlation.loc['A.K', 'B.K']:.2f}")
double

# %% [markdown]
# Compare the positions and fluxes with the truth above. The gain is large, but do not hand it to Wilks:
# under the null hypothesis the second source has no position, which breaks the theorem's conditions. A
# marginal case would need simulation. The fluxes are anticorrelated, since an event given to one source
# is taken from the other.
#
# **Exercise.** Write `error_of_sum(first, second, correlation)`: the standard error of the sum of two
# values, from their standard errors and their correlation.


# %%
def error_of_sum(first, second, correlation):
    # BEGIN SOLUTION
    return np.sqrt(first**2 + second**2 + 2 * correlation * first * second)
    # END SOLUTION


exercises.error_of_sum.check(error_of_sum)

# %% [markdown]
# ## The halo of Geminga
#
# Geminga and PSR B0656+14 are nearby pulsars. The electrons that they emit diffuse outwards, and kick
# background photons up to TeV energies. The size of that glow measures how fast cosmic rays diffuse.
# Search their field twice: for points, and for Gaussian blobs a degree wide.

# %%
field = hawc.load_maps("geminga", maps.data)
pulsars = {"Geminga": (98.5, 17.76), "B0656": (104.95, 14.24)}
points = [hawc.PointSource(*place, hawc.PowerLaw(pivot=20), name) for name, place in pulsars.items()]

figure, panels = plt.subplots(1, 2, figsize=(10, 3.8))
for ax, sigma in zip(panels, [0, 1], strict=True):
    hawc.plot_ts_map(hawc.ts_map(field, response, hawc.PowerLaw(index=2.3), sigma=sigma), points, ax=ax)
    ax.set_title(f"test source of width {sigma}°")
plt.show()

# %% [markdown]
# Compare the colour scales. The search for points sees speckle, somewhat brighter near the pulsars. The
# wide template gathers the scattered events into a far higher TS: you find what your model is shaped to find.
#
# A diffusion halo has a sharp centre and long wings, and its radius depends on energy. If electrons
# diffuse equally fast around both pulsars, the two halos have the same true size, and their angular
# radii go inversely as their distances, 250 and 288 parsecs. That is another link.

# %%
geminga, neighbour = (
    hawc.ExtendedSource(*place, hawc.PowerLaw(pivot=20), hawc.DiffusionHalo(radius=2), name)
    for name, place in pulsars.items()
)
neighbour.morphology.radius.link(geminga.morphology.radius, 250 / 288)
halos = hawc.fit([geminga, neighbour], field, response)
halos

# %%
low, high = halos.interval("Geminga.radius")
print(f"68% interval of the radius: {low:.2f} to {high:.2f} degrees")
hawc.plot_radial_profile(hawc.radial_profile(halos, np.arange(0, 8.1, 0.5), "Geminga"))
plt.show()

# %% [markdown]
# The excess reaches out for degrees, where the Moon's radius is a quarter of one. The model's slight rise
# near seven degrees is the other halo. The profile interval follows the likelihood itself, so unlike the
# standard error it need not be symmetric.
#
# **Exercise.** Make `blob`, a rival model of Geminga: an extended source at the same place, with a power
# law and the shape `hawc.Gaussian(sigma=1)`. The width, in degrees, is only where the fit starts. The check
# fits it beside the other halo.

# %%
# BEGIN SOLUTION
blob = hawc.ExtendedSource(98.5, 17.76, hawc.PowerLaw(pivot=20), hawc.Gaussian(sigma=1))
# END SOLUTION

exercises.blob.check(blob, halos)

# %% [markdown]
# ## Calibrating the detector
#
# Every size that we measure leans on the PSF, which comes from a simulation of the detector. The Crab
# is far smaller than the PSF and its position is known, so we can turn the fit around: hold the source
# in place, and free the width of the PSF and the pointing.

# %%
adjustable = hawc.load_response(maps.data)
for parameter in [adjustable.psf_scale, adjustable.ra_offset, adjustable.dec_offset]:
    parameter.free()
hawc.fit([crab], maps, adjustable)

# %% [markdown]
# A scale of one and offsets of zero would mean a perfect response. The Crab tests the width to about
# one per cent, and the pointing to a few thousandths of a degree, far less than a pixel. That is finer
# than the two decimals of the position that we gave it. Had we freed that position too, the fit could
# not tell it from the pointing, and would fail and say so.
#
# ## A joint fit
#
# Independent instruments multiply their likelihoods, so their $\ln L$ add. Each keeps its own nuisance
# parameters in its own inner loop, and they share only the source. We invent a telescope that works at
# lower energies than HAWC, and simulate its flux points from our own best spectrum. Its errors are 5%
# on each point, and 10% on its overall scale.

# %%
energy = np.geomspace(0.05, 0.8, 6)
truth = alone.source().spectrum(energy)
measured = np.random.default_rng(3).normal(truth, 0.05 * truth)
telescope = hawc.FluxPoints("Crab", energy, measured, 0.05 * truth, "simulated", scale_error=0.1)

joint = hawc.joint_fit([crab], [hawc.Observation(maps, response), telescope])
pd.DataFrame({"HAWC alone": alone.table["error"], "with the simulated telescope": joint.table["error"]})

# %%
wide = np.geomspace(0.04, 50, 60)
ax = hawc.plot_spectrum(alone.spectrum(wide), "HAWC alone")
hawc.plot_spectrum(joint.spectrum(wide), "joint", ax=ax)
ax.errorbar(energy, energy**2 * measured, energy**2 * 0.05 * truth, fmt="ko", ms=4, label="telescope")
ax.legend()
plt.show()

# %% [markdown]
# Below a TeV, HAWC's band is an extrapolation, and fans out. Six points there pin it down. In the table of
# errors, the long lever arm helps the curvature most.
#
# Astronomers use the same sum of likelihoods, in the 3ML framework,
# to combine whole observatories. The kit has a plugin for it.
#
# **To discuss.** The halos are degrees wide and far fainter than the background. What would an error of
# one part in a thousand in the background do to their radius? Try `free_background=True`. Which of the
# two answers would you publish?
#
# ## Recap
#
# - Profile what you are unsure of. The interval widens to an honest size.
# - Residuals show what a model lacks, and simulation shows what a fit can resolve.
# - Links put physics into a model, and leave fewer parameters to measure.
# - A known source calibrates the detector, and a joint fit is a sum of log-likelihoods.
#
# **Further reading.** A. U. Abeysekara et al., "Extended gamma-ray sources around pulsars constrain the
# origin of the positron flux at Earth", *Science* 358, 911 (2017).
