# %% [markdown]
# # A neural network in Keras
#
# One glitch is ten thousand times louder than another, and its time stamp is a number above a billion.
# Trees did not mind, because they only ask "above or below?". What happens to a model that multiplies
# and adds those numbers?
#
# After this lesson you can build and train a network, prepare its inputs, and tell from its learning
# curves what to change next.
#
# *About 50 minutes. Builds on the softmax, log loss and early stopping of "Boosted trees with XGBoost".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from challenge import glitches, start_lesson
from challenge.classroom import quiet_tensorflow
from challenge.glitches.exercises import neural_network as exercises

start_lesson()
quiet_tensorflow()
task = glitches.load("auto")

# %%
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import LabelEncoder

features = glitches.FEATURES
train, validation = train_test_split(task.train, test_size=0.25, random_state=0)
classes = LabelEncoder().fit(task.spec.classes)
y_train, y_validation = classes.transform(train["label"]), classes.transform(validation["label"])

# %% [markdown]
# ## Two matrices and a bend
#
# Our network takes the 6 features $x$, makes 70 **hidden units** $h$ from them, and makes 22 class
# probabilities $p$ from those:
#
# $$h = \tanh(x W_1 + b_1), \qquad p = \operatorname{softmax}(h W_2 + b_2).$$
#
# The matrices $W$ hold the **weights**, and the offsets $b$ are called **biases** (no relation to the bias
# of underfitting). Each hidden unit is a soft threshold along some direction in feature space. Without the
# $\tanh$, its **activation**, the two matrices would collapse into one, and the borders between classes
# would all be flat. The softmax, $p_k = e^{z_k} / \sum_j e^{z_j}$, makes the outputs positive with a sum of
# one. This design is called a **multilayer perceptron**, and in Keras each equation is a `Dense` layer.

# %%
import keras
from keras.layers import Dense


def small_network():
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [keras.Input((6,)), Dense(70, activation="tanh"), Dense(22, activation="softmax")]
    )


print([weights.shape for weights in small_network().get_weights()])

# %% [markdown]
# Those four arrays, 2,052 numbers in all, are everything that the network can learn.
#
# **Exercise.** Write the two equations in NumPy. `x` has one row per glitch, and the result should too.


# %%
def forward(x, W1, b1, W2, b2):
    # BEGIN SOLUTION
    scores = np.exp(np.tanh(x @ W1 + b1) @ W2 + b2)
    return scores / scores.sum(axis=1, keepdims=True)
    # END SOLUTION


exercises.forward.check(forward)

# %% [markdown]
# ## Training
#
# The weights start out random. Keras takes a **batch** of rows, computes the gradient of the log loss (its
# name for it is cross-entropy) by the chain rule, and moves every weight a little way downhill. That is
# **gradient descent**. The learning rate sets the size of the step, and the **optimiser** Adam adapts it
# for each weight. One pass through all the rows is an **epoch**. The last two arguments of `compile` only
# make it faster.


# %%
def fit(network, inputs, epochs=60, learning_rate=0.001, **options):
    optimiser = keras.optimizers.Adam(learning_rate)
    network.compile(optimiser, "sparse_categorical_crossentropy", steps_per_execution=128, jit_compile=True)
    held_out = (inputs(validation), y_validation)
    record = network.fit(
        inputs(train), y_train, epochs=epochs, validation_data=held_out, verbose=0, **options
    )
    return pd.DataFrame(record.history).rename(columns={"loss": "training", "val_loss": "validation"})


def predict(network, x):
    return classes.inverse_transform(network(x).numpy().argmax(axis=1))


# %% [markdown]
# `inputs` is a function that turns rows of the table into an array. First we try the features as they are.


# %%
def raw(rows):
    return rows[features].to_numpy()


raw_network = small_network()
curves = {"raw": fit(raw_network, raw, epochs=10)}
pd.Series(predict(raw_network, raw(validation))).value_counts()

# %% [markdown]
# It gives every glitch the same label. `GPStime` is about $10^9$, so every hidden unit gets a huge input
# and sits at $\tanh = \pm 1$, whatever the glitch. There the slope is zero, so training cannot move it.
#
# ## Scaling and logarithms
#
# The cure is to standardise, as we did for the nearest neighbours. But see what that alone does to a
# feature that spans decades.

# %%
figure, axes = plt.subplots(1, 2, figsize=(9, 3))
for ax, name, values in zip(axes, ["snr", "log snr"], [train["snr"], np.log10(train["snr"])], strict=True):
    ax.hist((values - values.mean()) / values.std(), bins=60)
    ax.set(xlabel=f"standardised {name}", ylabel="glitches", yscale="log")
plt.show()

# %% [markdown]
# On the left a few very loud glitches set the scale, and nearly all the others share one bin: to the
# network, an SNR of 8 and one of 80 look alike. Taking the logarithm first, on the right, spreads them
# out. We prepare both versions. A scaler is part of the model, so it learns from the training rows only.

# %%
from sklearn.preprocessing import StandardScaler


def logarithms(rows):
    return np.column_stack([rows["GPStime"], np.log10(rows[features[1:]])])


raw_scaler = StandardScaler().fit(raw(train))
log_scaler = StandardScaler().fit(logarithms(train))
preparations = {
    "standardised": lambda rows: raw_scaler.transform(raw(rows)),
    "logarithms": lambda rows: log_scaler.transform(logarithms(rows)),
}

# %% [markdown]
# **Exercise.** A common mistake is to call `StandardScaler().fit_transform` on the new rows too. Write
# `standardise(training, new)` correctly: it returns the array `new`, scaled as `training` would be.


# %%
def standardise(training, new):
    # BEGIN SOLUTION
    return StandardScaler().fit(training).transform(new)
    # END SOLUTION


exercises.standardise.check(standardise)

# %%
from sklearn.metrics import f1_score


def validate(network, inputs):
    predicted = predict(network, inputs(validation))
    return {
        average: f1_score(validation["label"], predicted, average=average) for average in ["micro", "macro"]
    }


# %%
scores = {"raw": validate(raw_network, raw)}
for name, inputs in preparations.items():
    network = small_network()
    curves[name] = fit(network, inputs)
    scores[name] = validate(network, inputs)
pd.DataFrame(scores).T.round(3)

# %% [markdown]
# The same network goes from useless to fair to good, and only its inputs have changed.
#
# ## Learning curves
#
# For a network, a learning curve usually runs over epochs, not over the number of rows. The loss after
# each epoch, on both sets of rows, is the first thing to plot.

# %%
figure, axes = plt.subplots(1, 3, figsize=(10, 3), sharey=True)
for ax, (name, curve) in zip(axes, curves.items(), strict=True):
    curve.plot(ax=ax, title=name, xlabel="epoch", ylabel="log loss", style=["-", "--"], ylim=(0, 3))
plt.show()

# %% [markdown]
# With raw inputs the loss stalls as soon as the network has learned how common each class is. In the
# other two panels the curves stay close together and are still falling at the end. That is
# underfitting: the network has more to learn, and it needs more time, larger steps or more units.
# Overfitting would look different, with the validation curve turning upwards.
#
# ## A better network
#
# So we go bigger: two hidden layers of 128 units, and larger steps on larger batches. The activation is
# now **ReLU**, $\max(0, z)$, which does not flatten out for large inputs. We also add what we know as
# physicists: the detector, and the lower edge of the glitch's frequency band. That edge is a small
# difference of two large features, which a network would struggle to form from their logarithms.


# %%
def physical(rows):
    lower_edge = rows["centralFreq"] - rows["bandwidth"] / 2
    return np.column_stack([logarithms(rows), np.log10(lower_edge), rows["ifo"] == "H1"])


physical_scaler = StandardScaler().fit(physical(train))


def prepared(rows):
    return physical_scaler.transform(physical(rows))


# %% [markdown]
# A larger network can overfit, so it gets two guards. `Dropout` silences a random share of the units at
# each training step, so that none can be relied on alone. Early stopping keeps the best epoch's weights.

# %%
from keras.layers import Dropout

keras.utils.set_random_seed(0)
better = keras.Sequential(
    [
        keras.Input((8,)),
        Dense(128, activation="relu"),
        Dropout(0.2),
        Dense(128, activation="relu"),
        Dropout(0.2),
        Dense(22, activation="softmax"),
    ]
)
stop = keras.callbacks.EarlyStopping(patience=20, restore_best_weights=True)
curve = fit(better, prepared, epochs=200, learning_rate=0.005, batch_size=128, callbacks=[stop])

# %%
ax = curve.plot(xlabel="epoch", ylabel="log loss", style=["-", "--"], ylim=(0, 1.2))
ax.axvline(stop.best_epoch, color="0.5", linewidth=1)
plt.show()

scores["better network"] = validate(better, prepared)
pd.DataFrame(scores).T.round(3)

# %% [markdown]
# Now the validation loss levels off while the training loss goes on falling, so more epochs would not
# help. The vertical line marks the weights that were kept. Early on, the training loss is the *higher*
# one, because dropout is switched on only in training.
#
# **Exercise.** Build `my_network`, a design of your own for these 8 inputs and 22 classes, with at least
# two hidden layers. Once it passes, try `fit(my_network, prepared)` and `validate(my_network, prepared)`
# in a new cell.

# %%
# BEGIN SOLUTION
layers = [Dense(256, activation="relu"), Dropout(0.3), Dense(64, activation="relu")]
my_network = keras.Sequential([keras.Input((8,)), *layers, Dense(22, activation="softmax")])
# END SOLUTION

exercises.my_network.check(my_network)

# %% [markdown]
# ## Your submission
#
# If your trained network validates better, put it in place of `better`. The test rows go through the
# same `prepared` as the training rows did.

# %%
submission = task.test[["id"]].assign(label=predict(better, prepared(task.test)))
submission.to_csv("neural_network.csv", index=False)
task.grade("neural_network.csv")

# %% [markdown]
# After all that care the network is in the same league as the trees, which needed none of it. That is
# usual for a small table. Networks come into their own on raw signals, as a later lesson shows.
#
# **To discuss.** A tree can cut out one bad afternoon from four months of `GPStime` with two questions.
# What would the weights of a $\tanh$ network have to look like to do the same?
#
# ## Recap
#
# - A dense layer is a matrix product and an activation. Training is gradient descent on the loss.
# - Take logarithms of what spans decades, and standardise with the training rows' mean and spread.
# - Curves that fall together call for more training or more units. Curves that part call for stopping.
# - A feature made with physics in mind saves the network from having to find it.
#
# **Further reading.** Goodfellow, Bengio and Courville, *Deep Learning* (2016), chapter 6, and the Keras
# [guide to the Sequential model](https://keras.io/guides/sequential_model/).
