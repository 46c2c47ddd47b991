"""Glitchlab's helper package: data, simulators and methods, one subpackage per instrument."""

from challenge.builtin import open_challenge
from challenge.classroom import start_lesson

__all__ = ["open_challenge", "start_lesson"]
