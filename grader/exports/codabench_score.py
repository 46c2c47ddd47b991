"""The scoring program of a Codabench bundle: python3 score.py INPUT OUTPUT."""

from __future__ import annotations

import csv
import json
import sys
from collections import Counter
from html import escape
from pathlib import Path

from scorer import ParticipantVisibleError, check, match, plain, scores


def read_entry(folder: Path, id_column: str, target: str) -> list[tuple[str, str]]:
    files = [f for f in folder.rglob("*") if f.suffix.lower() == ".csv" and not f.name.startswith(".")]
    if len(files) != 1:
        raise ParticipantVisibleError(f"The zip holds {len(files)} CSV files. It needs exactly one.")
    with files[0].open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file, restval="")
        if not {id_column, target} <= set(reader.fieldnames or []):
            raise ParticipantVisibleError(
                f"Save it as UTF-8 with commas, under the header {id_column},{target}"
            )
        return [(plain(row[id_column]), plain(row[target])) for row in reader]


def confusion_page(truth: list[str], predicted: list[str]) -> str:
    counts, labels = (
        Counter((truth[row], predicted[row]) for row in range(len(truth))),
        sorted({*truth, *predicted}),
    )
    header = "".join(f"<th style='writing-mode: vertical-rl'>{escape(label)}</th>" for label in labels)
    lines = [
        f"<th>{escape(a)}</th>" + "".join(f"<td>{counts[a, b] or ''}</td>" for b in labels) for a in labels
    ]
    body = "".join(f"<tr>{line}</tr>" for line in [f"<th>true, predicted</th>{header}", *lines])
    return f"<meta charset='utf-8'><table border='1' style='border-collapse: collapse'>{body}</table>"


def main(given: Path, output: Path) -> None:
    task = json.loads((given / "ref" / "task.json").read_text(encoding="utf-8"))
    truth = {plain(name): plain(value) for name, value in task["truth"].items()}
    classes, rows = (
        [plain(name) for name in task["classes"]],
        read_entry(given / "res", task["id"], task["target"]),
    )
    check([value for _, value in rows], classes)
    predicted = match(truth, rows, {plain(name) for name in task["test_ids"]})
    output.mkdir(parents=True, exist_ok=True)
    (output / "scores.json").write_text(json.dumps(scores(list(truth.values()), predicted, classes)))
    if classes:
        page = f"<p>{task['origin']}</p>" + confusion_page(list(truth.values()), predicted)
        (output / "detailed_results.html").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except (ParticipantVisibleError, csv.Error) as error:
        sys.exit(str(error))
