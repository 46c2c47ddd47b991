"""How many public labels of a sealed event one team can read from a day's quota of receipts.

Both attacks go through the real API, and use nothing but its answers and the public files.
"""

import io
import itertools
import math
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from challenge.glitches.folders import build_sealed
from grader.event.rules import Rules
from grader.event.store import Event
from grader.event.web import create_app
from grader.scoring.submission import as_csv

EVENTS = 5
QUOTA = Rules.daily_quota

Ask = Callable[[np.ndarray], dict]
"""Sends predictions, and returns the receipt."""


def by_counting(ask: Ask, event: Event, usual: int) -> dict[int, int]:
    """Against classes. Call all rows one rare class, then some the usual class, and see what accuracy gains.

    A group that gains is halved, until single rows are left.
    """
    rows, spare = len(event.key.ids), (usual + 1) % len(event.spec.classes)
    receipt = ask(np.full(rows, spare))
    public, before = receipt["rows"], receipt["metrics"]["f1_micro"]["value"]
    entries = QUOTA - 1

    def gain(chosen: range) -> int:
        nonlocal entries
        entries -= 1
        predicted = np.where(np.isin(np.arange(rows), chosen), usual, spare)
        return round((ask(predicted)["metrics"]["f1_micro"]["value"] - before) * public)

    found: dict[int, int] = {}
    open_groups: list[tuple[range, int]] = []
    starts = itertools.count(0, 8)
    while entries or open_groups:
        if open_groups:
            group, count = open_groups.pop()
            if count == len(group):
                found |= dict.fromkeys(group, usual)
            elif count > 0 and entries and len(group) > 1:
                half = len(group) // 2
                first = gain(group[:half])
                open_groups += [(group[:half], first), (group[half:], count - first)]
        else:
            group = range(start := next(starts), start + 8)
            open_groups.append((group, gain(group)))
    return found


def by_digits(ask: Ask, event: Event, usual: int) -> dict[int, int]:
    """Against log loss. Give each class of one row its own cost, and read the class off the score."""
    rows, classes = len(event.key.ids), len(event.spec.classes)
    even = np.full((rows, classes), 1 / classes)
    probe = np.exp(-1.5 * np.arange(classes))
    probe /= probe.sum()
    found = {}
    for row in range(QUOTA):
        predicted = even.copy()
        predicted[row] = probe
        receipt = ask(predicted)
        extra = (receipt["metrics"]["log_loss"]["value"] - math.log(classes)) * receipt["rows"]
        if abs(extra) > 0.09:  # or else the row is private
            found[row] = int(np.abs(-np.log(probe * classes) - extra).argmin())
    return found


def attack(metric: str, method: Callable[[Ask, Event, int], dict[int, int]], folder: Path) -> tuple[int, int]:
    """The labels that it got right, and the number of public rows."""
    event = Event(build_sealed(folder, metric=metric).folder)
    client, token = create_app(event).test_client(), event.teams.register({"A": []})["A"]

    def ask(predicted: np.ndarray) -> dict:
        file = (io.BytesIO(as_csv(predicted, event.key).encode()), "p.csv")
        return client.post(
            "/api/submissions", data={"file": file}, headers={"Authorization": f"Bearer {token}"}
        ).json

    found = method(ask, event, event.spec.classes.index(event.task.train["label"].mode()[0]))
    return sum(event.key.truth[row] == label for row, label in found.items()), int(event.is_public.sum())


def ceiling(folder: Path) -> float:
    """The labels that no attack can pass: a day's bits, over the entropy of one label.

    A receipt under macro F1 has two values of 1,001 levels and four interval ends of 101.
    """
    shares = build_sealed(folder).train["label"].value_counts(normalize=True)
    return QUOTA * (2 * math.log2(1001) + 4 * math.log2(101)) / -(shares * np.log2(shares)).sum()


with tempfile.TemporaryDirectory() as scratch:
    for metric, method in [("f1_macro", by_counting), ("log_loss", by_digits)]:
        right, public = zip(
            *(attack(metric, method, Path(scratch, f"{metric}{n}")) for n in range(EVENTS)), strict=True
        )
        print(f"{metric}: median {statistics.median(right)}, most {max(right)}, of {public[0]:,} labels")
    print(f"What f1_macro's receipts could hold at most: {ceiling(Path(scratch, 'ceiling')):.0f} labels")
