"""Checks for the lesson "Finding faulty beam position monitors"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from challenge import lhc
from challenge.course.lessons import exercise, question
from grader.exercises.checks import close, expect, require


@exercise(hint="Subtract the mean, take `np.abs(np.fft.rfft(...))`, and divide its `argmax()` by the length.")
def peak_tune(answer: Callable[..., Any]) -> str:
    for length, tune in [(200, 0.27), (400, 0.31)]:
        found = answer(3 + np.cos(2 * np.pi * tune * np.arange(length) - 2))
        require(np.ndim(found) == 0, "Return one number: the frequency of the highest peak.")
        require(not close(found, 0), "The peak at zero is the closed orbit. Subtract the mean first.")
        require(not close(found, tune * length), "That is the bin's number. Divide by the number of turns.")
        require(not close(found, 1 - tune), "That is the mirror image. `np.fft.rfft` stops at 0.5.")
        require(
            close(found, tune, 1e-3),
            f"For a tune of {tune} you return {found}. Is it the peak of the spectrum's absolute value?",
        )
    return "Bins are 1/N apart, so with 250 turns this can be wrong by 0.002. A fit does far better."


@exercise(hint="`(turns == 0)` is a table of True and False. Ask for `.any(...)` along each row.")
def has_exact_zero(answer: Callable[..., Any]) -> str:
    turns = pd.DataFrame([[1, -1, 2, 1], [0, 0, 0, 0], [1, 0, 2, 1], [1, 1e-9, 2, 1], [1, 2, 3, 4]])
    found = np.asarray(answer(turns))
    require(found.shape != (4,), "That is one answer per turn. Look along each row: `axis=1`.")
    require(found.shape == (5,), "Return one True or False for each BPM.")
    require(found[2], "One zero is enough to condemn a BPM: use `any`, not `all`.")
    require(not found[3], "A tiny reading is a fine reading. Only an exact zero is suspect.")
    require(close(found, [0, 1, 1, 0, 0]), "Return True for the rows that hold a zero, and False otherwise.")
    return "Noise almost never lands on exactly zero, so a zero most likely stands for a missing reading."


@exercise(hint="Divide `values - values.min()` by the larger of the range and `smallest_range`.")
def safe_scale(answer: Callable[..., Any]) -> str:
    narrow = np.array([0.27, 0.27001, 0.27002])
    wide = np.array([0.25, 0.27, 0.33])
    found = answer(narrow, 0.01)
    require(
        not close(found, [0, 0.5, 1]), "Tiny differences still fill [0, 1]. Use the larger of the ranges."
    )
    advice = "Subtract the minimum, and divide by the range or by `smallest_range`, whichever is larger."
    expect(answer, (narrow, 0.01), [0, 0.001, 0.002], advice)
    expect(answer, (wide, 0.01), [0, 0.25, 1], advice)
    expect(answer, (wide, 0.2), [0, 0.1, 0.4], advice)
    return "Scaling is where you tell an algorithm what counts as a large difference. That takes physics."


@exercise(hint="`distances <= eps` marks each point's neighbours. Count them along a row, and compare.")
def is_core(answer: Callable[..., Any]) -> str:
    places = np.array([0, 0.1, 0.2, 0.3, 0.9])
    found = np.asarray(answer(np.abs(places[:, None] - places), 0.15, 3))
    require(found.shape == (5,), "Return one answer per point: count along each row, with `axis=1`.")
    require(found.dtype == bool, "Compare each count with `min_points`, to get True or False.")
    require(found.any(), "A point counts itself, and exactly `min_points` neighbours are enough.")
    advice = "A point is core if at least `min_points` points, itself included, are within `eps` of it."
    for eps, fewest, right in [(0.15, 3, [0, 1, 1, 0, 0]), (0.65, 5, [0, 0, 0, 1, 0])]:
        expect(answer, (np.abs(places[:, None] - places), eps, fewest), np.array(right, bool), advice)
    return "That is the heart of DBSCAN. The rest is joining core points that are each other's neighbours."


@exercise(
    hint=(
        "Scale with `lhc.scale(table)`. Run DBSCAN on the arcs and on the IRs, with a radius from "
        "the figure, and compare its labels with -1."
    )
)
def outliers(answer: Callable[..., Any], model: pd.DataFrame) -> str:
    verdicts = []
    for seed in range(700, 704):
        ring = lhc.simulate(250, seed, model=model)
        assert ring.faults is not None
        table = lhc.features(ring.y, ring.model, "y")
        found = answer(table.copy())
        require(
            np.shape(found) == (len(table),), "Return one True or False for each BPM, in arcs and IRs alike."
        )
        if isinstance(found, pd.Series) and set(found.index) == set(table.index):
            found = found[table.index]
        require(
            set(np.unique(found)) <= {0, 1}, "Those are the clusters' numbers. Noise is where they equal -1."
        )
        verdicts.append(
            pd.DataFrame({"flagged": np.asarray(found, bool), "kind": ring.faults["y"][table.index]})
        )
    all_rings = pd.concat(verdicts)
    flagged = all_rings["flagged"]
    kind = all_rings["kind"]
    accused = flagged[kind == "good"].mean()
    caught = flagged[kind.isin(["reversed polarity", "out of step", "noise only"])].mean()
    rates = f"It finds {caught:.0%} of the wrong phases, and accuses {accused:.1%} of the good BPMs."
    require(accused < 0.9 or caught > 0.5, f"{rates} That is upside down: True should mean noise.")
    require(
        accused <= 0.02 or caught > 0.25,
        f"{rates} That is little better than chance. Are the answers in the order of the table's rows? "
        "If so, scale with `lhc.scale`.",
    )
    require(accused <= 0.02, f"{rates} Raise `eps`, or lower `min_samples`, and scale with `lhc.scale`.")
    require(
        caught >= 0.7,
        f"{rates} Scale with `lhc.scale`. Then lower `eps`, or raise `min_samples`, "
        "so that faults which look alike cannot form a cluster.",
    )
    return f"{rates} It used no label to do so."


@question(right="b")
def which_tune() -> dict[str, str]:
    return {
        "a": "The beam swings at its natural tune when it is left alone. Here it is being driven.",
        "b": "Like any driven oscillator, the beam follows the drive. The natural tune lies nearby.",
        "c": "A BPM measures the beam. The model's tunes need not even be this beam's.",
    }


@question(right="a")
def healthy_ring() -> dict[str, str]:
    return {
        "a": "K-means divides up whatever it is given. DBSCAN can find no noise at all.",
        "b": "K-means uses all of its centres, and splits a healthy crowd if it has to.",
        "c": "It never merges clusters. You asked for k, and you get k.",
    }


@question(right="c")
def larger_radius() -> dict[str, str]:
    return {
        "a": "More neighbours make a point more likely to be core, not less.",
        "b": "The neighbours are counted within `eps`, so both settings matter.",
        "c": "Fewer good BPMs are accused, and more faults are forgiven.",
    }
