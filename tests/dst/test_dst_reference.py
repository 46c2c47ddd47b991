import json

import numpy as np
import pytest

from challenge import dst
from grader import Refusal


def rmse(errors):
    return np.sqrt((errors**2).mean())


@pytest.fixture(scope="module")
def fitted():
    train = dst.load_omni(2000, "simulated")
    models = [make() for make in (dst.reference_model, dst.forecast_model)]
    return *(model.fit(train[dst.WIND], train["dst"]) for model in models), dst.load_omni(2001, "simulated")


@pytest.mark.parametrize("cut", [1, 700, 4321])
def test_neither_model_uses_a_later_hour_nor_the_forecast_its_own(fitted, cut):
    reference, forecast, new = fitted
    new = new.mask(np.random.RandomState(cut).rand(*new.shape) < 0.05).iloc[: cut + 500]
    np.testing.assert_allclose(
        reference.predict(new.iloc[:cut]), reference.predict(new).iloc[:cut], atol=1e-4
    )
    blank = new.iloc[: cut + 1].copy()
    blank.iloc[-1] = np.nan
    whole = forecast.predict(new, new["dst"]).iloc[: cut + 1]
    np.testing.assert_allclose(forecast.predict(blank, blank["dst"]), whole, atol=1e-4)


def test_gaps_of_either_kind_and_any_row_order_give_the_same_answer(fitted):
    reference, _, new = fitted
    wind = new[dst.WIND].copy()
    wind.iloc[1000:1100] = np.nan
    predicted = reference.predict(wind)
    assert np.isfinite(predicted).all() and rmse(predicted - new["dst"]) < 11
    shuffled = wind.dropna(how="all").sample(frac=1, random_state=0)
    np.testing.assert_allclose(reference.predict(shuffled), predicted[shuffled.index], atol=1e-4)
    assert predicted.iloc[1080:1100].between(-60, 20).all()
    with pytest.raises(Refusal, match="does not say when"):
        reference.predict(wind.reset_index(drop=True))
    with pytest.raises(Refusal, match="Give 500"):
        dst.reference_model().fit(wind.iloc[:100], new["dst"])


@pytest.mark.real_data("omni")
def test_the_real_challenge_and_the_real_forecast(glitchlab):
    report = json.loads(glitchlab("run", "reference", "--challenge", "dst", "--json").out)
    assert report["rows"] == 17544 and report["metrics"]["rmse"]["value"] < 10.5
    train, test = dst.load_omni(), dst.load_omni(dst.TEST_YEARS)
    forecast = dst.forecast_model().fit(train[dst.WIND], train["dst"])
    assert rmse(forecast.predict(test[dst.WIND], test["dst"]) - test["dst"]) < 3.55
