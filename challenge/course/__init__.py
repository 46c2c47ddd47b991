"""Finds, copies and re-runs the lessons."""
