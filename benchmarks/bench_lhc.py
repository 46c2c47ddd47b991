"""Times the LHC analysis and scores its fault finding, beside CERN's omc3.

OMC3_PYTHON names an interpreter that has omc3 installed. With its defaults omc3 needs about 4 GB.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tfs
import turn_by_turn
from timing import report

from challenge import lhc, registry
from challenge.lhc.lattice import TUNES

PEER = os.environ.get("OMC3_PYTHON")
SEEDS = range(1000, 1003)
"""No limit of any method was chosen on these seeds."""
QUICK = {"turn_bits": 16}
"""omc3's padding for the short acquisitions that are only scored. Its default, 20, takes far longer."""
BEAMS: dict[str, dict[str, Any]] = {
    "4% coupling": {},
    "30% coupling": {"coupling": 0.3},
    "100% coupling": {"coupling": 1},
    "30%, kicks of 0.5 and 3 mm": {"coupling": 0.3, "amplitude": (0.5, 3)},
    "30%, tunes 0.31 and 0.314": {"coupling": 0.3, "tunes": (0.31, 0.314)},
    "30%, tunes 0.31 and 0.311": {"coupling": 0.3, "tunes": (0.31, 0.311)},
    "20%, driven 0.04 off the model": {"coupling": 0.2, "tunes": (0.31, 0.32), "driven": (0.27, 0.322)},
    "20%, tunes 0.69 and 0.58": {"coupling": 0.2, "tunes": (0.69, 0.58)},
}

# Each program reads [turns file, twiss file, options] jobs, and analyses both planes of each.
_FRAME = """
import json, sys, time
{}
results = []
for path, model, options in json.loads(sys.argv[1]):
    start = time.perf_counter()
    tunes, reasons = analyse(path, model, options)
    results.append(dict(seconds=time.perf_counter() - start, tunes=tunes, reasons=reasons))
status = open("/proc/self/status").read() if sys.platform == "linux" else "VmHWM: nan"
print(json.dumps([results, float(status.split("VmHWM:")[1].split()[0]) / 1024]))
"""
OURS = _FRAME.format("""
import scipy.fft, tfs, turn_by_turn
from challenge import lhc
def analyse(path, model, options):
    ring = lhc.read_acquisition(path, model)
    tunes = {p: lhc.harmonics(ring[p])["tune"].to_dict() for p in "xy"}
    return tunes, {p: lhc.find_faults(ring[p], ring.model, p)["reason"].to_dict() for p in "xy"}
""")
OMC3 = _FRAME.format("""
import pathlib, tempfile, tfs
from omc3.hole_in_one import hole_in_one_entrypoint
def analyse(path, model, options):
    with tempfile.TemporaryDirectory() as out:
        hole_in_one_entrypoint(
            harpy=True, clean=True, files=[path], model=model, outputdir=out, unit="mm",
            tunes=[0.27, 0.322, 0.0], nattunes=[0.28, 0.31, 0.0], **options)
        stem = f"{out}/{pathlib.Path(path).name}"
        tunes = {p: tfs.read(f"{stem}.lin{p}", index="NAME")["TUNE" + p.upper()].to_dict() for p in "xy"}
        lines = {p: pathlib.Path(f"{stem}.bad_bpms_{p}").read_text().splitlines() for p in "xy"}
    return tunes, {p: dict(line.split(" ", 1) for line in reversed(lines[p]) if line) for p in "xy"}
""")


def run(python: str, program: str, rings: list[lhc.Acquisition], **options: int) -> tuple[list[Any], float]:
    """Each ring's results from a fresh process that reads it from files, and that process's peak in MB."""
    with tempfile.TemporaryDirectory() as folder:
        jobs = []
        for number, ring in enumerate(rings):
            path, model = (str(Path(folder, f"{number}.{suffix}")) for suffix in ("sdds", "tfs"))
            planes = turn_by_turn.TransverseData(X=ring.x, Y=ring.y)
            turn_by_turn.write_tbt(
                path, turn_by_turn.TbtData([planes], nturns=ring.x.shape[1], bunch_ids=[0])
            )
            tfs.write(model, ring.model, save_index="NAME")
            jobs.append([path, model, options])
        done = subprocess.run([python, "-c", program, json.dumps(jobs)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    results, peak = json.loads(done.stdout.splitlines()[-1])
    return results, peak


def speed(what: str, rings: list[lhc.Acquisition], **options: int) -> dict[str, Any]:
    """The median time from the files to tunes and faults, imports aside. Returns each tool's results."""
    runs = {"ours": run(sys.executable, OURS, rings)}
    if PEER:
        runs["omc3"] = run(PEER, OMC3, rings, **options)
    report(what, *(float(np.median([each["seconds"] for each in results])) for results, _ in runs.values()))
    for tool, (results, peak) in runs.items():
        line = f"    {tool}: peak {peak:,.0f} MB"
        if rings[0].data == "simulated":
            errors = pd.concat(pd.Series(each["tunes"][p]) - TUNES[p] for each in results for p in "xy")
            line += f", tune error {np.sqrt((errors**2).mean()):.1e} RMS"
        print(line)
    return {tool: results for tool, (results, _) in runs.items()}


def verdicts(ring: lhc.Acquisition, plane: str, classifier: Any) -> pd.DataFrame:
    turns = ring[plane]
    table = lhc.features(ring[plane], ring.model, plane)
    best = lhc.find_faults(turns, ring.model, plane)
    flags = {
        "find_faults": best["faulty"],
        "classical": lhc.classical_cleaning(turns)["faulty"],
        "K-means": lhc.kmeans_faults(table),
        "DBSCAN": lhc.dbscan_faults(table),
        "forest": lhc.forest_faults(table),
        "autoencoder": lhc.autoencoder_faults(table),
        "deep": lhc.deep_autoencoder_faults(turns),
        "classifier": pd.Series(classifier.predict(table), table.index),
    }
    # A flat BPM has no features, so it drops out of the methods that need them: that counts as flagged.
    columns = {name: each.reindex(turns.index, fill_value=True) for name, each in flags.items()}
    return pd.DataFrame(columns).assign(probability=best["probability"])


def quality(what: str, rings: list[lhc.Acquisition], **options: int) -> None:
    """The share of each kind that is flagged. A BPM whose fault is NaN is not scored."""
    others = [lhc.simulate(250, seed) for seed in range(2)]
    classifier = lhc.cluster_classifier(lhc.features(r[p], r.model, p) for r in others for p in "xy")
    peer = run(PEER, OMC3, rings, **options)[0] if PEER else []
    tables = []
    for number, ring in enumerate(rings):
        assert ring.faults is not None
        for plane in "xy":
            table = verdicts(ring, plane, classifier)
            if peer:
                table.insert(1, "omc3", table.index.isin(peer[number]["reasons"][plane]))
            tables.append(table.assign(kind=ring.faults[plane]).dropna(subset="kind"))
    flags = pd.concat(tables, ignore_index=True)
    kind = flags.pop("kind")
    probability = flags.pop("probability")
    faulty = kind != "good"
    shares = flags.groupby(kind).mean().loc[lhc.FAULTS]
    shares.loc["recall"] = flags[faulty].mean()
    shares.loc["good accused"] = flags[~faulty].mean()
    print(f"\n{what}: {faulty.sum():,} faulty and {(~faulty).sum():,} good signals, % flagged")
    print((100 * shares).round(1).to_string())
    print("missed:", (~flags[faulty]).sum().to_dict())
    print(f"Brier score of find_faults' probability: {((probability - faulty) ** 2).mean():.4f}")


def any_beam(model: pd.DataFrame) -> None:
    """`find_faults` on ten rings of 250 turns for each beam, and on fifty beams drawn at random."""
    random = np.random.RandomState(SEEDS[0])
    groups = {name: 10 * [beam] for name, beam in BEAMS.items()}
    groups["any tunes, up to 50%"] = [
        {
            "coupling": random.uniform(0, 0.5),
            "tunes": random.uniform(0.02, 0.48, 2) + random.choice([0, 0.5], 2),
        }
        for _ in range(50)
    ]
    seeds = count(2 * SEEDS[0])
    print(f"\n{f'Beam, {len(model)} BPMs':32}recall  good accused")
    for name, beams in groups.items():
        flagged = []
        faulty = []
        for beam in beams:
            ring = lhc.simulate(250, next(seeds), model=model, **beam)
            assert ring.faults is not None
            flagged += [lhc.find_faults(ring[plane], ring.model, plane)["faulty"] for plane in "xy"]
            faulty += [ring.faults[plane] != "good" for plane in "xy"]
        shares = pd.Series(np.concatenate(flagged)).groupby(np.concatenate(faulty)).mean()
        print(f"{name:32}{shares.loc[True]:6.1%}{shares.loc[False]:14.2%}")


def injected(real: list[lhc.Acquisition]) -> Iterator[lhc.Acquisition]:
    """Faults in the channels that the model has and the classical cleaning passes in every acquisition."""
    bad = {p: lhc.bad_in_any(lhc.classical_cleaning(ring[p])["faulty"] for ring in real) for p in "xy"}
    for seed, ring in enumerate(2 * real, SEEDS[0]):
        turns = {}
        faults = {}
        for offset, plane in enumerate("xy"):
            good = ring.model.index.intersection(bad[plane].index[~bad[plane]])
            turns[plane], kinds = lhc.inject_faults(ring[plane], seed=2 * seed + offset, among=good)
            faults[plane] = kinds[good]
        yield replace(ring, x=turns["x"], y=turns["y"], faults=pd.DataFrame(faults))


def disagreements(results: dict[str, Any], real: list[lhc.Acquisition]) -> None:
    """The signals that one tool alone flags, and in how many acquisitions."""
    tables = []
    for number, ring in enumerate(real):
        for plane in "xy":
            reasons = pd.DataFrame({tool: each[number]["reasons"][plane] for tool, each in results.items()})
            measures = lhc.diagnose(ring[plane], ring.model, plane)[["noise_ratio", "gain"]]
            tunes = lhc.harmonics(ring[plane], pool=False)["tune"]
            offsets = 1e5 * (tunes - tunes.median()).abs()
            tables.append(reasons.fillna("").join(measures).assign(plane=plane, tune_offset_e5=offsets))
    table = pd.concat(tables).rename_axis("BPM")
    ours = table["ours"] != ""
    theirs = table["omc3"] != ""
    print(f"\nUntouched files: both flag {(ours & theirs).sum()} signals, ours alone", end=" ")
    print(f"{(ours & ~theirs).sum()}, and omc3 alone {(theirs & ~ours).sum()}")
    print(table[ours & ~theirs].drop(columns="omc3").sort_index().round(2).to_string())
    for reason, rows in table[theirs & ~ours].groupby("omc3"):
        repeats = rows.groupby(["BPM", "plane"]).size().value_counts().sort_index().to_dict()
        print(f"omc3 alone, {reason}: {len(rows)}. Signals by number of acquisitions: {repeats}")
        print("    medians:", rows.median(numeric_only=True).round(2).to_dict())


def main() -> None:
    if not PEER:
        print("omc3 is not compared: set OMC3_PYTHON to an interpreter that has it.")
    speed("simulated, 1,024 signals by 6,600 turns", [lhc.simulate(seed=SEEDS[0], faulty=0, amplitude=0.5)])
    quality("Simulated, 6,600 turns", [lhc.simulate(seed=seed) for seed in SEEDS])
    quality("Simulated, 250 turns", [lhc.simulate(250, seed + 100) for seed in SEEDS], **QUICK)
    any_beam(lhc.load_model("simulated"))
    try:
        real = lhc.load_acquisitions()
    except registry.Unavailable as reason:
        print(f"\nThe real acquisitions are left out. {reason}")
        return
    any_beam(lhc.load_model())
    quality("Faults injected into the real files", list(injected(real)), **QUICK)
    print()
    results = speed("real, 1,072 signals by 250 turns", real)
    speed("the same, with omc3's padding cut to 16 bits", real, **QUICK)
    if PEER:
        disagreements(results, real)


if __name__ == "__main__":
    main()
