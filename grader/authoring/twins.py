"""Finds test rows that have a copy, or nearly one, among the training rows."""

import numpy as np

from grader.authoring.columns import is_text
from grader.authoring.examples import Examples
from grader.authoring.skill import HOLE, Answers
from grader.errors import Refusal, counted, listing
from grader.scoring.units import codes_of

_PROBES = 150
_PROBES_AT_ONCE = 30
_LARGEST_CLUMP = 1000
_OVERRULE = "If the rows are independent all the same, add --keep-similar."


def refuse_copies(examples: Examples, answers: Answers) -> None:
    """Refuse rows that are in both of the organiser's tables, unless rows repeat within one just as often."""
    if not examples.features:
        return
    fingerprints = np.zeros(len(examples), dtype=np.uint64)
    for name in examples.features:
        column = examples.columns[name]
        bits = (
            codes_of(column).astype(np.uint64)
            if is_text(column)
            else np.nan_to_num(column, nan=HOLE).view("u8")
        )
        fingerprints = (fingerprints ^ (fingerprints >> 31) ^ bits) * np.uint64(0x9E3779B97F4A7C15)
    known, counts = np.unique(fingerprints[answers.train], return_counts=True)
    copied = np.sort(answers.test[np.isin(fingerprints[answers.test], known)])
    # With few and coarse features, different rows coincide.
    by_chance = len(answers.test) * counts[counts > 1].sum() / len(answers.train)
    if len(copied) > 3 * by_chance:
        raise Refusal(
            f"{counted(len(copied), 'row')} of the test table {'is' if len(copied) == 1 else 'are'} in the "
            f"training table too, with the same features: row {listing(examples.row_numbers[copied])}.\n"
            f"Delete them from one. {_OVERRULE}"
        )


def refuse_clumps(examples: Examples, answers: Answers) -> None:
    """Refuse rows that come in many clumps, each with its own target, on both sides of the split.

    Where the target follows the features, a test row's nearest neighbour outside its clump predicts it nearly
    as well as the nearest of all. Where the target only goes with the run, it does not.
    """
    points = _standardised(examples)
    dimensions = points.shape[1]
    most = min(_LARGEST_CLUMP, len(answers.train) // 10)
    if not dimensions or most < 2:
        return
    probes = answers.test[np.linspace(0, len(answers.test) - 1, min(_PROBES, len(answers.test))).astype(int)]
    neighbours, distances = _neighbours(points, probes, answers.train, most + 1)
    nearest = neighbours[:, 0]
    largest = np.full(len(probes), most)
    if answers.classes:  # a clump that is much of a class is what a good feature makes
        class_sizes = np.bincount(answers.values[answers.train], minlength=answers.classes)
        largest = np.minimum(most, class_sizes[answers.values[nearest]] // 3)

    clumpings = [_sizes_by_gap(distances, dimensions)]
    if not _sorted_by_a_feature(points):
        clumpings.append(_sizes_by_table_order(neighbours, probes, largest))
    for sizes in clumpings:
        clumped = (sizes > 0) & (sizes <= largest)
        if clumped.mean() < 0.4 or clumped.sum() < 10:
            continue
        inside = answers.skill(nearest[clumped], probes[clumped])
        outside = answers.skill(neighbours[clumped, sizes[clumped]], probes[clumped])
        beyond_chance = min(0.8, 3.5 / np.sqrt(clumped.sum()))
        if inside - outside > max(beyond_chance, (1 - outside) / 2):
            test_row = examples.row_numbers[probes[clumped][0]]
            train_row = examples.row_numbers[nearest[clumped][0]]
            raise Refusal(
                f"About {clumped.mean():.0%} of the test rows have a near copy among the training rows, as "
                f"row {test_row} has in row {train_row}. Copying its {examples.options.target} would win.\n"
                "If several rows come from one run, patient or event, name its column with --group. "
                f"For a time series, use --time. {_OVERRULE}"
            )


def _sorted_by_a_feature(points: np.ndarray) -> bool:
    """If so, neighbours in the table are alike for that reason alone."""
    steps = np.diff(points[:1000], axis=0)
    rises = (steps > 0).sum(axis=0)
    falls = (steps < 0).sum(axis=0)
    return bool((np.minimum(rises, falls) < 0.1 * np.maximum(rises, falls)).any())


def _sizes_by_gap(distances: np.ndarray, dimensions: int) -> np.ndarray:
    """How many of each probe's neighbours come before a gap in their distances. 0 if there is none."""
    steps = distances[:, 1:] / distances[:, :-1]
    wide = max(1.25, 1 + 3 / dimensions)  # in few dimensions, wide steps come by chance
    return np.where(steps.max(axis=1) > wide, steps.argmax(axis=1) + 1, 0)


def _sizes_by_table_order(neighbours: np.ndarray, probes: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """How many of each probe's neighbours come before the first that stands far from it in the table."""
    far = np.abs(neighbours - probes[:, None]) > reach[:, None]
    return far.argmax(axis=1)


def _standardised(examples: Examples) -> np.ndarray:
    """The numeric features, one row for each example, with a mean of 0 and a variance of 1."""
    scaled = []
    for name in examples.features:
        column = examples.columns[name]
        if is_text(column) or name in examples.options.keep:
            continue
        holes = np.isnan(column)
        known = column[~holes]
        spread = known.std()
        if spread > 0:
            scaled.append(np.where(holes, 0, (column - known.mean()) / spread).astype(np.float32))
    return np.array(scaled, dtype=np.float32).reshape(-1, len(examples)).T


def _neighbours(
    points: np.ndarray, probes: np.ndarray, train: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each probe's `count` nearest training rows, the nearest first, and their distances."""
    half_squares = np.full(len(points), np.inf, dtype=np.float32)  # so that no other row is ever near
    half_squares[train] = np.einsum("ij,ij->i", points, points)[train] / 2
    rows = []
    squares = []
    for start in range(0, len(probes), _PROBES_AT_ONCE):
        some = probes[start : start + _PROBES_AT_ONCE]
        for probe, products in zip(points[some], points[some] @ points.T, strict=True):
            remoteness = half_squares - products
            near = np.argpartition(remoteness, count)[:count]
            rows.append(near[np.argsort(remoteness[near])])
            squares.append(2 * remoteness[rows[-1]] + probe @ probe)
    rounding = 1e-5 * points.shape[1]
    return np.array(rows), np.sqrt(np.maximum(squares, rounding))
