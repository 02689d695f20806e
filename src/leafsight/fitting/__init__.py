"""What is fitted to a network's outputs, in NumPy: thresholds, and regressions on embeddings."""
