"""The storm challenge's own built-in models, for `glitchlab run`."""

from collections.abc import Callable
from typing import Any

from challenge.dst.reference import reference_model

MODELS: dict[str, Callable[[], Any]] = {"reference": reference_model}
