"""How a table says whether its data is real or simulated."""

from typing import Any


def stamped(table: Any, data: Any) -> Any:
    """The Series or DataFrame, stamped "real" or "simulated", or like the table that it came from."""
    table.attrs["data"] = data.attrs.get("data") if hasattr(data, "attrs") else data
    return table


def by_row(table: Any, values: Any, name: Any) -> Any:
    """A Series with a value for each row of `table`, and with its stamp."""
    import pandas as pd

    return stamped(pd.Series(values, table.index, name=name), table)
