"""Finds single columns of an organiser's table that would give the test targets away.

docs/organisers.md states each threshold.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grader.authoring.columns import is_text
from grader.authoring.examples import Examples
from grader.authoring.skill import HOLE, Answers, natural_places
from grader.errors import Refusal, abbreviate
from grader.reading.cells import match_key
from grader.scoring.units import codes_of

_COUNTER = re.compile(r"[^\d.-]*-?(\d{1,15})")
_WEIGHT = "(w|wt|wgt|weights?)"
_OF_ROWS = "(mc|gen|generator|evt|event|sample|kaggle|xsec|lumi|pileup|pu)"
_ROW_WEIGHT_NAME = re.compile(f"{_OF_ROWS}{_WEIGHT}|{_WEIGHT}{_OF_ROWS}")
_GROUP_NAME = re.compile(
    r"(run|patient|subject|participant|event|evt|session|fill|shot|batch|group|specimen|episode|spill)"
    r"(id|no|nr|num|number|name)?|id"
)


def is_named_like_group(title: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(match_key(title)))


@dataclass(frozen=True)
class Suspect:
    """One column, and what it says about the targets."""

    name: str
    column: np.ndarray
    examples: Examples
    answers: Answers

    @cached_property
    def counter(self) -> np.ndarray | None:
        """Its numbers if it counts rows: 1, 2, 3 or S001, S002, S003, in any order, and with some deleted."""
        numbers = _numbers_in_names(self.column) if is_text(self.column) else self.column
        if numbers is None or not np.array_equal(numbers, np.rint(numbers)):
            return None
        dense = np.ptp(numbers) < 5 * len(numbers)
        return numbers if dense and np.diff(np.sort(numbers)).all() else None

    @cached_property
    def places(self) -> np.ndarray:
        """Numbers that are equal where its cells are, and near where they are."""
        if not is_text(self.column):
            return np.where(np.isnan(self.column), HOLE, self.column)
        return codes_of(self.column).astype(float) if self.counter is None else self.counter

    @cached_property
    def nearest(self) -> np.ndarray:
        return self.answers.nearest(self.places)

    @cached_property
    def skill(self) -> float:
        return self.answers.skill(self.nearest, self.answers.test)

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.places))

    def says_anything(self) -> bool:
        """Whether rows that are neighbours in it have like targets, as in every leak. This is quick."""
        rows = np.concatenate([self.answers.train, self.answers.test])
        ordered = rows[np.argsort(self.places[rows])]
        return len(rows) < 200 or self.answers.skill(ordered[1:], ordered[:-1]) > 0.08

    def copies_target(self) -> bool:
        """Even with holes, and for numbers even if rounded or in another unit."""
        filled = self.column != "" if is_text(self.column) else ~np.isnan(self.column)
        if filled.mean() < 0.5:
            return False
        if self.answers.classes:
            cells = np.unique(self.places[filled], return_inverse=True)[1]
            classes = self.answers.values[filled]
            pairs = len(np.unique(cells * self.answers.classes + classes))
            return 1 < pairs == cells.max() + 1 == len(np.unique(classes))
        numbers = np.array(list(map(_number, self.column))) if is_text(self.column) else self.column
        both = np.array([numbers, self.examples.targets])[:, np.isfinite(numbers)]
        varied = all(len(np.unique(values)) > 2 for values in both)
        return varied and bool(abs(np.corrcoef(both)[0, 1]) > 0.9999)

    def predicts_perfectly(self) -> bool:
        """On enough rows that no merely good measurement would."""
        test = self.answers.test
        groups = self.examples.groups
        units = len(test) if groups is None else len(set(groups[test].tolist()))
        if not self.answers.classes:
            return self.skill > 0.9999 and units >= 60
        truth = self.answers.values[test]
        misses_by_chance = units * self.answers.chance_loss(truth, truth)
        like_a_code = self.distinct <= 0.75 * len(self.column)
        return self.skill >= 0.998 and misses_by_chance >= (30 if like_a_code else 80)

    def marks_groups(self) -> bool:
        """Whether rows with one value share their target as a run's do, beyond what a category explains."""
        test = self.answers.test
        shared = (self.places[self.nearest] == self.places[test]) & (self.places[test] != HOLE)
        if shared.mean() < 0.3 or shared.sum() < 8:
            return False
        skill = self.answers.skill(self.nearest[shared], test[shared])
        beyond_chance = min(0.9, 3 / np.sqrt(shared.sum()))
        if is_named_like_group(self.name):
            return self.distinct >= 5 and skill > max(0.2, beyond_chance)
        if self.distinct < max(20, 3 * self.answers.classes) or skill < max(0.8, beyond_chance):
            return False
        if is_text(self.column):
            return True
        # A rounded measurement repeats too, but there the next value predicts nearly as well.
        next_value = self.answers.nearest(self.places, other_value=True)
        return skill - self.answers.skill(next_value[shared], test[shared]) > max(0.4, beyond_chance)

    def weighs_rows(self) -> bool:
        """A body's weight is a fair feature, so a column that is called no more than that must also tell."""
        if is_text(self.column):
            return False
        return bool(_ROW_WEIGHT_NAME.fullmatch(match_key(self.name))) or (
            is_named_like_weight(self.name) and self.answers.classes > 0 and self.skill > 0.9
        )


def is_named_like_weight(name: str) -> bool:
    return bool(re.fullmatch(_WEIGHT, match_key(name)))


def _numbers_in_names(names: np.ndarray) -> np.ndarray | None:
    numbers = []
    for name in names:
        match = _COUNTER.fullmatch(name)
        if not match:
            return None
        numbers.append(int(match[1]))
    return np.array(numbers, dtype=float)


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def refuse_leaking_columns(examples: Examples, answers: Answers) -> None:
    options = examples.options
    for name in examples.features:
        if name not in options.keep:
            _refuse_feature(Suspect(name, examples.columns[name], examples, answers))
    if options.id and options.id not in options.keep:
        ids = Suspect(options.id, examples.columns[options.id], examples, answers)
        if answers.order_tells(natural_places(ids.column)):
            raise _refusal(
                ids, _neighbours_tell(ids), f"Use --drop {abbreviate(ids.name)!r} in place of --id."
            )
    if not (options.keep_similar or options.group or options.test):  # two tables may each count from run 1
        for name, column in examples.left_out.items():
            if is_named_like_group(name) and Suspect(name, column, examples, answers).marks_groups():
                raise Refusal(
                    f"Rows with one {name} have nearly the same {options.target}. Leaving that column out "
                    f"does not keep them on one side of the split.\nUse --group {abbreviate(name)!r}. "
                    "If they are independent all the same, add --keep-similar."
                )


def _refuse_feature(suspect: Suspect) -> None:
    name = suspect.name
    target = suspect.examples.options.target
    quoted = repr(abbreviate(name))
    if suspect.weighs_rows():
        raise _refusal(
            suspect,
            f"The column {name} looks like the rows' weights, which can give {target} away.",
            f"Score with it, by --weight {quoted}, or leave it out, by --drop {quoted}.",
        )
    if not suspect.says_anything():
        return
    if suspect.copies_target():
        raise _refusal(
            suspect,
            f"The column {name} is the target {target} in another form.",
            f"Leave it out: --drop {quoted}. If it holds the rows' weights, use --weight {quoted}.",
        )
    if suspect.counter is not None and suspect.answers.order_tells(suspect.counter):
        raise _refusal(suspect, _neighbours_tell(suspect), f"Add --drop {quoted}.")
    if suspect.marks_groups():
        raise _refusal(
            suspect,
            f"Rows with one {name} have nearly the same {target}, and lie on both sides of the split.",
            f"Keep them together with --group {quoted}.",
        )
    if suspect.predicts_perfectly():
        raise _refusal(
            suspect,
            f"The column {name} alone predicts {target} almost without a miss.",
            f"If it holds the rows' weights, use --weight {quoted}; if it names their run, "
            f"--group {quoted}; and otherwise --drop {quoted}.",
        )


def _neighbours_tell(suspect: Suspect) -> str:
    return (
        f"Neighbours in {suspect.name} have nearly the same {suspect.examples.options.target}, so the "
        "training rows would give the test rows away. For a time series, split with --time."
    )


def _refusal(suspect: Suspect, problem: str, fix: str) -> Refusal:
    return Refusal(f"{problem}\n{fix} If it is fair to use, add --keep {abbreviate(suspect.name)!r}.")


def group_names_tell(examples: Examples, answers: Answers) -> bool:
    """Whether a test group's name alone suggests its target, as when runs 1 to 50 are the signal."""
    assert examples.groups is not None
    codes = codes_of(examples.groups)

    def one_of_each(rows: np.ndarray) -> np.ndarray:
        return rows[np.unique(codes[rows], return_index=True)[1]]

    by_group = Answers(answers.values, answers.classes, one_of_each(answers.train), one_of_each(answers.test))
    return by_group.order_tells(natural_places(examples.groups))
