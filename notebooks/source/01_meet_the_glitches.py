# %% [markdown]
# # Meet the glitches
#
# LIGO listens for colliding black holes, but almost every sudden noise that it hears comes from the
# instrument itself. Can we tell what kind of noise it was from just a handful of numbers?
#
# After this lesson you can recognise a few kinds of glitch, say what those numbers mean, explore them with
# seaborn, and hand in predictions for a score.
#
# *About 45 minutes. Needs some Python, and no machine learning.*
#
# Click on the cell below and press **Shift+Enter** to run it. Work down the page in that way.

# %%
import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns

from challenge import glitches, start_lesson
from challenge.glitches.exercises import meet_the_glitches as exercises

start_lesson()
task = glitches.load("auto")

# %% [markdown]
# If the real data cannot be reached, you get simulated data and a banner that says so. Every lesson works
# on both, and every figure tells you which it shows.
#
# ## Name that glitch
#
# Each picture below shows one second of noise. Time runs to the right, frequency upwards, and yellow means
# loud. Which is which?
#
# - A **Blip** is a click: very short, and spread over many frequencies.
# - A **Power Line** glitch is a hum at the 60 Hz of the American mains.
# - **Scattered Light** is a long, low rumble.
# - A **Chirp** is a note that sweeps upwards, as two merging black holes do.

# %%
glitches.plot_gallery(exercises.TO_NAME, "auto", named=False)
plt.show()

# %% [markdown]
# <details><summary>The answers</summary>
#
# 1 is Scattered Light, 2 a Chirp, 3 a Blip, and 4 a Power Line glitch.
#
# </details>
#
# ## What LIGO measures
#
# A gravitational wave stretches space one way and squeezes it the other. LIGO sends laser light down two
# perpendicular arms of length $L = 4$ km, and reads the difference of their lengths from the interference.
# The result is the **strain**, $h = \Delta L / L$. A strong signal has $h \approx 10^{-21}$, so $\Delta L$
# is a few hundred times smaller than a proton.
#
# An instrument that sensitive also feels the ground, the mains and its own stray light. A short burst of
# such noise is a **glitch**. Glitches can hide a signal or imitate one, and sorting them into kinds is the
# first step towards finding their causes. In the Gravity Spy project, scientists and volunteers did that by
# eye, as you just have.
#
# ## From a picture to a row
#
# Our models will not see the pictures. They get a table from the first observing run, 2015 to 2016, in
# which each glitch is reduced to a few numbers. Here are the rows of the four glitches above. (On simulated
# data, they are typical rows of the same classes.)

# %%
train = task.train
pictured = glitches.pictured_rows(train, exercises.TO_NAME)
pictured

# %% [markdown]
# This is a pandas **DataFrame**, with one glitch in each row. The column `label` holds its kind, or
# **class**. The measurements from which we will predict the class are called **features**:
#
# | Feature | Meaning |
# |---|---|
# | `GPStime` | When it peaked, in seconds since 6 January 1980 |
# | `peakFreq` | The frequency at which it was loudest, in Hz |
# | `snr` | Signal-to-noise ratio: how far it stood above the usual noise. Only 7.5 and up was kept |
# | `centralFreq`, `bandwidth` | The middle and the width of its range of frequencies, in Hz |
# | `duration` | How long it lasted, in seconds |
# | `ifo` | The interferometer: `H1` in Hanford, Washington, or `L1` in Livingston, Louisiana |
#
# Duration, central frequency and bandwidth describe a box in time and frequency. Here are the four boxes,
# each with a dot at its peak frequency. Throughout the course, you can skim the lines that only draw a
# figure.

# %%
figure, axes = plt.subplots(1, 4, figsize=(10, 3), sharey=True)
for ax, (_, glitch) in zip(axes, pictured.iterrows(), strict=True):
    glitches.plot_extent(glitch, ax).label_outer()
plt.show()

# %% [markdown]
# Compare them with the pictures, and note the wider axes. Scattered light still lingers and peaks low, and
# the hum still peaks at 60 Hz. But the shapes are gone: no box shows that a Chirp rises. A faint tail can
# also stretch a box to thousands of hertz, and then `centralFreq` lies far from where the energy is.
#
# ## Your first submission
#
# `task.train` has labels for you to learn from. `task.test` holds other glitches, without their labels. A
# **submission** is a file that gives each test glitch's `id` and your prediction. Let us be as lazy as
# possible, and call everything a Blip, the commonest class.

# %%
submission = task.test[["id"]].assign(label="Blip")
submission.to_csv("all_blips.csv", index=False)

report = task.grade("all_blips.csv")
print("share of wrong answers:", report.metrics["error_rate"])

# %% [markdown]
# You are on the board, with about three answers in four wrong. The range after the score is its
# statistical uncertainty. Such a **baseline** is worth having: it proves that your file is accepted, and
# any real idea has to beat it.
#
# ## How exercises work
#
# An exercise is a cell with `...` where your code belongs. Its last line checks your answer, and says
# *Not tried yet*, *Not right yet* with the likely mistake, or *Right*. Try as often as you like. An
# exercise that you skip never stops the rest of the lesson.
#
# **Exercise.** Set `loudest` to the largest signal-to-noise ratio in `train`. Run the cell first as it
# is, then with the wrong answer `train["snr"].mean()`, and then with your own.

# %%
# BEGIN SOLUTION
loudest = train["snr"].max()
# END SOLUTION

exercises.loudest.check(loudest, train)

# %% [markdown]
# Every exercise has a hint and a solution, under the name that you see before `.check`. For later ones,
# add a cell with the **+** button in the toolbar and ask in the same way.

# %%
exercises.loudest.hint()

# %%
exercises.loudest.solution()

# %% [markdown]
# **Exercise.** Write `lower_edge(rows)`, which returns the frequency at the bottom of each glitch's box.
# Arithmetic on columns, such as `rows["snr"] / 2`, works on all the rows at once.


# %%
def lower_edge(rows):
    # BEGIN SOLUTION
    return rows["centralFreq"] - rows["bandwidth"] / 2
    # END SOLUTION


exercises.lower_edge.check(lower_edge)

# %% [markdown]
# ## The 22 classes
#
# Most are named after their look in the pictures, and a few after their cause. You need not learn them.

# %%
glitches.plot_gallery(data="auto")
plt.show()

# %% [markdown]
# They fall into a few families. (The simulator can draw only some of them.)
#
# | Family | Classes | What they are |
# |---|---|---|
# | Clicks | `Blip`, `Repeating_Blips`, `Tomte`, `Koi_Fish` | One click, several, a low one, a loud one |
# | Overwhelming | `Extremely_Loud` | A disturbance that fills the whole picture |
# | Rumbles | `Scattered_Light`, `Low_Frequency_Burst`, `Low_Frequency_Lines` | Stray light; deep noise |
# | Hums | `Power_Line`, `Air_Compressor` | The 60 Hz mains, and machinery near 50 Hz |
# | High notes | `Violin_Mode`, `1080Lines`, `1400Ripples` | The mirrors' fibres ringing, and two tones |
# | Gliding notes | `Whistle`, `Wandering_Line` | Beats of radio signals, and a drifting tone |
# | Patterns | `Scratchy`, `Helix`, `Light_Modulation`, `Paired_Doves` | Each with a look of its own |
# | Not noise | `Chirp` | A merger's rising note, added on purpose as a test |
# | The rest | `No_Glitch`, `None_of_the_Above` | Nothing to see, or nothing that fits |
#
# The last two names seem to be exchanged in our table: its `No_Glitch` rows are the louder ones, and the
# glitch pictured under each name has the other label there. We keep the table's labels, since no score
# depends on a name.
#
# How common is each class? A seaborn call takes a table and the names of the columns to draw.

# %%
order = train["label"].value_counts().index
plt.figure(figsize=(7, 6))
ax = sns.countplot(train, y="label", hue="ifo", order=order, hue_order=["H1", "L1"])
ax.set(xscale="log", xlim=(0.7, None), xlabel="glitches", ylabel="")
plt.show()

# %% [markdown]
# The axis is logarithmic: the commonest class has hundreds of times more rows than the rarest. This
# **imbalance** will follow us through the course, because a model can ignore the rare classes and still be
# right most of the time. Notice too that some classes, such as Helix, belong almost wholly to one detector.
#
# **Exercise.** Write `class_shares(rows)`. It returns a pandas Series with each class's share of the rows,
# a number between 0 and 1. `value_counts`, in the cell above, counts them.


# %%
def class_shares(rows):
    # BEGIN SOLUTION
    return rows["label"].value_counts(normalize=True)
    # END SOLUTION


exercises.class_shares.check(class_shares, train)

# %% [markdown]
# ## What tells classes apart?
#
# Our features span several powers of ten, so we draw them on logarithmic axes. A **pair plot** shows each
# feature against each other one, and each one's own distribution on the diagonal.

# %%
four = ["Blip", "Koi_Fish", "Scattered_Light", "Power_Line"]
some = train[train["label"].isin(four)]
logs = np.log10(some[["peakFreq", "snr", "duration"]]).add_prefix("log10 ").assign(label=some["label"])
dots = {"s": 12, "linewidth": 0, "alpha": 0.6}
with plt.rc_context({"figure.constrained_layout.use": False}):  # a pair plot does its own layout
    sns.pairplot(logs, hue="label", hue_order=four, markers=list("oXs^"), corner=True, plot_kws=dots)
plt.show()

# %% [markdown]
# The mains hum is a thin stripe at $\log_{10} 60 = 1.78$, with scattered light to its left. Blips and Koi
# Fish share their frequencies, but Koi Fish are louder and longer. No single feature parts all four
# classes, and even in pairs the clouds touch, so some mistakes cannot be avoided. (Real peak frequencies
# also fall into fine stripes, because they are measured on a grid.)
#
# Now pick any class from the menu, and see where it lies among all the others. (`@live` redraws a figure
# whenever you move its control.)

# %%
from ipywidgets import Dropdown

from challenge.classroom import live


@live(name=Dropdown(options=list(order)))
def highlight(name):
    ax = sns.scatterplot(train, x="peakFreq", y="snr", color="0.8", s=8, linewidth=0)
    sns.scatterplot(train[train["label"] == name], x="peakFreq", y="snr", s=16, linewidth=0)
    ax.set(xscale="log", yscale="log", xlabel="peak frequency (Hz)", ylabel="signal-to-noise ratio")


# %% [markdown]
# One feature is left: the time. Each dot below is one glitch.

# %%
days = (train["GPStime"] - train["GPStime"].min()) / 86_400
plt.figure(figsize=(8, 6))
dots = {"size": 2.5, "jitter": 0.3, "hue_order": ["H1", "L1"]}
ax = sns.stripplot(train.assign(day=days), x="day", y="label", hue="ifo", order=order, **dots)
ax.set(xlabel="days since the first glitch", ylabel="")
sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), markerscale=3)
plt.show()

# %% [markdown]
# Blips arrive all through the run. Other classes, such as Helix and Violin Mode, come in episodes:
# something goes wrong, and then it stops or is repaired. So the time is a clue to the class.
#
# ## A classifier by hand
#
# A **classifier** is any rule that turns features into a class. Here is one that knows rumbles are low. The
# share of glitches that it gets right is its **accuracy**. `train.apply(rule, axis=1)` calls a function on
# each row of `train` in turn, and collects the answers.


# %%
def first_rule(glitch):
    if glitch["peakFreq"] < 20:
        return "Low_Frequency_Burst"
    return "Blip"


predicted = train.apply(first_rule, axis=1)
print("accuracy on the training rows:", round((predicted == train["label"]).mean(), 3))

# %% [markdown]
# One question already beats the baseline. A table of medians suggests more to ask.

# %%
train.groupby("label")[["peakFreq", "snr", "duration"]].median().loc[order[:8]].round(1)

# %% [markdown]
# **Exercise.** Write `my_rule(glitch)`, in the manner of `first_rule`, so that it gets at least half of
# the training glitches right. Four or five questions are enough.


# %%
def my_rule(glitch):
    # BEGIN SOLUTION
    if glitch["snr"] > 400:
        return "Extremely_Loud"
    if glitch["peakFreq"] < 20:
        return "Low_Frequency_Burst"
    if glitch["peakFreq"] < 45:
        return "Scattered_Light"
    if 55 < glitch["peakFreq"] < 66:
        return "Power_Line"
    return "Koi_Fish" if glitch["snr"] > 50 else "Blip"
    # END SOLUTION


exercises.my_rule.check(my_rule, train)

# %% [markdown]
# We made the rule to suit these very rows, so that score may flatter it. The test glitches are the fair
# trial. Until you have done the exercise, `rule` stands for `first_rule`.

# %%
rule = first_rule if my_rule(train.iloc[0]) is ... else my_rule

# %% [markdown]
# **Your turn.** Write a submission from `rule`.
#
# 1. Apply `rule` to every row of `task.test`, as we applied `first_rule` to `train`.
# 2. Make a table with the test glitches' `id`, and your predictions as `label`.
# 3. Save it as a CSV file, and set `my_submission` to the file's name, in quotes.

# %%
# BEGIN SOLUTION
answers = task.test.apply(rule, axis=1)
my_submission = "my_rule.csv"
task.test[["id"]].assign(label=answers).to_csv(my_submission, index=False)
# END SOLUTION

exercises.my_submission.check(my_submission, rule, task)

# %% [markdown]
# Once the file is right, this cell grades it.

# %%
if exercises.my_submission.check(my_submission, rule, task).status == "right":
    print("share of wrong answers:", task.grade(my_submission).metrics["error_rate"])

# %% [markdown]
# A few questions beat the baseline, but writing rules for all 22 classes would take days. **Machine
# learning** means letting a program find the rule from labelled examples. Before we do that, the next
# lesson asks how to judge one.

# %% [markdown]
# **To discuss.** Your rule probably never answers `Chirp`, and that costs it hardly any accuracy. Would an
# astronomer be content with it?
#
# <details><summary>A model answer</summary>
#
# No. Chirps are about one row in a hundred, but they are what a real signal looks like. A rule that calls
# them Blips would have signals thrown away as noise. Accuracy counts every row alike, so it hides the loss
# of a rare class. The next lesson has scores that do not.
#
# </details>
#
# ## Check your understanding
#
# Answer each with its letter in quotes, such as `"a"`.

# %% [markdown]
# **Question 1.** Which column can a rule *not* use to classify the test glitches?
#
# - **a.** `ifo`, because it is text.
# - **b.** `GPStime`, because it says nothing of the shape.
# - **c.** `label`, because it is the answer.

# %%
# BEGIN SOLUTION
not_a_feature = "c"
# END SOLUTION

exercises.not_a_feature.check(not_a_feature)

# %% [markdown]
# **Question 2.** Calling everything a Blip gets about a quarter of the answers right. Why?
#
# - **a.** About a quarter of the glitches are Blips.
# - **b.** Any fixed answer gets about a quarter right.
# - **c.** Blips are the easiest class to recognise.

# %%
# BEGIN SOLUTION
why_baseline = "a"
# END SOLUTION

exercises.why_baseline.check(why_baseline)

# %% [markdown]
# **Question 3.** What does a glitch's picture show that its row does not?
#
# - **a.** The frequency at which it is loudest.
# - **b.** Whether its frequency rises or falls.
# - **c.** How long the glitch goes on for.

# %%
# BEGIN SOLUTION
lost_in_the_row = "b"
# END SOLUTION

exercises.lost_in_the_row.check(lost_in_the_row)

# %% [markdown]
# ## Recap
#
# - A glitch is a burst of instrument noise. Its features give its time, loudness and extent, but not its
#   shape.
# - Learn from `task.train`, predict for `task.test`, and start with a baseline.
# - The classes are imbalanced, they overlap, and many come in episodes.
# - Plot before you model, with logarithmic axes for whatever spans decades.
#
# **Further reading.** M. Zevin and others, on Gravity Spy, arXiv:1611.04596. The real pictures are from
# Gravity Spy and its volunteers (Bahaadini and others, 2018, doi:10.5281/zenodo.1486046). For the plots,
# see the [seaborn tutorial](https://seaborn.pydata.org/tutorial.html). The lesson follows R. Corizzo's
# *Glitch Classification Data Challenge* (Data Science School, Braga, 2019).
