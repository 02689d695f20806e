"""The papers' networks and their baselines."""
