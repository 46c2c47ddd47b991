# %% [markdown]
# # Start here
#
# This course teaches machine learning on data from four real instruments: the LIGO gravitational-wave
# detectors, the Large Hadron Collider, spacecraft and magnetometers that watch magnetic storms, and the
# HAWC gamma-ray observatory. You need some physics and some Python, and no machine learning.
#
# Click on the cell below and press **Shift+Enter**. If it shows a small table, everything works.

# %%
from challenge import glitches

glitches.load("auto")

# %% [markdown]
# That is the main challenge: name the class of each burst of noise in LIGO. If the real data cannot be
# reached, you get a simulated stand-in and a banner that says so. Every lesson works on both.
#
# ## The glitch course
#
# Take these in order. Each exercise checks your answer at once, and has a hint and a solution.
#
# | Lesson | You learn | Minutes |
# |---|---|---|
# | [01 Meet the glitches](01_meet_the_glitches.ipynb) | The data, and a first submission | 40 |
# | [02 Measuring a classifier](02_measuring.ipynb) | Precision, recall, F1, confusion matrices | 45 |
# | [03 Random forests](03_random_forest.ipynb) | Trees, bagging, importances | 45 |
# | [04 Overfitting and tuning](04_overfitting_and_tuning.ipynb) | Cross-validation, searches, leaks | 55 |
# | [05 Boosted trees with XGBoost](05_xgboost.ipynb) | Boosting, early stopping, weights | 50 |
# | [06 Ensembles](06_ensembles.ipynb) | AdaBoost and stacking | 50 |
# | [07 A neural network in Keras](07_neural_network.ipynb) | Layers, scaling, learning curves | 50 |
# | [08 Is my score real?](08_is_my_score_real.ipynb) | Intervals, ties, and tests on later time | 50 |
# | [09 Autoencoders as feature extractors](09_autoencoder_features.ipynb) | Embeddings, pre-training | 55 |
# | [10 Autoencoders as detectors](10_autoencoder_detectors.ipynb) | Anomalies and clusters | 50 |
# | [11 Glitches as time series](11_time_series.ipynb) | Whitening, spectrograms, CNNs | 60 |
# | [12 Bonus: the reference model](12_reference_model.ipynb) | How the score to beat is made | 50 |
#
# ## More instruments
#
# Each instrument's lessons stand alone. The first three are easier after lessons 01 to 07.
#
# | Instrument | Lesson | Minutes |
# |---|---|---|
# | LIGO noise | [20 From strain to band power](20_band_power.ipynb) | 45 |
# | | [21 Overfitting with thousands of channels](21_noise_hunting.ipynb) | 60 |
# | LHC beam monitors | [30 Finding faulty beam position monitors](30_faulty_bpms.ipynb) | 45 |
# | | [31 Anomaly detection for beam optics](31_bpm_anomalies.ipynb) | 45 |
# | Magnetic storms | [40 Linear filters and the ring current](40_linear_filters.ipynb) | 50 |
# | | [41 Opening a network's black box](41_storm_networks.ipynb) | 50 |
# | | [42 The storm challenge](42_storm_challenge.ipynb) | 50 |
# | HAWC gamma rays | [50 Counting photons](50_counting_photons.ipynb) | 45 |
# | | [51 Model building](51_model_building.ipynb) | 45 |
#
# ## For a school
#
# | School | Morning | Afternoon |
# |---|---|---|
# | **One day** | 01, 02, 03 | 04, 05, an hour on the challenge, then 08 beside the final standings |
# | **Three days**, first | 01, 02, 03 | 04, 05, and the challenge opens |
# | Second | 06, 07, 08 | 09, 10, and time for the challenge |
# | Third | 11, and the challenge closes | 12, then one instrument of each student's choice |
#
# ## On your own
#
# Lessons 01 to 05 and 08 take you to a strong, honest submission. Then open `starter_model.py`, improve
# it, and compare. In a terminal (File, New, Terminal):
#
# ```sh
# glitchlab run starter_model.py
# glitchlab run reference
# ```
#
# On simulated data, add `--challenge glitches-sim`. If anything fails, `glitchlab doctor` names the fix.
