"""What an organiser may say about their table. `glitchlab new --help` describes each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import Refusal, abbreviate, listing
from grader.scoring.metrics import METRICS

TEST_SIZE = 0.33


@dataclass(frozen=True)
class Options:
    target: str
    id: str = ""
    time: str = ""
    group: str = ""
    weight: str = ""
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    keep_similar: bool = False
    test: Path | None = None
    test_size: float | None = None
    seed: int = 7
    attach: Sequence[Path] = ()
    encoding: str | None = None
    kind: str = ""
    metric: str = ""
    signal: str = ""
    block: int | None = None
    title: str = ""
    simulated: bool = False

    def __post_init__(self) -> None:
        if self.test_size is not None and not 0 < self.test_size < 1:
            raise Refusal("A challenge needs a test size between 0 and 1.")
        if self.test and self.test_size is not None:
            raise Refusal("--test gives the test rows, so --test-size has nothing to do. Keep one.")
        if self.block is not None and not self.time:
            raise Refusal("--block counts rows in time order, and without --time the rows are shuffled.")
        if self.metric and not self.metric_file and self.metric not in ranking_metrics():
            raise Refusal(
                f"No metric to rank by is called {abbreviate(self.metric)}. "
                f"Use one of {listing(ranking_metrics(), 30)}, or a .py file."
            )

    @property
    def metric_file(self) -> Path | None:
        return Path(self.metric) if self.metric.endswith(".py") else None

    @property
    def named_columns(self) -> list[str]:
        """The target first."""
        return [self.target, *filter(None, [self.id, self.time, self.group, self.weight]), *self.drop]


def ranking_metrics() -> list[str]:
    return [name for name, metric in METRICS.items() if metric.better]
