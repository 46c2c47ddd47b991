"""Columns of text in Arrow's arrays, which take a fraction of the time and memory of Python's strings."""

import io
from dataclasses import dataclass

import numpy as np
from arro3.core import Array, ChunkedArray, DataType, Field, Schema
from arro3.io import read_csv


@dataclass(frozen=True)
class PackedText:
    """One column. An empty cell is held as a null."""

    cells: ChunkedArray

    def __len__(self) -> int:
        return len(self.cells)

    def tolist(self) -> list[str]:
        return _stripped(self.cells)

    def at(self, indices: np.ndarray) -> list[str]:
        if not len(indices):
            return []
        if len(indices) == 1:  # without a copy of the whole column
            return _stripped(self.cells.slice(int(indices[0]), 1))
        return _stripped(self.cells.combine_chunks().take(Array.from_numpy(indices)))

    def floats(self) -> np.ndarray:
        """NaN wherever a cell is not a plain number."""
        numbers = self.cells.cast(DataType.float64())
        if numbers.null_count:
            return np.array(numbers.to_pylist(), dtype=float)
        return numbers.to_numpy().astype(float)


def widened(numbers: np.ndarray | ChunkedArray) -> np.ndarray:
    """64-bit floats by way of text, so that a 32-bit 0.1 stays 0.1, as in a CSV, and not 0.10000000149."""
    if isinstance(numbers, np.ndarray):
        numbers = ChunkedArray([Array.from_numpy(np.ascontiguousarray(numbers))])
    return PackedText(numbers.cast(DataType.string())).floats()


def _stripped(cells: Array | ChunkedArray) -> list[str]:
    if cells.null_count or not len(cells):
        return [cell.strip() if cell else "" for cell in cells.to_pylist()]
    return list(map(str.strip, cells.to_numpy().tolist()))


def read_columns(content: bytes, start: int, width: int, delimiter: str) -> list[PackedText] | None:
    """The CSV from the byte `start` on, or None unless each row has `width` cells."""
    schema = Schema([Field(str(number), DataType.string()) for number in range(width)])
    stream = io.BytesIO(content)
    stream.seek(start)
    try:
        table = read_csv(stream, schema, has_header=False, delimiter=delimiter).read_all()
    except Exception:  # arro3 raises nothing narrower
        return None
    return [PackedText(column) for column in table.columns]
