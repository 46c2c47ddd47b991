# %% [markdown]
# # Overfitting with thousands of channels
#
# The noise near 48 Hz rises and falls. Thousands of sensors, the **auxiliary channels**, were recording all
# the while. Which of them knows why? A LIGO study of 2019 asked just that. It found a perfect fit that meant
# nothing, and ended with the problem open. We will fall into the same trap, and then climb out.
#
# After this lesson you can recognise a fit that is too good, and run a search that can say "nothing found".
#
# *About 60 minutes. Builds on "From strain to band power", on random forests and on grid search. The study's
# data are not public, so everything here is simulated.*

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
# `np.linalg.pinv`, then picks the smallest. We try it on 60 hours of slow random signals. The **target**
# $y$ is made from the first ten of 200. We fit it twice: from the exact signals, and from noisy
# measurements of them.

# %%
slow = ligo.slow_noise(3600, 601, "smooth")
X, beta = slow[:, :200], np.append(random.normal(size=10), np.zeros(190))
figure, axes = plt.subplots(1, 2, figsize=(10, 3), sharey=True)
for ax, noise in zip(axes, [0, 0.3], strict=True):
    ax.plot(beta, "o", color="C1", fillstyle="none", label="true")
    ax.plot(np.linalg.pinv(X + noise * random.normal(size=X.shape)) @ (X @ beta), ".", label="estimated")
    ax.set(title=f"noise of {noise} on the inputs", xlabel="signal")
axes[0].set_ylabel("coefficient")
axes[0].legend()
plt.show()

# %% [markdown]
# Without noise, every dot sits in its circle. With noise, the true coefficients shrink, and innocent signals
# take up the slack. Worse is to come. The last of our signals has nothing to do with the other 600, but we
# fit it all the same, on the first 30 hours, with more and more of them.


# %%
def explain(count):
    return slow[:, :count] @ (np.linalg.pinv(slow[:1800, :count]) @ slow[:1800, -1])


counts = [1, 3, 10, 20, 40, 70, 100, 150, 300, 600]
fits = {count: explain(count) for count in counts}
errors = pd.DataFrame({n: ((fit - slow[:, -1]) ** 2).reshape(2, -1).mean(axis=1) for n, fit in fits.items()})
errors = errors.T.set_axis(["training", "test"], axis=1)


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
# Left of the black line, the signal is "explained" perfectly. Right of it, the fit is worthless. A slow
# signal has far fewer independent values than samples, and once we have more channels than that, they can
# draw *any* slow curve. Add channels with the slider, and watch the two errors part ways.

# %%
from ipywidgets import SelectionSlider

from challenge.classroom import live

live(channels=SelectionSlider(options=counts, value=1))(show)

# %% [markdown]
# ## The study's setting
#
# Now for 2,331 channels, each with a mean and an SD for 2,000 minutes. A name such as `H1:ASC-...` gives the
# detector and the subsystem. We drop the flat columns, and remove glitches from the others. In this first
# run, **no channel is coupled** to the band power.

# %%
null = ligo.simulate_channels(seed=0, linear=0, quadratic=0)
varying = null.channels.loc[:, null.channels.nunique() > 1]
channels = ligo.remove_glitches(varying, window=16 * 60, threshold=5, dips=True)
names = ligo.parse_names(channels.columns)
names.value_counts(["subsystem", "purpose"]).to_frame("columns")

# %% [markdown]
# The columns come in wildly different units, so they must be standardised. We train on the earlier half of
# the time and test on the later half, which must stay unseen even by the scaler.
#
# **Exercise.** `table` is a DataFrame with its rows in order of time. Return its earlier half and its later
# half, both standardised with the earlier half's means and standard deviations.


# %%
def split_and_scale(table):
    # BEGIN SOLUTION
    earlier, later = table.iloc[: len(table) // 2], table.iloc[len(table) // 2 :]
    return (earlier - earlier.mean()) / earlier.std(), (later - earlier.mean()) / earlier.std()
    # END SOLUTION


exercises.split_and_scale.check(split_and_scale)

# %%
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

train, test = slice(0, 1000), slice(1000, None)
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
# The **residual**, measured minus predicted, should look like the same featureless noise in both halves.
# Here it is exactly zero in training, and larger than the signal afterwards.
#
# ## Does a forest help?
#
# The study next tried a random forest, whose trees each predict a number, and searched a grid of 12 forest
# sizes and 5 tree sizes. We thin that grid out to save time. `TimeSeriesSplit` always validates on later
# minutes than it trains on.

# %%
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

grid = {"n_estimators": [30, 50, 100], "max_leaf_nodes": [5, 9, 15]}
trees = RandomForestRegressor(max_features="sqrt", random_state=0)
search = GridSearchCV(trees, grid, cv=TimeSeriesSplit(2), scoring="neg_mean_squared_error")
forest = search.fit(X[train], y[train]).best_estimator_
print(search.best_params_)
plot_fit(y, forest.predict(X))

# %%
guesses = {"least squares": least_squares.predict(X[test]), "forest": forest.predict(X[test])}
guesses = pd.DataFrame(guesses).assign(constant=0.0)
pd.DataFrame({"test error": guesses.sub(y[test], axis=0).pow(2).mean(), "spread": guesses.std()}).round(2)

# %% [markdown]
# The forest has the lower test error, but it cannot have learned anything: there is nothing to learn. A
# prediction that is unrelated to the truth only adds its own variance to the error, so the forest wins by
# **predicting less**. The constant predicts nothing at all, and does better still. Always compare with it.
#
# ## Fewer channels: the LASSO
#
# Now a second run, with the same channels, of which five really drive the band power. The **LASSO** adds a
# price $\alpha \sum_j |\beta_j|$ to the squared error. A channel that does not earn its price gets a
# coefficient of exactly zero, and cross-validation sets $\alpha$. We also try the study's other idea: let a
# LASSO shortlist five channels in each subsystem, and fit only those. `lars_path` lowers the price step by
# step, and lists the first channels to earn it.

# %%
from sklearn.linear_model import LassoCV, lars_path

hunt = ligo.simulate_channels(seed=0)
coupled = standardised(hunt.target)

shortlist = []
for columns in names.groupby("subsystem").indices.values():
    first_five = lars_path(X[train, columns], coupled[train], method="lasso", max_iter=5)[1]
    shortlist += list(columns[first_five])


# %%
from sklearn.base import clone

lasso = LassoCV(alphas=np.geomspace(0.5, 0.02, 12), cv=TimeSeriesSplit(3), tol=0.01)
results = {}
for pool, columns in {"all": np.arange(X.shape[1]), "shortlist": shortlist}.items():
    for name, model in {"least squares": least_squares, "forest": forest, "LASSO": lasso}.items():
        model = clone(model).fit(X[train, columns], coupled[train])
        squared = (model.predict(X[:, columns]) - coupled) ** 2
        used = np.count_nonzero(model.feature_importances_ if name == "forest" else model.coef_)
        results[pool, name] = squared[train].mean(), squared[test].mean(), used
print(f"test error of the constant: {np.mean(coupled[test] ** 2):.2f}")
pd.DataFrame(results.values(), pd.Index(results), ["training error", "test error", "channels used"]).round(2)

# %% [markdown]
# On all the channels, least squares and the forest do no better than the constant. The LASSO does: this is
# real progress. The shortlist helps the forest a little and ruins the other two, because each subsystem
# supplies its five best matches whether or not it holds a cause. And we wanted to know which five sensors
# to walk over to, yet every model uses dozens or more.
#
# ## The honest ranking
#
# The root of the trouble is **autocorrelation**: each minute resembles the one before. Compare how strongly
# the *uncoupled* band power correlates with the channels, and how strongly its changes do with theirs.

# %%
levels = channels.corrwith(null.target)
changes = channels.diff().corrwith(null.target.diff())
_, ax = plt.subplots(figsize=(8, 3))
ax.hist(levels, bins=np.linspace(-1, 1, 101), label="levels")
ax.hist(changes, bins=np.linspace(-1, 1, 101), histtype="step", linewidth=2, label="minute-to-minute changes")
ax.set(xlabel="correlation with an unrelated target", ylabel="channels", yscale="log")
ax.legend()
plt.show()

# %% [markdown]
# For $n$ independent samples, chance correlations have a spread of $1/\sqrt{n}$, here about 0.02. The changes
# obey that rule. The levels spread many times wider, so among thousands there is always a good match.
#
# **Exercise.** Return one number: the correlation coefficient between the changes of `a` and of `b`, from
# each entry to the next. See `np.diff` and `np.corrcoef`.


# %%
def change_correlation(a, b):
    # BEGIN SOLUTION
    return np.corrcoef(np.diff(a), np.diff(b))[0, 1]
    # END SOLUTION


exercises.change_correlation.check(change_correlation)

# %% [markdown]
# To **whiten** a series is to filter it until each value is unrelated to the ones before. Taking
# differences is a crude way to do that. `rank_channels` holds out the last quarter of the time, and does
# better on the rest:
#
# 1. It fits the filter that best whitens the unexplained part of the target, and applies it to the channels.
# 2. It divides each channel's correlation by the spread that chance would give. The ratio is called **z**.
# 3. It selects the best channel, with its near-duplicates, if thousands of tries would hardly reach that z
#    by luck. Then it starts again on what is still unexplained.

# %%
ligo.rank_channels(null.target, null.channels)

# %% [markdown]
# With nothing coupled, it finds nothing. Now the run with five couplings, and the truth to compare with.

# %%
ranking = ligo.rank_channels(hunt.target, hunt.channels)
ranking.plot()
plt.show()
ranking

# %%
truth = ranking.table.loc[list(hunt.couplings)].assign(planted=hunt.couplings)
truth[["planted", "z", "selected"]].round(1)

# %% [markdown]
# The four linear couplings are found, no innocent channel is accused, and the prediction holds in the shaded
# hours that the search never saw. It misses the quadratic one. If a mirror adds noise whichever way it
# strays from its best angle, then angle and noise are uncorrelated, and we must offer the right feature.
#
# **Exercise.** Return the DataFrame with one more column for each channel, under a new name: the channel's
# squared distance from its mean.


# %%
def with_squares(table):
    # BEGIN SOLUTION
    return table.join(((table - table.mean()) ** 2).add_suffix(" squared"))
    # END SOLUTION


exercises.with_squares.check(with_squares)

# %% [markdown]
# **To discuss.** A selected channel moves with the noise. It may be the cause, an effect, or a witness of a
# common cause. What would you do in the control room to tell which?
#
# ## Recap
#
# - With more channels than independent values, least squares fits anything. Test on later time.
# - A lower error may only mean a more timid prediction. Compare with a constant.
# - The LASSO predicts well, but most of the channels that it keeps are innocent.
# - Remove the autocorrelation, allow for the number of tries, and accept "nothing found" as an answer.
#
# **Further reading.** D'Onofrio and Vajente, LIGO-T1900398 (2019), is the study. Walker et al., *Classical
# and Quantum Gravity* 35 (2018), apply the LASSO to LIGO's real channels.
