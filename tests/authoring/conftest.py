from itertools import count

import pytest

from grader import Challenge


@pytest.fixture
def new(glitchlab, tmp_path):
    """Runs `glitchlab new` on a DataFrame with the target y. Gives the refusal, or the challenge."""
    numbers = count()

    def make(table, *options, test=None):
        folder = tmp_path / f"event{next(numbers)}"
        table.to_csv(tmp_path / "table.csv", index=False)
        if test is not None:
            test.to_csv(tmp_path / "held.csv", index=False)
            options = (*options, "--test", tmp_path / "held.csv")
        result = glitchlab("new", folder, "--from", tmp_path / "table.csv", "--target", "y", *options)
        assert folder.exists() == (result.status == 0)
        if result.status:
            return result.err
        task = Challenge(folder)
        task.said = result.out
        return task

    return make
