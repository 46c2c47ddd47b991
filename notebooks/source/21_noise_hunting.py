# %% [markdown]
# # Overfitting with thousands of channels
#
# The noise near 48 Hz rises and falls. Thousands of sensors, the **auxiliary channels**, were recording all
# the while. Can they predict the noise? A LIGO study of 2019 asked just that. It found a perfect fit that
# meant nothing, and ended with the problem open. We will fall into the same trap, and then climb out.
#
# After this lesson you can recognise a fit that is too good, and train a model that uses only a few of its
# many inputs.
#
# *About 45 minutes. Builds on "From strain to band power" and on random forests. The study's data are not
# public, so everything here is simulated.*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import ligo, start_lesson
from challenge.classroom import stamp_figures
from challenge.ligo.exercises import noise_hunting as exercises

start_lesson()
stamp_figures("simulated")
random = np.random.default_rng(0)

# %% [markdown]
# ## Least squares
#
# Put the channels in the columns of a matrix $X$, with one row per minute, and model the band power as
# $y = X\beta + \text{noise}$. The squared error $|y - X\beta|^2$ is smallest where its gradient vanishes,
# which gives the **normal equation**:
#
# $$X^T X \beta = X^T y .$$
#
# **Exercise.** Return $\beta$, for NumPy arrays `X` and `y`. `np.linalg.solve(A, b)` solves $A\beta = b$.


# %%
def normal_equation(X, y):
    # BEGIN SOLUTION
    return np.linalg.solve(X.T @ X, X.T @ y)
    # END SOLUTION


exercises.normal_equation.check(normal_equation)

# %% [markdown]
# If some channels are combinations of others, many $\beta$ fit equally well. The **pseudo-inverse**,
# `np.linalg.pinv`, then picks the smallest.
#
# We try it on 60 hours of 601 slow random signals, which have nothing to do with each other. The last one is
# our **target**, the quantity to predict. We fit it on the first 30 hours, with more and more of the others,
# and test on the last 30.

# %%
slow = ligo.slow_noise(3600, 601, "smooth")
counts = [1, 3, 10, 20, 40, 70, 100, 150, 300, 600]
fits = {}
errors = pd.DataFrame(columns=["training", "test"], dtype=float)
for count in counts:
    beta = np.linalg.pinv(slow[:1800, :count]) @ slow[:1800, -1]
    fits[count] = slow[:, :count] @ beta
    squares = (fits[count] - slow[:, -1]) ** 2
    errors.loc[count] = [squares[:1800].mean(), squares[1800:].mean()]


# %%
def show(channels=300):
    _, (left, right) = plt.subplots(1, 2, figsize=(10, 3), width_ratios=[2, 1])
    left.plot(np.arange(3600) / 60, slow[:, -1], color="0.65", linewidth=3, label="unrelated signal")
    left.plot(np.arange(3600) / 60, fits[channels], linewidth=1, label=f"fit with {channels} channels")
    left.axvline(30, color="black", linewidth=1)
    left.set(xlabel="time (hours)", ylabel="signal", ylim=(-6, 6))
    left.legend(loc="upper left", ncols=2)
    errors.plot(ax=right, loglog=True, style=["-", "--"], xlabel="channels", ylabel="mean squared error")
    right.axvline(channels, color="0.5", linewidth=1)
    right.set_ylim(1e-4, 1e2)


show()
plt.show()

# %% [markdown]
# In the left panel, the fit follows the signal perfectly up to the vertical line, where the training hours
# end. After it, the fit is worthless. In the right panel, more channels always lower the training error, and
# never bring the test error down with it. This is **overfitting**.
#
# A slow signal has far fewer independent values than samples. Once we have more channels than that, they can
# draw *any* slow curve. Add channels with the slider, and watch the two errors part ways.

# %%
from ipywidgets import SelectionSlider

from challenge.classroom import live

live(channels=SelectionSlider(options=counts, value=1))(show)

# %% [markdown]
# ## The study's setting
#
# Now for 2,331 sensors, each with a mean and a standard deviation (SD) for 2,000 minutes. We drop the columns
# that never change, and remove glitches from the others. In this first run, **no channel has any effect** on
# the band power.


# %%
def tidy(table):
    varying = table.loc[:, table.nunique() > 1]
    return ligo.remove_glitches(varying, window=16 * 60, threshold=5, dips=True)


null = ligo.simulate_channels(seed=0, linear=0, quadratic=0)
channels = tidy(null.channels)
channels.iloc[:3, :3]

# %% [markdown]
# The columns come in wildly different units. So we **standardise** them: subtract each column's mean, and
# divide by its SD. We train on the earlier half of the time and test on the later half, which must not be
# used even for those means and SDs.
#
# **Exercise.** `table` is a DataFrame with its rows in order of time. Return its earlier half and its later
# half, both standardised with the earlier half's means and standard deviations.


# %%
def split_and_scale(table):
    # BEGIN SOLUTION
    middle = len(table) // 2
    earlier = table.iloc[:middle]
    later = table.iloc[middle:]
    return (earlier - earlier.mean()) / earlier.std(), (later - earlier.mean()) / earlier.std()
    # END SOLUTION


exercises.split_and_scale.check(split_and_scale)

# %%
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

train = slice(0, 1000)
test = slice(1000, None)
X = StandardScaler().fit(channels.iloc[train]).transform(channels)
hours = np.arange(len(X)) / 60


def standardised(target):
    return ((target - target.iloc[train].mean()) / target.iloc[train].std()).to_numpy()


# %%
def plot_fit(y, predicted):
    _, axes = plt.subplots(2, 2, figsize=(10, 4), sharex="col", sharey="row", height_ratios=[2, 1])
    for (top, bottom), name, half in zip(axes.T, ["training", "test"], [train, test], strict=True):
        top.plot(hours[half], y[half], color="0.65", linewidth=3, label="band power")
        top.plot(hours[half], predicted[half], linewidth=1, label="predicted")
        top.set_title(f"{name}: mean squared error {np.mean((y - predicted)[half] ** 2):.2f}")
        bottom.plot(hours[half], (y - predicted)[half], color="C3", linewidth=1)
        bottom.set_xlabel("time (hours)")
    axes[0, 0].set_ylabel("standardised power")
    axes[1, 0].set_ylabel("residual")
    axes[0, 0].legend(ncols=2)
    plt.show()


# %%
y = standardised(null.target)
least_squares = LinearRegression().fit(X[train], y[train])  # the pseudo-inverse, with an intercept
plot_fit(y, least_squares.predict(X))

# %% [markdown]
# The **residual**, measured minus predicted, should look like the same featureless noise in both halves. Here
# it is exactly zero in training, and larger than the signal afterwards.
#
# ## Does a forest help?
#
# The study next tried a random forest, whose trees each predict a number. It chose their size by
# **cross-validation**: fit on part of the training rows, and score on the rest. For a time series we use
# `TimeSeriesSplit`, which always scores on later minutes than it fits.

# %%
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

trees = RandomForestRegressor(n_estimators=50, max_features="sqrt", random_state=0)
grid = {"max_leaf_nodes": [5, 9, 15]}
forest = GridSearchCV(trees, grid, cv=TimeSeriesSplit(2), scoring="neg_mean_squared_error")
forest.fit(X[train], y[train])
plot_fit(y, forest.predict(X))

# %%
guesses = {"least squares": least_squares.predict(X[test]), "forest": forest.predict(X[test])}
guesses = pd.DataFrame(guesses).assign(constant=0.0)
pd.DataFrame({"test error": guesses.sub(y[test], axis=0).pow(2).mean(), "spread": guesses.std()}).round(2)

# %% [markdown]
# The forest has a lower test error than least squares, but it cannot have learned anything: there is nothing
# to learn. A prediction that is unrelated to the truth only adds its own variance to the error. The forest's
# predictions have a smaller spread, so they do less harm. The constant has no spread at all, and does better
# still. Always compare a model with a constant.
#
# ## Fewer channels: the LASSO
#
# We expect only a few channels to matter. The **LASSO** builds that belief into the fit, by charging a price
# $\alpha$ for the size of each coefficient. Over $n$ rows, it minimises
#
# $$\frac{1}{2n} |y - X\beta|^2 + \alpha \sum_j |\beta_j| .$$
#
# For one standardised channel, the answer is simple. Take the least-squares coefficient, and move it towards
# zero by $\alpha$, but never past zero. For many channels, do that to each in turn, fitting what the others
# leave unexplained, and repeat.


# %%
def small_lasso(X, y, alpha):
    beta = np.zeros(X.shape[1])
    residual = y.copy()
    for _ in range(30):
        for j, column in enumerate(X.T):
            residual += beta[j] * column  # take this channel out of the fit
            slope = column @ residual / len(y)
            beta[j] = np.sign(slope) * max(abs(slope) - alpha, 0)
            residual -= beta[j] * column
    return beta


# %% [markdown]
# To try it we simulate an easier run, with 500 sensors that wander more quickly. This time, five columns
# really do drive the band power.

# %%
hunt = ligo.simulate_channels(seed=0, channels=500, noise="red")
sensors = tidy(hunt.channels)
power = standardised(hunt.target)
earlier = sensors.iloc[train]
later = sensors.iloc[test]
power_earlier = power[train]
power_later = power[test]

# %%
scaled = StandardScaler().fit_transform(earlier)
for alpha in [0.8, 0.2, 0.05, 0.01]:
    used = np.count_nonzero(small_lasso(scaled, power_earlier, alpha))
    print(f"alpha = {alpha}: {used} of {scaled.shape[1]} coefficients are not zero")

# %% [markdown]
# The lower the price, the more channels get in. All the others have a coefficient of exactly zero. The price
# is the same for every column, so it is fair only if the columns are standardised.
#
# `Lasso(alpha)`, in `sklearn.linear_model`, is the fast version of our loop. `LassoCV(alphas=..., cv=...)`
# also chooses the best of a list of prices by cross-validation. If it warns that it did not converge, leave
# out the smallest prices, or raise `max_iter`. `make_pipeline(first, second)`, in `sklearn.pipeline`, joins a
# scaler and a model into one.
#
# **Your turn.** Train `my_lasso` to predict `power_earlier` from the table `earlier`, which is not
# standardised. Choose its price without looking at the later half. There, it should have at most 0.3 of the
# constant's squared error, and use at most 250 channels.

# %%
# BEGIN SOLUTION
from sklearn.linear_model import LassoCV
from sklearn.pipeline import make_pipeline

lasso = LassoCV(alphas=np.geomspace(0.5, 0.02, 12), cv=TimeSeriesSplit(3), max_iter=5000)
my_lasso = make_pipeline(StandardScaler(), lasso).fit(earlier, power_earlier)
# END SOLUTION

exercises.my_lasso.check(my_lasso, sensors, power)

# %% [markdown]
# A good LASSO predicts the later half well. But count its channels: at the price that predicts best, it keeps
# many more than the five that matter. It makes a good prediction, and a poor list of suspects. The next
# lesson makes that list.
#
# **To discuss.** The study also thought of making a shortlist: take the five best channels of each subsystem
# of the detector, and fit only those. Suppose that you pick the shortlist on all the training rows, and then
# cross-validate a LASSO on it. Can you trust that score?
#
# <details><summary>A model answer</summary>
#
# No. The shortlist was picked for matching the target on the very rows that each fold then holds out. Even
# useless channels will seem to predict those rows, so the score is too good and the chosen price too low.
# This is **leakage**: held-out answers have reached the model. Picking channels is part of the training, and
# must be done again inside each fold. A pipeline whose first step does the picking, given to `GridSearchCV`,
# does that.
#
# </details>

# %% [markdown]
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** With 4,000 channels and 1,000 minutes, least squares has a training error of zero. What does
# that show?
#
# - **a.** That the cause of the noise is among the channels.
# - **b.** Nothing, since so many channels can fit any target.
# - **c.** That the channels were measured with very little noise.

# %%
# BEGIN SOLUTION
perfect_fit = "b"
# END SOLUTION

exercises.perfect_fit.check(perfect_fit)

# %% [markdown]
# **Question 2.** You hold out a random half of the minutes, in place of the later half. What happens to the
# test error of a useless model?
#
# - **a.** It rises, because shuffling destroys the trends.
# - **b.** It stays the same, because the model never saw those rows.
# - **c.** It falls, because each test minute resembles a training one.

# %%
# BEGIN SOLUTION
shuffled_minutes = "c"
# END SOLUTION

exercises.shuffled_minutes.check(shuffled_minutes)

# %% [markdown]
# **Question 3.** The LASSO gives a channel a coefficient that is not zero. What may you conclude?
#
# - **a.** That the channel helped to fit the training rows.
# - **b.** That the channel is one of the causes of the noise.
# - **c.** That the channel will help to predict later rows.

# %%
# BEGIN SOLUTION
kept_channel = "a"
# END SOLUTION

exercises.kept_channel.check(kept_channel)

# %% [markdown]
# ## Recap
#
# - With more channels than independent values, least squares fits anything. Test on later time.
# - A lower error may only mean a prediction with less spread. Compare with a constant.
# - The LASSO sets most coefficients to zero. Standardise first, and choose its price by cross-validation.
# - Most of the channels that it keeps can still be innocent.
#
# **Further reading.** D'Onofrio and Vajente, LIGO-T1900398 (2019), is the study. Walker et al., *Classical
# and Quantum Gravity* 35 (2018), apply the LASSO to LIGO's real channels.
