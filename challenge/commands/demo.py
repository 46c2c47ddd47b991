"""`glitchlab demo`: the standard models on the glitch challenge."""

import sys
import time
from argparse import ArgumentParser, Namespace

from challenge.commands import output


def configure(parser: ArgumentParser) -> None:
    output.add_output_options(parser, html="glitchlab-report.html")


def run(args: Namespace) -> int:
    from challenge import glitches
    from challenge.glitches.models import MODELS

    task = glitches.load("auto")
    train, test = task.train, task.test
    print(f"Training on {len(train):,} {task.data} glitches, to label {len(test):,} more.", file=sys.stderr)
    predictions = {}
    for number, (name, make_model) in enumerate(MODELS.items(), 1):
        print(f"[{number}/{len(MODELS)}] {name} ... ", end="", file=sys.stderr, flush=True)
        start = time.perf_counter()
        model = make_model().fit(train[task.features], train[task.spec.target])
        predictions[name] = model.predict(test[task.features])
        print(f"{time.perf_counter() - start:.1f} s", file=sys.stderr)
    print(file=sys.stderr)
    output.show(task.rank(predictions), args)
    return 0
