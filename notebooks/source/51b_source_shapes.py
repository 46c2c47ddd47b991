# %% [markdown]
# # One source or two?
#
# Is that blob one source or two? Is it wide, or is the detector blurrier than we thought? Each question is
# answered in the same way: fit a model, look at what it leaves over, and try a better one.
#
# After this lesson you can read a map of residuals, separate a double source, and measure the size of a wide
# one.
#
# *About 45 minutes. Builds on "Model building".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import hawc, start_lesson
from challenge.hawc.exercises import source_shapes as exercises

start_lesson()
maps = hawc.load_maps("crab", "auto")
response = hawc.load_response(maps.data)

# %% [markdown]
# ## How sharp is the detector?
#
# HAWC measures the direction of each event with some error, so even a point source looks like a blob. The
# shape of that blob is the **point spread function**, or PSF. Before we say anything about the shape of a
# source, we should check the PSF.
#
# The Crab is far smaller than the PSF, and its position is known. So we can turn the fit around: hold the
# source in place, and fit the detector. Every parameter in the kit is either **fixed** at its value or
# **free** to be fitted. We free the width of the PSF, and two offsets in the direction.

# %%
crab = hawc.PointSource(83.63, 22.02, hawc.LogParabola(), "Crab")
adjustable = hawc.load_response(maps.data)
for parameter in [adjustable.psf_scale, adjustable.ra_offset, adjustable.dec_offset]:
    parameter.free()
hawc.fit([crab], maps, adjustable)

# %% [markdown]
# A scale of one and offsets of zero would mean a perfect response. The errors show that the Crab tests the
# width to about one per cent, and the direction to a few thousandths of a degree. Using a known source in
# this way is called **calibration**.
#
# ## What a fit leaves over
#
# To learn what a method can resolve, give it a sky whose truth is known. `blend` is a simulated sky with
# something near the Crab's position. We first fit it as one point source. A source's position, `ra` and
# `dec`, is fixed until we free it.

# %%
blend = exercises.blended_sky(maps, response)
one = hawc.PointSource(83.6, 22.0, hawc.PowerLaw(), "one")
one.ra.free()
one.dec.free()
single = hawc.fit([one], blend, response)
single

# %% [markdown]
# The fit has a huge TS, and small errors. Neither tells us that the model is right. For that we look at the
# **residuals**: the counts, less what the fit expects. The kit smooths them, and shows them in standard
# deviations.

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8))
middle = hawc.DiscRegion(83.63, 22.02, 1.2).pixels(maps.nside)
hawc.plot_ts_map(hawc.ts_map(blend, response).loc[middle], ax=left)
hawc.plot_residuals(hawc.residual_map(single).loc[middle], single.sources, ax=right)
plt.show()

# %% [markdown]
# The TS map on the left shows one blob. If one source were the whole truth, the residuals on the right would
# be a random mottle, within three or four standard deviations. Instead, events are left over on both sides of
# the fitted source, and most of all on its left, at higher right ascension. The blob is longer than the PSF.
#
# **Your turn.** Fit a model that explains `blend`, and call the result `my_pair`. `hawc.fit` takes a list of
# sources, which need different names. Use the residuals to choose where they start. You must find each true
# position to within 0.05°.

# %%
# BEGIN SOLUTION
pair = [hawc.PointSource(ra, 22.0, hawc.PowerLaw(), name) for name, ra in [("A", 83.4), ("B", 83.9)]]
for source in pair:
    source.ra.free()
    source.dec.free()
my_pair = hawc.fit(pair, blend, response)
# END SOLUTION

exercises.my_pair.check(my_pair, single)

# %% [markdown]
# Two sources so close together compete for the same events. An event given to one is taken from the other, so
# the errors of their fluxes have a negative correlation. You can see it in `my_pair.correlation`.
#
# That matters when we add the fluxes up. For errors $\sigma_1$ and $\sigma_2$ with a correlation $\rho$, the
# variance of the sum is $\sigma_1^2 + \sigma_2^2 + 2 \rho\, \sigma_1 \sigma_2$.
#
# **Exercise.** Write `error_of_sum(first, second, correlation)`: the standard error of the sum of two values,
# from their standard errors and their correlation.


# %%
def error_of_sum(first, second, correlation):
    # BEGIN SOLUTION
    return np.sqrt(first**2 + second**2 + 2 * correlation * first * second)
    # END SOLUTION


exercises.error_of_sum.check(error_of_sum)

# %% [markdown]
# ## The halo of Geminga
#
# Geminga and PSR B0656+14 are nearby pulsars. The electrons that they emit spread slowly outwards, and kick
# photons up to TeV energies. The size of that glow, or **halo**, measures how fast the electrons spread. We
# search their field twice: for points, and for Gaussian blobs a degree wide.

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
# Compare the colour scales. The search for points sees only speckle, with somewhat higher values near the
# pulsars. The wide test source gathers the scattered events into a far higher TS. A search is most sensitive
# to sources of the shape that it assumes.
#
# An `ExtendedSource` has a shape as well as a spectrum. `DiffusionHalo` is the shape that spreading electrons
# make, with a sharp centre and long wings.
#
# The second halo is too faint to measure well alone. But if the electrons spread equally fast around both
# pulsars, the two halos have the same true size. Their angular radii then go inversely as their distances,
# 250 and 288 parsecs. We **link** one radius to the other, which leaves one parameter fewer to fit.

# %%
geminga = hawc.ExtendedSource(98.5, 17.76, hawc.PowerLaw(pivot=20), hawc.DiffusionHalo(radius=2), "Geminga")
neighbour = hawc.ExtendedSource(104.95, 14.24, hawc.PowerLaw(pivot=20), hawc.DiffusionHalo(radius=2), "B0656")
neighbour.morphology.radius.link(geminga.morphology.radius, 250 / 288)
halos = hawc.fit([geminga, neighbour], field, response)
halos

# %%
low, high = halos.interval("Geminga.radius")
print(f"68% interval of the radius: {low:.2f} to {high:.2f} degrees")
hawc.plot_radial_profile(hawc.radial_profile(halos, np.arange(0, 8.1, 0.5), "Geminga"))
plt.show()

# %% [markdown]
# The plot averages the excess of events in rings around Geminga, for the data and for the model. The excess
# reaches out for degrees, where the Moon's radius is a quarter of one. The model's slight rise near seven
# degrees is the other halo. The interval comes from the profile likelihood, so it need not be symmetric about
# the best value.
#
# **Exercise.** Make `blob`, a rival model of Geminga: an extended source at the same place, with a power law
# and the shape `hawc.Gaussian(sigma=1)`. The width, in degrees, is only where the fit starts. The check fits
# it beside the other halo.

# %%
# BEGIN SOLUTION
blob = hawc.ExtendedSource(98.5, 17.76, hawc.PowerLaw(pivot=20), hawc.Gaussian(sigma=1))
# END SOLUTION

exercises.blob.check(blob, halos)

# %% [markdown]
# ## A second instrument
#
# A model can also be fitted to two instruments at once. They are independent, so their likelihoods multiply,
# and their values of $\ln L$ add. That is a **joint fit**. We invent a telescope that measures the Crab at
# six energies below HAWC's, to 5% each, and simulate its points from our own best spectrum.

# %%
alone = hawc.fit([crab], maps, response)
energy = np.geomspace(0.05, 0.8, 6)
truth = alone.source().spectrum(energy)
measured = np.random.default_rng(3).normal(truth, 0.05 * truth)
telescope = hawc.FluxPoints("Crab", energy, measured, 0.05 * truth, "simulated", scale_error=0.1)

joint = hawc.joint_fit([crab], [hawc.Observation(maps, response), telescope])
pd.DataFrame({"HAWC alone": alone.table["error"], "with the simulated telescope": joint.table["error"]})

# %% [markdown]
# The table holds the errors. That of `beta`, the bend of the spectrum, shrinks most, because a bend is
# easiest to see over a wide range of energies.
#
# **To discuss.** The halos are degrees wide and far fainter than the background. What would an error of one
# part in a thousand in the background do to their radius? Try `free_background=True`. Which of the two
# answers would you publish?
#
# <details><summary>A model answer</summary>
#
# A halo covers a great many pixels, and adds very little to each. Over so wide an area, a tiny error in the
# background is as many events as the halo's wings, so it can move the radius by more than the error from
# counting. With a free background the interval is wider, and allows for that. Publish that one, unless you
# have an independent test of the background, and report how far the answer moved.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** Which of these is the best sign that a model describes a map?
#
# - **a.** Its TS is in the thousands.
# - **b.** Its residuals look like noise.
# - **c.** Its errors are very small.

# %%
# BEGIN SOLUTION
good_model = "b"
# END SOLUTION

exercises.good_model.check(good_model)

# %% [markdown]
# **Question 2.** Your response has a PSF that is narrower than the real one. How does a point source then
# look?
#
# - **a.** Wider than a point, so you may claim a size that it lacks.
# - **b.** Narrower than a point, so that its fitted size is zero.
# - **c.** Like a point, since the PSF affects only the fitted flux.

# %%
# BEGIN SOLUTION
narrow_psf = "a"
# END SOLUTION

exercises.narrow_psf.check(narrow_psf)

# %% [markdown]
# **Question 3.** Linking the two radii makes their errors smaller. What is the price?
#
# - **a.** The fit gets a higher TS than it deserves.
# - **b.** The two halos must also have the same flux.
# - **c.** The result rests on the assumption behind the link.

# %%
# BEGIN SOLUTION
linked_radii = "c"
# END SOLUTION

exercises.linked_radii.check(linked_radii)

# %% [markdown]
# ## Recap
#
# - Check the detector on a known source before you measure a shape.
# - A high TS says that something is there. The residuals say whether the model describes it.
# - Links put physics into a model, and leave fewer parameters to measure.
# - A joint fit adds the log-likelihoods of independent instruments.
#
# **Further reading.** This lesson follows the HAWC Collaboration's "A high-level analysis framework for
# HAWC". For the halos, see A. U. Abeysekara et al., "Extended gamma-ray sources around pulsars constrain the
# origin of the positron flux at Earth", *Science* 358, 911 (2017).
