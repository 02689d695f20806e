"""Training a severity model on photos with lesion masks."""
