"""The kinds of prediction. Each is one module here, named as challenge.toml names it, that defines `KIND`."""

import pkgutil
from importlib import import_module

from grader.scoring.kind import Kind

KINDS: dict[str, type[Kind]] = {
    module.name: import_module(f"{__name__}.{module.name}").KIND for module in pkgutil.iter_modules(__path__)
}
