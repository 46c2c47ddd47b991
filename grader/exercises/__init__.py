"""Exercises that check themselves, and the notebooks that hold them."""
