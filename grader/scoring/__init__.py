"""The challenge folder, and the scores of predictions for it."""
