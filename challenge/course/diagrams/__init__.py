"""Drawings of the ideas that the lessons explain. Each module draws one, with `draw()`."""
