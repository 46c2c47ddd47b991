"""Faulty beam position monitors (BPMs) at the LHC: harmonic analysis, cleaning and anomaly detection."""

from challenge.lhc.acquisition import Acquisition
from challenge.lhc.classical import classical_cleaning, cuts, fourier_noise, svd_peaks
from challenge.lhc.data import load, load_acquisitions, load_model
from challenge.lhc.detectors import (
    autoencoder_faults,
    bad_in_any,
    cluster_classifier,
    dbscan_faults,
    deep_autoencoder_faults,
    forest_faults,
    kmeans_faults,
    scale,
)
from challenge.lhc.faults import diagnose, find_faults
from challenge.lhc.files import read_acquisition, read_model
from challenge.lhc.injection import FAULTS, inject_faults
from challenge.lhc.optics import FEATURES, beta_beating, features, in_arc, phase_beating
from challenge.lhc.planes import harmonics
from challenge.lhc.plots import plot_ring
from challenge.lhc.simulator import simulate

__all__ = [
    "FAULTS",
    "FEATURES",
    "Acquisition",
    "autoencoder_faults",
    "bad_in_any",
    "beta_beating",
    "classical_cleaning",
    "cluster_classifier",
    "cuts",
    "dbscan_faults",
    "deep_autoencoder_faults",
    "diagnose",
    "features",
    "find_faults",
    "forest_faults",
    "fourier_noise",
    "harmonics",
    "in_arc",
    "inject_faults",
    "kmeans_faults",
    "load",
    "load_acquisitions",
    "load_model",
    "phase_beating",
    "plot_ring",
    "read_acquisition",
    "read_model",
    "scale",
    "simulate",
    "svd_peaks",
]
