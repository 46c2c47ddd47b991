"""A probability for each class, for each row."""

from typing import Any

import numpy as np

from grader.display.blocks import Block, Pictures
from grader.display.charts import Chart, Curve
from grader.errors import Refusal, listing
from grader.reading.tables import Table, match_key
from grader.scoring import confusion
from grader.scoring.kind import Kind
from grader.scoring.rows import Rows

CURVE_POINTS = 60
CALIBRATION_BINS = 10
MOST_CURVES = 6


class Probabilities(Kind):
    """Held with one column for each of `classes`. Of two classes, either column alone is enough."""

    has_classes = True
    default_metric = "auc"

    @property
    def columns(self) -> list[str]:
        return list(self.classes)

    @property
    def instructions(self) -> str:
        return (
            f"Give the probability of each class in a column named for it ({listing(self.classes, 5)}). "
            "Each row adds up to 1, as those of model.predict_proba() do."
        )

    def read(self, table: Table, spare: list[str]) -> np.ndarray:
        titles = {name: self._title_of(name, table) for name in self.classes}
        given = {name: title for name, title in titles.items() if title}
        if len(given) == len(self.classes):
            return np.column_stack([table.numbers(title) for title in given.values()])
        if len(self.classes) == 2 and given:
            [(name, title)] = given.items()
            self._refuse_numbered_columns(table, name, title)
            one = table.numbers(title)
            return np.column_stack([one if each == name else 1 - one for each in self.classes])
        missing = [name for name in self.classes if name not in given]
        raise Refusal(
            f"{table.name}: no column is called {listing(missing)}. Found: {listing(table.header, 8)}.\n"
            + self.instructions
        )

    def _title_of(self, name: str, table: Table) -> str | None:
        """A class called 11 comes out of a model that was fitted on floats as 11.0."""
        # Of the classes "e" and "E", one column must not stand for both.
        loose = len(set(map(match_key, self.classes))) == len(self.classes)
        for title in [name, f"{name}.0"]:
            is_another_class = title != name and title in self.classes
            if not is_another_class and (title in table.header or (loose and table.title_of(title))):
                return title
        return None

    def _refuse_numbered_columns(self, table: Table, name: str, title: str) -> None:
        """pandas calls unnamed columns 0 and 1. Taking such a number for a class could swap the two."""
        is_second_of_two = title == "1" and "0" in table.header
        if title == "0" or (is_second_of_two and self.classes[1] != name):
            raise Refusal(
                f"{table.name}: the column {title} may be the class {name}, or one that pandas numbered.\n"
                f"Give both probabilities, in columns called {' and '.join(self.classes)}."
            )

    @property
    def _order_is_in_doubt(self) -> bool:
        """Whether a model's columns hang on how it read the classes: as text, 13 comes before 2."""
        try:
            as_numbers = sorted(self.classes, key=float)
        except ValueError:
            return False
        return not self.classes == as_numbers == sorted(self.classes)

    def from_array(self, values: np.ndarray) -> dict[str, np.ndarray]:
        if len(self.classes) == 2 and values.size == len(values):
            raise Refusal(
                f"One number a row could be the probability of {' or of '.join(self.classes)}.\n"
                "Pass both columns of model.predict_proba(), or a table with a column named for the class."
            )
        if self._order_is_in_doubt:
            raise Refusal(
                "An array does not say which column is which class, and a model orders these classes by how "
                f"it read them: {listing(sorted(self.classes, key=float), 5)} as numbers, but "
                f"{listing(sorted(self.classes), 5)} as text.\n"
                "In place of model.predict_proba(X), pass task.spec.prediction.ask(model, X), which names "
                "the columns. So does a table with the ids, made with columns=model.classes_."
            )
        return super().from_array(values)

    @staticmethod
    def faults(predicted: np.ndarray) -> dict[str, np.ndarray]:
        rounding = min(0.005 * predicted.shape[1], 0.05) + 1e-9  # of a file with two decimals
        return {
            "a probability is outside 0 to 1": ((predicted < 0) | (predicted > 1 + 1e-6)).any(axis=1),
            "the probabilities do not add up to 1": np.abs(predicted.sum(axis=1) - 1) > rounding,
        }

    def constant(self, targets: Any, weights: Any = None) -> dict[str, Any]:
        sizes = confusion.class_sizes(targets, weights, self.classes)
        return dict(zip(self.classes, (sizes / sizes.sum()).tolist(), strict=True))

    def ask(self, model: Any, features: Any) -> np.ndarray:
        """A column for each of `classes` or, where such an array would be refused, a dict for each row."""
        if not hasattr(model, "predict_proba"):
            raise Refusal(f"this challenge needs probabilities, and {type(model).__name__} gives none.")
        if self._order_is_in_doubt and not hasattr(model, "classes_"):
            raise Refusal(
                f"the classes sort differently as numbers and as text, so {type(model).__name__} must say "
                "which column of predict_proba() is which. Let its fit() list them in self.classes_."
            )
        answered = np.asarray(model.predict_proba(features))
        known = [str(name) for name in getattr(model, "classes_", self.classes)]
        if answered.shape[1:] != (len(known),) or not set(known) <= set(self.classes):
            raise Refusal(f"predict_proba() must give one column for each of {listing(self.classes, 5)}.")
        probabilities = np.zeros((len(answered), len(self.classes)))  # a class may lack training rows
        probabilities[:, [self.classes.index(name) for name in known]] = answered
        if self._order_is_in_doubt:
            return np.array([dict(zip(self.classes, row, strict=True)) for row in probabilities.tolist()])
        return probabilities

    def imaginary_predictions(self, classes: np.ndarray) -> np.ndarray:
        return 0.99 * np.eye(len(self.classes))[classes] + 0.01 / len(self.classes)

    def details(self, rows: Rows) -> dict[str, Any]:
        if len(self.classes) == 2:
            drawn = [rows.signal]
            confidence = rows.predicted[:, rows.signal]
            right = rows.truth == rows.signal
            subject = f"the class {self.classes[rows.signal]}"
        else:
            drawn = np.argsort(-rows.class_sizes[0], kind="stable")[:MOST_CURVES].tolist()
            confidence = rows.predicted.max(axis=1)
            right = rows.truth == rows.called
            subject = "the likeliest class"
        present = [code for code in drawn if 0 < rows.class_sizes[0, code] < rows.class_sizes.sum()]
        return {
            "roc": {self.classes[code]: _roc_curve(rows, code) for code in present},
            "calibration": {"of": subject, **_calibration(confidence, right, rows.weights)},
            **confusion.details(rows),
        }

    def blocks(self, details: dict[str, Any]) -> list[Block]:
        curves = [Curve(name, roc["false"], roc["true"]) for name, roc in details["roc"].items()]
        which = "" if len(self.classes) == 2 else " of the largest classes"
        roc = Chart(
            "roc",
            f"ROC curves{which}" if len(curves) > 1 else f"ROC curve{which}",
            "share of the other rows that is kept",
            "share of the class that is kept",
            [*curves, Curve("guessing", [0, 1], [0, 1], "guide")],
        )
        bins = details["calibration"]
        calibration = Chart(
            "calibration",
            f"Calibration of {bins['of']}",
            "predicted probability",
            "share of the rows where it was true",
            [
                Curve("this entry", bins["predicted"], bins["observed"], "dots"),
                Curve("honest", [0, 1], [0, 1], "guide"),
            ],
        )
        return [Pictures([roc, calibration]), *confusion.blocks(details, self.classes)]


def _roc_curve(rows: Rows, code: int) -> dict[str, list[float]]:
    """The shares of other rows and of the class above each threshold, at points evenly along the curve."""
    level = np.unique(-rows.predicted[:, code], return_inverse=True)[1]
    inside = rows.truth == code
    false, true = (
        np.append(0, np.bincount(level, rows.weights * side).cumsum()) for side in (~inside, inside)
    )
    false = false / false[-1]
    true = true / true[-1]
    points = np.unique(np.searchsorted(false + true, np.linspace(0, 2, CURVE_POINTS)))
    return {"false": false[points].tolist(), "true": true[points].tolist()}


def _calibration(confidence: np.ndarray, right: np.ndarray, weights: np.ndarray) -> dict[str, list[float]]:
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sizes = np.bincount(bins, weights)
    filled = sizes > 0
    return {
        "predicted": (np.bincount(bins, weights * confidence)[filled] / sizes[filled]).tolist(),
        "observed": (np.bincount(bins, weights * right)[filled] / sizes[filled]).tolist(),
    }


KIND = Probabilities
