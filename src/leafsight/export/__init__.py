"""From a network to a calibrated model file, and from there to smaller formats."""
