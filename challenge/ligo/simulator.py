"""Simulated strain: Gaussian noise with Hanford's spectrum of September 2015, lines, glitches and a bump."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import fft

from challenge import checks
from challenge.ligo.strain import Strain
from challenge.stamps import simulator

# fmt: off
FLOOR = {
    1: 1.9e-22, 2: 1.1e-22, 3: 2.9e-21, 4: 5.7e-21, 5: 3.3e-20, 6: 1.6e-19, 7: 1.3e-19, 8: 6.9e-20,
    10: 2.1e-20, 12: 5.5e-21, 14: 5.6e-21, 17: 5.6e-22, 20: 1.9e-22, 25: 1.1e-22, 30: 3.4e-23, 40: 2e-23,
    50: 1.5e-23, 70: 1.3e-23, 100: 8.1e-24, 150: 7.7e-24, 200: 7.8e-24, 400: 9.3e-24, 700: 1.3e-23,
    1200: 2.1e-23, 1600: 2.7e-23, 1700: 2.3e-23, 1800: 5.7e-24, 1900: 1.2e-24, 2000: 3.2e-25,
}
"""Amplitude spectral density in 1/√Hz, by frequency in Hz. See data/ligo.md."""

LINES = {
    36: 1.5e-21, 36.75: 1.4e-21, 41: 1.3e-22, 60: 6e-22, 120: 5.4e-23, 180: 5.2e-23, 332: 4e-22,
    501.75: 8.2e-22, 991.5: 7.5e-21, 995.75: 1.1e-20, 998.75: 7.3e-21, 1083.75: 2.1e-22, 1456.25: 2.7e-21,
    1472.5: 3.6e-21, 1484: 4.1e-21,
}
"""Amplitude in strain, by frequency in Hz."""
# fmt: on

SOLAR_MASS = 4.925e-6
"""G M / c³ of the Sun, in seconds."""


def floor_asd(frequencies: np.ndarray) -> np.ndarray:
    """`FLOOR` at any frequencies, along straight lines on a log-log plot."""
    log_frequencies = np.log(np.maximum(frequencies, 1))
    return np.exp(np.interp(log_frequencies, np.log(list(FLOOR)), np.log(list(FLOOR.values()))))


@simulator
def simulate_strain(
    duration: float = 3600,
    sample_rate: float = 4096,
    seed: int = 0,
    bump: Sequence[float] | np.ndarray = (),
    glitches: Mapping[float, float] | None = None,
) -> Strain:
    """Simulate Gaussian noise with Hanford's spectrum of September 2015, and its lines.

    Parameters
    ----------
    duration : float
        In seconds, from time 0.
    sample_rate : float
        In Hz, at least 128.
    seed : int
    bump : list of float
        Extra power at 47-49 Hz in strain², at evenly spaced times from the start to the end.
    glitches : dict, optional
        The signal-to-noise ratio of a short blip, by its time in seconds.

    Returns
    -------
    Strain

    Examples
    --------
    >>> from challenge import ligo
    >>> strain = ligo.simulate_strain(60, glitches={30: 100})
    >>> float(ligo.blrms(strain)["62-86"].idxmax())
    30.0
    """
    checks.number(duration, "duration", 1)
    checks.number(sample_rate, "sample_rate", 128)
    random = np.random.RandomState(seed)
    size = round(duration * sample_rate)
    frequencies = fft.rfftfreq(size, 1 / sample_rate)

    def coloured(asd: np.ndarray) -> np.ndarray:
        return random.standard_normal(2 * len(asd)).view(complex) * (asd * np.sqrt(size * sample_rate) / 2)

    spectrum = coloured(floor_asd(frequencies))
    for frequency, amplitude in LINES.items():
        if frequency < sample_rate / 2:
            phase = np.exp(2j * np.pi * random.rand())
            spectrum[round(frequency * size / sample_rate)] += amplitude * size / 2 * phase
    values = fft.irfft(spectrum, size)
    if len(bump):
        bump = checks.numbers(bump, "bump", 0)
        shape = np.cos(np.pi / 2 * np.clip(frequencies[frequencies < 49] - 48, -1, 1))  # of unit power
        loudness = np.interp(np.arange(size), np.linspace(0, size, len(bump)), np.sqrt(bump))
        values += loudness * fft.irfft(coloured(shape), size)
    offsets = np.arange(-round(sample_rate), round(sample_rate))
    seconds = offsets / sample_rate
    sine_gaussian = np.exp(-((seconds / 0.004) ** 2)) * np.cos(2 * np.pi * 70 * seconds)
    for time, snr in (glitches or {}).items():
        samples = round(time * sample_rate) + offsets
        blip = as_strain(sine_gaussian, snr, sample_rate)
        inside = (samples >= 0) & (samples < size)
        values[samples[inside]] += blip[inside]
    return Strain(values, sample_rate, detector="H1", data="simulated")


def as_strain(shapes: np.ndarray, snr: float | np.ndarray, sample_rate: float) -> np.ndarray:
    """Strain that has each shape (row) once it is whitened, at that signal-to-noise ratio."""
    frequencies = fft.rfftfreq(shapes.shape[-1], 1 / sample_rate)
    spectra = fft.rfft(shapes) * np.interp(frequencies, [16, 24], [0, 1])
    energy = 2 * (np.abs(spectra) ** 2).sum(axis=-1, keepdims=True) / shapes.shape[-1]
    return fft.irfft(spectra * floor_asd(frequencies) * snr * np.sqrt(sample_rate / 2 / energy))


@simulator
def chirp(times: np.ndarray, chirp_mass: float, phase: float = 0) -> np.ndarray:
    """A sketch of two black holes that merge at time 0, with a peak of 1: a Newtonian inspiral, then a ring.

    `chirp_mass` is in solar masses. `times` are evenly spaced, in seconds.
    """
    mass = chirp_mass * SOLAR_MASS
    ringdown = 0.036 / mass  # in Hz
    inspiral = (5 / 256 / np.maximum(-times, 1e-9)) ** (3 / 8) * mass ** (-5 / 8) / np.pi
    frequency = np.minimum(inspiral, ringdown)
    envelope = (frequency / ringdown) ** (2 / 3) * np.exp(-np.maximum(times, 0) * ringdown)
    fade_in = np.interp(frequency, [15, 25], [0, 1])
    return fade_in * envelope * np.cos(2 * np.pi * np.cumsum(frequency) * (times[1] - times[0]) + phase)
