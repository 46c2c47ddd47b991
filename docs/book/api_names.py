"""What the API reference shows. `tests/test_api.py` holds these same names to its standard."""

from importlib import import_module

ALL = None
"""The names in the module's `__all__`."""

DIAGRAMS = [
    "autoencoder",
    "bagging_and_boosting",
    "convolution",
    "folds",
    "monitor_ring",
    "network",
    "sky_pixels",
    "stacking",
]

PAGES: dict[str, tuple[str, dict[str, list[str] | None]]] = {
    "challenge": (
        "Opening a challenge",
        {
            "challenge": ALL,
            "grader.event.hosted": ["HostedChallenge"],
            "grader.event.receipt": ["Receipt"],
        },
    ),
    "grader": ("Grading", {"grader": ALL}),
    "checks": (
        "Writing a lesson",
        {
            "challenge.course.lessons": ["exercise", "question"],
            "grader.exercises.checks": ["require", "close", "expect", "Wrong", "Exercise", "Outcome"],
            "grader.exercises.models": ALL,
            "challenge.classroom": ["live", "quiet_tensorflow", "stamp_figures"],
            "grader.figures": ["axes", "stamp"],
        },
    ),
    "diagrams": ("Diagrams", {f"challenge.course.diagrams.{name}": ["draw"] for name in DIAGRAMS}),
    "glitches": (
        "Glitches",
        {
            "challenge.glitches": ALL,
            "challenge.glitches.models": ["random_forest"],
            "challenge.glitches.reference": ALL,
            "challenge.glitches.reference_features": [
                "describe",
                "band_edges",
                "Neighbours",
                "Vote",
                "shares",
            ],
            "challenge.glitches.tiles": ["qualities"],
        },
    ),
    "series": (
        "Glitches as time series",
        {"challenge.glitches.series": ALL, "challenge.glitches.clips.network": ["ClipNetwork"]},
    ),
    "ligo": ("LIGO noise", {"challenge.ligo": ALL}),
    "lhc": ("LHC beam monitors", {"challenge.lhc": ALL}),
    "dst": ("Magnetic storms", {"challenge.dst": ALL}),
    "hawc": ("HAWC gamma rays", {"challenge.hawc": ALL}),
}
"""For each page, its title and the names that it takes from each module."""


def shown() -> list[str]:
    """Every name in the reference, with its module: `challenge.lhc.find_faults`."""
    return [
        f"{module}.{name}"
        for _, modules in PAGES.values()
        for module, names in modules.items()
        for name in names or import_module(module).__all__
    ]
