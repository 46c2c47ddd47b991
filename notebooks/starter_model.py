"""A model file to start from. Change it, then run: glitchlab run starter_model.py --cv

With --cv the model is scored by cross-validation on the training rows. Choose by that score. Without it, it
is scored on the test rows: do that once, at the end.

The grader calls make_model(), then fit(X, y) and predict(X).
X is a DataFrame of the columns in FEATURES, and y is a Series of class names.
"""

from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

# Optional. Without this list, X holds the challenge's numeric features.
FEATURES = ["GPStime", "peakFreq", "snr", "centralFreq", "duration", "bandwidth", "ifo"]


def make_model():
    encode = make_column_transformer((OneHotEncoder(), ["ifo"]), remainder="passthrough")
    return make_pipeline(encode, RandomForestClassifier(random_state=0))
