# %% [markdown]
# # Autoencoders as feature extractors
#
# LIGO records far more glitches than anyone has time to label. What can a network learn from glitches
# that have no labels at all?
#
# After this lesson you can build an autoencoder, say how it relates to principal components, and use it
# to draw a map, remove noise, make features and give a classifier a head start.
#
# *About 55 minutes. Builds on "A neural network in Keras".*

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.model_selection import train_test_split

from challenge import glitches, start_lesson
from challenge.classroom import quiet_tensorflow
from challenge.glitches.exercises import autoencoder_features as exercises

start_lesson()
quiet_tensorflow()
task = glitches.load("auto")
train, validation = train_test_split(task.train, test_size=0.25, random_state=0)

# %% [markdown]
# We describe each glitch's shape by six standardised logarithms, and leave the time out.

# %%
from sklearn.preprocessing import StandardScaler


def shape(rows):
    lower_edge = rows["centralFreq"] - rows["bandwidth"] / 2
    return np.log10(rows[glitches.FEATURES[1:]].assign(lower_edge=lower_edge))


scaler = StandardScaler().fit(shape(train))
x_train, x_validation = scaler.transform(shape(train)), scaler.transform(shape(validation))

# %% [markdown]
# ## Learning to copy
#
# An **autoencoder** is trained to give back its own input, so it needs no labels. That would be trivial,
# but for a bottleneck. The **encoder** squeezes the six numbers $x$ into a **code** $z$ of only two, and the
# **decoder** has to rebuild $x$ from those. With one layer each, and an activation $f$:
#
# $$z = f(x W + b), \qquad \hat x = z W' + b'.$$
#
# The loss is the **reconstruction error**, the mean of $(x - \hat x)^2$. To keep it low, the code must hold
# whatever varies most from glitch to glitch, much as a few good coordinates describe a complicated system.
#
# **Exercise.** Write `reconstruction_errors(x, rebuilt)`, which returns that mean for each row.


# %%
def reconstruction_errors(x, rebuilt):
    # BEGIN SOLUTION
    return ((x - rebuilt) ** 2).mean(axis=1)
    # END SOLUTION


exercises.reconstruction_errors.check(reconstruction_errors)

# %% [markdown]
# A Keras model can be a layer of another, so we build the two halves apart and chain them. `hidden` lists
# any extra layers, which the decoder mirrors. Notice that `fit` will get `x_train` as input *and* as target.

# %%
import keras
from keras.layers import Dense


def autoencoder(hidden=(), code=2, activation=None, inputs=6):
    keras.utils.set_random_seed(0)
    encoder = keras.Sequential([*(Dense(units, "relu") for units in hidden), Dense(code, activation)])
    decoder = keras.Sequential([*(Dense(units, "relu") for units in hidden[::-1]), Dense(inputs)])
    return keras.Sequential([keras.Input((inputs,)), encoder, decoder])


def fit(network, x, target, loss="mse", epochs=40):
    network.compile(keras.optimizers.Adam(0.005), loss, steps_per_execution=64, jit_compile=True)
    network.fit(x, target, epochs=epochs, batch_size=64, verbose=0)
    return network


# %% [markdown]
# ## Flat or curved
#
# With no activation the decoder can only reach a flat plane in the six dimensions. The best plane is known:
# it is spanned by the two eigenvectors of the covariance matrix with the largest eigenvalues, like the
# principal axes of a rigid body. Each eigenvalue is the variance along its direction. Finding them is
# **principal component analysis**, or PCA. Will gradient descent find the same plane? And can a deeper
# network do better? We print each one's reconstruction error on the validation rows.

# %%
from sklearn.decomposition import PCA

pca = PCA(n_components=2).fit(x_train)
linear = fit(autoencoder(), x_train, x_train)
one_layer = fit(autoencoder(activation="sigmoid"), x_train, x_train)
deep = fit(autoencoder(hidden=(64, 32)), x_train, x_train)

rebuilt = {"the mean": 0, "PCA": pca.inverse_transform(pca.transform(x_validation))}
for name, network in {"linear": linear, "one layer, sigmoid": one_layer, "deep": deep}.items():
    rebuilt[name] = network(x_validation).numpy()
for name, each in rebuilt.items():
    print(f"{name:20}{np.mean((x_validation - each) ** 2):.3f}")

# %% [markdown]
# Answering with the mean scores about 1, since the features are standardised. The linear autoencoder
# matches PCA. A sigmoid, $1 / (1 + e^{-z})$, in the code alone gains nothing, because the decoder is still
# flat. The deep one can bend its surface to follow the data, and its error is much lower.
#
# Equal errors might be a coincidence, so let us measure the angles between the two planes.

# %%
from scipy.linalg import subspace_angles

decoder_weights = linear.layers[1].get_weights()[0]
print("angles (degrees):", np.degrees(subspace_angles(decoder_weights.T, pca.components_.T)).round(1))

# %% [markdown]
# It is the same plane, up to the jitter of training. The axes *within* it differ, as nothing asks the
# network to make them perpendicular or to sort them.
#
# **Exercise.** PCA's error can be predicted without rebuilding anything: it is the variance along the
# directions that were dropped, shared among the features. Write `pca_error(x, kept)` from the eigenvalues
# of `np.cov(x.T)`, for an `x` with any number of columns, of which PCA keeps `kept` directions.


# %%
def pca_error(x, kept):
    # BEGIN SOLUTION
    largest_first = np.linalg.eigvalsh(np.cov(x.T))[::-1]
    return largest_first[kept:].sum() / x.shape[1]
    # END SOLUTION


exercises.pca_error.check(pca_error, x_train)

# %% [markdown]
# ## A map of the glitches
#
# The codes are also called an **embedding**. With two numbers we can plot it. We colour five classes
# afterwards: neither method has seen a label.

# %%
encoder, decoder = deep.layers
five = ["Blip", "Koi_Fish", "Extremely_Loud", "Power_Line", "Whistle"]
chosen = train["label"].isin(five).to_numpy()
maps = {"PCA": pca.transform(x_train), "deep autoencoder": encoder(x_train).numpy()}

figure, axes = plt.subplots(1, 2, figsize=(10, 4))
for ax, (name, codes) in zip(axes, maps.items(), strict=True):
    looks = {"hue": train["label"][chosen], "style": train["label"][chosen], "s": 12, "linewidth": 0}
    sns.scatterplot(x=codes[chosen, 0], y=codes[chosen, 1], **looks, legend=ax is axes[1], ax=ax)
    ax.set(title=name, xlabel="code 1", ylabel="code 2")
sns.move_legend(axes[1], "upper left", bbox_to_anchor=(1, 1), markerscale=2)
plt.show()

# %% [markdown]
# Glitches of one class land near each other, simply because they look alike. The axes have no
# units, and another seed would twist the map differently. To learn what a place on it means, ask the
# decoder. The sliders choose a code, and the right panel shows the glitch that it stands for.

# %%
from ipywidgets import FloatSlider

from challenge.classroom import live

codes = maps["deep autoencoder"]
ends = np.percentile(codes, [1, 50, 99], axis=0).T
first, second = (FloatSlider(mid, min=low, max=high) for low, mid, high in ends)


@live(code_1=first, code_2=second)
def decode(code_1, code_2):
    values = 10 ** scaler.inverse_transform(decoder(np.array([[code_1, code_2]])).numpy())[0]
    glitch = pd.Series(values, scaler.feature_names_in_)
    glitch["centralFreq"] = glitch["lower_edge"] + glitch["bandwidth"] / 2
    glitch.attrs["data"] = task.data
    _, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2))
    left.plot(*codes.T, ".", color="0.7", markersize=2)
    left.plot(code_1, code_2, "k*", markersize=12)
    left.set(xlabel="code 1", ylabel="code 2")
    glitches.plot_extent(glitch, right)


# %% [markdown]
# ## Denoising
#
# Give the network a noisy input and the *clean* row as its target, and it becomes a **denoising
# autoencoder**. Copying no longer pays, so it needs no narrow bottleneck. It has to learn where real glitches
# lie, and pull a noisy point back there. We make five noisy copies of each row.

# %%
random = np.random.default_rng(0)
clean = np.tile(x_train, (5, 1))
denoiser = fit(autoencoder(hidden=(64,), code=16), random.normal(clean, 0.5), clean, epochs=10)

noisy = random.normal(x_validation, 0.5)
versions = {"clean": x_validation, "noisy": noisy, "denoised": denoiser(noisy).numpy()}
figure, axes = plt.subplots(1, 3, figsize=(10, 3.2), sharex=True, sharey=True)
for ax, (name, x) in zip(axes, versions.items(), strict=True):
    ax.plot(x[:, 2], x[:, 4], ".", markersize=3)
    error = np.mean((x - x_validation) ** 2)
    ax.set(title=f"{name}: error {error:.3f}", xlabel="standardised log centralFreq")
axes[0].set(ylabel="standardised log bandwidth")
plt.show()

# %% [markdown]
# Most clean glitches keep to a narrow ridge, since a wide band must have a high centre. Noise smears it,
# and the network restores it. It cannot undo noise *along* the ridge, so some error remains.
#
# ## Codes as features
#
# Any model can take the codes as its features. How much of what tells the classes apart has survived? A
# forest's accuracy tells us.

# %%
from sklearn.ensemble import RandomForestClassifier

extractors = {"2 principal components": pca.transform, "2 deep codes": encoder, "all 6 features": np.asarray}
for name, extract in extractors.items():
    forest = RandomForestClassifier(50, random_state=0).fit(np.asarray(extract(x_train)), train["label"])
    print(f"{name:24}{forest.score(np.asarray(extract(x_validation)), validation['label']):.3f}")

# %% [markdown]
# Two curved coordinates keep more than two flat ones, but all six features are better still. An autoencoder
# keeps what varies most, which need not be what a classifier wants. Compression pays when there are
# thousands of inputs, such as the pixels of a picture.
#
# ## Pre-training, layer by layer
#
# Suppose that only 200 glitches had labels. We can still use all the others to set a classifier's first
# weights. Train a one-layer autoencoder on the inputs, and keep its encoder. Train a second on the first
# one's codes, and keep that encoder too. This is **layer-wise pre-training**, and the result a **stacked
# autoencoder**.

# %%
encoders, x = [], x_train
for units in [32, 16]:
    stage = autoencoder(code=units, activation="tanh", inputs=x.shape[1])
    fit(stage, random.normal(x, 0.2), x, epochs=15)  # with noise, or so wide a code would just copy
    encoders.append(stage.layers[0])
    x = encoders[-1](x).numpy()

# %% [markdown]
# Now put a softmax layer on top, and train the whole network on the few labels. That is **fine-tuning**.
# As a control, `clone_model` gives the same design with fresh random weights.

# %%
from sklearn.preprocessing import LabelEncoder

classes = LabelEncoder().fit(task.spec.classes)
pretrained = keras.Sequential([keras.Input((6,)), *encoders, Dense(22, "softmax")])
networks = {"from scratch": keras.models.clone_model(pretrained), "pre-trained": pretrained}
few_labels = classes.transform(train["label"][:200])
for name, network in networks.items():
    fit(network, x_train[:200], few_labels, "sparse_categorical_crossentropy", epochs=60)
    predicted = classes.inverse_transform(network(x_validation).numpy().argmax(axis=1))
    print(f"{name:14}{np.mean(predicted == validation['label']):.3f}")

# %% [markdown]
# The two accuracies are close, given an uncertainty of about 0.03 on each. Pre-training was what first made
# deep networks trainable, but one this small finds its way from a random start. The idea lives on wherever
# the inputs are large and labels are scarce.
#
# **Exercise.** With few labels it is common to **freeze** the pre-trained layers, so that only the new one
# learns. Write `frozen_classifier(encoder)`. It returns a `keras.Sequential` for 6 inputs and 22 classes,
# built on that encoder, with the encoder's `trainable` set to `False`.


# %%
def frozen_classifier(encoder):
    # BEGIN SOLUTION
    encoder.trainable = False
    return keras.Sequential([keras.Input((6,)), encoder, Dense(22, "softmax")])
    # END SOLUTION


exercises.frozen_classifier.check(frozen_classifier)

# %% [markdown]
# **To discuss.** An autoencoder needs no labels, so you could train it on the test rows as well. Is that
# a leak? Does the answer depend on how the model will be used?
#
# ## Recap
#
# - An autoencoder learns a code from which it can rebuild its input, with no labels.
# - A linear one finds the plane of PCA. A deep one can follow a curved surface.
# - Noisy inputs with clean targets teach it where real data lie.
# - Codes can be a map, features or a starting point. Always compare with doing without them.
#
# **Further reading.** Goodfellow, Bengio and Courville, *Deep Learning* (2016), chapter 14, and H. Larochelle
# and others, "Exploring Strategies for Training Deep Neural Networks", *JMLR* 10, 1 (2009).
