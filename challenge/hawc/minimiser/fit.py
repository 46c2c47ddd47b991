"""Fits a model to one instrument, or to several at once."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood.instruments import FluxPoints, Instrument, Observation
from challenge.hawc.minimiser.result import Result
from challenge.hawc.minimiser.search import FitFailed, Search
from challenge.hawc.model.sources import Sources, as_model
from grader.errors import Refusal, abbreviate, listing


def fit(sources: Sources, maps: Maps, response: Response, free_background: bool = False) -> Result:
    """Maximise the likelihood over every free parameter of the sources and the response.

    Those are left as they were: the result has fitted copies. A fit that fails raises `FitFailed`.
    """
    return joint_fit(sources, [Observation(maps, response, free_background)])


def joint_fit(sources: Sources, instruments: Sequence[Instrument]) -> Result:
    """Fit one model to several instruments: each an `Observation`, `FluxPoints`, or an object like them."""
    copies: dict[int, Any] = {}  # shared, so that links between sources and responses survive
    model = deepcopy(as_model(sources), copies)
    if not (model and instruments):
        raise Refusal("A fit needs at least one source and one instrument.")
    names = [source.name for source in model]
    for each in instruments:
        if not (hasattr(each, "log_likelihood") and getattr(each, "data", None) in ("real", "simulated")):
            raise Refusal(
                f'An instrument needs log_likelihood(sources), and `data` set to "real" or "simulated". '
                f"This {type(each).__name__} does not have both."
            )
        if isinstance(each, FluxPoints) and each.source not in names:
            raise Refusal(
                f"The flux points are of {abbreviate(each.source)}, but the model has {listing(names, 9)}."
            )
    own = [
        Observation(each.maps, deepcopy(each.response, copies), each.free_background)
        if isinstance(each, Observation)
        else each
        for each in instruments
    ]
    search = Search(model, own)
    _check(search)
    search.first_guess()
    minimum = search.minimise()
    try:
        _check(search)
    except Refusal as refusal:
        raise FitFailed(f"The fit failed: it ran away. {refusal}") from None
    return Result(search, minimum)


def _check(search: Search) -> None:
    for observation in search.observations:
        for source in search.sources:
            observation.check(source)
