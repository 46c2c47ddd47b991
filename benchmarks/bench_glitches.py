"""Scores and times of the glitch models, on the fixed split, other seeds' splits and the split by time."""

import time
from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from challenge import glitches
from challenge.glitches.models import MODELS, NamedClasses, Perceptron

COLUMNS = [*glitches.FEATURES, "ifo"]


def standardised_mlp() -> Pipeline:
    """The 6-70-22 network without logarithms."""
    scaler = make_column_transformer((StandardScaler(), glitches.FEATURES))
    return make_pipeline(scaler, NamedClasses(Perceptron()))


def splits(table: pd.DataFrame, seeds: list[int]) -> dict[str, list[pd.DataFrame]]:
    at_random = {f"seed {seed}": train_test_split(table, test_size=0.33, random_state=seed) for seed in seeds}
    by_time = train_test_split(table.sort_values("GPStime"), test_size=0.33, shuffle=False)
    return at_random | {"by time": by_time}


def measure(name: str, make_model: Callable[[], Any], parts: dict[str, list[pd.DataFrame]]) -> None:
    """A model's first line includes the import of its library."""
    for split, (train, test) in parts.items():
        wall, cpu = time.perf_counter(), time.process_time()
        predicted = make_model().fit(train[COLUMNS], train["label"]).predict(test[COLUMNS])
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        micro, macro = (f1_score(test["label"], predicted, average=each) for each in ["micro", "macro"])
        print(f"{name:28}{split:10}{micro:9.3f}{macro:10.3f}{wall:9.1f}{cpu:9.1f}", flush=True)


if __name__ == "__main__":
    print(f"{'model':28}{'split':10}{'micro F1':>9}{'macro F1':>10}{'wall (s)':>9}{'CPU (s)':>9}")
    real = glitches.load_table()
    for name, make_model in MODELS.items():
        measure(name, make_model, splits(real, [7, 1, 2, 3, 4]))
    measure("mlp, standardised only", standardised_mlp, splits(real, [7]))
    measure("random-forest, SIMULATED", MODELS["random-forest"], splits(glitches.simulate(), [7]))
