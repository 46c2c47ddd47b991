"""Against the real threeML. It runs in a process of its own, because importing it changes global settings."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

SCRIPT = """
import doctest
import json
import numpy as np
import astromodels as am
from threeML import DataList, JointLikelihood, XYLike
from challenge import hawc
from challenge.hawc import threeml
from challenge.hawc.threeml import HAWCPlugin

response = hawc.load_response("simulated")
blank = hawc.blank_maps(hawc.DiscRegion(80, 22, 2), 512).select(bins=[4, 6, 9])
ours = hawc.PointSource(hawc.Parameter(80), 22, hawc.PowerLaw(2e-13, 2.5), "A")
maps = hawc.simulate(ours, blank, response)
energy = np.array([0.1, 0.2, 0.4])
flux = 1.1 * ours.spectrum(energy)
points = hawc.FluxPoints("A", energy, flux, flux / 20, "simulated")
result = hawc.joint_fit(ours, [hawc.Observation(maps, response, True), points])

def law():
    law = am.Powerlaw(piv=7e9, index=-2.3)
    law.K.bounds, law.K.value = (1e-26, 1e-18), 1e-22
    return law

source = am.PointSource("A", 80.03, 22, spectral_shape=law())
source.position.ra.free, source.position.ra.bounds = True, (79, 81)
plugin = HAWCPlugin("HAWC", maps, response, free_background=True)
other = XYLike("other", energy * 1e9, flux / 1e9, flux / 2e10, quiet=True)
joint = JointLikelihood(am.Model(source), DataList(plugin, other))
joint.fit(quiet=True, compute_covariance=False)
best = source.spectrum.main.shape
found = {"K": best.K.value * 1e9, "index": -best.index.value, "ra": source.position.ra.value}
out = {"pulls": [(value - result[name]) / result.error(name) for name, value in found.items()]}
with_source = plugin.inner_fit()
plugin.set_model(am.Model())
seen = result.observation
gain = seen.log_likelihood(result.sources) - seen.log_likelihood([])
out["ts"] = [with_source - plugin.get_log_like(), gain]

halo = am.Continuous_injection_diffusion_legacy(lon0=80.2, lat0=22, rdiff0=1.5, delta=0.3333, uratio=1.12)
for name, shape, morphology in [
    ("gaussian", am.Gaussian_on_sphere(lon0=80.2, lat0=22, sigma=0.4), hawc.Gaussian(0.4)),
    ("halo", halo, hawc.DiffusionHalo(1.5)),
]:
    plugin.set_model(am.Model(am.ExtendedSource("E", shape, law())))
    twin = hawc.ExtendedSource(80.2, 22, hawc.PowerLaw(1e-13, 2.3), morphology)
    out[name] = [plugin.get_log_like() - seen.baseline, seen.log_likelihood([twin])]
try:
    plugin.set_model(am.Model(am.PointSource("Far", 10, 22, spectral_shape=law())))
except ValueError as refusal:
    out["refusal"] = str(refusal)

for name, shape, size in [
    ("small gaussian", am.Gaussian_on_sphere(lon0=80.2, lat0=22, sigma=0.4), "sigma"),
    ("small disc", am.Disk_on_sphere(lon0=80.2, lat0=22, radius=0.4), "radius"),
]:
    plugin.set_model(am.Model(am.ExtendedSource("E", shape, law())))
    shape.parameters[size].value, shape.lon0.value = 0.01, 80  # as a fit would move them
    point = hawc.PointSource(80, 22, hawc.PowerLaw(1e-13, 2.3))
    out[name] = [plugin.get_log_like() - seen.baseline, seen.log_likelihood([point])]

free_size = am.Gaussian_on_sphere(lon0=80, lat0=22, sigma=0.4)
free_size.lon0.free = free_size.lat0.free = False
shrinking = am.ExtendedSource("E", free_size, law())
JointLikelihood(am.Model(shrinking), DataList(plugin)).fit(quiet=True, compute_covariance=False)
out["flux of a point"] = [shrinking.spectrum.main.shape.K.value * 1e22, 2]

oval = am.Asymm_Gaussian_on_sphere(lon0=80, lat0=22, a=0.4, e=0, theta=0)
plugin.set_model(am.Model(am.ExtendedSource("Oval", oval, law())))
twin = hawc.ExtendedSource(80, 22, hawc.PowerLaw(1e-13, 2.3), hawc.Gaussian(0.4))
out["oval"] = [plugin.get_log_like() - seen.baseline, seen.log_likelihood([twin])]
try:
    oval.a.value = 0.01
    plugin.get_log_like()
except ValueError as refusal:
    out["too small"] = str(refusal)

out["example"] = doctest.testmod(threeml, globs={"__name__": "__main__"})
print(json.dumps(out))
"""


@pytest.mark.skipif(
    not (find_spec("threeML") or os.environ.get("GLITCHLAB_REQUIRE_DATA")), reason="needs the threeml extra"
)
def test_3ml_finds_what_the_kit_finds(tmp_path):
    home = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}  # where 3ML writes its logs
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | home, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]
    out = json.loads(run.stdout.splitlines()[-1])
    assert out["pulls"] == pytest.approx([0, 0, 0], abs=0.05)
    tolerances = {"ts": 1e-4, "gaussian": 1e-4, "oval": 0.003, "halo": 0.02}
    tolerances |= {"small gaussian": 0.01, "small disc": 0.01, "flux of a point": 0.1}
    for name, tolerance in tolerances.items():
        assert out[name][0] == pytest.approx(out[name][1], rel=tolerance), out
    assert "Oval" in out["too small"] and "a = 0.01" in out["too small"]
    failed, attempted = out["example"]
    assert attempted and not failed, run.stdout
    assert "Far" in out["refusal"] and "outside the maps" in out["refusal"]
