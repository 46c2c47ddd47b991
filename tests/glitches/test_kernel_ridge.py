import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from challenge.glitches import kernel_ridge
from challenge.glitches.kernel_ridge import KernelRidgeClassifier


def rings(rows, seed):
    points = np.random.default_rng(seed).normal(size=(rows, 2))
    return points, np.digitize(np.hypot(*points.T), [0.9, 1.6])


def test_it_ranks_the_classes_as_a_gaussian_process_does():
    (points, ring), (new, _) = rings(200, 0), rings(1500, 1)
    probabilities = KernelRidgeClassifier(width=2, ridge=0.05).fit(points, ring).predict_proba(new)
    process = GaussianProcessRegressor(Matern(2, nu=0.5), alpha=0.05, optimizer=None)
    heights = process.fit(points, np.eye(3)[ring]).predict(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert np.mean(probabilities.argmax(axis=1) == heights.argmax(axis=1)) > 0.998


def test_a_large_table_is_thinned_and_loses_no_class(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MOST_ROWS", 300)
    (points, ring), (new, truth) = rings(1000, 0), rings(300, 1)
    ring[1] = 3  # a row that thinning skips
    model = KernelRidgeClassifier(width=2, ridge=0.05).fit(points, ring)
    probabilities = model.predict_proba(new)
    assert len(model.rows_) == 250 and probabilities.shape == (300, 4)
    assert np.mean(probabilities.argmax(axis=1) == truth) > 0.9
