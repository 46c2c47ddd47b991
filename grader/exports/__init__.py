"""Writes an event in the formats of other platforms, and as a gradebook."""
