"""Writes an event in the formats of Kaggle and Codabench."""
