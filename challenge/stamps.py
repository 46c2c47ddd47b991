"""How tables and simulators say whether their data is real or simulated."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from grader.display import data_in_use

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


def simulator(make: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """Decorates every function that makes data up, so that no plain figure is presumed real after it."""

    @wraps(make)
    def recorded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
        made = make(*args, **kwargs)
        data_in_use.record("simulated")
        return made

    return recorded


def stamped(table: Any, data: Any) -> Any:
    """The Series or DataFrame, stamped "real" or "simulated", or like the table that it came from."""
    table.attrs["data"] = data.attrs.get("data") if hasattr(data, "attrs") else data
    return table


def by_row(table: Any, values: Any, name: Any) -> Any:
    """A Series with a value for each row of `table`, and with its stamp."""
    import pandas as pd

    return stamped(pd.Series(values, table.index, name=name), table)
