"""`glitchlab run`: runs a built-in model, a model file, a notebook or a folder of them, and scores."""

import contextlib
import json
import os
import signal
import sys
import tempfile
import warnings
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from challenge import models, paths
from challenge.builtin import open_challenge
from challenge.commands import output
from challenge.course.rerun import run_notebook
from challenge.registry import Unavailable
from grader import Challenge, Refusal, Report
from grader.errors import counted, listing
from grader.handins.collect import files_in
from grader.handins.gradebook import Marks, Result, gradebook, student_of
from grader.handins.model_file import run_model_file
from grader.handins.process import Limits
from grader.scoring.ranking import rank


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help=f"{', '.join(models.NAMES)}, a .py, a .ipynb or a folder"
    )
    output.add_challenge_option(parser)
    output.add_output_options(parser)
    option = parser.add_argument
    option(
        "--cv", action="store_true", help="cross-validate on the training rows, and leave the test rows alone"
    )
    option(
        "--gradebook", type=Path, metavar="OUT", help="save a folder's gradebook as this new .csv or .xlsx"
    )
    option(
        "--time-limit", type=float, default=Limits.seconds, metavar="S", help="each (default: %(default)s)"
    )
    option(
        "--memory-limit",
        type=float,
        default=Limits.gigabytes,
        metavar="GB",
        help="each (default: %(default)s)",
    )
    option("--jobs", type=int, default=min(os.cpu_count() or 1, 4), metavar="N", help="hand-ins run at once")
    parser.epilog = "Hand-ins run with your rights. Run code that you do not trust in a container."


def run(args: Namespace) -> int:
    task, path = open_challenge(args.challenge), Path(args.model)
    if args.gradebook and not path.is_dir():
        raise Refusal("--gradebook is for a folder of hand-ins. For one, use --json or --html.")
    if not args.cv and path.suffix.lower() != ".ipynb":
        task.key  # noqa: B018  (refuses a folder with no answers before any model is trained)
    if args.model in models.NAMES:
        with warnings.catch_warnings(action="ignore"):  # the user can do nothing about a built-in's warnings
            output.show(_run_built_in(args.model, task, args.cv), args)
        return 0
    if not path.exists():
        raise Refusal(
            f"{path} is neither a file, a folder nor a built-in model ({listing(models.NAMES, 9)})."
        )
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that children are cleaned up
    try:
        if path.is_dir():
            _run_folder(path, task, args)
        else:
            limits = Limits(args.time_limit, args.memory_limit, show_output=path.suffix == ".py")
            output.show(_run_file(path, task, limits, args.cv), args)
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _run_built_in(name: str, task: Challenge, cv: bool) -> Report:
    return models.cross_validate(name, task) if cv else task.grade(models.predict_with(name, task), name)


def _run_file(path: Path, task: Challenge, limits: Limits, cv: bool) -> Report | Marks:
    if path.suffix.lower() == ".ipynb":
        if cv:
            raise Refusal(f"{path.name} is a notebook, and --cv is for models. Leave it out.")
        return run_notebook(path, task.data, limits)
    if path.suffix.lower() != ".py":
        raise Refusal(
            f"{path.name} is neither a .py nor a .ipynb file. For predictions, use `glitchlab grade`."
        )
    # With no data and an empty cache, the kit's own loaders cannot hand the model the real test labels.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        return run_model_file(
            path, task, limits, cv, GLITCHLAB_DATA="", GLITCHLAB_CACHE=empty, GLITCHLAB_OFFLINE="1"
        )


def _is_work(path: Path) -> bool:
    """Not a helper module, an output, or the starter file as it was handed out."""
    if path.suffix.lower() != ".py":
        return path.suffix.lower() == ".ipynb"
    with contextlib.suppress(OSError):
        code = path.read_bytes()
        return b"make_model" in code and code != (paths.NOTEBOOKS / "starter_model.py").read_bytes()
    return True


def _run_folder(folder: Path, task: Challenge, args: Namespace) -> None:
    from tqdm import tqdm

    output.check_new(args.gradebook)
    files = files_in(folder)
    # A student's other files are passed over, unless there is nothing of theirs to run.
    work = {file for file in files if _is_work(folder / file)}
    served = set(map(student_of, work))
    files = [file for file in files if file in work or student_of(file) not in served]
    jobs = max(1, min(args.jobs, len(files)))
    limits = Limits(args.time_limit, args.memory_limit, threads=max(1, (os.cpu_count() or 1) // jobs))

    def attempt(file: Path) -> Result:
        try:
            return _run_file(folder / file, task, limits, args.cv)
        except Unavailable:
            raise  # the tutor's problem, not the student's
        except (Refusal, OSError) as error:
            return str(error)

    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {file: pool.submit(attempt, file) for file in files}
        for future in tqdm(as_completed(futures.values()), total=len(files), unit="file"):
            future.result()
    finally:
        limits.cancelled.set()
        pool.shutdown(cancel_futures=True)
    results = {file: future.result() for file, future in futures.items()}
    _report(results, task, args)


def _report(results: dict[Path, Result], task: Challenge, args: Namespace) -> None:
    named = {file.as_posix(): result for file, result in results.items()}
    spec = next((each.key.spec for each in results.values() if isinstance(each, Report)), task.spec)
    failed = {name: result for name, result in named.items() if isinstance(result, str)}
    if args.json:
        objects = {name: {"error": r} if isinstance(r, str) else r.to_dict() for name, r in named.items()}
        print(json.dumps(objects, indent=2))
    if args.gradebook or not args.json:
        output.table(gradebook(results, spec), args.gradebook)
    if args.html:
        reports = [replace(result, name=name) for name, result in named.items() if isinstance(result, Report)]
        rank(spec, reports, failed).to_html(args.html)
    print(f"{counted(len(results), 'hand-in')}, of which {len(failed)} could not be marked.", file=sys.stderr)
