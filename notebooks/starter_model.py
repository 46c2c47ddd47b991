"""A model file to start from. Change it, then run: glitchlab run starter_model.py

The grader calls make_model(), then fit(X, y) on the training rows and predict(X) on the test rows.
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
