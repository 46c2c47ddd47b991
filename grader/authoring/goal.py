"""Settles what participants predict, and how it is scored."""

from collections import Counter
from typing import Any

from grader.authoring.columns import holds_classes
from grader.authoring.examples import Examples
from grader.authoring.options import Options
from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.cells import Table, match_key
from grader.scoring.kinds import KINDS
from grader.scoring.metrics import METRICS
from grader.scoring.own_metric import describe
from grader.scoring.spec import MAX_CLASSES


def choose_kind(table: Table, options: Options) -> str:
    """The one asked for, or the one that the metric implies, or the one that predicts the target alone."""
    if options.kind:
        return options.kind
    if options.metric in METRICS:
        return METRICS[options.metric].kinds[0]
    has_classes = holds_classes(table, options.target)
    suited = [name for name, kind in KINDS.items() if kind.has_classes == has_classes]
    return next(name for name in suited if KINDS[name](options.target, [], "").columns == [options.target])


def scoring_keys(examples: Examples, kind: str, table_name: str) -> dict[str, Any]:
    """The keys of challenge.toml for the kind, the classes and the metric."""
    options = examples.options
    classes = _classes(examples, kind, table_name) if KINDS[kind].has_classes else []
    keys = {"kind": kind, "classes": classes, "signal": _signal(options, classes)}
    if options.metric_file:
        return keys | describe(options.metric_file)
    return keys | {"metric": options.metric or KINDS[kind].default_metric}


def _classes(examples: Examples, kind: str, table_name: str) -> list[str]:
    classes = sorted(set(examples.targets.tolist()))
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise Refusal(
            f"{table_name}: {examples.options.target} has {counted(len(classes), 'different value')}, "
            f"and a challenge with classes needs 2 to {MAX_CLASSES}."
        )
    spellings = Counter(map(match_key, classes))
    alike = sorted((name for name in classes if spellings[match_key(name)] > 1), key=match_key)
    if alike and not examples.options.kind:
        raise Refusal(
            f"{table_name}: some classes differ only in case or spacing: {listing(alike, 6)}.\n"
            f"Spell each class one way. If they really differ, add --kind {kind}."
        )
    return classes


def _signal(options: Options, classes: list[str]) -> str:
    if not options.signal or options.signal in classes:
        return options.signal
    alike = [name for name in classes if match_key(name) == match_key(options.signal)]
    if len(alike) != 1:
        found = f"Its classes are {listing(classes, 12)}." if classes else "It holds numbers."
        raise Refusal(f"--signal {abbreviate(options.signal)} is not a class of {options.target}. {found}")
    return alike[0]
