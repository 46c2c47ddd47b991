"""A submission's columns need names of their own."""

import numpy as np
import pandas as pd
import pytest

from grader import Refusal, write_challenge
from tests.helpers import make_spec


@pytest.mark.parametrize(("options", "role"), [([], "target"), (["--id", "sigma", "--target", "y"], "id")])
def test_error_bars_take_the_name_sigma(glitchlab, tmp_path, options, role):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["x", "y", "sigma"])
    table.to_csv(source := tmp_path / "table.csv", index=False)
    options = options or ["--target", "sigma"]
    refusal = glitchlab("new", tmp_path / "task", "--from", source, "--metric", "crps", *options).err
    assert f"The {role} cannot be called sigma" in refusal
    assert "the error bars take that name" in refusal and "Rename that column" in refusal


def test_the_ids_cannot_have_the_name_of_a_class():
    with pytest.raises(Refusal, match="needs the column id for its predictions"):
        make_spec(["id", "other"], kind="probabilities")


def test_a_target_called_sigma_in_another_case_is_not_its_own_error_bar(tmp_path):
    table = pd.DataFrame({"id": list("abcd"), "x": 1.0, "Sigma": [1.0, 2.0, 3.0, 4.0]})
    task = write_challenge(
        tmp_path / "task", make_spec(kind="error_bars", target="Sigma"), table[:2], table[2:]
    )
    with pytest.raises(Refusal, match="needs both Sigma and sigma"):
        task.grade(table[2:])
    # A Gaussian that is centred on the truth has a CRPS of (√2 - 1) / √π of its width.
    assert task.grade(table[2:].assign(sigma=1)).score.value == pytest.approx((2**0.5 - 1) / np.pi**0.5)
