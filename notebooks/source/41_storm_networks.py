# %% [markdown]
# # A small network for the ring current
#
# A linear filter must treat a great storm as a small one scaled up. A neural network need not. Does that
# freedom make it a better model of the ring current?
#
# After this lesson you can build a small network from its formula, train one with a library, and find out
# whether it beats a straight line.
#
# *About 45 minutes. Builds on "Linear filters and the ring current". It helps to have met a network before.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import dst, start_lesson
from challenge.dst.exercises import storm_networks as exercises
from grader.figures import stamp

start_lesson()
omni = dst.load_omni(data="auto")

# %% [markdown]
# ## The task
#
# We predict by how much Dst changes in an hour. There are four inputs: Dst an hour ago, the driver VBs, and
# the wind's pressure in this hour and the last. `dst.lagged` builds that lag matrix. We train on 2000 and
# 2001, and **validate** on 2003: we score there, and never fit there.

# %%
inputs = dst.lagged(omni, {"dst": [1], "vbs": [0], "pressure": [0, 1]}).dropna()
change = omni["dst"][inputs.index] - inputs["dst(t-1)"]
X_train = inputs.loc[:"2001"]
y_train = change.loc[:"2001"]
X_validation = inputs.loc["2003"]
y_validation = change.loc["2003"]
X_train.head(3)

# %% [markdown]
# Two simple models set the standard. The first says that Dst never changes. The second is the linear filter.
# We score each by the root of its mean squared error, the **RMS error**, in nT.

# %%
from sklearn.linear_model import LinearRegression


def validation_error(predicted):
    return np.sqrt(np.mean((predicted - y_validation) ** 2))


linear = LinearRegression().fit(X_train, y_train)
errors = {"no change": validation_error(0), "linear": validation_error(linear.predict(X_validation))}
pd.Series(errors).round(2)

# %% [markdown]
# ## A network by hand
#
# A **hidden unit** takes a weighted sum of the inputs, and passes it through the function $\tanh$. That
# function is a straight line near zero, and levels off at -1 and 1. The network's output is a weighted sum of
# its units:
#
# $$y = v \cdot \tanh(W x + b) + c.$$
#
# The numbers in $W$, $b$, $v$ and $c$ are the **weights**. Those in $b$ and $c$ are also called biases. With
# one input and two units, we can draw the whole network.

# %%
x = np.linspace(-4, 4, 200)
first_unit = 1.0 * np.tanh(0.4 * x)
second_unit = 0.6 * np.tanh(2 * x - 3)
plt.plot(x, first_unit, ":", label="first unit")
plt.plot(x, second_unit, "--", label="second unit")
plt.plot(x, first_unit + second_unit, label="their sum: the output")
stamp(plt.gca(), None).set(xlabel="input", ylabel="output")
plt.legend()
plt.show()

# %% [markdown]
# One unit makes a gentle slope, and the other a step. Their sum is a curve with a bend, and each further unit
# can add another.
#
# A unit whose input is far from zero is flat, and hardly responds to a change in its weights. So we
# **standardise** the inputs, to a mean of 0 and a standard deviation of 1. Here is a network with four inputs
# and two units. It keeps its 13 weights in one array.


# %%
def network(weights, X):
    W = weights[:8].reshape(4, 2)  # from each input to each unit
    b = weights[8:10]  # each unit's bias
    v = weights[10:12]  # from each unit to the output
    c = weights[12]  # the output's bias
    scaled = (X - X_train.mean()) / X_train.std()
    return np.tanh(scaled.to_numpy() @ W + b) @ v + c


# %% [markdown]
# ## Training it
#
# Training means finding the weights with the smallest squared error. A linear filter needs only one
# least-squares solve for that. A network is not linear in its weights, but it is nearly so for a *small*
# change in them. So we solve for the best small change, make it, and repeat.
#
# Let $e$ be the errors of all the rows. Let $J$, the **Jacobian**, hold the derivative of each row's output
# by each weight. The change $\Delta w$ solves
#
# $$(J^T J + \mu I)\,\Delta w = -J^T e.$$
#
# Without $\mu$, this is the ordinary equation of least squares. The **damping** $\mu$ shortens the step. If a
# step makes the error worse, we raise $\mu$ and try again. This method is called **Levenberg-Marquardt**
# (LM).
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
# SciPy's `least_squares` repeats such steps for us. It needs a function that gives the errors, and weights to
# start from. We start from small random ones, so that the two units differ.

# %%
from scipy.optimize import least_squares

start = np.random.default_rng(0).normal(0, 0.3, 13)
fitted = least_squares(lambda weights: network(weights, X_train) - y_train, start, method="lm", ftol=1e-4)
errors["network by hand"] = validation_error(network(fitted.x, X_validation))
pd.Series(errors).round(2)

# %% [markdown]
# Our 13 weights do about as well as the linear filter on real data, and a little better on simulated data.
# That is the whole of a neural network: a formula, and a search for its weights.
#
# ## With a library
#
# scikit-learn's network is `MLPRegressor`, in `sklearn.neural_network`. It is trained with `fit(X, y)`, like
# the linear model above. These are its main settings.
#
# | Setting | Meaning |
# |---|---|
# | `hidden_layer_sizes=[5]` | One hidden layer, of five units |
# | `activation="tanh"` | The function in each unit |
# | `learning_rate_init=0.005` | It trains by many small steps downhill, and this is their size |
# | `max_iter=200` | The most passes through the rows. Raise it if a warning says so |
# | `random_state` | The seed of the starting weights |
#
# It does not standardise its inputs. `make_pipeline(StandardScaler(), model)` makes one model that does both.
# The two names come from `sklearn.pipeline` and `sklearn.preprocessing`.
#
# **Your turn.** Train `my_network` on the training years, with scikit-learn or with Keras, to predict the
# change from rows like those of `X_train`. Its validation error may be at most 6% above the linear filter's.

# %%
# BEGIN SOLUTION
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

mlp = MLPRegressor(hidden_layer_sizes=[8], activation="tanh", learning_rate_init=0.01, random_state=0)
my_network = make_pipeline(StandardScaler(), mlp).fit(X_train, y_train)
# END SOLUTION

exercises.my_network.check(my_network, inputs, change)

# %% [markdown]
# ## How many units?
#
# More units can fit more bends, and also more noise. A rule of thumb is to have at least ten training rows
# for each weight.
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
# The rule only gives a ceiling. To choose a size, try several and compare them on the validation year.
# `dst.Network` is the fast version of our hand-made network. It trains by LM from five random starts, and
# keeps the one that does best on the last quarter of its training rows. We give it first 25 days, and then
# both years.

# %%
import warnings

sizes = [1, 2, 4, 8]
for name, hours, style in [("25 days", 600, "x--"), ("two years", len(X_train), "o-")]:
    with warnings.catch_warnings(action="ignore", category=dst.FewSamples):  # we break the rule on purpose
        networks = [dst.Network(size).fit(X_train[:hours], y_train[:hours]) for size in sizes]
    plt.plot(sizes, [validation_error(each.predict(X_validation)) for each in networks], style, label=name)
plt.axhline(errors["linear"], color="0.5", linestyle=":", label="linear, two years")
plt.gca().set(xlabel="hidden units", ylabel="RMS error in 2003 (nT)", xticks=sizes)
plt.legend()
plt.show()

# %% [markdown]
# With 25 days, every size does worse than the linear filter, and the largest does worse than the smallest.
# With two years, the extra units do little harm, but beyond two they gain next to nothing. More data helped
# far more than more units.
#
# Even the best network is not far below the dotted line. From one hour to the next the ring current is nearly
# linear, and a network can only rediscover that.
#
# **To discuss.** A colleague's network predicts Dst itself, from the same four inputs, and explains over 95%
# of its variance. Should you be impressed?
#
# <details><summary>A model answer</summary>
#
# Not yet. One of the inputs is Dst an hour ago, and Dst changes slowly, so merely repeating that input
# explains about as much. Ask for the error on a later year, beside those of "no change" and of a linear
# filter. Predicting the change, as we did, keeps the easy part out of the score.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** You take the tanh out of a network with 50 hidden units. What can it fit now?
#
# - **a.** The same curves, since it has just as many weights.
# - **b.** Only what a linear filter can, whatever its weights.
# - **c.** Nothing, since its output would grow without limit.

# %%
# BEGIN SOLUTION
why_tanh = "b"
# END SOLUTION

exercises.why_tanh.check(why_tanh)

# %% [markdown]
# **Question 2.** Eight units have a lower training error than two. Which should you use?
#
# - **a.** Eight, because they have captured more of the physics.
# - **b.** Two, because a smaller network always predicts better.
# - **c.** Whichever does better on the year that neither has seen.

# %%
# BEGIN SOLUTION
choose_size = "c"
# END SOLUTION

exercises.choose_size.check(choose_size)

# %% [markdown]
# **Question 3.** Why train a network several times, from different random weights?
#
# - **a.** The search can end in different minima from different starts.
# - **b.** Each start shows the network a different part of the data.
# - **c.** Each start adds to what the ones before it have learned.

# %%
# BEGIN SOLUTION
several_starts = "a"
# END SOLUTION

exercises.several_starts.check(several_starts)

# %% [markdown]
# ## Recap
#
# - A network is a weighted sum of bent weighted sums. Standardise its inputs.
# - Levenberg-Marquardt trains a small one by repeated, damped least squares.
# - Choose its size on a year that it has not seen.
# - Always compare it with a linear model. It may have little to add.
#
# **Further reading.** The studies follow P. O'Brien's lecture *Linear Prediction Filters and Neural Networks*
# (UCLA, 1999). For the training methods, see Hagan, Demuth and Beale, *Neural Network Design*. The options of
# `dst.Network` let you try gradient descent with momentum, and a loss that counts relative errors.
