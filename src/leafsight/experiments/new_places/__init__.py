"""Leave-one-source-out: how a model does in a new place, and a model calibrated on that."""
