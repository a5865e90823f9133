"""Sweeps: a grid of settings times seeds, one training run each."""
