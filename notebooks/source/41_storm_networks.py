# %% [markdown]
# # Opening a network's black box
#
# A linear filter is easy to read, but must treat a great storm as a scaled-up small one. A network need
# not. If we train one on the ring current, can we get the physics back out of it?
#
# After this lesson you can train a small network in a fraction of a second, choose its size, question it
# with artificial inputs, and see where its answers stop being backed by data.
#
# *About 50 minutes. Builds on "Linear filters and the ring current" and "A neural network in Keras".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import dst, start_lesson
from challenge.dst.exercises import storm_networks as exercises

start_lesson()
station = dst.load_station(data="auto")
omni = station[station.index.year.isin(dst.TRAINING_YEARS)]

# %% [markdown]
# Our network has one layer of hidden units, and a plain weighted sum as its output:
#
# $$y = v \cdot \tanh(W x + b) + c.$$
#
# Its four inputs are Dst an hour ago, VBs, and the pressure of this hour and the last. It uses the same
# hour's solar wind, so it is a model of the dynamics and not a forecast. A network is only as good as the
# data near the point where we ask it, so we look at the inputs first.

# %%
lags = {"vbs": [0], "pressure": [0, 1]}
inputs = dst.lagged(omni, {"dst": [1], **lags})

figure, axes = plt.subplots(1, 3, figsize=(10, 2.8), sharey=True)
for ax, name, unit in zip(axes, ["dst(t-1)", "vbs(t)", "pressure(t)"], ["nT", "mV/m", "nPa"], strict=True):
    ax.hist(inputs[name].dropna(), bins=50, log=True)
    ax.set_xlabel(f"{name} ({unit})")
axes[0].set_ylabel("hours")
plt.show()

# %% [markdown]
# Note the logarithmic scale. Quiet hours come in thousands, and the storms that we care about in handfuls.
#
# ## Two ways downhill
#
# **Gradient descent** moves the weights $w$ against the gradient of the squared error $E$, at a learning rate
# $\eta$. **Momentum** $m$ adds a share of the previous step, which builds up speed along a narrow valley:
#
# $$\Delta w_s = -\eta\,\nabla E + m\,\Delta w_{s-1}.$$
#
# **Levenberg-Marquardt** (LM) uses the curvature too. Let $e$ be the errors, and $J$ the derivative of each
# row's output by each weight. It solves
#
# $$(J^T J + \mu I)\,\Delta w = -J^T e.$$
#
# With no **damping** $\mu$, this jumps to the minimum of the linearised network. With a large one it is a
# short step of gradient descent. LM raises $\mu$ until a step lowers the error, and then relaxes it.

# %%
trainers = {
    "gradient descent": dst.Network(solver="gd", momentum=0, max_iter=500, starts=1),
    "with momentum": dst.Network(solver="gd", momentum=0.9, max_iter=500, starts=1),
    "Levenberg-Marquardt": dst.Network(solver="lm", starts=1),
}
for (name, network), style in zip(trainers.items(), [":", "--", "-"], strict=True):
    curve = network.fit(inputs, omni["dst"]).curve_
    plt.loglog(np.arange(1, len(curve)), curve[1:], style, label=name)
plt.gca().set(xlabel="step", ylabel="RMS training error (nT)")
plt.legend()
plt.show()

# %% [markdown]
# LM gets further in tens of steps than the others do in hundreds. Each step solves a system with one row per
# weight, so it suits dozens of weights, and not the millions of an image network.
#
# **Exercise.** Write one LM step. `jacobian` has a row for each sample and a column for each weight, and
# `errors` is the output minus the target. Return $\Delta w$.


# %%
def lm_step(jacobian, errors, damping):
    # BEGIN SOLUTION
    curvature = jacobian.T @ jacobian + damping * np.eye(jacobian.shape[1])
    return np.linalg.solve(curvature, -jacobian.T @ errors)
    # END SOLUTION


exercises.lm_step.check(lm_step)

# %% [markdown]
# ## Not too clever
#
# Three habits guard against overfitting. First, have at least ten samples for each weight. Second, train
# from five random starts, and keep the one that does best on **held-out** rows. `Network` holds out the last
# quarter: neighbouring hours are so alike that a random quarter would be no test. Third, **starve** the
# hidden layer, by removing units until the fit suffers. We try that on 25 days, and on three years.

# %%
import warnings

starved = {}
with warnings.catch_warnings(action="ignore", category=dst.FewSamples):  # we break the rule on purpose
    for name, hours in {"25 days": 600, "three years": len(omni)}.items():
        starved[name] = dst.starve(dst.Network(), inputs[:hours], omni["dst"][:hours], sizes=[8, 4, 2, 1])
pd.concat(starved).round(2)

# %% [markdown]
# The errors are in nT. In both halves, more units lower the training error. With 25 days, the held-out error
# rises at the same time, and is worst where there are under ten samples for each weight. With three years
# the extra units do no such harm, but beyond two they gain next to nothing. We keep two.
#
# Is a network needed at all? The linear filter of the last lesson can take the same test. It has no bends,
# but physics has told it to use $\sqrt{P}$.

# %%
hidden = 2
with_root, cut = omni.assign(root_p=np.sqrt(omni["pressure"])), len(omni) * 3 // 4
arma = dst.LinearFilter(ar=1, ma={"vbs": [0], "root_p": [0, 1]}).fit(with_root[:cut], omni["dst"][:cut])
misses = (arma.predict(with_root, omni["dst"]) - omni["dst"])[cut:]
print(f"held-out error of the linear filter: {np.sqrt((misses**2).mean()):.2f} nT")

# %% [markdown]
# Five coefficients do at least as well as any of the networks. From one hour to the next the ring current is
# nearly linear, and a network can only rediscover that. Always run this test before you trust a larger model.
#
# **Exercise.** By the rule of ten, how many hidden units can `rows` samples of `inputs` inputs support? Write
# `most_units`, which returns a whole number. Count the biases too.


# %%
def most_units(rows, inputs):
    # BEGIN SOLUTION
    return (rows // 10 - 1) // (inputs + 2)
    # END SOLUTION


exercises.most_units.check(most_units)

# %% [markdown]
# One input is the output of an hour ago, which makes the network **output recurrent**. In training it gets
# the measured value, so the loop is only implicit and LM still applies. Later we will close the loop.

# %%
ring = dst.OutputRecurrent(dst.Network(hidden), lags).fit(omni, omni["dst"])
ring.network_.starts_.round(2)

# %% [markdown]
# Those are the five starts, with their errors in nT. They differ only in their first random weights.
#
# ## Phase space
#
# The weights tell us nothing, so we experiment on the network as we cannot on the Sun. A plot of a quantity's
# rate of change against the quantity itself is a **phase space**. Under a steady driver, a storm moves along
# one curve in it, its **trajectory**. We hold the pressure at 3 nPa, sweep Dst, and draw the trajectory for
# several values of VBs. The grey cells count the training hours. A curve is dotted where fewer than ten of
# them lie near it, in all four inputs.

# %%
steady = {"pressure(t)": 3, "pressure(t-1)": 3}
dst.plot_phase_space(ring, np.linspace(-250, 0, 51), {"vbs(t)": [0, 2, 4]}, steady)
plt.show()

# %% [markdown]
# Where they are solid, the trajectories are close to straight lines, as for the leaky bucket
# $\Delta \mathrm{Dst} = q\,\mathrm{VBs} - \mathrm{Dst}/\tau$. The slope gives $\tau$, and more VBs shifts the
# line down. Where a line crosses zero, injection balances loss, and a storm stops deepening. The real ones
# bend a little, so that a deep storm recovers faster. Any bend in a dotted part may be physics, or may be a
# $\tanh$ running out: the data cannot say.
#
# **Exercise.** Write `read_trajectory(states, changes)`. Fit a line to one trajectory, and return the time
# $\tau$ in hours and the Dst at which it comes to rest.


# %%
def read_trajectory(states, changes):
    # BEGIN SOLUTION
    slope, intercept = np.polyfit(states, changes, 1)
    return -1 / slope, -intercept / slope
    # END SOLUTION


exercises.read_trajectory.check(read_trajectory)

# %% [markdown]
# ## Ask twice
#
# The localised filter found that the real ring current decays faster when it is driven hard. Before we
# credit a network with the same discovery, we put the question to several. They differ only in their size
# and their random starts.


# %%
def decay_times(network):
    model = dst.OutputRecurrent(network, lags).fit(omni, omni["dst"])
    grid = dst.sweep(model, {"dst(t-1)": np.linspace(-250, 0, 51), "vbs(t)": [0, 2, 4]}, steady)
    lines = grid[grid["density"] >= 10].groupby("vbs(t)")
    kept = lines.apply(lambda line: np.polyfit(line["dst(t-1)"], line["output"], 1)[0])
    return 1 / (1 - kept)


times = {
    (size, seed): decay_times(dst.Network(size, random_state=seed)) for size in [2, 4] for seed in [0, 1, 2]
}
pd.DataFrame(times).rename_axis(columns=["hidden units", "seed"]).T.round(1)

# %% [markdown]
# The table gives $\tau$ in hours. On simulated data every entry is near the true 14. On real data the small
# networks agree with each other, and find a slight trend. The larger ones fit the training hours better, yet
# disagree on how much $\tau$ changes with VBs. A result that changes with the seed is a property of the
# network, and not of the magnetosphere.
#
# ## A square pulse
#
# Now we close the loop, and switch VBs on for six hours. This is the network's stand-in for an impulse
# response.

# %%
dst.plot_pulse(ring, "vbs", heights=[2, 5, 20], hours=6, fixed={"pressure": 3})
plt.show()

# %% [markdown]
# Each pulse makes a main phase and a recovery. For a linear system the three curves would be one shape in
# three sizes. The strongest is dotted for its whole main phase: the network answers as readily as ever, with
# almost nothing to go on.
#
# ## Which errors matter?
#
# A squared error lets a few storm hours outvote many quiet ones. A **relative error** divides each miss by
# the size of the target, here by at least 10 nT, so that rare large events do not take over the fit.

# %%
relative = dst.OutputRecurrent(dst.Network(hidden, loss="relative"), lags).fit(omni, omni["dst"])
models = {"squared": ring, "relative": relative}
predictions = pd.DataFrame({name: model.predict(omni, omni["dst"]) for name, model in models.items()})
sizes = pd.cut(omni["dst"], [-500, -100, -30, -10, 10])
(predictions.sub(omni["dst"], axis=0) ** 2).groupby(sizes).mean().pow(0.5).round(2)

# %% [markdown]
# The table gives the RMS error in nT, from storms down to the quietest hours. Training on the relative error
# gains a little where Dst is near zero, and pays for it with twice the error in storms. For a storm warning
# that is a poor bargain. Choose the loss that says what a miss costs you.
#
# ## The partial ring current again
#
# The localised filter needed 24 separate fits. A network can take local time as an input, and VBs as well.
# We give it the time as a sine and a cosine, so that 23:59 lies next to 00:01.


# %%
def clock(hour):
    return {"sin": np.sin(2 * np.pi * hour / 24), "cos": np.cos(2 * np.pi * hour / 24)}


ground_inputs = station[["dst", "vbs"]].assign(**clock(station["local_time"]))
ground = dst.Network(hidden=6).fit(ground_inputs, station["delta_h"])

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4), sharey=True)
for ax, (name, hour) in zip(axes, {"dawn": 6, "dusk": 18}.items(), strict=True):
    dst.plot_sweep(ground, {"dst": np.linspace(-150, 0, 31), "vbs": [0, 5]}, clock(hour), ax=ax)
    ax.set(title=f"{name}, {hour} h", ylim=(-200, 20))
plt.show()

# %% [markdown]
# At either time $\Delta H$ is nearly linear in Dst, and the line is steeper at dusk. Now we can ask what no
# observatory can measure directly: how does the asymmetry depend on VBs, at the same Dst? VBs of 0 stands for
# the recovery, and 5 mV/m for the main phase.

# %%
probe = {"dst": [-60], "vbs": [0, 5]}
dawn, dusk = (dst.sweep(ground, probe, clock(hour)).set_index("vbs") for hour in [6, 18])
asymmetry = pd.DataFrame({"dusk minus dawn (nT)": (dusk["output"] - dawn["output"]).round(1)})
asymmetry.assign(**{"hours near dawn": dawn["density"], "hours near dusk": dusk["density"]})

# %% [markdown]
# In the real data the asymmetry is far stronger in the main phase, while ions are being injected. Once the
# driver stops, they spread into a ring. The simulated station has no such effect, so there the two rows
# should roughly agree, and their difference shows how far a network can be trusted on so few hours.
#
# **To discuss.** An operator asks what your network predicts for a storm twice as deep as any in its training
# set. What does a sum of $\tanh$ units do out there, and what would the linear filter do?
#
# ## Recap
#
# - For a small network, Levenberg-Marquardt needs far fewer steps than gradient descent.
# - Keep ten samples per weight, take the best of five starts on held-out rows, and starve the hidden layer.
# - Compare a network with a linear model. It may have nothing to add.
# - Read a network by feeding it artificial inputs. Believe what several networks agree on.
# - Always draw the training density with the answer. Networks interpolate well, and extrapolate badly.
#
# **Further reading.** The studies follow P. O'Brien's lecture *Linear Prediction Filters and Neural Networks*
# (UCLA, 1999), which recommends Beale, Hagan and Demuth, *Neural Network Design*, for the training methods.
