import pytest

from challenge.course import rerun


@pytest.mark.parametrize(
    ("lesson", "data", "needed"),
    [
        ("measuring", "real", "glitches"),
        ("measuring", "simulated", "glitches-sim"),
        ("convolutions", "real", "glitch-clips"),
        ("convolutions", "simulated", "glitch-clips"),
        ("capstone", "real", "showers"),
        ("bpm_anomalies", "real", "bpm-faults"),
        ("bpm_anomalies", "simulated", "bpm-faults-sim"),
        ("storm_challenge", "real", "dst"),
    ],
)
def test_a_lessons_challenge_is_made_once_for_the_whole_class(lesson, data, needed, monkeypatch):
    made = []
    monkeypatch.setattr(rerun, "open_challenge", made.append)
    rerun.setting(data, rerun.editions(lesson)[0], is_confined=False)
    assert needed in made and len(made) <= 2
