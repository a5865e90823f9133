"""Models from outside, as players and as policy files: Stable-Baselines3's, live or zipped, and torch modules."""
