"""TRIP: stored pairs, the models trained on them, their runs, and comparisons of those."""
