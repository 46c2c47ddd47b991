# %% [markdown]
# # A primer on NumPy, pandas and plotting
#
# LIGO's table of glitches, short bursts of noise in its detectors, has thousands of rows. How do you ask
# a question of all of them at once, without writing a loop?
#
# After this lesson you can calculate with arrays, pick rows and columns from a table, summarise it by
# group, and plot it. The rest of the course needs little more Python than that.
#
# *About 45 minutes, or 5 if you pass the test below. You need to know what a variable, a list and a
# function are.*
#
# Click on a cell and press **Shift+Enter** to run it. Run the cells from the top down, since each may use
# what the earlier ones made.

# %%
import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns

from challenge import glitches, start_lesson
from challenge.course.exercises import primer as exercises

start_lesson()
table = glitches.load("auto").train[["ifo", "peakFreq", "snr", "duration", "label"]]
table.head(3)

# %% [markdown]
# Each row is a glitch. `ifo` is the detector, H1 or L1. `peakFreq` is the frequency at which the glitch was
# loudest, in Hz, `snr` is its signal-to-noise ratio, `duration` is in seconds, and `label` is its class.
#
# ## Can you skip this lesson?
#
# Replace each `...` below with your code, and run the cell. If all three are right within five minutes,
# without looking anything up, go on to lesson 01. If not, leave them, read on, and come back at the end.
#
# **Exercise.** Write `centre(values)`. It takes a 2D NumPy array, and returns it with each column's mean
# subtracted from that column.


# %%
def centre(values):
    # BEGIN SOLUTION
    return values - values.mean(axis=0)
    # END SOLUTION


exercises.centre.check(centre)

# %% [markdown]
# **Exercise.** Write `loud_in_hanford(rows)`. From a table like the one above, it returns the rows whose
# `ifo` is `"H1"` and whose `snr` is above 100.


# %%
def loud_in_hanford(rows):
    # BEGIN SOLUTION
    return rows[(rows["ifo"] == "H1") & (rows["snr"] > 100)]
    # END SOLUTION


exercises.loud_in_hanford.check(loud_in_hanford)

# %% [markdown]
# **Exercise.** Write `typical_duration(rows)`, which returns the median `duration` for each `label`.


# %%
def typical_duration(rows):
    # BEGIN SOLUTION
    return rows.groupby("label")["duration"].median()
    # END SOLUTION


exercises.typical_duration.check(typical_duration)

# %% [markdown]
# ## Arrays
#
# A NumPy **array** is a row of numbers, or a grid of them. Arithmetic on an array acts on every number in
# it, so a formula looks as it does on paper.

# %%
frequency = np.array([20.0, 60.0, 150.0, 1080.0])
print("periods:   ", 1 / frequency)
print("logarithms:", np.log10(frequency))
print("mean:      ", frequency.mean())

# %% [markdown]
# Square brackets pick numbers out. Positions start at 0, and `1:3` means from 1 up to 3, but without 3.
# A comparison gives an array of `True` and `False`, called a **mask**. Put a mask in the brackets to keep
# the numbers where it is true. Since `True` counts as 1, the mean of a mask is the share that is true.

# %%
is_high = frequency > 100
print("the first, and a slice:", frequency[0], frequency[1:3])
print("the mask:              ", is_high)
print("the high frequencies:  ", frequency[is_high])
print("their share:           ", is_high.mean())

# %% [markdown]
# In machine learning, data is nearly always a grid with one row for each example and one column for each
# thing that was measured. Its **shape** is (rows, columns). To summarise a grid, say which way to go with
# `axis`: 0 goes down the rows and gives one result for each column, and 1 goes across.

# %%
grid = np.array([[1.0, 10.0], [2.0, 20.0], [3.0, 60.0]])
print("shape:        ", grid.shape)
print("second column:", grid[:, 1])  # the colon means every row
print("axis=0:       ", grid.sum(axis=0))
print("axis=1:       ", grid.sum(axis=1))

# %% [markdown]
# If you combine a grid with a single row, NumPy uses that row for every row of the grid. This is called
# **broadcasting**. Here it divides each column by its own largest value.

# %%
grid / grid.max(axis=0)

# %% [markdown]
# ## Tables
#
# A pandas **DataFrame** is a grid whose columns have names, and may hold text. One name in brackets gives
# one column, called a **Series**. A list of names, which makes double brackets, gives a smaller table.

# %%
print("the loudest glitch has an SNR of", table["snr"].max())
table[["peakFreq", "duration"]].describe().round(2)

# %% [markdown]
# `describe` summarises each column. The row "50%" is the median. Where it is far below the mean, as here,
# a few very large values are pulling the mean up.
#
# Masks work on tables too. Join two of them with `&` for "and", or `|` for "or". Python's own words `and`
# and `or` do not work on columns, and each comparison needs its own round brackets.

# %%
low_and_long = table[(table["peakFreq"] < 30) & (table["duration"] > 2)]
low_and_long["label"].value_counts().head(3)

# %% [markdown]
# `value_counts` counts how often each value occurs. So two simple cuts have already picked out a few of the
# 22 classes. To compare all classes, `groupby` splits the rows by one column, and then summarises another
# column within each group.

# %%
table.groupby("label")["peakFreq"].mean().sort_values().round().head(4)

# %% [markdown]
# Read such a chain from left to right: group by label, take the peak frequency, average it, sort, round,
# and show the first four. If a chain puzzles you, delete its end and run what is left.
#
# Most methods return a new table and leave the old one alone, so give the result a name if you want to
# keep it. `assign` adds a column. A missing value is shown as `NaN`, "not a number", and `isna` finds it.

# %%
cycles = table["peakFreq"] * table["duration"]
with_cycles = table.assign(cycles=cycles.where(cycles > 10))  # NaN wherever it is 10 or less
with_cycles.isna().sum()

# %% [markdown]
# ## Plots
#
# seaborn draws straight from a table: you name the columns. Each call returns the **axes**, the frame of
# the plot, whose `set` method changes labels and scales. `plt.show()` ends the figure.

# %%
ax = sns.histplot(table, x="snr", log_scale=True, bins=40)
ax.set(xlabel="signal-to-noise ratio", ylabel="number of glitches")
plt.show()

# %% [markdown]
# Most glitches are faint, and a few are hundreds of times louder. On a linear axis nearly all would fall in
# the first bin, so a quantity that spans powers of ten belongs on a logarithmic one. To see how two
# quantities go together, draw a scatter plot. `hue` colours the points by a third column.

# %%
two_classes = table[table["label"].isin(["Blip", "Scattered_Light"])]
ax = sns.scatterplot(two_classes, x="peakFreq", y="duration", hue="label", style="label", s=14, linewidth=0)
ax.set(xscale="log", yscale="log", xlabel="peak frequency (Hz)", ylabel="duration (s)")
plt.show()

# %% [markdown]
# The two classes lie mostly apart: scattered light is low and long, and Blips are higher and shorter.
# Finding such regions automatically is what the course is about.
#
# ## When something goes wrong
#
# Read the *last* line of an error first. These four are the commonest.
#
# | It says | It usually means |
# |---|---|
# | `NameError` | A cell above has not been run, or a name is misspelt |
# | `KeyError` | The table has no column of that name. Look at `table.columns` |
# | `The truth value of a Series is ambiguous` | You wrote `and` for `&`, or left out the round brackets |
# | `could not be broadcast` | Two arrays do not fit together. Print the `.shape` of each |
#
# **Your turn.** Which classes are usually loud? Make `loud_share`, a Series that gives for each `label` the
# share of its glitches whose `snr` is above 20. Then draw it, with `.plot.barh()`.
#
# 1. Add a column to `table` that says whether each glitch is loud.
# 2. Group by the label, and take the mean of that column.

# %%
# BEGIN SOLUTION
loud_share = table.assign(loud=table["snr"] > 20).groupby("label")["loud"].mean()
loud_share.sort_values().plot.barh(xlabel="share with an SNR above 20", figsize=(7, 5))
plt.show()
# END SOLUTION

exercises.loud_share.check(loud_share, table)

# %% [markdown]
# Now go back to the three exercises of the test. You have seen all that they need.
#
# **To discuss.** The mean duration of a glitch is well above the median. Which would you quote as the
# duration of a typical glitch, and when is the other one the number that you need?
#
# <details><summary>A model answer</summary>
#
# The median describes a typical glitch, since half are shorter and half longer, however long the longest
# is. The mean is what you need for a total: the observing time lost to glitches is their number times
# their mean duration.
#
# </details>
#
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.
#
# **Question 1.** An array has the shape (100, 3). What is the shape of its `mean(axis=0)`?
#
# - **a.** (100,), one mean for each row
# - **b.** (3,), one mean for each column
# - **c.** (), one mean of all the numbers

# %%
# BEGIN SOLUTION
mean_shape = "b"
# END SOLUTION

exercises.mean_shape.check(mean_shape)

# %% [markdown]
# **Question 2.** What does `(table["snr"] > 20).mean()` give?
#
# - **a.** The mean SNR of the glitches above 20
# - **b.** The number of glitches above 20
# - **c.** The share of the glitches above 20

# %%
# BEGIN SOLUTION
mask_mean = "c"
# END SOLUTION

exercises.mask_mean.check(mask_mean)

# %% [markdown]
# **Question 3.** You run a cell that holds only `table.sort_values("snr")`. What is `table` afterwards?
#
# - **a.** As it was, in its old order
# - **b.** Sorted, with the faintest glitch first
# - **c.** Sorted in the column `snr` only

# %%
# BEGIN SOLUTION
after_sorting = "a"
# END SOLUTION

exercises.after_sorting.check(after_sorting)

# %% [markdown]
# ## Recap
#
# - Arithmetic and comparisons act on a whole array or column at once.
# - A mask picks rows, and its mean is a share. Join masks with `&` and `|`.
# - `axis=0` gives one result for each column, and `groupby` one for each group.
# - Plot before you calculate, and use a logarithmic axis for anything that spans powers of ten.
#
# **Further reading.** [NumPy for beginners](https://numpy.org/doc/stable/user/absolute_beginners.html),
# and [10 minutes to pandas](https://pandas.pydata.org/docs/user_guide/10min.html). The table is that of
# R. Corizzo's Glitch Classification Data Challenge (Data Science School, Braga, 2019).
