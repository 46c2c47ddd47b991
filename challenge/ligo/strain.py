"""A stretch of strain, with its clock."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Strain:
    """Evenly spaced samples, with NaN in the gaps. `start` is the GPS time of the first one."""

    values: np.ndarray = field(repr=False)
    sample_rate: float
    start: float = 0.0
    detector: str = ""
    data: str | None = None

    @property
    def duration(self) -> float:
        return len(self.values) / self.sample_rate

    @property
    def times(self) -> np.ndarray:
        return self.start + np.arange(len(self.values)) / self.sample_rate
