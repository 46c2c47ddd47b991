"""Poisson statistics. Sums run along the last axis, and any axes before it are separate problems."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from challenge import checks
from grader.errors import Refusal

TINY = 1e-100
"""Stands for an expectation of zero wherever one is divided by."""


def log_poisson(counts: ArrayLike, expected: ArrayLike) -> np.ndarray:
    """ln P(counts | expected) for each cell, without the cancellation of N ln(mu) - mu - ln N! at large N."""
    n, mu = checks.numbers(counts, "counts", 0), checks.numbers(expected, "expected", 0)
    if n.shape != mu.shape and n.ndim and mu.ndim:
        raise Refusal(f"counts has the shape {n.shape}, and expected has {mu.shape}.")
    many = np.maximum(n, 100)
    stirling = -0.5 * np.log(2 * np.pi * many) - 1 / (12 * many) + 1 / (360 * many**3)
    near_peak = stirling + special.xlog1py(n, (mu - many) / many) - (mu - n)
    return np.where((n >= 100) & (mu > n / 2), near_peak, special.xlogy(n, mu) - mu - special.gammaln(n + 1))


def log_ratio(counts: np.ndarray, background: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """ln L(background + signal) - ln L(background), which is half of TS. The background is above zero."""
    return np.vecdot(counts, np.log1p(signal / background)) - signal.sum(axis=-1)


def gaussian_weighting(
    counts: np.ndarray, background: np.ndarray, template: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The amplitude of `template`, and its error, if counts were Gaussian with the background's variance."""
    weight = np.where(background > TINY, template / background, 0)
    information = np.maximum(np.vecdot(weight, template), TINY)
    return np.vecdot(weight, counts - background) / information, information**-0.5


def best_amplitude(
    counts: np.ndarray, base: np.ndarray, template: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The a >= 0 that makes base + a template most likely.

    At the maximum, g(a) = sum(counts template / expected) equals sum(template). Newton's method runs on 1/g,
    which is concave and nearly straight, so it arrives in a few steps from any start.
    """
    amplitude, total = np.maximum(start, 0), np.maximum(template.sum(axis=-1), TINY)
    for _ in range(100):
        ratio = template / np.maximum(base + amplitude[..., None] * template, TINY)
        weighted = counts * ratio
        g, curvature = weighted.sum(axis=-1), np.vecdot(weighted, ratio)
        step = np.where(curvature > 0, (g / total - 1) * g / np.maximum(curvature, 1e-300), -amplitude)
        step = np.maximum(step, -amplitude)
        amplitude = amplitude + step
        if not ((step**2 * curvature > 1e-4) | (np.abs(step) > 0.5 * amplitude)).any():
            break
    return amplitude


def significance(ts: float, degrees: int = 1) -> float:
    """Wilks' theorem: the Gaussian sigmas as rare as `ts` in a chi-squared law. For one degree, its root."""
    a, x = checks.number(degrees, "degrees", 1) / 2, max(checks.number(ts, "ts"), 0) / 2
    if (chance := special.gammaincc(a, x)) > 1e-300:
        log_chance = np.log(chance)
    else:
        log_chance = (a - 1) * np.log(x) - x - special.gammaln(a) - np.log1p(-(a - 1) / x)
    return abs(float(special.ndtri_exp(log_chance - np.log(2))))
