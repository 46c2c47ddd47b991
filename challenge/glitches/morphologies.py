"""Sketches of glitch classes as they look once whitened. Each draws one random shape around time 0."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState
from scipy import fft

from challenge.ligo.simulator import chirp, floor_asd, sine_gaussian


def _pulse(times: np.ndarray, random: RandomState, peak: float, octaves: float) -> np.ndarray:
    """As short as its bandwidth allows, with a spectrum that is a Gaussian in log frequency."""
    frequencies = fft.rfftfreq(len(times), times[1] - times[0]) + 1e-9
    phase = random.uniform(0, 2 * np.pi) + 2 * np.pi * frequencies * times[0]
    return fft.irfft(np.exp(-((np.log2(frequencies / peak) / octaves) ** 2) / 2 + 1j * phase))


def _tone(times: np.ndarray, random: RandomState, frequency: np.ndarray) -> np.ndarray:
    return np.cos(2 * np.pi * (np.cumsum(frequency) * (times[1] - times[0]) + random.rand()))


def blip(times: np.ndarray, random: RandomState) -> np.ndarray:
    return _pulse(times, random, random.uniform(90, 220), random.uniform(0.5, 0.9))


def tomte(times: np.ndarray, random: RandomState) -> np.ndarray:
    return _pulse(times, random, random.uniform(32, 55), random.uniform(0.4, 0.7))


def extremely_loud(times: np.ndarray, random: RandomState) -> np.ndarray:
    rumble = sine_gaussian(times, random.uniform(25, 45), random.uniform(0.05, 0.2), random.uniform(0, 7))
    pulse = _pulse(times, random, random.uniform(50, 160), random.uniform(0.8, 1.5))
    return pulse + random.uniform(0, 0.1) * pulse.max() * rumble


def power_line(times: np.ndarray, random: RandomState) -> np.ndarray:
    return sine_gaussian(times, random.uniform(58, 62), random.uniform(0.06, 0.15), random.uniform(0, 7))


def scattered_light(times: np.ndarray, random: RandomState) -> np.ndarray:
    """An arch: the frequency follows the speed of a swinging surface."""
    arch = np.cos(np.pi / 2 * np.clip(times / random.uniform(0.6, 1), -1, 1))
    return arch**2 * _tone(times, random, random.uniform(26, 45) * arch)


def whistle(times: np.ndarray, random: RandomState) -> np.ndarray:
    """A V: the beat note of two radio frequencies that drift past each other."""
    frequency = np.minimum(random.uniform(60, 200) + random.uniform(600, 1500) * np.abs(times), 450)
    return np.exp(-((times / random.uniform(0.1, 0.2)) ** 2)) * _tone(times, random, frequency)


def merger(times: np.ndarray, random: RandomState) -> np.ndarray:
    strain = chirp(times, random.uniform(15, 40), random.uniform(0, 2 * np.pi))
    return fft.irfft(fft.rfft(strain) / floor_asd(fft.rfftfreq(len(times), times[1] - times[0])))


MORPHOLOGIES: dict[str, tuple[Callable[[np.ndarray, RandomState], np.ndarray], float, float]] = {
    "Blip": (blip, 8, 40),
    "Chirp": (merger, 8, 30),
    "Extremely_Loud": (extremely_loud, 150, 3000),
    "No_Glitch": (blip, 0, 0),
    "Power_Line": (power_line, 8, 40),
    "Scattered_Light": (scattered_light, 10, 40),
    "Tomte": (tomte, 8, 40),
    "Whistle": (whistle, 10, 40),
}
"""Each class's shape, and its lowest and highest signal-to-noise ratio."""
