"""Made-up tables with a known structure. The target is y."""

import numpy as np
import pandas as pd


def events(rows=900, seed=0):
    """Signal and background, whose weights tell them apart as those of a simulation do."""
    random = np.random.default_rng(seed)
    signal = random.random(rows) < 0.35
    weights = np.where(signal, random.choice([0.0015, 0.0026, 0.018], rows), random.uniform(0.1, 5, rows))
    return pd.DataFrame(
        {
            "mass": random.normal(signal, 1).round(6),
            "angle": random.normal(size=rows).round(6),
            "Weight": weights.round(6),
            "y": np.where(signal, "s", "b"),
        }
    )


def runs(count=60, size=8, seed=0, features=5, noise=0.05, numbers=False):
    """Each run has its own place in the features, and a random target."""
    random = np.random.default_rng(seed)
    run = np.repeat(np.arange(count), size)
    points = random.normal(size=(count, features))[run] + random.normal(0, noise, (len(run), features))
    targets = random.normal(size=count) if numbers else random.choice(["a", "b"], count)
    return pd.DataFrame(points.round(6)).add_prefix("x").assign(run=run, y=targets[run])
