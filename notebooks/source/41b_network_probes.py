# %% [markdown]
# # Opening a network's black box
#
# The coefficients of a linear filter can be read as a decay time. The weights of a network tell us nothing.
# But we can experiment on a network as we cannot on the Sun: give it inputs of our own making, and watch what
# it does. Can we get the physics back out that way?
#
# After this lesson you can question a model with artificial inputs, and tell when its answers are not backed
# by data.
#
# *About 45 minutes. Builds on "A small network for the ring current".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import dst, start_lesson
from challenge.dst.exercises import network_probes as exercises

start_lesson()
omni = dst.load_omni(data="auto")
lags = {"vbs": [0], "pressure": [0, 1]}
ring = dst.OutputRecurrent(dst.Network(hidden=2), lags).fit(omni, omni["dst"])
network = ring.network_
network.inputs_

# %% [markdown]
# `network` has two hidden units, and the same four inputs as in the last lesson. This time its output is Dst
# itself, not the change. One of its inputs is thus its own output of an hour ago, and such a network is
# called **output recurrent**.
#
# ## Change one input at a time
#
# We make up a table of 51 hours. In all of them the driver is off, and the pressure is steady at 3 nPa. Only
# the Dst of an hour ago differs. We ask the network for the next Dst, and subtract the old one to get the
# change.

# %%
states = np.linspace(-250, 0, 51)
steady = {"pressure(t)": 3, "pressure(t-1)": 3}
for vbs, style in [(0, "-"), (4, "--")]:
    made_up = pd.DataFrame({"dst(t-1)": states, "vbs(t)": vbs, **steady})
    plt.plot(states, network.predict(made_up) - states, style, label=f"VBs = {vbs} mV/m")
plt.axhline(0, color="0.5", linewidth=1)
plt.gca().set(xlabel="Dst (nT)", ylabel="change in the next hour (nT)")
plt.legend()
plt.show()

# %% [markdown]
# We did that twice: with the driver off, and with it held at 4 mV/m. A plot of a quantity's rate of change
# against the quantity itself is a **phase space**, and each curve in it is a **trajectory**.
#
# Read the upper curve first. With no driver, the change is positive, so Dst climbs back towards zero. The
# deeper the storm, the faster it climbs. The driver shifts the curve down. Where the lower curve crosses
# zero, gain and loss balance, and a storm stops deepening.
#
# Both are roughly straight, above all on the right. That is the leaky bucket of the lesson on filters:
#
# $$\text{change} = q\,\mathrm{VBs} - \mathrm{Dst}/\tau .$$
#
# So the slope of a trajectory gives the decay time $\tau$. We have read a physical number out of a network.
#
# **Exercise.** Write `read_trajectory(states, changes)`. Fit a line to one trajectory, and return the time
# $\tau$ in hours and the Dst at which it comes to rest. `np.polyfit(x, y, 1)` gives a line's slope and
# constant.


# %%
def read_trajectory(states, changes):
    # BEGIN SOLUTION
    slope, intercept = np.polyfit(states, changes, 1)
    return -1 / slope, -intercept / slope
    # END SOLUTION


exercises.read_trajectory.check(read_trajectory)

# %% [markdown]
# ## Where are the data?
#
# The network answered all of our questions with the same confidence. But had it ever seen hours like those?
# Let us count, for a mild storm and for a deep one.

# %%
seen = network.training_
for depth in [-30, -200]:
    near = ((seen["dst(t-1)"] - depth).abs() < 25) & (seen["vbs(t)"] < 1)
    print(f"hours with Dst within 25 nT of {depth}, and little driving: {near.sum():,}")

# %% [markdown]
# Quiet hours come in thousands, and deep storms in handfuls. An answer among many training rows is an
# **interpolation**. One far from them is an **extrapolation**, and depends on the shape of $\tanh$ more than
# on the data.
#
# `dst.plot_phase_space` makes our plot and does this count at every point. Behind the curves it draws a
# histogram of the training hours. A curve is dotted where fewer than ten of them lie near it, in all four
# inputs.

# %%
dst.plot_phase_space(ring, states, {"vbs(t)": [0, 2, 4]}, steady)
plt.show()

# %% [markdown]
# Only the right-hand part of each curve is solid. A bend in a dotted part may be physics, or may be a $\tanh$
# levelling off. The data cannot say.
#
# ## Make a storm
#
# So far we have asked about one hour at a time. To follow a whole storm, we feed each answer back in as the
# next hour's `dst(t-1)`. This is the free run of the lesson on filters, with a network in place of the
# formula.
#
# **Your turn.** Write `make_storm(network, vbs)`. `vbs` is a list with the driver of each hour. Start from a
# Dst of 0, hold the pressure at 3 nPa, and return the Dst that the network gives for each hour.
# `network.predict` takes a table like `made_up`, even of one row, and returns a Series. For one row, give
# `pd.DataFrame` a list with one dictionary in it. The check tries your function with other networks.


# %%
def make_storm(network, vbs):
    # BEGIN SOLUTION
    last_dst = 0
    storm = []
    for drive in vbs:
        hour = pd.DataFrame([{"dst(t-1)": last_dst, "vbs(t)": drive, "pressure(t)": 3, "pressure(t-1)": 3}])
        last_dst = network.predict(hour).iloc[0]
        storm.append(last_dst)
    return storm
    # END SOLUTION


exercises.make_storm.check(make_storm)

# %% [markdown]
# `dst.plot_pulse` runs that loop, and again draws dots where the data run out. We switch the driver on for
# six hours, at three strengths.

# %%
dst.plot_pulse(ring, "vbs", heights=[2, 5, 20], hours=6, fixed={"pressure": 3})
plt.show()

# %% [markdown]
# Each pulse makes Dst fall, and then recover slowly. For a linear system the three curves would be one shape
# in three sizes. The strongest is dotted for its whole fall: the network answers as readily as ever, with
# almost nothing to go on.
#
# ## Ask more than one network
#
# Does the ring current decay faster when it is driven hard? Before we believe one network's answer, we put
# the question to several. They differ only in their size and their random starting weights. `dst.sweep`
# builds the made-up table, and adds each row's `output` and its `density` of training hours.


# %%
def decay_time(model, vbs):
    answers = dst.sweep(model, {"dst(t-1)": states}, {"vbs(t)": vbs, **steady})
    backed = answers[answers["density"] >= 10]
    slope, _ = np.polyfit(backed["dst(t-1)"], backed["output"] - backed["dst(t-1)"], 1)
    return -1 / slope


# %%
times = {}
for size in [2, 4]:
    for seed in [0, 1, 2]:
        model = dst.OutputRecurrent(dst.Network(size, random_state=seed), lags).fit(omni, omni["dst"])
        times[f"{size} units, seed {seed}"] = {f"VBs = {vbs}": decay_time(model, vbs) for vbs in [0, 2, 4]}
pd.DataFrame(times).T.round(1)

# %% [markdown]
# The table gives $\tau$ in hours, with a row for each network. On simulated data every entry is near the
# true 14. On real data the small networks agree with each other, and find a slight trend. The larger ones
# disagree on how much $\tau$ changes with VBs. A result that changes with the seed tells us about the
# network, and not about the ring current.
#
# **To discuss.** An operator asks what your network predicts for a storm twice as deep as any in its training
# set. What does a sum of $\tanh$ units do out there, and what would the linear filter do?
#
# <details><summary>A model answer</summary>
#
# Far from the data every tanh levels off, so the network's output stops growing. It has a deepest possible
# Dst, and will tend to underestimate such a storm. The linear filter goes on in proportion for ever, and will
# overestimate if the real response weakens. Neither has evidence out there. Tell the operator so, and prefer
# an equation whose behaviour at extremes has a physical reason.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** One trajectory is twice as steep as another. What does that say?
#
# - **a.** Its decay time is half as long.
# - **b.** Its decay time is twice as long.
# - **c.** Its driver is twice as strong.

# %%
# BEGIN SOLUTION
steeper_line = "a"
# END SOLUTION

exercises.steeper_line.check(steeper_line)

# %% [markdown]
# **Question 2.** The network's curve is smooth and plausible at a Dst of -600 nT. Can you trust it there?
#
# - **a.** Yes, because an overfitted curve would be jagged.
# - **b.** Yes, if its error on a validation year was small.
# - **c.** No, because no training hours lie anywhere near.

# %%
# BEGIN SOLUTION
smooth_curve = "c"
# END SOLUTION

exercises.smooth_curve.check(smooth_curve)

# %% [markdown]
# **Question 3.** Six networks fit equally well, but give different decay times in strong driving. What do you
# report?
#
# - **a.** The value of the one with the lowest training error.
# - **b.** Their range, since these fits do not settle the value.
# - **c.** The value of the one that agrees best with theory.

# %%
# BEGIN SOLUTION
seeds_disagree = "b"
# END SOLUTION

exercises.seeds_disagree.check(seeds_disagree)

# %% [markdown]
# ## Recap
#
# - Read a network by feeding it artificial inputs, and changing one at a time.
# - Feed its output back in to follow a whole storm.
# - Always draw the training data with the answer. Networks extrapolate badly.
# - Believe only what several networks agree on.
#
# **Further reading.** The studies follow P. O'Brien's lecture *Linear Prediction Filters and Neural Networks*
# (UCLA, 1999). It also questions a network about local time, which you can try with `dst.load_station` and
# `dst.plot_sweep`.
