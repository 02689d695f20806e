"""Model files and verdicts. Nothing here imports PyTorch."""
