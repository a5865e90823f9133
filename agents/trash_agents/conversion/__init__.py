"""Models from outside, as players and policy files: Stable-Baselines3's, and torch modules."""
