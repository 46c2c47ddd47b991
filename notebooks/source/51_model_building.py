# %% [markdown]
# # Model building
#
# How bright is the Crab Nebula at each energy, and how sure can we be? The answer is a model with several
# parameters. When one of them is uncertain, it makes the others uncertain too, and an honest error bar must
# allow for that.
#
# After this lesson you can fit a model of your own to HAWC's maps, and get an error bar from a profile
# likelihood.
#
# *About 45 minutes. Builds on "Counting photons".*

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize

from challenge import hawc, start_lesson
from challenge.hawc.exercises import model_building as exercises

start_lesson()
maps = hawc.load_maps("crab", "auto")
response = hawc.load_response(maps.data)
patch = maps.select(hawc.DiscRegion(83.63, 22.02, 0.7), bins=[7, 8, 9])

# %% [markdown]
# ## Two parameters
#
# The flux at each energy $E$ is called the **spectrum**. The simplest is a **power law**,
#
# $$\frac{dN}{dE} = K \left( \frac{E}{7\,\mathrm{TeV}} \right)^{-\mathrm{index}}.$$
#
# In the last lesson we assumed the index. Now we fit it too. We can, because the analysis bins respond to
# different energies: a larger index puts fewer events in the high bins. To keep things small, we start with a
# disc around the Crab, in the three highest bins.
#
# The recipe is the same as before. Work out the counts that the model expects, and from them the **cost**,
# $-2 \ln L$. As before, $K$ is in units of $10^{-13}$.

# %%
observation = hawc.Observation(patch, response)
crab = hawc.PointSource(83.63, 22.02, hawc.PowerLaw(), "Crab")


def cost(K, index):
    crab.spectrum.K = K * 1e-13
    crab.spectrum.index = index
    expected = observation.expected([crab])
    return -2 * np.sum(patch.counts * np.log(expected) - expected)


# %% [markdown]
# `optimize.minimize` searches over several parameters at once, from a first guess. We also compute the cost
# on a grid around the best fit, to draw it as a map.

# %%
best = optimize.minimize(lambda values: cost(*values), [2, 2.5], method="Nelder-Mead")
best_K, best_index = best.x
print(f"K = {best_K:.3f}, index = {best_index:.3f}")

fluxes = best_K + np.linspace(-0.8, 0.8, 41)
indices = best_index + np.linspace(-0.3, 0.3, 121)
rise = np.array([[cost(K, index) - best.fun for K in fluxes] for index in indices])

# %%
plt.clabel(plt.contour(fluxes, indices, rise, levels=[1, 4, 9], colors="0.5"))
plt.axhline(best_index, linestyle="--", label="index held at its best value")
plt.plot(fluxes, indices[rise.argmin(axis=0)], "C1", label="best index for each K")
plt.gca().set(xlabel="K", ylabel="index", title="Rise of the cost above its minimum")
plt.legend()
plt.show()

# %% [markdown]
# The cost is a valley, and the valley is tilted. A higher $K$ with a larger index fits almost as well as the
# best fit does. The two parameters are **correlated**: one can make up for the other.
#
# ## The profile likelihood
#
# The error bar of $K$ reaches to where the cost has risen by 1. That range holds the true value in 68% of
# experiments. But along which path should we measure the rise?
#
# Along the dashed line, we pretend that we know the index exactly. Along the solid line, we let the index
# take its best value for each $K$. The cost along the solid line is the **profile likelihood**. In our grid,
# it is the lowest value in each column.

# %%
plt.plot(fluxes, [cost(K, best_index) - best.fun for K in fluxes], "--", label="index held")
plt.plot(fluxes, rise.min(axis=0), label="index fitted again: the profile")
plt.axhline(1, color="0.5", linewidth=1)
plt.gca().set(xlabel="K", ylabel="rise of the cost", ylim=(0, 9))
plt.legend()
plt.show()

# %% [markdown]
# Each curve crosses the level line at the ends of its error bar. The profile is wider, and it is the honest
# one, because we do not know the index. A parameter that we must fit, but are not asking about, is called a
# **nuisance parameter**.
#
# A grid becomes too slow when there are many parameters. The usual way is to call a minimiser for each value
# of the parameter that we want.
#
# **Your turn.** Write `profile(cost, values, start)`. `cost(wanted, nuisance)` is a function of two numbers.
# For each of `values` of the first, find the lowest cost over the second, for which `start` is a first guess.
# Return those costs, less the smallest of them. The check tries costs whose profiles it knows.


# %%
def profile(cost, values, start):
    # BEGIN SOLUTION
    def lowest(value):
        return optimize.minimize(lambda other: cost(value, other[0]), [start], method="Nelder-Mead").fun

    costs = np.array([lowest(value) for value in values])
    return costs - costs.min()
    # END SOLUTION


exercises.profile.check(profile)

# %% [markdown]
# `hawc.fit` does all of this quickly, for any model. Its result has a `profile` method, and `interval` finds
# where the profile has risen by 1. Compare that interval with the figure.

# %%
small = hawc.fit([crab], patch, response)
low, high = small.interval("K")
print(f"K lies between {low / 1e-13:.2f} and {high / 1e-13:.2f}")

# %% [markdown]
# ## The background as a nuisance
#
# So far we took the background as exact. To admit some doubt, we multiply each bin's background by a free
# factor $a$, and treat those factors as nuisance parameters. With no source, the best factor has a simple
# formula.
#
# **Exercise.** A bin expects $a\,b_i$ events in pixel $i$. Set the derivative of
# $\sum_i (N_i \ln a b_i - a b_i)$ to zero, and write `best_normalisation(counts, background)`, which returns
# $a$.


# %%
def best_normalisation(counts, background):
    # BEGIN SOLUTION
    return counts.sum() / background.sum()
    # END SOLUTION


exercises.best_normalisation.check(best_normalisation)

# %%
for free in [False, True]:
    result = hawc.fit([crab], patch, response, free_background=free)
    print(f"free background {free}: K = {result['K'] / 1e-13:.3f} ± {result.error('K') / 1e-13:.3f}")

# %% [markdown]
# The error grows, and the best value can move, because a brighter source can now be traded for a lower
# background.
#
# ## A model of your own
#
# Every error bar so far assumes that the spectrum is a power law. Is it? To try another shape, write it as a
# function of the energy in TeV and of your own parameters. `hawc.FunctionSpectrum` multiplies it by $K$, and
# takes a first guess for each parameter. Here is the power law again, made in that way and fitted to the
# whole map.


# %%
def power_law(energy, index):
    return (energy / 7) ** -index


spectrum = hawc.FunctionSpectrum(power_law, K=1e-13, index=2.5)
straight = hawc.fit([hawc.PointSource(83.63, 22.02, spectrum, "Crab")], maps, response)
straight

# %% [markdown]
# **Your turn.** No source can accelerate particles without limit, so the spectrum should bend down at high
# energies. Invent a shape that can, with at most three parameters besides $K$. Fit it to `maps`, and call the
# result `my_fit`. Its TS should beat the power law's by at least 80.


# %%
# BEGIN SOLUTION
def bending(energy, index, bend):
    return (energy / 7) ** (-index - bend * np.log(energy / 7))


spectrum = hawc.FunctionSpectrum(bending, K=1e-13, index=2.5, bend=0.1)
my_fit = hawc.fit([hawc.PointSource(83.63, 22.02, spectrum, "Crab")], maps, response)
# END SOLUTION

exercises.my_fit.check(my_fit, straight)

# %% [markdown]
# HAWC's own choice is a **log-parabola**: a power law whose index grows with the logarithm of the energy. We
# draw it beside the power law, each with its error band. The plot multiplies the flux by $E^2$, to take out
# most of its steep fall.

# %%
curved = hawc.fit([hawc.PointSource(83.63, 22.02, hawc.LogParabola(), "Crab")], maps, response)
energy = np.geomspace(1, 37, 50)
ax = hawc.plot_spectrum(curved.spectrum(energy), f"log-parabola: TS = {curved.ts:.0f}")
hawc.plot_spectrum(straight.spectrum(energy), f"power law: TS = {straight.ts:.0f}", ax=ax)
plt.show()

# %% [markdown]
# The data clearly prefer the curve. Yet both bands are hardly wider than a line, and at most energies they do
# not overlap. An error band says how well a model's parameters are known. It says nothing about whether the
# model is right.
#
# **To discuss.** HAWC published $K = 2.51$, in our units, for the log-parabola. Look at `curved`: our value
# is about 11% higher, which is several times its error. Our response is not the one that was released with
# the maps. What is missing from our error bar, and how could you put it in?
#
# <details><summary>A model answer</summary>
#
# The error bar knows only about the randomness of the counts. It takes the response as exact, but a response
# that expects 11% too few events makes the flux 11% too high. Add a nuisance parameter that scales the
# response. The maps cannot tell it from $K$, so add a term to the cost that says how well it is known, such
# as $((\text{scale} - 1) / 0.1)^2$. The profile of $K$ then includes that doubt. (The simulated Crab is made
# as bright as our real fit.)
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** How does the error bar from a profile compare with the one found with the nuisance parameter
# held at its best value?
#
# - **a.** It is narrower, because more parameters give a better fit.
# - **b.** It is at least as wide, because the cost can only rise more slowly.
# - **c.** It is the same, because both curves have the same minimum.

# %%
# BEGIN SOLUTION
profile_width = "b"
# END SOLUTION

exercises.profile_width.check(profile_width)

# %% [markdown]
# **Question 2.** One model gives a narrower error band than another. What does that show?
#
# - **a.** That its parameters are better pinned down, if it is right.
# - **b.** That it describes the data better than the other one does.
# - **c.** That the true spectrum is more likely to lie inside its band.

# %%
# BEGIN SOLUTION
narrow_band = "a"
# END SOLUTION

exercises.narrow_band.check(narrow_band)

# %% [markdown]
# **Question 3.** You add one parameter to a model, and TS rises by 1. Should you keep it?
#
# - **a.** Yes, because the likelihood of the data has gone up.
# - **b.** Yes, because a rise of 1 marks a significant change.
# - **c.** No, because a useless parameter gains about that much.

# %%
# BEGIN SOLUTION
extra_parameter = "c"
# END SOLUTION

exercises.extra_parameter.check(extra_parameter)

# %% [markdown]
# ## Recap
#
# - A model turns parameters into expected counts. A fit minimises $-2 \ln L$ over all of them.
# - To profile a parameter, fit the others again at each of its values. Its error bar ends where the cost has
#   risen by 1.
# - An error bar assumes its model. Compare rival models by their TS.
#
# **Further reading.** This lesson follows the HAWC Collaboration's "A high-level analysis framework for
# HAWC". The Crab's spectrum is from A. U. Abeysekara et al., *Astrophysical Journal* 843, 39 (2017).
