"""Makes a challenge from an organiser's own table: reads it, splits it, looks for leaks, and writes it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring import leaks, twins
from grader.authoring.attachments import plan_attachments
from grader.authoring.columns import is_text
from grader.authoring.examples import Examples, as_spelled_in, read_examples
from grader.authoring.goal import choose_kind, scoring_keys
from grader.authoring.options import Options
from grader.authoring.skill import Answers
from grader.authoring.splits import Split, secret_names, secret_of, split_examples
from grader.authoring.writing import Columns, refuse_used_folder, with_totals, write_folder
from grader.display.blocks import Stamp
from grader.errors import Refusal, abbreviate, counted, listing
from grader.reading.cells import match_key
from grader.reading.limits import MAX_OWN_BYTES
from grader.reading.tables import read_table
from grader.scoring.folder import Challenge
from grader.scoring.kinds import KINDS
from grader.scoring.spec import SIMULATED_ID_PREFIX, Spec
from grader.scoring.units import MIN_UNITS, codes_of


def challenge_from_table(
    folder: Path, path: Path, target: str, tell: Callable[[str], object] = lambda note: None, **options: Any
) -> Challenge:
    """`options` are those of `Options`. `tell` is called with each thing that the organiser should know."""
    refuse_used_folder(folder)
    examples, scoring = _read(path, Options(target, **options), tell)
    chosen = examples.options
    secret = secret_of(examples)
    split = split_examples(examples, secret)
    answers = Answers.of(examples.targets, split.train, split.test)
    made_ids = secret_names(secret, f"{SIMULATED_ID_PREFIX}r" if chosen.simulated else "r", len(examples))

    attached = plan_attachments(examples, answers, made_ids)
    examples = replace(
        examples, features=[name for name in examples.features if name not in attached.columns]
    )
    _refuse_leaks(examples, answers)
    notes = [*split.notes, *attached.notes]

    taken = set(map(match_key, [*examples.columns, *scoring["classes"]]))
    id_name = chosen.id or next(name for name in ("id", "row", "row_id", "row_name") if name not in taken)
    columns = {id_name: examples.columns.get(chosen.id, made_ids)}
    columns |= {name: _whole_if_possible(examples.columns[name]) for name in examples.features}
    columns |= attached.columns
    columns |= {name: examples.columns[name] for name in (chosen.group, chosen.weight, chosen.target) if name}
    if examples.groups is not None and leaks.group_names_tell(examples, answers):
        codes = codes_of(examples.groups)
        columns[chosen.group] = secret_names(secret, "g", codes.max() + 1)[codes]
        notes.append(
            f"The names in {chosen.group} hinted at {chosen.target}, so each has a secret one instead."
        )
    train, test = (
        {name: column[rows] for name, column in columns.items()} for rows in (split.train, split.test)
    )

    spec = Spec(
        name=folder.resolve().name,
        title=chosen.title or f"Predict {chosen.target}",
        data="simulated" if chosen.simulated else "real",
        id=id_name,
        target=chosen.target,
        features=examples.features,
        group=chosen.group,
        weight=chosen.weight,
        block=chosen.block,
        split=split.description,
        **scoring,
    )
    if chosen.test:  # which stands for the whole experiment by itself
        spec = with_totals(spec, [test])
    about = "\n\n".join(attached.about)
    sources = _source_rows(examples, split, columns[id_name])
    task = write_folder(folder, spec, train, test, about, attached.files, chosen.metric_file, sources)
    tell(_summary(spec, split))
    for note in [*notes, *_cautions(spec, train, test, chosen)]:
        tell(note)
    return task


def _read(path: Path, options: Options, tell: Callable[[str], object]) -> tuple[Examples, dict[str, Any]]:
    """The examples, and the keys of challenge.toml that say how they are scored."""
    tables = []
    for each in filter(None, [path, options.test]):
        tables.append(read_table(each, options.named_columns, MAX_OWN_BYTES, options.encoding))
        for note in tables[-1].notes:
            tell(
                note
                + (" If that is wrong, add --encoding, such as windows-1250." if tables[-1].delimiter else "")
            )
    options = as_spelled_in(tables[0], options)
    kind = choose_kind(tables[0], options)
    examples = read_examples(tables, options, KINDS[kind].has_classes)
    return examples, scoring_keys(examples, kind, tables[0].name)


def _refuse_leaks(examples: Examples, answers: Answers) -> None:
    options = examples.options
    if options.test and not options.keep_similar:
        twins.refuse_copies(examples, answers)
    leaks.refuse_leaking_columns(examples, answers)
    if not options.keep_similar:
        twins.refuse_clumps(examples, answers)
    if options.weight and not examples.columns[options.weight][answers.test].any():
        raise Refusal(f"{options.weight} is 0 in every test row, so nothing would be scored.")


def _whole_if_possible(column: np.ndarray) -> np.ndarray:
    """So that a count is written as 3, and not as 3.0."""
    if is_text(column) or not np.array_equal(column, np.rint(column)) or np.abs(column).max() >= 2**53:
        return column
    return column.astype(np.int64)


def _source_rows(examples: Examples, split: Split, ids: np.ndarray) -> Columns:
    """Where each published row came from, for the organiser."""
    used = np.sort(np.concatenate([split.train, split.test]))
    sources = {"id": ids[used], "row_in_table": examples.row_numbers[used]}
    if examples.options.test:
        sources["table"] = np.where(examples.given_as_test[used], "test", "train").astype(object)
    return sources


def _summary(spec: Spec, split: Split) -> str:
    classes = f", one of {len(spec.classes)} classes," if spec.classes else ""
    return (
        f"{Stamp(spec.data).text}: {len(split.train):,} rows to train on, {len(split.test):,} to predict.\n"
        f"Teams predict {spec.target}{classes} and are ranked by {spec.titles[spec.metric]}.\n"
        f"Features: {listing(spec.features, 30) or 'none but the attached files'}."
    )


def _cautions(spec: Spec, train: Columns, test: Columns, options: Options) -> Iterator[str]:
    units = spec.units(len(test[spec.id]), test[spec.group].tolist() if spec.group else None)
    found = f"The test rows make {units.count} independent {units.name}, and an interval needs {MIN_UNITS}"
    if units.count < MIN_UNITS:
        yield f"{found}. Scores will have no intervals, and no entry will be called better."
    elif units.count < 2 * MIN_UNITS:
        yield f"{found}. A hosted event scores each half apart, and so may give no intervals."
    for side, table in [("training", train), ("test", test)]:
        absent = spec.classes and sorted(set(spec.classes) - set(table[spec.target].tolist()))
        if absent:
            yield f"No {side} row is of {counted(len(absent), 'class', 'classes')}: {listing(absent)}."
    for name in spec.features:
        if leaks.is_named_like_weight(name) and name not in options.keep:
            yield f"{name} is a feature. If it weighs the rows, use --weight {abbreviate(name)!r}."
